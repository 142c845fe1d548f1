//! What an agent does when its goal is crowded, or its way is barred by one whom it may not move.

use super::{
    Solid, SolidFlags,
    detour::DetourQuery,
    floor::flanks,
    traffic::{AgentIndex, MoveChange, Traffic},
};
use crate::{
    action::{Target, intent::Intent, kind_id::KindId},
    movement::MoveArgument,
    tick::due::Due,
};
use bevy_platform::collections::HashMap;
use throng_nav::{Area, Cell, Direction, RouteStep, Spot};

/// How many cells a detour expands: round a few bodies, and round by another door.
const NEAR_DETOUR: u32 = 300;
const FAR_DETOUR: u32 = 20_000;
/// Once the detours of a tick have expanded so many, the others wait.
const DETOUR_BUDGET: u32 = 60_000;
/// How many steps of a route are looked over for those who bar it, and for a place to join it.
const LOOK_OUT: usize = 32;
const FURTHEST_JOIN: usize = 192;
/// How long one waits for a friend who is at work, or for room at a goal.
const PATIENCE_SECONDS: u32 = 3;
/// How long one who was pushed tries to get back.
const RETURN_SECONDS: u32 = 30;

/// The cells on which a move with a range may end.
#[derive(Clone, Copy)]
struct GoalRange {
    /// What the target covers.
    target: Area,
    argument: MoveArgument,
}

/// Whom a detour goes round.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Avoided {
    /// Enemies, and friends who are fixed.
    Immovable,
    /// Also whoever stands or waits.
    Still,
}

impl Traffic<'_, '_> {
    fn goal_range(&self, agent: AgentIndex, trip: &Intent) -> Option<GoalRange> {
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

    fn is_in_range(
        &self,
        agent: AgentIndex,
        cell: Cell,
        GoalRange { target, argument }: GoalRange,
    ) -> bool {
        let (class, map) = (self.motion(agent).class, self.spot(agent).map);
        let (own, nearest) = (class.footprint(cell), target.nearest_to(cell));
        own.distance(target) <= argument.range
            && self
                .ground
                .zones
                .view(map, class)
                .is_some_and(|view| match argument.needs_sight {
                    true => view.grid().line_of_sight(own.nearest_to(nearest), nearest),
                    false => view.is_in_range(cell, nearest, argument.range),
                })
    }

    fn is_avoided(&self, agent: AgentIndex, spot: Spot, avoided: Avoided) -> bool {
        let holder = self
            .floor(spot)
            .and_then(|floor| self.holder(floor.at(spot.cell)));
        holder.filter(|&other| other != agent).is_some_and(|other| {
            let is_still = || self.stands(other) || self.solid(other).waiting_since != 0;
            avoided == Avoided::Still && is_still() || self.bars(agent, other)
        })
    }

    fn is_taken(&self, agent: AgentIndex, spot: Spot, avoided: Avoided) -> bool {
        let mut cells = self.motion(agent).class.footprint(spot.cell).cells();
        cells.any(|cell| self.is_avoided(agent, Spot { cell, ..spot }, avoided))
    }

    /// Deals with one whose way is blocked near its goal, unless pushing on is the better way.
    pub(super) fn settle_near_goal(&mut self, agent: AgentIndex, other: AgentIndex) -> bool {
        let others = self.solid(other);
        let is_queued = others.flags.contains(SolidFlags::QUEUED);
        let (is_last, is_still) = (self.end_within(agent, 1).is_some(), self.stands(other));
        if !is_last && !is_still && !is_queued && self.solid(agent).trip_since != Solid::NO_TRIP {
            return false;
        }
        let Some(trip) = self.trip(agent) else {
            let is_late = self.waited(agent) >= RETURN_SECONDS * self.ground.tick_rate;
            match (is_late || is_last && is_still, is_last) {
                (true, _) => self.halt(agent),
                (false, true) => self.wait(agent, 2),
                (false, false) => return false,
            }
            return true;
        };
        let (goal_range, pause) = (
            self.goal_range(agent, &trip),
            self.ground.tick_rate.div_ceil(2),
        );
        let has_settled = is_still && !self.motion(other).is_awaiting_route();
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
        } else if self.memory.detours.work >= DETOUR_BUDGET {
            self.wait(agent, 1);
            return true;
        } else if goal_range.is_some()
            && self.detour(agent, goal_range, Avoided::Still, NEAR_DETOUR)
        {
            return true;
        }
        let is_patient = trip.kind == KindId::FOLLOW
            || self.waited(agent) < PATIENCE_SECONDS * self.ground.tick_rate;
        let queues = is_patient && !self.are_enemies(agent, other);
        self.change(agent, |solid| solid.flags.set(SolidFlags::QUEUED, queues));
        if queues {
            self.wait(agent, pause);
        }
        queues
    }

    /// Spares one at the back of a crowd from pushing through it to an enemy who holds the way.
    fn look_out_for_enemy(&mut self, agent: AgentIndex) -> bool {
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
        let (waited, pause) = (self.waited(agent), rate.div_ceil(2));
        let is_passing = !self.stands(other) || !self.is_ready(other);
        if is_passing && waited < rate || self.memory.detours.work >= DETOUR_BUDGET {
            return self.wait(agent, self.ticks_until_ready(other).min(pause));
        }
        let goal_range = trip.and_then(|trip| self.goal_range(agent, &trip));
        if self.detour(agent, goal_range, Avoided::Immovable, NEAR_DETOUR) {
            return;
        }
        let is_enemy = self.are_enemies(agent, other);
        if trip.is_some() && !is_enemy && waited < PATIENCE_SECONDS * rate {
            return self.wait(agent, pause.max(waited));
        }
        let has_tried = self.solid(agent).flags.contains(SolidFlags::QUEUED) && !is_enemy;
        if trip.is_some()
            && !has_tried
            && self.detour(agent, goal_range, Avoided::Immovable, FAR_DETOUR)
        {
            return;
        }
        if !is_enemy && trip.is_some_and(|trip| trip.kind == KindId::FOLLOW) {
            self.change(agent, |solid| solid.flags.insert(SolidFlags::QUEUED));
            return self.wait(agent, pause);
        }
        self.give_up(agent, other);
    }

    /// Ends its move, and names the one who blocks it. One who may end short of its goal does so.
    pub(super) fn give_up(&mut self, agent: AgentIndex, other: AgentIndex) {
        let (by, id, is_enemy) = (
            self.entity(other),
            self.id(other),
            self.are_enemies(agent, other),
        );
        let trip = self.trip(agent).filter(|trip| {
            let is_close = MoveArgument::unpack(trip.argument).or_closest
                && self.end_within(agent, 3).is_some();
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

    /// Changes the route to one round those who are avoided, and has the agent take it in the next tick.
    fn detour(
        &mut self,
        agent: AgentIndex,
        goal_range: Option<GoalRange>,
        avoided: Avoided,
        most_cells: u32,
    ) -> bool {
        let (from, class) = (self.spot(agent), self.motion(agent).class);
        let (Some(view), at) = (self.ground.zones.view(from.map, class), |cell| Spot {
            cell,
            ..from
        }) else {
            return false;
        };
        let walks = self
            .motion(agent)
            .route
            .steps()
            .take_while(|step| matches!(step, RouteStep::Walk(_)));
        let spots = self
            .motion(agent)
            .route
            .spots(from)
            .zip(walks)
            .map(|(spot, _)| spot);
        let spots: Vec<_> = spots
            .take(if most_cells > NEAR_DETOUR {
                FURTHEST_JOIN
            } else {
                LOOK_OUT + 8
            })
            .collect();
        let is_taken = |spot| self.is_taken(agent, spot, avoided);
        // Past the last one in the way; a search past the first would often lead back into the crowd.
        let last_taken = spots
            .iter()
            .take(LOOK_OUT)
            .rposition(|&spot| is_taken(spot));
        let clear = last_taken.map_or(1, |last| last + 1).min(spots.len());
        let joins: HashMap<Cell, usize> = (spots.iter().zip(1..).skip(clear))
            .map(|(spot, steps)| (spot.cell, steps))
            .collect();
        let (toward, goals) = match goal_range {
            Some(own @ GoalRange { target, argument }) => {
                let reach = argument.range.saturating_add(class.side().into());
                let around = Area::new(
                    Area::around(target.min, reach).min,
                    Area::around(target.max, reach).max,
                );
                let is_goal = |&cell: &Cell| {
                    view.is_open(cell) && !is_taken(at(cell)) && self.is_in_range(agent, cell, own)
                };
                (
                    target.nearest_to(from.cell),
                    (reach <= 8).then(|| around.cells().filter(is_goal).collect()),
                )
            }
            None if clear == spots.len() => return false,
            None => (spots[clear].cell, Some(vec![spots[clear].cell])),
        };
        let mut detours = std::mem::take(&mut self.memory.detours);
        let is_taken = |cell| self.is_taken(agent, at(cell), avoided);
        let is_pocket = goals.is_some_and(|goals| {
            detours.is_pocket(view, (goals, from.cell), is_taken, most_cells / 5)
        });
        let errand = DetourQuery {
            from: from.cell,
            toward,
            is_goal: |cell| {
                goal_range.map_or_else(
                    || joins.contains_key(&cell),
                    |own| self.is_in_range(agent, cell, own),
                )
            },
            is_barred: |cell: Cell, way: Direction| {
                let is_flanked = || {
                    flanks(cell, way, class)
                        .iter()
                        .all(|&flank| self.is_avoided(agent, at(flank), avoided))
                };
                self.is_taken(agent, at(cell.toward(way, 1)), avoided)
                    || way.is_diagonal() && is_flanked()
            },
            most_cells,
        };
        let found = (!is_pocket).then(|| detours.find(view, errand)).flatten();
        self.memory.detours = detours;
        let Some((end, steps)) = found else {
            return false;
        };
        let replaced = joins
            .get(&end)
            .copied()
            .filter(|_| goal_range.is_none())
            .unwrap_or(LOOK_OUT);
        self.reroute(agent, |route| {
            (0..replaced).for_each(|_| _ = route.pop_step());
            steps
                .iter()
                .for_each(|&way| route.prepend(RouteStep::Walk(way), 1));
            (replaced, steps.len())
        });
        self.set_due(agent, Due::at(self.now + 1));
        true
    }
}
