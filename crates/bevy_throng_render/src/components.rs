//! What a game puts on agents and zones.
//!
//! The agents' components are immutable, so that a change is announced by a hook and no system has
//! to scan a million agents for it.

use bevy::prelude::*;
use bevy_throng::pose::Pose;

use crate::crowd::{Seat, leave_seat, note_change};

/// Makes the crowd draw an agent as this character. It comes from
/// [`Characters::add`](crate::Characters::add).
///
/// Insert another to change the character. Remove it to draw the agent yourself, for example with a
/// skinned model under [`PoseTransform`](bevy_throng::pose::PoseTransform).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(opaque, Component, Debug)]
#[component(immutable, on_insert = note_change, on_discard = leave_seat)]
#[require(Pose, Seat)]
pub struct CharacterId(u32);

impl CharacterId {
    pub(crate) fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Multiplies the colour of an agent's
/// [tinted materials](crate::Character::with_tinted_materials). Insert it again to change it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[component(immutable, on_insert = note_change, on_remove = note_change)]
pub struct Tint(pub Color);

/// Scales one agent, from 0 (hidden) to 64. Insert it again to change it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[component(immutable, on_insert = note_change, on_remove = note_change)]
pub struct AgentScale(pub f32);
