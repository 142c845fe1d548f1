//! The only code that changes an agent's intents: queueing, starting and ending.

use super::{
    Failure, IntentHandle, IntentState, MAX_QUEUED, Outcome, Slots, Target, Task,
    alarm::{Alarm, MoveDue, PoseDue, SlotDue},
    event::{Change, Event},
    handle::PoolIndex,
    hold::Hold,
    intent::Intent,
    kind_id::KindId,
    ledger::{ActionContext, ThreadLedger},
    owner::Author,
    slots::{Setback, SlotFlags},
    task_intent::IntentData,
};
use crate::{agent::Agent, tick::due::Due};
use bevy_ecs::prelude::*;

/// One agent with its intents, borrowed by one brain on one thread.
pub struct Actor<'a> {
    pub(crate) entity: &'a Entity,
    pub(crate) agent: &'a mut Agent,
    pub(crate) slots: &'a mut Slots,
    pub(crate) slot_due: &'a mut SlotDue,
    pub(crate) move_due: &'a mut MoveDue,
    pub(crate) think_due: &'a mut Alarm,
    pub(crate) pose_due: Option<&'a mut PoseDue>,
    pub(crate) context: ActionContext<'a>,
    pub(crate) thread: &'a mut ThreadLedger,
    pub(crate) author: Author,
}

impl<'a> Actor<'a> {
    /// All its intents, by priority and then by age. The one just yielded may be ended meanwhile.
    #[inline]
    pub fn intents(&self) -> impl Iterator<Item = (IntentHandle, Intent)> + use<'a> {
        self.context.pool.list(self.slots.head)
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
        data: IntentData,
    ) -> Result<IntentHandle, Failure> {
        let previous = self.place(&mut intent, &data)?;
        let handle = self.context.pool.insert(&mut self.thread.free, intent);
        let handle = handle.ok_or(Failure::PoolFull)?;
        self.link(previous, handle, &intent, data);
        Ok(handle)
    }

    /// Queues a task that has been checked.
    #[inline]
    pub(crate) fn request_task(
        &mut self,
        task: &Task,
        author: Author,
    ) -> Result<IntentHandle, Failure> {
        let (intent, data) = task.intent(author, self.context.kinds, self.context.clock);
        self.request(intent, data)
    }

    /// Queues an intent whose entry was taken when it was ordered.
    pub(crate) fn queue_ordered(
        &mut self,
        handle: IntentHandle,
        mut intent: Intent,
        data: IntentData,
    ) -> Outcome {
        let previous = self.place(&mut intent, &data)?;
        self.context
            .pool
            .update(handle.index(), |entry| *entry = intent);
        self.link(previous, handle, &intent, data);
        Ok(())
    }

    /// Fills in the intent, and finds the one that it goes behind.
    #[inline]
    fn place(&self, intent: &mut Intent, data: &IntentData) -> Result<Option<PoolIndex>, Failure> {
        let (mut previous, mut count) = (None, 0);
        intent.next = self.slots.head;
        for (handle, other) in self.intents() {
            count += 1;
            if other.priority >= intent.priority {
                (previous, intent.next) = (Some(handle.index()), other.next);
            }
        }
        if let IntentData::Typed(action) = *data
            && let Some(table) = &self.context.kinds.get(intent.kind).table
            && let Some(duration) = (table.duration)(action)
        {
            intent.set_timer(self.context.clock.ticks_in(duration));
        }
        intent.agent = *self.entity;
        intent.since = self.context.now;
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
        data: IntentData,
    ) {
        self.set_next(previous, Some(handle.index()));
        self.slots.awaited += u8::from(self.is_awaited(intent));
        self.slot_due.0 = Due::NOW;
        self.tell_of_order(intent);
        match data {
            IntentData::None => {}
            IntentData::Typed(action) => {
                self.thread
                    .post(self.context.kinds, intent.kind, handle, action)
            }
            IntentData::BuiltInData(built_in) => {
                self.record(handle, intent, Change::Queued(built_in))
            }
        }
    }

    #[inline]
    fn set_next(&mut self, previous: Option<PoolIndex>, next: Option<PoolIndex>) {
        match previous {
            Some(previous) => self
                .context
                .pool
                .update(previous, |entry| entry.next = next),
            None => self.slots.head = next,
        }
    }

    /// Gives a queued intent its slots, which must be free.
    #[inline]
    pub(super) fn activate(&mut self, handle: IntentHandle, intent: &Intent) {
        self.context.pool.update(handle.index(), |entry| {
            (entry.state, entry.aim, entry.argument) =
                (IntentState::Active, intent.aim, intent.argument);
        });
        self.slots.busy |= self.context.kinds.get(intent.kind).slots;
        self.thread.started += 1;
        self.activity_changed(intent.kind);
        self.record(handle, intent, Change::Started);
    }

    /// Aims a running [`Action`](super::Action) at what it has found. A brain that
    /// [holds](Self::hold) the action stops waiting for it.
    pub fn ready(&mut self, handle: IntentHandle, target: Option<Target>) {
        let Some((_, intent)) = self
            .intents()
            .find(|own| own.0 == handle && own.1.kind.is_typed())
        else {
            return;
        };
        let mut aimed = intent.aimed_at(target);
        if self.is_awaited(&intent)
            && intent.state == IntentState::Active
            && intent.hold() != Hold::NONE
        {
            self.stop_awaiting_one();
            aimed.state = IntentState::Held;
        } else if intent.hold().is_bid() && intent.state == IntentState::Active {
            self.wake_brain();
            aimed.state = IntentState::Held;
        }
        self.context
            .pool
            .update(handle.index(), |entry| *entry = aimed);
    }

    /// Says that a running action will not be [`ready`](Self::ready) for a while, as when it has joined
    /// a queue. A plan that holds it does its next best thing until then.
    ///
    /// Returns whether its holder can do that. If not, it goes on waiting, unless you end the action.
    pub fn defer(&mut self, handle: IntentHandle) -> bool {
        let found = self.intents().find(|own| own.0 == handle);
        let Some((_, intent)) = found.filter(|(_, intent)| intent.hold().0 & Hold::MAY_WAIT != 0)
        else {
            return false;
        };
        if intent.state == IntentState::Active && !intent.hold().is_deferred() {
            self.slots.awaited = self
                .slots
                .awaited
                .saturating_sub(u8::from(self.is_awaited(&intent)));
            self.set_hold(
                handle,
                Hold(intent.argument | Hold::IS_BID | Hold::IS_DEFERRED),
            );
            self.wake_brain();
        }
        true
    }

    /// Makes one of the brain's bids that is ready a plain hold with this tag.
    pub fn redeem(&mut self, handle: IntentHandle, tag: u32) {
        let is_it = |(own, bid): (_, Intent)| {
            own == handle && bid.hold().is_bid() && bid.state == IntentState::Held
        };
        if self.intents().any(is_it) {
            self.set_hold(handle, Hold::tagged(tag));
        }
    }

    fn set_hold(&mut self, handle: IntentHandle, Hold(bits): Hold) {
        self.context
            .pool
            .update(handle.index(), |entry| entry.argument = bits);
    }

    /// Ends one of its intents, whoever made it: frees its slots and its place in the queue, and tells
    /// whoever waits for it.
    #[inline]
    pub fn end(&mut self, handle: IntentHandle, outcome: Outcome) {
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
        self.thread.close(self.context, handle, intent.kind);
        self.set_next(previous, intent.next);
        if intent.state.is_running() {
            self.slots.busy &= !self.context.kinds.get(intent.kind).slots;
            self.activity_changed(intent.kind);
        }
        if self.slots.head.is_some() {
            self.slot_due.0 = Due::NOW;
            self.thread.is_unsettled = true;
        }
        match outcome {
            Ok(()) if intent.kind != KindId::WAIT => self.slots.failures_in_a_row = 0,
            Err(failure) if !failure.is_disturbance() && intent.kind != KindId::GROUP => {
                self.note_failure(failure);
            }
            _ => {}
        }
        if self.is_awaited(intent) {
            self.tell_brain(intent, outcome);
        } else if intent.hold().is_bid() {
            self.wake_brain();
        }
        self.tell_of_order(intent);
        self.record(handle, intent, Change::Ended(outcome));
    }

    /// Ends every intent that `is_meant` picks.
    #[inline]
    pub(crate) fn end_where(&mut self, failure: Failure, is_meant: impl Fn(&Intent) -> bool) {
        for (handle, _) in self.intents().filter(|(_, intent)| is_meant(intent)) {
            self.end(handle, Err(failure));
        }
    }

    /// Counts a failure of the brain's own, such as finding nowhere to go, in the agent's [`Slots`].
    pub fn note_failure(&mut self, failure: Failure) {
        self.slots.last_failure = Some(failure);
        self.slots.failures_in_a_row = self.slots.failures_in_a_row.saturating_add(1);
        self.thread.failed += 1;
    }

    #[inline]
    fn is_awaited(&self, intent: &Intent) -> bool {
        self.context.kinds.owners.sleeps(intent.owner) && !intent.hold().is_bid()
    }

    /// Lets a sleeping brain see that an order has come or gone, if it has anything on its mind.
    #[inline]
    fn tell_of_order(&mut self, intent: &Intent) {
        if intent.owner.is_game()
            && self.slots.flags.contains(SlotFlags::HEEDS_ORDERS)
            && (self.slots.awaited > 0 || self.think_due.0 != Due::NEVER)
        {
            self.wake_brain();
        }
    }

    #[inline]
    fn tell_brain(&mut self, intent: &Intent, outcome: Outcome) {
        if intent.state != IntentState::Held {
            self.stop_awaiting_one();
        }
        if let Err(failure) = outcome {
            let setback = match failure.is_disturbance() {
                true => Setback::Disturbed,
                false => Setback::Failed,
            };
            self.slots.setback = self.slots.setback.max(Some(setback));
            self.wake_brain();
        }
    }

    #[inline]
    fn stop_awaiting_one(&mut self) {
        self.slots.awaited = self.slots.awaited.saturating_sub(1);
        if self.slots.awaited == 0 {
            self.wake_brain();
        }
    }

    #[inline]
    pub(crate) fn wake_brain(&mut self) {
        self.think_due.0 = Due::NOW;
        self.thread.is_unsettled = true;
    }

    #[inline]
    pub(crate) fn wake_pose(&mut self) {
        if let Some(due) = &mut self.pose_due {
            due.0 = Due::NOW;
        }
    }

    /// Gives an intent the aim of `aimed`. A route that a move awaits will do for a start.
    #[inline]
    pub(crate) fn shift_aim(&mut self, handle: IntentHandle, aimed: &Intent) {
        self.context.pool.update(handle.index(), |entry| {
            (entry.target_kind, entry.target, entry.aim) =
                (aimed.target_kind, aimed.target, aimed.aim);
        });
        self.wake_pose();
        if aimed.kind.is_move() && aimed.state.is_running() {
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
    pub(super) fn record(&mut self, handle: IntentHandle, intent: &Intent, change: Change) {
        let is_watched = self.slots.flags.contains(SlotFlags::WATCHED);
        if is_watched || intent.is_heard_of() {
            let event = Event::new(self.agent.id, handle, intent, change);
            self.thread.events.push(Event {
                is_watched,
                ..event
            });
        }
    }
}
