//! Walking on while a long route is found, and joining it afterwards.

use super::routing::NEAR_WORK;
use crate::zone::Zones;
use std::task::Poll;
use throng_nav::{Goal, Route, RouteQuery, Searcher, Spot};

/// How far along a new route a walker looks for itself.
const FURTHEST_JOIN: usize = 256;

/// How far a spot is from the range of a goal's only cell, if that is on its level.
fn gap(query: &RouteQuery, at: Spot) -> Option<u16> {
    let (&[cell], map) = (
        query.goal.cells(),
        query.goal.map().unwrap_or(query.from.map),
    ) else {
        return None;
    };
    let is_on_level = at.map == map && at.cell.level == cell.level;
    is_on_level.then(|| at.cell.distance(cell).saturating_sub(query.goal.range()))
}

/// Whether a way to `end` is, for a start, as good as one to the goal.
pub(super) fn leads_towards(query: &RouteQuery, end: Spot) -> bool {
    let whole_way = gap(query, query.from).unwrap_or(u16::MAX);
    gap(query, end).is_some_and(|left| left <= whole_way.min(256) / 4)
}

/// Whether the answer to an earlier question will do for a start.
pub(super) fn is_much_the_same(earlier: &RouteQuery, query: &RouteQuery) -> bool {
    let map = earlier.goal.map().unwrap_or(earlier.from.map);
    let is_close = match *earlier.goal.cells() {
        [cell] => leads_towards(query, Spot { map, cell }),
        _ => false,
    };
    (earlier.from.map, earlier.class) == (query.from.map, query.class)
        && (is_close || earlier.goal == query.goal)
}

/// Makes the route that was found for `asked` begin where the walker is now. It keeps its `old` one
/// if that is as good. `None` if it has come too far from the new one.
pub(super) fn join(
    (zones, searcher): (&Zones, &mut Searcher),
    (asked, mut found): (&RouteQuery, Route),
    (here, old): (Spot, &Route),
) -> Option<Route> {
    if here == asked.from {
        return Some(found);
    }
    let on_it = found
        .spots(asked.from)
        .take(FURTHEST_JOIN)
        .position(|spot| spot == here);
    if let Some(passed) = on_it {
        (0..=passed).for_each(|_| _ = found.pop_step());
        return Some(found);
    }
    let has_same_end = old.end(here) == found.end(asked.from);
    let ahead = 2 * usize::from(here.cell.distance(asked.from.cell)) + 8;
    let steps = std::iter::from_fn(|| found.pop_step()).take(ahead.min(FURTHEST_JOIN));
    let junction = steps.fold(asked.from, |at, step| step.destination(at));
    let query = RouteQuery::new(here, Goal::cell(junction.cell)).class(asked.class);
    let mut way = Route::default();
    let is_joined = junction.map == here.map
        && searcher.start(zones.atlas(), &query, NEAR_WORK, &mut way) == Poll::Ready(Ok(()));
    found.begin_with(&way);
    let cost = |route: &Route| route.cost(zones.atlas(), asked.class, here);
    match is_joined {
        true if !has_same_end || cost(&found) < cost(old) => Some(found),
        _ => has_same_end.then(|| old.clone()),
    }
}
