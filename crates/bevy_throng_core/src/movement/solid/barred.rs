//! What an agent does when its way is barred by one whom it may not move.

use super::{
    SolidFlags,
    conflicts::{AgentIndex, ConflictPass, MoveChange},
    detour::{Avoided, FAR_DETOUR, LOOK_OUT, NEAR_DETOUR, WORKER_DETOUR},
    stance::Stance,
};
use crate::{
    action::{Target, kind_id::KindId},
    movement::{Gateway, MoveArgument},
};

/// How long one waits for a friend who is at work, or for room at a goal.
pub(super) const PATIENCE_SECONDS: u32 = 3;

impl ConflictPass<'_, '_> {
    /// Spares one at the back of a crowd from pushing through it to an enemy who holds the way.
    pub(super) fn look_out_for_enemy(&mut self, agent: AgentIndex) -> bool {
        if !self.enmity.has_enemies(self.solid(agent).faction) {
            return false;
        }
        let spots = self
            .motion(agent)
            .route
            .spots(self.spot(agent))
            .take(LOOK_OUT);
        let mut holders = spots.filter_map(|spot| self.holder(self.floor(spot)?.at(spot.cell)));
        let enemy = holders.find(|&other| self.are_enemies(agent, other) && self.stands(other));
        drop(holders);
        enemy
            .inspect(|&enemy| self.go_round(agent, enemy))
            .is_some()
    }

    /// Finds a way round an enemy or a fixed friend, waits for one, or ends the move.
    pub(super) fn go_round(&mut self, agent: AgentIndex, other: AgentIndex) {
        let (trip, rate) = (self.trip(agent), self.ground.tick_rate);
        let (waited, pause) = (self.stalled(agent), rate.div_ceil(2));
        let is_passing = !self.stands(other) || !self.is_ready(other);
        if is_passing && waited < rate {
            return self.wait(agent, self.ticks_until_ready(other).min(pause));
        }
        let goal_range = trip.and_then(|trip| self.goal_range(agent, &trip));
        let is_enemy = self.are_enemies(agent, other);
        let is_patient = !is_enemy && waited < PATIENCE_SECONDS * rate;
        let may_go_far = trip.is_some()
            && !is_patient
            && (is_enemy || !self.solid(agent).flags.contains(SolidFlags::QUEUED));
        let shared = (may_go_far && goal_range.is_none())
            .then(|| self.share_far_detour(agent))
            .flatten();
        if shared.is_none() && self.memory.detours.is_spent() {
            return self.wait(agent, 1);
        } else if shared == Some(true)
            || self.detour(agent, goal_range, Avoided::Immovable, NEAR_DETOUR)
        {
            return;
        } else if trip.is_some() && is_patient {
            return self.wait(agent, pause);
        }
        let is_at_work = !is_enemy && self.stance(other) == Stance::AtWork;
        let most_cells = if is_at_work {
            WORKER_DETOUR
        } else {
            FAR_DETOUR
        };
        if may_go_far
            && (shared.is_none() && self.detour(agent, goal_range, Avoided::Immovable, most_cells)
                || !is_at_work && self.take_other_crossing(agent, goal_range))
        {
            return;
        }
        // One who works at the goal itself has the better right to it.
        let is_past = self.motion(agent).route.steps().nth(1).is_some()
            && goal_range
                .is_none_or(|range| !self.is_in_range(agent, self.spot(other).cell, range));
        let has_room_within = || {
            self.deep_range(agent).is_some_and(|range| {
                self.free_cells(agent, range, Avoided::Still)
                    .is_none_or(|cells| !cells.is_empty())
            })
        };
        if is_at_work && trip.is_some() && (is_past || has_room_within()) {
            self.change(agent, |solid| solid.flags.insert(SolidFlags::INSISTS));
            self.wait(agent, 1);
        } else if !is_enemy && trip.is_some_and(|trip| trip.kind == KindId::FOLLOW) {
            self.change(agent, |solid| solid.flags.insert(SolidFlags::QUEUED));
            self.wait(agent, pause);
        } else {
            self.give_up(agent, other);
        }
    }

    /// The same for an enemy's gate, and for one who need not be solid.
    pub(super) fn go_round_gate(&mut self, agent: AgentIndex, gate: Gateway) {
        let trip = self.trip(agent);
        let goal_range = trip.and_then(|trip| self.goal_range(agent, &trip));
        let shared = goal_range
            .is_none()
            .then(|| self.share_far_detour(agent))
            .flatten();
        if shared.is_none() && self.memory.detours.is_spent() {
            return self.wait(agent, 1);
        }
        let mut finds = |most_cells| self.detour(agent, goal_range, Avoided::Immovable, most_cells);
        if shared.unwrap_or_else(|| finds(NEAR_DETOUR) || trip.is_some() && finds(FAR_DETOUR))
            || trip.is_some() && self.take_other_crossing(agent, goal_range)
        {
            return;
        }
        let (by, id) = gate.keeper;
        let blocked = (
            self.entity(agent),
            MoveChange::Blocked {
                by,
                id,
                is_enemy: true,
            },
        );
        self.memory.move_changes.extend(trip.map(|_| blocked));
        self.halt(agent);
    }

    /// Ends its move, and names the one who blocks it. One who may end short of its goal does so.
    pub(super) fn give_up(&mut self, agent: AgentIndex, other: AgentIndex) {
        let (by, id, is_enemy) = (
            self.entity(other),
            self.id(other),
            self.are_enemies(agent, other),
        );
        // One whom its own formation keeps from its place stands with the others.
        let is_comrade = self.are_comrades(agent, other);
        let trip = self.trip(agent).filter(|trip| {
            let is_close = MoveArgument::unpack(trip.argument).or_closest
                && self
                    .end_within(agent, if is_comrade { LOOK_OUT } else { 3 })
                    .is_some();
            let is_for_other = trip.target() == Some(Target::Agent(by));
            is_enemy && !is_for_other || !is_close && (is_enemy || trip.kind != KindId::FOLLOW)
        });
        match (trip, self.trip(agent)) {
            (Some(_), _) => self
                .memory
                .move_changes
                .push((self.entity(agent), MoveChange::Blocked { by, id, is_enemy })),
            (None, Some(follow)) if follow.kind == KindId::FOLLOW => {
                return self.wait(agent, self.ground.tick_rate);
            }
            (None, _) => {}
        }
        self.halt(agent);
    }
}
