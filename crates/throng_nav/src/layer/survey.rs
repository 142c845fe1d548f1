//! The legal steps from each cell, and whether costs change beside it.

use super::{COST_CHANGES, Layer, PASSAGE};
use crate::{Area, Directions, MAX_SIDE};

/// Stands for the rows above and below the map.
static CLOSED_ROW: [u8; MAX_SIDE as usize] = [0; MAX_SIDE as usize];

impl Layer {
    /// Works out the moves and junctions of an area that is on the grid.
    pub(super) fn survey(&mut self, area: Area) {
        let width = usize::from(self.size.width());
        let (left, right) = (usize::from(area.min.x), usize::from(area.max.x));
        let allowed = match self.directions {
            Directions::Four => 0b0101_0101,
            Directions::Eight => u8::MAX,
        };
        for (y, span) in (area.min.y..).zip(self.size.rows(area)) {
            let first = span.start - left;
            let row = |exists: bool, first: usize| match exists {
                true => &self.costs[first..][..width],
                false => &CLOSED_ROW[..width],
            };
            let rows = [
                row(y > 0, first.wrapping_sub(width)),
                row(true, first),
                row(y + 1 < self.size.height(), first + width),
            ];
            let moves = &mut self.moves[first..][..width];
            let junctions = &mut self.junctions[first..][..width];
            let inner = left.max(1)..(right + 1).min(width - 1);
            if !inner.is_empty() {
                let rows = rows.map(|row| &row[inner.start - 1..=inner.end]);
                let (moves, junctions) = (&mut moves[inner.clone()], &mut junctions[inner]);
                survey_row(rows, allowed, moves, junctions);
            }
            for x in [0, width - 1] {
                if (left..=right).contains(&x) {
                    let padded = |row: &[u8]| {
                        [x.wrapping_sub(1), x, x + 1].map(|x| row.get(x).copied().unwrap_or(0))
                    };
                    let rows = rows.map(padded);
                    let rows = rows.each_ref().map(|row| &row[..]);
                    survey_row(rows, allowed, &mut moves[x..=x], &mut junctions[x..=x]);
                }
            }
        }
    }
}

/// The three rows of costs reach one cell further on each side. Written so that it is vectorised.
fn survey_row(rows: [&[u8]; 3], allowed: u8, moves: &mut [u8], junctions: &mut [u8]) {
    let len = moves.len();
    let from = |row: usize, column: usize| &rows[row][column..][..len];
    let (own, junctions) = (from(1, 1), &mut junctions[..len]);
    // In the order of `Direction::ALL`.
    let around = [
        from(1, 2),
        from(2, 2),
        from(2, 1),
        from(2, 0),
        from(1, 0),
        from(0, 0),
        from(0, 1),
        from(0, 2),
    ];
    for x in 0..len {
        // The lowest cost less one, so that closed cells wrap round to the top.
        let (mut open, mut below, mut highest) = (0_u8, own[x].wrapping_sub(1), own[x]);
        for (bit, costs) in around.iter().enumerate() {
            open |= u8::from(costs[x] != 0) << bit;
            (below, highest) = (below.min(costs[x].wrapping_sub(1)), highest.max(costs[x]));
        }
        let changes = COST_CHANGES * u8::from(highest != below.wrapping_add(1));
        let uncut = open.rotate_left(1) & open.rotate_right(1) | 0b0101_0101;
        let if_open = u8::from(own[x] != 0).wrapping_neg();
        moves[x] = open & uncut & allowed & if_open;
        junctions[x] = junctions[x] & PASSAGE | changes & if_open;
    }
}
