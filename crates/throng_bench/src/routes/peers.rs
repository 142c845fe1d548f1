//! The grid crates, each set up as its documentation says.

use super::Query;
use bevy_math::UVec3;
use bevy_northstar::prelude::{GridSettingsBuilder, Nav, OrdinalGrid, Path, PathfindArgs, filter};
use bevy_throng::nav::{Cell, Grid, MoveClass};
use grid_pathfinding::PathingGrid;
use grid_util::{ValueGrid, point::Point};

fn walls(grid: &Grid) -> impl Iterator<Item = Cell> {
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

/// Hierarchical A* with refinement, its default mode, in chunks of 16 and cutting no corner.
pub fn northstar(grid: &Grid) -> impl Fn(Query) -> Option<Path> + use<> {
    let settings =
        GridSettingsBuilder::new_2d(grid.size().width().into(), grid.size().height().into())
            .chunk_size(16)
            .add_neighbor_filter(filter::NoCornerCutting);
    let mut peer = OrdinalGrid::new(&settings.build());
    let point = |cell: Cell| UVec3::new(cell.x.into(), cell.y.into(), 0);
    walls(grid).for_each(|cell| peer.set_nav(point(cell), Nav::Impassable));
    peer.build();
    move |(from, to)| peer.pathfind(&mut PathfindArgs::new(point(from), point(to)))
}

pub fn length(from: Cell, path: &Path) -> f64 {
    let mut at = UVec3::new(from.x.into(), from.y.into(), 0).as_dvec3();
    let mut path = path.clone();
    let points = std::iter::from_fn(|| path.pop()).map(|point| point.as_dvec3());
    points
        .map(|next| next.distance(std::mem::replace(&mut at, next)))
        .sum()
}
