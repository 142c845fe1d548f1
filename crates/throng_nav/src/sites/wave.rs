//! The lengths of all short ways from a query's origin, whatever the terrain, a row of bits at a
//! time. They are counted in half steps, and a diagonal as three, which is 6% too long.

use super::SiteQuery;
use crate::{Area, Cell, Directions, lanes, search::STRAIGHT};
use smallvec::SmallVec;

/// The window reaches so far from its middle, so that a row fits a word.
const RADIUS: u16 = 31;
/// No way of this length leaves the window.
const LONGEST: usize = 2 * RADIUS as usize;
const DIAGONAL: usize = 3;
const MIDDLE: usize = RADIUS as usize + 2;

/// The window, with empty rows above and below.
pub(super) type Rows = [u64; 2 * MIDDLE];
/// The row and the bit of some cells.
type Places = SmallVec<[(usize, u16); 9]>;

pub(super) struct Wave<'a> {
    query: &'a SiteQuery<'a>,
    open: Rows,
    /// The top left cells of open squares of four, across which diagonals lead.
    squares: Rows,
    link_ends: Places,
    /// How far it has spread.
    length: usize,
}

impl<'a> Wave<'a> {
    /// The origin is open.
    pub(super) fn new(query: &'a SiteQuery) -> Self {
        let (layer, origin) = (query.view.layer, query.origin);
        let window = layer.size.widen(Area::around(origin, 0), RADIUS);
        let (row, column) = places(origin, [window.min])[0];
        let (mut open, mut squares) = ([0; _], [0; _]);
        let link_ends = layer.regions.read(window, &mut open[row..], column);
        if layer.directions == Directions::Eight {
            for (square, rows) in squares.iter_mut().zip(open.windows(2)) {
                *square = rows[0] & rows[1] & (rows[0] & rows[1]) >> 1;
            }
        }
        Self {
            query,
            open,
            squares,
            link_ends: places(origin, link_ends),
            length: 0,
        }
    }

    /// A site's cost, or else one above `most`; nothing if its way may leave the window or take a link.
    /// `sets` holds the cells within each length, after `DIAGONAL` empty ones. A length always
    /// writes the same rows, so the next wave need not clear them.
    pub(super) fn cost(&mut self, site: Cell, most: u64, sets: &mut Vec<Rows>) -> Option<u64> {
        sets.resize(DIAGONAL + LONGEST + 1, [0; _]);
        sets[DIAGONAL][MIDDLE] = 1 << RADIUS;
        let half_step = STRAIGHT / 2 * u64::from(self.query.view.layer.lowest_cost);
        let ends = self.query.ends(site, self.query.range(site));
        let ends = places(self.query.origin, ends);
        let mut length = self.length;
        while holds_any(&sets[DIAGONAL + length - 1], &ends) {
            length -= 1;
        }
        while !holds_any(&sets[DIAGONAL + length], &ends) {
            if length as u64 * half_step >= most {
                return Some(most + 1);
            } else if length == LONGEST || holds_any(&sets[DIAGONAL + length], &self.link_ends) {
                return None;
            }
            length += 1;
            self.length = length;
            let (shorter, next) = sets[length..].split_first_chunk_mut()?;
            lanes::run(Spread(self, shorter, &mut next[0]));
        }
        Some(length as u64 * half_step)
    }
}

/// Finds the cells within a wave's length from those within the three lengths before.
struct Spread<'a>(&'a Wave<'a>, &'a [Rows; DIAGONAL], &'a mut Rows);

impl lanes::Task for Spread<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L>(self) {
        let Self(wave, [corners, sides, known], next) = self;
        let (squares, fours) = (&wave.squares, wave.length / 4 + 1);
        for four in 0..fours {
            // The clamp changes nothing, but with no checks left the rows go in one vector.
            let first = (MIDDLE - 2 * fours + 4 * four).clamp(1, next.len() - 5);
            let mut rows = [0; 4];
            for (y, row) in (first..).zip(&mut rows) {
                let straight = sides[y] << 1 | sides[y] >> 1 | sides[y - 1] | sides[y + 1];
                let east = (corners[y - 1] & squares[y - 1] | corners[y + 1] & squares[y]) << 1;
                let west = corners[y - 1] >> 1 & squares[y - 1] | corners[y + 1] >> 1 & squares[y];
                *row = known[y] | straight & wave.open[y] | east | west;
            }
            next[first..][..4].copy_from_slice(&rows);
        }
    }
}

/// Of those cells that are in the window.
#[inline]
fn places(origin: Cell, cells: impl IntoIterator<Item = Cell>) -> Places {
    let window = Area::around(origin, RADIUS);
    let row = |cell: Cell| usize::from(cell.y) + MIDDLE - usize::from(origin.y);
    let inside = cells.into_iter().filter(|&cell| window.contains(cell));
    Places::from_iter(inside.map(|cell| (row(cell), cell.x + RADIUS - origin.x)))
}

#[inline]
fn holds_any(rows: &Rows, places: &[(usize, u16)]) -> bool {
    places.iter().any(|&(row, bit)| rows[row] >> bit & 1 == 1)
}
