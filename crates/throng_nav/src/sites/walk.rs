//! Going through the sites of one region, in order of the least that a route to them could cost.

use super::{
    SiteQuery, Sites,
    tree::{Contents, Node, Site, corners, quarter, square},
};
use crate::{
    Area, Cell, Region,
    search::{DIAGONAL, STRAIGHT},
};
use smallvec::SmallVec;
use std::{cmp::Reverse, sync::atomic::Ordering::Relaxed};

/// After so many sites that are out of reach, whole squares are judged, and remembered.
const MISSES_BEFORE_JUDGING: u32 = 8;
const MOST_UNSORTED: usize = 64;

#[derive(Clone, Copy)]
enum Lead<'a, K> {
    /// With its corner, and the logarithm of its side.
    Square(&'a Node<K>, [u16; 2], u8),
    /// All on one cell.
    Sites(&'a [Site<K>]),
}

impl<K: Copy> Lead<'_, K> {
    /// Settles the order of equal bounds, which the tree's shape must not: that follows its history.
    #[inline]
    fn rank(&self) -> Option<(K, Cell)> {
        match self {
            Self::Square(..) => None,
            Self::Sites(sites) => Some((sites[0].key, sites[0].cell)),
        }
    }
}

pub(super) struct Walk<'a, 'q, K> {
    query: &'q SiteQuery<'q>,
    region: Region,
    /// With their bounds. Most are never taken, so they are sorted only once there are many.
    leads: SmallVec<[(u64, Lead<'a, K>); 64]>,
    /// So many at the front are in order, the most promising last.
    sorted: usize,
    is_unordered: bool,
    misses: u32,
    /// No lead with a higher bound is wanted.
    most: u64,
}

impl<'a, 'q, K: Copy + Ord> Walk<'a, 'q, K> {
    #[inline(always)]
    pub(super) fn new(query: &'q SiteQuery<'q>, region: Region) -> Self {
        Self {
            query,
            region,
            leads: SmallVec::new(),
            sorted: 0,
            is_unordered: false,
            misses: 0,
            most: query.most,
        }
    }

    /// Begins at the smallest square that holds the query's area.
    #[inline]
    pub(super) fn begin(&mut self, sites: &'a Sites<K>) {
        let (mut node, mut corner, mut side) = (&sites.root, Cell::default(), sites.side);
        let Some(Area { min, max }) = square(corner, side).intersection(self.query.area) else {
            return;
        };
        while let Contents::Quarters(quarters) = &node.contents
            && let part = quarter(min, side / 2)
            && part == quarter(max, side / 2)
        {
            (node, corner, side) = (&quarters[part], corners(corner, side)[part], side / 2);
        }
        self.open_square(node, corner, side);
    }

    /// The next cell whose bound is no more than `most`, with its keys in order. `most` must not
    /// rise from call to call.
    pub(super) fn next(
        &mut self,
        most: u64,
    ) -> Option<(u64, Cell, impl Iterator<Item = K> + use<'a, K>)> {
        self.most = self.most.min(most);
        loop {
            let (bound, lead) = self.take_first()?;
            match lead {
                Lead::Sites(sites) if self.query.is_served(sites[0].cell, self.region) => {
                    let tags = self.query.tags;
                    let tagged = sites.iter().filter(move |site| site.tags & tags == tags);
                    return Some((bound, sites[0].cell, tagged.map(|site| site.key)));
                }
                Lead::Sites(_) => self.misses += 1,
                Lead::Square(node, [x, y], log)
                    if self.is_barren(node, Cell::new(x, y), 1 << log) => {}
                Lead::Square(node, [x, y], log) => match &node.contents {
                    Contents::Quarters(quarters) => {
                        let corners = corners(Cell::new(x, y), 1 << log);
                        for (node, corner) in quarters.iter().zip(corners) {
                            self.open_square(node, corner, 1 << (log - 1));
                        }
                    }
                    Contents::Leaf(sites) => self.open_leaf(sites),
                },
            }
        }
    }

    /// Whether [`next`](Self::next) would give anything. It spares the work of keeping an order.
    pub(super) fn has_any(&mut self) -> bool {
        self.is_unordered = true;
        std::iter::from_fn(|| self.next(self.most)).any(|(.., mut keys)| keys.next().is_some())
    }

    #[inline]
    fn take_first(&mut self) -> Option<(u64, Lead<'a, K>)> {
        if self.is_unordered {
            return self.leads.pop();
        } else if self.leads.len() > self.sorted + MOST_UNSORTED {
            (self.leads).sort_by_key(|lead| Reverse((lead.0, lead.1.rank())));
            self.sorted = self.leads.len();
        }
        let start = self.sorted.saturating_sub(1);
        let rivals = (start..).zip(&self.leads[start..]);
        // A bound above an index makes one word, and words are compared with no branch.
        let keys = rivals.clone().map(|(at, lead)| lead.0 << 28 | at as u64);
        let mut first = keys.min().filter(|key| key >> 28 <= self.most)? as usize % (1 << 28);
        if let (bound, Lead::Sites(_)) = self.leads[first] {
            let tied = rivals.filter(|(_, lead)| lead.0 == bound);
            first = tied.min_by_key(|(_, lead)| lead.1.rank())?.0;
        }
        self.sorted = self.sorted.min(first);
        Some(self.leads.swap_remove(first))
    }

    #[inline]
    fn open_square(&mut self, node: &'a Node<K>, corner: Cell, side: u32) {
        let query = self.query;
        // The node is read last, since it is seldom in the cache.
        if let Some(part) = square(corner, side).intersection(query.area)
            && let nearest = part.nearest_to(query.origin).on_level(query.origin.level)
            && let bound = self.bound(nearest, 1)
            && bound <= self.most
            && !node.is_empty()
            && node.tags & query.tags == query.tags
        {
            let lead = Lead::Square(node, [corner.x, corner.y], side.ilog2() as u8);
            self.leads.push((bound, lead));
        }
    }

    fn open_leaf(&mut self, mut sites: &'a [Site<K>]) {
        while let [Site { cell, tags, .. }, rest @ ..] = sites {
            let count = match rest.first().is_some_and(|next| next.cell == *cell) {
                true => sites.partition_point(|site| site.cell == *cell),
                false => 1,
            };
            if self.query.area.contains(cell.on_level(0))
                && (count > 1 || tags & self.query.tags == self.query.tags)
            {
                // The bits of a region are in the cache more often than the costs of its cells.
                let is_on = !self.query.stands_beside && self.query.view.is_in(*cell, self.region);
                let bound = self.bound(*cell, if is_on { 0 } else { self.query.range(*cell) });
                if bound <= self.most {
                    self.leads.push((bound, Lead::Sites(&sites[..count])));
                }
            }
            sites = &sites[count..];
        }
    }

    /// No route between the origin and that cell costs less.
    #[inline]
    fn bound(&self, cell: Cell, range: u16) -> u64 {
        let (layer, origin) = (self.query.view.layer, self.query.origin);
        let spared = range * u16::from(layer.class.side());
        let apart = |a: u16, b: u16| u64::from(a.abs_diff(b).saturating_sub(spared));
        let (across, along) = (apart(cell.x, origin.x), apart(cell.y, origin.y));
        let levels = cell.level.abs_diff(origin.level) * u16::from(layer.counts_levels);
        let straight = across.abs_diff(along) + u64::from(levels);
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
        let (query, region) = (self.query, self.region);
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
