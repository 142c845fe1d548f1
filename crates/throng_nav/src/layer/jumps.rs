//! Straight jump distances. Only these are stored, and not diagonal ones, because an edit then
//! changes three rows and three columns at most.

use super::Layer;
use crate::{Area, Cell, Direction};

/// How many steps a straight run takes, and whether it ends where a route may turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Jump(u8);

impl Jump {
    pub(crate) const BLOCKED: Self = Self(0);
    const TURNS: u8 = 0x80;
    const LONGEST: u8 = 0x7f;

    #[inline]
    pub(crate) fn steps(self) -> u16 {
        u16::from(self.0 & Self::LONGEST)
    }

    #[inline]
    pub(crate) fn ends_at_turn(self) -> bool {
        self.0 & Self::TURNS != 0
    }

    /// The run is too long for one entry and goes on from the cell where this one ends.
    #[inline]
    pub(crate) fn continues(self) -> bool {
        self.0 == Self::LONGEST
    }

    /// The entry of a cell with these moves, from the next cell's moves, junction and entry.
    #[inline(always)]
    fn before(direction: Direction, moves: u8, next: (u8, u8, Self)) -> Self {
        let turns = next.1 | sides_opening(moves, next.0, direction) != 0;
        let extended = match next.2.0 & Self::LONGEST {
            Self::LONGEST => Self::LONGEST,
            _ => next.2.0.wrapping_add(1),
        };
        let run = if turns { 1 | Self::TURNS } else { extended };
        Self(run & u8::from(moves & direction.bit() != 0).wrapping_neg())
    }
}

/// The moves and the junctions of a row.
type Row<'a> = (&'a [u8], &'a [u8]);

/// Turns the entries of the next row into those of this one.
#[inline(always)]
fn jump_across(direction: Direction, moves: &[u8], next: Row, jumps: &mut [Jump]) {
    for ((jump, &moves), next) in jumps.iter_mut().zip(moves).zip(next.0.iter().zip(next.1)) {
        *jump = Jump::before(direction, moves, (*next.0, *next.1, *jump));
    }
}

#[inline(always)]
fn jump_along(
    direction: Direction,
    (moves, junctions): Row,
    columns: impl Iterator<Item = usize>,
    jumps: &mut [Jump],
) {
    let mut next = (0, 0, Jump::BLOCKED);
    for x in columns {
        jumps[x] = Jump::before(direction, moves[x], next);
        next = (moves[x], junctions[x], jumps[x]);
    }
}

#[inline(always)]
fn sides_opening(from: u8, to: u8, direction: Direction) -> u8 {
    to & !from & (direction.turned(2).bit() | direction.turned(6).bit())
}

impl Layer {
    /// A cell's entry follows from the next cell's, so each pass runs against its directions.
    pub(super) fn build_jumps(&mut self) {
        let width = usize::from(self.size.width());
        let rows = self.moves.chunks(width).zip(self.junctions.chunks(width));
        let (mut along, mut across) = (vec![Jump::BLOCKED; width], vec![Jump::BLOCKED; width]);
        let mut jumps = Vec::with_capacity(self.moves.len());
        // No move leaves the map, so what stands for the row beyond its edge does not matter.
        let mut beyond = (&self.moves[..width], &self.junctions[..width]);
        for row in rows.clone() {
            jump_across(Direction::North, row.0, beyond, &mut across);
            jump_along(Direction::West, row, 0..width, &mut along);
            let pairs = along.iter().zip(&across);
            jumps.extend(pairs.map(|(&west, &north)| [west, north, west, north]));
            beyond = row;
        }
        for (row, jumps) in rows.zip(jumps.chunks_mut(width)).rev() {
            jump_across(Direction::South, row.0, beyond, &mut across);
            jump_along(Direction::East, row, (0..width).rev(), &mut along);
            for (jumps, (&east, &south)) in jumps.iter_mut().zip(along.iter().zip(&across)) {
                *jumps = [east, south, jumps[2], jumps[3]];
            }
            beyond = row;
        }
        self.jumps = jumps;
    }

    /// Mends every run that crosses an area whose moves or junctions have changed.
    pub(super) fn mend_jumps(&mut self, area: Area) {
        for direction in Direction::STRAIGHT {
            let is_front = |cell: &Cell| !area.contains(cell.toward(direction, 1));
            for mut cell in area.cells().filter(is_front) {
                while self.size.contains(cell) {
                    let changed = self.refresh_jump(self.size.index(cell), direction);
                    if !changed && !area.contains(cell) {
                        break;
                    }
                    cell = cell.toward(direction.turned(4), 1);
                }
            }
        }
    }

    #[inline(always)]
    fn refresh_jump(&mut self, index: usize, direction: Direction) -> bool {
        let slot = direction as usize / 2;
        let mut jump = Jump::BLOCKED;
        if self.moves[index] & direction.bit() != 0 {
            let next = index.wrapping_add_signed(self.size.stride(direction));
            let next = (
                self.moves[next],
                self.junctions[next],
                self.jumps[next][slot],
            );
            jump = Jump::before(direction, self.moves[index], next);
        }
        std::mem::replace(&mut self.jumps[index][slot], jump) != jump
    }

    /// The sideways moves that the cell `to` has and the cell before it lacks: a wall has ended.
    #[inline]
    pub(crate) fn sides_opening(&self, from: usize, to: usize, direction: Direction) -> u8 {
        sides_opening(self.moves[from], self.moves[to], direction)
    }
}
