//! Routes of two straight legs. One that is clear and on the cheapest terrain cannot be beaten.

use crate::{Cell, ClassView, Direction, Directions, Route, RouteStep, layer::Layer};

type Legs = [(Direction, u16); 2];

#[inline]
pub(super) fn find(view: ClassView, from: Cell, to: Cell, route: &mut Route) -> bool {
    if from.level != to.level {
        return false;
    }
    if from == to {
        return view.is_open(from);
    }
    let [first, second] = match view.layer.directions {
        Directions::Eight => octile_legs(from, to),
        Directions::Four => {
            let (dx, dy) = difference(from, to);
            [leg(dx, 0, dx.abs()), leg(0, dy, dy.abs())]
        }
    };
    let start = view.layer.size.index(from);
    let mut orders = [[first, second], [second, first]].into_iter();
    let clear = orders.find(|&legs| is_clear(view.layer, start, legs));
    clear.map(|legs| write_legs(legs, route)).is_some()
}

/// The diagonal leg and then the straight one.
#[inline]
pub(super) fn octile_legs(from: Cell, to: Cell) -> Legs {
    let (dx, dy) = difference(from, to);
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

/// One loop over both legs, since each loop's end is a branch that cannot be predicted.
#[inline]
fn is_clear(layer: &Layer, mut index: usize, [first, second]: Legs) -> bool {
    let [before, after] = [first.0, second.0].map(|to| (to.bit(), layer.size.stride(to)));
    for taken in 0..u32::from(first.1) + u32::from(second.1) {
        let (bit, stride) = std::hint::select_unpredictable(taken < first.1.into(), before, after);
        if layer.moves[index] & bit == 0 {
            return false;
        }
        index = index.wrapping_add_signed(stride);
        if !layer.has_one_cost && layer.costs[index] != layer.lowest_cost {
            return false;
        }
    }
    true
}
