//! Where an agent is in the model.

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use throng_nav::{Cell, MapId, Spot};

/// An agent's model cell. It jumps to the next cell when a step begins; the
/// [`Pose`](crate::pose::Pose) follows it smoothly. `Changed<Position>` works.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::agent::position"]
#[reflect(opaque, Component, Debug)]
pub struct Position {
    pub(crate) zone: Entity,
    pub(crate) spot: Spot,
}

impl Position {
    /// The map of an agent whose zone is not ready, or is gone.
    pub(crate) const NO_MAP: MapId = MapId(u16::MAX);

    /// The zone's entity.
    #[inline]
    pub fn zone(&self) -> Entity {
        self.zone
    }

    /// The cell in that zone.
    #[inline]
    pub fn cell(&self) -> Cell {
        self.spot.cell
    }

    /// The cell with its zone's id, as [`Zones::atlas`](crate::zone::Zones::atlas) takes them. It
    /// is on no map while the zone is loading or gone.
    #[inline]
    pub fn spot(&self) -> Spot {
        self.spot
    }

    /// The larger of the column and row differences to an agent on the same level of the same zone.
    #[inline]
    pub fn distance(&self, other: &Self) -> Option<u16> {
        let is_near = self.zone == other.zone && self.cell().level == other.cell().level;
        is_near.then(|| self.cell().distance(other.cell()))
    }

    /// Whether it is on a map, which it is not while its zone is loading or gone.
    #[inline]
    pub fn is_placed(&self) -> bool {
        self.spot.map != Self::NO_MAP
    }
}
