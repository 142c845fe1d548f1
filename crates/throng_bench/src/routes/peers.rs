//! grid_pathfinding, set up as its documentation says.

use super::Query;
use bevy_throng::nav::{Cell, Grid, MoveClass};
use grid_pathfinding::PathingGrid;
use grid_util::{ValueGrid, point::Point};

pub fn walls(grid: &Grid) -> impl Iterator<Item = Cell> {
    grid.size()
        .cells()
        .filter(|&cell| !grid.is_open(MoveClass::WALKER, cell))
}

/// Jump point search. It cuts corners, which it offers no way to forbid.
pub fn grid_pathfinding(grid: &Grid) -> impl Fn(Query) -> Option<Vec<Point>> + use<> {
    let size = grid.size();
    let mut peer = PathingGrid::new(size.width().into(), size.height().into(), false);
    walls(grid).for_each(|cell| peer.set(cell.x.into(), cell.y.into(), true));
    peer.generate_components();
    let point = |cell: Cell| Point::new(cell.x.into(), cell.y.into());
    move |(from, to)| peer.get_path_single_goal(point(from), point(to), false)
}
