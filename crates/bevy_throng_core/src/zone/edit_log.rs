//! What edits have changed, and where they may have made a way cheaper, since the last intake.

use super::damage::{Classes, Patch, bit_of};
use bevy_platform::collections::HashMap;
use std::cell::OnceCell;
use throng_nav::{Area, Cell, Cost, Grid, MapId, MoveClass, Spot, Terrain, Toll};

/// What has been opened or made cheaper in one patch, for any of some classes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Easing {
    /// A bit for each cell.
    pub(crate) opened: u64,
    pub(crate) cheaper: u64,
    /// The most by which the [`Cost`] of a cell has fallen.
    pub(crate) saving: u8,
    pub(crate) classes: Classes,
}

impl Easing {
    /// Of a cell whose cost has changed, with every bit set in place of its own.
    fn of(class: MoveClass, Cost(old): Cost, Cost(new): Cost) -> Self {
        let (is_opened, is_cheaper) = (old == 0 && new > 0, new > 0 && new < old);
        Self {
            opened: u64::MAX * u64::from(is_opened),
            cheaper: u64::MAX * u64::from(is_cheaper),
            saving: if is_cheaper { old - new } else { 0 },
            classes: Classes::from_iter((is_opened || is_cheaper).then_some(class)),
        }
    }

    fn with(self, other: Self, cells: u64) -> Self {
        Self {
            opened: self.opened | other.opened & cells,
            cheaper: self.cheaper | other.cheaper & cells,
            saving: self.saving.max(other.saving),
            classes: self.classes.union(other.classes),
        }
    }
}

#[derive(Default)]
pub(crate) struct EditLog {
    /// Every cell whose terrain, toll, links or portal may have changed.
    pub(crate) areas: Vec<(MapId, Area)>,
    pub(crate) eased: HashMap<Patch, Easing>,
    /// Where a new link or portal starts.
    pub(crate) passages: Vec<Spot>,
    /// Maps whose grid has come, gone or been replaced.
    pub(crate) renewed: Vec<MapId>,
    /// Those of them that had one before.
    pub(crate) replaced: Vec<MapId>,
}

impl EditLog {
    pub(crate) fn is_empty(&self) -> bool {
        self.areas.is_empty() && self.renewed.is_empty()
    }

    pub(crate) fn is_opened(&self, spot: Spot) -> bool {
        let easing = self.eased.get(&Patch::of(spot));
        easing.is_some_and(|easing| easing.opened & bit_of(spot.cell) != 0)
    }

    pub(super) fn renew(&mut self, map: MapId, old: Option<&Grid>, new: Option<&Grid>) {
        self.renewed.push(map);
        self.replaced.extend(old.map(|_| map));
        for (entrance, _) in new.into_iter().flat_map(Grid::portals) {
            self.touch(map, entrance);
        }
    }

    /// Notes a change to the links or the portal of a cell.
    pub(super) fn touch(&mut self, map: MapId, start: Cell) {
        self.areas.push((map, Area::around(start, 0)));
    }

    pub(super) fn open_passage(&mut self, map: MapId, start: Cell) {
        self.touch(map, start);
        self.passages.push(Spot { map, cell: start });
    }

    /// Takes the grid as it is before the edit.
    pub(super) fn fill(&mut self, map: MapId, grid: &Grid, area: Area, new: Terrain) {
        let (table, by_terrain) = (grid.table(), [const { OnceCell::new() }; 256]);
        let easing_of = |old: Terrain| {
            let each = table.classes();
            each.map(|class| Easing::of(class, table.cost(class, old), table.cost(class, new)))
                .fold(Easing::default(), |all, own| all.with(own, u64::MAX))
        };
        self.ease(map, area, |cell| {
            let old = grid.terrain(cell).unwrap_or(new);
            *by_terrain[usize::from(old.index())].get_or_init(|| easing_of(old))
        });
    }

    /// Takes the grid as it is before the edit.
    pub(super) fn toll(&mut self, map: MapId, grid: &Grid, area: Area, new: (MoveClass, Toll)) {
        // Each toll as the cost of a cell on the cheapest ground, where forbidden wraps round to closed.
        let (class, cost) = (new.0, |toll: Toll| Cost(toll.0.wrapping_add(1)));
        self.ease(map, area, |cell| {
            Easing::of(class, cost(grid.toll(class, cell)), cost(new.1))
        });
    }

    /// `costs` gives the old and the new cost of a cell, for each class.
    pub(super) fn recost<Costs: Iterator<Item = (MoveClass, [Cost; 2])>>(
        &mut self,
        map: MapId,
        area: Area,
        costs: impl Fn(Cell) -> Costs,
    ) {
        self.ease(map, area, |cell| {
            let each = costs(cell).map(|(class, [old, new])| Easing::of(class, old, new));
            each.fold(Easing::default(), |all, own| all.with(own, u64::MAX))
        });
    }

    fn ease(&mut self, map: MapId, area: Area, easing_of: impl Fn(Cell) -> Easing) {
        self.areas.push((map, area));
        for patch in Patch::over(map, area) {
            let cells = area.intersection(patch.area()).into_iter();
            let cells = cells.flat_map(Area::cells);
            let easing = cells.fold(Easing::default(), |all, cell| {
                all.with(easing_of(cell), bit_of(cell))
            });
            if easing.opened | easing.cheaper != 0 {
                let known = self.eased.entry(patch).or_default();
                *known = known.with(easing, u64::MAX);
            }
        }
    }
}
