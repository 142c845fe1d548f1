//! One agent's turn to think: noticing what happened, planning, and starting the next step.

use super::{
    FactValue, Mind, PlanFailure,
    compiled::{ActionStep, ActionStepKind, AimStep, Compiled, Node, Test, Work},
    holds::{HeldStep, IntentSummary},
    mind::{Cooldown, FactView, OpenMethod, Retry},
    planner::{Planner, apply_effect},
};
use bevy_throng_core::{
    action::{Failure, Outcome, Target},
    brain::{Hold, Setback, Thinker},
    zone::Zones,
};
use smallvec::SmallVec;

/// The first pause after a failure, which doubles with each further one.
const BACK_OFF_MILLIS: u32 = 500;
const MOST_DOUBLINGS: u8 = 6;

#[derive(Default)]
pub struct PlanScratch {
    values: Vec<i32>,
    pub(super) plan: Vec<u16>,
    pub(super) plans: u64,
    pub(super) work: u64,
    pub(super) put_off: u64,
}

pub(super) struct MindTurn<'a, 'b> {
    pub(super) agent: &'a mut Thinker<'b, Mind>,
    pub(super) mind: &'a mut Mind,
    pub(super) domain: &'a Compiled,
    pub(super) zones: &'a Zones,
    pub(super) view: FactView<'a>,
    pub(super) tick_rate: u32,
    /// Whether the budget lets it plan in this tick.
    pub(super) may_plan: bool,
    /// Whether a hold of its plan has just been deferred.
    pub(super) has_queued: bool,
    /// Whether the game has ordered anything that takes a slot, if the domain has holds.
    pub(super) has_orders: bool,
}

impl MindTurn<'_, '_> {
    /// Returns when it next has to think, unless something wakes it.
    #[inline]
    pub(super) fn think(&mut self) -> u32 {
        let now = self.view.now;
        self.take_stock();
        let mut is_unfinished = false;
        if self.mind.is_stale && !self.mind.plan.is_empty() {
            is_unfinished = !self.may_plan;
            self.reconsider();
        }
        // A plan that ends as soon as it is made waits for the next tick to be made again.
        let mut has_planned = false;
        loop {
            self.advance();
            if !self.mind.plan.is_empty() || self.mind.is_resting && !self.mind.is_stale {
                break;
            } else if has_planned || !self.may_plan {
                is_unfinished = true;
                break;
            }
            has_planned = true;
            self.plan_afresh();
        }
        let is_put_off = is_unfinished && !self.may_plan;
        self.agent.scratch.put_off += u64::from(is_put_off);
        self.mind.put_off = self.mind.put_off.saturating_add(1) * u8::from(is_put_off);
        let wake = self.mind.memory.as_mut().map_or(u32::MAX, |memory| {
            memory.wake = memory.next_change(self.domain, now);
            memory.wake
        });
        // The end of an order may let a better method start.
        self.mind.is_stale |= self.has_orders;
        let heeds_orders = self.has_orders || !self.mind.bids().is_empty();
        if is_unfinished {
            now
        } else {
            wake.min(u32::MAX - u32::from(heeds_orders))
        }
    }

    /// Gives up all that it does and holds, and plans again in its next think.
    #[cold]
    pub(super) fn suspend(&mut self) -> u32 {
        self.take_stock();
        self.drop_all();
        (self.mind.is_resting, self.mind.is_stale, self.mind.put_off) = (true, true, 0);
        // Only a brain that has an alarm hears of the end of an order.
        u32::MAX - 1
    }

    #[inline]
    fn take_stock(&mut self) {
        let setback = self.agent.take_setback().filter(|_| self.mind.is_bound);
        if !self.mind.is_bound {
            self.drop_all();
            self.mind.bind(self.domain, self.view.now);
            self.mind.is_resting = false;
        }
        if let Some(memory) = &mut self.mind.memory {
            let zone = Some(self.view.zone);
            let has_moved = std::mem::replace(&mut memory.zone, zone) != zone && memory.read != 0;
            self.mind.is_stale |= memory.wake <= self.view.now || has_moved;
        }
        self.mind
            .load_values(self.domain, &self.view, &mut self.agent.scratch.values);
        match setback {
            None => {}
            Some(Setback::Disturbed) => self.drop_plan(),
            Some(Setback::Failed) if self.has_used_up_place() => self.agent.forgive_failures(),
            Some(_) => self.fail_plan(),
        }
        if self.domain.has_holds {
            self.review_holds();
        }
    }

    /// Returns what `find` does, the facts that it has read, and the bids that it wants.
    #[inline]
    pub(super) fn search<R>(
        &mut self,
        summary: &IntentSummary,
        find: impl FnOnce(&mut Planner) -> R,
    ) -> (R, u64, SmallVec<[u16; 4]>) {
        self.agent.scratch.plans += 1;
        self.agent.scratch.work += self.domain.weight();
        self.mind.is_stale = false;
        let memory = self.mind.memory.as_deref();
        let mut planner = Planner {
            domain: self.domain,
            values: &mut self.agent.scratch.values,
            cooldowns: memory.map_or(&[], |memory| &memory.cooldowns),
            now: self.view.now,
            rng: self.agent.actor.rng(),
            previous: &self.mind.plan,
            plan: &mut self.agent.scratch.plan,
            read: 0,
            tries: 0,
            obstacles: None,
            summary,
            rival_from: None,
            is_waiting: false,
            wanted: SmallVec::new(),
        };
        (find(&mut planner), planner.read, planner.wanted)
    }

    #[inline]
    fn plan_afresh(&mut self) {
        let summary = self.intent_summary();
        let (is_found, read, wanted) = self.search(&summary, |planner| planner.plan_root());
        self.mind
            .memory
            .iter_mut()
            .for_each(|memory| memory.read = read);
        if is_found {
            self.drop_plan();
            self.mind.plan.extend_from_slice(&self.agent.scratch.plan);
        }
        self.settle_bids(&summary, &wanted);
        self.mind.is_resting = Node::operators(&self.mind.plan).next().is_none();
        let mut cooldowns = self.mind.memory.iter().flat_map(|memory| &memory.cooldowns);
        // A bid, an order or the failure that has a method cool down is the better reason.
        let has_reason = !wanted.is_empty() || self.has_orders;
        if !is_found && !has_reason && !cooldowns.any(|cooldown| cooldown.until > self.view.now) {
            self.agent.note_failure(PlanFailure::NoPlan.into());
        }
    }

    pub(super) fn guards_hold(&self) -> bool {
        let methods = self.mind.open_methods().into_iter();
        let mut guards = methods.map(|open| &self.domain.methods[usize::from(open.method)].during);
        guards.all(|tests| self.all_hold(tests))
    }

    #[inline]
    fn all_hold(&self, tests: &[Test]) -> bool {
        let value = |fact: u8| &self.agent.scratch.values[usize::from(fact)];
        tests.iter().all(|test| {
            test.ranges
                .iter()
                .any(|(fact, range)| range.contains(value(*fact)))
        })
    }

    /// Goes through the plan until it has to wait for an action, or is over.
    #[inline]
    fn advance(&mut self) {
        while !self.agent.is_waiting() && !self.mind.plan.is_empty() {
            let Some(&bits) = self.mind.plan.get(usize::from(self.mind.cursor)) else {
                return self.drop_plan();
            };
            let node = Node::unpack(bits);
            if node == Node::Leave {
                self.leave_method();
            }
            self.mind.cursor += 1;
            match node {
                Node::Leave => {}
                Node::Enter(method) => {
                    let method = &self.domain.methods[usize::from(method)];
                    if !self.all_hold(&method.when) || !self.all_hold(&method.during) {
                        self.drop_plan();
                    }
                }
                Node::Operator(operator) => self.operate(operator),
            }
        }
    }

    #[inline]
    fn operate(&mut self, operator: u16) {
        let (info, place) = (self.domain.operator(operator), self.mind.cursor);
        match &info.work {
            Work::Actions(_) if info.can_be_bid && self.redeem(operator) => {}
            Work::Actions(actions) => {
                let started = actions.iter().enumerate().try_for_each(|(part, action)| {
                    let hold = Hold::tagged(HeldStep::new(place, operator, part).0);
                    self.request(
                        action,
                        if info.can_be_bid {
                            hold.deferrable()
                        } else {
                            hold
                        },
                    )
                });
                if let Err(failure) = started {
                    self.agent.note_failure(failure);
                    self.fail_plan();
                }
            }
            Work::Release => self
                .agent
                .cancel(|own| !own.hold().is_bid() && HeldStep::of(own).place() + 1 == place),
            &Work::Repeat { steps, hold } => {
                let is_held = self
                    .holds()
                    .any(|own| HeldStep::of(&own).operator() == hold);
                // A forged plan may lack the steps, and must not go round for ever.
                let first = self
                    .mind
                    .plan
                    .get(usize::from(place.wrapping_sub(steps + 1)));
                if is_held && first == Some(&Node::Operator(operator - steps).pack()) {
                    self.mind.cursor -= steps + 1;
                }
            }
            Work::Set(..) | Work::Add(..) => self.take_effect(operator),
        }
    }

    fn take_effect(&mut self, operator: u16) {
        if let Some((fact, _)) = apply_effect(self.domain, operator, &mut self.agent.scratch.values)
        {
            // A method that this fact has ruled out may now hang on any other.
            for memory in self
                .mind
                .memory
                .iter_mut()
                .filter(|memory| memory.read >> fact & 1 == 1)
            {
                memory.read |= self.domain.tested;
            }
            // The plan expected its own effect, so that is no reason to plan again.
            let info = &self.domain.facts[fact];
            let value = info.kind.of_number(self.agent.scratch.values[fact]);
            self.mind.store_by_name(info.name, value, self.view.now);
            if !self.guards_hold() {
                self.drop_plan();
            }
        }
    }

    #[inline]
    fn leave_method(&mut self) {
        let has_failed = self
            .mind
            .memory
            .as_ref()
            .is_some_and(|memory| !memory.cooldowns.is_empty());
        if self.agent.slots().is_idle() && !has_failed {
            return;
        }
        let Some(&OpenMethod { place, method, .. }) = self.mind.open_methods().last() else {
            return;
        };
        self.agent
            .cancel(|own| !own.hold().is_bid() && HeldStep::of(own).place() > place);
        self.forget_cooldown(method);
    }

    #[inline]
    fn forget_cooldown(&mut self, method: u16) {
        if let Some(memory) = &mut self.mind.memory {
            memory
                .cooldowns
                .retain(|cooldown| cooldown.method != method);
        }
    }

    #[inline]
    pub(super) fn request(&mut self, action: &ActionStep, hold: Hold) -> Outcome {
        let target = action.aim.map(|aim| self.aim(aim)).transpose()?;
        let task = match &action.kind {
            &ActionStepKind::Wait(least, most) => {
                let ticks = if least == most {
                    least
                } else {
                    self.agent.rng().between(least, most)
                };
                return self.agent.wait(ticks, action.priority).map(drop);
            }
            // A place for several has one cell, so those who take up room may stand beside it. The stops
            // of a job have to be reached.
            ActionStepKind::Move(_, tasks) => {
                let is_to_place = !action.is_repeated
                    && matches!(action.aim, Some(AimStep::Held | AimStep::Named(_)));
                &tasks[usize::from(is_to_place && self.agent.motion.is_solid())]
            }
            ActionStepKind::Act(task) => task,
        };
        let hold = if action.is_held { hold } else { Hold::NONE };
        self.agent.start_prepared(task, target, hold).map(drop)
    }

    #[inline]
    pub(super) fn aim(&mut self, aim: AimStep) -> Result<Target, Failure> {
        let stored = |fact: u8| {
            let fact = usize::from(fact);
            match self.mind.value(&self.domain.facts[fact], &self.view) {
                FactValue::Target(Some(target)) => Ok(target),
                _ => Err(Failure::NoTarget),
            }
        };
        match aim {
            AimStep::Cell(cell) => Ok(Target::Cell(cell)),
            AimStep::Fact(fact) => stored(fact),
            AimStep::Held => self.held_target(None),
            AimStep::Named(name) => self.held_target(Some(name)),
            AimStep::Random(around, range) => {
                let centre = match around.map(stored).transpose()? {
                    None => self.agent.position.cell(),
                    Some(Target::Cell(cell)) => cell,
                    Some(Target::InZone(zone, cell)) if zone == self.view.zone => cell,
                    Some(_) => return Err(Failure::NoTarget),
                };
                self.agent
                    .random_cell_around(self.zones, centre, range)
                    .map(Target::Cell)
            }
        }
    }

    /// Drops the plan, and rests the innermost method so that another gets its turn.
    #[cold]
    pub(super) fn fail_plan(&mut self) {
        if let Some(open) = self.mind.open_methods().last() {
            // Whoever serves the hold offers something else next time, so the method is not to blame.
            let step = self
                .mind
                .current_operator()
                .map(|at| self.domain.actions(at));
            if step.is_some_and(|actions| actions.iter().any(|action| action.is_repeated)) {
                self.forget_cooldown(open.method);
            }
            self.cool_down(open.method);
        }
        self.drop_plan();
    }

    #[cold]
    pub(super) fn cool_down(&mut self, method: u16) {
        let cooldowns = &mut self.mind.memory.get_or_insert_default().cooldowns;
        let earlier = cooldowns
            .iter()
            .position(|cooldown| cooldown.method == method);
        let earlier = earlier.map(|position| cooldowns.remove(position));
        let strikes = earlier.map_or(0, |earlier| earlier.strikes.saturating_add(1));
        let retry = match earlier.map(|earlier| earlier.retry) {
            Some(Retry::Granted) => Retry::Denied,
            _ => Retry::Open,
        };
        let strikes = strikes.min(MOST_DOUBLINGS);
        let pause = ((BACK_OFF_MILLIS << strikes) * self.tick_rate).div_ceil(1000);
        // Up to half as long again, so that a crowd that failed together does not retry together.
        let pause = pause + self.agent.rng().below(pause / 2 + 1);
        let until = self.view.now.saturating_add(pause);
        cooldowns.reserve_exact(1);
        cooldowns.push(Cooldown {
            method,
            strikes,
            until,
            retry,
            cause: self.agent.slots().last_failure(),
        });
    }

    /// Its bids stay, until a search no longer wants them.
    #[inline]
    pub(super) fn drop_plan(&mut self) {
        self.agent.cancel(|own| !own.hold().is_bid());
        self.mind.plan.clear();
        self.mind.cursor = 0;
    }

    fn drop_all(&mut self) {
        self.drop_plan();
        self.agent.cancel(|_| true);
        self.mind
            .memory
            .iter_mut()
            .for_each(|memory| memory.bids.clear());
    }
}
