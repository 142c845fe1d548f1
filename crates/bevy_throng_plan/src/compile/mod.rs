//! Checking a domain and turning it into numbers. A task is compiled once for each list of
//! arguments that it is called with, so planning never looks up a parameter.

mod size;
mod steps;
mod values;

use super::{
    Compound, Domain, Method, Mind,
    compiled::*,
    domains::DomainName,
    fact::{FactName, FactType},
    spec::{Choice, ConditionSpec, FactSpec},
};
use bevy_throng_core::{
    TickClock,
    brain::{ActionKinds, Brain},
    nav::formats::FileError,
};
use std::{collections::HashMap, ops::RangeInclusive};
use throng_text::{
    symbol::{Symbol, Value},
    unknown,
};

/// One bit each in the set of facts that a plan has read.
const MAX_FACTS: usize = 64;

type Result<T> = std::result::Result<T, FileError>;

pub(super) fn compile(spec: &Domain, kinds: &ActionKinds, clock: &TickClock) -> Result<Compiled> {
    let fail = |cause: String| spec.source.error(&spec.name, cause);
    let written = throng_text::ron_text::options().to_string(spec);
    let written = written.map_err(|_| fail("the domain nests too deep".into()))?;
    DomainName::try_new(&spec.name.text).map_err(fail)?;
    let mut compiler = Compiler {
        spec,
        kinds,
        clock,
        tasks: HashMap::new(),
        expanded_bytes: 0,
        calls: Vec::new(),
        known_calls: HashMap::new(),
        bindings: Vec::new(),
        hold_names: Default::default(),
        place: &spec.name,
        out: Compiled {
            name: spec.name.text.clone(),
            spec: Box::new(spec.clone()),
            fingerprint: xxhash_rust::xxh3::xxh3_64(written.as_bytes()),
            facts: Vec::new(),
            tasks: Vec::new(),
            methods: Vec::new(),
            operators: Vec::new(),
            thresholds: Vec::new(),
            tested: 0,
            has_holds: false,
        },
    };
    spec.facts
        .iter()
        .try_for_each(|fact| compiler.declare(fact))?;
    let Some(root) = spec.tasks.first() else {
        return compiler.fail(&spec.name, "the domain has no task");
    };
    for task in &spec.tasks {
        compiler.check_size(task)?;
        if compiler.tasks.insert(&task.name.text, task).is_some() {
            return compiler.fail(
                &task.name,
                format!("the task `{}` is defined twice", task.name),
            );
        }
    }
    compiler.call(&root.name, &[])?;
    // Tasks that nothing calls yet are checked too.
    for task in spec.tasks.iter().filter(|task| task.parameters.is_empty()) {
        compiler.call(&task.name, &[])?;
    }
    while let Some((task, arguments)) = compiler.calls.get(compiler.out.tasks.len()).cloned() {
        compiler.task(task, arguments)?;
    }
    compiler.check_that_tasks_end()?;
    compiler.check_hold_names()?;
    compiler.out.thresholds.sort_unstable();
    compiler.out.thresholds.dedup();
    Ok(compiler.out)
}

struct Compiler<'a> {
    spec: &'a Domain,
    kinds: &'a ActionKinds,
    clock: &'a TickClock,
    tasks: HashMap<&'a str, &'a Compound>,
    expanded_bytes: usize,
    /// By task id. Those past the end of `out.tasks` are yet to be compiled.
    calls: Vec<(&'a Compound, Vec<Value>)>,
    known_calls: HashMap<String, u16>,
    /// The parameters of the task that is being compiled.
    bindings: Vec<(&'a str, Value)>,
    hold_names: steps::HoldNames,
    /// The method that is being compiled, for errors in what has no name of its own.
    place: &'a Symbol,
    out: Compiled,
}

fn label(name: &str, arguments: &[Value]) -> String {
    let arguments: Vec<_> = arguments.iter().map(Value::to_string).collect();
    match arguments.is_empty() {
        true => name.into(),
        false => format!("{name}({})", arguments.join(", ")),
    }
}

impl<'a> Compiler<'a> {
    fn fail<T>(&self, name: &Symbol, cause: impl std::fmt::Display) -> Result<T> {
        Err(self.spec.source.error(name, cause))
    }

    fn id(&self, count: usize) -> Result<u16> {
        match count < Node::MAX_ID {
            true => Ok(count as u16),
            false => self.fail(
                self.place,
                "the domain is too large: 32,766 tasks, methods or steps is the limit",
            ),
        }
    }

    fn declare(&mut self, fact: &FactSpec) -> Result<()> {
        let (name, kind, is_of_zone, rise) = match fact {
            FactSpec::Bool(name) => (name, FactType::Bool, false, None),
            FactSpec::Number(name) => (name, FactType::Number, false, None),
            FactSpec::Target(name) => (name, FactType::Target, false, None),
            FactSpec::Need(name, rise) => (name, FactType::Number, false, Some(f64::from(*rise))),
            FactSpec::ZoneBool(name) => (name, FactType::Bool, true, None),
            FactSpec::ZoneNumber(name) => (name, FactType::Number, true, None),
        };
        if self.out.fact(&name.text).is_some() {
            return self.fail(name, format!("the fact `{name}` is declared twice"));
        } else if self.out.facts.len() == MAX_FACTS {
            return self.fail(name, format!("a domain may have {MAX_FACTS} facts"));
        } else if rise.is_some_and(|rise| !(0.0..=60_000.0).contains(&rise)) {
            return self.fail(
                name,
                format!("the need `{name}` must rise by 0 to 60,000 a minute"),
            );
        }
        let ticks_per_minute = f64::from(60 * self.clock.rate());
        let name = FactName::try_new(&name.text).or_else(|cause| self.fail(name, cause))?;
        let slot = self
            .out
            .facts
            .iter()
            .filter(|fact| !fact.is_of_zone)
            .count() as u8;
        self.out.facts.push(FactInfo {
            slot,
            name,
            text: name.name(),
            kind,
            is_of_zone,
            rise_per_tick: rise
                .map(|rise| (rise * NEED_UNIT as f64 / ticks_per_minute).ceil() as i64),
        });
        Ok(())
    }

    fn call(&mut self, name: &Symbol, arguments: &[Value]) -> Result<u16> {
        let name = self.name(name)?;
        let Some(&task) = self.tasks.get(name.text.as_str()) else {
            let known = self.tasks.keys().copied();
            return self.fail(&name, unknown("task", &name.text, known));
        };
        if task.parameters.len() != arguments.len() {
            let (wanted, given) = (task.parameters.len(), arguments.len());
            return self.fail(
                &name,
                format!("the task `{name}` takes {wanted} arguments and is given {given}"),
            );
        }
        let arguments = arguments.iter().map(|argument| self.argument(argument));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let next = self.id(self.calls.len())?;
        let key = throng_text::ron_text::options().to_string(&(&name, &arguments));
        let id = *self
            .known_calls
            .entry(key.unwrap_or_default())
            .or_insert(next);
        if id == next {
            self.calls.push((task, arguments));
        }
        Ok(id)
    }

    fn task(&mut self, task: &'a Compound, arguments: Vec<Value>) -> Result<()> {
        self.count_expansion(task, &arguments)?;
        if task.inertia.is_some() && task.choice != Choice::Utility {
            let cause = format!(
                "the task `{}` has an inertia, which only a `Utility` choice uses",
                task.name
            );
            return self.fail(&task.name, cause);
        }
        let (id, first) = (self.out.tasks.len() as u16, self.out.methods.len() as u16);
        self.out.tasks.push(TaskInfo {
            label: label(&task.name.text, &arguments),
            choice: task.choice,
            inertia: task.inertia.unwrap_or(0),
            methods: first..self.id(self.out.methods.len() + task.methods.len())?,
        });
        let parameters = task.parameters.iter().map(|name| name.text.as_str());
        self.bindings = parameters.zip(arguments).collect();
        task.methods
            .iter()
            .try_for_each(|method| self.method(id, method))
    }

    fn method(&mut self, task: u16, method: &'a Method) -> Result<()> {
        self.place = &method.name;
        let priority = method.priority.unwrap_or(Mind::PRIORITY);
        let term = |(name, factor): &(Symbol, i32)| {
            Ok((
                self.fact(name, &[FactType::Number, FactType::Bool])?,
                *factor,
            ))
        };
        let score_per = method.score_per.iter().map(term).collect::<Result<_>>()?;
        let info = MethodInfo {
            name: method.name.text.clone(),
            task,
            when: method
                .when
                .iter()
                .map(|condition| self.test(condition))
                .collect::<Result<_>>()?,
            during: method
                .during
                .iter()
                .map(|condition| self.test(condition))
                .collect::<Result<_>>()?,
            score: method.score.unwrap_or(1),
            score_per,
            steps: self.steps(&method.steps, priority)?,
        };
        self.out.methods.push(info);
        Ok(())
    }

    fn test(&mut self, condition: &ConditionSpec) -> Result<Test> {
        use FactType::{Bool, Number, Target};
        let (name, types, range, text): (_, &[_], RangeInclusive<i32>, _) = match condition {
            ConditionSpec::Any(conditions) => {
                let tests = conditions.iter().map(|condition| self.test(condition));
                let tests = tests.collect::<Result<Vec<_>>>()?;
                let texts: Vec<_> = tests.iter().map(|test| test.text.as_str()).collect();
                let text = texts.join(" or ");
                let ranges = tests.into_iter().flat_map(|test| test.ranges).collect();
                return Ok(Test { text, ranges });
            }
            ConditionSpec::Is(name) => (name, &[Bool, Target], 1..=1, self.name(name)?.text),
            ConditionSpec::Not(name) => (
                name,
                &[Bool, Target],
                0..=0,
                format!("not {}", self.name(name)?),
            ),
            ConditionSpec::AtLeast(name, value)
            | ConditionSpec::Below(name, value)
            | ConditionSpec::Equals(name, value) => {
                let value = self.whole(value)?;
                let (range, sign) = match condition {
                    ConditionSpec::AtLeast(..) => (value..=i32::MAX, ">="),
                    ConditionSpec::Below(..) => (i32::MIN..=value - 1, "<"),
                    _ => (value..=value, "="),
                };
                (
                    name,
                    &[Number],
                    range,
                    format!("{} {sign} {value}", self.name(name)?),
                )
            }
        };
        let fact = self.fact(name, types)?;
        self.out.tested |= 1 << fact;
        if self.out.facts[usize::from(fact)].rise_per_tick.is_some() {
            let edges = [*range.start(), range.end().saturating_add(1)].into_iter();
            let edges = edges.filter(|edge| (1..=NEED_MAX).contains(edge));
            self.out.thresholds.extend(edges.map(|edge| (fact, edge)));
        }
        let ranges = vec![(fact, range)];
        Ok(Test { text, ranges })
    }

    fn check_that_tasks_end(&self) -> Result<()> {
        let Compiled { tasks, methods, .. } = &self.out;
        // A method ends once every task that it calls is known to.
        let (mut callers, mut waits_for) = (vec![Vec::new(); tasks.len()], vec![0; methods.len()]);
        for (id, method) in methods.iter().enumerate() {
            for link in &method.steps {
                if let &Link::Task(task) = link {
                    callers[usize::from(task)].push(id);
                    waits_for[id] += 1;
                }
            }
        }
        let mut ending: Vec<_> = (0..methods.len())
            .filter(|&id| waits_for[id] == 0)
            .collect();
        let mut can_end = vec![false; tasks.len()];
        while let Some(id) = ending.pop() {
            let task = usize::from(methods[id].task);
            can_end[task] = true;
            for caller in std::mem::take(&mut callers[task]) {
                waits_for[caller] -= 1;
                ending.extend((waits_for[caller] == 0).then_some(caller));
            }
        }
        // Callers come before what they call, so the last is nearest to the cause.
        match can_end.iter().rposition(|ends| !ends) {
            None => Ok(()),
            Some(task) => self.fail(
                &self.calls[task].0.name,
                format!(
                    "the task `{}` can never end: give it a method that does not lead back to it",
                    tasks[task].label
                ),
            ),
        }
    }
}
