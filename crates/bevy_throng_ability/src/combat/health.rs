//! Hit points.

use crate::kept::kept_as_it_is;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::Reflect;
use bevy_throng_core::spatial::Dead;
use serde::{Deserialize, Serialize};

/// Hit points. Each [`Hit`](super::Hit) takes its damage off, and the one that leaves none kills. An agent that is
/// revived with none has all of them again.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(Component)]
pub struct Health {
    /// What is left.
    pub now: u32,
    /// The most that healing gives.
    pub max: u32,
}

kept_as_it_is!(Health, "hit_points");

impl Health {
    /// Unhurt.
    pub fn new(max: u32) -> Self {
        Self { now: max, max }
    }
}

pub(super) fn restore_on_revival(
    revived: On<Remove, Dead>,
    mut agents: Query<&mut Health, Allow<Disabled>>,
) {
    if let Ok(mut health) = agents.get_mut(revived.entity)
        && health.now == 0
    {
        health.now = health.max;
    }
}
