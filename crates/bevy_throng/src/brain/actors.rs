//! Working on any agent, one at a time.

use super::{Actor, Brain, Intent, register::Authorship};
use crate::{
    action::{IntentHandle, Outcome, Slot, passes::ActorQuery},
    agent::AgentId,
};
use bevy_ecs::{prelude::*, system::SystemParam};

/// Changes the intents of any agent at once, frozen ones too, on behalf of a brain. Go through agents
/// in a fixed order, such as that of [`Decisions`](super::Decisions) or of messages.
///
/// It cannot share a system with [`Agents`](crate::Agents) or [`Thinkers`](super::Thinkers).
#[derive(SystemParam)]
pub struct Actors<'w, 's, B: Brain> {
    agents: ActorQuery<'w, 's>,
    authorship: Res<'w, Authorship<B>>,
}

impl<B: Brain> Actors<'_, '_, B> {
    /// Works on one agent, if it exists.
    pub fn with<R>(&mut self, agent: Entity, work: impl FnOnce(&mut Actor) -> R) -> Option<R> {
        self.agents.with(agent, |actor| {
            actor.author = self.authorship.0;
            work(actor)
        })
    }

    /// The intent of a handle that is not stale.
    #[inline]
    pub fn intent(&self, handle: IntentHandle) -> Option<Intent> {
        self.agents.passes.pool.resolve(handle)
    }

    /// Ends an intent, whoever made it, unless its handle is stale.
    pub fn end(&mut self, handle: IntentHandle, outcome: Outcome) {
        self.agents.end(handle, outcome);
    }

    /// An agent's id.
    pub fn id(&self, agent: Entity) -> Option<AgentId> {
        self.agents.query.get(agent).ok()?.1.id()
    }

    /// Whether an action of the agent has this slot.
    pub fn is_busy(&self, agent: Entity, slot: Slot) -> bool {
        let row = self.agents.query.get(agent);
        row.is_ok_and(|row| row.2.busy & self.agents.passes.kinds.mask(slot) != 0)
    }

    /// Starts to bring these agents and intents into the cache, some time before they are worked on.
    pub fn prefetch(
        &self,
        agents: impl IntoIterator<Item = Entity>,
        intents: impl IntoIterator<Item = IntentHandle>,
    ) {
        intents
            .into_iter()
            .for_each(|handle| self.agents.passes.pool.prefetch_any(handle));
        self.agents.prefetch(agents);
    }
}
