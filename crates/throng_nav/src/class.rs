//! Ways of getting about, and the room that each takes.

use crate::{Area, Cell};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};

/// A way of getting about, which gives each [`Terrain`](crate::Terrain) a [`Cost`](crate::Cost).
///
/// It is one cell big unless it is made [wider](Self::with_side).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect))]
pub struct MoveClass(
    pub(crate) u8,
    /// The side less one.
    #[cfg_attr(feature = "bevy_reflect", reflect(default))]
    u8,
);

impl MoveClass {
    /// Keeps to land.
    pub const WALKER: Self = Self::at(0);
    /// A walker that also crosses water.
    pub const SWIMMER: Self = Self::at(1);
    /// Crosses all but walls and void, at normal cost.
    pub const FLYER: Self = Self::at(2);
    /// The longest [`side`](Self::side).
    pub const MAX_SIDE: u8 = 4;

    pub(crate) const fn at(index: u8) -> Self {
        Self(index, 0)
    }

    /// The class's position in its table.
    #[inline]
    pub const fn index(self) -> u8 {
        self.0
    }

    /// The same class for a square of 1 to 4 cells a side; a number beyond counts as the nearest.
    ///
    /// The square's cell is its top left one. That is open if the whole square is, and costs what
    /// the dearest cell of the square does. Each side has its own regions and search data.
    ///
    /// A wide class refuses to be serialised: store `with_side(1)` and the side.
    #[inline]
    pub fn with_side(self, side: u8) -> Self {
        Self(self.0, side.clamp(1, Self::MAX_SIDE) - 1)
    }

    /// How many cells wide it is.
    #[inline]
    pub const fn side(self) -> u8 {
        self.1 % Self::MAX_SIDE + 1
    }

    /// The cells that it covers when it stands on `cell`.
    #[inline]
    pub fn footprint(self, cell: Cell) -> Area {
        let max = Area::around(cell, u16::from(self.side()) - 1).max;
        Area { min: cell, max }
    }

    /// The cells on which it would cover some of an area.
    #[inline]
    pub fn cells_touching(self, area: Area) -> Area {
        let min = Area::around(area.min, u16::from(self.side()) - 1).min;
        Area { min, ..area }
    }
}

/// What is stored has no room for a side.
#[derive(Serialize, Deserialize)]
#[serde(rename = "MoveClass")]
struct Stored(u8);

impl Serialize for MoveClass {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.side() {
            1 => Stored(self.0).serialize(to),
            _ => Err(S::Error::custom(
                "a wide movement class cannot be stored: store `with_side(1)` and the side",
            )),
        }
    }
}

impl<'de> Deserialize<'de> for MoveClass {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Stored::deserialize(from).map(|Stored(index)| Self::at(index))
    }
}
