//! One field in place of a search each, for many who ask at once for the way to one goal, or to the
//! places of one march. It lasts for that tick only, and so is no part of the model.

use crate::{
    movement::{pending_route::PendingRoute, routing::NEAR_WORK, scratch::WalkScratch},
    tick::parallel::{self, PerThread},
    zone::Zones,
};
use bevy_platform::collections::HashMap;
use std::task::Poll;
use throng_nav::{Cell, Field, Goal, Route, RouteQuery, Searcher};

const FEWEST_SHARERS: usize = 12;
const ROUTES_PER_JOB: usize = 64;
/// A search of its own costs about as much for each step of its route as so many cells of a field.
const CELLS_PER_STEP: u64 = 24;

/// What the fields of one pass may cover, and the steps that may be read from them.
#[derive(Clone, Copy)]
struct FieldBudget {
    cells: u64,
    steps: u64,
}

const FOR_NEW_MOVES: FieldBudget = FieldBudget {
    cells: 5_000_000,
    steps: 24_000_000,
};
/// A goal that moves asks again and again, and its followers can walk on meanwhile.
const FOR_MOVED_GOALS: FieldBudget = FieldBudget {
    cells: 400_000,
    steps: 2_000_000,
};

/// Answers the requests that can share a field. Returns how many fields that took, and their cells.
pub(crate) fn share_fields(
    requests: &mut [PendingRoute],
    zones: &Zones,
    threads: &mut PerThread<WalkScratch>,
) -> (u64, u64) {
    if requests.len() < FEWEST_SHARERS {
        return (0, 0);
    }
    // In the order of their first members, since the numbers of regions are no part of the model.
    let (mut numbers, mut groups) = (HashMap::new(), Vec::<Vec<&mut PendingRoute>>::new());
    for request in requests
        .iter_mut()
        .filter(|request| request.found.is_pending())
    {
        let RouteQuery {
            from, goal, class, ..
        } = &request.query;
        let region = zones
            .view(from.map, *class)
            .and_then(|view| view.region(from.cell));
        if let (&[cell], None) = (goal.cells(), goal.map()) {
            let own = (cell, goal.range(), goal.needs_sight(), goal.is_or_closest());
            let key = (
                from.map,
                *class,
                region,
                request.is_new,
                request.march,
                (request.march == 0).then_some(own),
            );
            let number = *numbers.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(request);
        }
    }
    let (mut budgets, mut done) = ([FOR_MOVED_GOALS, FOR_NEW_MOVES], (0, 0));
    for mut group in groups
        .into_iter()
        .filter(|group| group.len() >= FEWEST_SHARERS)
    {
        let budget = &mut budgets[usize::from(group[0].is_new)];
        if let Some(cells) = serve(&mut group, zones, budget, threads) {
            done = (done.0 + 1, done.1 + cells);
        }
    }
    done
}

fn serve(
    group: &mut Vec<&mut PendingRoute>,
    zones: &Zones,
    budget: &mut FieldBudget,
    threads: &mut PerThread<WalkScratch>,
) -> Option<u64> {
    let (mut query, is_march) = (group[0].query.clone(), group[0].march != 0);
    let goal_of = |request: &PendingRoute| request.query.goal.cells()[0];
    let distance =
        |request: &PendingRoute| u64::from(request.query.from.cell.distance(goal_of(request))) + 1;
    let (asked, mut steps) = (group.len(), 0);
    group.retain(|request| {
        let fits = steps + distance(request) <= budget.steps;
        steps += distance(request) * u64::from(fits);
        fits
    });
    let furthest = group.iter().map(|request| distance(request)).max()?;
    let cells =
        (4 * furthest * furthest).min(zones.view(query.from.map, query.class)?.open_cells() as u64);
    if cells > budget.cells.min(steps * CELLS_PER_STEP) || group.len() < asked && !group[0].is_new {
        return None;
    }
    let mut spared = 0;
    if is_march {
        query.goal = Goal::nearest_of(group.iter().map(|request| goal_of(request)));
        spared = (2 * group.len().isqrt()).min(200) as u16;
    }
    let starts: Vec<Cell> = group
        .iter()
        .map(|request| request.query.from.cell)
        .collect();
    let most_cells = budget.cells.min(steps * CELLS_PER_STEP * 4);
    let field = Field::new(zones.atlas(), &query, &starts, most_cells).ok()?;
    budget.cells = budget.cells.saturating_sub(field.cells());
    budget.steps -= steps;
    let jobs = group.chunks_mut(ROUTES_PER_JOB).collect();
    parallel::share(jobs, threads.iter_mut(), |requests, scratch| {
        for request in requests {
            let route = field.route(request.query.from.cell, spared);
            let route = match is_march {
                true => route.and_then(|route| {
                    fan_out(route, &request.query, zones, &mut scratch.routes.searcher)
                }),
                false => route,
            };
            route
                .into_iter()
                .for_each(|route| request.answer(Ok(route), zones));
        }
    });
    Some(field.cells())
}

/// Adds the way from near the formation to the marcher's own place.
fn fan_out(
    route: Route,
    query: &RouteQuery,
    zones: &Zones,
    searcher: &mut Searcher,
) -> Option<Route> {
    let (mut last_leg, mut rest) = (query.clone(), Route::default());
    last_leg.from = route.end(query.from);
    let found = searcher.start(zones.atlas(), &last_leg, 4 * NEAR_WORK, &mut rest);
    rest.begin_with(&route);
    (found == Poll::Ready(Ok(()))).then_some(rest)
}
