//! One agent's turn to think: noticing what happened, planning, and starting the next step.

use super::{
    FactValue, Mind,
    compiled::{ActionStep, AimStep, Compiled, Node, Test, Work},
    mind::{Cooldown, FactView, Retry},
    planner::{Planner, apply_effect},
};
use crate::{
    action::{Failure, IntentState, Outcome, Target, task::Cargo},
    brain::{Intent, Setback, Thinker},
    movement::MoveArgument,
    zone::Zones,
};
use throng_nav::Area;

/// The first pause after a failure, which doubles with each further one.
const BACK_OFF_MILLIS: u32 = 500;
const MOST_DOUBLINGS: u8 = 6;

#[derive(Default)]
pub struct PlanScratch {
    values: Vec<i32>,
    plan: Vec<u16>,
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
        if is_unfinished { now } else { wake }
    }

    #[inline]
    fn take_stock(&mut self) {
        let setback = self.agent.take_setback().filter(|_| self.mind.is_bound);
        if !self.mind.is_bound {
            self.drop_plan();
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
            Some(Setback::Failed) => self.fail_plan(),
        }
    }

    /// Searches, and adopts what it finds if `should_adopt` agrees.
    #[inline]
    fn search(&mut self, should_adopt: impl FnOnce(&mut Planner) -> bool) -> bool {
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
            last_obstacle: None,
        };
        let is_adopted = planner.plan_root() && should_adopt(&mut planner);
        let read = planner.read;
        self.agent.scratch.plans += 1;
        self.agent.scratch.work += self.domain.weight();
        self.mind.is_stale = false;
        if let Some(memory) = &mut self.mind.memory {
            let keeps_plan = !is_adopted && !self.mind.plan.is_empty();
            memory.read = read | if keeps_plan { memory.read } else { 0 };
        }
        if is_adopted {
            self.drop_plan();
            self.mind.plan.extend_from_slice(&self.agent.scratch.plan);
        }
        is_adopted
    }

    #[inline]
    fn plan_afresh(&mut self) {
        let is_found = self.search(|_| true);
        let mut nodes = self.mind.plan.iter().map(|&bits| Node::unpack(bits));
        self.mind.is_resting = !nodes.any(|node| matches!(node, Node::Operator(_)));
        let mut cooldowns = self.mind.memory.iter().flat_map(|memory| &memory.cooldowns);
        // While a method cools down, the failure that caused that is the better reason.
        if !is_found && !cooldowns.any(|cooldown| cooldown.until > self.view.now) {
            self.agent.note_failure(Failure::NoPlan);
        }
    }

    fn reconsider(&mut self) {
        if !self.guards_hold() {
            self.drop_plan();
        } else if self.may_plan {
            self.search(|planner| planner.outranks_previous());
            self.follow_target();
        }
    }

    /// Turns the current step's move, if it is aimed at a fact that has another target by now.
    fn follow_target(&mut self) {
        let (domain, operator) = (self.domain, self.mind.current_operator());
        let steps = operator.into_iter().flat_map(|at| domain.actions(at));
        let mut moves = steps.filter(|step| step.kind.is_move());
        // Of two moves in one step, there is no telling which intent is whose.
        let only = moves.next().filter(|_| moves.next().is_none());
        let Some(aim @ AimStep::Fact(_)) = only.and_then(|step| step.aim) else {
            return;
        };
        let Ok(target) = self.aim(aim) else { return };
        let outdated = self
            .agent
            .own_intents()
            .find(|(_, intent)| intent.is_move() && intent.target() != Some(target));
        let Some((handle, old)) = outdated else {
            return;
        };
        if let (Some(Target::Cell(before)), Target::Cell(cell)) = (old.target(), target)
            && before.level == cell.level
            && before.distance(cell) <= self.agent.position.cell().distance(cell) / 4
        {
            // A new move would give up its turn for a long route, and might never get one.
            return self.agent.aim(handle, cell);
        }
        let mut new = Intent::new(old.kind, old.owner, old.priority).aimed_at(Some(target));
        (new.argument, new.deadline) = (old.argument, old.deadline);
        self.agent.cancel(|intent| intent.kind.is_move());
        if let Err(failure) = self.agent.request(new, Cargo::None) {
            self.agent.note_failure(failure);
            self.fail_plan();
        }
    }

    fn guards_hold(&self) -> bool {
        let methods = self.mind.open_methods().into_iter();
        let mut guards =
            methods.map(|(_, method)| &self.domain.methods[usize::from(method)].during);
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
        if let Work::Actions(actions) = &self.domain.operators[usize::from(operator)].work {
            if let Err(failure) = actions.iter().try_for_each(|action| self.request(action)) {
                self.agent.note_failure(failure);
                self.fail_plan();
            }
        } else if let Some((fact, _)) =
            apply_effect(self.domain, operator, &mut self.agent.scratch.values)
        {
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
        let Some(&(place, method)) = self.mind.open_methods().last() else {
            return;
        };
        self.agent
            .cancel(|intent| intent.argument > u32::from(place));
        if let Some(memory) = &mut self.mind.memory {
            memory
                .cooldowns
                .retain(|cooldown| cooldown.method != method);
        }
    }

    #[inline]
    fn request(&mut self, action: &ActionStep) -> Outcome {
        let target = action.aim.map(|aim| self.aim(aim)).transpose()?;
        let mut intent =
            Intent::new(action.kind, self.agent.author.owner, action.priority).aimed_at(target);
        intent.argument = match action.argument {
            _ if action.is_held => self.mind.cursor.into(),
            (min, max) if min == max => min,
            (min, max) => self.agent.rng().between(min, max),
        };
        // A place for several has one cell, so those who take up room may stand beside it.
        if action.kind.is_move()
            && matches!(action.aim, Some(AimStep::Held))
            && self.agent.motion.is_solid()
        {
            let (own, or_closest) = (MoveArgument::unpack(intent.argument), true);
            intent.argument = MoveArgument { or_closest, ..own }.pack();
        }
        if let Some(ticks) = action.timeout {
            intent.deadline = self.view.now.saturating_add(ticks);
        }
        let cargo = action
            .payload
            .as_deref()
            .map_or(Cargo::None, |data| Cargo::Typed(data));
        self.agent.request(intent, cargo).map(drop)
    }

    #[inline]
    fn aim(&mut self, aim: AimStep) -> Result<Target, Failure> {
        let stored = |fact: u8| {
            let fact = usize::from(fact);
            match self.mind.value(&self.domain.facts[fact], fact, &self.view) {
                FactValue::Target(Some(target)) => Ok(target),
                _ => Err(Failure::NoTarget),
            }
        };
        match aim {
            AimStep::Cell(cell) => Ok(Target::Cell(cell)),
            AimStep::Fact(fact) => stored(fact),
            AimStep::Held => {
                let held = self
                    .agent
                    .intents()
                    .filter(|(_, intent)| intent.state == IntentState::Held);
                let aimed =
                    held.filter_map(|(_, intent)| Some((intent.argument, intent.target()?)));
                let innermost = aimed.max_by_key(|&(place, _)| place);
                innermost.map(|(_, target)| target).ok_or(Failure::NoTarget)
            }
            AimStep::Random(around, range) => {
                let centre = match around.map(stored).transpose()? {
                    None => self.agent.position.cell(),
                    Some(Target::Cell(cell)) => cell,
                    Some(Target::InZone(zone, cell)) if zone == self.view.zone => cell,
                    Some(_) => return Err(Failure::NoTarget),
                };

                let area = Area::around(centre, range);
                self.agent
                    .random_cell_in(self.zones, area)
                    .map(Target::Cell)
            }
        }
    }

    /// Drops the plan, and rests the innermost method so that another gets its turn.
    #[cold]
    fn fail_plan(&mut self) {
        if let Some(&(_, method)) = self.mind.open_methods().last() {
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
            cooldowns.push(Cooldown {
                method,
                strikes,
                until,
                retry,
            });
        }
        self.drop_plan();
    }

    #[inline]
    fn drop_plan(&mut self) {
        self.agent.cancel(|_| true);
        self.mind.plan.clear();
        self.mind.cursor = 0;
    }
}
