//! The one search core: the direct route if it is clear, and otherwise A* over jump points.

mod direct;
mod estimate;
mod expand;
mod frontier;
mod reach;

use crate::{Area, MapId, Maps, MoveClass, Route, RouteError, RouteQuery, RouteStep};
use estimate::Estimate;
use expand::Expansion;
use frontier::{Arrival, Frontier};
use std::task::Poll;

// 577 / 408 is √2 to within 1.5 parts in a million. Integers give every platform the same route.
const STRAIGHT: u64 = 408;
const DIAGONAL: u64 = 577;

/// What a [`Searcher`] has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchStats {
    /// Routes that needed no search.
    pub direct: u64,
    /// Searches begun.
    pub searched: u64,
    /// Cells taken from the open list.
    pub expanded: u64,
    /// Effort, in units of about one cell looked at. It is the same on every machine.
    pub work: u64,
}

/// Finds cheapest routes. Keep one per thread: it reuses its buffers, whose size follows the
/// largest search and not the map.
#[derive(Default)]
pub struct Searcher {
    frontier: Frontier,
    estimate: Estimate,
    class: MoveClass,
    stats: SearchStats,
}

impl Searcher {
    /// Finds a route at once and writes it over `route`, which is empty after an error.
    #[inline]
    pub fn find(
        &mut self,
        maps: &impl Maps,
        query: &RouteQuery,
        route: &mut Route,
    ) -> Result<(), RouteError> {
        match self.start(maps, query, u64::MAX, route) {
            Poll::Ready(result) => result,
            Poll::Pending => Err(RouteError::Unreachable),
        }
    }

    /// Like [`find`](Self::find), but pauses once it has done `budget` units of work.
    #[inline]
    pub fn start(
        &mut self,
        maps: &impl Maps,
        query: &RouteQuery,
        budget: u64,
        route: &mut Route,
    ) -> Poll<Result<(), RouteError>> {
        route.clear();
        self.frontier.clear();
        let RouteQuery { from, goal, class } = query;
        let grid = maps.grid(from.map).ok_or(RouteError::NoSuchMap)?;
        let view = grid.view(*class).ok_or(RouteError::NoSuchClass)?;
        if !grid.size().contains(from.cell) {
            return Poll::Ready(Err(RouteError::StartOffMap));
        }
        if let [cell] = goal.cells[..]
            && goal
                .map
                .is_none_or(|map| map == from.map && grid.portals().next().is_none())
        {
            let end = Area::around(cell, goal.range).nearest_to(from.cell);
            self.stats.work += u64::from(from.cell.distance(end).min(64)) + 1;
            if direct::find(view, from.cell, end, route) {
                self.stats.direct += 1;
                return Poll::Ready(Ok(()));
            }
        }
        if !view.is_open(from.cell) {
            return Poll::Ready(Err(RouteError::StartClosed));
        }
        self.begin(maps, query)?;
        self.resume(maps, budget, route)
    }

    /// Goes on with a paused search for another `budget` units of work. However it is sliced, a
    /// search gives the same route. After an edit, start again: the result would be stale.
    pub fn resume(
        &mut self,
        maps: &impl Maps,
        budget: u64,
        route: &mut Route,
    ) -> Poll<Result<(), RouteError>> {
        route.clear();
        let limit = self.stats.work.saturating_add(budget);
        let mut current: Option<(MapId, _)> = None;
        while self.stats.work < limit {
            let (id, node) = self.frontier.pop().ok_or(RouteError::Unreachable)?;
            self.stats.expanded += 1;
            if self.estimate.is_goal(node.spot) {
                self.write_route(id, route);
                return Poll::Ready(Ok(()));
            }
            let map = node.spot.map;
            let view = match current {
                Some((known, view)) if known == map => view,
                _ => maps
                    .grid(map)
                    .and_then(|grid| grid.view(self.class))
                    .ok_or(RouteError::NoSuchMap)?,
            };
            current = Some((map, view));
            if !view.layer.size.contains(node.spot.cell) {
                return Poll::Ready(Err(RouteError::StartOffMap));
            }
            let mut expansion = Expansion::new(view, &self.estimate, &mut self.frontier, id, node);
            expansion.run(maps, self.class);
            self.stats.work += expansion.work() * self.estimate.effort(map);
        }
        Poll::Pending
    }

    /// Totals since the searcher was made.
    #[inline]
    pub fn stats(&self) -> SearchStats {
        self.stats
    }

    fn begin(&mut self, maps: &impl Maps, query: &RouteQuery) -> Result<(), RouteError> {
        let map = query.goal.map.unwrap_or(query.from.map);
        self.estimate.goals.clear();
        let goals = &mut self.estimate.goals;
        reach::reachable_goals(maps, query, map, goals, &mut self.stats.work)?;
        self.estimate.prepare(maps, query, map);
        self.class = query.class;
        self.stats.searched += 1;
        let estimate = self.estimate.cost_from(query.from);
        self.frontier.restart(query.from, estimate);
        Ok(())
    }

    fn write_route(&self, goal: u32, route: &mut Route) {
        let mut node = self.frontier.node(goal);
        loop {
            let parent = self.frontier.node(node.parent);
            match node.arrival {
                Arrival::Start => return,
                Arrival::Link => route.prepend(RouteStep::Link(node.spot.cell), 1),
                Arrival::Portal => route.prepend(RouteStep::Portal(node.spot), 1),
                Arrival::Walk(_) => {
                    let legs = direct::octile_legs(parent.spot.cell, node.spot.cell);
                    direct::write_legs(legs, route);
                }
            }
            node = parent;
        }
    }
}
