//! The store of the zones' tolls.

use super::restore::{edit_grid, grid_rows};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Rows, Store, StoreCopy},
    tick::Turn,
};
use throng_nav::{Area, Cell, Grid, MoveClass, Toll};

/// Version 1, which saves hold: a class, the first cell of a run, its last column, and the toll.
type Run = (MoveClass, Cell, u16, u8);

pub(super) struct TollStore;

impl Store for TollStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::ZONES.then("tolls");
    type Record = Rows<Vec<Run>>;

    fn name() -> String {
        "tolls".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        grid_rows(capture, |grid| {
            let runs = grid
                .tolls()
                .map(|(class, run, toll)| (class, run.min, run.max.x, toll.0));
            Some(Vec::from_iter(runs)).filter(|runs| !runs.is_empty())
        })
    }

    fn copy(_: &mut Capture) -> Option<StoreCopy> {
        Some(StoreCopy::nothing())
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            for (zone, runs) in record {
                edit_grid(restore, zone, move |grid| charge(grid, &runs));
            }
        }))
    }
}

fn charge(grid: &mut Grid, runs: &[Run]) {
    for &(class, first, x, toll) in runs {
        let _ = grid.set_toll(class, Area::new(first, Cell { x, ..first }), Toll(toll));
    }
}
