//! All that is seen from one cell, a row at a time. Each wall hides a fixed set of cells, which tables hold
//! as bits. The tables are traced with the very line of `Grid::line_of_sight`, so both always agree.

use super::Sight;
use crate::geometry::{is_within, line};
use bevy_throng_core::nav::{Area, Cell, Grid, GridSize};
use std::sync::LazyLock;

/// The bit of the viewer's own column in a row.
pub(super) const MIDDLE: i32 = Sight::MAX_RANGE as i32;
const ROWS: usize = MIDDLE as usize + 1;
const LEFT: u64 = (1 << MIDDLE) - 1;
const RIGHT: u64 = u64::MAX << (MIDDLE + 1);

/// For the rows from the viewer's own outwards. The other half is the mirror image.
struct Tables {
    /// By row and bit: what a wall there hides.
    behind: Vec<[u64; ROWS]>,
    /// The same for two walls that meet at that cell's nearest corner.
    past_corner: Vec<[u64; ROWS]>,
    /// By range: the cells within it.
    discs: [[u64; ROWS]; ROWS],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let empty = || vec![[0; ROWS]; ROWS * 64];
    let mut tables = Tables {
        behind: empty(),
        past_corner: empty(),
        discs: [[0; ROWS]; ROWS],
    };
    for target @ (x, y) in (0..=MIDDLE).flat_map(|y| (-MIDDLE..=MIDDLE).map(move |x| (x, y))) {
        let (row, bit) = (y as usize, 1 << (x + MIDDLE));
        for (cell, is_through_corner) in line(target) {
            let index = (cell.1 * 64 + cell.0 + MIDDLE) as usize;
            tables.behind[index][row] |= bit * u64::from(cell != target);
            tables.past_corner[index][row] |= bit * u64::from(is_through_corner);
        }
        for (range, disc) in (0..).zip(&mut tables.discs) {
            disc[row] |= bit * u64::from(is_within((x * x + y * y) as u64, range));
        }
    }
    tables
});

/// The positions of the bits that are set.
#[inline]
pub(super) fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Moves each bit of a row one column away from the viewer.
#[inline]
fn outwards(row: u64) -> u64 {
    row << 1 & RIGHT | row >> 1 & LEFT
}

/// As [`Walls::view`], for one level of a grid with heights. No table knows what a hill hides, so each
/// line is followed.
pub(super) fn view_over_heights(grid: &Grid, from: Cell, level: u16, rows: &mut [u64]) {
    let range = rows.len() / 2;
    let is_surface = |cell| (grid.heights()).is_some_and(|all| all.footing(cell).is_surface());
    for (y, row) in (-(range as i32)..).zip(rows) {
        let seen = ones(TABLES.discs[range][y.unsigned_abs() as usize]).filter(|&bit| {
            let cell = from.on_level(level).offset(bit as i32 - MIDDLE, y);
            cell.is_some_and(|cell| is_surface(cell) && grid.line_of_sight(from, cell))
        });
        *row = seen.fold(0, |row, bit| row | 1 << bit);
    }
}

/// A bit for each cell of a map that blocks sight. Rows begin [`MIDDLE`] bits before the map does.
#[derive(PartialEq)]
pub(super) struct Walls {
    pub(super) size: GridSize,
    words_per_row: usize,
    words: Vec<u64>,
}

impl Walls {
    pub(super) fn of(grid: &Grid) -> Self {
        let size = grid.size();
        let words_per_row = usize::from(size.width()) / 64 + 2;
        let words =
            vec![0; words_per_row * usize::from(size.height()) * usize::from(size.levels())];
        let mut walls = Self {
            size,
            words_per_row,
            words,
        };
        (0..size.levels()).for_each(|level| _ = walls.follow(grid, size.area(level)));
        walls
    }

    /// Reads an area of the grid again, and returns whether it has changed.
    pub(super) fn follow(&mut self, grid: &Grid, area: Area) -> bool {
        let mut has_changed = false;
        for cell in self.size.clip(area).into_iter().flat_map(Area::cells) {
            let is_wall = grid
                .terrain(cell)
                .is_some_and(|terrain| grid.table().blocks_sight(terrain));
            let (row, column) = (self.row_start(cell), usize::from(cell.x) + MIDDLE as usize);
            let word = &mut self.words[row + column / 64];
            let flip = (*word >> (column % 64) ^ u64::from(is_wall)) & 1;
            *word ^= flip << (column % 64);
            has_changed |= flip == 1;
        }
        has_changed
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    #[inline]
    fn row_start(&self, cell: Cell) -> usize {
        (usize::from(cell.level) * usize::from(self.size.height()) + usize::from(cell.y))
            * self.words_per_row
    }

    /// The row of a cell, with that cell in the middle.
    #[inline]
    fn row(&self, cell: Cell) -> u64 {
        let first = self.row_start(cell) + usize::from(cell.x / 64);
        ((u128::from(self.words[first + 1]) << 64 | u128::from(self.words[first])) >> (cell.x % 64))
            as u64
    }

    /// Fills the `2 × range + 1` rows round a cell of the map, from the top, with what is seen from it.
    pub(super) fn view(&self, from: Cell, rows: &mut [u64]) {
        let (tables, range) = (&*TABLES, rows.len() / 2);
        let disc = &tables.discs[range];
        let [left, right] =
            [from.x, self.size.width() - 1 - from.x].map(|room| i32::from(room).min(MIDDLE));
        let on_map = u64::MAX << (MIDDLE - left) & u64::MAX >> (63 - MIDDLE - right);
        rows.fill(0);
        for sign in [-1, 1] {
            let (mut hidden, mut nearer) = ([0; ROWS], 0);
            for away in 0..=range {
                let Some(middle) = from
                    .offset(0, sign * away as i32)
                    .filter(|cell| cell.y < self.size.height())
                else {
                    break;
                };
                let walls =
                    self.row(middle) & disc[0] & if away == 0 { LEFT | RIGHT } else { u64::MAX };
                let beside = outwards(walls);
                // A line cannot get to these without having met another wall.
                let covered = if away == 0 {
                    beside
                } else {
                    nearer & (beside | 1 << MIDDLE)
                };
                let corners = nearer & beside & !outwards(nearer);
                for (table, casters) in [
                    (&tables.behind, walls & !covered),
                    (&tables.past_corner, corners),
                ] {
                    for bit in ones(casters & disc[away.saturating_sub(1)]) {
                        let shadow = &table[away * 64 + bit][away..=range];
                        hidden[away..=range]
                            .iter_mut()
                            .zip(shadow)
                            .for_each(|(row, more)| *row |= more);
                    }
                }
                rows[range.wrapping_add_signed(sign as isize * away as isize)] =
                    disc[away] & on_map & !hidden[away];
                nearer = walls;
            }
        }
    }
}
