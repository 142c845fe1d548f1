//! The orders that start and stop actions.

use super::{
    Failure, IntentHandle, IntentState, OrderError, Orders, Outcome, Task,
    kind_id::KindId,
    ledger::ActionContext,
    owner::{Author, OwnerId},
    passes::ActorQuery,
    refusal::Refusals,
};
use crate::{
    state::Freezer,
    tick::{due::Due, elapsed},
};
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
        self.push_bulk(
            queue_intents,
            Start {
                agent,
                handle,
                task,
                replaced_slots,
                queued: Err(Failure::Despawned),
            },
        );
        Ok(handle)
    }

    /// Cancels one intent, queued or running, with all its parts.
    pub fn cancel(&mut self, handle: IntentHandle) -> Result<(), OrderError> {
        let intent = self.pool.resolve(handle).ok_or(OrderError::StaleHandle)?;
        self.push_bulk(cancel_intents, (intent.agent, handle));
        Ok(())
    }

    /// Cancels everything that the agent does or has queued. It finishes the step that it is in.
    /// Its brain then decides anew. The dead stay down.
    pub fn stop(&mut self, agent: Entity) {
        self.push_bulk(halt, (agent, None, false));
    }

    /// Ends the agent's running actions with [`Failure::Stunned`], and starts none for this long.
    /// Queued intents wait.
    pub fn stun(&mut self, agent: Entity, duration: Duration) {
        self.push_bulk(halt, (agent, Some(duration), false));
    }
}

struct Start {
    agent: Entity,
    handle: IntentHandle,
    task: Task,
    replaced_slots: u64,
    queued: Outcome,
}

fn queue_intents(InMut(starts): InMut<Vec<Start>>, mut actors: ActorQuery) {
    actors.for_each(
        starts,
        |start| start.agent,
        |actor, start| {
            let ActionContext {
                pool,
                kinds,
                clock,
                now,
            } = actor.context;
            let Some(mut intent) = pool.resolve(start.handle) else {
                return;
            };
            // The timeout runs from the tick that takes the order in.
            intent.deadline = intent.deadline.saturating_add(elapsed(intent.since, now));
            actor.end_where(Failure::Cancelled, |other| {
                other.owner.is_game() && kinds.get(other.kind).slots & start.replaced_slots != 0
            });
            let (_, data) = start.task.intent(Author::GAME, kinds, clock);
            start.queued = actor.queue_ordered(start.handle, intent, data);
        },
    );
    let passes = &mut actors.passes;
    for start in starts.iter() {
        if let Some(failure) = start
            .queued
            .err()
            .filter(|_| passes.pool.resolve(start.handle).is_some())
        {
            let (_, data) = start
                .task
                .intent(Author::GAME, &passes.kinds, &passes.clock);
            passes.refuse(start.handle, data, failure);
        }
    }
}

fn cancel_intents(InMut(intents): InMut<Vec<(Entity, IntentHandle)>>, mut actors: ActorQuery) {
    actors.for_each(
        intents,
        |own| own.0,
        |actor, own| actor.end(own.1, Err(Failure::Cancelled)),
    );
}

/// Each has an agent, the time for which it is stunned or else none, and whether it was found.
fn halt(
    InMut(halts): InMut<Vec<(Entity, Option<Duration>, bool)>>,
    mut actors: ActorQuery,
    mut refusals: Refusals,
    freezer: Res<Freezer>,
) {
    actors.for_each(
        halts,
        |halt| halt.0,
        |actor, (_, stun, is_found)| {
            *is_found = true;
            let kinds = actor.context.kinds;
            let Some(stun) = *stun else {
                return actor.end_where(Failure::Cancelled, |intent| !kinds.is_death(intent));
            };
            if actor.intents().any(|(_, intent)| kinds.is_death(&intent)) {
                return;
            }
            // Its thaw puts the end off by all the ticks that it has missed.
            let from = freezer
                .frozen_since(*actor.entity)
                .unwrap_or(actor.context.now);
            let until = from.saturating_add(actor.context.clock.ticks_in(stun));
            actor.slots.held_until = actor.slots.held_until.max(until.min(u32::MAX - 1));
            actor.slot_due.0 = Due::NOW;
            actor.end_where(Failure::Stunned, |intent| {
                // A task hears of it from its parts, and may outlast it.
                intent.state != IntentState::Queued && intent.kind != KindId::GROUP
            });
        },
    );
    for &(agent, ..) in halts.iter().filter(|halt| !halt.2) {
        refusals.report(agent, Err(OrderError::NoSuchAgent));
    }
}

/// Agents that have lost a brain. A list and not an order each, since a whole crowd may be despawned
/// at once.
#[derive(Resource, Default)]
pub(crate) struct Disowned(pub(crate) Vec<(Entity, OwnerId)>);

pub(super) fn cancel_disowned(mut disowned: ResMut<Disowned>, mut actors: ActorQuery) {
    let mut disowned = std::mem::take(&mut disowned.0);
    actors.for_each(
        &mut disowned,
        |own| own.0,
        |actor, &mut (_, owner)| {
            actor.end_where(Failure::Cancelled, |intent| intent.owner == owner)
        },
    );
}
