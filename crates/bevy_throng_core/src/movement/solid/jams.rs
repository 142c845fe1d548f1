//! What becomes of an agent that does not get on: it looks for another way, is let out of a corner, or
//! at last gives up.

use super::{
    SolidFlags,
    conflicts::{AgentIndex, ConflictPass},
    detour::{Avoided, LOOK_OUT, NEAR_DETOUR, WORKER_DETOUR},
};
use crate::{action::kind_id::KindId, tick::due::Due};
use throng_nav::{Area, Direction, RouteStep, Spot};

/// How long one comes no nearer before its route is looked over.
const HELD_UP_SECONDS: u32 = 2;
/// How long the idle are pushed step by step before they are sent out of the way.
const IDLE_SECONDS: u32 = 3;
/// How long one who was pushed tries to get back to where it stood.
const RETURN_SECONDS: u32 = 10;
/// How long a jam must stand still before a move fails, and how much longer for each who is in it.
const JAM_SECONDS: u32 = 10;
const SECONDS_PER_NEIGHBOUR: u32 = 4;
/// How long one keeps trying ways round the idle who cannot be moved.
const GOING_ROUND_SECONDS: u32 = 60;
/// No move waits longer, however others get on.
const LONGEST_JAM_SECONDS: u32 = 600;
/// Those within so many cells are in the same jam.
const JAM_RANGE: u16 = 3;

impl ConflictPass<'_, '_> {
    /// Has those who can only get out past their pusher go before it.
    pub(super) fn let_out(&mut self, pusher: AgentIndex, cornered: &[AgentIndex]) {
        let now = self.now;
        for &agent in cornered {
            let is_under_way = match self.has_trip(agent) {
                true => !self.stands(agent),
                false => self.send_out_of_the_way(agent, pusher).is_some(),
            };
            if is_under_way {
                self.change(agent, |solid| {
                    solid.flags.insert(SolidFlags::CORNERED);
                    solid.trip_since = now;
                });
            }
        }
    }

    /// Treats the idle who hold up a step for long as cornered, since single pushes have not moved them.
    pub(super) fn hurry_on_idle(&mut self, agent: AgentIndex, step: RouteStep) {
        if self.stalled(agent) >= IDLE_SECONDS * self.ground.tick_rate {
            let mut idle = self.blockers(agent, step.destination(self.spot(agent)));
            idle.retain(|&mut other| !self.has_trip(other) && self.is_ready(other));
            self.let_out(agent, &idle);
        }
    }

    /// Gives one who has no trip a route to the nearest place that is off the pusher's way.
    fn send_out_of_the_way(&mut self, idle: AgentIndex, pusher: AgentIndex) -> Option<()> {
        (!self.memory.detours.is_spent() && self.trip(idle).is_none()).then_some(())?;
        let (from, class, there) = (self.spot(idle), self.motion(idle).class, self.spot(pusher));
        let way =
            std::iter::once(there).chain(self.motion(pusher).route.spots(there).take(LOOK_OUT));
        let way = way.filter(|spot| spot.map == from.map);
        let way = Vec::from_iter(way.map(|spot| self.motion(pusher).class.footprint(spot.cell)));
        // Further along a corridor it would only meet the pusher again.
        let view = self.ground.zones.view(from.map, class)?;
        let has_room = |cell| {
            [0, 2, 4, 6]
                .into_iter()
                .filter(|&turn| view.can_step(cell, Direction::East.turned(turn)))
                .count()
                > 2
        };
        let is_off_it = |pass: &Self, cell| {
            way.iter()
                .all(|area| area.intersection(class.footprint(cell)).is_none())
                && !pass.is_taken(idle, Spot { cell, ..from }, Avoided::Still)
                && has_room(cell)
        };
        let found = self.search(
            idle,
            (&[from.cell], from.cell),
            (Avoided::Immovable, NEAR_DETOUR),
            is_off_it,
        );
        let route = found
            .ok()
            .map(|found| found.route)
            .filter(|route| !route.is_empty())?;
        let (steps, tick_rate) = (route.steps().count(), self.ground.tick_rate);
        self.reroute(idle, |own| {
            *own = route;
            (usize::MAX, steps)
        });
        let motion = self.legs(idle).motion;
        motion.pace = motion.speed.pace(motion.is_running(), tick_rate);
        self.change(idle, |solid| {
            solid.take_place();
            solid.flags.insert(SolidFlags::LEAVING);
        });
        self.set_due(
            idle,
            Due::at(self.now + self.ticks_until_ready(idle).clamp(1, Due::SPOKES - 1)),
        );
        Some(())
    }

    /// Whether it has a move, and does not only go back or out of the way.
    pub(super) fn is_on_a_move(&self, agent: AgentIndex) -> bool {
        self.has_trip(agent) && !self.solid(agent).flags.contains(SolidFlags::LEAVING)
    }

    /// For one whom a friend holds up. Returns whether that is dealt with.
    pub(super) fn gives_up_in_jam(&mut self, agent: AgentIndex, other: AgentIndex) -> bool {
        let (stalled, rate, now) = (self.stalled(agent), self.ground.tick_rate, self.now);
        if !self.is_on_a_move(agent) {
            let is_late = stalled >= RETURN_SECONDS * rate;
            if is_late {
                self.halt(agent);
            }
            return is_late;
        } else if stalled < HELD_UP_SECONDS * rate {
            return false;
        } else if self.look_out_for_enemy(agent) {
            return true;
        }
        self.steer(agent, |steering, who, motion| {
            steering.hold_up(who, motion, now)
        });
        let step = self.motion(agent).route.next_step();
        // One who is making up lost ground has been stalled for long, and may only just have met this one.
        let is_untried =
            self.stands(other) && self.waited(agent) == 0 && stalled < LONGEST_JAM_SECONDS * rate;
        let is_hopeless = stalled >= JAM_SECONDS * rate
            && !is_untried
            && !step.is_some_and(|step| self.could_trade(agent, step, other))
            && self.is_oldest_in_standstill(agent);
        if is_hopeless && !self.go_round_idle(agent, other) {
            self.give_up(agent, other);
        }
        is_hopeless
    }

    /// A wide friend may have nowhere to go, and then is as fixed as one who holds its ground.
    fn go_round_idle(&mut self, agent: AgentIndex, other: AgentIndex) -> bool {
        let is_early = self.stalled(agent) < GOING_ROUND_SECONDS * self.ground.tick_rate;
        if !is_early || self.is_on_a_move(other) || self.memory.detours.is_spent() {
            return false;
        }
        let length = |pass: &Self| pass.motion(agent).route.steps().count();
        let (before, lost) = (length(self), usize::from(self.solid(agent).steps_lost));
        let range = self
            .trip(agent)
            .and_then(|trip| self.goal_range(agent, &trip));
        let has_way = self.detour(agent, range, Avoided::Still, WORKER_DETOUR);
        // It stays stalled until it is past, or it could go to and fro for ever.
        let lost = (lost + length(self))
            .saturating_sub(before)
            .min(u16::MAX.into()) as u16;
        self.change(agent, |solid| solid.steps_lost = lost);
        has_way
    }

    /// A jam loses one move at a time, which may free the others, and none while its queue moves.
    fn is_oldest_in_standstill(&self, agent: AgentIndex) -> bool {
        let (at, rate, stalled) = (self.spot(agent), self.ground.tick_rate, self.stalled(agent));
        // A follower never gives up for a friend, and so is no reason to wait.
        let age = |index| {
            let trip = self.trip(index).filter(|trip| trip.kind != KindId::FOLLOW);
            trip.map(|trip| (trip.since, self.id(index)))
        };
        let gets_on = |&other: &AgentIndex| self.stalled(other) < JAM_SECONDS * rate / 2;
        let near = self.others_on_a_move(agent, at);
        if stalled >= LONGEST_JAM_SECONDS * rate {
            return true;
        } else if stalled < (JAM_SECONDS + SECONDS_PER_NEIGHBOUR * near.len() as u32) * rate
            || near.iter().any(|&other| {
                gets_on(&other) || age(other).is_some_and(|own| Some(own) < age(agent))
            })
        {
            return false;
        }
        let ahead = self
            .motion(agent)
            .route
            .spots(at)
            .step_by(JAM_RANGE.into())
            .take(LOOK_OUT);
        let queue = ahead.map(|spot| self.others_on_a_move(agent, spot));
        !queue
            .take_while(|others| !others.is_empty())
            .flatten()
            .any(|other| gets_on(&other))
    }

    /// Those who would be in one jam with the agent, if it were on this spot.
    fn others_on_a_move(&self, agent: AgentIndex, at: Spot) -> Vec<AgentIndex> {
        let Area { min, max } = self.motion(agent).class.footprint(at.cell);
        let around = Area { min, max }.widened(JAM_RANGE);
        let others = around.cells().filter_map(|cell| {
            let other = self.holder(self.floor(at)?.at(cell))?;
            // A wide one counts once.
            let is_corner = around.nearest_to(self.spot(other).cell) == cell;
            (is_corner && other != agent && self.is_on_a_move(other) && !self.stands(other))
                .then_some(other)
        });
        others.collect()
    }
}
