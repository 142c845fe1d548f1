//! The one search core: the direct route if nothing can beat it, and otherwise A*, over jump points
//! where ground is even and over tiles of cells where costs keep changing.

mod direct;
mod estimate;
mod expand;
mod field;
mod flood;
mod frontier;
mod goals;
mod plain_ground;
mod pricing;
mod reach;
mod ways;

use crate::{
    Area, ClassView, MapId, Maps, MoveClass, Route, RouteError, RouteQuery, RouteStep, Spot,
    layer::{Blocks, COST_CHANGES},
};
pub(crate) use direct::{has_clear_legs, legs};
use estimate::Estimate;
use expand::Expansion;
pub use field::{Field, GoalField};
use flood::Flood;
use frontier::{Arrival, Frontier};
use plain_ground::PlainGround;
use std::task::Poll;
pub(crate) use ways::links;

// 577 / 408 is √2 to within 1.5 parts in a million. Integers give every platform the same route.
pub(crate) const STRAIGHT: u64 = 408;
pub(crate) const DIAGONAL: u64 = 577;

/// Larger buffers are given back when their search ends.
const MOST_BYTES_KEPT: usize = 12 << 20;
/// A flood is the quicker where costs change in more than one block of so many.
const BLOCKS_PER_MIXED: u64 = 12;
/// A flood covers about so many cells while a jump search expands one where costs change.
const CELLS_PER_JUNCTION: u64 = 32;

/// What a [`Searcher`] has done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SearchStats {
    /// Routes that needed no search.
    pub direct: u64,
    /// Searches begun.
    pub searched: u64,
    /// Entries taken from the open list: cells, or tiles of 8 × 8 where costs keep changing.
    pub expanded: u64,
    /// Effort, in units of about one cell looked at. It is the same on every machine.
    pub work: u64,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Idle,
    /// The ground is yet to be looked at, which a search with no budget must not pay for.
    Choosing,
    /// Gives way to a flood after so many more cells at which costs change.
    Jumping {
        patience: u64,
    },
    Flooding,
}

/// Finds cheapest routes. Keep one per thread: it reuses its buffers, whose size follows the
/// search and not the map. It keeps a few megabytes at most between searches.
#[derive(Default)]
pub struct Searcher {
    stage: Stage,
    frontier: Frontier,
    flood: Flood,
    estimate: Estimate,
    from: Spot,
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
        if !matches!(self.stage, Stage::Idle) {
            self.end();
        }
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
            let area = view.range_box(cell, goal.range);
            let end = area.nearest_to(from.cell);
            if view.is_plainly_in_range(end, cell, goal.range, goal.needs_sight)
                && direct::find(view, from.cell, area, &mut self.stats.work, route)
            {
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
        while self.stats.work < limit {
            let has_arrived = match self.stage {
                Stage::Idle => Err(RouteError::Unreachable),
                Stage::Choosing => self.choose(maps).map(|()| false),
                Stage::Jumping { patience } => self.jump(maps, patience, limit, route),
                Stage::Flooding => self.flood(maps, limit, route),
            };
            if has_arrived != Ok(false) {
                self.end();
                return Poll::Ready(has_arrived.map(drop).inspect_err(|_| route.clear()));
            }
        }
        Poll::Pending
    }

    /// Bytes held in buffers.
    pub fn memory(&self) -> usize {
        self.frontier.memory() + self.flood.memory()
    }

    /// Totals since the searcher was made.
    #[inline]
    pub fn stats(&self) -> SearchStats {
        self.stats
    }

    fn begin(&mut self, maps: &impl Maps, query: &RouteQuery) -> Result<(), RouteError> {
        let map = query.goal.map.unwrap_or(query.from.map);
        self.estimate.goals.clear();
        let areas = &mut self.estimate.goals;
        goals::reachable(maps, query, map, areas, &mut self.stats.work)?;
        let layer = view_of(maps, map, query.class)?.layer;
        (self.estimate).prepare(maps, map, layer, query.goal.map.is_some());
        (self.from, self.class, self.stage) = (query.from, query.class, Stage::Choosing);
        self.stats.searched += 1;
        Ok(())
    }

    fn end(&mut self) {
        self.stage = Stage::Idle;
        if self.frontier.memory() > MOST_BYTES_KEPT {
            self.frontier = Frontier::default();
        }
        if self.flood.memory() > MOST_BYTES_KEPT {
            self.flood = Flood::default();
        }
    }

    /// Picks the search that suits the ground between the start and the goals.
    fn choose(&mut self, maps: &impl Maps) -> Result<(), RouteError> {
        let (view, from) = (self.start_view(maps)?, self.from.cell);
        let (layer, work) = (view.layer, &mut self.stats.work);
        let mut patience = 4 * Blocks::CELLS;
        if !layer.has_one_cost && self.from.map == self.estimate.map {
            let goal = (self.estimate.only_goal).and_then(|goal| layer.size.clip(goal));
            let mut ground = goal.and_then(|goal| PlainGround::if_even(layer, goal, from, work));
            if ground.is_none() {
                let ends = self.estimate.goals.iter().copied();
                let ends = ends.fold(Area::around(from, 0), Area::union);
                let around = layer.size.widen(ends, ends.min.distance(ends.max) / 4 + 1);
                let census = layer.blocks.census(around, work);
                if census.mixed * BLOCKS_PER_MIXED > census.open {
                    self.begin_flood(view);
                    return Ok(());
                }
                patience += census.open * Blocks::CELLS / CELLS_PER_JUNCTION;
                ground = goal.and_then(|goal| PlainGround::around(layer, goal, from, work));
            }
            self.estimate.plain_ground = ground;
        }
        self.begin_jumps(view, patience);
        Ok(())
    }

    fn start_view<'a>(&self, maps: &'a impl Maps) -> Result<ClassView<'a>, RouteError> {
        let view = view_of(maps, self.from.map, self.class)?;
        let is_on_map = view.layer.size.contains(self.from.cell);
        is_on_map.then_some(view).ok_or(RouteError::StartOffMap)
    }

    fn begin_jumps(&mut self, view: ClassView, patience: u64) {
        self.stage = Stage::Jumping { patience };
        let estimate = self.estimate.cost_from(view, self.from);
        self.frontier.restart(self.from, estimate);
    }

    fn begin_flood(&mut self, view: ClassView) {
        self.stage = Stage::Flooding;
        self.estimate.plain_ground = None;
        (self.flood).restart(view, self.from, &self.estimate, &mut self.stats.work);
    }

    /// Returns whether the route is written.
    fn jump(
        &mut self,
        maps: &impl Maps,
        mut patience: u64,
        limit: u64,
        route: &mut Route,
    ) -> Result<bool, RouteError> {
        let mut current: Option<(MapId, _, _)> = None;
        while self.stats.work < limit && patience > 0 {
            let (id, node) = self.frontier.pop().ok_or(RouteError::Unreachable)?;
            self.stats.expanded += 1;
            if self.estimate.is_goal(node.spot) {
                return self.write_jumps(maps, id, route).map(|()| true);
            }
            let map = node.spot.map;
            let (view, effort) = match current {
                Some((known, view, effort)) if known == map => (view, effort),
                _ => {
                    let view = view_of(maps, map, self.class)?;
                    let effort = self.estimate.effort(view);
                    current = Some((map, view, effort));
                    (view, effort)
                }
            };
            let index = view.layer.size.index_of(node.spot.cell);
            let index = index.ok_or(RouteError::StartOffMap)?;
            patience -= u64::from(view.layer.junctions[index] & COST_CHANGES != 0);
            let mut expansion = Expansion::new(view, &self.estimate, &mut self.frontier, id, node);
            expansion.run(maps, self.class, index);
            self.stats.work += expansion.work() * effort;
        }
        match patience {
            0 => self.begin_flood(self.start_view(maps)?),
            _ => self.stage = Stage::Jumping { patience },
        }
        Ok(false)
    }

    /// Returns whether the route is written.
    fn flood(
        &mut self,
        maps: &impl Maps,
        limit: u64,
        route: &mut Route,
    ) -> Result<bool, RouteError> {
        if (self.flood).advance(maps, self.class, &self.estimate, &mut self.stats, limit)? {
            return Ok(false);
        }
        if self.flood.has_arrived() {
            return self
                .flood
                .write_route(maps, self.class, route, &mut self.stats.work)
                .map(|()| true);
        }
        // The goal can be reached, so its cost is more than a flood can count.
        self.begin_jumps(self.start_view(maps)?, u64::MAX);
        Ok(false)
    }

    fn write_jumps(
        &self,
        maps: &impl Maps,
        goal: u32,
        route: &mut Route,
    ) -> Result<(), RouteError> {
        let mut node = self.frontier.node(goal);
        let directions = |map| Ok(view_of(maps, map, self.class)?.layer.directions);
        let mut here = directions(node.spot.map)?;
        loop {
            let parent = self.frontier.node(node.parent);
            match node.arrival {
                Arrival::Start => return Ok(()),
                Arrival::Link => route.prepend(RouteStep::Link(node.spot.cell), 1),
                Arrival::Portal => {
                    route.prepend(RouteStep::Portal(node.spot), 1);
                    here = directions(parent.spot.map)?;
                }
                Arrival::Walk(_) => {
                    direct::write_legs(direct::legs(here, parent.spot.cell, node.spot.cell), route);
                }
            }
            node = parent;
        }
    }
}

#[inline]
fn view_of(maps: &impl Maps, map: MapId, class: MoveClass) -> Result<ClassView<'_>, RouteError> {
    let view = maps.grid(map).and_then(|grid| grid.view(class));
    view.ok_or(RouteError::NoSuchMap)
}
