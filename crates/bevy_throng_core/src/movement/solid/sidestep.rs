//! Stepping round whoever is in the way, which needs only the floor and the agent's own route.

use super::{
    Solid, SolidFlags,
    bend::{Ahead, Bend, could_be_cheap},
    floor::Floor,
};
use crate::{
    agent::Position,
    movement::{
        Motion,
        hits::SHORT,
        motion::MotionFlags,
        walkers::{Ground, Legs},
    },
};
use bevy_ecs::prelude::*;
use throng_nav::{ClassView, Direction, Route, RouteStep, Spot};

// Excess costs, in hundredths of a step.
/// Out and back on diagonals. A step for no more than this still brings the goal nearer.
pub(super) const CHEAP: i32 = 86;
/// Straight out to the side, and back.
pub(super) const SIDEWAYS: i32 = 200;
/// What keeping right is worth. It makes lanes.
const RIGHT_BIAS: i32 = 20;

/// Where a sidestep goes, in eighths of a turn to the right and to the left, and what it may cost.
#[derive(Clone, Copy)]
pub(super) struct Swerve(pub(super) [u8; 2], pub(super) i32);

impl Swerve {
    pub(super) const SLIGHT: Self = Self([1, 7], CHEAP);
    pub(super) const SHARP: Self = Self([2, 6], CHEAP);
    pub(super) const WIDE: Self = Self([2, 6], SIDEWAYS);
}

impl<'a> Ground<'a> {
    /// Whether so many queue for a cell that lanes would carry fewer than trading does, which is allowed.
    #[inline]
    pub(super) fn is_trading_queue(&self, spot: Spot) -> bool {
        self.may_trade && self.layers.is_queued_for(spot)
    }

    /// The front of an agent's route, at the costs that it heeds.
    #[inline]
    pub(super) fn ahead(
        &self,
        view: ClassView<'a>,
        (position, motion, solid): (&Position, &Motion, &Solid),
    ) -> Ahead<'a> {
        let is_steered =
            motion.flags.contains(MotionFlags::STEERED) && !self.is_trading_queue(position.spot);
        let surcharges =
            self.layers
                .surcharges(position, (motion.class, solid.faction), is_steered);
        let is_wary = solid.flags.contains(SolidFlags::DETOURED);
        let bodies = self.floors.get(position.spot.map).filter(|_| is_wary);
        Ahead::new(view, (surcharges, bodies), position.cell(), &motion.route)
    }

    /// Makes the route begin with a step to a free cell beside its next, if there is one that will do.
    pub(super) fn sidestep(
        &mut self,
        agent: Entity,
        legs: &mut Legs,
        floor: &Floor,
        swerve: Swerve,
    ) -> Option<Direction> {
        let (from, class, Swerve(turns, allowance)) =
            (legs.position.spot, legs.motion.class, swerve);
        let (RouteStep::Walk(heading), (view, _)) = (
            legs.motion.route.next_step()?,
            self.surface(from.map, class)?,
        ) else {
            return None;
        };
        let ways = turns.map(|turn| {
            let way = heading.turned(turn);
            let is_free = floor.has_room(agent, from.cell.toward(way, 1), class)
                && view.can_step(from.cell, way)
                && !floor.is_squeeze(from.cell, way, class, self.tick()) && self.gate_against(legs, RouteStep::Walk(way)).is_none()
                // A slight one always could.
                && (turn % 2 == 1 || could_be_cheap(view, (from.cell, &legs.motion.route), way, allowance));
            is_free.then_some(way)
        });
        ways[0].or(ways[1])?;
        let ahead = self.ahead(view, (legs.position, legs.motion, legs.solid.as_deref()?));
        let avoided = [from.cell, from.cell.toward(heading, 1)];
        let bend = |way: Option<Direction>| {
            ahead
                .bend(way?, &avoided)
                .filter(|bend| bend.excess <= allowance)
        };
        let best = match bend(ways[0]) {
            Some(right) if right.excess <= RIGHT_BIAS => right,
            Some(right) => bend(ways[1])
                .filter(|left| left.excess + RIGHT_BIAS < right.excess)
                .unwrap_or(right),
            None => bend(ways[1])?,
        };
        self.scratch.solids.sidesteps += 1;
        self.bend(agent, legs, best);
        Some(best.direction)
    }

    #[inline]
    pub(super) fn bend(&mut self, agent: Entity, legs: &mut Legs, bend: Bend) {
        self.reroute(agent, legs, |route| bend.apply(route));
    }

    /// Changes the front of a route. `edit` returns how many steps it has taken off and put on.
    #[inline]
    pub(super) fn reroute(
        &mut self,
        agent: Entity,
        legs: &mut Legs,
        edit: impl FnOnce(&mut Route) -> (usize, usize),
    ) {
        let route = &mut legs.motion.route;
        let Some(solid) = &mut legs.solid else {
            edit(route);
            return self.scratch.routes.note(agent, route);
        };
        let was_short = route.is_walk_within(SHORT);
        let (removed, added) = edit(route);
        solid.steps_lost = (usize::from(solid.steps_lost) + added)
            .saturating_sub(removed)
            .min(u16::MAX.into()) as u16;
        let strayed = usize::from(solid.strayed).saturating_sub(removed) + added;
        // An edit finds what lies within a short walk by the agent's position.
        let is_lost = strayed >= SHORT.into() || was_short && !route.is_walk_within(SHORT);
        solid.strayed = if is_lost { 0 } else { strayed as u8 };
        self.scratch.routes.long.extend(is_lost.then_some(agent));
    }
}
