//! Where straight runs end, in two bits for each cell and direction. A run is read 64 cells at a time,
//! and an edit changes only the cells around it.

use super::{Layer, bits};
use crate::{Area, Cell, Direction, GridSize};

/// The cells of a row or a column that share a word.
const SPAN: u16 = 64;
type Square = [u64; SPAN as usize];

/// The step leads on, and the run with it.
const PASSES: u8 = 1;
/// The step leads to a cell where a route may turn.
const TURNS: u8 = 2;

#[derive(Clone, Default)]
pub(crate) struct Jumps {
    /// Those who pass and those who turn, with the lowest bit first in a run. The words of neighbouring
    /// lines lie side by side, since a diagonal sweep reads one line after another.
    words: Vec<[u64; 2]>,
    /// East, south, west and north.
    planes: [Plane; 4],
}

/// Where the words of one direction are.
#[derive(Clone, Copy, Default)]
struct Plane {
    first: usize,
    /// The rows of a level, or for south and north its columns.
    lines: usize,
    per_level: usize,
    /// From a word to the next of its run.
    onward: isize,
    /// What turns a cell's place in its span into its bit.
    flip: u16,
}

impl Jumps {
    fn new(size: GridSize) -> Self {
        let mut count = 0;
        let planes = Direction::STRAIGHT.map(|direction| {
            let (length, lines) = along_and_across(direction, size.width(), size.height());
            let (first, lines) = (count, usize::from(lines));
            let per_level = usize::from(length.div_ceil(SPAN)) * lines;
            count += per_level * usize::from(size.levels());
            let is_forward = matches!(direction, Direction::East | Direction::South);
            Plane {
                first,
                lines,
                per_level,
                onward: lines as isize * if is_forward { 1 } else { -1 },
                flip: if is_forward { 0 } else { SPAN - 1 },
            }
        });
        let words = vec![[0; 2]; count];
        Self { words, planes }
    }

    pub(super) fn memory(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// How many steps a straight run takes without a decision, and whether it ends where a route may turn.
    #[inline(always)]
    pub(crate) fn run(&self, from: Cell, direction: Direction) -> (u16, bool) {
        let (mut word, bit) = self.place(from, direction);
        let (mut ends, mut steps) = (!self.words[word][0] >> bit << bit, bit.wrapping_neg());
        // No step leaves the map, so every run ends on it.
        while ends == 0 {
            word = word.wrapping_add_signed(self.plane(direction).onward);
            (ends, steps) = (!self.words[word][0], steps.wrapping_add(SPAN));
        }
        let end = ends.trailing_zeros() as u16;
        let turns = (self.words[word][1] >> end) as u16 & 1;
        (steps.wrapping_add(end + turns), turns == 1)
    }

    #[inline(always)]
    fn plane(&self, direction: Direction) -> &Plane {
        &self.planes[direction as usize / 2]
    }

    /// The word and the bit of a cell.
    #[inline(always)]
    fn place(&self, cell: Cell, direction: Direction) -> (usize, u16) {
        let (plane, (along, line)) = (
            self.plane(direction),
            along_and_across(direction, cell.x, cell.y),
        );
        let level = plane.first + usize::from(cell.level) * plane.per_level;
        let word = level + usize::from(along / SPAN) * plane.lines + usize::from(line);
        (word, (along ^ plane.flip) % SPAN)
    }
}

#[inline(always)]
fn along_and_across(direction: Direction, x: u16, y: u16) -> (u16, u16) {
    let is_along_row = matches!(direction, Direction::East | Direction::West);
    std::hint::select_unpredictable(is_along_row, (x, y), (y, x))
}

/// What a step does, from the moves of its cell and the moves and junction of the next. Zero if it is illegal.
#[inline(always)]
fn step(direction: Direction, moves: u8, next_moves: u8, next_junction: u8) -> u8 {
    let turns = next_junction | sides_opening(moves, next_moves, direction) != 0;
    (if turns { TURNS } else { PASSES }) & u8::from(moves & direction.bit() != 0).wrapping_neg()
}

#[inline(always)]
fn sides_opening(from: u8, to: u8, direction: Direction) -> u8 {
    to & !from & (direction.turned(2).bit() | direction.turned(6).bit())
}

/// Makes rows of columns, by swapping ever smaller quarters.
fn transpose(square: &mut Square) {
    let mut left = u64::MAX;
    for half in [32, 16, 8, 4, 2, 1] {
        left ^= left << half;
        for rows in square.chunks_exact_mut(2 * half) {
            let (upper, lower) = rows.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> half ^ *lower) & left;
                (*upper, *lower) = (*upper ^ difference << half, *lower ^ difference);
            }
        }
    }
}

impl Layer {
    pub(super) fn build_jumps(&mut self) {
        self.jumps = Jumps::new(self.size);
        for square in self.size.in_squares(SPAN).cells() {
            let area = self.size.square(square, SPAN);
            for direction in Direction::STRAIGHT {
                self.build_square(area, direction);
            }
        }
    }

    fn build_square(&mut self, area: Area, direction: Direction) {
        let (mut passes, mut turns): (Square, Square) = ([0; _], [0; _]);
        for (y, row) in self.size.rows(area).enumerate() {
            let mut steps = [0; SPAN as usize];
            let next = row.start.wrapping_add_signed(self.size.stride(direction));
            let next = next..next.wrapping_add(row.len());
            if let Some(moves) = self.moves.get(next.clone()) {
                let cells = self.moves[row].iter().zip(moves).zip(&self.junctions[next]);
                for (own, ((&moves, &next_moves), &junction)) in steps.iter_mut().zip(cells) {
                    *own = step(direction, moves, next_moves, junction);
                }
            } else {
                let cells = steps.iter_mut().zip(row);
                cells.for_each(|(own, index)| *own = self.step_from(index, direction));
            }
            (passes[y], turns[y]) = (bits(&steps, PASSES), bits(&steps, TURNS));
        }
        if matches!(direction, Direction::South | Direction::North) {
            transpose(&mut passes);
            transpose(&mut turns);
        }
        let (first, bit) = self.jumps.place(area.min, direction);
        let lines = passes.into_iter().zip(turns).map(<[u64; 2]>::from);
        // Lines beyond the map are empty, and so are those of closed ground, whose memory stays untouched.
        for (word, line) in (first..).zip(lines).filter(|(_, line)| *line != [0; 2]) {
            self.jumps.words[word] = if bit == 0 {
                line
            } else {
                line.map(u64::reverse_bits)
            };
        }
    }

    /// Mends the steps in and into an area whose moves or junctions have changed.
    pub(super) fn mend_jumps(&mut self, area: Area) {
        for cell in self.size.widen(area, 1).cells() {
            for direction in Direction::STRAIGHT {
                let step = self.step_from(self.size.index(cell), direction);
                let (word, bit) = self.jumps.place(cell, direction);
                for (word, kind) in self.jumps.words[word].iter_mut().zip([PASSES, TURNS]) {
                    *word = *word & !(1 << bit) | u64::from(step == kind) << bit;
                }
            }
        }
    }

    #[inline(always)]
    fn step_from(&self, index: usize, direction: Direction) -> u8 {
        let next = index.wrapping_add_signed(self.size.stride(direction));
        self.moves.get(next).map_or(0, |&moves| {
            step(direction, self.moves[index], moves, self.junctions[next])
        })
    }

    /// The sideways moves that the cell `to` has and the cell before it lacks: a wall has ended.
    #[inline]
    pub(crate) fn sides_opening(&self, from: usize, to: usize, direction: Direction) -> u8 {
        sides_opening(self.moves[from], self.moves[to], direction)
    }
}
