//! The quadtree that holds sites.

use crate::{Area, Cell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MOST_IN_LEAF: usize = 16;

/// Keys on cells, such as beds or jobs, among which a [`SiteSearcher`](super::SiteSearcher) finds the
/// nearest. It follows the edits of a grid by itself.
///
/// ```
/// use throng_nav::{Cell, MoveClass, SiteQuery, SiteSearcher, Sites};
/// use throng_maps::MapReader;
///
/// let grid = MapReader::default().ascii(".#...\n.#...\n.....")?;
/// let mut beds = Sites::default();
/// beds.insert(Cell::new(0, 0), "behind the wall");
/// beds.insert(Cell::new(4, 2), "across the room");
///
/// let query = SiteQuery::from(grid.view(MoveClass::WALKER).unwrap(), Cell::new(2, 0));
/// let found = SiteSearcher::default().nearest(&beds, query, |_, _| true);
/// assert_eq!(found.unwrap().key, "across the room");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Sites<K> {
    pub(super) root: Node<K>,
    /// Of the root, whose corner is cell 0,0. A power of two.
    pub(super) side: u32,
    len: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Site<K> {
    pub(super) cell: Cell,
    pub(super) key: K,
    pub(super) tags: u64,
}

pub(super) struct Node<K> {
    /// Those of all its sites together.
    pub(super) tags: u64,
    /// A stamp, and a region from which none of its sites could be reached at that stamp.
    pub(super) barren: AtomicU64,
    pub(super) contents: Contents<K>,
}

pub(super) enum Contents<K> {
    /// In order of cell and key.
    Leaf(Vec<Site<K>>),
    Quarters(Box<[Node<K>; 4]>),
}

impl<K> Default for Node<K> {
    fn default() -> Self {
        Self {
            tags: 0,
            barren: AtomicU64::new(0),
            contents: Contents::Leaf(Vec::new()),
        }
    }
}

impl<K> Default for Sites<K> {
    fn default() -> Self {
        Self {
            root: Node::default(),
            side: 1,
            len: 0,
        }
    }
}

impl<K: Copy + Ord> Sites<K> {
    /// How many there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Adds a key on a cell, unless it is there.
    pub fn insert(&mut self, cell: Cell, key: K) {
        self.insert_tagged(cell, key, 0);
    }

    /// The same with a bit for each tag. A search passes over whole areas that lack a tag.
    pub fn insert_tagged(&mut self, cell: Cell, key: K, tags: u64) {
        while u32::from(cell.x.max(cell.y)) >= self.side {
            self.side *= 2;
            if matches!(self.root.contents, Contents::Quarters(_)) {
                let mut quarters = Box::<[Node<K>; 4]>::default();
                quarters[0] = std::mem::take(&mut self.root);
                (self.root.tags, self.root.contents) =
                    (quarters[0].tags, Contents::Quarters(quarters));
            }
        }
        self.len += usize::from(self.root.insert(Site { cell, key, tags }, self.side));
    }

    /// Takes a key off a cell, and says whether it was there.
    pub fn remove(&mut self, cell: Cell, key: K) -> bool {
        let was_there = self.root.remove(cell, key, self.side);
        self.len -= usize::from(was_there);
        was_there
    }

    /// Gives other tags to a key on a cell, and says whether it was there.
    pub fn retag(&mut self, cell: Cell, key: K, tags: u64) -> bool {
        self.root.retag(Site { cell, key, tags }, self.side)
    }

    /// Those in the columns and rows of an area, on any level, in no fixed order.
    pub fn in_area(&self, area: Area) -> impl Iterator<Item = (Cell, K)> {
        let area = Area::new(area.min.on_level(0), area.max);
        let mut open =
            smallvec::SmallVec::<[_; 32]>::from_elem((&self.root, Cell::default(), self.side), 1);
        let leaves = std::iter::from_fn(move || {
            loop {
                match open.pop()? {
                    (_, corner, side) if square(corner, side).intersection(area).is_none() => {}
                    (
                        Node {
                            contents: Contents::Leaf(sites),
                            ..
                        },
                        ..,
                    ) => return Some(sites),
                    (
                        Node {
                            contents: Contents::Quarters(quarters),
                            ..
                        },
                        corner,
                        side,
                    ) => {
                        let parts = quarters.iter().zip(corners(corner, side));
                        open.extend(parts.map(|(node, corner)| (node, corner, side / 2)));
                    }
                }
            }
        });
        let inside = leaves
            .flatten()
            .filter(move |site| area.contains(site.cell.on_level(0)));
        inside.map(|site| (site.cell, site.key))
    }

    /// Whether a key is on a cell.
    pub fn contains(&self, cell: Cell, key: K) -> bool {
        self.tags(cell, key).is_some()
    }

    /// The tags of a key on a cell.
    pub fn tags(&self, cell: Cell, key: K) -> Option<u64> {
        let (mut node, mut side) = (&self.root, self.side);
        loop {
            side /= 2;
            match &node.contents {
                Contents::Quarters(quarters) => node = &quarters[quarter(cell, side)],
                Contents::Leaf(sites) => {
                    return place(sites, cell, key).ok().map(|place| sites[place].tags);
                }
            }
        }
    }
}

impl<K: Copy + Ord> Node<K> {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        matches!(&self.contents, Contents::Leaf(sites) if sites.is_empty())
    }

    fn insert(&mut self, site: Site<K>, side: u32) -> bool {
        self.tags |= site.tags;
        self.barren.store(0, Relaxed);
        let sites = match &mut self.contents {
            Contents::Quarters(quarters) => {
                return quarters[quarter(site.cell, side / 2)].insert(site, side / 2);
            }
            Contents::Leaf(sites) => sites,
        };
        let Err(place) = place(sites, site.cell, site.key) else {
            return false;
        };
        sites.insert(place, site);
        let spot = |site: &Site<K>| (site.cell.x, site.cell.y);
        if sites.len() > MOST_IN_LEAF && sites.first().map(spot) != sites.last().map(spot) {
            let sites = std::mem::take(sites);
            self.contents = Contents::Quarters(Box::default());
            sites
                .into_iter()
                .for_each(|site| _ = self.insert(site, side));
        }
        true
    }

    fn retag(&mut self, site: Site<K>, side: u32) -> bool {
        self.tags = match &mut self.contents {
            Contents::Leaf(sites) => {
                let Ok(place) = place(sites, site.cell, site.key) else {
                    return false;
                };
                sites[place].tags = site.tags;
                sites.iter().fold(0, |tags, site| tags | site.tags)
            }
            Contents::Quarters(quarters) => {
                if !quarters[quarter(site.cell, side / 2)].retag(site, side / 2) {
                    return false;
                }
                quarters.iter().fold(0, |tags, node| tags | node.tags)
            }
        };
        true
    }

    fn remove(&mut self, cell: Cell, key: K, side: u32) -> bool {
        match &mut self.contents {
            Contents::Leaf(sites) => {
                let Ok(place) = place(sites, cell, key) else {
                    return false;
                };
                // In a crowded cell they are left as they are, which costs a search a look.
                if sites.remove(place).tags != 0 && sites.len() <= MOST_IN_LEAF {
                    self.tags = sites.iter().fold(0, |tags, site| tags | site.tags);
                }
            }
            Contents::Quarters(quarters) => {
                if !quarters[quarter(cell, side / 2)].remove(cell, key, side / 2) {
                    return false;
                }
                self.tags = quarters.iter().fold(0, |tags, node| tags | node.tags);
                if quarters.iter().all(Node::is_empty) {
                    *self = Self::default();
                }
            }
        }
        true
    }
}

#[inline]
pub(super) fn quarter(cell: Cell, half: u32) -> usize {
    usize::from(u32::from(cell.x) & half != 0) + 2 * usize::from(u32::from(cell.y) & half != 0)
}

fn place<K: Ord>(sites: &[Site<K>], cell: Cell, key: K) -> Result<usize, usize> {
    let spot = |cell: Cell| (cell.x, cell.y, cell.level);
    sites.binary_search_by(|site| {
        (spot(site.cell).cmp(&spot(cell))).then_with(|| site.key.cmp(&key))
    })
}

#[inline]
pub(super) fn corners(Cell { x, y, .. }: Cell, side: u32) -> [Cell; 4] {
    let half = (side / 2) as u16;
    [(0, 0), (half, 0), (0, half), (half, half)].map(|(right, down)| Cell::new(x + right, y + down))
}

#[inline]
pub(super) fn square(min: Cell, side: u32) -> Area {
    let max = Area::around(min, (side - 1) as u16).max;
    Area { min, max }
}
