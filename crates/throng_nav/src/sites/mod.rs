//! Things on a map, and which of them is nearest on foot.

mod flood;
mod search;
mod tree;
mod walk;
mod wave;

pub use search::SiteSearcher;
pub use tree::Sites;

use crate::{Area, Cell, ClassView, Region, search::has_clear_legs};

const FURTHEST_ROUGH_ROUTE: u16 = 16;

/// Which of some [`Sites`] are sought, and by whom.
#[derive(Clone, Copy)]
#[must_use]
pub struct SiteQuery<'a> {
    view: ClassView<'a>,
    /// Whose region counts.
    from: Cell,
    /// Whence routes are measured.
    origin: Cell,
    stands_beside: bool,
    is_inbound: bool,
    is_rough: bool,
    area: Area,
    tags: u64,
    most: u64,
}

impl<'a> SiteQuery<'a> {
    /// The sites that can be walked to from a cell. One on a closed cell is reached from beside it.
    pub fn from(view: ClassView<'a>, cell: Cell) -> Self {
        Self {
            view,
            from: cell,
            origin: cell,
            stands_beside: false,
            is_inbound: false,
            is_rough: false,
            area: Area::around(Cell::default(), u16::MAX),
            tags: 0,
            most: u64::MAX,
        }
    }

    /// The sites from which one can walk to within one cell of this.
    pub fn to_beside(view: ClassView<'a>, cell: Cell) -> Self {
        Self {
            is_inbound: true,
            ..Self::from(view, cell).beside()
        }
    }

    /// A route ends within one cell of its site, even if that is open.
    pub fn beside(mut self) -> Self {
        self.stands_beside = true;
        self
    }

    /// Measures from another cell: on foot if that can be walked to, and else as the crow flies.
    pub fn near(mut self, origin: Cell) -> Self {
        self.origin = origin;
        self
    }

    /// Compares routes by their length, and is content with one that is at most a quarter and a cell
    /// longer than the shortest. A site over 16 cells away counts as far as the crow flies, and a
    /// length may be up to 7% too high. Few sites then need a route.
    pub fn roughly(mut self) -> Self {
        self.is_rough = true;
        self
    }

    /// Only those in these columns and rows, on any level.
    pub fn within(mut self, area: Area) -> Self {
        self.area = Area::new(area.min.on_level(0), area.max);
        self
    }

    /// Only those that have all of these tags.
    pub fn tagged(mut self, tags: u64) -> Self {
        self.tags = tags;
        self
    }

    /// Only those whose [`cost`](Found::cost) is no more than this.
    pub fn at_most(mut self, cost: u64) -> Self {
        self.most = cost;
        self
    }

    /// Whether a site on this cell would be within reach. It takes no search.
    pub fn reaches(&self, site: Cell) -> bool {
        self.area.contains(site.on_level(0))
            && self.regions().any(|region| self.is_served(site, region))
    }

    /// What a step into an open cell counts for.
    #[inline]
    fn price(&self, cell: Cell) -> u64 {
        (if self.is_rough {
            self.view.layer.lowest_cost
        } else {
            self.view.open_cost(cell).0
        })
        .into()
    }

    /// Whether a rough search needs no route to a site: it is far, or two straight legs lead there.
    fn is_taken_at_face_value(&self, site: Cell) -> bool {
        self.origin.distance(site) > FURTHEST_ROUGH_ROUTE
            || !self.is_inbound && {
                let (view, range) = (self.view, self.range(site));
                let end = view.range_box(site, range).nearest_to(self.origin);
                view.is_in_range(end, site, range) && has_clear_legs(view.layer, self.origin, end)
            }
    }

    /// The highest bound at which a site is tried, once one of this cost has been found.
    #[inline]
    fn worth_trying(&self, cost: u64) -> u64 {
        let cell = crate::search::STRAIGHT * u64::from(self.view.layer.lowest_cost);
        if self.is_rough {
            cost.saturating_sub(cell) * 4 / 5
        } else {
            cost
        }
    }

    /// The regions in which routes may lie. Some may come more than once.
    fn regions(&self) -> impl Iterator<Item = Region> {
        let ends = self.ends(self.from, self.is_inbound.into());
        ends.filter_map(|cell| self.view.region(cell))
    }

    /// How near a route must come to a site, or for an inbound one to the origin.
    fn range(&self, site: Cell) -> u16 {
        (self.stands_beside || !self.view.is_open(site)).into()
    }

    /// The open cells within a range of a cell.
    fn ends(&self, cell: Cell, range: u16) -> impl Iterator<Item = Cell> + use<'a> {
        let view = self.view;
        let cells = view.range_box(cell, range).cells();
        cells.filter(move |&end| view.is_open(end) && view.is_in_range(end, cell, range))
    }

    #[inline]
    fn is_served(&self, site: Cell, region: Region) -> bool {
        let view = self.view;
        view.is_in(site, region)
            || !self.is_inbound && self.range(site) > 0 && {
                let mut near = view.range_box(site, 1).cells();
                near.any(|cell| view.is_in(cell, region) && view.is_in_range(cell, site, 1))
            }
    }
}

/// The answer to a [`SiteQuery`]. The lesser is the nearer, or among equals that of the lower key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Found<K> {
    /// Of the cheapest route: each step's [`length`](crate::Direction::length) times the cost of the
    /// cell that it enters.
    pub cost: u64,
    /// The site's key.
    pub key: K,
    /// The site's cell.
    pub cell: Cell,
}
