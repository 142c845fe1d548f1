//! Plain Dijkstra over terrain alone, which shares nothing with the prepared search data.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap},
};
use throng_nav::{Atlas, Direction, Directions, Maps, MoveClass, RouteStep, Spot};

/// Every legal step from a spot, with its cost in billionths.
pub fn steps(atlas: &Atlas, class: MoveClass, from: Spot, portals: bool) -> Vec<(RouteStep, u64)> {
    let cost = |at: Spot| {
        let grid = atlas.grid(at.map)?;
        let cost = grid.table().cost(class, grid.terrain(at.cell)?).0;
        (cost > 0).then_some(f64::from(cost))
    };
    let grid = atlas.grid(from.map).unwrap();
    let is_open = |dx, dy| {
        from.cell
            .offset(dx, dy)
            .is_some_and(|cell| grid.is_open(class, cell))
    };
    let walks = Direction::ALL.into_iter().filter(|direction| {
        let (dx, dy) = direction.offset();
        let turns = grid.table().directions(class) == Directions::Eight;
        !direction.is_diagonal() || turns && is_open(dx, 0) && is_open(0, dy)
    });
    let links = grid
        .links_from(from.cell)
        .iter()
        .map(|&to| RouteStep::Link(to));
    let portal = grid
        .portal(from.cell)
        .filter(|_| portals)
        .map(RouteStep::Portal);
    let priced = |step: RouteStep| {
        let cost = cost(step.destination(from))? * step.length(from.cell);
        Some((step, (cost * 1e9) as u64))
    };
    let all = walks.map(RouteStep::Walk).chain(links).chain(portal);
    all.filter_map(priced).collect()
}

/// The least cost to every spot that can be reached.
pub fn costs(atlas: &Atlas, class: MoveClass, from: Spot, portals: bool) -> HashMap<Spot, u64> {
    let mut settled = HashMap::new();
    let mut open = BinaryHeap::new();
    if atlas.grid(from.map).unwrap().is_open(class, from.cell) {
        open.push(Reverse((0, from)));
    }
    while let Some(Reverse((cost, at))) = open.pop() {
        if let std::collections::hash_map::Entry::Vacant(entry) = settled.entry(at) {
            entry.insert(cost);
            for (step, price) in steps(atlas, class, at, portals) {
                open.push(Reverse((cost + price, step.destination(at))));
            }
        }
    }
    settled
}
