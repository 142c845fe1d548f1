//! Joining a route again after a step off it, with no search.

use smallvec::SmallVec;
use throng_nav::{Cell, ClassView, Direction, Route, RouteStep};

/// How many steps ahead a route is joined at most. A later join keeps a lane for longer.
const LOOK_AHEAD: usize = 12;

/// The next cells of a route, each with the cost of getting there.
pub(super) struct Ahead<'a> {
    view: ClassView<'a>,
    /// From the agent's own on.
    cells: SmallVec<[(Cell, i32); LOOK_AHEAD + 1]>,
}

/// A step, and two straight legs from there back to the route.
#[derive(Clone, Copy)]
pub(super) struct Bend {
    pub(super) direction: Direction,
    legs: [(Direction, u16); 2],
    /// How many steps of the route they replace.
    replaced: u8,
    /// What it costs more, in hundredths of a straight step on the cheaper of the step's two cells.
    pub(super) excess: i32,
}

impl<'a> Ahead<'a> {
    #[inline]
    pub(super) fn new(view: ClassView<'a>, from: Cell, route: &Route) -> Self {
        let (mut cells, mut last) = (SmallVec::new(), (from, 0));
        cells.push(last);
        for step in route.steps().take(LOOK_AHEAD) {
            let RouteStep::Walk(direction) = step else {
                break;
            };
            let cell = last.0.toward(direction, 1);
            last = (cell, last.1 + cost(view, direction, cell));
            cells.push(last);
        }
        Self { view, cells }
    }

    /// The way on after a legal step in this direction, by none of the `avoided` cells.
    pub(super) fn bend(&self, direction: Direction, avoided: &[Cell]) -> Option<Bend> {
        let from = self.cells[0].0;
        let start = from.toward(direction, 1);
        let unit =
            cost(self.view, Direction::East, from).min(cost(self.view, Direction::East, start));
        let mut replaced = self.cells.len() - 1;
        loop {
            let (join, old) = self.cells[replaced];
            if let Some((legs, new)) = self.legs(start, join, avoided) {
                let excess = cost(self.view, direction, start) + new - old;
                let (replaced, excess) = (replaced as u8, excess * 100 / unit.max(1));
                return Some(Bend {
                    direction,
                    legs,
                    replaced,
                    excess,
                });
            }
            replaced = replaced.checked_sub(1)? * 2 / 3;
        }
    }

    /// The longer leg first, so that the agent stays beside its old way while it can.
    #[inline]
    fn legs(&self, from: Cell, to: Cell, avoided: &[Cell]) -> Option<([(Direction, u16); 2], i32)> {
        let [first, second] = self.view.legs(from, to);
        let orders = match first.1 >= second.1 {
            true => [[first, second], [second, first]],
            false => [[second, first], [first, second]],
        };
        let differing = 1 + usize::from(first.1 > 0 && second.1 > 0);
        orders.into_iter().take(differing).find_map(|legs| {
            let (mut at, mut sum) = (from, 0);
            for (direction, steps) in legs {
                for _ in 0..steps {
                    self.view.can_step(at, direction).then_some(())?;
                    at = at.toward(direction, 1);
                    (!avoided.contains(&at)).then_some(())?;
                    sum += cost(self.view, direction, at);
                }
            }
            Some((legs, sum))
        })
    }
}

impl Bend {
    /// Makes the route begin with the step. Returns how many steps it has taken off and put on.
    #[inline]
    pub(super) fn apply(self, route: &mut Route) -> (usize, usize) {
        (0..self.replaced).for_each(|_| _ = route.pop_step());
        let [first, second] = self.legs;
        route.prepend(RouteStep::Walk(second.0), second.1);
        route.prepend(RouteStep::Walk(first.0), first.1);
        route.prepend(RouteStep::Walk(self.direction), 1);
        (self.replaced.into(), (first.1 + second.1 + 1).into())
    }
}

#[inline]
fn cost(view: ClassView, direction: Direction, to: Cell) -> i32 {
    direction.length() as i32 * i32::from(view.open_cost(to).0)
}
