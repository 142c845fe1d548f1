//! Joining a route again after a step off it, with no search.

use super::floor::Floor;
use crate::movement::steering::layers::{Surcharges, walking_steps};
use smallvec::SmallVec;
use throng_nav::{Cell, ClassView, Direction, Route, RouteStep, STEER_STEP};

/// How many steps ahead a route is joined at most. A later join keeps a lane for longer.
const LOOK_AHEAD: usize = 12;
/// Where costs differ or lanes matter, several joins are tried, and so it is nearer.
const CAREFUL_LOOK_AHEAD: usize = 6;

/// The next cells of a route, each with the cost of getting there.
pub(super) struct Ahead<'a> {
    view: ClassView<'a>,
    surcharges: Surcharges<'a>,
    /// With it, the way back to the route passes nobody who is not on that anyway.
    bodies: Option<&'a Floor>,
    /// Every step costs the same and no lane matters, so the furthest join that can be made is the best.
    is_even: bool,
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
    pub(super) fn new(
        view: ClassView<'a>,
        (surcharges, bodies): (Surcharges<'a>, Option<&'a Floor>),
        from: Cell,
        route: &Route,
    ) -> Self {
        let is_even = surcharges.are_none() && view.uniform_cost().is_some();
        let mut ahead = Self {
            view,
            surcharges,
            bodies,
            is_even,
            cells: SmallVec::new(),
        };
        let mut last = (from, 0);
        ahead.cells.push(last);
        for direction in walking_steps(route).take(if is_even {
            LOOK_AHEAD
        } else {
            CAREFUL_LOOK_AHEAD
        }) {
            let cell = last.0.toward(direction, 1);
            last = (cell, last.1 + ahead.cost(direction, cell));
            ahead.cells.push(last);
        }
        ahead
    }

    /// How much dearer a cell is than the agent's own, traffic aside, in the units of a bend's excess.
    pub(super) fn rise(&self, cell: Cell) -> i32 {
        let cost = |cell| {
            (self.view.steer_cost(Direction::East, cell) + self.surcharges.danger(cell)) as i32
        };
        (cost(cell) - cost(self.cells[0].0)) * 100 / STEER_STEP as i32
    }

    /// The way on after a legal step in this direction, by none of the `avoided` cells.
    pub(super) fn bend(&self, direction: Direction, avoided: &[Cell]) -> Option<Bend> {
        let from = self.cells[0].0;
        let start = from.toward(direction, 1);
        let straight = |cell| self.view.steer_cost(Direction::East, cell) as i32;
        let unit = straight(from).min(straight(start)).max(1);
        let (first, mut best) = (self.cost(direction, start), None::<(i32, _, _)>);
        let mut try_join = |steps: usize| {
            let (join, old) = self.cells[steps];
            let least = || first + unit * length(self.view.legs(start, join)) / 100 - old;
            if best.is_none_or(|(known, ..)| least() < known)
                && let Some((legs, new)) = self.legs(start, join, avoided)
                && best.is_none_or(|(known, ..)| first + new - old < known)
            {
                best = Some((first + new - old, legs, steps as u8));
            }
            best.is_some()
        };
        let last = self.cells.len() - 1;
        if self.is_even {
            let mut joins =
                std::iter::successors(Some(last), |steps| Some(steps.checked_sub(1)? * 2 / 3));
            joins.any(try_join);
        } else {
            let nearer = [3, 1, 0].into_iter().filter(|&steps| steps < last);
            [last]
                .into_iter()
                .chain(nearer)
                .for_each(|steps| _ = try_join(steps));
        }
        best.map(|(excess, legs, replaced)| Bend {
            direction,
            legs,
            replaced,
            excess: excess * 100 / unit,
        })
    }

    /// Of equally good ones the longer leg first, so that the agent stays beside its old way while it can.
    #[inline]
    fn legs(&self, from: Cell, to: Cell, avoided: &[Cell]) -> Option<([(Direction, u16); 2], i32)> {
        let [first, second] = self.view.legs(from, to);
        let orders = match first.1 >= second.1 {
            true => [[first, second], [second, first]],
            false => [[second, first], [first, second]],
        };
        let differing = 1 + usize::from(first.1 > 0 && second.1 > 0);
        let mut best = None;
        'orders: for legs in orders.into_iter().take(differing) {
            let (mut at, mut sum) = (from, 0);
            for (direction, steps) in legs {
                for _ in 0..steps {
                    let next = at.toward(direction, 1);
                    if !self.view.can_step(at, direction)
                        || avoided.contains(&next)
                        || self.meets_body(next)
                    {
                        continue 'orders;
                    }
                    (at, sum) = (next, sum + self.cost(direction, next));
                }
            }
            if best.is_none_or(|(_, known)| sum < known) {
                best = Some((legs, sum));
            }
            if self.is_even {
                break;
            }
        }
        best
    }

    #[inline]
    fn meets_body(&self, cell: Cell) -> bool {
        self.bodies.is_some_and(|floor| {
            let class = self.view.class();
            let own = class.footprint(self.cells[0].0);
            let mut covered = class.footprint(cell).cells();
            covered.any(|cell| floor.at(cell).is_held() && !own.contains(cell))
                && self.cells.iter().all(|&(on_route, _)| on_route != cell)
        })
    }

    #[inline(always)]
    fn cost(&self, direction: Direction, to: Cell) -> i32 {
        let surcharge = self.surcharges.traffic(direction, to) + self.surcharges.danger(to);
        (self.view.steer_cost(direction, to) + surcharge) as i32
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

/// Whether a step in this direction could cost so little, which spares most of the work when it cannot.
#[inline]
pub(super) fn could_be_cheap(
    view: ClassView,
    (from, route): (Cell, &Route),
    direction: Direction,
    allowance: i32,
) -> bool {
    let (mut join, mut old) = (from, 0);
    for way in walking_steps(route).take(CAREFUL_LOOK_AHEAD) {
        (join, old) = (join.toward(way, 1), old + length([(way, 1), (way, 0)]));
    }
    let rest = length(view.legs(from.toward(direction, 1), join));
    length([(direction, 1), (direction, 0)]) + rest - old <= allowance
}

/// In hundredths of a straight step.
#[inline(always)]
fn length(legs: [(Direction, u16); 2]) -> i32 {
    let [first, second] =
        legs.map(|(way, steps)| i32::from(steps) * if way.is_diagonal() { 143 } else { 100 });
    first + second
}
