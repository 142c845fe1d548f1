//! Finding the nearest site: one route after another, until no other site could be nearer.

use super::{Found, SiteQuery, Sites, flood, walk::Walk, wave::Rows, wave::Wave};
use crate::{Cell, Goal, Region, Route, RouteQuery, RouteStep, Searcher, search::STRAIGHT};
use smallvec::SmallVec;
use std::ops::ControlFlow;

/// Answers [`SiteQuery`]s. Keep one per thread.
#[derive(Default)]
pub struct SiteSearcher {
    searcher: Searcher,
    route: Route,
    wave_sets: Vec<Rows>,
}

impl SiteSearcher {
    /// The site with the cheapest route, of those that `accepts` takes. Of equals it is the one of the
    /// lowest key. Sites in other regions are passed over in whole squares.
    pub fn nearest<K: Copy + Ord>(
        &mut self,
        sites: &Sites<K>,
        query: SiteQuery,
        mut accepts: impl FnMut(Cell, K) -> bool,
    ) -> Option<Found<K>> {
        let mut best: Option<Found<K>> = None;
        let mut wave = None;
        for region in regions(sites, &query) {
            let by_crow = !query.is_inbound && !query.view.is_in(query.origin, region);
            let (mut walk, mut routes) = (Walk::new(&query, region), 0);
            walk.begin(sites);
            // Those that are left once one flood is cheaper than a route to each.
            let mut rest = Vec::new();
            while let Some((bound, cell, mut keys)) =
                walk.next(best.map_or(query.most, |best| query.worth_trying(best.cost)))
            {
                let may_win = |key: &K| {
                    best.is_none_or(|best| (bound, *key, cell) < (best.cost, best.key, best.cell))
                };
                let Some(key) = keys
                    .by_ref()
                    .take_while(may_win)
                    .find(|&key| accepts(cell, key))
                else {
                    continue;
                };
                if best.is_some_and(|best| routes > 8 + best.cost / (10 * STRAIGHT)) {
                    rest.push((key, cell));
                    continue;
                }
                let is_plain = by_crow || query.is_rough && query.is_taken_at_face_value(cell);
                let mut cost = is_plain.then_some(bound);
                if !is_plain && query.is_rough && !query.is_inbound {
                    let wave = wave.get_or_insert_with(|| Wave::new(&query));
                    let most = best.map_or(query.most, |best| best.cost);
                    cost = wave.cost(cell, most, &mut self.wave_sets);
                }
                routes += u64::from(cost.is_none());
                let cost = cost.or_else(|| self.cost(query, cell));
                let found =
                    cost.filter(|&cost| cost <= query.most)
                        .map(|cost| Found { cost, key, cell });
                best = best.into_iter().chain(found).min();
            }
            if let Some(known) = best.filter(|_| !rest.is_empty()) {
                best = Some(flood::improve(known, &rest, query));
            }
        }
        best
    }

    /// What the route between the query's cell and a site on this one would cost.
    pub fn cost(&mut self, query: SiteQuery, site: Cell) -> Option<u64> {
        let (view, ends) = (query.view, [query.origin, site]);
        let (mut at, to) = (
            ends[usize::from(query.is_inbound)],
            ends[usize::from(!query.is_inbound)],
        );
        let wanted =
            RouteQuery::new(at, Goal::cell(to).within(query.range(site))).class(view.layer.class);
        self.searcher
            .find(view.grid, &wanted, &mut self.route)
            .ok()?;
        let costs = self.route.steps().map(|step| {
            let from = at;
            at = step.destination(from.into()).cell;
            let length = match step {
                RouteStep::Walk(way) => way.length().into(),
                _ => u64::from(RouteStep::link_length(from, at)) * STRAIGHT,
            };
            length * query.price(at)
        });
        Some(costs.sum())
    }
}

impl<K: Copy + Ord> Sites<K> {
    /// Whether [`in_reach`](Self::in_reach) would show any.
    pub fn has_any_in_reach(&self, query: SiteQuery) -> bool {
        regions(self, &query).into_iter().any(|region| {
            let mut walk = Walk::new(&query, region);
            walk.begin(self);
            walk.has_any()
        })
    }

    /// Shows the sites that a query reaches to `visit`, until that breaks off. It searches no route:
    /// within a region they come by their distance as the crow flies, in an order that depends only on what is there.
    pub fn in_reach<R>(
        &self,
        query: SiteQuery,
        mut visit: impl FnMut(Cell, K) -> ControlFlow<R>,
    ) -> Option<R> {
        for region in regions(self, &query) {
            let mut walk = Walk::new(&query, region);
            walk.begin(self);
            while let Some((_, cell, mut keys)) = walk.next(query.most) {
                if let ControlFlow::Break(result) = keys.try_for_each(|key| visit(cell, key)) {
                    return Some(result);
                }
            }
        }
        None
    }
}

fn regions<K: Copy + Ord>(sites: &Sites<K>, query: &SiteQuery) -> SmallVec<[Region; 4]> {
    let mut regions = SmallVec::new();
    if !query.is_inbound {
        regions.extend(query.view.region(query.from));
    } else if !sites.is_empty() {
        for region in query.regions() {
            regions.extend((!regions.contains(&region)).then_some(region));
        }
    }
    regions
}
