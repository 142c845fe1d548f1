//! Routes of two straight legs. One that is clear cannot be beaten, unless cheaper ground is near.

use super::{DIAGONAL, STRAIGHT, estimate::Rates};
use crate::{
    Area, Cell, ClassView, Cost, Direction, Directions, Route, RouteStep,
    layer::{Blocks, Layer},
};

type Legs = [(Direction, u16); 2];

#[inline]
pub(super) fn find(
    view: ClassView,
    from: Cell,
    goal: Area,
    work: &mut u64,
    route: &mut Route,
) -> bool {
    let (layer, to) = (view.layer, goal.nearest_to(from));
    *work += u64::from(from.distance(to).min(64)) + 1;
    if from.level != to.level {
        return false;
    }
    if from == to {
        return view.is_open(from);
    }
    let [first, second] = legs(layer.directions, from, to);
    let start = layer.size.index(from);
    let can_step = |from: usize, _, bit| layer.moves[from] & bit != 0;
    // A way out of even ground takes more straight steps than these legs are long.
    let is_even = layer.has_one_cost
        || from.distance(to) <= Blocks::EVEN_RANGE / 2 && layer.blocks.even_cost(from) != 0;
    let mut orders = [[first, second], [second, first]].into_iter();
    let best = orders.find(|&legs| {
        every_step(layer, start, legs, can_step)
            && (is_even || is_cheapest(view, from, goal, legs, work))
    });
    best.map(|legs| write_legs(legs, route)).is_some()
}

/// Whether either direct route between two cells on the grid is clear, whatever it costs.
#[inline]
pub(crate) fn has_clear_legs(layer: &Layer, from: Cell, to: Cell) -> bool {
    let [first, second] = legs(layer.directions, from, to);
    let can_step = |from: usize, _, bit| layer.moves[from] & bit != 0;
    let is_clear = |legs| every_step(layer, layer.size.index(from), legs, can_step);
    from.level == to.level && (is_clear([first, second]) || is_clear([second, first]))
}

/// Whether clear legs keep to one cost, and no detour over cheaper ground could pay.
#[inline(never)]
fn is_cheapest(view: ClassView, from: Cell, goal: Area, legs: Legs, work: &mut u64) -> bool {
    let (layer, to) = (view.layer, goal.nearest_to(from));
    let Cost(cost) = view.open_cost(to);
    let has_cost = |_, to: usize, _| layer.costs[to] == cost;
    let keeps_to_cost = every_step(layer, layer.size.index(from), legs, has_cost);
    if !keeps_to_cost || cost == layer.lowest_cost {
        return keeps_to_cost;
    }
    // Leaving the box around both ends by a margin takes as many steps out and back at this cost or
    // more, and makes the route longer by as many diagonals in place of straight steps.
    let (lowest, surplus) = (
        u64::from(layer.lowest_cost),
        u64::from(cost - layer.lowest_cost),
    );
    let most_saved = Rates::new(layer, 1).between(from, to) * surplus;
    let margin = most_saved.div_ceil(2 * (STRAIGHT * surplus + (DIAGONAL - STRAIGHT) * lowest));
    let around = layer
        .size
        .widen(goal.union(Area::around(from, 0)), margin as u16);
    !layer.blocks.may_cost_less(around, cost, work)
}

/// The diagonal leg and then the straight one; with four directions, the row and then the column.
#[inline]
pub(crate) fn legs(directions: Directions, from: Cell, to: Cell) -> Legs {
    let (dx, dy) = difference(from, to);
    match directions {
        Directions::Four => [leg(dx, 0, dx.abs()), leg(0, dy, dy.abs())],
        Directions::Eight => octile_legs(dx, dy),
    }
}

#[inline]
fn octile_legs(dx: i32, dy: i32) -> Legs {
    let diagonal = dx.abs().min(dy.abs());
    let (rest_x, rest_y) = (dx - dx.signum() * diagonal, dy - dy.signum() * diagonal);
    [
        leg(dx, dy, diagonal),
        leg(rest_x, rest_y, (rest_x + rest_y).abs()),
    ]
}

#[inline]
pub(super) fn write_legs([first, second]: Legs, route: &mut Route) {
    route.prepend(RouteStep::Walk(second.0), second.1);
    route.prepend(RouteStep::Walk(first.0), first.1);
}

#[inline]
fn difference(from: Cell, to: Cell) -> (i32, i32) {
    let along = |from: u16, to: u16| i32::from(to) - i32::from(from);
    (along(from.x, to.x), along(from.y, to.y))
}

#[inline]
fn leg(dx: i32, dy: i32, steps: i32) -> (Direction, u16) {
    (Direction::from_signs(dx, dy), steps as u16)
}

/// Tests the indices of each step's two cells and the bit of its direction. It is one loop over
/// both legs, since each loop's end is a branch that cannot be predicted.
#[inline]
fn every_step(
    layer: &Layer,
    mut index: usize,
    [first, second]: Legs,
    test: impl Fn(usize, usize, u8) -> bool,
) -> bool {
    let [before, after] = [first.0, second.0].map(|to| (to.bit(), layer.size.stride(to)));
    for taken in 0..u32::from(first.1) + u32::from(second.1) {
        let (bit, stride) = std::hint::select_unpredictable(taken < first.1.into(), before, after);
        let next = index.wrapping_add_signed(stride);
        if !test(index, next, bit) {
            return false;
        }
        index = next;
    }
    true
}
