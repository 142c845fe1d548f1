//! Settling one tile of 8 × 8 cells, a row at a time and with no branch on a cell.
//!
//! A sweep goes down or up the rows. Each row takes what it can from the one before, and is then
//! settled by pairs, fours and as a whole, so one sweep finds every way that never turns back.

use super::sheet::START;
use crate::{
    lanes::{Lanes, Row},
    search::{DIAGONAL, STRAIGHT},
};

pub(super) type Bytes = [[u8; 8]; 8];

/// The lane to the left and to the right. At the edge it is the same one, which gains nothing.
const LEFT: Row = [0, 0, 1, 2, 3, 4, 5, 6];
const RIGHT: Row = [1, 2, 3, 4, 5, 6, 7, 7];
/// For groups of 2, 4 and 8 lanes, the nearest lane of the group's other half.
const OTHER_HALF: [Row; 3] = [
    [1, 0, 3, 2, 5, 4, 7, 6],
    [2, 2, 1, 1, 6, 6, 5, 5],
    [4, 4, 4, 4, 3, 3, 3, 3],
];

/// What it costs to come to each cell of a row. A closed cell costs all that a mark can hold.
#[derive(Clone, Copy)]
struct Prices<L> {
    /// From each lane of `OTHER_HALF`. The first is the price of any straight step.
    along: [L; 3],
    diagonal: L,
    /// All ones where the cell is open.
    open: L,
}

impl<L: Lanes> Prices<L> {
    #[inline(always)]
    fn new(costs: [u8; 8]) -> Self {
        let costs = L::from_bytes(costs);
        let open = costs.above(L::all(0));
        let closed = L::all(1).above(costs).and(L::all(START));
        let step = costs.mul(L::all(STRAIGHT as i32)).add(closed);
        let partner = step.pick(OTHER_HALF[0]);
        // A way crosses the partner, or the other pair of the four, only from that side.
        let if_further = |prices: L, lanes: Row| prices.and(L::new(lanes));
        let in_four = step.add(if_further(partner, [-1, 0, 0, -1, -1, 0, 0, -1]));
        let other_pair = step.add(partner).pick(OTHER_HALF[1]);
        let in_eight = step
            .add(if_further(partner, [-1, 0, -1, 0, 0, -1, 0, -1]))
            .add(if_further(other_pair, [-1, -1, 0, 0, 0, 0, -1, -1]));
        Self {
            along: [step, in_four, in_eight],
            diagonal: costs.mul(L::all(DIAGONAL as i32)),
            open,
        }
    }

    /// The marks that one step gives, from a row with these marks and open cells.
    #[inline(always)]
    fn across<const EIGHT: bool>(self, before: L, open_before: L) -> L {
        let straight = before.sub(self.along[0]);
        if !EIGHT {
            return straight;
        }
        // A diagonal needs both cells beside it: one is in each row.
        let leaving = before.and(self.open);
        let corners = leaving.pick(LEFT).max(leaving.pick(RIGHT));
        straight.max(corners.and(open_before.and(self.open)).sub(self.diagonal))
    }

    /// The marks after any number of steps along the row.
    #[inline(always)]
    fn along(self, mut marks: L) -> L {
        for (sources, prices) in OTHER_HALF.into_iter().zip(self.along) {
            marks = marks.max(marks.pick(sources).sub(prices));
        }
        marks
    }
}

/// Raises the marks until no step within the tile gains, and returns how many sweeps that took.
#[inline(always)]
pub(super) fn settle<L: Lanes, const EIGHT: bool>(
    marks: &mut [L; 8],
    costs: &Bytes,
    mut goes_up: bool,
) -> u64 {
    let mut prices = [Prices::<L>::new([0; 8]); 8];
    for y in 0..8 {
        prices[y] = Prices::new(costs[y]);
    }
    let mut sweeps = 1;
    while match goes_up {
        true => sweep::<L, EIGHT, 7>(marks, &prices),
        false => sweep::<L, EIGHT, 0>(marks, &prices),
    } {
        (goes_up, sweeps) = (!goes_up, sweeps + 1);
    }
    sweeps
}

/// Starts at the first or the last row, and says whether a sweep the other way would gain.
#[inline(always)]
fn sweep<L: Lanes, const EIGHT: bool, const FROM: usize>(
    marks: &mut [L; 8],
    prices: &[Prices<L>; 8],
) -> bool {
    marks[FROM] = prices[FROM].along(marks[FROM]);
    let mut gain = L::all(0);
    for count in 1..8 {
        let (y, before) = (count ^ FROM, (count - 1) ^ FROM);
        let stepped = prices[y].across::<EIGHT>(marks[before], prices[before].open);
        marks[y] = prices[y].along(marks[y].max(stepped));
        let back = prices[before].across::<EIGHT>(marks[y], prices[y].open);
        gain = gain.max(back.sub(marks[before]));
    }
    gain.above(L::all(0)).signs() != 0
}
