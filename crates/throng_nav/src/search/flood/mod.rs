//! A* over tiles of cells, for ground whose costs change too often to jump over it.
//!
//! It needs nothing prepared, so an edit costs it nothing. A visit settles a whole tile at once,
//! and puts each neighbour whose shared edge has got cheaper on the open list. A tile may be
//! visited again, and the search goes on until none is left that could beat the best route.
//!
//! Costs are held as marks, of which the higher is the cheaper. A cell's promise is its mark less
//! the estimate: the best mark that a goal could get by way of it.

mod open;
mod sheet;
mod tile;
mod trace;
mod visit;

use super::{SearchStats, estimate::Estimate, frontier::Arrival, view_of, ways::ways_off};
use crate::{Area, Cell, ClassView, Direction, MapId, Maps, MoveClass, RouteError, Spot, lanes};
use open::OpenList;
use sheet::{Buffers, START, Sheet};
use std::collections::BTreeMap;
use visit::Visit;

const WORK_PER_WAY: u64 = 12;

/// A cell or a tile of a sheet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    cell: Cell,
    sheet: u32,
}

/// How a link or portal last made a cell cheaper.
struct Passage {
    from: Place,
    mark: i32,
    arrival: Arrival,
}

#[derive(Default)]
pub(super) struct Flood {
    sheets: Vec<Sheet>,
    /// By map and level. The first is left out, so that most searches allocate nothing.
    later_sheets: BTreeMap<(MapId, u16), u32>,
    /// For a sheet that grows.
    spare: Buffers,
    open: OpenList,
    /// Steps need no record, since the marks tell where each came from.
    passages: BTreeMap<Place, Passage>,
    /// The cheapest goal so far.
    best: Option<Place>,
    /// Its mark.
    bound: i32,
}

impl Flood {
    pub(super) fn memory(&self) -> usize {
        let sheets = self.sheets.iter().map(|sheet| sheet.buffers.memory());
        sheets.sum::<usize>() + self.spare.memory() + self.open.memory()
    }

    pub(super) fn restart(
        &mut self,
        view: ClassView,
        from: Spot,
        estimate: &Estimate,
        work: &mut u64,
    ) {
        self.sheets.truncate(1);
        let buffers = self.sheets.pop().map(|sheet| sheet.buffers);
        self.later_sheets.clear();
        self.passages.clear();
        self.open.clear();
        (self.best, self.bound) = (None, 0);
        let goal = estimate.only_goal.map(|goal| goal.nearest_to(from.cell));
        let ends = Area::around(from.cell, 0).union(Area::around(goal.unwrap_or(from.cell), 0));
        let (size, buffers) = (view.layer.size, buffers.unwrap_or_default());
        (self.sheets).push(Sheet::new(from.map, size, ends, buffers, work));
        self.arrive(view, estimate, from, START, work);
    }

    pub(super) fn has_arrived(&self) -> bool {
        self.best.is_some()
    }

    /// Visits tiles until the work reaches `limit`, and says whether any may be left.
    pub(super) fn advance(
        &mut self,
        maps: &impl Maps,
        class: MoveClass,
        estimate: &Estimate,
        stats: &mut SearchStats,
        limit: u64,
    ) -> Result<bool, RouteError> {
        let mut current = None;
        while stats.work < limit {
            let Some(Place {
                cell: tile,
                sheet: id,
            }) = self.pop()
            else {
                return Ok(false);
            };
            let view = match current {
                Some((known, view)) if known == id => view,
                _ => self.view(maps, class, id)?,
            };
            current = Some((id, view));
            stats.expanded += 1;
            let (sheet, work) = (&mut self.sheets[id as usize], &mut stats.work);
            let (map, cells) = (sheet.map, sheet.cells(tile));
            let promises = lanes::run(Visit {
                sheet,
                view,
                estimate,
                tile,
                work,
            });
            if map == estimate.map {
                self.look_for_goals(id, cells, estimate, work);
            }
            let mut hopeful = (0..8).fold(0_u8, |bits, to| {
                bits | u8::from(promises[to] > self.bound) << to
            });
            while hopeful != 0 {
                let to = hopeful.trailing_zeros() as usize;
                hopeful &= hopeful - 1;
                self.wake(id, tile.toward(Direction::ALL[to], 1), promises[to], work);
            }
            if !view.grid.passages.is_empty() && view.layer.blocks.may_have_passage(cells) {
                self.take_passages(maps, class, (id, view), cells, estimate, work);
            }
        }
        Ok(true)
    }

    /// The most promising tile, unless it cannot beat the best route.
    #[inline]
    fn pop(&mut self) -> Option<Place> {
        loop {
            let (promise, tile) = self.open.pop_above(self.bound)?;
            let latest = self.sheets[tile.sheet as usize].promise(tile.cell);
            if *latest == promise {
                *latest = 0;
                return Some(tile);
            }
        }
    }

    #[inline(always)]
    fn wake(&mut self, id: u32, tile: Cell, promise: i32, work: &mut u64) {
        let sheet = &mut self.sheets[id as usize];
        if sheet.include(tile, &mut self.spare, work) && *sheet.promise(tile) < promise {
            *sheet.promise(tile) = promise;
            self.open.push(
                promise,
                Place {
                    cell: tile,
                    sheet: id,
                },
            );
        }
    }

    #[inline(always)]
    fn look_for_goals(&mut self, id: u32, cells: Area, estimate: &Estimate, work: &mut u64) {
        *work += estimate.goals.len() as u64 / 4;
        for goal in &estimate.goals {
            let Some(part) = goal.intersection(cells) else {
                continue;
            };
            for cell in part.cells() {
                let mark = self.sheets[id as usize].mark(cell);
                if mark > self.bound {
                    (self.best, self.bound) = (Some(Place { cell, sheet: id }), mark);
                }
            }
        }
    }

    /// Fails only if the map was replaced while the search was paused.
    fn view<'a>(
        &self,
        maps: &'a impl Maps,
        class: MoveClass,
        id: u32,
    ) -> Result<ClassView<'a>, RouteError> {
        let sheet = &self.sheets[id as usize];
        let view = view_of(maps, sheet.map, class)?;
        let is_same = view.layer.size == sheet.size;
        is_same.then_some(view).ok_or(RouteError::NoSuchMap)
    }

    #[inline(never)]
    fn take_passages(
        &mut self,
        maps: &impl Maps,
        class: MoveClass,
        (sheet, view): (u32, ClassView),
        cells: Area,
        estimate: &Estimate,
        work: &mut u64,
    ) {
        *work += WORK_PER_WAY;
        let map = self.sheets[sheet as usize].map;
        for cell in view.layer.passages_in(cells) {
            let (from, mark) = (
                Place { cell, sheet },
                self.sheets[sheet as usize].mark(cell),
            );
            if mark <= self.bound {
                continue;
            }
            let spot = Spot { map, cell };
            for way in ways_off(maps, class, view, spot, estimate.takes_portals) {
                *work += WORK_PER_WAY * estimate.effort(way.view);
                let (mark, arrival) = (less(mark, way.cost), way.arrival);
                if let Some(end) = self.arrive(way.view, estimate, way.end, mark, work) {
                    let passage = Passage {
                        from,
                        mark,
                        arrival,
                    };
                    self.passages.insert(end, passage);
                }
            }
        }
    }

    /// Reaches a spot other than by a step, unless that is no gain.
    fn arrive(
        &mut self,
        view: ClassView,
        estimate: &Estimate,
        at: Spot,
        mark: i32,
        work: &mut u64,
    ) -> Option<Place> {
        let promise = less(mark, estimate.cost_from(view, at));
        let id = (promise > self.bound).then(|| self.sheet_at(view, at, work))?;
        let sheet = &self.sheets[id as usize];
        if sheet.size != view.layer.size || sheet.mark(at.cell) >= mark {
            return None;
        }
        for tile in sheet.tiles_of(at.cell).cells() {
            self.wake(id, tile, promise, work);
        }
        let (sheet, cell) = (&mut self.sheets[id as usize], at.cell);
        let slot = sheet.slot(cell)?;
        sheet.buffers.marks[slot] = mark;
        Some(Place { cell, sheet: id })
    }

    fn sheet_at(&mut self, view: ClassView, Spot { map, cell }: Spot, work: &mut u64) -> u32 {
        if (self.sheets[0].map, self.sheets[0].level()) == (map, cell.level) {
            return 0;
        }
        let known = self.later_sheets.entry((map, cell.level));
        *known.or_insert_with(|| {
            let (size, ends) = (view.layer.size, Area::around(cell, 0));
            (self.sheets).push(Sheet::new(map, size, ends, Buffers::default(), work));
            self.sheets.len() as u32 - 1
        })
    }
}

#[inline]
fn less(mark: i32, cost: u64) -> i32 {
    (mark as u64).saturating_sub(cost) as i32
}
