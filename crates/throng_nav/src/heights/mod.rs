//! The third dimension of a grid: how high each cell lies, and how much air is over it.
//!
//! All that decides a route or a line of sight is whole numbers. Only the conversions to and from
//! points use floats.

mod points;
mod sight;
mod stored;

use crate::{Cell, Cost, GridSize};
use serde::{Deserialize, Serialize};
use std::{ops::RangeInclusive, sync::Arc};

/// What one cell of a grid with heights stands for: a surface, and the air between it and the next
/// one above. Lengths are in [`PER_CELL`](Self::PER_CELL)ths of a cell's side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Footing {
    /// Of the surface at the centre of the cell.
    pub height: i32,
    /// Zero if the column has nothing on this level.
    pub headroom: u16,
    /// How long a step onto it takes, in tenths of one on level ground of its terrain. Zero if nobody
    /// can stand on it, whatever its terrain.
    pub effort: u8,
}

impl Footing {
    /// So many units of length make the side of a cell.
    pub const PER_CELL: i32 = 256;
    /// The headroom of a cell that has nothing above it.
    pub const SKY: u16 = u16::MAX;
    /// A level that the column does not use.
    pub const NONE: Self = Self::unpack(0);
    /// A column that is air all the way down.
    pub const ABYSS: Self = Self {
        height: i32::MIN,
        headroom: Self::SKY,
        effort: 0,
    };

    /// Whether it can be stood on.
    #[inline]
    pub fn is_floor(self) -> bool {
        self.effort > 0
    }

    /// Whether there is something to see, be it too steep or too narrow to stand on.
    #[inline]
    pub fn is_surface(self) -> bool {
        self.headroom > 0 && self != Self::ABYSS
    }

    /// What a step onto it costs, if its terrain costs this.
    #[inline]
    pub fn charge(self, Cost(cost): Cost) -> Cost {
        let tenths = u16::from(cost) * u16::from(self.effort);
        Cost(((tenths + 5) / 10).clamp(tenths.min(1), u8::MAX.into()) as u8)
    }

    #[inline]
    fn ceiling(self) -> i64 {
        match self.headroom {
            Self::SKY => i32::MAX.into(),
            room => i64::from(self.height) + i64::from(room),
        }
    }

    #[inline]
    const fn unpack(word: u64) -> Self {
        Self {
            height: word as i32,
            headroom: (word >> 32) as u16,
            effort: (word >> 48) as u8,
        }
    }

    fn pack(self) -> u64 {
        u64::from(self.height as u32)
            | u64::from(self.headroom) << 32
            | u64::from(self.effort) << 48
    }
}

/// Where a grid with heights lies in the world that it was baked from, and for whom it was baked.
///
/// *Zone space* has one unit for each cell and Y up, so the centre of cell `x, y` is at
/// `(x + 0.5, its height, y + 0.5)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GridSpace {
    /// The point of the world at the origin of zone space.
    pub origin: [f64; 3],
    /// The side of a cell, in the world's units.
    pub cell_size: f64,
    /// How tall an agent is, in the units of a [`Footing`].
    pub agent_height: u16,
    /// The most by which two floors differ that are one step apart, in the same units.
    pub rise: u16,
}

impl GridSpace {
    /// A point of zone space in the world.
    pub fn to_world(&self, point: [f32; 3]) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.origin[axis] + f64::from(point[axis]) * self.cell_size)
    }

    /// A point of the world in zone space.
    pub fn to_zone(&self, point: [f64; 3]) -> [f32; 3] {
        [0, 1, 2].map(|axis| ((point[axis] - self.origin[axis]) / self.cell_size) as f32)
    }

    /// Whether its numbers are finite, and a cell has a size.
    pub fn is_sound(&self) -> bool {
        self.origin.iter().all(|at| at.is_finite())
            && self.cell_size.is_normal()
            && self.cell_size > 0.0
    }
}

/// The [`Footing`] of every cell of a grid. The crate `throng_maps` bakes them from meshes.
///
/// A column has as many levels as it has floors, the lowest first. Open neighbours on one level are
/// a step apart, and where a floor goes on at another level, links join the two. A clone is
/// cheap until either is changed.
#[derive(Clone, Debug)]
pub struct Heights {
    size: GridSize,
    space: GridSpace,
    /// Packed, so that an unused level is zeros, which take no memory until they are written.
    footings: Arc<Vec<u64>>,
    lowest: i32,
    highest: i32,
}

impl Heights {
    /// With [`Footing::NONE`] everywhere.
    pub fn new(size: GridSize, space: GridSpace) -> Self {
        Self {
            size,
            space,
            footings: Arc::new(vec![0; size.cell_count()]),
            lowest: i32::MAX,
            highest: i32::MIN,
        }
    }

    /// That of their grid.
    #[inline]
    pub fn size(&self) -> GridSize {
        self.size
    }

    /// Where they lie in the world.
    #[inline]
    pub fn space(&self) -> &GridSpace {
        &self.space
    }

    /// [`Footing::NONE`] for a cell that is off the grid.
    #[inline]
    pub fn footing(&self, cell: Cell) -> Footing {
        let index = self.size.index_of(cell);
        index.map_or(Footing::NONE, |index| self.at(index))
    }

    /// Sets a cell, if it is on the grid. Those of a grid change by [`Grid::patch`](crate::Grid::patch).
    pub fn set(&mut self, cell: Cell, footing: Footing) {
        if let Some(index) = self.size.index_of(cell) {
            Arc::make_mut(&mut self.footings)[index] = footing.pack();
            if footing.is_surface() {
                self.lowest = self.lowest.min(footing.height);
                self.highest = self.highest.max(footing.height);
            }
        }
    }

    /// Heights of zone space between which every surface lies.
    pub fn range(&self) -> RangeInclusive<f32> {
        match self.lowest <= self.highest {
            true => in_cells(self.lowest)..=in_cells(self.highest),
            false => 0.0..=0.0,
        }
    }

    /// How many whole cells' sides one cell lies above or below another.
    #[inline]
    pub fn climb(&self, a: Cell, b: Cell) -> u16 {
        let apart = self.footing(a).height.abs_diff(self.footing(b).height);
        (apart / Footing::PER_CELL as u32).min(u16::MAX.into()) as u16
    }

    /// The floor of a cell's column, on any level, that is nearest to a height.
    #[inline]
    pub fn nearest_floor(&self, column: Cell, height: i32) -> Option<(Cell, Footing)> {
        let floors = self.column(column).filter(|(_, own)| own.is_floor());
        floors.min_by_key(|(_, own)| own.height.abs_diff(height))
    }

    /// The same if it is no more than a step's rise from that height.
    #[inline]
    pub fn floor_at(&self, column: Cell, height: i32) -> Option<(Cell, Footing)> {
        let nearest = self.nearest_floor(column, height);
        nearest.filter(|(_, own)| own.height.abs_diff(height) <= self.space.rise.into())
    }

    /// Every level of a cell's column.
    #[inline]
    fn column(&self, cell: Cell) -> impl Iterator<Item = (Cell, Footing)> {
        let levels = self.size.levels() * u16::from(self.size.contains(cell.on_level(0)));
        let cells = (0..levels).map(move |level| cell.on_level(level));
        cells.map(|cell| (cell, self.at(self.size.index(cell))))
    }

    #[inline]
    pub(crate) fn at(&self, index: usize) -> Footing {
        Footing::unpack(self.footings[index])
    }

    pub(crate) fn add_levels(&mut self, size: GridSize) {
        Arc::make_mut(&mut self.footings).resize(size.cell_count(), 0);
        self.size = size;
    }

    pub(crate) fn memory(&self) -> usize {
        size_of_val(&self.footings[..])
    }
}

impl PartialEq for Heights {
    fn eq(&self, other: &Self) -> bool {
        (self.size, self.space) == (other.size, other.space) && self.footings == other.footings
    }
}

#[inline]
fn in_cells(height: i32) -> f32 {
    height as f32 / Footing::PER_CELL as f32
}

#[inline]
fn in_units(height: f32) -> i32 {
    (height * Footing::PER_CELL as f32) as i32
}
