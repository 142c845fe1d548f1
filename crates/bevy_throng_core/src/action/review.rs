//! The two passes over agents' queues: one ends what is over, and one starts what can.

use super::{
    Failure, IntentHandle, IntentState,
    actor::Actor,
    columns::{ActorColumns, ActorData},
    intent::{Intent, TargetKind},
    passes::{Passes, Select},
};
use crate::{
    agent::{Agent, Position},
    tick::{
        due::{Due, Wanted},
        elapsed,
        parallel::PerThread,
        prefetch::staggered,
    },
};
use bevy_ecs::{prelude::*, system::SystemParam};

type Positions<'w, 's> = Query<'w, 's, &'static Position, With<Agent>>;

#[derive(SystemParam)]
pub(super) struct Review<'w, 's> {
    passes: Passes<'w>,
    agents: Query<'w, 's, (ActorData, &'static Position)>,
    positions: Positions<'w, 's>,
    scratch: Local<'s, PerThread<()>>,
}

impl Review<'_, '_> {
    fn run(&mut self, wanted: Wanted, review: impl Fn(&mut Actor, &Position, &Positions) + Sync) {
        let tables = self.agents.contiguous_iter_mut().into_iter().flatten();
        let tables = tables.map(|(actors, positions)| (ActorColumns::new(actors), positions));
        let (select, others) = (Select::Slot(wanted), &self.positions);
        self.passes
            .visit(tables, select, &mut self.scratch, |chunk, own, rows, ()| {
                for [first, second, third, last] in staggered(rows) {
                    first.inspect(|&row| chunk.prefetch_slots(row));
                    second.inspect(|&row| chunk.prefetch_first_intent(row));
                    if let Some(row) = third {
                        chunk.prefetch_second_intent(row);
                        chunk.prefetch_id_if_heard_of(row);
                    }
                    if let Some(row) = last {
                        review(&mut chunk.actor(row), &own[row], others);
                    }
                }
            });
    }
}

/// Ends waits and timed actions that are over, intents that have timed out, and those whose target is gone.
pub(super) fn expire(mut review: Review) {
    let _span = tracing::info_span!("expire").entered();
    let now = review.passes.clock.tick();
    review.run(Wanted::now_or_at(now), |actor, own, others| {
        let (mut next, mut has_queued) = (u32::MAX, false);
        for (handle, intent) in actor.intents() {
            if timer_end(&intent, now) <= now {
                actor.end(handle, Ok(()));
            } else if intent.deadline <= now {
                actor.end(handle, Err(Failure::TimedOut));
            } else if keep_aim(actor, handle, &intent, own, others) {
                next = next.min(next_review(&intent, now));
                has_queued |= intent.state == IntentState::Queued;
            }
        }
        actor.slot_due.0 = match has_queued {
            true => Due::NOW,
            false => Due::after(now, next),
        };
    });
}

/// Starts each queued intent whose slots no earlier one holds or waits for. Whatever holds them
/// comes later in the list, so has a lower priority, and is interrupted.
pub(super) fn start(mut review: Review) {
    let _span = tracing::info_span!("start").entered();
    let now = review.passes.clock.tick();
    review.run(Wanted::NOW, |actor, _, others| {
        let (pool, kinds) = (actor.context.pool, actor.context.kinds);
        let is_held = actor.slots.held_until > now;
        let mut next = if is_held {
            actor.slots.held_until
        } else {
            u32::MAX
        };
        let (mut cursor, mut spoken_for) = (actor.slots.head, 0);
        while let Some(index) = cursor {
            let (handle, mut intent) = pool.get(index);
            let needs = kinds.get(intent.kind).slots;
            cursor = intent.next;
            if intent.state == IntentState::Queued && !is_held && needs & spoken_for == 0 {
                if intent.target_kind == TargetKind::Agent {
                    let Ok(target) = others.get(intent.target) else {
                        actor.end(handle, Err(Failure::TargetGone));
                        continue;
                    };
                    intent.aim = target.spot;
                }
                if needs & actor.slots.busy != 0 {
                    actor.end_where(Failure::Interrupted, |other| {
                        other.state.is_running() && kinds.get(other.kind).slots & needs != 0
                    });
                    cursor = pool.get(index).1.next;
                }
                // A timer of a typed action leaves out the time in the queue.
                if let Some(ticks) = intent.timer().filter(|_| intent.kind.is_typed()) {
                    intent.set_timer(ticks.saturating_add(elapsed(intent.since, now)));
                }
                actor.activate(handle, &intent);
                intent.state = IntentState::Active;
            }
            spoken_for |= needs;
            next = next.min(next_review(&intent, now));
        }
        actor.slot_due.0 = Due::after(now, next);
    });
}

#[inline]
fn timer_end(intent: &Intent, now: u32) -> u32 {
    match intent.timer().filter(|_| intent.state.is_running()) {
        None | Some(u32::MAX) => u32::MAX,
        Some(ticks) => now.saturating_add(ticks.saturating_sub(elapsed(intent.since, now))),
    }
}

#[inline]
fn next_review(intent: &Intent, now: u32) -> u32 {
    match intent.target_kind {
        TargetKind::Agent => now,
        _ => timer_end(intent, now).min(intent.deadline),
    }
}

/// Follows a target agent with the aim, or ends the intent if it is gone. Returns whether the
/// intent lives.
fn keep_aim(
    actor: &mut Actor,
    handle: IntentHandle,
    intent: &Intent,
    own: &Position,
    others: &Positions,
) -> bool {
    if intent.target_kind != TargetKind::Agent {
        return true;
    }
    let Ok(target) = others.get(intent.target) else {
        actor.end(handle, Err(Failure::TargetGone));
        return false;
    };
    let (aim, seen) = (intent.aim, target.spot);
    if aim == seen || !intent.state.is_running() {
        return true;
    }
    if intent.kind.is_move() {
        // A far target may drift two cells before the route is worth finding again.
        let drift = aim.cell.distance(seen.cell);
        let left = own
            .cell()
            .distance(seen.cell)
            .saturating_sub(intent.range());
        let is_same_floor = aim.map == seen.map && aim.cell.level == seen.cell.level;
        if is_same_floor && drift < 3 && drift * 4 <= left {
            return true;
        }
    }
    actor.shift_aim(
        handle,
        &Intent {
            aim: seen,
            ..*intent
        },
    );
    true
}
