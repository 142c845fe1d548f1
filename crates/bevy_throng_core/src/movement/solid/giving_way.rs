//! What an agent does about a friend in its way: it steps round if that costs little, else pushes the
//! friend aside, else trades places.
//!
//! The oldest trip always gets on. Its sidesteps bring it nearer, nobody moves it back, and it is awake
//! in the tick in which whoever holds its next cell can be moved.

use super::{
    Solid, SolidFlags,
    floor::flanks,
    sidestep::Swerve,
    traffic::{AgentIndex, MoveChange, Traffic},
};
use crate::tick::due::Due;
use throng_nav::{Direction, RouteStep};

/// How many in a queue go ahead of their turn, for the sake of an older one behind them.
const LONGEST_QUEUE: u8 = 64;
/// After so long a jam one no longer lets the younger go first, or gives up if it cannot trade.
const JAM_SECONDS: u32 = 10;

impl Traffic<'_, '_> {
    /// Takes or puts off every step that an agent is due in this tick.
    pub(super) fn resolve(&mut self, agent: AgentIndex, depth: u8) {
        if !self.is_due(agent) || self.solid(agent).flags.contains(SolidFlags::IN_HAND) {
            return;
        }
        self.change(agent, |solid| solid.flags.insert(SolidFlags::IN_HAND));
        let mut last = None;
        while self.is_due(agent) {
            // A sidestep from the corner of a diagonal could undo what that corner costs.
            let may_sidestep = last.replace(self.spot(agent)) != last;
            self.try_step(agent, depth, may_sidestep);
        }
        self.change(agent, |solid| solid.flags.remove(SolidFlags::IN_HAND));
    }

    /// It steps, waits, or changes its route so that the next try does.
    fn try_step(&mut self, agent: AgentIndex, depth: u8, may_sidestep: bool) {
        let (Some(step), from) = (self.motion(agent).route.next_step(), self.spot(agent)) else {
            return;
        };
        if self.is_free(agent, step) {
            return self.walk_on(agent);
        }
        let blockers = self.blockers(agent, step.destination(from));
        let barring = blockers
            .iter()
            .copied()
            .find(|&other| self.bars(agent, other));
        let Some(other) = barring.or(blockers.first().copied()) else {
            return match step {
                RouteStep::Walk(way) if way.is_diagonal() => self.leave_diagonal(agent, way),
                _ => self.wait(agent, 1),
            };
        };
        let is_oncoming = || {
            let next = self.motion(other).route.next_step();
            next.is_some_and(|next| next.destination(self.spot(other)) == from)
        };
        // Those who go first could trade the cell among themselves for ever.
        let is_patient = || {
            self.waited(agent) < JAM_SECONDS * self.ground.tick_rate || !self.outranks(agent, other)
        };
        if barring.is_none()
            && depth < LONGEST_QUEUE
            && self.is_due(other)
            && !is_oncoming()
            && is_patient()
        {
            self.resolve(other, depth + 1);
            if self.is_free(agent, step) {
                return self.walk_on(agent);
            } else if self.blockers(agent, step.destination(from)) != blockers {
                return self.wait(agent, 1);
            }
        }
        if may_sidestep
            && (self.sidestep(agent, Swerve::SLIGHT) || self.sidestep(agent, Swerve::SHARP))
            || self.settle_near_goal(agent, other)
        {
            return;
        }
        match barring {
            Some(barring) => self.go_round(agent, barring),
            None if self.hand_on_place(agent, other, depth) => {}
            None => self.press_on(agent, step, &blockers),
        }
    }

    /// Goes round the corner of a diagonal that cannot be taken.
    fn leave_diagonal(&mut self, agent: AgentIndex, direction: Direction) {
        if self.sidestep(agent, Swerve::SLIGHT) {
            return;
        }
        let (from, class) = (self.spot(agent), self.motion(agent).class);
        let [left, right] = flanks(from.cell, direction, class).map(|cell| {
            let other = self.holder(self.floor(from)?.at(cell))?;
            Some((self.bars(agent, other), !self.outranks(agent, other)))
        });
        let turn = if left < right { 7 } else { 1 };
        self.reroute(agent, |route| {
            route.pop_step();
            route.prepend(RouteStep::Walk(direction.turned(8 - turn)), 1);
            route.prepend(RouteStep::Walk(direction.turned(turn)), 1);
            (1, 2)
        });
    }

    /// A marcher takes the place of a comrade who has settled in its way, and that one goes on to the
    /// marcher's. So a formation fills up whatever the order of arrival.
    fn hand_on_place(&mut self, agent: AgentIndex, other: AgentIndex, depth: u8) -> bool {
        let (own, others, motion) = (self.solid(agent), self.solid(other), self.motion(agent));
        let is_settled_comrade = own.march != 0
            && own.march == others.march
            && self.stands(other)
            && others.trip_since == Solid::NO_TRIP
            && motion.class == self.motion(other).class
            && !motion.is_awaiting_route();
        let step = is_settled_comrade
            .then(|| motion.route.next_step())
            .flatten();
        let Some(step) = step.filter(|step| step.destination(self.spot(agent)) == self.spot(other))
        else {
            return false;
        };
        let (pace, mut rest) = (
            motion.pace,
            std::mem::take(&mut self.legs(agent).motion.route),
        );
        rest.pop_step();
        self.legs(agent).motion.route.prepend(step, 1);
        self.legs(other).motion.pace = pace;
        self.reroute(other, |route| {
            *route = rest;
            (0, 0)
        });
        self.memory.move_changes.push((
            self.entity(agent),
            MoveChange::Reaimed(self.spot(other).cell),
        ));
        self.set_due(
            other,
            Due::at(self.now + self.ticks_until_ready(other).min(Due::SPOKES - 1)),
        );
        if depth < LONGEST_QUEUE {
            self.resolve(other, depth + 1);
        }
        if self.is_due(other) || self.stands(other) && self.is_ready(other) {
            self.wait(other, 1);
        }
        match self.is_free(agent, step) {
            true => self.walk_on(agent),
            false => self.wait(agent, 1),
        }
        true
    }

    /// Pushes, trades or waits.
    fn press_on(&mut self, agent: AgentIndex, step: RouteStep, blockers: &[AgentIndex]) {
        let (other, waited, rate) = (blockers[0], self.waited(agent), self.ground.tick_rate);
        let could_trade = self.could_trade(agent, step, other);
        if let RouteStep::Walk(heading) = step {
            if could_trade
                && [0, 1, 7]
                    .into_iter()
                    .any(|turn| self.pass(agent, heading, turn).is_some())
            {
                return;
            } else if self.is_squeeze(agent, step) && self.outranks(agent, other) {
                return self.leave_diagonal(agent, heading);
            }
        }
        // Comrades go the same way, and one who overtakes by force gains the group nothing.
        let is_in_file =
            self.solid(agent).march != 0 && self.solid(agent).march == self.solid(other).march;
        let is_movable =
            |traffic: &Self, other| traffic.is_ready(other) && traffic.outranks(agent, other);
        if !is_in_file || waited >= rate {
            for &blocker in blockers {
                if is_movable(self, blocker) {
                    self.push_aside(agent, step, blocker);
                }
            }
            if self.is_free(agent, step) {
                return self.walk_on(agent);
            } else if self.force_trade(agent, step, other).is_some() {
                return;
            }
        }
        let is_sure = || could_trade && self.outranks(agent, other);
        if waited >= rate / 3 && !is_sure() && self.sidestep(agent, Swerve::WIDE) {
            return;
        } else if !could_trade && waited >= JAM_SECONDS * rate {
            return self.give_up(agent, other);
        }
        // Deep in a jam little changes, and those around it can still move it.
        let ticks = match self.ticks_until_ready(other) {
            0 => 2 + waited / 8,
            ticks => ticks,
        };
        self.wait(agent, ticks.min(rate));
    }
}
