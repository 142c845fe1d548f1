//! The outlines of what stands on a cell, by which it is both drawn and picked.

use super::{
    surface::noise,
    tile::{WALL_HEIGHT, is_deep_in_forest, is_rock},
};
use bevy::prelude::*;
use bevy_throng::prelude::*;
use throng_scenes::Labour;

/// Heights, each with the radius there.
pub(super) type Rings = [(f32, f32); 4];

/// Nothing stands higher.
pub(crate) const TALLEST: f32 = 3.3;
/// What floats over a cell that is to be cleared, from its middle.
pub(super) const MARKER: [(f32, f32); 3] = [(-0.22, 0.01), (0.0, 0.19), (0.22, 0.0)];
const DOOR_HEIGHT: f32 = 1.55;

/// From 0 to 1, and always the same for a cell and a salt.
pub(super) fn chance(cell: Cell, salt: u32) -> f32 {
    noise(u32::from(cell.x) + salt * 7919, cell.y.into())
}

/// Which of five kinds a tree is, its size, and its crown.
pub(super) fn tree(cell: Cell) -> (usize, f32, Rings) {
    let (kind, size) = (
        (chance(cell, 2) * 4.4) as usize,
        0.85 + 0.45 * chance(cell, 0),
    );
    let rings = match kind {
        0 | 2 => [(0.45, 0.62), (1.2, 0.22), (1.1, 0.44), (2.1, 0.0)],
        _ => [(0.55, 0.3), (0.9, 0.66), (1.4, 0.56), (1.75, 0.0)],
    };
    (
        kind,
        size,
        rings.map(|(height, radius)| (height * size, radius * size)),
    )
}

pub(super) fn boulder(cell: Cell) -> Rings {
    let height = 0.7 + 0.7 * chance(cell, 0);
    [
        (0.0, 0.66),
        (height * 0.55, 0.62),
        (height * 0.9, 0.36),
        (height, 0.0),
    ]
}

/// Whether what stands on a cell takes up a point, which is given from the middle of its floor.
pub(crate) fn fills(grid: &Grid, cell: Cell, point: Vec3) -> bool {
    let is_in_block = |height| point.y <= height && point.xz().abs().max_element() <= 0.5;
    match grid.terrain(cell) {
        Some(Terrain::TREE) if is_deep_in_forest(grid, cell) => is_in_block(1.1),
        Some(Terrain::TREE) => {
            let crown = tree(cell).2;
            is_within(&crown, point) || is_within(&[(0.0, 0.15), (crown[0].0, 0.15)], point)
        }
        Some(Terrain::WALL) => is_in_block(WALL_HEIGHT),
        Some(Terrain::DOOR) => is_in_block(DOOR_HEIGHT),
        _ => is_rock(grid, cell) && is_within(&boulder(cell), point),
    }
}

/// From the middle of a cell's floor to that of its marker, if this labour has one.
pub(super) fn marker(cell: Cell, labour: Labour) -> Option<Vec3> {
    match labour {
        Labour::Chop => Some(Vec3::Y * (tree(cell).2[3].0 + 0.25)),
        Labour::Mine => Some(Vec3::Y * 1.62),
        _ => None,
    }
}

/// The same as [`fills`] for a marker, with a margin since it is small.
pub(crate) fn is_in_marker(cell: Cell, labour: Labour, point: Vec3) -> bool {
    marker(cell, labour).is_some_and(|middle| middle.distance(point) < 1.6 * MARKER[1].1)
}

fn is_within(rings: &[(f32, f32)], point: Vec3) -> bool {
    rings.windows(2).any(|pair| {
        let share = f32::inverse_lerp(pair[0].0, pair[1].0, point.y);
        (0.0..=1.0).contains(&share) && point.xz().length() <= pair[0].1.lerp(pair[1].1, share)
    })
}
