//! Pictures of agents whose model is elsewhere, such as on a server.

use super::{Pose, PoseChanges};
use crate::{action::Clip, agent::Position, zone::Zones};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_math::Vec3;
use throng_nav::{Cell, Spot};

/// An entity that is drawn and picked like an agent, and is none: no tick touches it and no save
/// holds it. [`Puppets`] gives it its [`Position`] and its [`Pose`].
#[derive(Component, Clone, Copy, Debug, Default)]
#[require(Pose, Position = nowhere())]
pub struct Puppet;

fn nowhere() -> Position {
    let (map, cell) = (Position::NO_MAP, Cell::default());
    Position {
        zone: Entity::PLACEHOLDER,
        spot: Spot { map, cell },
    }
}

#[derive(Resource, Default)]
pub(super) struct MovedPuppets(Vec<Entity>);

/// Moves [`Puppet`]s. Use it before [`PoseSystems`](super::PoseSystems).
#[derive(SystemParam)]
pub struct Puppets<'w, 's> {
    puppets: Query<'w, 's, (&'static mut Position, &'static mut Pose), With<Puppet>>,
    zones: Res<'w, Zones>,
    moved: ResMut<'w, MovedPuppets>,
}

impl Puppets<'_, '_> {
    /// Puts a puppet on a cell of a zone, in a pose. It does nothing to any other entity.
    pub fn set(&mut self, puppet: Entity, zone: Entity, cell: Cell, pose: Pose) {
        let Ok((mut position, mut shown)) = self.puppets.get_mut(puppet) else {
            return;
        };
        let map = self.zones.map(zone).unwrap_or(Position::NO_MAP);
        let (spot, level) = (Spot { map, cell }, cell.level);
        if position.set_if_neq(Position { zone, spot }) | shown.set_if_neq(Pose { level, ..pose }) {
            self.moved.0.push(puppet);
        }
    }
}

impl Pose {
    /// A pose for a [`Puppet`]. A number that is not finite counts as 0.
    pub fn new(translation: Vec3, yaw: f32, speed: f32, clip: Clip) -> Self {
        let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
        let (translation, yaw, speed) = (translation.map(finite), finite(yaw), finite(speed));
        Self {
            translation,
            yaw,
            speed,
            clip,
            level: 0,
        }
    }
}

pub(super) fn list_changes(mut moved: ResMut<MovedPuppets>, mut changes: ResMut<PoseChanges>) {
    moved.0.sort_unstable();
    moved.0.dedup();
    changes.0.first().append(&mut moved.0);
}
