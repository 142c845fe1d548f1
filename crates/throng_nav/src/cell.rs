//! Coordinates: cells, the directions between them, and rectangles of them.

use crate::search::{DIAGONAL, STRAIGHT};
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// A place on a grid. The origin is the top left corner of level 0, as map files count.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect))]
pub struct Cell {
    /// Column, growing to the east.
    pub x: u16,
    /// Row, growing to the south.
    pub y: u16,
    /// Floor, growing upwards.
    #[serde(default)]
    pub level: u16,
}

impl Cell {
    /// A cell on level 0.
    #[inline]
    pub const fn new(x: u16, y: u16) -> Self {
        Self { x, y, level: 0 }
    }

    /// The same column and row on another level.
    #[inline]
    pub const fn on_level(self, level: u16) -> Self {
        Self { level, ..self }
    }

    /// The cell `dx` columns and `dy` rows away, unless a coordinate would leave `u16`.
    #[inline]
    pub fn offset(self, dx: i32, dy: i32) -> Option<Self> {
        let x = u16::try_from(i32::from(self.x).checked_add(dx)?).ok()?;
        let y = u16::try_from(i32::from(self.y).checked_add(dy)?).ok()?;
        Some(Self { x, y, ..self })
    }

    /// The cell `steps` away. Past the top or left edge it wraps to a cell that is on no grid.
    #[inline]
    pub fn toward(self, direction: Direction, steps: u16) -> Self {
        let (dx, dy) = direction.offset();
        Self {
            x: self.x.wrapping_add((dx as u16).wrapping_mul(steps)),
            y: self.y.wrapping_add((dy as u16).wrapping_mul(steps)),
            level: self.level,
        }
    }

    /// Chebyshev distance: the larger of the column and row differences. Levels are ignored.
    #[inline]
    pub fn distance(self, other: Self) -> u16 {
        self.x.abs_diff(other.x).max(self.y.abs_diff(other.y))
    }

    /// The square of the distance as the crow flies. Levels are ignored.
    #[inline]
    pub fn squared_distance(self, other: Self) -> u64 {
        u64::from(self.x.abs_diff(other.x)).pow(2) + u64::from(self.y.abs_diff(other.y)).pow(2)
    }

    /// The square that holds the cell, when the map is cut into squares of this side.
    #[inline]
    pub(crate) fn in_squares(self, side: u16) -> Self {
        Self::new(self.x / side, self.y / side).on_level(self.level)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.level {
            0 => write!(f, "{},{}", self.x, self.y),
            level => write!(f, "{},{},{level}", self.x, self.y),
        }
    }
}

impl FromStr for Cell {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Result<Vec<u16>, _> = text.split(',').map(|part| part.trim().parse()).collect();
        match parts.as_deref() {
            Ok(&[x, y]) => Ok(Self::new(x, y)),
            Ok(&[x, y, level]) => Ok(Self { x, y, level }),
            _ => Err(format!(
                "`{text}` is not a cell: write X,Y or X,Y,LEVEL with whole numbers from 0 to 65535"
            )),
        }
    }
}

/// One of the eight ways from a cell to a neighbour. North is towards row 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect))]
pub enum Direction {
    /// +x
    East,
    /// +x, +y
    SouthEast,
    /// +y
    South,
    /// −x, +y
    SouthWest,
    /// −x
    West,
    /// −x, −y
    NorthWest,
    /// −y
    North,
    /// +x, −y
    NorthEast,
}

impl Direction {
    /// Every direction, clockwise from east.
    pub const ALL: [Self; 8] = [
        Self::East,
        Self::SouthEast,
        Self::South,
        Self::SouthWest,
        Self::West,
        Self::NorthWest,
        Self::North,
        Self::NorthEast,
    ];
    pub(crate) const STRAIGHT: [Self; 4] = [Self::East, Self::South, Self::West, Self::North];

    /// The change of column and row in one step.
    #[inline]
    pub const fn offset(self) -> (i32, i32) {
        const DX: [i8; 8] = [1, 1, 0, -1, -1, -1, 0, 1];
        const DY: [i8; 8] = [0, 1, 1, 1, 0, -1, -1, -1];
        (DX[self as usize] as i32, DY[self as usize] as i32)
    }

    /// Whether a step changes both column and row.
    #[inline]
    pub const fn is_diagonal(self) -> bool {
        self as u8 & 1 == 1
    }

    #[inline]
    pub(crate) const fn from_bits(bits: u8) -> Self {
        Self::ALL[(bits & 7) as usize]
    }

    /// Turned clockwise by so many eighths of a circle.
    #[inline]
    pub const fn turned(self, eighths: u8) -> Self {
        Self::from_bits((self as u8).wrapping_add(eighths))
    }

    /// The length of a step in the units of a search, of which a straight one has 408.
    #[inline]
    pub const fn length(self) -> u32 {
        [STRAIGHT, DIAGONAL][self.is_diagonal() as usize] as u32
    }

    #[inline]
    pub(crate) const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The direction whose offset has these signs; east for no offset.
    #[inline]
    pub fn from_signs(dx: i32, dy: i32) -> Self {
        const BY_SIGNS: [u8; 9] = [5, 6, 7, 4, 0, 0, 3, 2, 1];
        Self::from_bits(BY_SIGNS[((dy.signum() + 1) * 3 + dx.signum() + 1) as usize])
    }
}

/// A rectangle of cells on one level, edges included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect))]
pub struct Area {
    /// The top left cell. Its level is the area's.
    pub min: Cell,
    /// The bottom right cell.
    pub max: Cell,
}

impl Area {
    /// The rectangle between two opposite corners, on the level of the first.
    pub fn new(a: Cell, b: Cell) -> Self {
        Self {
            min: Cell::new(a.x.min(b.x), a.y.min(b.y)).on_level(a.level),
            max: Cell::new(a.x.max(b.x), a.y.max(b.y)).on_level(a.level),
        }
    }

    /// Every cell within `range` of `centre`, by [`Cell::distance`].
    #[inline]
    pub fn around(centre: Cell, range: u16) -> Self {
        let Cell { x, y, level } = centre;
        Self {
            min: Cell::new(x.saturating_sub(range), y.saturating_sub(range)).on_level(level),
            max: Cell::new(x.saturating_add(range), y.saturating_add(range)).on_level(level),
        }
    }

    /// Whether the cell is inside and on the area's level.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        self.nearest_to(cell) == cell
    }

    /// The cell of the area that is closest to `cell`.
    #[inline]
    pub fn nearest_to(self, cell: Cell) -> Cell {
        Cell {
            x: cell.x.max(self.min.x).min(self.max.x),
            y: cell.y.max(self.min.y).min(self.max.y),
            level: self.min.level,
        }
    }

    /// The cells that are in both areas, if any.
    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let (min, max) = (self.nearest_to(other.min), self.nearest_to(other.max));
        other.contains(min).then_some(Self { min, max })
    }

    /// The [`Cell::distance`] between the nearest cells of two areas.
    #[inline]
    pub fn distance(self, other: Self) -> u16 {
        let own = self.nearest_to(other.min);
        own.distance(other.nearest_to(own))
    }

    /// The cells within so many columns and rows of it.
    #[inline]
    pub fn widened(self, margin: u16) -> Self {
        Self::around(self.min, margin).union(Self::around(self.max, margin))
    }

    /// The smallest area that holds both, on this one's level.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        let Self { mut min, mut max } = self;
        (min.x, min.y) = (min.x.min(other.min.x), min.y.min(other.min.y));
        (max.x, max.y) = (max.x.max(other.max.x), max.y.max(other.max.y));
        Self { min, max }
    }

    /// The squares of this side that the area touches.
    #[inline]
    pub(crate) fn in_squares(self, side: u16) -> Self {
        let (min, max) = (self.min.in_squares(side), self.max.in_squares(side));
        Self { min, max }
    }

    /// Every cell, row by row.
    pub fn cells(self) -> impl Iterator<Item = Cell> {
        let Self { min, max } = self;
        (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| Cell { x, y, ..min }))
    }

    /// The cells of this area at exactly `distance` from `centre`, row by row.
    pub fn ring(self, centre: Cell, distance: u16) -> impl Iterator<Item = Cell> {
        let reach = i32::from(distance);
        (-reach..=reach)
            .flat_map(move |dy| {
                let stride = if dy.abs() == reach { 1 } else { 2 * reach };
                let columns = (-reach..=reach).step_by(stride as usize);
                columns.filter_map(move |dx| centre.offset(dx, dy))
            })
            .filter(move |&cell| self.contains(cell))
    }
}
