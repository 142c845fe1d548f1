//! The nearest cell of some regions, found a row of 64 cells at a time.

use super::{
    Region, Regions,
    chunk::{Rows, SIDE, span},
};
use crate::{Area, Cell};
use smallvec::SmallVec;

/// A squared distance and its cell. Of equally near cells the lowest wins.
pub(crate) type Nearest = Option<(u64, Cell)>;

const WORK_PER_CHUNK: u64 = 2;
const WORK_PER_SCAN: u64 = 16;

impl Regions {
    /// The cell nearest to `goal`, of an area on the grid, that is in an accepted region.
    pub(crate) fn nearest(
        &self,
        area: Area,
        goal: Cell,
        work: &mut u64,
        mut accept: impl FnMut(Region) -> bool,
    ) -> Nearest {
        let centre = area.nearest_to(goal);
        let outside = centre.squared_distance(goal);
        let (chunks, middle) = (area.in_squares(SIDE), centre.in_squares(SIDE));
        let mut best: Nearest = None;
        let is_too_far = |best: Nearest, apart| best.is_some_and(|(least, _)| least < apart);
        for radius in 0..=middle.distance(chunks.min).max(middle.distance(chunks.max)) {
            let gap = u64::from(radius.saturating_sub(1) * SIDE);
            if is_too_far(best, outside + gap * gap) {
                break;
            }
            for chunk in chunks.ring(middle, radius) {
                *work += WORK_PER_CHUNK;
                if let Some(part) = self.cells.square(chunk, SIDE).intersection(area)
                    && !is_too_far(best, part.nearest_to(goal).squared_distance(goal))
                    && let Some(rows) = self.accepted_cells(chunk, &mut accept)
                {
                    *work += WORK_PER_SCAN;
                    scan(&rows, part, goal, &mut best);
                }
            }
        }
        best
    }

    /// The cells of a region in an area on the grid: for each row of each chunk that has any, its first
    /// cell and a bit for each.
    pub(crate) fn rows_of(&self, region: Region, area: Area) -> impl Iterator<Item = (Cell, u64)> {
        let parts = area.in_squares(SIDE).cells().filter_map(move |chunk| {
            let mut pieces = self.chunk(chunk).pieces.iter();
            pieces.any(|piece| piece.label == region.0).then_some(())?;
            let rows = self.accepted_cells(chunk, &mut |found| found == region)?;
            Some((rows, self.cells.square(chunk, SIDE).intersection(area)?))
        });
        parts.flat_map(|(rows, Area { min, max })| {
            let row = move |y| {
                (
                    Cell {
                        x: min.x / SIDE * SIDE,
                        y,
                        ..min
                    },
                    rows[usize::from(y % SIDE)] & span(min.x, max.x),
                )
            };
            (min.y..=max.y).map(row).filter(|&(_, bits)| bits != 0)
        })
    }

    fn accepted_cells(&self, chunk: Cell, accept: &mut impl FnMut(Region) -> bool) -> Option<Rows> {
        let index = self.size.index(chunk);
        let labels = self.chunks[index].pieces.iter().map(|piece| piece.label);
        let accepted: SmallVec<[bool; 64]> = labels.clone().map(Region).map(accept).collect();
        let are_chief = labels.map(|label| label == self.chiefs[index]);
        accepted
            .contains(&true)
            .then(|| match are_chief.eq(accepted.iter().copied()) {
                true => self.chief_cells[index],
                false => self.chunks[index].cells_of(|piece| accepted[piece]),
            })
    }
}

/// Takes the rows in order of distance from the goal, so that each may look at fewer columns.
fn scan(rows: &Rows, part: Area, goal: Cell, best: &mut Nearest) {
    let middle = part.nearest_to(goal);
    let first = middle.x / SIDE * SIDE;
    let mut offer = |column: u32, y: u16| {
        let cell = Cell::new(first + column as u16, y).on_level(part.min.level);
        let found = (cell.squared_distance(goal), cell);
        if best.is_none_or(|best| found < best) {
            *best = Some(found);
        }
    };
    let mut scan_rows = |mut y: u16, step: i16, count: u16| {
        let (mut left, mut right) = (span(part.min.x, middle.x), span(middle.x, part.max.x));
        for _ in 0..count {
            let row = rows[usize::from(y % SIDE)];
            if let Some(column) = (row & left).checked_ilog2() {
                left &= !1 << column;
                offer(column, y);
            }
            if row & right != 0 {
                let column = (row & right).trailing_zeros();
                right &= !(u64::MAX << column);
                offer(column, y);
            }
            if left | right == 0 {
                break;
            }
            y = y.wrapping_add_signed(step);
        }
    };
    scan_rows(middle.y, -1, middle.y - part.min.y + 1);
    scan_rows(middle.y + 1, 1, part.max.y - middle.y);
}
