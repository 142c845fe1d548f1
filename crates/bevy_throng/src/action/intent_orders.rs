//! The orders that start and stop actions.

use super::{
    Failure, IntentHandle, IntentState, OrderError, Orders, Task,
    owner::{Author, OwnerId},
    passes::ActorQuery,
};
use crate::tick::{due::Due, elapsed};
use bevy_ecs::prelude::*;
use std::time::Duration;

impl Orders<'_> {
    /// Queues an action or a [`Task`]. [`ActionEnded`](super::ActionEnded) tells how it went, also
    /// if the entity turns out to be no agent.
    pub fn start(
        &mut self,
        agent: Entity,
        task: impl Into<Task>,
    ) -> Result<IntentHandle, OrderError> {
        let task = task.into();
        let slots = task.slots(&self.kinds)?;
        let (mut intent, _) = task.intent(Author::GAME, &self.kinds, &self.clock);
        intent.agent = agent;
        intent.since = self.clock.tick();
        let handle = self.pool.insert_one(intent).ok_or(OrderError::PoolFull)?;
        let replaced_slots = if task.replaces { slots } else { 0 };
        self.push(queue_intent, (handle, task, replaced_slots));
        Ok(handle)
    }

    /// Cancels one intent, queued or running, with all its parts.
    pub fn cancel(&mut self, handle: IntentHandle) -> Result<(), OrderError> {
        self.pool.resolve(handle).ok_or(OrderError::StaleHandle)?;
        self.push(cancel_intent, handle);
        Ok(())
    }

    /// Cancels everything that the agent does or has queued. It finishes the step that it is in.
    /// Its brain then decides anew.
    pub fn stop(&mut self, agent: Entity) {
        self.push_fallible(agent, stop_agent, agent);
    }

    /// Ends the agent's running actions with [`Failure::Stunned`], and starts none for this long.
    /// Queued intents wait.
    pub fn stun(&mut self, agent: Entity, duration: Duration) {
        self.push_fallible(agent, stun_agent, (agent, duration));
    }
}

fn queue_intent(
    In((handle, task, replaced_slots)): In<(IntentHandle, Task, u64)>,
    mut actors: ActorQuery,
) {
    let Some(mut intent) = actors.passes.pool.resolve(handle) else {
        return;
    };
    // The timeout runs from the tick that takes the order in.
    intent.deadline =
        (intent.deadline).saturating_add(elapsed(intent.since, actors.passes.clock.tick()));
    let (_, cargo) = task.intent(Author::GAME, &actors.passes.kinds, &actors.passes.clock);
    let queued = actors.with(intent.agent, |actor| {
        let kinds = actor.registers.kinds;
        actor.end_where(Failure::Cancelled, |other| {
            other.owner.is_game() && kinds.get(other.kind).slots & replaced_slots != 0
        });
        actor.queue_ordered(handle, intent, cargo.clone())
    });
    if let Err(failure) = queued.unwrap_or(Err(Failure::Despawned)) {
        actors.passes.refuse(handle, cargo, failure);
    }
}

fn cancel_intent(In(handle): In<IntentHandle>, mut actors: ActorQuery) {
    actors.end(handle, Err(Failure::Cancelled));
}

fn stop_agent(In(agent): In<Entity>, mut actors: ActorQuery) -> Result<(), OrderError> {
    let stopped = actors.with(agent, |actor| actor.end_where(Failure::Cancelled, |_| true));
    stopped.ok_or(OrderError::NoSuchAgent)
}

fn stun_agent(
    In((agent, duration)): In<(Entity, Duration)>,
    mut actors: ActorQuery,
) -> Result<(), OrderError> {
    let clock = &actors.passes.clock;
    let until = clock.tick().saturating_add(clock.ticks_in(duration));
    let stunned = actors.with(agent, |actor| {
        actor.slots.held_until = actor.slots.held_until.max(until.min(u32::MAX - 1));
        actor.slot_due.0 = Due::NOW;
        actor.end_where(Failure::Stunned, |intent| {
            intent.state != IntentState::Queued
        });
    });
    stunned.ok_or(OrderError::NoSuchAgent)
}

/// Agents that have lost a brain. A list and not an order each, since a whole crowd may be despawned
/// at once.
#[derive(Resource, Default)]
pub(crate) struct Disowned(pub(crate) Vec<(Entity, OwnerId)>);

pub(super) fn cancel_disowned(mut disowned: ResMut<Disowned>, mut actors: ActorQuery) {
    for (agent, owner) in std::mem::take(&mut disowned.0) {
        actors.with(agent, |actor| {
            actor.end_where(Failure::Cancelled, |intent| intent.owner == owner)
        });
    }
}
