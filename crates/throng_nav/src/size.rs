//! The size of a grid, and where its cells lie in memory.

use crate::{Area, Cell, Direction, GridError};
use std::ops::Range;

/// The most columns or rows that a grid can have.
pub const MAX_SIDE: u16 = 16_384;
/// The most levels that a grid can have.
pub const MAX_LEVELS: u16 = 1_024;
/// The most cells that a grid can have, over all levels: twice 8192 × 8192.
pub const MAX_CELLS: u64 = 1 << 27;

/// A checked size of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GridSize {
    width: u16,
    height: u16,
    levels: u16,
}

impl GridSize {
    /// Checks a size against the limits, before anything is allocated for it.
    pub fn new(width: u64, height: u64, levels: u64) -> Result<Self, GridError> {
        let within = |value, limit| (1..=u64::from(limit)).contains(&value);
        if within(width, MAX_SIDE)
            && within(height, MAX_SIDE)
            && within(levels, MAX_LEVELS)
            && width * height * levels <= MAX_CELLS
        {
            return Ok(Self {
                width: width as u16,
                height: height as u16,
                levels: levels as u16,
            });
        }
        Err(GridError::Size {
            width,
            height,
            levels,
        })
    }

    /// Columns.
    #[inline]
    pub fn width(self) -> u16 {
        self.width
    }

    /// Rows.
    #[inline]
    pub fn height(self) -> u16 {
        self.height
    }

    /// Levels.
    #[inline]
    pub fn levels(self) -> u16 {
        self.levels
    }

    /// Cells on all levels.
    pub fn cell_count(self) -> usize {
        usize::from(self.width) * usize::from(self.height) * usize::from(self.levels)
    }

    /// Whether the cell is on a grid of this size.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        (cell.x < self.width) & (cell.y < self.height) & (cell.level < self.levels)
    }

    /// The whole of one level.
    #[inline]
    pub fn area(self, level: u16) -> Area {
        Area {
            min: Cell::new(0, 0).on_level(level),
            max: Cell::new(self.width - 1, self.height - 1).on_level(level),
        }
    }

    /// The part of an area that is on a grid of this size.
    #[inline]
    pub fn clip(self, area: Area) -> Option<Area> {
        self.area(area.min.level.min(self.levels - 1))
            .intersection(area)
    }

    /// Every cell, level by level and row by row.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..self.levels).flat_map(move |level| self.area(level).cells())
    }

    /// The cell's position in [`cells`](Self::cells), if it is on the grid.
    #[inline]
    pub fn index_of(self, cell: Cell) -> Option<usize> {
        self.contains(cell).then(|| self.index(cell))
    }

    #[inline]
    pub(crate) fn index(self, cell: Cell) -> usize {
        let row = usize::from(cell.level) * usize::from(self.height) + usize::from(cell.y);
        row * usize::from(self.width) + usize::from(cell.x)
    }

    /// How far the index moves with one step.
    #[inline]
    pub(crate) fn stride(self, direction: Direction) -> isize {
        let (dx, dy) = direction.offset();
        dy as isize * self.width as isize + dx as isize
    }

    /// The indices of each row of an area that is on the grid.
    #[inline]
    pub(crate) fn rows(self, area: Area) -> impl Iterator<Item = Range<usize>> {
        let (first, len) = (
            self.index(area.min),
            usize::from(area.max.x - area.min.x) + 1,
        );
        (0..usize::from(area.max.y - area.min.y) + 1).map(move |row| {
            let start = first + row * usize::from(self.width);
            start..start + len
        })
    }

    /// The cells of the grid within `margin` of an area, which must start on the grid.
    #[inline]
    pub(crate) fn widen(self, area: Area, margin: u16) -> Area {
        let far = Area::around(area.max, margin).max;
        Area {
            min: Area::around(area.min, margin).min,
            max: self.area(area.min.level).nearest_to(far),
        }
    }

    /// The size in squares of this side. Those on the right and at the bottom may be cut short.
    pub(crate) fn in_squares(self, side: u16) -> Self {
        Self {
            width: self.width.div_ceil(side),
            height: self.height.div_ceil(side),
            ..self
        }
    }

    /// The cells of one of those squares.
    #[inline]
    pub(crate) fn square(self, square: Cell, side: u16) -> Area {
        let min = Cell::new(square.x * side, square.y * side).on_level(square.level);
        let far = Cell::new(min.x + side - 1, min.y + side - 1);
        let max = self.area(min.level).nearest_to(far);
        Area { min, max }
    }
}
