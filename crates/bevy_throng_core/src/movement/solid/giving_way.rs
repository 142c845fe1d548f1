//! What an agent does about a friend in its way: it follows, steps round if that costs little, else
//! pushes the friend aside, and as a last resort trades places.
//!
//! The first in rank always gets on. Its sidesteps bring it nearer, nobody moves it back, and it is awake
//! in the tick in which whoever holds its next cell can be moved.

use super::{
    Solid, SolidFlags,
    conflicts::{AgentIndex, ConflictPass, MoveChange},
    floor::flanks,
    making_way::TOO_DEAR,
    pushing::{Force, NoRoom},
    sidestep::Swerve,
};
use crate::tick::due::Due;
use throng_nav::{Direction, RouteStep};

/// How many comrades in a row move on to the next place.
const LONGEST_HANDING_ON: u8 = 64;
/// How long one comes no nearer before it trades.
const TRADE_SECONDS: u32 = 2;

impl ConflictPass<'_, '_> {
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
        if self.is_kept_from(agent, step, agent) {
            return self.wait(agent, 1);
        } else if self.is_free(agent, step) {
            return self.walk_on(agent);
        } else if let Some(gate) = self.gate_against(agent, step) {
            return self.go_round_gate(agent, gate);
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
        let goes_on = self.may_walk(other) && !self.is_oncoming(agent, other);
        if barring.is_none() && goes_on && self.make_room(agent, step, Force::Gentle).is_ok() {
            return self.walk_on(agent);
        }
        if self.look_for_knot(agent)
            || may_sidestep
                && (self.sidestep(agent, Swerve::SLIGHT) || self.sidestep(agent, Swerve::SHARP))
            || self.settle_near_goal(agent, other)
        {
            return;
        }
        match barring {
            Some(barring) => self.go_round(agent, barring),
            None if self.hand_on_place(agent, other, depth) => {}
            None if self.gives_up_in_jam(agent, other) => {}
            None => self.press_on(agent, step, other),
        }
    }

    /// Goes round the corner of a diagonal that cannot be taken.
    fn leave_diagonal(&mut self, agent: AgentIndex, direction: Direction) {
        if self.sidestep(agent, Swerve::SLIGHT) {
            return;
        }
        let (from, class) = (self.spot(agent), self.motion(agent).class);
        let Some(ahead) = self.ahead(agent) else {
            return self.wait(agent, 1);
        };
        let [left, right] = flanks(from.cell, direction, class).map(|cell| {
            let other = self
                .floor(from)
                .and_then(|floor| self.holder(floor.at(cell)));
            let is_barred = other.is_some_and(|other| self.bars(agent, other));
            (
                is_barred,
                ahead.rise(cell) >= TOO_DEAR,
                other.map(|other| !self.outranks(agent, other)),
            )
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
        let motion = self.motion(agent);
        let is_settled_comrade = self.are_comrades(agent, other)
            && self.stands(other)
            && !self.has_trip(other)
            && motion.class == self.motion(other).class
            && motion.has_whole_route();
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
        self.change(other, Solid::take_place);
        self.memory.move_changes.push((
            self.entity(agent),
            MoveChange::Reaimed(self.spot(other).cell),
        ));
        self.set_due(
            other,
            Due::at(self.now + self.ticks_until_ready(other).min(Due::SPOKES - 1)),
        );
        if depth < LONGEST_HANDING_ON {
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
    fn press_on(&mut self, agent: AgentIndex, step: RouteStep, other: AgentIndex) {
        let (stalled, rate) = (self.stalled(agent), self.ground.tick_rate);
        let could_trade = self.could_trade(agent, step, other);
        let outranks = self.outranks(agent, other);
        let is_going_too = !self.stands(other) && !self.is_oncoming(agent, other);
        // There, pushing only stirs the crowd or drives somebody far back.
        let is_in_queue = could_trade && self.ground.is_trading_queue(self.spot(agent));
        let must_trade =
            is_in_queue || could_trade && !is_going_too && self.is_in_passage(other, step);
        let may_trade = must_trade || could_trade && stalled >= TRADE_SECONDS * rate;
        if let RouteStep::Walk(heading) = step {
            if may_trade
                && [0, 1, 7]
                    .into_iter()
                    .any(|turn| self.pass(agent, heading, turn).is_some())
            {
                return;
            } else if self.is_squeeze(agent, step) && outranks {
                return self.leave_diagonal(agent, heading);
            }
        }
        // Comrades go the same way, and one who overtakes by force gains the group nothing.
        let patience = match (is_in_queue, self.are_comrades(agent, other)) {
            (true, _) => rate / 2,
            (false, true) => rate,
            (false, false) => 0,
        };
        let pushes = outranks && (!is_going_too || stalled >= patience);
        let has_stepped = match pushes {
            true => self.force_way(agent, (step, other), [may_trade, must_trade]),
            false => {
                !outranks
                    && self.has_trip(agent)
                    && self.waited(agent) >= rate / 3
                    && self.sidestep(agent, Swerve::WIDE)
            }
        };
        if let (false, RouteStep::Walk(heading)) = (has_stepped, step)
            && pushes
            && self.is_squeeze(agent, step)
        {
            // Those whom it has moved now stand on both sides of its diagonal.
            self.leave_diagonal(agent, heading);
        } else if !has_stepped {
            let ticks = match self.ticks_until_ready(other) {
                // What it keeps for itself lasts for one tick.
                _ if pushes && self.motion(agent).class.side() > 1 => 1,
                // Deep in a jam little changes, and those around it can still move it.
                0 => 1 + self.waited(agent) / 8,
                ticks => ticks,
            };
            self.wait(agent, ticks.min(rate));
        }
    }

    /// Returns whether the agent has stepped.
    fn force_way(
        &mut self,
        agent: AgentIndex,
        (step, other): (RouteStep, AgentIndex),
        [may_trade, must_trade]: [bool; 2],
    ) -> bool {
        // One who works within the same range only moves further in.
        let stays =
            self.has_busy_hands(other) && !self.has_trip(other) && self.deep_range(agent).is_some();
        if must_trade && !stays {
            return self.force_trade(agent, step, other).is_some();
        }
        match self.make_room(agent, step, Force::Full) {
            Ok(()) => {
                self.walk_on(agent);
                return true;
            }
            Err(_) if stays => {}
            Err(why) if self.could_trade(agent, step, other) => {
                let is_last_resort = may_trade || matches!(why, NoRoom::Cornered(_));
                return is_last_resort && self.force_trade(agent, step, other).is_some();
            }
            Err(NoRoom::Cornered(cornered)) => self.let_out(agent, &cornered),
            Err(NoRoom::ForNow) => self.hurry_on_idle(agent, step),
        }
        false
    }
}
