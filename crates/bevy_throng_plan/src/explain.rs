//! Answering "why is it doing that?". Everything is worked out on request.

use super::{
    Drafted, Fact, FactValue, Mind,
    compiled::{ActionStep, Compiled, Node},
    domains::Domains,
    fact::{FactName, FactType, FactValueType, ZoneFacts},
    holds::IntentSummary,
    mind::FactView,
    planner::{Obstacle, Planner, apply_effect},
    spec::Choice,
    suspend::Suspend,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::{
    NameKind, Position, ThrongRng, TickClock, UnknownNames,
    action::{Action, IntentHandle, Slots},
    brain::{ActionKinds, Brain, Intent, IntentPool},
    spatial::Dead,
};
use std::fmt;

/// Reads minds. It can share a system with [`Orders`](bevy_throng_core::Orders).
#[derive(SystemParam)]
pub struct Minds<'w, 's> {
    pub(super) minds: Query<'w, 's, (&'static Mind, &'static Position)>,
    hindrances: Query<'w, 's, (&'static Slots, Has<Drafted>, Has<Dead>)>,
    pool: Res<'w, IntentPool>,
    kinds: Res<'w, ActionKinds>,
    pub(super) domains: Res<'w, Domains>,
    zone_facts: Res<'w, ZoneFacts>,
    pub(super) clock: Res<'w, TickClock>,
    names: Res<'w, UnknownNames>,
}

/// An agent's plan, with what it did not choose. It prints as an indented tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The plan, depth first. Without a plan it is the root task alone.
    pub lines: Vec<PlanLine>,
    /// What keeps the mind or its running step from acting, such as `the order go_to 3,4`.
    pub overridden_by: Option<String>,
}

/// One task or step of a plan.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlanLine {
    /// 0 for the root task.
    pub depth: usize,
    /// The task with its arguments, or the step.
    pub label: String,
    /// The method that was chosen for a task.
    pub method: Option<String>,
    /// How far the agent has come.
    pub progress: Progress,
    /// The task's other methods.
    pub rejected: Vec<Rejection>,
}

/// How far a part of a plan has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// It is over.
    Done,
    /// The agent is at it.
    Running,
    /// It is yet to come.
    Planned,
}

/// A method that is not used, and why not, judged by the facts as they are now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The method.
    pub method: String,
    /// Such as `needs hunger >= 70 (hunger is 12)`.
    pub reason: String,
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(cause) = &self.overridden_by {
            writeln!(f, "! overridden by {cause}")?;
        }
        for line in &self.lines {
            let indent = "  ".repeat(line.depth);
            let mark = if line.progress == Progress::Running {
                '>'
            } else {
                ' '
            };
            write!(f, "{mark} {indent}{}", line.label)?;
            line.method
                .iter()
                .try_for_each(|method| write!(f, ": {method}"))?;
            writeln!(f)?;
            for Rejection { method, reason } in &line.rejected {
                writeln!(f, "  {indent}  not {method}: {reason}")?;
            }
        }
        Ok(())
    }
}

impl Minds<'_, '_> {
    /// One fact of an agent, or of its zone as its domain sees it.
    pub fn get<T: FactValueType>(&self, agent: Entity, fact: Fact<T>) -> Option<T> {
        let (mind, domain, view) = self.look(agent)?;
        let Some(position) = domain.fact(fact.name) else {
            self.names.mention(&NameKind::FACT, fact.name);
            return None;
        };
        T::unwrap(mind.value(&domain.facts[position], &view))
    }

    /// A truth or number of a zone; false or 0 until it is set.
    pub fn of_zone<T: FactValueType>(&self, zone: Entity, fact: Fact<T>) -> Option<T> {
        self.names.mention(&NameKind::ZONE_FACT, fact.name);
        T::unwrap(T::TYPE.of_number(self.zone_facts.get(zone, FactName::new(fact.name))))
    }

    /// Every fact of an agent's domain, with its value.
    pub fn facts(&self, agent: Entity) -> Vec<(&'static str, FactValue)> {
        let Some((mind, domain, view)) = self.look(agent) else {
            return Vec::new();
        };
        let facts = domain.facts.iter();
        facts
            .map(|info| (info.text, mind.value(info, &view)))
            .collect()
    }

    /// The agent's plan, and for each method that it passed over, why.
    /// `None` if it has no mind, or its domain has not been added.
    pub fn explain(&self, agent: Entity) -> Option<Explanation> {
        let (mind, domain, view) = self.look(agent)?;
        let (mut values, overridden_by) = (Vec::new(), self.overridden_by(agent, mind, domain));
        let summary = IntentSummary::new(self.intents(agent), &self.kinds);
        mind.load_values(domain, &view, &mut values);
        let task_line = |task: u16, chosen: Option<u16>, depth, progress, values: &mut [i32]| {
            let info = &domain.tasks[usize::from(task)];
            let others = info
                .methods
                .clone()
                .filter(|&method| Some(method) != chosen);
            let name = |method: u16| domain.methods[usize::from(method)].name.clone();
            let rejected = others.map(|method| Rejection {
                method: name(method),
                reason: self.why_not(mind, domain, &summary, method, values),
            });
            PlanLine {
                depth,
                label: info.label.clone(),
                method: chosen.map(name),
                progress,
                rejected: rejected.collect(),
            }
        };
        if mind.plan.is_empty() || !mind.is_bound {
            let lines = vec![task_line(0, None, 0, Progress::Planned, &mut values)];
            return Some(Explanation {
                lines,
                overridden_by,
            });
        }
        let (open, mut lines, mut depth) = (mind.open_methods(), Vec::new(), 0);
        for (place, &bits) in (0..).zip(&mind.plan) {
            let progress = match place + 1 {
                next if next == mind.cursor || open.iter().any(|open| open.place == place) => {
                    Progress::Running
                }
                next if next < mind.cursor => Progress::Done,
                _ => Progress::Planned,
            };
            match Node::unpack(bits) {
                Node::Leave => depth -= 1,
                Node::Enter(method) => {
                    let task = domain.methods[usize::from(method)].task;
                    lines.push(task_line(task, Some(method), depth, progress, &mut values));
                    depth += 1;
                }
                Node::Operator(operator) => {
                    if progress == Progress::Planned {
                        apply_effect(domain, operator, &mut values);
                    }
                    let mut label = domain.operators[usize::from(operator)].label.clone();
                    let aims = domain.aims(operator);
                    if progress == Progress::Running && aims.count_ones() == 1 {
                        let fact = aims.trailing_zeros() as usize;
                        label += &format!(" ({})", mind.value(&domain.facts[fact], &view));
                    }
                    lines.push(PlanLine {
                        depth,
                        label,
                        method: None,
                        progress,
                        rejected: Vec::new(),
                    });
                }
            }
        }
        Some(Explanation {
            lines,
            overridden_by,
        })
    }

    fn look(&self, agent: Entity) -> Option<(&Mind, &Compiled, FactView<'_>)> {
        let (mind, position) = self.minds.get(agent).ok()?;
        let view = FactView {
            zone_facts: &self.zone_facts,
            zone: position.zone(),
            now: self.clock.tick(),
        };
        Some((mind, self.domains.get(mind.domain)?, view))
    }

    fn intents(&self, agent: Entity) -> impl Iterator<Item = (IntentHandle, Intent)> {
        let slots = self.hindrances.get(agent).map(|(slots, ..)| slots);
        slots.into_iter().flat_map(|slots| self.pool.of(slots))
    }

    fn overridden_by(&self, agent: Entity, mind: &Mind, domain: &Compiled) -> Option<String> {
        let (_, is_drafted, is_dead) = self.hindrances.get(agent).ok()?;
        let kinds = &self.kinds;
        let step = mind
            .current_operator()
            .filter(|_| mind.is_bound)
            .map(|step| domain.actions(step));
        let others = || {
            self.intents(agent)
                .map(|own| own.1)
                .filter(|own| kinds.owner_of(own) != Mind::NAME)
        };
        let order = others().find(|order| {
            let is_in_way = |action: &ActionStep| {
                action.slots & kinds.slots_of(order) != 0 && action.priority <= order.priority()
            };
            step.map_or(kinds.slots_of(order) != 0, |actions| {
                actions.iter().any(is_in_way)
            })
        });
        Some(match order {
            _ if is_dead => "its death".into(),
            _ if is_drafted => "the draft".into(),
            _ if others().any(|own| kinds.name_of(&own) == Suspend::NAME) => {
                "an order that keeps the agent".into()
            }
            order => {
                let order = order?;
                let aim = order
                    .target()
                    .map_or(String::new(), |target| format!(" {target}"));
                match order.is_order() {
                    true => format!("the order {}{aim}", kinds.name_of(&order)),
                    false => format!(
                        "{}{aim}, for the brain {}",
                        kinds.name_of(&order),
                        kinds.owner_of(&order)
                    ),
                }
            }
        })
    }

    fn why_not(
        &self,
        mind: &Mind,
        domain: &Compiled,
        summary: &IntentSummary,
        method: u16,
        values: &mut [i32],
    ) -> String {
        let info = &domain.methods[usize::from(method)];
        let memory = mind.memory.as_deref().filter(|_| mind.is_bound);
        let mut planner = Planner {
            domain,
            values,
            cooldowns: memory.map_or(&[], |memory| &memory.cooldowns),
            now: self.clock.tick(),
            rng: &mut ThrongRng::default(),
            previous: &[],
            plan: &mut Vec::new(),
            read: 0,
            tries: 0,
            obstacles: Some(Vec::new()),
            summary,
            rival_from: None,
            is_waiting: false,
            wanted: Default::default(),
        };
        if planner.plan_method(method) {
            return match domain.tasks[usize::from(info.task)].choice {
                Choice::Ordered => "it would apply, but another was chosen first".into(),
                Choice::Random => format!("it was not drawn (weight {})", planner.score(info)),
                Choice::Utility => format!("it scores {}", planner.score(info)),
            };
        }
        let mut obstacles = planner.obstacles.take().unwrap_or_default();
        obstacles.extend(obstacles.is_empty().then_some((method, Obstacle::Limit)));
        let reasons = obstacles.into_iter().map(|(culprit, obstacle)| {
            let (inner, reason) = (
                &domain.methods[usize::from(culprit)],
                self.reason(&planner, culprit, obstacle),
            );
            match culprit == method {
                true => reason,
                false => format!(
                    "{}: {}: {reason}",
                    domain.tasks[usize::from(inner.task)].label,
                    inner.name
                ),
            }
        });
        let mut reasons: Vec<_> = reasons.collect();
        reasons.dedup();
        reasons.join("; ")
    }

    fn reason(&self, planner: &Planner, method: u16, obstacle: Obstacle) -> String {
        let domain = planner.domain;
        match obstacle {
            Obstacle::Limit => "the plan would nest too deep or be too long".into(),
            Obstacle::Bid(operator) => {
                format!("it waits for {}", domain.operator(operator).label)
            }
            Obstacle::Order => "an order keeps it from using what it would hold".into(),
            Obstacle::CoolingUntil(tick) => {
                let seconds = (tick - planner.now).div_ceil(self.clock.rate());
                let cooldown = planner
                    .cooldowns
                    .iter()
                    .find(|cooldown| cooldown.method == method);
                let cause = cooldown.and_then(|cooldown| cooldown.cause);
                let cause = cause.map_or(String::new(), |cause| format!(": {cause}"));
                format!("it failed, and is tried again in {seconds} s{cause}")
            }
            Obstacle::Condition(test) => {
                let mut facts: Vec<_> = test
                    .ranges
                    .iter()
                    .map(|&(fact, _)| usize::from(fact))
                    .collect();
                facts.dedup();
                let state = |fact: usize| match (&domain.facts[fact], planner.values[fact]) {
                    (info, 1..) if info.kind == FactType::Target => format!("{} is set", info.text),
                    (info, value) => format!("{} is {}", info.text, info.kind.of_number(value)),
                };
                let states: Vec<_> = facts.into_iter().map(state).collect();
                format!("needs {} ({})", test.text, states.join(", "))
            }
        }
    }
}
