//! Whether a running plan is still the best, and keeping its move aimed.

use super::{
    compiled::{ActionStepKind, AimStep, Node},
    holds::HeldStep,
    run::MindTurn,
};
use bevy_throng_core::{
    action::{Failure, Outcome, Target},
    nav::Area,
};

/// How many better plans that cannot start are passed over in one think.
const MOST_FALSE_STARTS: usize = 8;
/// Over a longer range, a move is taken to be possible.
const LONGEST_RANGE_CHECKED: u16 = 8;

impl MindTurn<'_, '_> {
    pub(super) fn reconsider(&mut self) {
        if !self.guards_hold() {
            self.drop_plan();
        } else if self.may_plan {
            (0..MOST_FALSE_STARTS).any(|_| self.improve());
            self.follow_target();
        }
    }

    /// Changes to a better plan, or else brings what is to come up to date. Returns `false` if it
    /// has found a better one that cannot start.
    fn improve(&mut self) -> bool {
        let (open, cursor, summary) = (
            self.mind.open_methods(),
            self.mind.cursor,
            self.intent_summary(),
        );
        let mut coming = self.mind.plan.iter().skip(cursor.into());
        let has_choices = coming.any(|&bits| matches!(Node::unpack(bits), Node::Enter(_)));
        let ((rival, is_new), read, wanted) = self.search(&summary, |planner| {
            let rival = planner.plan_rival(&open);
            (
                rival,
                rival.is_some() || has_choices && planner.plan_remainder(&open, cursor),
            )
        });
        self.mind
            .memory
            .iter_mut()
            .for_each(|memory| memory.read |= read);
        if let Some(place) = rival {
            if let Some((operator, failure)) = self.false_start(place) {
                self.agent.note_failure(failure);
                self.cool_down(self.domain.operator(operator).method);
                return false;
            }
            self.agent.cancel(|own| {
                !own.hold().is_bid() && !(1..=place).contains(&HeldStep::of(own).place())
            });
            self.mind.cursor = place;
        }
        if is_new {
            self.mind.plan.clear();
            self.mind.plan.extend_from_slice(&self.agent.scratch.plan);
        }
        self.settle_bids(&summary, &wanted);
        true
    }

    /// The first step of the plan just found, from a place on, if that is sure to fail at once.
    fn false_start(&mut self, place: u16) -> Option<(u16, Failure)> {
        let domain = self.domain;
        let acts =
            |&step: &u16| !domain.actions(step).is_empty() && !domain.operator(step).can_be_bid;
        let first = Node::operators(&self.agent.scratch.plan[place.into()..]).find(acts)?;
        let checked =
            domain
                .actions(first)
                .iter()
                .try_for_each(|action| match (action.aim, &action.kind) {
                    (
                        Some(aim @ (AimStep::Cell(_) | AimStep::Fact(_))),
                        &ActionStepKind::Move(range, _),
                    ) => {
                        let target = self.aim(aim)?;
                        self.check_way(target, range)
                    }
                    (Some(AimStep::Fact(fact) | AimStep::Random(Some(fact), _)), _) => {
                        self.aim(AimStep::Fact(fact)).map(drop)
                    }
                    _ => Ok(()),
                });
        checked.err().map(|failure| (first, failure))
    }

    fn check_way(&self, target: Target, range: u16) -> Outcome {
        let (own, class) = (self.agent.position.spot(), self.agent.motion.class());
        let (Target::Cell(cell), Some(view)) = (target, self.zones.view(own.map, class)) else {
            return Ok(());
        };
        let mut near = Area::around(cell, range.saturating_mul(class.side().into())).cells();
        match () {
            () if range > LONGEST_RANGE_CHECKED
                || near.any(|end| view.connected(own.cell, end)) =>
            {
                Ok(())
            }
            () if !view.grid().size().contains(cell) => Err(Failure::GoalOffMap),
            () if range == 0 && !view.is_open(cell) => Err(Failure::GoalClosed),
            () => Err(Failure::Unreachable),
        }
    }

    /// Turns the current step's move, if it is aimed at a fact that has another target by now.
    fn follow_target(&mut self) {
        let (domain, operator) = (self.domain, self.mind.current_operator());
        let steps = operator.into_iter().flat_map(|at| domain.actions(at));
        let mut moves = steps.filter(|step| step.is_move());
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
        if let Err(failure) = self.agent.redirect(handle, target) {
            self.agent.note_failure(failure);
            self.fail_plan();
        }
    }
}
