//! Which entities a hash or a save covers, and how it names the others.

use super::{EntityRef, ModelId};
use crate::agent::{Agent, AgentId, Roster};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use serde::{Deserialize, Serialize};

/// An entity by its lasting id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Identity {
    Agent(AgentId),
    Other(ModelId),
    /// Despawned. Each has its own entry, since a game can still tell two such entities apart.
    Gone,
}

impl Identity {
    /// `None` for the placeholder, and for an entity that is no part of the model.
    pub(crate) fn of(world: &World, entity: Entity) -> Option<Self> {
        let Ok(found) = world.get_entity(entity) else {
            return (entity != Entity::PLACEHOLDER).then_some(Self::Gone);
        };
        let agent = found.get::<Agent>().and_then(Agent::id);
        agent
            .map(Self::Agent)
            .or_else(|| found.get().copied().map(Self::Other))
    }
}

pub(crate) struct Members {
    /// The agents and then the others, each in order of id.
    pub(crate) entities: Vec<Entity>,
    pub(crate) agents: usize,
    /// Whether that is all of the model.
    pub(crate) is_whole: bool,
    /// By entity index.
    positions: Vec<u32>,
}

impl Members {
    pub(crate) fn whole(world: &mut World) -> Self {
        let mut others =
            world.query_filtered::<(&ModelId, Entity), (Without<Agent>, Allow<Disabled>)>();
        let others: Vec<_> = others.iter(world).map(|(&id, other)| (id, other)).collect();
        let roster = world.resource::<Roster>();
        let mut agents = Vec::with_capacity(roster.len() + others.len());
        agents.extend(roster.iter().map(|agent| agent.1));
        Self::new(agents, others, true)
    }

    #[cfg(feature = "save")]
    pub(crate) fn part(mut agents: Vec<(AgentId, Entity)>, others: Vec<(ModelId, Entity)>) -> Self {
        agents.sort_unstable();
        Self::new(agents.iter().map(|agent| agent.1).collect(), others, false)
    }

    fn new(mut entities: Vec<Entity>, mut others: Vec<(ModelId, Entity)>, is_whole: bool) -> Self {
        let agents = entities.len();
        others.sort_unstable();
        entities.extend(others.iter().map(|other| other.1));
        let indices = || entities.iter().map(|one| one.index_u32() as usize);
        let mut positions = vec![0; indices().max().map_or(0, |last| last + 1)];
        for (position, index) in (1..).zip(indices()) {
            positions[index] = position;
        }
        Self {
            entities,
            agents,
            is_whole,
            positions,
        }
    }

    #[inline]
    pub(crate) fn position(&self, entity: Entity) -> Option<EntityRef> {
        let position = *self.positions.get(entity.index_u32() as usize)?;
        let found = self.entities[position.checked_sub(1)? as usize];
        (found == entity).then_some(EntityRef(position))
    }
}
