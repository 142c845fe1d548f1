//! A domain's shape and who is where in it, for tools that draw it.

use super::{
    Domain, Minds,
    compiled::{Compiled, Link},
};
use bevy_ecs::prelude::*;

/// A task of a domain, for one list of arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TaskOutline {
    /// Its name, with its arguments.
    pub label: String,
    /// In the order in which they are written.
    pub methods: Vec<MethodOutline>,
}

/// A method of a [`TaskOutline`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MethodOutline {
    /// Its number within the domain, as [`Minds::methods`] gives it.
    pub number: usize,
    /// Its name.
    pub name: String,
    /// What must hold for it to begin or go on, in words.
    pub conditions: Vec<String>,
    /// Its steps, in words.
    pub steps: Vec<String>,
    /// The positions in the outline of the tasks among its steps.
    pub subtasks: Vec<usize>,
}

/// What an agent has to do with a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MethodUse {
    /// Its plan is inside the method.
    Running,
    /// The method has failed, and is not yet tried again.
    Failed,
}

impl Minds<'_, '_> {
    /// The domains that have been added.
    pub fn domains(&self) -> impl Iterator<Item = &Domain> {
        self.domains.iter().map(|domain| &*domain.spec)
    }

    /// The tasks of a domain, the root first. Empty if there is no such domain.
    pub fn outline(&self, domain: &str) -> Vec<TaskOutline> {
        let found = self.domains.iter().filter(|own| own.name == domain);
        let tasks = found.flat_map(|domain| {
            domain.tasks.iter().map(move |task| TaskOutline {
                label: task.label.clone(),
                methods: task
                    .methods
                    .clone()
                    .map(|method| method_outline(domain, method.into()))
                    .collect(),
            })
        });
        tasks.collect()
    }

    /// The methods that an agent is in or has lately failed at, by their [numbers](MethodOutline::number).
    pub fn methods(&self, agent: Entity) -> impl Iterator<Item = (usize, MethodUse)> {
        let minds = self
            .minds
            .get(agent)
            .into_iter()
            .filter(|(mind, _)| mind.is_bound);
        minds.flat_map(|(mind, _)| {
            let running = mind
                .open_methods()
                .into_iter()
                .map(|open| (open.method.into(), MethodUse::Running));
            let cooldowns = mind.memory.iter().flat_map(|memory| &memory.cooldowns);
            let failed = cooldowns.filter(|cooldown| cooldown.until > self.clock.tick());
            running.chain(failed.map(|cooldown| (cooldown.method.into(), MethodUse::Failed)))
        })
    }
}

fn method_outline(domain: &Compiled, number: usize) -> MethodOutline {
    let method = &domain.methods[number];
    let mut conditions = Vec::from_iter(
        method
            .when
            .iter()
            .chain(&method.during)
            .map(|test| test.text.clone()),
    );
    conditions.dedup();
    let steps = method.steps.iter().map(|&step| match step {
        Link::Task(task) => domain.tasks[usize::from(task)].label.clone(),
        Link::Operator(operator) => domain.operator(operator).label.clone(),
    });
    let subtasks = method.steps.iter().filter_map(|&step| match step {
        Link::Task(task) => Some(task.into()),
        Link::Operator(_) => None,
    });
    MethodOutline {
        number,
        name: method.name.clone(),
        conditions,
        steps: steps.collect(),
        subtasks: subtasks.collect(),
    }
}
