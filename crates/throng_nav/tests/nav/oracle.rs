//! Plain Dijkstra over terrain alone, which shares nothing with the prepared search data.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, HashMap, HashSet},
};
use throng_nav::{
    Area, Atlas, Cell, Direction, Directions, Grid, Maps, MoveClass, RouteStep, Spot,
};

/// Every legal step from a spot, with its cost in billionths.
pub fn steps(atlas: &Atlas, class: MoveClass, from: Spot, portals: bool) -> Vec<(RouteStep, u64)> {
    let cost = |at: Spot| {
        let grid = atlas.grid(at.map)?;
        let side = i32::from(class.side());
        let mut square = (0..side * side).map(|n| at.cell.offset(n % side, n / side));
        square.try_fold(0.0, |dearest: f64, cell| {
            let cost = grid.table().cost(class, grid.terrain(cell?)?).0;
            let toll = grid.toll(class, cell?).0;
            (cost > 0 && toll < 255).then_some(dearest.max(cost.saturating_add(toll).into()))
        })
    };
    let grid = atlas.grid(from.map).unwrap();
    let is_open = |dx, dy| {
        from.cell
            .offset(dx, dy)
            .is_some_and(|cell| cost(Spot { cell, ..from }).is_some())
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

/// The cells that are within a range of a target, by walking a king from it.
pub fn in_range(grid: &Grid, class: MoveClass, target: Cell, range: u16) -> HashSet<Cell> {
    let is_wall = |cell| {
        let is_opaque = grid
            .terrain(cell)
            .is_none_or(|kind| grid.table().blocks_sight(kind));
        is_opaque && !grid.is_open(class.with_side(1), cell)
    };
    let walk = |is_free: &dyn Fn(Cell) -> bool| {
        let is_free = |cell| grid.size().contains(cell) && (cell == target || is_free(cell));
        let mut reached = HashSet::from([target]);
        for _ in 0..range {
            for from in reached.clone() {
                let by_corner = |to: Cell| {
                    is_free(Cell { x: to.x, ..from }) || is_free(Cell { y: to.y, ..from })
                };
                reached.extend(
                    Area::around(from, 1)
                        .cells()
                        .filter(|&to| is_free(to) && by_corner(to)),
                );
            }
        }
        reached
    };
    let is_buried = Area::around(target, 1).cells().all(is_wall);
    let building = if is_buried {
        walk(&is_wall)
    } else {
        HashSet::new()
    };
    walk(&|cell| !is_wall(cell) || building.contains(&cell))
}
