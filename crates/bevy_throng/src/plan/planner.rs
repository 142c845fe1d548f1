//! The search for a plan: depth first, with backtracking into every earlier choice.

use super::{
    compiled::{Compiled, Link, MethodInfo, Node, Test, Work},
    mind::Cooldown,
    spec::Choice,
};
use crate::agent::ThrongRng;
use smallvec::SmallVec;

/// How deep tasks may nest, the root counted. A method that would go deeper fails.
const MAX_DEPTH: u8 = 32;
/// The most entries in a plan: two per method and one per step.
const MAX_LENGTH: usize = 512;
/// The most methods that one search tries.
const MAX_TRIES: u32 = 10_000;

/// Why a method could not be used.
#[derive(Clone, Copy)]
pub(super) enum Obstacle<'a> {
    Condition(&'a Test),
    CoolingUntil(u32),
    Limit,
}

pub(super) struct Planner<'a> {
    pub(super) domain: &'a Compiled,
    /// By fact, with the effects of the plan so far.
    pub(super) values: &'a mut [i32],
    pub(super) cooldowns: &'a [Cooldown],
    pub(super) now: u32,
    pub(super) rng: &'a mut ThrongRng,
    /// The running plan, whose random choices are kept so that luck does not decide the rank.
    pub(super) previous: &'a [u16],
    pub(super) plan: &'a mut Vec<u16>,
    /// One bit per fact that was looked at.
    pub(super) read: u64,
    pub(super) tries: u32,
    pub(super) last_obstacle: Option<(u16, Obstacle<'a>)>,
}

/// What is left to do of a method, and after it.
#[derive(Clone, Copy)]
struct Rest<'a> {
    steps: &'a [Link],
    depth: u8,
    parent: Option<&'a Rest<'a>>,
}

impl<'a> Planner<'a> {
    /// Plans the root task. `values` are as they were afterwards.
    #[inline]
    pub(super) fn plan_root(&mut self) -> bool {
        self.plan.clear();
        self.task(0, None)
    }

    /// Plans one method as if it were the only one.
    pub(super) fn plan_method(&mut self, method: u16) -> bool {
        self.plan.clear();
        self.method(method, None)
    }

    #[inline]
    pub(super) fn holds(&mut self, test: &Test) -> bool {
        test.ranges
            .iter()
            .any(|(fact, range)| range.contains(&self.value(*fact)))
    }

    /// Whether the plan just found beats the running one, by their first different choice.
    pub(super) fn outranks_previous(&mut self) -> bool {
        let mut pairs = self.plan.iter().zip(self.previous);
        let Some((&new, &old)) = pairs.find(|(new, old)| new != old) else {
            return false;
        };
        let (Node::Enter(new), Node::Enter(old)) = (Node::unpack(new), Node::unpack(old)) else {
            return false;
        };
        let method = |id: u16| &self.domain.methods[usize::from(id)];
        let (new_info, old_info) = (method(new), method(old));
        match self.domain.tasks[usize::from(new_info.task)].choice {
            Choice::Ordered => new < old,
            Choice::Utility => self.score(new_info) > self.score(old_info),
            Choice::Random => false,
        }
    }

    pub(super) fn score(&mut self, method: &MethodInfo) -> i64 {
        let terms = method.score_per.iter();
        terms.fold(method.score.into(), |sum: i64, &(fact, factor)| {
            sum.saturating_add(i64::from(self.value(fact)) * i64::from(factor))
        })
    }

    #[inline]
    fn value(&mut self, fact: u8) -> i32 {
        self.read |= 1 << fact;
        self.values[usize::from(fact)]
    }

    #[inline]
    fn task(&mut self, task: u16, after: Option<&Rest>) -> bool {
        let task = &self.domain.tasks[usize::from(task)];
        let mut methods = task.methods.clone();
        match task.choice {
            Choice::Ordered => methods.any(|method| self.method(method, after)),
            choice => self.scored_task(choice, methods, after),
        }
    }

    fn scored_task(
        &mut self,
        choice: Choice,
        methods: std::ops::Range<u16>,
        after: Option<&Rest>,
    ) -> bool {
        let domain = self.domain;
        let scored =
            methods.map(|method| (method, self.score(&domain.methods[usize::from(method)])));
        let mut left: SmallVec<[(u16, i64); 8]> = scored.collect();
        if choice == Choice::Utility {
            left.sort_by_key(|&(_, score)| std::cmp::Reverse(score));
            return left.iter().any(|&(method, _)| self.method(method, after));
        }
        left.retain(|&mut (_, weight)| weight > 0);
        let kept = self
            .previous
            .strip_prefix(&self.plan[..])
            .and_then(<[u16]>::first);
        while !left.is_empty() {
            let weight = |&(_, weight): &(u16, i64)| weight.min(100_000) as u32;
            let position = left.iter().position(|(method, _)| Some(method) == kept);
            let drawn = || self.rng.weighted(left.iter().map(weight));
            let position = position.or_else(drawn).unwrap_or(0);
            if self.method(left.remove(position).0, after) {
                return true;
            }
        }
        false
    }

    fn method(&mut self, id: u16, after: Option<&Rest>) -> bool {
        let method = &self.domain.methods[usize::from(id)];
        let rest = Rest {
            steps: &method.steps,
            depth: after.map_or(1, |after| after.depth + 1),
            parent: after,
        };
        self.tries += 1;
        let mut cooldowns = self.cooldowns.iter();
        let obstacle = if rest.depth > MAX_DEPTH || self.tries > MAX_TRIES {
            Some(Obstacle::Limit)
        } else if let Some(failed) = method
            .when
            .iter()
            .chain(&method.during)
            .find(|test| !self.holds(test))
        {
            Some(Obstacle::Condition(failed))
        } else {
            let cooling =
                cooldowns.find(|cooldown| cooldown.method == id && cooldown.until > self.now);
            cooling.map(|cooldown| Obstacle::CoolingUntil(cooldown.until))
        };
        if let Some(obstacle) = obstacle {
            self.last_obstacle = Some((id, obstacle));
            return false;
        }
        self.add(Node::Enter(id), |planner| planner.steps(rest))
    }

    fn steps(&mut self, rest: Rest) -> bool {
        let Some((&link, steps)) = rest.steps.split_first() else {
            return self.add(Node::Leave, |planner| {
                rest.parent.is_none_or(|&parent| planner.steps(parent))
            });
        };
        let rest = Rest { steps, ..rest };
        match link {
            Link::Task(task) => self.task(task, Some(&rest)),
            Link::Operator(operator) => {
                let undo = apply_effect(self.domain, operator, self.values);
                let is_planned = self.add(Node::Operator(operator), |planner| planner.steps(rest));
                if let Some((fact, old)) = undo {
                    self.values[fact] = old;
                }
                is_planned
            }
        }
    }

    /// Appends a node, and takes it back unless the rest can be planned.
    #[inline]
    fn add(&mut self, node: Node, plan_rest: impl FnOnce(&mut Self) -> bool) -> bool {
        self.plan.push(node.pack());
        let is_planned = self.plan.len() <= MAX_LENGTH && plan_rest(self);
        if !is_planned {
            self.plan.pop();
        }
        is_planned
    }
}

/// Applies an operator's effect, if it has one, and returns the fact with its old value.
#[inline]
pub(super) fn apply_effect(
    domain: &Compiled,
    operator: u16,
    values: &mut [i32],
) -> Option<(usize, i32)> {
    let (fact, value) = match domain.operators[usize::from(operator)].work {
        Work::Actions(_) => return None,
        Work::Set(fact, value) => (usize::from(fact), value),
        Work::Add(fact, amount) => (
            usize::from(fact),
            values[usize::from(fact)].saturating_add(amount),
        ),
    };
    Some((
        fact,
        std::mem::replace(&mut values[fact], domain.facts[fact].clamp(value)),
    ))
}
