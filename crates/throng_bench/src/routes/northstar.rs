//! bevy_northstar, set up as its documentation says.

use super::{Query, peers::walls, time};
use bevy_math::UVec3;
use bevy_northstar::prelude::{GridSettingsBuilder, Nav, OrdinalGrid, Path, PathfindArgs, filter};
use bevy_throng::nav::{Cell, Grid};

/// Microseconds per query, how many percent longer its routes are, and how many it does not find.
pub fn figures(grid: &Grid, queries: &[Query], optimal: &[f64]) -> [f64; 3] {
    let find = northstar(grid);
    let found = queries.iter().zip(optimal);
    let found = found.filter_map(|(&query, best)| Some((length(query.0, &find(query)?), best)));
    let (count, sum, best) = found.fold((0.0, 0.0, 0.0), |sums, (length, best)| {
        (sums.0 + 1.0, sums.1 + length, sums.2 + best)
    });
    let missed = 1.0 - count / queries.len() as f64;
    [
        time(queries, &find),
        (sum / best - 1.0) * 100.0,
        missed * 100.0,
    ]
}

/// Hierarchical A* with refinement, its default mode, in chunks of 16 and cutting no corner.
fn northstar(grid: &Grid) -> impl Fn(Query) -> Option<Path> + use<> {
    let peer = grid_of(grid);
    move |(from, to)| peer.pathfind(&mut PathfindArgs::new(point(from), point(to)))
}

pub fn point(cell: Cell) -> UVec3 {
    UVec3::new(cell.x.into(), cell.y.into(), 0)
}

pub fn grid_of(grid: &Grid) -> OrdinalGrid {
    let settings =
        GridSettingsBuilder::new_2d(grid.size().width().into(), grid.size().height().into())
            .chunk_size(16)
            .add_neighbor_filter(filter::NoCornerCutting);
    let mut peer = OrdinalGrid::new(&settings.build());
    walls(grid).for_each(|cell| peer.set_nav(point(cell), Nav::Impassable));
    peer.build();
    peer
}

fn length(from: Cell, path: &Path) -> f64 {
    let mut at = UVec3::new(from.x.into(), from.y.into(), 0).as_dvec3();
    let mut path = path.clone();
    let points = std::iter::from_fn(|| path.pop()).map(|point| point.as_dvec3());
    points
        .map(|next| next.distance(std::mem::replace(&mut at, next)))
        .sum()
}
