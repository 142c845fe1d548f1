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

    #[inline]
    fn extended(self) -> Self {
        match self.0 & Self::LONGEST {
            Self::LONGEST => Self(Self::LONGEST),
            _ => Self(self.0 + 1),
        }
    }
}

impl Layer {
    pub(super) fn build_jumps(&mut self) {
        // A cell's entry follows from the next cell's, so each pass runs against its directions.
        for index in 0..self.jumps.len() {
            self.refresh_jump(index, Direction::West);
            self.refresh_jump(index, Direction::North);
        }
        for index in (0..self.jumps.len()).rev() {
            self.refresh_jump(index, Direction::East);
            self.refresh_jump(index, Direction::South);
        }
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
            jump = if self.junctions[next] || self.sides_opening(index, next, direction) != 0 {
                Jump(1 | Jump::TURNS)
            } else {
                self.jumps[next][slot].extended()
            };
        }
        std::mem::replace(&mut self.jumps[index][slot], jump) != jump
    }

    /// The sideways moves that the cell `to` has and the cell before it lacks: a wall has ended.
    #[inline]
    pub(crate) fn sides_opening(&self, from: usize, to: usize, direction: Direction) -> u8 {
        let sides = direction.turned(2).bit() | direction.turned(6).bit();
        self.moves[to] & !self.moves[from] & sides
    }
}
