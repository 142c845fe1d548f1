//! The blocks of one map.

use crate::movement::walk::BLOCK_SHIFT;
use std::ops::RangeInclusive;
use throng_nav::{Area, Cell, Grid, GridSize};

/// Numbers the blocks of 8 × 8 cells of a grid, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    size: GridSize,
    columns: usize,
    rows: usize,
    /// The rows from one level to the next: all of them, or none if the levels share their blocks.
    level_rows: usize,
}

impl Blocks {
    /// The blocks of a grid of this size.
    pub fn new(size: GridSize) -> Self {
        let count = |cells: u16| usize::from((cells - 1) >> BLOCK_SHIFT) + 1;
        let (columns, rows) = (count(size.width()), count(size.height()));
        Self {
            size,
            columns,
            rows,
            level_rows: rows,
        }
    }

    /// The blocks by which agents on this grid find each other. Where it has heights, a floor may go on at
    /// another level, so all levels share them.
    pub fn of_grid(grid: &Grid) -> Self {
        let mut blocks = Self::new(grid.size());
        blocks.level_rows *= usize::from(grid.heights().is_none());
        blocks
    }

    #[inline]
    pub(crate) fn spans_levels(self) -> bool {
        self.level_rows == 0
    }

    pub(crate) fn len(self) -> usize {
        self.columns * (self.rows + self.level_rows * usize::from(self.size.levels() - 1))
    }

    /// The number of the block of a cell that is on the grid.
    #[inline]
    pub fn of(self, cell: Cell) -> Option<usize> {
        let row = usize::from(cell.level) * self.level_rows + usize::from(cell.y >> BLOCK_SHIFT);
        (self.size.contains(cell))
            .then_some(row * self.columns + usize::from(cell.x >> BLOCK_SHIFT))
    }

    /// The first block that an area touches, and how many columns and rows of them it does.
    #[inline]
    fn under(self, area: Area) -> (usize, usize, usize) {
        let block = |at: u16| usize::from(at >> BLOCK_SHIFT);
        let (left, top) = (block(area.min.x), block(area.min.y));
        let columns = (block(area.max.x) + 1)
            .min(self.columns)
            .saturating_sub(left);
        let rows = (block(area.max.y) + 1).min(self.rows).saturating_sub(top);
        let is_on_map = area.min.level < self.size.levels() && columns > 0;
        let row = usize::from(area.min.level) * self.level_rows + top;
        (
            row * self.columns + left,
            columns,
            rows * usize::from(is_on_map),
        )
    }

    /// The blocks that an area touches, clamped to the map: one range for each row of them.
    #[inline]
    pub(crate) fn rows_of(self, area: Area) -> impl Iterator<Item = RangeInclusive<usize>> {
        let (first, columns, rows) = self.under(area);
        let starts = (0..rows).map(move |row| first + row * self.columns);
        starts.map(move |start| start..=start + columns - 1)
    }

    /// The numbers of the blocks that an area touches.
    pub fn touched_by(self, area: Area) -> impl Iterator<Item = usize> {
        self.rows_of(area).flatten()
    }
}

/// A count per block, and one bit for whether it is over zero. The bits of a whole map fit in the
/// first-level cache.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockBits {
    counts: Vec<u32>,
    bits: Vec<u8>,
}

impl BlockBits {
    /// Counts one more in a block.
    pub fn add(&mut self, blocks: Blocks, block: usize) {
        if self.counts.is_empty() {
            self.counts = vec![0; blocks.len()];
            self.bits = vec![0; blocks.len() / 8 + 8];
        }
        if let Some(count) = self.counts.get_mut(block) {
            *count += 1;
            self.bits[block / 8] |= 1 << (block % 8);
        }
    }

    /// Counts one less.
    pub fn remove(&mut self, block: usize) {
        if let Some(count) = self.counts.get_mut(block) {
            *count = count.saturating_sub(1);
            self.bits[block / 8] &= !(u8::from(*count == 0) << (block % 8));
        }
    }

    /// The count of a block.
    pub fn count(&self, block: usize) -> u32 {
        self.counts.get(block).copied().unwrap_or(0)
    }

    /// Whether any block that the area touches has a count.
    #[inline]
    pub fn any_in(&self, blocks: Blocks, area: Area) -> bool {
        let (first, columns, rows) = blocks.under(area);
        if self.bits.is_empty() || rows == 0 {
            return false;
        } else if columns > 56 {
            return blocks.touched_by(area).any(|block| self.count(block) > 0);
        }
        let mut any = 0;
        // Four rows at a time, since the end of a loop whose length varies cannot be predicted.
        for four in 0..rows.div_ceil(4) {
            for row in 0..4 {
                let start = first + (4 * four + row).min(rows - 1) * blocks.columns;
                let word = self.bits.get(start / 8..).and_then(<[u8]>::first_chunk);
                any |= word.map_or(0, |&word| u64::from_le_bytes(word) >> (start % 8));
            }
        }
        any & ((1 << columns) - 1) != 0
    }
}
