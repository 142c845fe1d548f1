//! Where in its cell an agent stands, in a byte: fifteenths of a cell from the centre, along each axis.

use super::Motion;
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Rows, Store},
    tick::Turn,
};
use bevy_math::Vec2;

const PARTS: f32 = 15.0;
const FURTHEST: f32 = 7.0;

pub(super) fn pack(offset: Vec2) -> u8 {
    let part = |along: f32| (along * PARTS).round().clamp(-FURTHEST, FURTHEST) as i8 as u8;
    part(offset.x) & 0x0f | part(offset.y) << 4
}

impl Motion {
    /// How far from the centre of its last cell its latest move ends, in columns and rows. See
    /// [`GoTo::ending_at`](super::GoTo::ending_at).
    #[inline]
    pub fn offset_in_cell(&self) -> Vec2 {
        let [x, y] = [self.nook << 4, self.nook].map(|byte| f32::from(byte as i8 >> 4));
        Vec2::new(x, y) / PARTS
    }

    /// Once it has no step left.
    #[inline]
    pub(crate) fn final_nook(&self) -> Option<u8> {
        self.route.is_empty().then_some(self.nook)
    }
}

pub(super) struct NookStore;

impl Store for NookStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::MOVEMENT.then("offsets in cells");
    /// Version 1, which saves hold. Those at the centre are left out.
    type Record = Rows<u8>;

    fn name() -> String {
        "offsets_in_cells".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let mut rows = capture.rows(|_, _, motion: &Motion| motion.nook);
        rows.retain(|&(_, nook)| nook != 0);
        rows
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            restore.finally(|restore| {
                for (agent, nook) in record.into_iter().filter(|_| !restore.is_moved) {
                    let motion = restore.world.get_mut::<Motion>(restore.entity(agent));
                    motion.into_iter().for_each(|mut motion| motion.nook = nook);
                }
            });
        }))
    }
}
