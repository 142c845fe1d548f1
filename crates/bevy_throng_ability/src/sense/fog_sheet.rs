//! How many of a faction see each cell. The counts are kept a binary digit at a time, in words of 64 cells, so a
//! row of a view is counted with a few operations and no loop over its cells.

use super::{Seen, shadows::MIDDLE};
use bevy_throng_core::{
    nav::{Cell, GridSize},
    spatial::Faction,
};

/// What is seen from one cell: its rows from the top, as `Walls::view` gives them.
pub(super) type View<'a> = (Cell, &'a [u64]);

/// 64 cells of a row.
#[derive(Clone, Copy, Default)]
struct Run {
    /// The lowest digits of their counts.
    digits: [u64; 4],
    explored: u64,
}

pub(super) struct Sheet {
    pub(super) faction: Faction,
    size: GridSize,
    /// Those that lie below each other follow each other, as the rows of a view do.
    runs: Vec<Run>,
    /// The further digits that have been needed, each by run.
    high_digits: Vec<Vec<u64>>,
}

impl Sheet {
    pub(super) fn new(faction: Faction, size: GridSize) -> Self {
        Self {
            faction,
            size,
            runs: vec![Run::default(); Self::runs_of(size)],
            high_digits: Vec::new(),
        }
    }

    pub(super) fn runs_of(size: GridSize) -> usize {
        usize::from(size.width().div_ceil(64))
            * usize::from(size.height())
            * usize::from(size.levels())
    }

    /// The run at the top of the map that holds a column. Either may lie off the map.
    #[inline]
    fn top_run(&self, level: u16, column: i32) -> isize {
        (level as isize * self.size.width().div_ceil(64) as isize + (column >> 6) as isize)
            * self.size.height() as isize
    }

    #[inline]
    fn run_and_bit(&self, cell: Cell) -> Option<(usize, u64)> {
        let run = || self.top_run(cell.level, cell.x.into()) as usize + usize::from(cell.y);
        self.size
            .contains(cell)
            .then(|| (run(), 1 << (cell.x % 64)))
    }

    pub(super) fn explore(&mut self, cell: Cell) {
        if let Some((index, bit)) = self.run_and_bit(cell) {
            self.runs[index].explored |= bit;
        }
    }

    /// What has been explored of the run that holds a cell, and what is in sight.
    #[inline]
    pub(super) fn run_of(&self, cell: Cell) -> [u64; 2] {
        let Some((index, _)) = self.run_and_bit(cell) else {
            return [0; 2];
        };
        let run = &self.runs[index];
        let digits = (run.digits.iter()).chain(self.high_digits.iter().map(|digit| &digit[index]));
        [run.explored, digits.fold(0, |any, digit| any | digit)]
    }

    #[inline]
    pub(super) fn seen(&self, cell: Cell) -> Seen {
        match self.run_of(cell).map(|run| run >> (cell.x % 64) & 1) {
            [0, _] => Seen::Never,
            [_, 0] => Seen::Before,
            _ => Seen::Now,
        }
    }

    /// Counts a view in, or out.
    pub(super) fn count(&mut self, (from, rows): View, is_added: bool) {
        for (y, &row) in (i32::from(from.y) - rows.len() as i32 / 2..).zip(rows) {
            self.change_row(from, y, if is_added { [0, row] } else { [row, 0] });
        }
    }

    /// Puts one view in place of another.
    pub(super) fn replace(&mut self, old: View, new: View) {
        if old.0.distance(new.0) > 1 || old.0.level != new.0.level || old.1.len() != new.1.len() {
            self.count(old, false);
            return self.count(new, true);
        }
        let (range, left) = (
            old.1.len() as i32 / 2,
            Cell {
                x: old.0.x.min(new.0.x),
                ..old.0
            },
        );
        for y in i32::from(old.0.y.min(new.0.y)) - range..=i32::from(old.0.y.max(new.0.y)) + range {
            let row = |(from, rows): View| {
                rows.get((y + range - i32::from(from.y)) as usize)
                    .map_or(0, |row| row << (from.x - left.x))
            };
            self.change_row(left, y, [row(old), row(new)]);
        }
    }

    /// For rows that have the column of `from` in the middle.
    #[inline]
    fn change_row(&mut self, from: Cell, y: i32, [old, new]: [u64; 2]) {
        let first = i32::from(from.x) - MIDDLE;
        let (old, new) = (
            u128::from(old) << (first & 63),
            u128::from(new) << (first & 63),
        );
        let index = self.top_run(from.level, first) + y as isize;
        self.change_run(index, old as u64, new as u64);
        self.change_run(
            index + self.size.height() as isize,
            (old >> 64) as u64,
            (new >> 64) as u64,
        );
    }

    /// Takes one from each cell that is only in `old`, and adds one to each that is only in `new`.
    #[inline]
    fn change_run(&mut self, index: isize, old: u64, new: u64) {
        // No view has a cell that is off the map.
        if old | new == 0 {
            return;
        }
        let flip =
            |carry: u64, digit: &mut u64| carry & (std::mem::replace(digit, *digit ^ carry) ^ old);
        let run = &mut self.runs[index as usize];
        run.explored |= new;
        let (mut carry, mut place) = (run.digits.iter_mut().fold(old ^ new, flip), 0);
        while carry != 0 {
            if place == self.high_digits.len() {
                self.high_digits.push(vec![0; self.runs.len()]);
            }
            carry = flip(carry, &mut self.high_digits[place][index as usize]);
            place += 1;
        }
    }

    pub(super) fn forget_viewers(&mut self) {
        self.runs.iter_mut().for_each(|run| run.digits = [0; 4]);
        self.high_digits.clear();
    }

    pub(super) fn explored(&self) -> Vec<u64> {
        self.runs.iter().map(|run| run.explored).collect()
    }

    pub(super) fn set_explored(&mut self, words: Vec<u64>) {
        self.runs
            .iter_mut()
            .zip(words)
            .for_each(|(run, word)| run.explored = word);
    }

    pub(super) fn has_counts_of(&self, other: &Self) -> bool {
        let used = |sheet: &Self| {
            sheet
                .high_digits
                .iter()
                .rposition(|digit| digit.iter().any(|&word| word != 0))
                .map_or(0, |last| last + 1)
        };
        self.runs
            .iter()
            .zip(&other.runs)
            .all(|(own, theirs)| own.digits == theirs.digits)
            && self.high_digits[..used(self)] == other.high_digits[..used(other)]
    }

    pub(super) fn bytes(&self) -> usize {
        self.runs.len() * (size_of::<Run>() + 8 * self.high_digits.len())
    }
}
