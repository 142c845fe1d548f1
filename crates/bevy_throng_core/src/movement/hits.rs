//! Whether the damage of edits has hit a route.

use super::displacing::FURTHEST_NUDGE;
use crate::zone::{
    Zones,
    damage::{DISTRICT_SHIFT, Damage, District, PATCH_SHIFT, Patch, Square},
};
use throng_nav::{Area, Cell, Maps, MoveClass, Route, RouteStep, Spot};

/// A walk of up to so many steps ends in its walker's district or in one beside it, so the
/// walker's position tells whether an edit could touch it.
pub(super) const SHORT: u16 = (1 << DISTRICT_SHIFT) - 1;

/// A set of squares that fits the first-level cache, and may seem to hold a few more than it does.
pub(super) struct Sieve<const SHIFT: u16>(Box<[u64; 1024]>);

impl<const SHIFT: u16> Sieve<SHIFT> {
    pub(super) fn new(squares: impl Iterator<Item = Square<SHIFT>>) -> Self {
        let mut words = Box::new([0; 1024]);
        for bit in squares.map(Self::bit) {
            words[bit / 64] |= 1 << (bit % 64);
        }
        Self(words)
    }

    #[inline]
    fn bit(square: Square<SHIFT>) -> usize {
        ((square.0 ^ square.0 >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize
    }

    #[inline]
    pub(super) fn may_hold(&self, spot: Spot) -> bool {
        let bit = Self::bit(Square::of(spot));
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }
}

pub(super) struct Hits<'a> {
    damage: &'a Damage,
    zones: &'a Zones,
    touched: Sieve<PATCH_SHIFT>,
    /// The damaged districts, and those beside them.
    near: Sieve<DISTRICT_SHIFT>,
}

impl<'a> Hits<'a> {
    pub(super) fn new(damage: &'a Damage, zones: &'a Zones) -> Self {
        let patches = || damage.touched.iter().copied();
        let near = patches().map(Patch::corner).flat_map(|Spot { map, cell }| {
            District::over(map, Area::around(cell, 1 << DISTRICT_SHIFT))
        });
        Self {
            damage,
            zones,
            touched: Sieve::new(patches()),
            near: Sieve::new(near),
        }
    }

    /// Whether a [short](SHORT) walk from here could have been hit.
    #[inline]
    pub(super) fn is_near(&self, spot: Spot) -> bool {
        self.near.may_hold(spot) || self.is_upheaved(spot)
    }

    /// Whether one who stands here may have been built over.
    pub(super) fn covers(&self, spot: Spot, class: MoveClass) -> bool {
        self.touched.may_hold(spot) && self.damage.is_worse(spot, class)
    }

    /// Where one belongs whose floor has been baked again, if that has moved or gone: on the same floor
    /// at its new cell, or else where it was. `None` for all others.
    pub(super) fn same_floor(&self, spot: Spot, class: MoveClass) -> Option<Cell> {
        let (damage, Spot { map, cell }) = (self.damage, spot);
        if damage.former_floors.is_empty() && damage.former_heights.is_empty() {
            return None;
        }
        let view = self.zones.view(map, class)?;
        let (heights, height) = (view.grid().heights()?, damage.former_floors.get(&spot));
        let Some(former) = damage.former_heights.get(&map) else {
            let floor = heights.floor_at(cell, *height?).map(|(cell, _)| cell);
            return Some(floor.filter(|&cell| view.is_open(cell)).unwrap_or(cell));
        };
        let point = heights.space().to_zone(former.world_point(cell));
        Some(view.cell_near(point, FURTHEST_NUDGE).unwrap_or(cell))
    }

    /// Whether a cell was open to a class before the damage.
    pub(super) fn was_open(&self, spot: Spot, class: MoveClass) -> bool {
        let (grid, narrow) = (self.zones.atlas().grid(spot.map), class.with_side(1));
        class.footprint(spot.cell).cells().all(|cell| {
            grid.is_some_and(|grid| grid.is_open(narrow, cell))
                || self.damage.is_cell_worse(Spot { cell, ..spot }, class)
        })
    }

    /// How many steps of the route come before the first that has become illegal or dearer, if one has.
    pub(super) fn steps_to_damage(
        &self,
        route: &Route,
        from: Spot,
        class: MoveClass,
    ) -> Option<u32> {
        let mut before = 0;
        route.placed_runs(from).find_map(|(mut at, step, count)| {
            let is_walk = matches!(step, RouteStep::Walk(_));
            let is_all_suspect = !is_walk || self.is_upheaved(at);
            let mut steps = before..before + u32::from(count);
            before = steps.end;
            (is_all_suspect || self.near.may_hold(at)).then_some(())?;
            steps.find(|_| {
                let to = step.destination(at);
                let from = std::mem::replace(&mut at, to);
                (is_all_suspect || self.touched.may_hold(from))
                    && (!step.is_legal(self.zones.atlas(), class, from)
                        || self.damage.is_worse(to, class))
            })
        })
    }

    #[inline]
    pub(super) fn is_upheaved(&self, spot: Spot) -> bool {
        !self.damage.upheavals.is_empty() && self.damage.upheavals.contains(&spot.map)
    }
}
