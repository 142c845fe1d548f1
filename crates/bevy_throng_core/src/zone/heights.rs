//! The stores of the zones' heights, and of their ladders, jumps and drops.

use super::restore::{edit_grid, grid_rows};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Rows, Store, StoreCopy},
    tick::Turn,
};
use throng_nav::{Cell, Heights, LinkKind};

pub(super) struct HeightStore;

impl Store for HeightStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::ZONES.then("heights");
    type Record = Rows<Heights>;

    fn name() -> String {
        "heights".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        grid_rows(capture, |grid| grid.heights().cloned())
    }

    fn copy(_: &mut Capture) -> Option<StoreCopy> {
        Some(StoreCopy::nothing())
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            for (zone, heights) in record {
                edit_grid(restore, zone, |grid| _ = grid.set_heights(heights));
            }
        }))
    }
}

pub(super) struct LinkKindStore;

impl Store for LinkKindStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::ZONES.then("link kinds");
    /// Version 1, which saves hold.
    type Record = Rows<Vec<(Cell, Cell, LinkKind)>>;

    fn name() -> String {
        "link_kinds".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        grid_rows(capture, |grid| {
            Some(Vec::from_iter(grid.link_kinds())).filter(|links| !links.is_empty())
        })
    }

    fn copy(_: &mut Capture) -> Option<StoreCopy> {
        Some(StoreCopy::nothing())
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            for (zone, links) in record {
                edit_grid(restore, zone, |grid| {
                    (links.into_iter()).for_each(|(a, b, kind)| _ = grid.link_as(a, b, kind));
                });
            }
        }))
    }
}
