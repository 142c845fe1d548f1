//! The blocks of one map.

use crate::movement::walk::BLOCK_SHIFT;
use std::ops::RangeInclusive;
use throng_nav::{Area, Cell, GridSize};

/// Numbers the blocks of 8 × 8 cells of a grid, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    size: GridSize,
    columns: usize,
    rows: usize,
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
        }
    }

    pub(crate) fn len(self) -> usize {
        self.columns * self.rows * usize::from(self.size.levels())
    }

    /// The number of the block of a cell that is on the grid.
    #[inline]
    pub fn of(self, cell: Cell) -> Option<usize> {
        let row = usize::from(cell.level) * self.rows + usize::from(cell.y >> BLOCK_SHIFT);
        (self.size.contains(cell))
            .then_some(row * self.columns + usize::from(cell.x >> BLOCK_SHIFT))
    }

    /// The blocks that an area touches, clamped to the map: one range for each row of them.
    #[inline]
    pub(crate) fn rows_of(self, area: Area) -> impl Iterator<Item = RangeInclusive<usize>> {
        let block = |at: u16| usize::from(at >> BLOCK_SHIFT);
        let (left, right) = (block(area.min.x), block(area.max.x).min(self.columns - 1));
        let is_on_map = area.min.level < self.size.levels() && left <= right;
        let rows =
            block(area.min.y)..(block(area.max.y) + 1).min(self.rows) * usize::from(is_on_map);
        let first_row = usize::from(area.min.level) * self.rows;
        rows.map(move |row| (first_row + row) * self.columns)
            .map(move |start| start + left..=start + right)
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
        let in_row = |row: RangeInclusive<usize>| {
            let (first, width) = (*row.start(), row.end() - row.start() + 1);
            match self.bits.get(first / 8..).and_then(<[u8]>::first_chunk) {
                Some(&word) if width <= 56 => {
                    u64::from_le_bytes(word) >> (first % 8) & ((1 << width) - 1)
                }
                _ => row.into_iter().any(|block| self.count(block) > 0).into(),
            }
        };
        !self.bits.is_empty() && blocks.rows_of(area).fold(0, |any, row| any | in_row(row)) != 0
    }
}
