//! Agents: who they are, and where.

mod faction;
mod position;
pub(crate) mod reference;
mod rng;
mod roster;

pub use faction::{Enmity, Faction};
pub use position::Position;
pub use rng::ThrongRng;
pub(crate) use roster::Roster;

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use serde::Deserialize;
use std::fmt;

/// Names an agent for good: it is the same in every run, and is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect, Deserialize)]
#[type_path = "bevy_throng::agent"]
pub struct AgentId(pub u64);

reference::serialize_marked!(AgentId, OfAgent);

impl AgentId {
    /// What no agent has. A save gives it for one that it does not hold.
    pub const NOBODY: Self = Self(u64::MAX);
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An entity that stands on a grid and can act. Spawn one with [`Agent::at`].
///
/// It joins the model in the next tick, and leaves it with a plain `despawn()` at any time. While it
/// is `Disabled` it is [frozen](crate::state::Frozen). A clone of its entity is a new, idle agent.
#[derive(Component, Debug, Reflect)]
#[type_path = "bevy_throng::agent"]
#[reflect(Component)]
#[component(clone_behavior = Custom(|_, clone| clone.write_target_component(Agent::unborn())))]
pub struct Agent {
    pub(crate) id: AgentId,
    pub(crate) rng: ThrongRng,
}

impl Agent {
    pub(crate) fn unborn() -> Self {
        let (id, rng) = (AgentId::NOBODY, ThrongRng::default());
        Self { id, rng }
    }

    /// The agent's id, once a tick has taken it in. Ids follow the order of spawning.
    #[inline]
    pub fn id(&self) -> Option<AgentId> {
        (self.id != AgentId::NOBODY).then_some(self.id)
    }

    /// The agent's own random numbers, which are part of the model.
    pub fn rng(&mut self) -> &mut ThrongRng {
        &mut self.rng
    }
}
