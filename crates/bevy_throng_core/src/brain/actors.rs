//! Working on agents that a brain names.

use super::{Actor, Brain, Intent, PerThread, ThinkData, register::Authorship};
use crate::{
    action::{
        IntentHandle, Outcome, Slot, Slots,
        columns::{ActorColumns, ActorData},
        passes::Passes,
    },
    agent::AgentId,
    tick::prefetch::{prefetch, prefetch_ends},
};
use bevy_ecs::{prelude::*, query::ROQueryItem, system::SystemParam};

/// Changes the intents of any agent at once, frozen ones too, on behalf of a brain. Go through agents
/// in a fixed order, such as that of [`Decisions`](super::Decisions) or of messages. `D` names further
/// components, and an agent that lacks them is not found.
///
/// It cannot share a system with [`Agents`](crate::Agents) or [`Thinkers`](super::Thinkers).
#[derive(SystemParam)]
pub struct Actors<'w, 's, B: Brain, D: ThinkData + 'static = ()> {
    passes: Passes<'w>,
    agents: Query<'w, 's, (ActorData, D)>,
    authorship: Res<'w, Authorship<B>>,
}

impl<'s, B: Brain, D: ThinkData + 'static> Actors<'_, 's, B, D> {
    /// Works on one agent, if it exists.
    pub fn with<R>(&mut self, agent: Entity, work: impl FnOnce(&mut Actor) -> R) -> Option<R> {
        let (item, _) = self.agents.get_mut(agent).ok()?;
        Some(self.passes.with(item, |actor| {
            actor.author = self.authorship.0;
            work(actor)
        }))
    }

    /// Works on the agent of each item, if it has one that exists, on every compute thread. The items of one
    /// agent come in the order of the slice, so the result is that of a plain loop.
    pub fn par_for_each<T: Send>(
        &mut self,
        items: &mut [T],
        agent_of: impl Fn(&T) -> Option<Entity>,
        work: impl Fn(&mut Actor, D::Row<'_>, &mut T) + Sync,
    ) {
        if items.is_empty() {
            return;
        }
        let Ok(tables) = self.agents.contiguous_iter_mut() else {
            return tracing::error!("the brain `{}` names a component in a sparse set", B::NAME);
        };
        let author = self.authorship.0;
        self.passes.visit_listed(
            tables.map(|(actors, own)| (ActorColumns::new(actors), D::slices(own))),
            (items, agent_of),
            &mut PerThread::default(),
            |own, row| D::prefetch(own, row),
            |actor, own, row, item, ()| {
                actor.author = author;
                work(actor, D::row(own, row), item);
            },
        );
    }

    /// An agent's slots and its further components.
    #[inline]
    pub fn get(&self, agent: Entity) -> Option<(&Slots, ROQueryItem<'_, 's, D>)> {
        let (row, own) = self.agents.get(agent).ok()?;
        Some((row.2, own))
    }

    /// The intent of a handle that is not stale.
    #[inline]
    pub fn intent(&self, handle: IntentHandle) -> Option<Intent> {
        self.passes.pool.resolve(handle)
    }

    /// Ends an intent, whoever made it, unless its handle is stale. An order that no tick has taken in yet
    /// is ended by [`Orders::cancel`](crate::Orders::cancel) alone.
    pub fn end(&mut self, handle: IntentHandle, outcome: Outcome) {
        if let Some(intent) = self.intent(handle) {
            self.with(intent.agent, |actor| actor.end(handle, outcome));
        }
    }

    /// An agent's id.
    #[inline]
    pub fn id(&self, agent: Entity) -> Option<AgentId> {
        self.agents.get(agent).ok()?.0.1.id()
    }

    /// Whether an action of the agent has this slot.
    pub fn is_busy(&self, agent: Entity, slot: Slot) -> bool {
        let row = self.get(agent);
        row.is_some_and(|(slots, _)| slots.busy & self.passes.kinds.mask(slot) != 0)
    }

    /// Starts to bring these agents, their further components and these intents into the cache, some time
    /// before [`with`](Self::with) or [`get`](Self::get).
    pub fn prefetch(
        &self,
        agents: impl IntoIterator<Item = Entity>,
        intents: impl IntoIterator<Item = IntentHandle>,
    ) {
        let intents = intents.into_iter();
        intents.for_each(|handle| self.passes.pool.prefetch_any(handle));
        for ((_, agent, slots, slot_due, ..), own) in self.agents.iter_many(agents) {
            prefetch(agent);
            prefetch_ends(slots);
            prefetch(slot_due);
            D::prefetch_item(own);
        }
    }
}
