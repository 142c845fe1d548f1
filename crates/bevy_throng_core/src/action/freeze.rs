//! What being frozen does to intents: their time stands still.

use super::{event::Change, passes::ActorQuery};
use crate::{
    state::{Frozen, Thawed},
    tick::due::Due,
};
use bevy_ecs::prelude::*;

pub(super) fn freeze(frozen: On<Frozen>, mut actors: ActorQuery) {
    actors.with(frozen.entity, |actor| {
        for (handle, intent) in actor.intents().filter(|own| own.1.kind.is_typed()) {
            actor.record(handle, &intent, Change::Frozen);
        }
    });
}

pub(super) fn thaw(thawed: On<Thawed>, mut actors: ActorQuery) {
    actors.with(thawed.entity, |actor| {
        actor.slots.held_until = thawed.future(actor.slots.held_until);
        for (handle, intent) in actor.intents() {
            actor.context.pool.update(handle.index(), |entry| {
                // One that was ordered meanwhile has missed fewer ticks.
                entry.since = thawed.past(intent.since);
                let missed = entry.since.wrapping_sub(intent.since);
                entry.deadline = intent.deadline.saturating_add(missed);
            });
            if intent.kind.is_typed() {
                actor.record(handle, &intent, Change::Thawed(thawed.ticks));
            }
        }
        // Its alarms may have rung unheard.
        actor.slot_due.0 = Due::NOW;
        actor.wake_brain();
        actor.wake_pose();
    });
}
