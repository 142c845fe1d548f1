//! What a plan holds, and what a mind has bid for a plan that it would rather follow.
//!
//! A *bid* is a hold that runs beside the plan. It is made to find out whether a better method can
//! start, or is left over from one that has to queue. Once it is ready, that method takes over.

use super::{
    compiled::{ActionStepKind, AimStep, Compiled, Node},
    run::MindTurn,
};
use bevy_throng_core::{
    action::{Failure, IntentHandle, IntentState, Target},
    brain::{ActionKinds, Hold, Intent},
    elapsed,
};
use smallvec::SmallVec;

/// A hold knows which of the actions of its step it is, up to so many.
pub(super) const MOST_NAMED_PARTS: usize = 16;

/// Which step a hold is, as the tag of its intent.
#[derive(Clone, Copy)]
pub(super) struct HeldStep(pub(super) u32);

impl HeldStep {
    /// `place` is the plan's cursor after the step, or 0 for a bid.
    pub(super) fn new(place: u16, operator: u16, part: usize) -> Self {
        Self(
            u32::from(place) & 0x3ff
                | u32::from(operator) << 10
                | ((part % MOST_NAMED_PARTS) as u32) << 25,
        )
    }

    #[inline]
    pub(super) fn of(intent: &Intent) -> Self {
        Self(intent.hold().tag())
    }

    pub(super) fn place(self) -> u16 {
        self.0 as u16 & 0x3ff
    }

    pub(super) fn operator(self) -> u16 {
        (self.0 >> 10) as u16 & 0x7fff
    }

    fn part(self) -> usize {
        (self.0 >> 25) as usize % MOST_NAMED_PARTS
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum BidState {
    Asked,
    Deferred,
    Ready,
}

#[derive(Clone, Copy)]
pub(super) struct Bid {
    operator: u16,
    pub(super) state: BidState,
    handle: IntentHandle,
}

/// What an agent's intents mean for its planning.
#[derive(Default)]
pub(super) struct IntentSummary {
    bids: SmallVec<[Bid; 4]>,
    /// The priority and the slots of each of the game's orders.
    orders: SmallVec<[(i8, u64); 2]>,
}

impl IntentSummary {
    pub(super) fn new(
        intents: impl Iterator<Item = (IntentHandle, Intent)>,
        kinds: &ActionKinds,
    ) -> Self {
        let mut summary = Self::default();
        for (handle, intent) in intents {
            if intent.is_order() {
                let slots = kinds.slots_of(&intent);
                summary
                    .orders
                    .extend((slots != 0).then_some((intent.priority(), slots)));
            } else if intent.hold().is_bid() {
                let state = match intent.state() {
                    IntentState::Held => BidState::Ready,
                    _ if intent.hold().is_deferred() => BidState::Deferred,
                    _ => BidState::Asked,
                };
                let operator = HeldStep::of(&intent).operator();
                summary.bids.push(Bid {
                    operator,
                    state,
                    handle,
                });
            }
        }
        summary
    }

    #[inline]
    pub(super) fn bid(&self, operator: u16) -> Option<&Bid> {
        self.bids.iter().find(|bid| bid.operator == operator)
    }

    pub(super) fn has_orders(&self) -> bool {
        !self.orders.is_empty()
    }

    /// Whether an order keeps one of the operator's actions from starting.
    #[inline]
    pub(super) fn overrules(&self, domain: &Compiled, operator: u16) -> bool {
        self.orders.iter().any(|&(priority, slots)| {
            let mut actions = domain.actions(operator).iter();
            actions.any(|action| action.slots & slots != 0 && action.priority <= priority)
        })
    }
}

impl MindTurn<'_, '_> {
    pub(super) fn intent_summary(&self) -> IntentSummary {
        match self.domain.has_holds {
            true => IntentSummary::new(self.agent.intents(), self.agent.kinds()),
            false => IntentSummary::default(),
        }
    }

    /// Answers what has become of its bids, and lets go of what an order keeps it from using.
    pub(super) fn review_holds(&mut self) {
        let (summary, domain) = (self.intent_summary(), self.domain);
        let known = SmallVec::<[u16; 4]>::from_slice(self.mind.bids());
        for &operator in known
            .iter()
            .filter(|&&operator| summary.bid(operator).is_none())
        {
            self.mind.is_stale = true;
            if !self.agent.is_stunned() && usize::from(operator) < domain.operators.len() {
                self.cool_down(domain.operator(operator).method);
            }
        }
        self.has_queued = summary
            .bids
            .iter()
            .any(|bid| !known.contains(&bid.operator));
        self.has_orders = summary.has_orders();
        let is_overruled = self.has_orders
            && self.holds().next().is_some()
            && Node::operators(self.mind.rest_of_plan())
                .any(|step| summary.overrules(domain, step));
        if self.has_queued || is_overruled {
            self.drop_plan();
        }
        let is_any_ready = summary.bids.iter().any(|bid| bid.state == BidState::Ready);
        self.mind.is_stale |= self.has_orders || is_any_ready;
        if !known.is_empty() || self.has_queued {
            let bids = summary.bids.iter().map(|bid| bid.operator);
            self.mind.memory.get_or_insert_default().bids = bids.collect();
        }
    }

    /// Makes the bids that a search has wanted, and ends those that neither it nor the plan wants.
    pub(super) fn settle_bids(&mut self, summary: &IntentSummary, wanted: &[u16]) {
        if summary.bids.is_empty() && wanted.is_empty() {
            return;
        }
        let mut kept = SmallVec::new();
        for &Bid {
            operator,
            state,
            handle,
        } in &summary.bids
        {
            let mut coming = Node::operators(
                self.mind
                    .plan
                    .get(self.mind.cursor.into()..)
                    .unwrap_or_default(),
            );
            let is_needed = match state {
                BidState::Ready => coming.any(|step| step == operator),
                // Or a random choice between two queues would leave each to join the other.
                _ => self.has_queued,
            };
            match is_needed || wanted.contains(&operator) {
                true => kept.push(operator),
                false => self.agent.end(handle, Err(Failure::Cancelled)),
            }
        }
        for &operator in wanted {
            let hold = Hold::tagged(HeldStep::new(0, operator, 0).0).as_bid();
            match self.domain.actions(operator) {
                [action] if !kept.contains(&operator) => match self.request(action, hold) {
                    Ok(()) => kept.push(operator),
                    Err(failure) => {
                        self.agent.note_failure(failure);
                        self.cool_down(self.domain.operator(operator).method);
                    }
                },
                _ => {}
            }
        }
        self.mind.memory.get_or_insert_default().bids = kept;
    }

    /// Makes an operator's bid the hold of the step that has just begun, if it is ready.
    pub(super) fn redeem(&mut self, operator: u16) -> bool {
        let Some(memory) = self
            .mind
            .memory
            .as_mut()
            .filter(|memory| memory.bids.contains(&operator))
        else {
            return false;
        };
        memory.bids.retain(|bid| *bid != operator);
        match self.intent_summary().bid(operator) {
            Some(&Bid {
                state: BidState::Ready,
                handle,
                ..
            }) => {
                self.agent
                    .redeem(handle, HeldStep::new(self.mind.cursor, operator, 0).0);
                return true;
            }
            Some(bid) => self.agent.end(bid.handle, Err(Failure::Cancelled)),
            None => {}
        }
        false
    }

    /// The plan's holds that are ready.
    pub(super) fn holds(&self) -> impl Iterator<Item = Intent> {
        let own = self.agent.own_intents().map(|(_, intent)| intent);
        own.filter(|intent| intent.state() == IntentState::Held && !intent.hold().is_bid())
    }

    /// What the innermost hold has found: of this name, or of any.
    pub(super) fn held_target(&self, name: Option<u16>) -> Result<Target, Failure> {
        let name_of = |hold: HeldStep| {
            let step = self
                .mind
                .plan
                .get(usize::from(hold.place().checked_sub(1)?)..)?;
            self.domain
                .actions(Node::operators(step).next()?)
                .get(hold.part())?
                .name
        };
        let meant = self
            .holds()
            .filter(|intent| name.is_none() || name_of(HeldStep::of(intent)) == name);
        let aimed =
            meant.filter_map(|intent| Some((HeldStep::of(&intent).place(), intent.target()?)));
        let innermost = aimed.max_by_key(|&(place, _)| place);
        innermost.map(|(_, target)| target).ok_or(Failure::NoTarget)
    }

    /// Whether the only failure is that of a place which an action has just used up, and which no
    /// later step is aimed at. A game may despawn it in the tick after the action's success.
    #[cold]
    pub(super) fn has_used_up_place(&self) -> bool {
        let (slots, domain) = (self.agent.slots(), self.domain);
        let is_waiting = self.agent.is_waiting();
        let ended = usize::from(self.mind.cursor).saturating_sub(is_waiting.into());
        let (done, coming) = self.mind.plan.split_at(ended.min(self.mind.plan.len()));
        let mut steps = Node::operators(done).rev().map(|step| domain.actions(step));
        let last = steps
            .find(|actions| !actions.is_empty())
            .unwrap_or_default();
        let mut running = self
            .agent
            .own_intents()
            .filter(|(_, own)| own.hold() == Hold::NONE);
        let later = Node::operators(coming).flat_map(|step| domain.actions(step));
        let mut before_next_hold = later.take_while(|action| !action.is_held);
        (slots.last_failure(), slots.failures_in_a_row()) == (Some(Failure::PlaceGone), 1)
            && last
                .iter()
                .any(|action| matches!(action.kind, ActionStepKind::Act(_)) && !action.is_held)
            && running.all(|(_, own)| elapsed(own.since(), self.view.now) <= 1)
            && !before_next_hold.any(|action| matches!(action.aim, Some(AimStep::Held)))
    }
}
