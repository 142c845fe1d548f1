//! The search for a plan: depth first, with backtracking into every earlier choice.

use super::{
    compiled::{Compiled, Link, MethodInfo, Node, Test, Work},
    holds::{BidState, IntentSummary},
    mind::{Cooldown, OpenMethod},
    spec::Choice,
};
use bevy_throng_core::ThrongRng;
use smallvec::SmallVec;
use std::cmp::Reverse;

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
    /// The bid of this operator is not ready.
    Bid(u16),
    /// It would hold something that an order keeps it from using.
    Order,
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
    /// The first few, each with its method, if anyone asks.
    pub(super) obstacles: Option<Vec<(u16, Obstacle<'a>)>>,
    pub(super) summary: &'a IntentSummary,
    /// Where a plan that would interrupt the running one begins. Its first holds are only tried.
    pub(super) rival_from: Option<usize>,
    /// Whether the plan so far has a bid that is not ready.
    pub(super) is_waiting: bool,
    /// The operators whose bids would let a better plan start.
    pub(super) wanted: SmallVec<[u16; 4]>,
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

    /// Plans a better method for the outermost open task that has one, and what follows it. Returns the
    /// place from which the plan is new. What has finished has no say.
    pub(super) fn plan_rival(&mut self, open: &[OpenMethod]) -> Option<u16> {
        for (depth, running) in open.iter().enumerate() {
            self.keep_previous(running.place);
            self.rival_from = Some(running.place.into());
            for rival in self.rivals_of(running.method) {
                if self.inside(&open[..depth], None, &|planner, after| {
                    planner.method(rival, after)
                }) {
                    return Some(running.place);
                }
            }
        }
        None
    }

    /// Plans anew what comes after the running step.
    pub(super) fn plan_remainder(&mut self, open: &[OpenMethod], cursor: u16) -> bool {
        self.keep_previous(cursor);
        self.rival_from = None;
        self.inside(open, None, &|planner, rest| {
            rest.is_some_and(|&rest| planner.steps(rest))
        })
    }

    fn keep_previous(&mut self, length: u16) {
        self.plan.clear();
        self.plan.extend(self.previous.iter().take(length.into()));
    }

    /// The methods of its task that outrank one that is running, the best first.
    fn rivals_of(&mut self, running: u16) -> SmallVec<[u16; 16]> {
        let domain = self.domain;
        let method = |id: u16| &domain.methods[usize::from(id)];
        let task = &domain.tasks[usize::from(method(running).task)];
        match task.choice {
            Choice::Ordered => (task.methods.start..running).collect(),
            Choice::Random => SmallVec::new(),
            Choice::Utility => {
                let bar = self
                    .score(method(running))
                    .saturating_add(task.inertia.into());
                let scored = task
                    .methods
                    .clone()
                    .map(|id| (Reverse(self.score(method(id))), id));
                let mut better: SmallVec<[_; 8]> =
                    scored.filter(|(score, _)| score.0 > bar).collect();
                better.sort_unstable();
                better.into_iter().map(|(_, id)| id).collect()
            }
        }
    }

    /// Calls `plan` with what is left of these methods.
    fn inside(
        &mut self,
        open: &[OpenMethod],
        parent: Option<&Rest>,
        plan: &dyn Fn(&mut Self, Option<&Rest>) -> bool,
    ) -> bool {
        let Some((outermost, inner)) = open.split_first() else {
            return plan(self, parent);
        };
        let steps = &self.domain.methods[usize::from(outermost.method)].steps;
        let rest = Rest {
            steps: steps.get(outermost.begun.into()..).unwrap_or_default(),
            depth: parent.map_or(1, |parent| parent.depth.saturating_add(1)),
            parent,
        };
        self.inside(inner, Some(&rest), plan)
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
            left.sort_by_key(|&(_, score)| Reverse(score));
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
            depth: after.map_or(1, |after| after.depth.saturating_add(1)),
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
            return self.fail(id, obstacle);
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
            Link::Operator(operator) if self.domain.has_holds => self.among_holds(operator, rest),
            Link::Operator(operator) => self.operator(operator, rest),
        }
    }

    #[inline]
    fn operator(&mut self, operator: u16, rest: Rest) -> bool {
        let undo = apply_effect(self.domain, operator, self.values);
        let is_planned = self.add(Node::Operator(operator), |planner| planner.steps(rest));
        if let Some((fact, old)) = undo {
            self.values[fact] = old;
        }
        is_planned
    }

    /// Plans an operator unless it is held up. A bid is wanted only if all after it can be planned.
    fn among_holds(&mut self, operator: u16, rest: Rest) -> bool {
        let (domain, summary, length) = (self.domain, self.summary, self.plan.len());
        let method = domain.operator(operator).method;
        let holds = |earlier| domain.actions(earlier).iter().any(|action| action.is_held);
        if summary.overrules(domain, operator) && Node::operators(self.plan).any(holds) {
            return self.fail(method, Obstacle::Order);
        }
        if self.is_waiting || !domain.operator(operator).can_be_bid {
            return self.operator(operator, rest);
        }
        let state = summary.bid(operator).map(|bid| bid.state);
        let acts =
            |earlier| !domain.actions(earlier).is_empty() && !domain.operator(earlier).can_be_bid;
        let leads = |from: usize| !Node::operators(&self.plan[from..]).any(acts);
        if state.map_or(!self.rival_from.is_some_and(leads), |state| {
            state == BidState::Ready
        }) {
            return self.operator(operator, rest);
        }
        self.is_waiting = true;
        let is_feasible = self.operator(operator, rest);
        self.is_waiting = false;
        self.plan.truncate(length);
        if is_feasible {
            self.wanted.push(operator);
            // Nothing is kept during a long wait for something else.
            if state != Some(BidState::Deferred) {
                let earlier =
                    Node::operators(self.plan).filter(|&earlier| summary.bid(earlier).is_some());
                self.wanted.extend(earlier);
            }
            self.fail(method, Obstacle::Bid(operator));
        }
        false
    }

    #[inline]
    fn fail(&mut self, method: u16, obstacle: Obstacle<'a>) -> bool {
        if let Some(known) = self.obstacles.as_mut().filter(|known| known.len() < 4) {
            known.push((method, obstacle));
        }
        false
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
        Work::Actions(_) | Work::Release | Work::Repeat { .. } => return None,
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
