//! Whether one walker may gain by some openings, and whether a route that has been found does.

use super::MapOpening;
use crate::{
    action::{actor::Actor, goals::GoalLists},
    movement::{
        motion::MotionFlags,
        pending_route::PendingRoute,
        walkers::{Ground, Legs},
    },
    tick::due::Due,
    zone::Zones,
};
use std::task::Poll;
use throng_nav::{Area, Cost, Goal, GoalField, MapId, MoveClass, Route, RouteQuery, Spot};

/// A new route must save a step, and one part in so many.
pub(super) const LEAST_SHARE: u64 = 32;
/// On a map with more portals, one is taken to be always at hand.
const MOST_PORTALS: usize = 16;
/// The search work that fetching an agent is worth, and the steps of a route that one unit reads.
const WORK_PER_LOOK: u64 = 24;
const STEPS_PER_WORK: u64 = 4;
/// Enough for a search that starts at its goal.
const WORK_AT_GOAL: u64 = 400;

/// A walker that may gain.
pub(super) struct Candidate {
    pub(super) request: PendingRoute,
    /// Of the route that it has.
    cost: u64,
    end: Spot,
    /// It was going as close as it could, and can now come closer.
    falls_short: bool,
    is_solid: bool,
    /// What has been spent on it.
    pub(super) work: u64,
    pub(super) gains: bool,
}

impl Candidate {
    /// It must stand to save one part in `share`. `from_openings` gives a field that leads to the openings of a map, if there is one.
    pub(super) fn of<'a>(
        (actor, legs, ground): (&Actor, &Legs, &mut Ground),
        (openings, lists, share): (&[MapOpening], &GoalLists, u64),
        from_openings: impl FnOnce(MapId, MoveClass) -> Option<&'a GoalField>,
        work: &mut u64,
    ) -> Option<Self> {
        let (zones, motion, from) = (ground.zones, &*legs.motion, legs.position.spot);
        *work += WORK_PER_LOOK;
        let will_ask = motion
            .flags
            .intersects(MotionFlags::AWAITING | MotionFlags::STALE);
        if will_ask || [Due::NOW, Due::NEVER].contains(&actor.move_due.0) {
            return None;
        }
        let mut request =
            PendingRoute::new((actor, legs, ground), actor.active_move()?, lists).ok()?;
        let (query, end) = (&mut request.query, motion.route.end(from));
        if motion.flags.contains(MotionFlags::CLAIMS) && query.goal.range() > 0 {
            let claimed = Goal::cell(end.cell);
            query.goal = query
                .goal
                .map()
                .map_or(claimed.clone(), |_| claimed.on_map(end.map));
        }
        let cost = motion.route.cost(zones.atlas(), motion.class, from);
        *work += cost / Route::STEP_COST / STEPS_PER_WORK;
        let falls_short =
            query.goal.is_or_closest() && !query.goal.cells().contains(&end.cell) && {
                let (mut onward, routes) = (query.clone(), &mut ground.scratch.routes);
                let (searcher, rest) = (&mut routes.searcher, &mut routes.found);
                let before = searcher.stats().work;
                onward.from = end;
                let found = searcher.start(zones.atlas(), &onward, WORK_AT_GOAL, rest);
                *work += searcher.stats().work - before;
                found.is_pending() || !rest.is_empty()
            };
        let may_gain = falls_short || {
            let bounds = Bounds::new(zones, query, end, cost_to_beat(cost, share))?;
            bounds.allow_gain(openings, from_openings, work)
        };
        may_gain.then_some(Self {
            request,
            cost,
            end,
            falls_short,
            is_solid: motion.is_solid(),
            work: *work,
            gains: false,
        })
    }

    /// Decides whether the route that has been found for it is one to take.
    pub(super) fn judge(&mut self, zones: &Zones, openings: &[MapOpening]) {
        self.gains = self.is_better_off(zones, openings);
    }

    fn is_better_off(&mut self, zones: &Zones, openings: &[MapOpening]) -> bool {
        let (query, Poll::Ready(Ok(route))) = (&self.request.query, &self.request.found) else {
            return false;
        };
        let cost = route.cost(zones.atlas(), query.class, query.from);
        self.work += cost / Route::STEP_COST;
        let comes_closer = self.falls_short && route.end(query.from) != self.end;
        if !comes_closer && cost > cost_to_beat(self.cost, LEAST_SHARE) {
            return false;
        }
        if !self.is_solid {
            return true;
        }
        // Its old route may go round others on purpose, so the openings must account for the saving.
        let gain = gain_on(route, query.from, openings, &mut self.work);
        let gain = gain * Route::STEP_COST / u64::from(Cost::NORMAL.0);
        gain > 0 && (comes_closer || 2 * gain >= self.cost - cost)
    }
}

fn cost_to_beat(cost: u64, share: u64) -> u64 {
    cost.saturating_sub((cost / share).max(Route::STEP_COST))
}

/// The gains of the openings that a route passes through or by.
fn gain_on(route: &Route, from: Spot, openings: &[MapOpening], work: &mut u64) -> u64 {
    let (bounds, mut gain) = (Vec::from_iter(route.bounds(from)), 0);
    for stretch in bounds.chunk_by(|a, b| (a.0, a.1.min.level) == (b.0, b.1.min.level)) {
        let (map, first) = stretch[0];
        let whole = stretch
            .iter()
            .fold(first, |whole, part| whole.union(part.1));
        *work += openings.len() as u64 / 4;
        for opening in openings {
            let meets = |area: Area| area.distance(opening.area) <= 1;
            if (opening.map, opening.area.min.level) == (map, first.min.level) && meets(whole) {
                *work += stretch.len() as u64 / 4;
                gain +=
                    u64::from(opening.gain) * u64::from(stretch.iter().any(|part| meets(part.1)));
            }
        }
    }
    gain
}

/// The least that ways from a walker to its goal could cost.
struct Bounds<'a> {
    zones: &'a Zones,
    query: &'a RouteQuery,
    /// Holds every cell on which such a way may end.
    goal: (MapId, Area),
    end: Spot,
    to_beat: u64,
}

impl<'a> Bounds<'a> {
    fn new(zones: &'a Zones, query: &'a RouteQuery, end: Spot, to_beat: u64) -> Option<Self> {
        let reach = match query.goal.range() {
            0 => 0,
            range => range.saturating_add(u16::from(query.class.side()) - 1),
        };
        let areas = query
            .goal
            .cells()
            .iter()
            .map(|&cell| Area::around(cell, reach));
        let goal = (end.map, areas.fold(Area::around(end.cell, 0), Area::union));
        (to_beat > 0).then_some(Self {
            zones,
            query,
            goal,
            end,
            to_beat,
        })
    }

    fn allow_gain<'f>(
        &self,
        openings: &[MapOpening],
        from_openings: impl FnOnce(MapId, MoveClass) -> Option<&'f GoalField>,
        work: &mut u64,
    ) -> bool {
        let RouteQuery {
            from, goal, class, ..
        } = self.query;
        let start = (from.map, Area::around(from.cell, 0));
        if self.between(start, self.goal, work) > self.to_beat {
            return false;
        }
        let field = goal
            .map()
            .is_none()
            .then(|| from_openings(from.map, *class));
        let on_foot = |spot| {
            let cost = field
                .flatten()
                .map(|field| field.cost(spot).unwrap_or(field.horizon()));
            // A way may only graze an opening, and the field holds the way back from the goal.
            u64::from(cost.unwrap_or(0)).saturating_sub(2 * Route::STEP_COST)
        };
        let has_one_end = self.goal.1.min == self.goal.1.max;
        let (there, onward) = (on_foot(*from), on_foot(self.end) * u64::from(has_one_end));
        there + onward <= self.to_beat
            && openings.iter().any(|opening| {
                let around = (opening.map, opening.widened(1));
                let there = self.between(start, around, work).max(there);
                there <= self.to_beat
                    && self.between(around, self.goal, work).max(onward) <= self.to_beat - there
            })
    }

    fn between(&self, (map, from): (MapId, Area), to: (MapId, Area), work: &mut u64) -> u64 {
        let takes_portals = self.query.goal.map().is_some();
        *work += 1;
        let view = (map == to.0 || takes_portals).then(|| self.zones.view(map, self.query.class));
        let Some(view) = view.flatten() else {
            return u64::MAX;
        };
        let mut least = if map == to.0 {
            view.least_cost(from, to.1)
        } else {
            u64::MAX
        };
        for (count, (entrance, _)) in view
            .grid()
            .portals()
            .take_while(|_| takes_portals)
            .enumerate()
        {
            if count == MOST_PORTALS {
                return 0;
            }
            *work += 1;
            least = least.min(view.least_cost(from, Area::around(entrance, 0)));
        }
        least
    }
}
