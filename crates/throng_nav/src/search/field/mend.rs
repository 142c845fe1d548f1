//! Bringing a field up to date after edits. First the cells that have lost their way are forgotten,
//! and then costs spread again from around those and from the edits.

use super::{GoalField, rim::Rim, sheet::Entry};
use crate::{Area, MapId, Maps, Spot};
use std::{cmp::Reverse, collections::BinaryHeap};

/// The offers that a mend has made.
struct Offers<'a> {
    horizon: u32,
    /// Those under the horizon, which the mend settles.
    due: BinaryHeap<Reverse<(u32, Spot)>>,
    rim: &'a mut Rim,
}

impl Offers<'_> {
    fn push(&mut self, spot: Spot, cost: u32) {
        match cost < self.horizon {
            true => self.due.push(Reverse((cost, spot))),
            false => self.rim.push(spot, cost),
        }
    }
}

impl GoalField {
    /// Makes it equal to a new field of its horizon. `edited` must hold every cell whose terrain or
    /// toll has changed, both ends of such a link, and the entrance of such a portal.
    ///
    /// It returns how many costs it has forgotten or found, which its work follows. If those are more
    /// than `most_cells`, it gives up, and [covers nothing](Self::clear).
    pub fn mend(
        &mut self,
        maps: &impl Maps,
        edited: &[(MapId, Area)],
        most_cells: u64,
    ) -> Option<u64> {
        if self.horizon == 0 {
            return Some(0);
        }
        let mut doubtful = self.touched_by(maps, edited);
        let cells = self
            .forget_lost(maps, &mut doubtful, most_cells)
            .and_then(|lost| Some(lost + self.refill(maps, &doubtful, most_cells - lost)?));
        match cells {
            Some(_) => self.rim.weed(|spot| self.costs.get(spot).offered()),
            None => self.clear(),
        }
        cells
    }

    /// Tells it that a map has been added, replaced or removed. If that has held any of its cells, it
    /// covers nothing again. Afterwards [`mend`](Self::mend) needs the portals out of the new map.
    pub fn forget_map(&mut self, map: MapId) {
        let sheet = self.costs.sheets.remove(&map);
        if map == self.map || sheet.is_some_and(|sheet| sheet.cells() > 0) {
            self.clear();
        }
    }

    /// At least the cells that matter to the field, and from which a step has changed.
    fn touched_by(&mut self, maps: &impl Maps, edited: &[(MapId, Area)]) -> Vec<Spot> {
        let (class, mut touched) = (self.class(), Vec::new());
        let moved_goals = self.renew_goal(maps, edited);
        for &(map, area) in edited.iter().chain(&moved_goals) {
            let Some(grid) = maps.grid(map) else { continue };
            let Some(area) = grid.size().clip(area) else {
                continue;
            };
            let area = grid.size().widen(class.cells_touching(area), 1);
            let portals = grid.portals().take_while(|_| self.costs.takes_portals);
            for (cell, exit) in portals.filter(|&(cell, _)| area.contains(cell)) {
                if let Some(sheet) = self.costs.sheets.get_mut(&exit.map) {
                    sheet.arrivals.insert((exit.cell, Spot { map, cell }));
                    touched.push(Spot { map, cell });
                }
            }
            let has_sheet = map == self.map || self.costs.sheets.contains_key(&map);
            let Some(view) = has_sheet.then(|| grid.view(class)).flatten() else {
                continue;
            };
            for spot in area.cells().map(|cell| Spot { map, cell }) {
                touched.push(spot);
                let far = self.costs.far_origins(maps, view, spot);
                touched.extend(far.iter().map(|&(origin, _)| origin));
            }
        }
        touched
    }

    /// Finds the cells in range again if an edit was near, since walls count. Returns the areas that
    /// have come or gone.
    fn renew_goal(&mut self, maps: &impl Maps, edited: &[(MapId, Area)]) -> Vec<(MapId, Area)> {
        let is_near = |&(map, area): &(MapId, Area)| {
            let mut cells = self.goal.cells.iter();
            map == self.map
                && cells.any(|&cell| area.nearest_to(cell).distance(cell) <= self.goal.range)
        };
        if self.goal.range == 0 || !edited.iter().any(is_near) {
            return Vec::new();
        }
        let new = self.find_range_areas(maps);
        let old = std::mem::replace(&mut self.range_areas, new);
        let new = &self.range_areas;
        let gone = old.iter().filter(|area| !new.contains(area));
        let come = new.iter().filter(|area| !old.contains(area));
        gone.chain(come).map(|&area| (self.map, area)).collect()
    }

    fn best_offer(&self, maps: &impl Maps, spot: Spot) -> Entry {
        match self.costs.view(maps, spot) {
            None => Entry::NONE,
            Some(_) if self.is_goal(spot) => Entry::offer(0),
            Some(view) => self.costs.best_offer(maps, view, spot),
        }
    }

    /// Forgets each cost that no step bears out any more, and adds to `doubtful` the cells that have
    /// relied on it.
    fn forget_lost(
        &mut self,
        maps: &impl Maps,
        doubtful: &mut Vec<Spot>,
        most: u64,
    ) -> Option<u64> {
        let (mut unread, mut lost) = (doubtful.clone(), 0);
        while let Some(spot) = unread.pop() {
            let Some(old) = self.costs.get(spot).settled() else {
                continue;
            };
            if self.best_offer(maps, spot).cost() <= old {
                continue;
            }
            lost = Some(lost + 1).filter(|&lost| lost <= most)?;
            self.costs.put(maps, spot, Entry::NONE);
            doubtful.push(spot);
            for (origin, step) in self.costs.origins(maps, spot) {
                let entry = self.costs.get(origin);
                if entry != Entry::NONE && u64::from(old) + step <= entry.cost().into() {
                    match entry.settled() {
                        Some(_) => unread.push(origin),
                        None => doubtful.push(origin),
                    }
                }
            }
        }
        Some(lost)
    }

    /// Makes the doubtful cells new offers, and settles all that are under the horizon.
    fn refill(&mut self, maps: &impl Maps, doubtful: &[Spot], most: u64) -> Option<u64> {
        let mut rim = std::mem::take(&mut self.rim);
        let mut offers = Offers {
            horizon: self.horizon,
            due: BinaryHeap::new(),
            rim: &mut rim,
        };
        // All are worked out first, since an offer to a settled cell unsettles it.
        let changes = doubtful.iter().filter_map(|&spot| {
            let (old, new) = (self.costs.get(spot), self.best_offer(maps, spot));
            (new < old || new > old && old.settled().is_none()).then_some((spot, new))
        });
        for (spot, entry) in Vec::from_iter(changes) {
            self.costs.put(maps, spot, entry);
            entry.offered().inspect(|&cost| offers.push(spot, cost));
        }
        let mut found = 0;
        while let Some(Reverse((due, spot))) = offers.due.pop() {
            let offered = |spot, cost| offers.push(spot, cost);
            let settled = self.costs.settle(maps, spot, |cost| cost == due, offered);
            found = Some(found + u64::from(settled.is_some())).filter(|&found| found <= most)?;
        }
        self.rim = rim;
        Some(found)
    }
}
