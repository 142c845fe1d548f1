//! A few friends whom no push can part, since a wide one has to go first and others must back off for it. They solve
//! that as a [puzzle](super::puzzle), and then step by turns.

use super::{
    Solid,
    conflicts::{AgentIndex, ConflictPass},
    puzzle::{self, MOST_BODIES, Slide},
};
use crate::{movement::steering::layers::walking_steps, tick::due::Due};
use bevy_ecs::prelude::*;
use smallvec::SmallVec;
use std::collections::VecDeque;
use throng_nav::{Area, Cell, Direction, RouteStep, Spot};

/// One who comes no nearer looks for a knot after each so many seconds.
const KNOT_SECONDS: u32 = 5;
/// Those within so many cells belong to it, and none is moved further off than the second.
const MEMBER_RANGE: u16 = 5;
const ROOM_RANGE: u16 = 12;
/// How far along its route the first of them has to get.
const STEPS_THROUGH: usize = 10;
/// A turn that cannot be taken for so long ends it.
const TURN_SECONDS: u32 = 3;
/// So many steps of a route are looked over for a loop.
const LONGEST_LOOP: usize = 256;
/// A layout costs about as much as so many cells of a detour.
const WORK_PER_LAYOUT: usize = 4;

/// Those that are being undone, the oldest first.
#[derive(Resource, Default)]
pub(super) struct Knots(pub(super) Vec<Knot>);

pub(super) struct Knot {
    /// Each with where it should be. The first is the one who is to get through.
    pub(super) members: Vec<(Entity, Cell)>,
    pub(super) slides: VecDeque<Slide>,
    /// For how many ticks the next turn has been put off.
    pub(super) delay: u32,
}

type Members = SmallVec<[AgentIndex; MOST_BODIES]>;

impl ConflictPass<'_, '_> {
    /// For one whose step is blocked. Returns whether that is dealt with.
    pub(super) fn look_for_knot(&mut self, agent: AgentIndex) -> bool {
        let (stalled, rate) = (self.stalled(agent), self.ground.tick_rate);
        let is_time =
            stalled >= KNOT_SECONDS * rate && (stalled / rate).is_multiple_of(KNOT_SECONDS);
        let members = (is_time && self.is_on_a_move(agent) && !self.memory.detours.is_spent())
            .then(|| self.knot_around(agent));
        let Some(members) = members.flatten() else {
            return false;
        };
        let (slides, layouts) = self.solve(&members);
        self.memory
            .detours
            .charge((layouts * WORK_PER_LAYOUT) as u32);
        let Some(slides) = slides else {
            self.wait(agent, rate - stalled % rate);
            return true;
        };
        // Those who only stand by are left alone.
        let takes_part = |&body: &u8| {
            slides.iter().any(|own| own.0 == body) || !self.stands(members[usize::from(body)])
        };
        let kept = Vec::from_iter((0..members.len() as u8).filter(takes_part));
        let place = |body| kept.partition_point(|&other| other < body) as u8;
        let members = Members::from_iter(kept.iter().map(|&body| members[usize::from(body)]));
        self.knots.0.push(Knot {
            members: Vec::from_iter(
                members
                    .iter()
                    .map(|&one| (self.entity(one), self.spot(one).cell)),
            ),
            slides: slides
                .into_iter()
                .map(|(body, way)| (place(body), way))
                .collect(),
            delay: 0,
        });
        self.hold_back(&members);
        true
    }

    /// The agent and those near it who may be moved, if they are few and one of them is wide.
    fn knot_around(&self, agent: AgentIndex) -> Option<Members> {
        let (at, mut members) = (self.spot(agent), Members::from_elem(agent, 1));
        let floor = self.floor(at)?;
        for cell in self
            .motion(agent)
            .class
            .footprint(at.cell)
            .widened(MEMBER_RANGE)
            .cells()
        {
            if let Some(other) = self.holder(floor.at(cell))
                && !members.contains(&other)
                && !self.bars(agent, other)
            {
                (members.len() < MOST_BODIES).then_some(())?;
                members.push(other);
            }
        }
        let is_knotted = |&one: &AgentIndex| {
            let mut all = self.knots.0.iter().flat_map(|knot| &knot.members);
            all.any(|member| member.0 == self.entity(one))
        };
        let has_wide = members.iter().any(|&one| self.motion(one).class.side() > 1);
        (members.len() > 1 && has_wide && !members.iter().any(is_knotted)).then_some(members)
    }

    fn solve(&self, members: &[AgentIndex]) -> (Option<VecDeque<Slide>>, usize) {
        let (first, from) = (members[0], self.spot(members[0]));
        let room = Area::around(from.cell, ROOM_RANGE);
        let is_free = |one: AgentIndex, cell| {
            let mut cells = self.motion(one).class.footprint(cell).cells();
            let holder = |cell| self.holder(self.floor(from)?.at(cell));
            cells.all(|cell| holder(cell).is_none_or(|other| members.contains(&other)))
        };
        let can_step = |body: usize, cell: Cell, way: Direction| {
            let (one, to, gates) = (
                members[body],
                cell.toward(way, 1),
                &self.ground.layers.gates,
            );
            let view = self.ground.zones.view(from.map, self.motion(one).class);
            view.is_some_and(|view| view.can_step(cell, way))
                && room.contains(to)
                && is_free(one, to)
                && (gates.is_empty()
                    || gates
                        .at(Spot { cell: to, ..from }, self.passer(one))
                        .is_none())
        };
        let ahead = walking_steps(&self.motion(first).route).take(STEPS_THROUGH);
        let ahead = ahead.scan(from.cell, |at, way| {
            *at = at.toward(way, 1);
            Some(*at)
        });
        let beyond = ahead
            .filter(|&cell| cell != from.cell && is_free(first, cell))
            .last();
        let range = self
            .trip(first)
            .and_then(|trip| self.goal_range(first, &trip));
        let is_goal = |cell| {
            Some(cell) == beyond || range.is_some_and(|range| self.is_in_range(first, cell, range))
        };
        let bodies = Vec::from_iter(
            members
                .iter()
                .map(|&one| (self.spot(one).cell, self.motion(one).class)),
        );
        puzzle::solve(&bodies, can_step, is_goal)
    }

    /// Keeps them from stepping of their own accord in the next tick.
    fn hold_back(&mut self, members: &[AgentIndex]) {
        for &one in members {
            if !self.stands(one) {
                let ticks = self.ticks_until_ready(one).clamp(2, Due::SPOKES - 1);
                self.set_due(one, Due::at(self.now + ticks));
            }
        }
    }

    pub(super) fn undo_knots(&mut self) {
        let mut knots = std::mem::take(&mut self.knots.0);
        knots.retain_mut(|knot| self.take_turns(knot).is_some());
        self.knots.0 = knots;
    }

    /// `None` once it is over, for better or worse.
    fn take_turns(&mut self, knot: &mut Knot) -> Option<()> {
        let members = knot.members.iter().map(|&(agent, cell)| {
            let is_there =
                |&one: &AgentIndex| self.motion(one).is_solid() && self.spot(one).cell == cell;
            self.index_of(agent).filter(is_there)
        });
        let members = members.collect::<Option<Members>>()?;
        let first = *members.first().filter(|&&first| self.is_on_a_move(first))?;
        members
            .iter()
            .all(|&one| one == first || !self.bars(first, one))
            .then_some(())?;
        while let Some(&(body, way)) = knot.slides.front() {
            let (one, step) = (*members.get(usize::from(body))?, RouteStep::Walk(way));
            let (at, class) = (self.spot(one), self.motion(one).class);
            step.is_legal(self.ground.zones.atlas(), class, at)
                .then_some(())?;
            if !self.is_ready(one) || !self.is_free(one, step) {
                knot.delay += u32::from(self.is_ready(one));
                self.hold_back(&members);
                return (knot.delay < TURN_SECONDS * self.ground.tick_rate).then_some(());
            }
            // Its route leads back, so that it is whole however the knot ends.
            if self.motion(one).route.next_step() != Some(step) {
                self.reroute(one, |route| {
                    route.prepend(RouteStep::Walk(way.turned(4)), 1);
                    route.prepend(step, 1);
                    (0, 2)
                });
            }
            self.hurry(one, first);
            (knot.members[usize::from(body)].1, knot.delay) = (self.spot(one).cell, 0);
            knot.slides.pop_front();
        }
        members
            .into_iter()
            .for_each(|one| self.go_on_from_here(one));
        self.change(first, Solid::take_place);
        None
    }

    fn go_on_from_here(&mut self, agent: AgentIndex) {
        let at = self.spot(agent);
        let range = self
            .trip(agent)
            .and_then(|trip| self.goal_range(agent, &trip));
        if !self.is_on_a_move(agent) && self.trip(agent).is_none()
            || range.is_some_and(|range| self.is_in_range(agent, at.cell, range))
        {
            return self.halt(agent);
        }
        let spots = self.motion(agent).route.spots(at).zip(1..=LONGEST_LOOP);
        let lap = spots
            .filter(|own| own.0 == at)
            .last()
            .map_or(0, |own| own.1);
        self.reroute(agent, |route| {
            (0..lap).for_each(|_| _ = route.pop_step());
            (lap, 0)
        });
        self.change(agent, Solid::stop_waiting);
    }
}
