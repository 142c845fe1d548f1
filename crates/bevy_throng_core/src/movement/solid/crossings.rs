//! A way round by other stairs or another portal, for one who has none on its own level.

use super::{
    conflicts::{AgentIndex, ConflictPass},
    detour::{Avoided, GoalRange, LOOK_OUT},
};
use bevy_platform::collections::{HashMap, hash_map::Entry};
use std::{cmp::Reverse, collections::BinaryHeap};
use throng_nav::{Direction, Route, RouteStep, Spot};

/// How many cells one search expands. Once those of a tick have expanded so many, the others wait.
const MOST_CELLS: u32 = 16_000;

impl ConflictPass<'_, '_> {
    /// Returns whether the agent has got such a way, or waits for its turn to look for one.
    pub(super) fn take_other_crossing(
        &mut self,
        agent: AgentIndex,
        goal_range: Option<GoalRange>,
    ) -> bool {
        let (from, motion) = (self.spot(agent), self.motion(agent));
        // A move that has not left its zone so far may not be allowed to.
        let takes_portals = motion
            .route
            .steps()
            .any(|step| matches!(step, RouteStep::Portal(_)));
        let view = self.ground.zones.view(from.map, motion.class);
        if !takes_portals && view.is_none_or(|view| view.grid().links().next().is_none()) {
            return false;
        } else if self.memory.detours.crossing_work >= MOST_CELLS {
            self.wait(agent, 1);
            return true;
        }
        // The spots of its route past those who bar it, each with the steps to it.
        let (mut joins, mut length) = (HashMap::new(), 0);
        for spot in motion.route.spots(from) {
            length += 1;
            match self.is_taken(agent, spot, Avoided::Immovable) {
                true if length <= LOOK_OUT => joins.clear(),
                false if length > 1 => _ = joins.insert(spot, length),
                _ => {}
            }
        }
        let end = motion.route.end(from);
        let replaced_by = |spot: Spot| {
            let is_in_range =
                |range| spot.map == end.map && self.is_in_range(agent, spot.cell, range);
            goal_range
                .filter(|&range| is_in_range(range))
                .map(|_| length)
                .or(joins.get(&spot).copied())
        };
        let most_cells = if joins.is_empty() && goal_range.is_none() {
            0
        } else {
            MOST_CELLS
        };
        let (found, work) = self.spread(agent, (takes_portals, most_cells), replaced_by);
        self.memory.detours.crossing_work += work;
        found
            .map(|(way, replaced)| self.take_detour(agent, &way, replaced))
            .is_some()
    }

    /// The cheapest way to a spot for which `accept` has a value, and the cells that were expanded.
    fn spread<T>(
        &self,
        agent: AgentIndex,
        (takes_portals, most_cells): (bool, u32),
        accept: impl Fn(Spot) -> Option<T>,
    ) -> (Option<(Route, T)>, u32) {
        let (from, class) = (self.spot(agent), self.motion(agent).class);
        let mut reached =
            HashMap::<Spot, (u32, Option<(Spot, RouteStep)>)>::from([(from, (0, None))]);
        let (mut open, mut work) = (BinaryHeap::from([Reverse((0, from))]), 0);
        while let Some(Reverse((cost, at))) = open.pop().filter(|_| work < most_cells) {
            let Some(view) = self
                .ground
                .zones
                .view(at.map, class)
                .filter(|_| reached[&at].0 == cost)
            else {
                continue;
            };
            if let Some(value) = accept(at).filter(|_| at != from) {
                let mut way = Route::default();
                let last_first =
                    std::iter::successors(reached[&at].1, |(before, _)| reached[before].1);
                last_first.for_each(|(_, step)| way.prepend(step, 1));
                return (Some((way, value)), work);
            }
            work += 1;
            let is_barred =
                |step: RouteStep| self.is_taken(agent, step.destination(at), Avoided::Immovable);
            let is_flanked = |way: Direction| {
                way.is_diagonal()
                    && [1, 7]
                        .iter()
                        .all(|&turn| is_barred(RouteStep::Walk(way.turned(turn))))
            };
            let walks = Direction::ALL
                .into_iter()
                .filter(|&way| view.can_step(at.cell, way) && !is_flanked(way));
            let links = view
                .grid()
                .links_from(at.cell)
                .iter()
                .map(|&far| RouteStep::Link(far));
            let portal = view
                .grid()
                .portal(at.cell)
                .filter(|_| takes_portals)
                .map(RouteStep::Portal);
            let crossings = links
                .chain(portal)
                .filter(|step| step.is_legal(self.ground.zones.atlas(), class, at));
            for step in walks
                .map(RouteStep::Walk)
                .chain(crossings)
                .filter(|&step| !is_barred(step))
            {
                let to = step.destination(at);
                let more = match step {
                    RouteStep::Walk(way) => view.steer_cost(way, to.cell),
                    _ => view.steer_cost(Direction::East, at.cell),
                };
                let known = match reached.entry(to) {
                    Entry::Occupied(known) if known.get().0 <= cost + more => continue,
                    known => known,
                };
                known.insert((cost + more, Some((at, step))));
                open.push(Reverse((cost + more, to)));
            }
        }
        (None, work)
    }
}
