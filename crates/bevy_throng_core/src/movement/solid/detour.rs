//! A way round bodies that will not move: A* over single cells, near the agent.

use bevy_platform::collections::HashMap;
use std::{cmp::Reverse, collections::BinaryHeap};
use throng_nav::{Cell, ClassView, Direction};

/// Its buffers, kept between searches.
#[derive(Default)]
pub(super) struct Detours {
    /// The cost of each cell that was reached, and the step into it.
    reached: HashMap<Cell, (u32, Direction)>,
    open: BinaryHeap<Reverse<(u32, Reverse<u32>, Cell)>>,
    /// Cells expanded in this tick.
    pub(super) work: u32,
}

/// What a detour is to do.
pub(super) struct DetourQuery<G, B> {
    pub(super) from: Cell,
    /// Where the search leans.
    pub(super) toward: Cell,
    pub(super) is_goal: G,
    /// Whether bodies bar a step that the map allows.
    pub(super) is_barred: B,
    pub(super) most_cells: u32,
}

impl Detours {
    /// The cell where it ends, and its steps from the last to the first.
    pub(super) fn find(
        &mut self,
        view: ClassView,
        errand: DetourQuery<impl Fn(Cell) -> bool, impl Fn(Cell, Direction) -> bool>,
    ) -> Option<(Cell, Vec<Direction>)> {
        let DetourQuery { from, toward, .. } = errand;
        let price = u32::from(view.cost(from).0);
        let estimate = |cell: Cell| {
            let legs = view.legs(cell, toward).into_iter();
            price
                * legs
                    .map(|(direction, steps)| direction.length() * u32::from(steps))
                    .sum::<u32>()
        };
        self.reached.clear();
        self.open.clear();
        self.reached.insert(from, (0, Direction::East));
        self.open.push(Reverse((0, Reverse(0), from)));
        let limit = self.work + errand.most_cells;
        while self.work < limit {
            let Reverse((_, Reverse(cost), cell)) = self.open.pop()?;
            if cost > self.reached[&cell].0 {
                continue;
            } else if (errand.is_goal)(cell) {
                return Some((cell, self.steps_back(from, cell)));
            }
            self.work += 1;
            for direction in Direction::ALL
                .into_iter()
                .filter(|&way| view.can_step(cell, way))
            {
                let next = cell.toward(direction, 1);
                let cost =
                    cost.saturating_add(direction.length() * u32::from(view.open_cost(next).0));
                let is_better = self
                    .reached
                    .get(&next)
                    .is_none_or(|&(known, _)| cost < known);
                if is_better && !(errand.is_barred)(cell, direction) {
                    self.reached.insert(next, (cost, direction));
                    self.open.push(Reverse((
                        cost.saturating_add(estimate(next)),
                        Reverse(cost),
                        next,
                    )));
                }
            }
        }
        None
    }

    /// Whether bodies and walls shut these cells off from `outside`, in a pocket of so many at most.
    /// A search from outside would have to give up to learn that.
    pub(super) fn is_pocket(
        &mut self,
        view: ClassView,
        (mut open, outside): (Vec<Cell>, Cell),
        is_taken: impl Fn(Cell) -> bool,
        most_cells: u32,
    ) -> bool {
        self.reached.clear();
        self.reached
            .extend(open.iter().map(|&cell| (cell, (0, Direction::East))));
        while let Some(cell) = open.pop() {
            self.work += 1;
            if cell == outside || self.reached.len() > most_cells as usize {
                return false;
            }
            let ways = [
                Direction::East,
                Direction::South,
                Direction::West,
                Direction::North,
            ];
            for way in ways.into_iter().filter(|&way| view.can_step(cell, way)) {
                let next = cell.toward(way, 1);
                open.extend(
                    (!is_taken(next) && self.reached.insert(next, (0, way)).is_none())
                        .then_some(next),
                );
            }
        }
        true
    }

    fn steps_back(&self, from: Cell, mut at: Cell) -> Vec<Direction> {
        let steps = std::iter::from_fn(|| {
            let (_, direction) = self.reached.get(&at).filter(|_| at != from)?;
            at = at.toward(direction.turned(4), 1);
            Some(*direction)
        });
        steps.collect()
    }
}
