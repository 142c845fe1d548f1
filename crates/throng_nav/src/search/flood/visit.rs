//! One visit to a tile: settling it, and what that promises each of its neighbours.

use super::{
    sheet::{START, Sheet},
    tile::settle,
};
use crate::{
    Area, Cell, ClassView, Directions, Spot,
    lanes::{Lanes, Row, Task},
    search::estimate::Estimate,
};

const WORK_PER_VISIT: u64 = 14;
const WORK_PER_SWEEP: u64 = 6;

pub(super) struct Visit<'a> {
    pub(super) sheet: &'a mut Sheet,
    pub(super) view: ClassView<'a>,
    pub(super) estimate: &'a Estimate,
    pub(super) tile: Cell,
    pub(super) work: &'a mut u64,
}

impl Task for Visit<'_> {
    /// In the order of `Direction::ALL`, the best promise of a shared cell whose mark has risen.
    type Output = Row;

    #[inline(always)]
    fn run<L: Lanes>(mut self) -> Row {
        let (layer, sheet, tile) = (self.view.layer, &mut *self.sheet, self.tile);
        let (first, row) = (sheet.first_slot(tile), sheet.row);
        let (mut old, mut read) = ([L::all(0); 8], [0; 8]);
        for (y, old) in old.iter_mut().enumerate() {
            read.copy_from_slice(&sheet.buffers.marks[first + y * row..][..8]);
            *old = L::new(read);
        }
        let (mut new, costs) = (old, sheet.read(tile, &layer.costs));
        let (upper, lower) = (old[0].max(old[1]), old[6].max(old[7]));
        let goes_up = highest(lower) > highest(upper);
        let sweeps = match layer.directions {
            Directions::Four => settle::<L, false>(&mut new, &costs, goes_up),
            Directions::Eight => settle::<L, true>(&mut new, &costs, goes_up),
        };
        *self.work += WORK_PER_VISIT + sweeps * WORK_PER_SWEEP;
        let mut risen = new;
        for y in 0..8 {
            sheet.buffers.marks[first + y * row..][..8].copy_from_slice(&new[y].row());
            risen[y] = new[y].and(new[y].above(old[y]));
        }
        let detours = match self.estimate.only_goal {
            Some(goal) => self.take_off_distance(&mut risen, goal),
            None => {
                self.take_off_estimate(&mut risen);
                L::all(0)
            }
        };
        let mut columns = risen[0];
        for row in risen {
            columns = columns.max(row);
        }
        let (top, bottom, columns) = (risen[0].row(), risen[7].row(), columns.row());
        let (north, south) = (highest(risen[0]), highest(risen[7]));
        let (west, east) = (columns[0], columns[7]);
        let promises = [
            east, bottom[7], south, bottom[0], west, top[0], north, top[7],
        ];
        let promises = L::new(promises).sub(detours);
        match layer.directions {
            Directions::Four => promises.and(L::new([-1, 0, -1, 0, -1, 0, -1, 0])).row(),
            Directions::Eight => promises.row(),
        }
    }
}

impl Visit<'_> {
    /// Turns marks into promises, by the estimate of one goal. Returns what a step into each
    /// neighbour adds to that at least, which is nothing unless it leads away from the goal.
    #[inline(always)]
    fn take_off_distance<L: Lanes>(&self, marks: &mut [L; 8], goal: Area) -> L {
        let ((left, top), rates) = (self.sheet.corner(self.tile), self.estimate.rates);
        // A lower rate is still a lower bound, and this one cannot overflow across any map.
        let rate = |rate: u64| rate.min(1 << 15) as i32;
        let straight = rate(rates.across(1, 0));
        let extra = rate(rates.across(1, 1) - rates.across(1, 0));
        let climb = i32::from(self.tile.level.abs_diff(goal.min.level)) * rate(rates.climb);
        let dx = outside::<L>(left, goal.min.x, goal.max.x);
        let dy = outside::<L>(top, goal.min.y, goal.max.y);
        let (long, short) = (dx.mul(L::all(straight)), dx.mul(L::all(extra)));
        let rows_long = dy.mul(L::all(straight)).add(L::all(climb));
        let rows_short = dy.mul(L::all(extra)).add(L::all(climb));
        for (y, marks) in (0..).zip(marks) {
            let along = long.add(rows_short.pick([y; 8]));
            *marks = marks.sub(along.max(short.add(rows_long.pick([y; 8]))));
        }
        let is_away = [
            left + 7 >= goal.max.x.into(),
            top + 7 >= goal.max.y.into(),
            left <= goal.min.x.into(),
            top <= goal.min.y.into(),
        ];
        let [e, s, w, n] = is_away.map(|is_away| 2 * extra * i32::from(is_away));
        L::new([e, e + s, s, s + w, w, w + n, n, n + e])
    }

    /// The same for any estimate. It is right only for cells on the tile's edge.
    #[inline(always)]
    fn take_off_estimate<L: Lanes>(&mut self, marks: &mut [L; 8]) {
        let (left, top) = self.sheet.corner(self.tile);
        for (y, marks) in (0..).zip(marks) {
            let edge = if y % 7 == 0 { u8::MAX } else { 0x81 };
            let (mut risen, mut row) = (marks.above(L::all(0)).signs() & edge, marks.row());
            while risen != 0 {
                let x = risen.trailing_zeros() as i32;
                risen &= risen - 1;
                let cell = Cell::new((left + x) as u16, (top + y) as u16).on_level(self.tile.level);
                let map = self.sheet.map;
                let rest = self.estimate.cost_from(self.view, Spot { map, cell });
                row[x as usize] -= rest.min(START as u64) as i32;
                *self.work += self.estimate.effort(self.view);
            }
            *marks = L::new(row);
        }
    }
}

/// How far each of eight columns or rows lies outside a span.
#[inline(always)]
fn outside<L: Lanes>(first: i32, min: u16, max: u16) -> L {
    let at = L::new([0, 1, 2, 3, 4, 5, 6, 7]).add(L::all(first));
    let (before, after) = (L::all(min.into()), L::all(max.into()));
    before.sub(at).max(at.sub(after)).max(L::all(0))
}

#[inline(always)]
fn highest<L: Lanes>(row: L) -> i32 {
    let halves = row.max(row.pick([4, 5, 6, 7, 0, 1, 2, 3]));
    let quarters = halves.max(halves.pick([2, 3, 0, 1, 6, 7, 4, 5]));
    quarters.max(quarters.pick([1, 0, 3, 2, 5, 4, 7, 6])).row()[0]
}
