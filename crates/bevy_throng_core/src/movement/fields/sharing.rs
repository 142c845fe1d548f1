//! Answering requests for routes from fields: from one that is kept, or from a new one when many ask
//! at once for the way to one goal, or to the places of one march.

use super::{
    FieldCache, KeptField,
    cache::{KEPT_SECONDS, MOST_BYTES},
};
use crate::{
    movement::{pending_route::PendingRoute, routing::NEAR_WORK, scratch::WalkScratch},
    tick::{SUBTICKS, TickClock, parallel::PerThread},
    zone::Zones,
};
use bevy_platform::collections::HashMap;
use std::task::Poll;
use throng_nav::{Area, Cell, Goal, GoalField, Route, RouteQuery, Searcher};

const FEWEST_SHARERS: usize = 12;
const ROUTES_PER_JOB: usize = 16;
/// A search of its own costs about as much for each step of its route as so many cells of a field.
const CELLS_PER_STEP: u64 = 24;
/// The longest walk for which a field is kept.
const LONGEST_WALK_SECONDS: u32 = 600;

/// What the fields of one pass may add to their cells, and the steps that may be read from them.
#[derive(Clone, Copy)]
pub(crate) struct FieldBudget {
    pub(crate) cells: u64,
    pub(crate) steps: u64,
}

impl FieldBudget {
    pub(crate) const FOR_NEW_MOVES: Self = Self {
        cells: 5_000_000,
        steps: 24_000_000,
    };
    /// For those who can walk on meanwhile, since their goal has moved or their route has been cut.
    pub(crate) const FOR_WALKERS: Self = Self {
        cells: 400_000,
        steps: 2_000_000,
    };
}

/// What answering from fields needs.
pub(crate) struct FieldSharing<'a> {
    pub(crate) cache: &'a mut FieldCache,
    pub(crate) zones: &'a Zones,
    pub(crate) clock: &'a TickClock,
    pub(crate) threads: &'a mut PerThread<WalkScratch>,
}

/// Requests from one region, for one goal or one march.
type Sharers<'a> = Vec<&'a mut PendingRoute>;

impl FieldSharing<'_> {
    /// Answers those that it can, and marks those that a field will soon answer.
    pub(crate) fn answer<'a>(
        &mut self,
        requests: impl Iterator<Item = &'a mut PendingRoute>,
        budget: &mut FieldBudget,
    ) {
        let requests = Vec::from_iter(requests.filter(|request| request.found.is_pending()));
        if requests.len() < FEWEST_SHARERS && self.cache.kept.is_empty() {
            return;
        }
        for group in self.group(requests) {
            if let Some(kept) = self.field_for(&group, budget) {
                self.serve(kept, group, budget);
            }
        }
    }

    /// In the order of their first members, since the numbers of regions are no part of the model.
    fn group<'a>(&self, requests: Vec<&'a mut PendingRoute>) -> Vec<Sharers<'a>> {
        let mut numbers = HashMap::new();
        let own_numbers = Vec::from_iter(requests.iter().map(|request| {
            let (
                RouteQuery {
                    from, goal, class, ..
                },
                next,
            ) = (&request.query, numbers.len());
            let view = self.zones.view(from.map, *class);
            let start = (from.map, view.and_then(|view| view.region(from.cell)));
            let aim = (
                request.march,
                goal.map(),
                (request.march == 0).then_some(goal),
            );
            *numbers
                .entry((start, *class, aim, request.chases))
                .or_insert(next)
        }));
        let mut groups = Vec::from_iter((0..numbers.len()).map(|_| Vec::new()));
        drop(numbers);
        for (number, request) in own_numbers.into_iter().zip(requests) {
            groups[number].push(request);
        }
        groups
    }

    /// Takes the group's field out of the cache, or begins one if that is less work than their searches.
    fn field_for(&mut self, group: &Sharers, budget: &FieldBudget) -> Option<KeptField> {
        let (first, atlas) = (&*group[0], self.zones.atlas());
        let (aim, march) = (*first.query.goal.cells().iter().min()?, first.march);
        let may_be_meant = |kept: &KeptField| match march {
            0 => kept.aim == aim,
            _ => kept.march == march,
        };
        let is_many = group.len() >= FEWEST_SHARERS;
        if !is_many && !self.cache.kept.iter().any(may_be_meant) {
            return None;
        }
        let mut wanted = GoalField::for_query(atlas, &first.query).ok()?;
        if march != 0 {
            // Each of those who are cut off from their places has a closest cell of its own.
            (wanted.goal().cells() == [aim]).then_some(())?;
            let places = || group.iter().flat_map(|one| one.query.goal.cells()).copied();
            let is_theirs = |kept: &KeptField| {
                let (field, own) = (&kept.field, &wanted);
                may_be_meant(kept)
                    && (field.map(), field.class()) == (own.map(), own.class())
                    && field.goal().map() == own.goal().map()
                    && surroundings(field).is_some_and(|area| {
                        places().all(|place| area.contains(place.on_level(area.min.level)))
                    })
            };
            if let Some(position) = self.cache.kept.iter().position(is_theirs) {
                return Some(self.cache.kept.remove(position));
            }
            let goal = Goal::nearest_of(places());
            let goal = wanted.goal().map().into_iter().fold(goal, Goal::on_map);
            wanted = GoalField::new(wanted.map(), &goal, wanted.class());
        }
        if self.cache.get(&wanted).is_none() && !(is_many && self.pays(group, &wanted, budget)) {
            return None;
        }
        let kept = self.cache.take(wanted);
        Some(KeptField { aim, march, ..kept })
    }

    fn pays(&self, group: &Sharers, field: &GoalField, budget: &FieldBudget) -> bool {
        let (first, distances) = (&group[0], group.iter().map(|one| one.distance(self.zones)));
        let (steps, furthest) = (distances.clone().sum::<u64>(), distances.max().unwrap_or(0));
        let open_cells = |map| {
            let view = self.zones.view(map, field.class());
            view.map_or(0, |view| view.open_cells() as u64)
        };
        let cells = match first.query.from.map {
            map if map == field.map() => open_cells(map).min(4 * furthest * furthest),
            map => open_cells(map) + open_cells(field.map()),
        };
        let is_in_budget = match (first.is_new, first.chases) {
            (true, _) => cells <= budget.cells && furthest <= budget.steps,
            (false, true) => cells <= budget.cells && steps <= budget.steps,
            // It can spread over several ticks.
            (false, false) => cells <= (MOST_BYTES / size_of::<u32>()) as u64,
        };
        is_in_budget && cells <= steps * CELLS_PER_STEP
    }

    fn serve(&mut self, mut kept: KeptField, mut group: Sharers, budget: &mut FieldBudget) {
        let (zones, field) = (self.zones, &mut kept.field);
        let (is_many, first) = (group.len() >= FEWEST_SHARERS, &*group[0]);
        let (is_new, chases) = (first.is_new, first.chases);
        let (mut starts, mut steps_beyond, mut walk) = (Vec::new(), 0, 0);
        for request in &group {
            let (from, steps) = (request.query.from, request.distance(zones));
            walk = walk.max(steps * u64::from(request.pace) / SUBTICKS);
            if field.cost(from).is_none() {
                starts.push(from);
                steps_beyond += steps;
            }
        }
        let worth = steps_beyond * CELLS_PER_STEP * if is_many { 4 } else { 1 };
        let added = field.spread(zones.atlas(), &starts, worth.min(budget.cells));
        let is_held_back = is_many && added >= budget.cells;
        budget.cells = budget.cells.saturating_sub(added);
        self.cache.cells_spread += added;

        let mut later = Vec::from_iter(group.extract_if(.., |request| {
            let steps = request.distance(zones);
            let is_served = field.cost(request.query.from).is_some() && steps <= budget.steps;
            budget.steps -= steps * u64::from(is_served);
            !is_served
        }));
        later.retain(|request| is_held_back || field.cost(request.query.from).is_some());
        self.read_routes(field, &mut group);

        // A goal that moves is gone by the time that anybody else could use its field.
        let is_fleeting = chases && !is_new && kept.expires == 0;
        let walk = (2 * walk).min((LONGEST_WALK_SECONDS * self.clock.rate()).into()) as u32;
        let after = KEPT_SECONDS * self.clock.rate();
        kept.renew(self.clock, after + if chases { 0 } else { walk });
        if !is_fleeting && self.cache.put(kept) && !chases {
            later.into_iter().for_each(|one| one.awaits_field = true);
        }
    }

    fn read_routes(&mut self, field: &GoalField, group: &mut Sharers) {
        let zones = self.zones;
        self.threads
            .for_each(group, ROUTES_PER_JOB, |request, scratch| {
                let (query, searcher) = (&request.query, &mut scratch.routes.searcher);
                let route = match request.march {
                    0 => field.route(zones.atlas(), query.from, 0),
                    _ => (field.route(zones.atlas(), query.from, spared(field)))
                        .and_then(|route| fan_out(route, query, zones, searcher)),
                };
                if let Some(route) = route {
                    request.answer(Ok(route), zones);
                }
            });
        let answered = group.iter().filter(|request| request.found.is_ready());
        self.cache.routes_read += answered.count() as u64;
    }
}

/// How many steps before the formation a marcher leaves the field.
fn spared(field: &GoalField) -> u16 {
    (2 * field.goal().cells().len().isqrt()).min(200) as u16
}

/// Where the places lie for which a march's field will do, on whichever level.
fn surroundings(field: &GoalField) -> Option<Area> {
    let around = |&cell: &Cell| Area::around(cell, 0);
    let Area { min, max } = field
        .goal()
        .cells()
        .iter()
        .map(around)
        .reduce(Area::union)?;
    Some(Area { min, max }.widened(spared(field)))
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
