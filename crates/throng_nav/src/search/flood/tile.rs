//! Settling one tile of 8 × 8 cells, a row at a time and with no branch on a cell.
//!
//! A sweep goes down or up the rows. Each row takes what it can from the one before, and then from
//! its own cells 1, 2 and 4 away, so one sweep finds every way that never turns back against it.

use super::{
    lanes::{Lanes, Row},
    sheet::START,
};
use crate::{
    Direction,
    search::{DIAGONAL, STRAIGHT},
};

pub(super) type Bytes = [[u8; 8]; 8];

/// The lane so many to the left or right. At the edge it is a nearer one, whose way is then priced
/// too high, which does no harm.
const LEFT: [Row; 3] = [
    [0, 0, 1, 2, 3, 4, 5, 6],
    [0, 0, 0, 1, 2, 3, 4, 5],
    [0, 0, 0, 0, 0, 1, 2, 3],
];
const RIGHT: [Row; 3] = [
    [1, 2, 3, 4, 5, 6, 7, 7],
    [2, 3, 4, 5, 6, 7, 7, 7],
    [4, 5, 6, 7, 7, 7, 7, 7],
];

/// What it costs to come to each cell of a row. A closed cell costs all that a mark can hold.
#[derive(Clone, Copy)]
struct Prices<L> {
    straight: L,
    diagonal: L,
    moves: L,
}

impl<L: Lanes> Prices<L> {
    #[inline(always)]
    fn new(costs: [u8; 8], moves: [u8; 8]) -> Self {
        let costs = L::from_bytes(costs);
        let closed = L::all(1).above(costs).and(L::all(START));
        Self {
            straight: costs.mul(L::all(STRAIGHT as i32)).add(closed),
            diagonal: costs.mul(L::all(DIAGONAL as i32)),
            moves: L::from_bytes(moves),
        }
    }

    /// The marks that one step from the row before gives. `back` holds the bits of the two
    /// diagonal moves to that row, the left one first.
    #[inline(always)]
    fn across<const EIGHT: bool>(self, before: L, back: [L; 2]) -> L {
        let straight = before.sub(self.straight);
        if !EIGHT {
            return straight;
        }
        let left = self.moves.and(back[0]).above(L::all(0));
        let right = self.moves.and(back[1]).above(L::all(0));
        let corners = (before.pick(LEFT[0]).and(left)).max(before.pick(RIGHT[0]).and(right));
        straight.max(corners.sub(self.diagonal))
    }

    /// The marks after any number of steps along the row.
    #[inline(always)]
    fn along(self, marks: L) -> L {
        let (mut from_left, mut from_right) = (marks, marks);
        let (mut left, mut right) = (self.straight, self.straight);
        for span in 0..3 {
            from_left = from_left.max(from_left.pick(LEFT[span]).sub(left));
            from_right = from_right.max(from_right.pick(RIGHT[span]).sub(right));
            left = left.add(left.pick(LEFT[span]));
            right = right.add(right.pick(RIGHT[span]));
        }
        from_left.max(from_right)
    }
}

/// Raises the marks until no step within the tile gains, and returns how many sweeps that took.
#[inline(always)]
pub(super) fn settle<L: Lanes, const EIGHT: bool>(
    marks: &mut [L; 8],
    costs: &Bytes,
    moves: &Bytes,
    goes_up: bool,
) -> u64 {
    use Direction::*;
    let mut prices = [Prices::<L>::new([0; 8], [0; 8]); 8];
    for y in 0..8 {
        prices[y] = Prices::new(costs[y], moves[y]);
    }
    let backs = [
        [bit(NorthWest), bit(NorthEast)],
        [bit(SouthWest), bit(SouthEast)],
    ];
    // Turns the count of rows swept into the row.
    let (mut flip, mut sweeps) = (7 * usize::from(goes_up), 0);
    loop {
        let mut before = L::all(0);
        for count in 0..8 {
            let y = (count ^ flip) & 7;
            let stepped = prices[y].across::<EIGHT>(before, backs[flip & 1]);
            before = prices[y].along(marks[y].max(stepped));
            marks[y] = before;
        }
        (flip, sweeps) = (flip ^ 7, sweeps + 1);
        // Unlike a sweep, this look for a step the other way has no row wait for another.
        let mut gain = L::all(0);
        for count in 1..8 {
            let (y, before) = ((count ^ flip) & 7, marks[((count - 1) ^ flip) & 7]);
            let stepped = prices[y].across::<EIGHT>(before, backs[flip & 1]);
            gain = gain.max(stepped.sub(marks[y]));
        }
        if gain.above(L::all(0)).signs() == 0 {
            return sweeps;
        }
    }
}

#[inline(always)]
fn bit<L: Lanes>(direction: Direction) -> L {
    L::all(direction.bit().into())
}
