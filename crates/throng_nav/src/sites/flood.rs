//! One search from the origin, for when many sites look near and are not.

use super::{Found, SiteQuery};
use crate::{Cell, Direction, search::links};
use foldhash::fast::FixedState;
use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
};

/// The best of `known` and `sites`.
pub(super) fn improve<K: Copy + Ord>(
    known: Found<K>,
    sites: &[(K, Cell)],
    query: SiteQuery,
) -> Found<K> {
    let (view, inbound) = (query.view, query.is_inbound);
    let mut ends = HashMap::<_, _, FixedState>::default();
    for &site @ (_, cell) in sites {
        for end in query.ends(cell, if inbound { 0 } else { query.range(cell) }) {
            let first = ends.entry(end).or_insert(site);
            *first = site.min(*first);
        }
    }
    let starts = query.ends(query.origin, inbound.into());
    let mut costs: HashMap<_, _, FixedState> = starts.map(|cell| (cell, 0)).collect();
    let mut open: BinaryHeap<_> = costs.keys().map(|&cell| Reverse((0, cell))).collect();
    let mut best = known;
    while let Some(Reverse((cost, at))) = open.pop().filter(|next| next.0.0 <= best.cost) {
        if costs.get(&at) != Some(&cost) {
            continue;
        }
        if let Some(&(key, cell)) = ends.get(&at) {
            best = best.min(Found { cost, key, cell });
        }
        let ways = Direction::ALL
            .into_iter()
            .filter(|&way| view.can_step(at, way));
        let steps = ways.map(|way| (at.toward(way, 1), way.length().into()));
        for (next, length) in steps.chain(links(view, at)) {
            let entered = if inbound { at } else { next };
            let cost = cost + length * query.price(entered);
            let old = costs.entry(next).or_insert(u64::MAX);
            if cost < *old {
                *old = cost;
                open.push(Reverse((cost, next)));
            }
        }
    }
    best
}
