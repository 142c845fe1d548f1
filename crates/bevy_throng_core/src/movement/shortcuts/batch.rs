//! Finding routes for some walkers that may gain, and giving them to those that do.

use super::{MapOpening, look::Candidate, round::Tier};
use crate::{
    action::goals::GoalLists,
    movement::{
        fields::{FieldBudget, FieldCache, FieldSharing},
        hits::SHORT,
        walkers::Walkers,
    },
    tick::due::Due,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::{collections::VecDeque, task::Poll};
use throng_nav::{Goal, GoalField, MapId, MoveClass, Route, RouteQuery, Spot};

/// Enough for several who have one goal to share a field.
const CANDIDATES_PER_BATCH: usize = 32;
const RULING_OUT_PER_BATCH: u64 = 20_000;
/// A longer search is left to the queue of routes. A batch begins no more once they add up to this.
const WORK_PER_SEARCH: u64 = 200_000;
/// Those who look first must not wait behind a hard case, which has its turn in another round.
const WORK_PER_NEAR_SEARCH: u64 = 10_000;
const SEARCHES_AT_ONCE: usize = 4;
/// Of the work for those who gain, a round is charged one part in so many.
const GAINERS_SHARE: u64 = 6;
/// Searches that find nothing in so much work, for walkers with far to go, are followed by as many
/// cells of a field from the openings, which rules out most of the others.
const WASTE_FOR_FIELD: u64 = 4_000;
/// That field is dropped when no batch has used it for so long.
const FIELD_SECONDS: u32 = 2;
const MOST_OPENINGS_OF_FIELD: usize = 16;
const WORK_PER_CELL: u64 = 2;
const MOST_CELLS_OF_OPENINGS: usize = 1_024;

/// What the batches of one tick work with.
pub(super) struct Batches<'a, 'w, 's> {
    pub(super) walkers: &'a mut Walkers<'w, 's>,
    pub(super) zones: &'a Zones,
    pub(super) lists: &'a GoalLists,
    pub(super) cache: &'a mut FieldCache,
    pub(super) budget: FieldBudget,
    /// How many have taken a shortcut.
    pub(super) gainers: u64,
}

impl Batches<'_, '_, '_> {
    /// Deals with the first of the queue, and returns what the round is charged.
    pub(super) fn next(
        &mut self,
        (tier, openings): (Tier, &[MapOpening]),
        queue: &mut VecDeque<Entity>,
        more_follow: bool,
    ) -> u64 {
        let (mut candidates, mut charge) = self.gather(tier, openings, queue);
        let (zones, cells) = (self.zones, self.read_fields(&mut candidates));
        let most_work = if tier == Tier::Near {
            WORK_PER_NEAR_SEARCH
        } else {
            WORK_PER_SEARCH
        };
        self.search(&mut candidates, queue, most_work);
        let threads = &mut self.walkers.walks.threads;
        threads.for_each(&mut candidates, SEARCHES_AT_ONCE, |one, _| {
            one.judge(zones, openings)
        });
        let gainers = candidates.iter().filter(|one| one.gains).count() as u64;
        self.gainers += gainers;
        charge += cells * WORK_PER_CELL / if gainers > 0 { GAINERS_SHARE } else { 1 };

        let (mut in_vain, mut waste) = (Vec::new(), 0);
        for Candidate {
            request,
            work,
            gains,
            ..
        } in candidates
        {
            let is_far = tier != Tier::Near && request.distance(zones) > SHORT.into();
            self.walkers
                .with(zones, request.agent, |actor, legs, ground| {
                    match request.found {
                        Poll::Ready(Ok(route)) if gains => {
                            legs.motion.route = route;
                            ground.set_off(actor, legs, None, Ok(()));
                        }
                        Poll::Ready(_) => {}
                        Poll::Pending if tier == Tier::Near => {}
                        // The queue takes any route, and a solid agent may be going round on purpose.
                        Poll::Pending if tier == Tier::Thorough && legs.motion.is_solid() => {}
                        Poll::Pending => actor.move_due.0 = Due::NOW,
                    }
                });
            if gains {
                charge += work / GAINERS_SHARE;
            } else {
                charge += work;
                if is_far {
                    waste += work;
                    in_vain.push(request.query);
                }
            }
        }
        if waste >= WASTE_FOR_FIELD && (more_follow || queue.len() > CANDIDATES_PER_BATCH) {
            let cells = self.spread_from(openings, in_vain, waste.min(WORK_PER_SEARCH));
            charge += cells.unwrap_or(0) * WORK_PER_CELL;
        }
        charge
    }

    /// Also returns the work for the walkers that it has ruled out.
    fn gather(
        &mut self,
        tier: Tier,
        openings: &[MapOpening],
        queue: &mut VecDeque<Entity>,
    ) -> (Vec<Candidate>, u64) {
        let (mut candidates, mut ruling_out) = (Vec::new(), 0);
        let (cache, mut last_field) = (&*self.cache, None);
        while candidates.len() < CANDIDATES_PER_BATCH
            && ruling_out < RULING_OUT_PER_BATCH
            && let Some(agent) = queue.pop_front()
        {
            let from_openings = |map, class| {
                last_field.take_if(|(known, _)| *known != (map, class));
                let find = || cache.get(&field_from(openings, map, class)?);
                last_field.get_or_insert_with(|| ((map, class), find())).1
            };
            let (mut work, known) = (0, (openings, self.lists, tier.share()));
            let found = self.walkers.with(self.zones, agent, |actor, legs, ground| {
                Candidate::of((actor, legs, ground), known, from_openings, &mut work)
            });
            match found.flatten() {
                Some(candidate) => candidates.push(candidate),
                None => ruling_out += work,
            }
        }
        if let Some(((map, class), Some(_))) = last_field {
            self.spread_to(field_from(openings, map, class), &[], 0);
        }
        (candidates, ruling_out)
    }

    /// Returns by how many cells fields have spread for them.
    fn read_fields(&mut self, candidates: &mut [Candidate]) -> u64 {
        let mut sharing = FieldSharing {
            cache: self.cache,
            zones: self.zones,
            clock: &self.walkers.passes.clock,
            threads: &mut self.walkers.walks.threads,
        };
        let before = self.budget.cells;
        let requests = candidates.iter_mut().map(|one| &mut one.request);
        sharing.answer(requests, &mut self.budget);
        before - self.budget.cells
    }

    /// Puts those for which there is no time back in the queue.
    fn search(
        &mut self,
        candidates: &mut Vec<Candidate>,
        queue: &mut VecDeque<Entity>,
        most_work: u64,
    ) {
        let (zones, threads) = (self.zones, &mut self.walkers.walks.threads);
        candidates.sort_by_key(|one| one.request.found.is_pending());
        let mut done = candidates.partition_point(|one| one.request.found.is_ready());
        let mut work = 0;
        while done < candidates.len() && work < WORK_PER_SEARCH {
            let end = candidates.len().min(done + SEARCHES_AT_ONCE);
            let some = &mut candidates[std::mem::replace(&mut done, end)..end];
            threads.for_each(some, 1, |one, scratch| {
                let (searcher, mut route) = (&mut scratch.routes.searcher, Route::default());
                let (query, before) = (&one.request.query, searcher.stats().work);
                let found = searcher.start(zones.atlas(), query, most_work, &mut route);
                if let Poll::Ready(found) = found {
                    one.request.answer(found.map(|()| route), zones);
                }
                one.work += searcher.stats().work - before;
            });
            work += some.iter().map(|one| one.work).sum::<u64>();
        }
        for one in candidates.drain(done..).rev() {
            queue.push_front(one.request.agent);
        }
    }

    /// Spreads the field from the openings towards both ends of some routes. Returns by how many cells.
    fn spread_from(
        &mut self,
        openings: &[MapOpening],
        mut queries: Vec<RouteQuery>,
        most_cells: u64,
    ) -> Option<u64> {
        queries.retain(|query| query.goal.map().is_none());
        let (map, class) = queries.first().map(|first| (first.from.map, first.class))?;
        queries.retain(|query| (query.from.map, query.class) == (map, class));
        let ends = queries
            .iter()
            .flat_map(|query| query.goal.cells().iter().take(1).chain([&query.from.cell]));
        let ends = Vec::from_iter(ends.map(|&cell| Spot { map, cell }));
        self.spread_to(field_from(openings, map, class), &ends, most_cells)
    }

    fn spread_to(
        &mut self,
        wanted: Option<GoalField>,
        ends: &[Spot],
        most_cells: u64,
    ) -> Option<u64> {
        let (mut kept, clock) = (self.cache.take(wanted?), &self.walkers.passes.clock);
        let cells = kept.field.spread(self.zones.atlas(), ends, most_cells);
        self.cache.cells_spread += cells;
        kept.renew(clock, FIELD_SECONDS * clock.rate());
        self.cache.put(kept);
        Some(cells)
    }
}

/// One that covers nothing yet, if the openings of the map are few and small.
fn field_from(openings: &[MapOpening], map: MapId, class: MoveClass) -> Option<GoalField> {
    let own = openings.iter().filter(|opening| opening.map == map);
    (own.clone().count() <= MOST_OPENINGS_OF_FIELD).then_some(())?;
    let cells = own.flat_map(|opening| opening.area.cells());
    let goal = Goal::nearest_of(cells.take(MOST_CELLS_OF_OPENINGS));
    let is_whole = goal.cells().len() < MOST_CELLS_OF_OPENINGS;
    is_whole.then(|| GoalField::new(map, &goal, class))
}
