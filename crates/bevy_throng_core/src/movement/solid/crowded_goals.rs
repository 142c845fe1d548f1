//! What an agent does when others are at its goal, or are coming there.

use super::{
    SolidFlags,
    barred::PATIENCE_SECONDS,
    conflicts::{AgentIndex, ConflictPass},
    detour::{Avoided, GoalRange, LOOK_OUT, NEAR_DETOUR},
};
use crate::{
    action::{Target, intent::Intent, kind_id::KindId},
    movement::MoveArgument,
};
use throng_nav::Area;

impl ConflictPass<'_, '_> {
    pub(super) fn goal_range(&self, agent: AgentIndex, trip: &Intent) -> Option<GoalRange> {
        let (mut argument, own) = (MoveArgument::unpack(trip.argument), self.spot(agent));
        let mut target = Area::around(trip.cell()?, 0);
        if let Some(Target::Agent(other)) = trip.target() {
            argument.range = argument.range.max(1);
            (trip.aim.map == own.map).then_some(())?;
            if let Some(other) = self
                .index_of(other)
                .filter(|&other| self.spot(other).map == own.map)
            {
                target = self.motion(other).class.footprint(self.spot(other).cell);
            }
        }
        let is_near =
            self.end_within(agent, LOOK_OUT).is_some() && target.min.level == own.cell.level;
        (argument.range > 0 && is_near).then_some(GoalRange { target, argument })
    }

    /// Its goal, if that is near and has room for several rows.
    pub(super) fn deep_range(&self, agent: AgentIndex) -> Option<GoalRange> {
        self.goal_range(
            agent,
            &self
                .trip(agent)
                .filter(|trip| MoveArgument::unpack(trip.argument).range > 1)?,
        )
    }

    /// Deals with one whose way is blocked near its goal, unless pushing on is the better way.
    pub(super) fn settle_near_goal(&mut self, agent: AgentIndex, other: AgentIndex) -> bool {
        let others = self.solid(other);
        let is_queued = others.flags.contains(SolidFlags::QUEUED);
        let (is_last, is_still) = (self.end_within(agent, 1).is_some(), self.stands(other));
        if !is_last && !is_still && !is_queued && self.has_trip(agent) {
            return false;
        }
        let Some(trip) = self.trip(agent) else {
            // Somebody else has settled where it stood.
            if is_last && is_still {
                self.halt(agent);
            }
            return is_last && is_still;
        };
        let (goal_range, pause) = (
            self.goal_range(agent, &trip),
            self.ground.tick_rate.div_ceil(2),
        );
        let has_settled = is_still && self.motion(other).has_whole_route();
        if goal_range
            .is_some_and(|goal_range| self.is_in_range(agent, self.spot(agent).cell, goal_range))
            || is_last && has_settled && MoveArgument::unpack(trip.argument).or_closest
        {
            self.halt(agent);
            return true;
        }
        let is_there = is_still
            && goal_range.is_some_and(|own| self.is_in_range(agent, self.spot(other).cell, own));
        let is_behind = is_queued
            && self
                .trip(other)
                .is_some_and(|others| others.target() == trip.target());
        if !is_there && !is_behind {
            return is_still && self.look_out_for_enemy(agent);
        } else if self.memory.detours.is_spent() {
            self.wait(agent, 1);
            return true;
        } else if goal_range.is_some()
            && self.detour(agent, goal_range, Avoided::Still, NEAR_DETOUR)
        {
            return true;
        }
        let is_patient = trip.kind == KindId::FOLLOW
            || self.stalled(agent) < PATIENCE_SECONDS * self.ground.tick_rate;
        let queues = is_patient && !self.are_enemies(agent, other);
        self.change(agent, |solid| solid.flags.set(SolidFlags::QUEUED, queues));
        if queues {
            self.wait(agent, pause);
        }
        queues
    }
}
