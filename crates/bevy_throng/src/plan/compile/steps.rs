//! Compiling a method's steps.

use super::{Compiler, Result};
use crate::{
    action::kinds::KindId,
    movement::MoveArgument,
    plan::{
        Step,
        compiled::{ActionStep, AimStep, Link, Operator, Work},
        fact::FactType,
        spec::{AimSpec, StepSpec},
    },
    text::names::unknown,
};
use throng_nav::Cell;

impl Compiler<'_> {
    pub(super) fn step(&mut self, step: &Step, priority: i8) -> Result<Link> {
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
                (labels.join(" and "), Work::Actions(actions))
            }
            _ => {
                let (label, action) = self.action(step, priority)?;
                (label, Work::Actions(vec![action]))
            }
        };
        let id = self.id(self.out.operators.len())?;
        self.out.operators.push(Operator { label, work });
        Ok(Link::Operator(id))
    }

    fn action(&self, step: &Step, priority: i8) -> Result<(String, ActionStep)> {
        let mut action = ActionStep {
            kind: KindId::WAIT,
            priority,
            aim: None,
            argument: (0, 0),
            timeout: None,
            payload: None,
            is_held: false,
        };
        let (mut label, aim, timeout) = match &step.0 {
            StepSpec::Wait(min, max) => {
                action.argument = (self.ticks(min)?, self.ticks(max)?);
                if action.argument.0 > action.argument.1 {
                    return self.fail(
                        self.place,
                        "a wait's first time must not be over its second",
                    );
                }
                (
                    format!("wait {} to {} s", self.argument(min)?, self.argument(max)?),
                    None,
                    &None,
                )
            }
            StepSpec::GoTo {
                to,
                within,
                run,
                in_sight,
                timeout,
            } => {
                let argument = MoveArgument {
                    runs: *run,
                    needs_sight: *in_sight,
                    ..MoveArgument::within(*within)
                }
                .pack();
                (action.kind, action.argument) = (KindId::GO_TO, (argument, argument));
                (
                    if *run { "run to" } else { "walk to" }.into(),
                    Some(to),
                    timeout,
                )
            }
            StepSpec::Act {
                action: name,
                with,
                at,
                timeout,
                hold,
            } => {
                let name = self.name(name)?;
                let typed = self
                    .kinds
                    .iter()
                    .filter_map(|(id, kind)| Some((id, kind.name, kind.table?)));
                let typed: Vec<_> = typed.collect();
                let Some(&(kind, _, table)) = typed.iter().find(|known| known.1 == name.text)
                else {
                    return self.fail(
                        &name,
                        unknown("action", &name.text, typed.iter().map(|known| known.1)),
                    );
                };
                let data = self.fill_in(with.as_ref().map_or("()", |with| with.trim().get_ron()));
                match (table.parse)(&data) {
                    Ok(payload) => {
                        (action.kind, action.payload, action.is_held) = (kind, Some(payload), *hold)
                    }
                    Err(cause) => {
                        return self
                            .fail(&name, format!("the data of `{name}` does not fit: {cause}"));
                    }
                }
                let shown = if data == "()" { "" } else { &data };
                let label = format!("{name} {shown} {}", if at.is_some() { "at" } else { "" });
                (
                    label.split_whitespace().collect::<Vec<_>>().join(" "),
                    at.as_ref(),
                    timeout,
                )
            }
            _ => return self.fail(self.place, "only moves, waits and actions can run together"),
        };
        if let Some(aim) = aim {
            let (text, aim) = self.aim(aim)?;
            (label, action.aim) = (format!("{label} {text}"), Some(aim));
        }
        action.timeout = timeout
            .as_ref()
            .map(|seconds| self.ticks(seconds))
            .transpose()?;
        Ok((label, action))
    }

    fn aim(&self, aim: &AimSpec) -> Result<(String, AimStep)> {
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
            &AimSpec::Cell(x, y, level) => {
                let cell = Cell { x, y, level };
                (cell.to_string(), AimStep::Cell(cell))
            }
        })
    }
}
