//! Making room for a step, by priority inheritance with backtracking.
//!
//! Whoever holds the cells is asked to move, with the rank of the one who began it. That one may ask
//! the next, and tries another way if the next cannot move. One who has failed is not asked again in the
//! tick, so a pass costs no more than its agents. One who is pushed keeps its route, or goes back to
//! where it stood.

use super::{
    SolidFlags,
    conflicts::{AgentIndex, ConflictPass},
    detour::GoalRange,
};
use crate::{movement::motion::MotionFlags, tick::due::Due};
use bevy_platform::collections::HashMap;
use smallvec::SmallVec;
use throng_nav::{RouteStep, Spot};

/// How many in a row make room for one step.
const LONGEST_CHAIN: u8 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Force {
    /// Others take only steps that cost them next to nothing.
    Gentle,
    /// Those whom it outranks step wherever there is room.
    Full,
}

/// A request for room.
#[derive(Clone, Copy)]
pub(super) struct Shove {
    /// Whose rank it has.
    pub(super) first: AgentIndex,
    pub(super) force: Force,
    /// How many have passed it on.
    depth: u8,
    /// Each of them is narrow and goes straight, so each is sure to step if the last does.
    is_sure: bool,
}

#[derive(Default)]
pub(super) struct PushMemory {
    /// Those who could not move in this tick, in the order of failing.
    failed: Vec<AgentIndex>,
    /// The free cells for which a wide agent waits, with the one on whose behalf.
    kept: HashMap<Spot, AgentIndex>,
    /// The latest push has met something that may pass: one in mid-step, or one of higher rank.
    may_succeed_later: bool,
    /// The range into which it leads, if that has several rows. Those who are in it stay so.
    pub(super) range: Option<GoalRange>,
    /// How many had failed before the latest push.
    failed_before: usize,
}

impl PushMemory {
    fn has_just_failed(&self, agent: AgentIndex) -> bool {
        self.may_succeed_later || self.failed[self.failed_before..].contains(&agent)
    }
}

/// Why there is no room.
pub(super) enum NoRoom {
    ForNow,
    /// These have no way out but past the pusher.
    Cornered(SmallVec<[AgentIndex; 4]>),
}

impl ConflictPass<'_, '_> {
    /// Has others leave the cells of the agent's step, which it must then take.
    pub(super) fn make_room(
        &mut self,
        agent: AgentIndex,
        step: RouteStep,
        force: Force,
    ) -> Result<(), NoRoom> {
        let shove = Shove {
            first: agent,
            force,
            depth: 0,
            is_sure: true,
        };
        let known = self.memory.pushes.failed.len();
        self.memory.pushes.failed_before = known;
        self.memory.pushes.range = (force == Force::Full)
            .then(|| self.deep_range(agent))
            .flatten();
        self.memory.pushes.may_succeed_later = force == Force::Gentle;
        if self.clear(agent, step, shove) {
            return Ok(());
        }
        let PushMemory {
            failed,
            may_succeed_later,
            ..
        } = &self.memory.pushes;
        Err(match may_succeed_later {
            true => NoRoom::ForNow,
            false => NoRoom::Cornered(failed[known..].into()),
        })
    }

    /// Whether a cell of the step is kept for another, whose turn came earlier.
    #[inline]
    pub(super) fn is_kept_from(
        &self,
        agent: AgentIndex,
        step: RouteStep,
        on_behalf_of: AgentIndex,
    ) -> bool {
        let kept = &self.memory.pushes.kept;
        !kept.is_empty() && {
            let (to, class) = (step.destination(self.spot(agent)), self.motion(agent).class);
            let own = class.footprint(self.spot(agent).cell);
            let mut cells = class
                .footprint(to.cell)
                .cells()
                .filter(|&cell| !own.contains(cell));
            cells.any(|cell| {
                kept.get(&Spot { cell, ..to })
                    .is_some_and(|&keeper| keeper != on_behalf_of)
            })
        }
    }

    /// A wide agent needs several to leave, and the first of them would be back before the last is gone.
    fn keep(&mut self, agent: AgentIndex, step: RouteStep, on_behalf_of: AgentIndex) {
        let (to, class) = (step.destination(self.spot(agent)), self.motion(agent).class);
        for cell in class.footprint(to.cell).cells() {
            self.memory
                .pushes
                .kept
                .entry(Spot { cell, ..to })
                .or_insert(on_behalf_of);
        }
    }

    pub(super) fn end_pushing(&mut self) {
        while let Some(agent) = self.memory.pushes.failed.pop() {
            self.change(agent, |solid| {
                solid
                    .flags
                    .remove(SolidFlags::CANNOT_GO_ON | SolidFlags::CANNOT_BE_PUSHED)
            });
        }
        self.memory.pushes.kept.clear();
    }

    fn not_now(&mut self) -> bool {
        self.memory.pushes.may_succeed_later = true;
        false
    }

    /// Returns whether the agent may take the step.
    pub(super) fn clear(&mut self, agent: AgentIndex, step: RouteStep, mut shove: Shove) -> bool {
        if self.is_kept_from(agent, step, shove.first) || self.is_squeeze(agent, step) {
            return self.not_now();
        } else if self.gate_against(agent, step).is_some() {
            return false;
        }
        let (to, class) = (step.destination(self.spot(agent)), self.motion(agent).class);
        let blockers = self.blockers(agent, to);
        shove.is_sure &=
            class.side() == 1 && matches!(step, RouteStep::Walk(way) if !way.is_diagonal());
        if blockers[..] == [shove.first] {
            // A ring, in which all step at once. Two would trade.
            return shove.is_sure && shove.depth > 1;
        }
        let is_fixed = |&other: &AgentIndex| {
            self.solid(other).flags.contains(SolidFlags::IN_HAND)
                || self.bars(shove.first, other)
                || self.are_enemies(agent, other)
        };
        if blockers.iter().any(is_fixed) {
            return false;
        }
        for other in blockers {
            self.make_way(other, (agent, step), shove);
        }
        let is_free = self.is_free(agent, step);
        if !is_free
            && class.side() > 1
            && shove.force == Force::Full
            && self.memory.pushes.may_succeed_later
        {
            self.keep(agent, step, shove.first);
        }
        is_free
    }

    /// The same with no force. A failure says nothing of whether a push could succeed.
    pub(super) fn clear_gently(
        &mut self,
        agent: AgentIndex,
        step: RouteStep,
        shove: Shove,
    ) -> bool {
        let (known, force) = (self.memory.pushes.may_succeed_later, Force::Gentle);
        let is_clear = self.clear(agent, step, Shove { force, ..shove });
        self.memory.pushes.may_succeed_later = known;
        is_clear
    }

    /// Has `other` take a step towards being out of the way of the pusher's.
    fn make_way(&mut self, other: AgentIndex, pusher: (AgentIndex, RouteStep), shove: Shove) {
        // Where those in a queue trade, pushing would only stir it.
        let is_spared = || {
            self.motion(shove.first).class.side() + self.motion(other).class.side() == 2
                && self.ground.is_trading_queue(self.spot(other))
        };
        let is_forced =
            shove.force == Force::Full && self.outranks(shove.first, other) && !is_spared();
        let (force, mark) = match is_forced {
            true => (Force::Full, SolidFlags::CANNOT_BE_PUSHED),
            false => (Force::Gentle, SolidFlags::CANNOT_GO_ON),
        };
        let has_failed = self.solid(other).flags.contains(mark);
        let is_able = self.is_ready(other) && shove.depth < LONGEST_CHAIN;
        if !is_forced || !is_able || has_failed && !self.memory.pushes.has_just_failed(other) {
            self.not_now();
        }
        if !is_able || has_failed {
            return;
        }
        let shove = Shove {
            force,
            depth: shove.depth + 1,
            ..shove
        };
        self.change(other, |solid| solid.flags.insert(SolidFlags::IN_HAND));
        let has_moved = self.step_aside(other, pusher, shove);
        self.change(other, |solid| {
            solid.flags.remove(SolidFlags::IN_HAND);
            solid.flags.set(mark, !has_moved);
        });
        match has_moved {
            // One who is wide may still be in the way, and will take its next step soon.
            true if self.motion(other).class.side() + self.motion(pusher.0).class.side() > 2 => {
                _ = self.not_now()
            }
            true => {}
            false => self.memory.pushes.failed.push(other),
        }
    }

    /// Has one who is moved take its next step no slower than the one who moves it, and only that step.
    pub(super) fn hurry(&mut self, moved: AgentIndex, mover: AgentIndex) {
        let (has_trip, tick_rate, now) = (self.has_trip(moved), self.ground.tick_rate, self.now);
        self.change(moved, |solid| solid.stall(now));
        let (movers, motion) = (self.motion(mover).pace, self.legs(moved).motion);
        if !has_trip {
            motion.flags.remove(MotionFlags::RUNNING);
            motion.pace = motion.speed.pace(false, tick_rate);
        }
        let own = motion.pace;
        motion.pace = own.min(movers);
        self.tread(moved);
        self.legs(moved).motion.pace = own;
        if self.is_due(moved) {
            self.set_due(moved, Due::at(self.now + 1));
        }
    }
}
