//! The only code that changes an agent's intents: queueing, starting and ending.

use super::{
    Failure, IntentHandle, IntentState, MAX_QUEUED, Outcome, Owner, Slots,
    handle::PoolIndex,
    intent::Intent,
    kinds::{ActionKinds, KindId},
    ledger::{Change, Event, Lane, Payload},
    pool::IntentPool,
    slot::{PlanVerdict, SlotFlags},
};
use crate::{
    agent::Agent,
    tick::due::{Due, MoveDue, PoseDue, SlotDue, ThinkDue},
};
use bevy_ecs::prelude::*;
use throng_nav::Cell;

/// What every thread may read while it works on agents.
#[derive(Clone, Copy)]
pub(crate) struct Books<'a> {
    pub(crate) pool: &'a IntentPool,
    pub(crate) kinds: &'a ActionKinds,
    pub(crate) now: u32,
}

/// One agent, borrowed by one thread.
pub(crate) struct Actor<'a> {
    pub(crate) entity: &'a Entity,
    pub(crate) agent: &'a mut Agent,
    pub(crate) slots: &'a mut Slots,
    pub(crate) slot_due: &'a mut SlotDue,
    pub(crate) move_due: &'a mut MoveDue,
    pub(crate) think_due: &'a mut ThinkDue,
    pub(crate) pose_due: Option<&'a mut PoseDue>,
    pub(crate) books: Books<'a>,
    pub(crate) lane: &'a mut Lane,
}

impl<'a> Actor<'a> {
    /// By priority and then by age. The one just yielded may be ended meanwhile.
    #[inline]
    pub(crate) fn intents(&self) -> impl Iterator<Item = (IntentHandle, Intent)> + use<'a> {
        self.books.pool.list(self.slots.head)
    }

    /// The move that has the legs.
    #[inline]
    pub(crate) fn active_move(&self) -> Option<(IntentHandle, Intent)> {
        self.intents()
            .find(|(_, intent)| intent.kind.is_move() && intent.state.is_running())
    }

    /// Makes an intent and queues it.
    #[inline]
    pub(crate) fn request(
        &mut self,
        mut intent: Intent,
        payload: Option<Payload>,
    ) -> Result<IntentHandle, Failure> {
        let previous = self.place(&mut intent)?;
        let handle = self.books.pool.insert(&mut self.lane.free, intent);
        let handle = handle.ok_or(Failure::PoolFull)?;
        self.link(previous, handle, &intent, payload);
        Ok(handle)
    }

    /// Queues an intent whose entry was taken when it was ordered.
    pub(crate) fn queue_ordered(
        &mut self,
        handle: IntentHandle,
        mut intent: Intent,
        payload: Option<Payload>,
    ) -> Outcome {
        let previous = self.place(&mut intent)?;
        self.books
            .pool
            .update(handle.index(), |entry| *entry = intent);
        self.link(previous, handle, &intent, payload);
        Ok(())
    }

    /// Fills in the intent, and finds the one that it goes behind.
    #[inline]
    fn place(&self, intent: &mut Intent) -> Result<Option<PoolIndex>, Failure> {
        let (mut previous, mut count) = (None, 0);
        intent.next = self.slots.head;
        for (handle, other) in self.intents() {
            count += 1;
            if other.priority >= intent.priority {
                (previous, intent.next) = (Some(handle.index()), other.next);
            }
        }
        intent.agent = *self.entity;
        intent.since = self.books.now;
        intent.state = IntentState::Queued;
        (count < MAX_QUEUED)
            .then_some(previous)
            .ok_or(Failure::QueueFull)
    }

    #[inline]
    fn link(
        &mut self,
        previous: Option<PoolIndex>,
        handle: IntentHandle,
        intent: &Intent,
        payload: Option<Payload>,
    ) {
        self.set_next(previous, Some(handle.index()));
        self.slots.plan_pending += u8::from(intent.owner == Owner::Plan);
        self.slot_due.0 = Due::NOW;
        self.record(handle, intent, Change::Queued(payload));
    }

    #[inline]
    fn set_next(&mut self, previous: Option<PoolIndex>, next: Option<PoolIndex>) {
        match previous {
            Some(previous) => self.books.pool.update(previous, |entry| entry.next = next),
            None => self.slots.head = next,
        }
    }

    /// Gives a queued intent its slots, which must be free.
    #[inline]
    pub(super) fn start(&mut self, handle: IntentHandle, intent: &Intent) {
        self.books.pool.update(handle.index(), |entry| {
            (entry.state, entry.aim) = (IntentState::Active, intent.aim);
        });
        self.slots.busy |= self.books.kinds.get(intent.kind).slots;
        self.lane.started += 1;
        self.activity_changed(intent.kind);
        self.record(handle, intent, Change::Started);
    }

    /// Lets the plan that waits for this action go on beside it.
    pub(crate) fn hold(&mut self, handle: IntentHandle, intent: Intent) {
        let is_awaited = intent.owner == Owner::Plan && intent.state == IntentState::Active;
        let state = if is_awaited && intent.argument > 0 {
            self.plan_step_done();
            IntentState::Held
        } else {
            intent.state
        };
        self.books
            .pool
            .update(handle.index(), |entry| *entry = Intent { state, ..intent });
    }

    /// Frees the intent's slots, its place in the queue and its entry, and tells whoever waits.
    #[inline]
    pub(crate) fn end(&mut self, handle: IntentHandle, outcome: Outcome) {
        self.end_first(outcome, |other, _| other == handle);
    }

    /// Ends the move that has the legs.
    #[inline]
    pub(crate) fn end_move(&mut self, outcome: Outcome) {
        self.end_first(outcome, |_, intent| {
            intent.kind.is_move() && intent.state.is_running()
        });
    }

    /// Ends the first intent that `is_meant` picks.
    #[inline]
    pub(crate) fn end_first(
        &mut self,
        outcome: Outcome,
        is_meant: impl Fn(IntentHandle, &Intent) -> bool,
    ) {
        let mut previous = None;
        for (handle, intent) in self.intents() {
            if is_meant(handle, &intent) {
                return self.unlink(previous, handle, &intent, outcome);
            }
            previous = Some(handle.index());
        }
    }

    #[inline]
    fn unlink(
        &mut self,
        previous: Option<PoolIndex>,
        handle: IntentHandle,
        intent: &Intent,
        outcome: Outcome,
    ) {
        self.books.pool.release(&mut self.lane.free, handle.index());
        self.set_next(previous, intent.next);
        if intent.state.is_running() {
            self.slots.busy &= !self.books.kinds.get(intent.kind).slots;
            self.activity_changed(intent.kind);
        }
        if self.slots.head.is_some() {
            self.slot_due.0 = Due::NOW;
            self.lane.is_unsettled = true;
        }
        match outcome {
            Ok(()) if intent.kind != KindId::WAIT => self.slots.failures_in_a_row = 0,
            Err(failure) if !failure.is_disturbance() && intent.kind != KindId::GROUP => {
                self.note_failure(failure);
            }
            _ => {}
        }
        if intent.owner == Owner::Plan {
            self.tell_plan(intent, outcome);
        }
        self.record(handle, intent, Change::Ended(outcome));
    }

    /// Ends every intent that `is_meant` picks.
    #[inline]
    pub(crate) fn end_where(&mut self, failure: Failure, is_meant: impl Fn(&Intent) -> bool) {
        for (handle, _) in self.intents().filter(|(_, intent)| is_meant(intent)) {
            self.end(handle, Err(failure));
        }
    }

    pub(crate) fn note_failure(&mut self, failure: Failure) {
        self.slots.last_failure = Some(failure);
        self.slots.failures_in_a_row = self.slots.failures_in_a_row.saturating_add(1);
        self.lane.failed += 1;
    }

    #[inline]
    fn tell_plan(&mut self, intent: &Intent, outcome: Outcome) {
        if intent.state != IntentState::Held {
            self.plan_step_done();
        }
        if let Err(failure) = outcome {
            let verdict = match failure.is_disturbance() {
                true => PlanVerdict::Disturbed,
                false => PlanVerdict::Failed,
            };
            self.slots.plan_verdict = self.slots.plan_verdict.max(verdict);
            self.wake_mind();
        }
    }

    #[inline]
    fn plan_step_done(&mut self) {
        self.slots.plan_pending = self.slots.plan_pending.saturating_sub(1);
        if self.slots.plan_pending == 0 {
            self.wake_mind();
        }
    }

    #[inline]
    pub(crate) fn wake_mind(&mut self) {
        self.think_due.0 = Due::NOW;
        self.lane.is_unsettled = true;
    }

    #[inline]
    pub(crate) fn wake_pose(&mut self) {
        if let Some(due) = &mut self.pose_due {
            due.0 = Due::NOW;
        }
    }

    /// Moves the goal of a move a little. A route that it awaits will do for a start.
    pub(crate) fn shift_aim(&mut self, handle: IntentHandle, intent: &Intent, cell: Cell) {
        self.books
            .pool
            .update(handle.index(), |entry| entry.aim.cell = cell);
        if intent.state.is_running() {
            self.move_due.0 = Due::NOW;
        }
    }

    /// Has the route found again, whatever the agent has or awaits.
    #[inline]
    pub(crate) fn void_route(&mut self) {
        self.move_due.0 = Due::NOW;
        self.slots.flags.set(SlotFlags::NEW_MOVE, true);
    }

    #[inline]
    fn activity_changed(&mut self, kind: KindId) {
        self.wake_pose();
        if kind.is_move() {
            self.void_route();
        }
    }

    /// Notes a change, if anyone will want to hear of it.
    #[inline]
    fn record(&mut self, handle: IntentHandle, intent: &Intent, change: Change) {
        let is_watched = self.slots.flags.contains(SlotFlags::WATCHED);
        if is_watched || intent.is_heard_of(self.books.kinds) {
            self.lane.events.push(Event {
                id: self.agent.id,
                handle,
                intent: *intent,
                change,
                is_watched,
            });
        }
    }
}
