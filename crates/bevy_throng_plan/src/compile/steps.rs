//! Compiling a method's steps.

use super::{Compiler, Result};
use crate::{
    Step,
    compiled::{ActionStep, ActionStepKind, AimStep, Link, Operator, Work},
    fact::FactType,
    holds::MOST_NAMED_PARTS,
    spec::{AimSpec, StepSpec},
};
use bevy_throng_core::{action::Task, brain::PreparedTask, movement::GoTo, nav::Cell};
use std::{collections::BTreeMap, time::Duration};
use throng_text::{
    symbol::{Symbol, Value},
    unknown,
};

/// The names of holds: each with its number, where it was first seen, and whether any hold has it.
#[derive(Default)]
pub(super) struct HoldNames(BTreeMap<String, (u16, Symbol, bool)>);

impl Compiler<'_> {
    pub(super) fn steps(&mut self, steps: &[Step], priority: i8) -> Result<Vec<Link>> {
        let (mut links, mut latest_hold) = (Vec::new(), None);
        for step in steps {
            match &step.0 {
                StepSpec::Ask { action, with, at } => {
                    let (action, with, at) = (action.clone(), with.clone(), at.clone());
                    let hold = StepSpec::Act {
                        action,
                        with,
                        at,
                        timeout: None,
                        hold: true,
                        name: None,
                    };
                    links.push(self.step(&Step(hold), priority)?);
                    links.push(self.operator("let go of it".into(), Work::Release)?);
                }
                StepSpec::WhileHeld(round) => {
                    let Some(hold) = latest_hold.filter(|_| !round.is_empty()) else {
                        return self.fail(
                            self.place,
                            "`WhileHeld` needs a step, and a hold before it in its method",
                        );
                    };
                    for step in round {
                        let link = self.step(step, priority)?;
                        if self.actions_of(link).is_empty() || self.holds(link) {
                            return self.fail(
                                self.place,
                                "only moves, waits and actions that are not held can be repeated",
                            );
                        }
                        if let Some(Operator {
                            work: Work::Actions(actions),
                            ..
                        }) = self.out.operators.last_mut()
                        {
                            actions
                                .iter_mut()
                                .for_each(|action| action.is_repeated = true);
                        }
                        links.push(link);
                    }
                    let steps = self.id(round.len())?;
                    links.push(self.operator(
                        "again, while it is held".into(),
                        Work::Repeat { steps, hold },
                    )?);
                }
                _ => {
                    let link = self.step(step, priority)?;
                    if let (Link::Operator(operator), true) = (link, self.holds(link)) {
                        (latest_hold, self.out.has_holds) = (Some(operator), true);
                    }
                    links.push(link);
                }
            }
        }
        Ok(links)
    }

    pub(super) fn check_hold_names(&self) -> Result<()> {
        let names = || self.hold_names.0.values();
        let held = names()
            .filter(|name| name.2)
            .map(|name| name.1.text.as_str());
        match names().find(|name| !name.2) {
            Some((_, name, _)) => self.fail(name, unknown("hold", &name.text, held)),
            None => Ok(()),
        }
    }

    fn hold_name(&mut self, name: &Symbol, is_held: bool) -> Result<(String, u16)> {
        let (name, next) = (self.name(name)?, self.id(self.hold_names.0.len())?);
        let known = self
            .hold_names
            .0
            .entry(name.text.clone())
            .or_insert((next, name, false));
        known.2 |= is_held;
        Ok((known.1.text.clone(), known.0))
    }

    fn actions_of(&self, link: Link) -> &[ActionStep] {
        match link {
            Link::Operator(operator) => self.out.actions(operator),
            Link::Task(_) => &[],
        }
    }

    fn holds(&self, link: Link) -> bool {
        self.actions_of(link).iter().any(|action| action.is_held)
    }

    fn step(&mut self, step: &Step, priority: i8) -> Result<Link> {
        let (label, work) = match &step.0 {
            StepSpec::Do(name) => return self.call(name, &[]).map(Link::Task),
            StepSpec::Call(name, arguments) => return self.call(name, arguments).map(Link::Task),
            StepSpec::Set(name, value) => {
                let (fact, value) = (
                    self.own_fact(name, &[FactType::Number, FactType::Bool])?,
                    self.whole(value)?,
                );
                let info = &self.out.facts[usize::from(fact)];
                let label = format!("set {} to {}", info.text, info.kind.of_number(value));
                (label, Work::Set(fact, value))
            }
            StepSpec::Add(name, value) => {
                let (fact, value) = (
                    self.own_fact(name, &[FactType::Number])?,
                    self.whole(value)?,
                );
                (
                    format!("add {value} to {}", self.name(name)?),
                    Work::Add(fact, value),
                )
            }
            StepSpec::Clear(name) => {
                let any = [FactType::Target, FactType::Number, FactType::Bool];
                let work = Work::Set(self.own_fact(name, &any)?, 0);
                (format!("clear {}", self.name(name)?), work)
            }
            StepSpec::Together(steps) => {
                let actions = steps.iter().map(|step| self.action(step, priority));
                let (labels, actions): (Vec<_>, _) = actions.collect::<Result<_>>()?;
                let actions: Vec<ActionStep> = actions;
                if actions
                    .iter()
                    .skip(MOST_NAMED_PARTS)
                    .any(|action| action.name.is_some())
                {
                    return self.fail(
                        self.place,
                        "a named hold must be among the first 16 that run together",
                    );
                }
                (labels.join(" and "), Work::Actions(actions))
            }
            _ => {
                let (label, action) = self.action(step, priority)?;
                (label, Work::Actions(vec![action]))
            }
        };
        self.operator(label, work)
    }

    fn operator(&mut self, label: String, work: Work) -> Result<Link> {
        let (id, method) = (
            self.id(self.out.operators.len())?,
            self.out.methods.len() as u16,
        );
        let can_be_bid = matches!(&work, Work::Actions(actions) if matches!(
            actions[..],
            [ActionStep { is_held: true, slots: 0, aim, .. }] if !matches!(aim, Some(AimStep::Held | AimStep::Named(_)))
        ));
        self.out.operators.push(Operator {
            label,
            work,
            method,
            can_be_bid,
        });
        Ok(Link::Operator(id))
    }

    fn action(&mut self, step: &Step, priority: i8) -> Result<(String, ActionStep)> {
        let (mut is_held, mut hold_number) = (false, None);
        let (mut label, aim, kind) = match &step.0 {
            StepSpec::Wait(min, max) => {
                let (least, most) = (self.ticks(min)?, self.ticks(max)?);
                if least > most {
                    return self.fail(
                        self.place,
                        "a wait's first time must not be over its second",
                    );
                }
                (
                    format!("wait {} to {} s", self.argument(min)?, self.argument(max)?),
                    None,
                    ActionStepKind::Wait(least, most),
                )
            }
            StepSpec::GoTo {
                to,
                within,
                run,
                in_sight,
                timeout,
            } => {
                let mut walk = GoTo::new(Cell::default()).within(*within);
                walk = if *run { walk.running() } else { walk };
                walk = if *in_sight { walk.in_sight() } else { walk };
                let exact = self.prepare(walk.clone().into(), priority, timeout)?;
                let close = self.prepare(walk.or_closest().into(), priority, timeout)?;
                (
                    if *run { "run to" } else { "walk to" }.into(),
                    Some(to),
                    ActionStepKind::Move(*within, Box::new([exact, close])),
                )
            }
            StepSpec::Act {
                action: name,
                with,
                at,
                timeout,
                hold,
                name: hold_name,
            } => {
                let hold_name = match hold_name {
                    Some(own) if !hold => {
                        return self.fail(own, format!("only a hold can be named `{own}`"));
                    }
                    Some(own) => Some(self.hold_name(own, true)?),
                    None => None,
                };
                hold_number = hold_name.as_ref().map(|own| own.1);
                let name = self.name(name)?;
                let data = self.fill_in(with.as_ref().map_or("()", |with| with.trim().get_ron()));
                let task = match self.kinds.parse(&name.text, &data) {
                    Some(Ok(task)) => self.prepare(task, priority, timeout)?,
                    Some(Err(cause)) => {
                        return self
                            .fail(&name, format!("the data of `{name}` does not fit: {cause}"));
                    }
                    None => {
                        return self.fail(&name, unknown("action", &name.text, self.kinds.names()));
                    }
                };
                if *hold && task.is_timed() {
                    return self.fail(
                        &name,
                        format!(
                            "`{name}` ends by itself after its duration, and so cannot be held"
                        ),
                    );
                }
                is_held = *hold;
                let shown = if data == "()" { "" } else { &data };
                let called = hold_name.map_or(String::new(), |own| format!("as {}", own.0));
                let label = format!(
                    "{name} {shown} {called} {}",
                    if at.is_some() { "at" } else { "" }
                );
                (
                    label.split_whitespace().collect::<Vec<_>>().join(" "),
                    at.as_ref(),
                    ActionStepKind::Act(task),
                )
            }
            _ => return self.fail(self.place, "only moves, waits and actions can run together"),
        };
        let aim = aim.map(|aim| self.aim(aim)).transpose()?;
        label.extend(aim.iter().map(|(text, _)| format!(" {text}")));
        let action = ActionStep {
            slots: match &kind {
                ActionStepKind::Wait(..) => 0,
                ActionStepKind::Move(_, tasks) => tasks[0].slots(),
                ActionStepKind::Act(task) => task.slots(),
            },
            kind,
            priority,
            aim: aim.map(|(_, aim)| aim),
            is_held,
            name: hold_number,
            is_repeated: false,
        };
        Ok((label, action))
    }

    fn prepare(
        &self,
        mut task: Task,
        priority: i8,
        timeout: &Option<Value>,
    ) -> Result<PreparedTask> {
        if let Some(seconds) = timeout {
            // In whole milliseconds, rounded down, it comes to the same ticks again.
            let millis = u64::from(self.ticks(seconds)?) * 1000 / u64::from(self.clock.rate());
            task = task.timeout(Duration::from_millis(millis));
        }
        let prepared = self.kinds.prepare(&task.priority(priority), self.clock);
        prepared.or_else(|error| self.fail(self.place, error.to_string()))
    }

    fn aim(&mut self, aim: &AimSpec) -> Result<(String, AimStep)> {
        let target = |name| Ok((self.name(name)?.text, self.fact(name, &[FactType::Target])?));
        Ok(match aim {
            AimSpec::Random(range) => (
                format!("anywhere within {range}"),
                AimStep::Random(None, *range),
            ),
            AimSpec::RandomNear(name, range) => {
                let (name, fact) = target(name)?;
                (
                    format!("anywhere within {range} of {name}"),
                    AimStep::Random(Some(fact), *range),
                )
            }
            AimSpec::Fact(name) => target(name).map(|(name, fact)| (name, AimStep::Fact(fact)))?,
            AimSpec::Held => ("what is held".into(), AimStep::Held),
            AimSpec::Named(name) => self
                .hold_name(name, false)
                .map(|(name, id)| (name, AimStep::Named(id)))?,
            &AimSpec::Cell(x, y, level) => {
                let cell = Cell { x, y, level };
                (cell.to_string(), AimStep::Cell(cell))
            }
        })
    }
}
