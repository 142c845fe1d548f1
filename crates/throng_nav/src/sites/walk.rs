//! Going through the sites of one region, in order of the least that a route to them could cost.

use super::{
    SiteQuery, Sites,
    tree::{Contents, Node, Site, corners, square},
};
use crate::{
    Cell, Region,
    search::{DIAGONAL, STRAIGHT},
};
use smallvec::SmallVec;
use std::{cmp::Reverse, sync::atomic::Ordering::Relaxed};

/// After so many sites that are out of reach, whole squares are judged, and remembered.
const MISSES_BEFORE_JUDGING: u32 = 8;

#[derive(Clone, Copy)]
enum Lead<'a, K> {
    Square(&'a Node<K>, Cell, u32),
    /// All on one cell.
    Sites(&'a [Site<K>]),
}

pub(super) struct Walk<'a, 'q, K> {
    query: SiteQuery<'q>,
    region: Region,
    /// The most promising last. Few are open at a time, so a sorted list beats a heap.
    leads: SmallVec<[(Reverse<u64>, Lead<'a, K>); 48]>,
    misses: u32,
}

impl<'a, 'q, K: Copy + Ord> Walk<'a, 'q, K> {
    pub(super) fn new(sites: &'a Sites<K>, query: SiteQuery<'q>, region: Region) -> Self {
        let mut walk = Self {
            query,
            region,
            leads: SmallVec::new(),
            misses: 0,
        };
        walk.open_square(&sites.root, Cell::default(), sites.side);
        walk
    }

    /// The next cell whose bound is no more than `most`, with its keys in order.
    pub(super) fn next(
        &mut self,
        most: u64,
    ) -> Option<(u64, Cell, impl Iterator<Item = K> + use<'a, K>)> {
        loop {
            let (Reverse(bound), lead) = *self.leads.last().filter(|lead| lead.0.0 <= most)?;
            self.leads.pop();
            match lead {
                Lead::Sites(sites) if self.query.is_served(sites[0].cell, self.region) => {
                    let tags = self.query.tags;
                    let tagged = sites.iter().filter(move |site| site.tags & tags == tags);
                    return Some((bound, sites[0].cell, tagged.map(|site| site.key)));
                }
                Lead::Sites(_) => self.misses += 1,
                Lead::Square(node, corner, side) if self.is_barren(node, corner, side) => {}
                Lead::Square(node, corner, side) => match &node.contents {
                    Contents::Quarters(quarters) => {
                        for (node, corner) in quarters.iter().zip(corners(corner, side)) {
                            self.open_square(node, corner, side / 2);
                        }
                    }
                    Contents::Leaf(sites) => self.open_leaf(sites),
                },
            }
        }
    }

    #[inline]
    fn open_square(&mut self, node: &'a Node<K>, corner: Cell, side: u32) {
        let query = &self.query;
        if node.is_empty() || node.tags & query.tags != query.tags {
            return;
        }
        if let Some(part) = square(corner, side).intersection(query.area) {
            let nearest = part.nearest_to(query.origin).on_level(query.origin.level);
            self.add(self.bound(nearest, 1), Lead::Square(node, corner, side));
        }
    }

    fn open_leaf(&mut self, mut sites: &'a [Site<K>]) {
        while let [Site { cell, .. }, rest @ ..] = sites {
            let count = match rest.first().is_some_and(|next| next.cell == *cell) {
                true => sites.partition_point(|site| site.cell == *cell),
                false => 1,
            };
            if self.query.area.contains(cell.on_level(0)) {
                let bound = self.bound(*cell, self.query.range(*cell));
                self.add(bound, Lead::Sites(&sites[..count]));
            }
            sites = &sites[count..];
        }
    }

    #[inline]
    fn add(&mut self, bound: u64, lead: Lead<'a, K>) {
        if bound <= self.query.most {
            let place = self.leads.partition_point(|known| known.0.0 >= bound);
            self.leads.insert(place, (Reverse(bound), lead));
        }
    }

    /// No route between the origin and that cell costs less.
    #[inline]
    fn bound(&self, cell: Cell, range: u16) -> u64 {
        let (layer, origin) = (self.query.view.layer, self.query.origin);
        let spared = range * u16::from(layer.class.side());
        let apart = |a: u16, b: u16| u64::from(a.abs_diff(b).saturating_sub(spared));
        let (across, along) = (apart(cell.x, origin.x), apart(cell.y, origin.y));
        let straight = across.abs_diff(along) + u64::from(cell.level.abs_diff(origin.level));
        (straight * STRAIGHT + across.min(along) * DIAGONAL) * u64::from(layer.lowest_cost)
    }

    /// Whether none of a square's sites is in reach, as far as is known or worth finding out.
    #[inline]
    fn is_barren(&self, node: &Node<K>, corner: Cell, side: u32) -> bool {
        let (known, judges) = (
            node.barren.load(Relaxed),
            self.misses >= MISSES_BEFORE_JUDGING,
        );
        (known != 0 || judges) && self.judge(node, corner, side, judges)
    }

    fn judge(&self, node: &Node<K>, corner: Cell, side: u32, looks: bool) -> bool {
        let (query, region) = (&self.query, self.region);
        let stamp = query.view.layer.regions.stamps.of(corner, side);
        let manner = u32::from(query.stands_beside) + u32::from(query.is_inbound);
        let finding = u64::from(stamp) << 32 | u64::from(region.index() << 2 | manner);
        if node.barren.load(Relaxed) == finding {
            return true;
        }
        let is_barren = looks
            && match &node.contents {
                Contents::Leaf(sites) => {
                    !sites.iter().any(|site| query.is_served(site.cell, region))
                }
                Contents::Quarters(quarters) => (quarters.iter().zip(corners(corner, side)))
                    .all(|(node, corner)| self.judge(node, corner, side / 2, true)),
            };
        if is_barren {
            node.barren.store(finding, Relaxed);
        }
        is_barren
    }
}
