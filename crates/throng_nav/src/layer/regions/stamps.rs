//! Numbers that change whenever the regions in a square do, so that a finding about it can be kept.

use super::chunk::SIDE;
use crate::{Area, Cell, GridSize};
use std::sync::atomic::{AtomicU32, Ordering};

/// Shared by all grids, so that no stamp of one passes for a stamp of another.
static NEXT: AtomicU32 = AtomicU32::new(1);

/// For chunks, then for squares of four chunks, and so on. All levels of the map share them.
#[derive(Clone)]
pub(crate) struct Stamps(Vec<(GridSize, Vec<u32>)>);

impl Stamps {
    pub(super) fn new(cells: GridSize) -> Self {
        let (stamp, longest) = (fresh(), cells.width().max(cells.height()));
        let sides = (0..9).map(|doublings| SIDE << doublings);
        let sides = sides.take_while(|&side| side == SIDE || side / 2 < longest);
        let sizes = sides.map(|side| cells.in_squares(side));
        let squares = |size: GridSize| usize::from(size.width()) * usize::from(size.height());
        Self(
            sizes
                .map(|size| (size, vec![stamp; squares(size)]))
                .collect(),
        )
    }

    /// Renews those of an area of chunks and of their neighbours, whose cells may be reached from it.
    pub(super) fn renew(&mut self, chunks: Area) {
        let (stamp, flat) = (fresh(), Area::new(chunks.min.on_level(0), chunks.max));
        let mut area = self.0[0].0.widen(flat, 1);
        for (size, stamps) in &mut self.0 {
            size.rows(area).for_each(|row| stamps[row].fill(stamp));
            area = area.in_squares(2);
        }
    }

    /// Of the aligned square with this corner, whose side is a power of two.
    pub(crate) fn of(&self, corner: Cell, side: u32) -> u32 {
        let tier = (side.ilog2().saturating_sub(SIDE.ilog2()) as usize).min(self.0.len() - 1);
        let (size, stamps) = &self.0[tier];
        let square = size.area(0).nearest_to(corner.in_squares(SIDE << tier));
        stamps[size.index(square.on_level(0))]
    }
}

fn fresh() -> u32 {
    NEXT.fetch_add(1, Ordering::Relaxed)
}
