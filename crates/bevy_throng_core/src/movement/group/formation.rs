//! The cells of a formation, and who takes which.

use bevy_platform::collections::{HashMap, HashSet};
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};
use std::{cmp::Reverse, collections::BinaryHeap};
use throng_nav::{Cell, ClassView, Direction, MoveClass};

/// How much worse than its distance a cell is for each step that walls add to the way there.
const WALL_PENALTY: u64 = 4;
/// The flood gives up after so many cells for each place.
const CELLS_PER_PLACE: usize = 64;

/// The shape in which a group stands. Walls bend it: each place is one that is near on foot.
// Games store it by the position of its variants, so new ones go last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect, Serialize, Deserialize)]
#[type_path = "bevy_throng::movement::group::formation"]
#[non_exhaustive]
pub enum Formation {
    /// As close round the goal as can be.
    #[default]
    Blob,
    /// Side by side across the way that the group faces. Those for whom there is no room stand behind.
    Line,
    /// A square.
    Box,
}

impl Formation {
    /// A place for each of those who stand on `members`, in their order, such that their ways do not cross.
    /// The formation stands round `centre`, which must be open, and faces `ahead`, in columns and rows.
    /// Those for whom there is no room get the centre.
    pub fn places(
        self,
        view: ClassView,
        (centre, ahead): (Cell, (i32, i32)),
        members: &[Cell],
        is_taken: impl Fn(Cell) -> bool,
    ) -> Vec<Cell> {
        let layout = Layout::new(self, (centre, ahead), members.len(), view.class());
        layout.assign(view, members, is_taken, &mut HashSet::new())
    }
}

/// The length of [`Layout::facing`].
const FACING_UNIT: i64 = 1 << 12;

/// A formation at its place.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    formation: Formation,
    centre: Cell,
    facing: (i64, i64),
    /// The cells of all members, side by side.
    members: usize,
}

impl Layout {
    pub(super) fn new(
        formation: Formation,
        (centre, ahead): (Cell, (i32, i32)),
        count: usize,
        class: MoveClass,
    ) -> Self {
        let (x, y) = if ahead == (0, 0) { (1, 0) } else { ahead };
        let [x, y] = [x, y].map(|part| i128::from(part) * i128::from(FACING_UNIT));
        let length = (x * x + y * y).isqrt();
        let [x, y] = [x, y].map(|part| (part * i128::from(FACING_UNIT) / length) as i64);
        Self {
            formation,
            centre,
            facing: (x, y),
            members: count * usize::from(class.side()),
        }
    }

    /// A place for each member, in their order. The places are added to `given`.
    pub(super) fn assign(
        self,
        view: ClassView,
        members: &[Cell],
        is_taken: impl Fn(Cell) -> bool,
        given: &mut HashSet<Cell>,
    ) -> Vec<Cell> {
        let mut places = self.places(
            (view, view.class()),
            (self.centre, members.len()),
            is_taken,
            given,
        );
        let (ranks, mut order) = (self.ranks(&places), Vec::from_iter(0..members.len()));
        self.sort(&mut places, |&cell| cell, &ranks);
        self.sort(&mut order, |&member| members[member], &ranks);
        let mut assigned = vec![self.centre; members.len()];
        order
            .into_iter()
            .zip(places)
            .for_each(|(member, place)| assigned[member] = place);
        assigned
    }

    /// How far a cell is ahead of the centre, and to its right.
    fn frame(self, cell: Cell) -> (i64, i64) {
        let dx = i64::from(cell.x) - i64::from(self.centre.x);
        let dy = i64::from(cell.y) - i64::from(self.centre.y);
        let ((fx, fy), cells) = (self.facing, |along: i64| {
            (along + FACING_UNIT / 2).div_euclid(FACING_UNIT)
        });
        (cells(dx * fx + dy * fy), cells(dy * fx - dx * fy))
    }

    /// In the units of a search. The cells that rank lowest are taken.
    fn rank(self, cell: Cell) -> u64 {
        let (ahead, right) = self.frame(cell);
        let unit = u64::from(Direction::East.length());
        // A little to one side, so that an even number makes a whole square or a whole row.
        let [deep, wide] = [4 * ahead + 1, 4 * right - 1].map(i64::unsigned_abs);
        match self.formation {
            Formation::Blob => (self.centre.squared_distance(cell) * unit * unit).isqrt(),
            Formation::Box => deep.max(wide) * unit / 4 + u64::from(deep > wide),
            Formation::Line => {
                // A slanting line is longer.
                let slant = u64::from(self.facing.0 * self.facing.1 != 0);
                (deep / 2 * ((2 + slant) * self.members as u64 + 4) + wide) * unit / 4
            }
        }
    }

    /// Up to `count` places for one class, none of them on a cell that `is_taken` or in `given`, to
    /// which they are added.
    fn places(
        self,
        (view, class): (ClassView, MoveClass),
        (start, count): (Cell, usize),
        is_taken: impl Fn(Cell) -> bool,
        given: &mut HashSet<Cell>,
    ) -> Vec<Cell> {
        let (mut places, mut walked) = (Vec::new(), HashMap::from([(start, 0_u64)]));
        let (mut open, mut done) = (BinaryHeap::from([Reverse((0, start))]), HashSet::new());
        let limit = (count + given.len() + 16) * CELLS_PER_PLACE;
        while places.len() < count
            && done.len() < limit
            && let Some(Reverse((_, cell))) = open.pop()
        {
            if !done.insert(cell) {
                continue;
            }
            let cells = || class.footprint(cell).cells();
            if !cells().any(|cell| given.contains(&cell) || is_taken(cell)) {
                given.extend(cells());
                places.push(cell);
            }
            let so_far = walked[&cell];
            for way in Direction::ALL
                .into_iter()
                .filter(|&way| view.can_step(cell, way))
            {
                let (next, length) = (cell.toward(way, 1), so_far + u64::from(way.length()));
                if walked.get(&next).is_none_or(|&known| length < known) {
                    walked.insert(next, length);
                    let legs = view.legs(start, next).into_iter();
                    let direct: u64 = legs
                        .map(|(way, steps)| u64::from(way.length()) * u64::from(steps))
                        .sum();
                    open.push(Reverse((
                        self.rank(next) + WALL_PENALTY * length.saturating_sub(direct),
                        next,
                    )));
                }
            }
        }
        places
    }

    /// Orders members or places alike, in ranks from the front and each from the left. Pairing them
    /// in that order keeps their ways from crossing.
    fn sort<T>(self, items: &mut [T], cell: impl Fn(&T) -> Cell, ranks: &[usize]) {
        items.sort_by_key(|item| Reverse(self.frame(cell(item)).0));
        let mut rest = items;
        for &length in ranks {
            let (rank, behind) = rest.split_at_mut(length.min(rest.len()));
            rank.sort_by_key(|item| self.frame(cell(item)).1);
            rest = behind;
        }
    }

    /// How many places each rank has, from the front.
    fn ranks(self, places: &[Cell]) -> Vec<usize> {
        let mut depths: Vec<_> = places
            .iter()
            .map(|&cell| Reverse(self.frame(cell).0))
            .collect();
        depths.sort_unstable();
        depths.chunk_by(PartialEq::eq).map(<[_]>::len).collect()
    }
}
