//! Which cells are within a range of a goal, when walls count.

use crate::{Area, Cell, ClassView, Cost};
use smallvec::SmallVec;

/// Up to this range a row of cells fits a word. A longer one is measured as the crow flies.
pub(crate) const WIDEST: u16 = 31;

/// A bit for each cell of an area.
type BitRows = SmallVec<[u64; 8]>;
pub(crate) type Areas = SmallVec<[Area; 4]>;

impl ClassView<'_> {
    /// Whether a goal [`within`](crate::Goal::within) `range` of `target` would let one of this
    /// class stay at `from`.
    pub fn is_in_range(self, from: Cell, target: Cell, range: u16) -> bool {
        if from.level != target.level {
            let near = self.layer.class.footprint(from).nearest_to(target);
            let is_near = |apart| range > 0 && apart <= range;
            return self.grid.distance(near, target).is_some_and(is_near)
                && self.grid.line_of_sight(near, target);
        }
        self.range_box(target, range).contains(from)
            && (self.is_plainly_in_range(from, target, range, false)
                || (self.range_areas(target, range, false).iter()).any(|area| area.contains(from)))
    }

    /// Where one of this class would be within range, if there were no walls.
    #[inline]
    pub(crate) fn range_box(self, target: Cell, range: u16) -> Area {
        match range {
            0 => Area::around(target, 0),
            _ => self.layer.class.cells_touching(Area::around(target, range)),
        }
    }

    /// For a cell of the [`range_box`](Self::range_box). It may miss one that is in range.
    #[inline]
    pub(crate) fn is_plainly_in_range(
        self,
        from: Cell,
        target: Cell,
        range: u16,
        sees: bool,
    ) -> bool {
        range == 0 || range > WIDEST && !sees || {
            let near = self.layer.class.footprint(from).nearest_to(target);
            near.distance(target) <= WIDEST && self.grid.line_of_sight(near, target)
        }
    }

    /// Every open cell from which one of this class is in range, and no other open cell.
    pub(crate) fn range_areas(self, target: Cell, range: u16, sees: bool) -> Areas {
        let (size, class) = (self.layer.size, self.layer.class);
        if range == 0 || !sees && (range > WIDEST || !size.contains(target)) {
            return size
                .clip(self.range_box(target, range))
                .into_iter()
                .collect();
        }
        let Some(area) = size.clip(Area::around(target, range.min(WIDEST))) else {
            return Areas::new();
        };
        let reached = match sees {
            true => bits(area, |cell| self.grid.line_of_sight(cell, target)),
            false => self.round_walls(area, target, range),
        };
        // Closed cells do no harm, and make for fewer areas.
        let closed = bits(area, |cell| !self.grid.is_open(class.with_side(1), cell));
        let rows = reached
            .iter()
            .zip(closed)
            .map(|(reached, closed)| reached | closed);
        let areas = rectangles(area, rows).into_iter();
        areas.map(|area| class.cells_touching(area)).collect()
    }

    /// The cells to which `range` moves of a king lead, past no wall and between no two.
    fn round_walls(self, area: Area, target: Cell, range: u16) -> BitRows {
        let (table, class) = (self.grid.table(), self.layer.class);
        let is_wall = |cell| {
            let kind = self.grid.terrain(cell);
            kind.is_none_or(|kind| {
                table.blocks_sight(kind) && table.cost(class, kind) == Cost::CLOSED
            })
        };
        let start = bits(area, |cell| cell == target);
        let mut free = bits(area, |cell| cell == target || !is_wall(cell));
        if Area::around(target, 1).cells().all(is_wall) {
            // The middle of a building is reached from all round it.
            let building = spread(start.clone(), &bits(area, is_wall), range);
            free.iter_mut()
                .zip(building)
                .for_each(|(free, own)| *free |= own);
        }
        spread(start, &free, range)
    }
}

fn bits(Area { min, max }: Area, holds: impl Fn(Cell) -> bool) -> BitRows {
    let row = |y| {
        let columns = (min.x..=max.x).rev();
        columns.fold(0, |row, x| {
            row << 1 | u64::from(holds(Cell { x, y, ..min }))
        })
    };
    (min.y..=max.y).map(row).collect()
}

fn spread(mut reached: BitRows, free: &[u64], moves: u16) -> BitRows {
    let sideways = |row: u64| row | row << 1 | row >> 1;
    for _ in 0..moves {
        let before = reached.clone();
        for (y, row) in reached.iter_mut().enumerate() {
            let around = y.saturating_sub(1)..(y + 2).min(free.len());
            let by_column = around.clone().fold(0, |all, y| all | before[y]) & free[y];
            let by_row = around.fold(0, |all, y| all | sideways(before[y]) & free[y]);
            *row = (sideways(by_column) | by_row) & free[y];
        }
    }
    reached
}

/// Each run of bits, joined with the same run in the rows below.
fn rectangles(Area { min, .. }: Area, rows: impl Iterator<Item = u64>) -> Areas {
    let mut areas = Areas::new();
    for (y, mut row) in (min.y..).zip(rows) {
        while row != 0 {
            let first = row.trailing_zeros();
            let end = first + (row >> first).trailing_ones();
            row &= u64::MAX << end;
            let [left, right] = [first, end - 1].map(|x| min.x + x as u16);
            let is_above =
                |area: &&mut Area| (area.min.x, area.max.x, area.max.y + 1) == (left, right, y);
            match areas.iter_mut().find(is_above) {
                Some(above) => above.max.y = y,
                None => areas.push(Area::new(Cell { x: left, y, ..min }, Cell::new(right, y))),
            }
        }
    }
    areas
}
