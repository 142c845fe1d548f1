//! What a route costs, and the least that one could.

use super::{STRAIGHT, estimate::Rates};
use crate::{Area, ClassView, Cost, Maps, MoveClass, Route, RouteStep, Spot};

impl Route {
    /// What a straight step on normal ground adds to a [`cost`](Self::cost).
    pub const STEP_COST: u64 = STRAIGHT * Cost::NORMAL.0 as u64;

    /// What a search makes least: the length of each step times the [`Cost`] of the cell that it
    /// enters, tolls included. It is meant for a route that [can be walked](Self::is_walkable).
    pub fn cost(&self, maps: &impl Maps, class: MoveClass, from: Spot) -> u64 {
        let view_of = |map| maps.grid(map).and_then(|grid| grid.view(class));
        let mut view = view_of(from.map);
        let costs = self.placed_runs(from).map(|(mut at, step, count)| {
            let length = match step {
                RouteStep::Walk(direction) => direction.length().into(),
                RouteStep::Link(to) => {
                    STRAIGHT * u64::from(view.map_or(0, |view| view.grid.link_length(at.cell, to)))
                }
                RouteStep::Portal(exit) => {
                    view = view_of(exit.map);
                    STRAIGHT
                }
            };
            let Some(view) = view else { return 0 };
            if let Some(Cost(cost)) = view.uniform_cost() {
                return length * u64::from(cost) * u64::from(count);
            }
            let entered = (0..count).map(|_| {
                at = step.destination(at);
                u64::from(view.open_cost(at.cell).0)
            });
            length * entered.sum::<u64>()
        });
        costs.sum()
    }
}

impl ClassView<'_> {
    /// No route between two areas, on any levels, has a lower [cost](Route::cost) without a portal.
    #[inline]
    pub fn least_cost(self, from: Area, to: Area) -> u64 {
        let near = from.nearest_to(to.min);
        let far = to.nearest_to(near).on_level(near.level);
        Rates::lowest(self.layer).between(near, far)
    }
}
