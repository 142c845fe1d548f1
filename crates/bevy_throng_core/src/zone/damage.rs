//! Where edits may have made a route illegal or dearer, since agents were last checked.

use bevy_platform::collections::{HashMap, HashSet};
use std::collections::{BTreeMap, BTreeSet};
use throng_nav::{Area, Cell, Heights, MapId, MoveClass, Spot};

/// The sides of patches and of districts, as powers of two.
pub(crate) const PATCH_SHIFT: u16 = 3;
pub(crate) const DISTRICT_SHIFT: u16 = 5;

/// A square of cells whose side is a power of two, by its place among its like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Square<const SHIFT: u16>(pub(crate) u64);

/// 8 × 8 cells.
pub(crate) type Patch = Square<PATCH_SHIFT>;
/// 32 × 32 cells.
pub(crate) type District = Square<DISTRICT_SHIFT>;

impl<const SHIFT: u16> Square<SHIFT> {
    #[inline]
    pub(crate) fn of(Spot { map, cell }: Spot) -> Self {
        Self(bytemuck::cast([
            cell.x >> SHIFT,
            cell.y >> SHIFT,
            cell.level,
            map.0,
        ]))
    }

    /// Its first cell.
    pub(crate) fn corner(self) -> Spot {
        let [x, y, level, map]: [u16; 4] = bytemuck::cast(self.0);
        let (map, x, y) = (MapId(map), x << SHIFT, y << SHIFT);
        let cell = Cell { x, y, level };
        Spot { map, cell }
    }

    pub(crate) fn area(self) -> Area {
        let min = self.corner().cell;
        let max = Area::around(min, (1 << SHIFT) - 1).max;
        Area { min, max }
    }

    /// Those that an area touches.
    pub(crate) fn over(map: MapId, Area { min, max }: Area) -> impl Iterator<Item = Self> {
        (min.y >> SHIFT..=max.y >> SHIFT).flat_map(move |y| {
            let square = move |x| Self(bytemuck::cast([x, y, min.level, map.0]));
            (min.x >> SHIFT..=max.x >> SHIFT).map(square)
        })
    }
}

/// A set of movement classes, in which those that are 64 apart count as one.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Classes(u64);

impl Classes {
    pub(crate) fn has(self, class: MoveClass) -> bool {
        self.0 & Self::from_iter([class]).0 != 0
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<MoveClass> for Classes {
    fn from_iter<I: IntoIterator<Item = MoveClass>>(classes: I) -> Self {
        let bits = classes.into_iter().map(|class| 1 << (class.index() % 64));
        Self(bits.fold(0, |all, bit| all | bit))
    }
}

#[derive(Default)]
pub(crate) struct Damage {
    /// The patches in which a step may begin that has become illegal.
    pub(crate) touched: HashSet<Patch>,
    /// A bit for each cell that has been closed or made dearer, and for whom any of them has.
    dearer: HashMap<Patch, (u64, Classes)>,
    /// Maps whose grid is new or gone.
    pub(crate) upheavals: BTreeSet<MapId>,
    /// The heights that those had, if their new grid has some too.
    pub(crate) former_heights: BTreeMap<MapId, Heights>,
    /// The height that each floor had which has moved or gone.
    pub(crate) former_floors: HashMap<Spot, i32>,
}

impl Damage {
    pub(crate) fn is_empty(&self) -> bool {
        self.touched.is_empty() && self.upheavals.is_empty()
    }

    /// Notes that steps into or past an area may have become illegal.
    pub(super) fn touch(&mut self, map: MapId, area: Area) {
        // A wide agent reaches further to the right and down than its cell.
        let (min, max) = (
            Area::around(area.min, MoveClass::MAX_SIDE.into()).min,
            Area::around(area.max, 1).max,
        );
        self.touched.extend(Patch::over(map, Area { min, max }));
    }

    /// Notes for whom each cell of an area has been closed or made dearer.
    pub(super) fn worsen(&mut self, map: MapId, area: Area, losers: impl Fn(Cell) -> Classes) {
        for patch in Patch::over(map, area) {
            let Some(part) = area.intersection(patch.area()) else {
                continue;
            };
            let (mut cells, mut classes) = (0, 0);
            for cell in part.cells() {
                let Classes(own) = losers(cell);
                cells |= bit_of(cell) * u64::from(own != 0);
                classes |= own;
            }
            if cells != 0 {
                let known = self.dearer.entry(patch).or_default();
                *known = (known.0 | cells, Classes(known.1.0 | classes));
                self.touch(map, part);
            }
        }
    }

    /// Whether a cell that a class would cover has been closed to it, or made dearer.
    pub(crate) fn is_worse(&self, spot: Spot, class: MoveClass) -> bool {
        let mut cells = class.footprint(spot.cell).cells();
        cells.any(|cell| self.is_cell_worse(Spot { cell, ..spot }, class))
    }

    pub(crate) fn is_cell_worse(&self, spot: Spot, class: MoveClass) -> bool {
        self.dearer
            .get(&Patch::of(spot))
            .is_some_and(|&(cells, classes)| cells & bit_of(spot.cell) != 0 && classes.has(class))
    }
}

pub(super) fn bit_of(cell: Cell) -> u64 {
    1 << (cell.y % 8 * 8 + cell.x % 8)
}
