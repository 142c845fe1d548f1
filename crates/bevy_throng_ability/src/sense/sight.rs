//! How far an agent sees, and which way.

use crate::{geometry::direction, kept::kept_as_it_is};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Agents, Position,
    nav::{Cell, Direction},
};
use serde::{Deserialize, Serialize};

/// How far an agent sees, as the crow flies and from edge to edge; 10 cells. It sees all round unless it
/// has a [`Cone`]. By itself it costs nothing.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Component, Debug)]
pub struct Sight(u8);

kept_as_it_is!(Sight, "sight");

impl Default for Sight {
    fn default() -> Self {
        Self(10)
    }
}

impl Sight {
    /// The longest range, which is also that of `GoTo::in_sight`.
    pub const MAX_RANGE: u8 = 31;

    /// A range over [`MAX_RANGE`](Self::MAX_RANGE) counts as that.
    pub fn new(range: u8) -> Self {
        Self(range.min(Self::MAX_RANGE))
    }

    /// In cells.
    #[inline]
    pub fn range(self) -> u8 {
        self.0.min(Self::MAX_RANGE)
    }
}

/// Narrows an agent's [`Sight`] to the way that it faces: that of its last step, or of the target of the
/// action that it stands at.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Component, Debug)]
#[require(Sight)]
pub struct Cone {
    pub(super) wedge: Wedge,
    /// Where it was at the end of the last tick.
    at: Option<Cell>,
}

kept_as_it_is!(Cone, "sight_cones");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Wedge {
    degrees: u16,
    /// In eighths of a turn from east.
    facing: u8,
}

impl Cone {
    /// So many degrees wide, up to 360, and facing this way until the agent turns.
    pub fn new(degrees: u16, facing: Direction) -> Self {
        let (degrees, facing) = (degrees.min(360), facing as u8);
        Self {
            wedge: Wedge { degrees, facing },
            at: None,
        }
    }

    /// The way that it faces.
    pub fn facing(self) -> Direction {
        Direction::East.turned(self.wedge.facing)
    }

    /// Turns it.
    pub fn face(&mut self, direction: Direction) {
        self.wedge.facing = direction as u8;
    }
}

const COSINE_BITS: u32 = 20;

/// Of half of each width, and a little less so that a cell on the very edge is inside. Floats would
/// differ between platforms.
const COSINES: [i64; 361] = {
    const BITS: u32 = 40;
    const PI: i128 = 3_454_217_652_358;
    let (mut all, mut degrees) = ([0; 361], 0);
    while degrees <= 360 {
        let angle = PI * degrees as i128 / 360;
        let (mut sum, mut term, mut power) = (0, 1 << BITS, 0);
        while power < 40 {
            sum += term;
            term = -((term * angle * angle) >> (2 * BITS)) / ((power + 1) * (power + 2));
            power += 2;
        }
        all[degrees] = (sum >> (BITS - COSINE_BITS)) as i64 - 1;
        degrees += 1;
    }
    all
};

impl Wedge {
    /// For an offset that is within the range of any sight.
    #[inline]
    pub(super) fn holds(self, (x, y): (i32, i32)) -> bool {
        let (ahead_x, ahead_y) = Direction::East.turned(self.facing).offset();
        let (along, cosine) = (
            i64::from(x * ahead_x + y * ahead_y),
            COSINES[usize::from(self.degrees.min(360))],
        );
        let lengths = i64::from((x * x + y * y) * (ahead_x * ahead_x + ahead_y * ahead_y));
        (along * along.abs()) << (2 * COSINE_BITS) >= cosine * cosine.abs() * lengths
    }
}

pub(super) fn turn_cones(mut cones: Query<(Entity, &mut Cone, &Position)>, agents: Agents) {
    cones
        .par_iter_mut()
        .for_each(|(agent, mut cone, position)| {
            let cell = position.cell();
            let facing = match cone.at.filter(|&at| at != cell) {
                Some(from) => direction(from, cell),
                None => agents
                    .gesture(agent)
                    .and_then(|gesture| direction(cell, gesture.aim?)),
            };
            let mut turned = Cone {
                at: Some(cell),
                ..*cone
            };
            turned.face(facing.unwrap_or(cone.facing()));
            cone.set_if_neq(turned);
        });
}
