//! The store of the zones' tolls.

use super::{Zone, Zones};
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
        let zones = capture.world.resource::<Zones>();
        let mut rows: Self::Record = capture.rows(|_, entity, zone: &Zone| {
            let tolls =
                (zones.grid(entity).or(zone.grid.as_ref()).into_iter()).flat_map(Grid::tolls);
            tolls
                .map(|(class, run, toll)| (class, run.min, run.max.x, toll.0))
                .collect()
        });
        rows.retain(|(_, runs)| !runs.is_empty());
        rows
    }

    fn copy(_: &mut Capture) -> Option<StoreCopy> {
        Some(StoreCopy::nothing())
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            for (zone, runs) in record {
                let zone = restore.entity(zone);
                let mut zones = restore.world.resource_mut::<Zones>();
                match zones.map(zone).and_then(|map| zones.grid_mut(map)) {
                    Some(grid) => charge(grid, &runs),
                    None => restore.finally(move |restore| {
                        let waiting = restore.world.get_mut::<Zone>(zone);
                        let grid = waiting.and_then(|zone| zone.into_inner().grid.as_mut());
                        grid.into_iter().for_each(|grid| charge(grid, &runs));
                    }),
                }
            }
        }))
    }
}

fn charge(grid: &mut Grid, runs: &[Run]) {
    for &(class, first, x, toll) in runs {
        let _ = grid.set_toll(class, Area::new(first, Cell { x, ..first }), Toll(toll));
    }
}
