//! Turning one chunk of the map into meshes.

use super::{
    outline::{self, chance},
    shapes::{Paint, Shapes, rim},
    surface::Surface::{Glow, Masonry, Plain},
    tile::{
        Palette, RAMPART_HEIGHT, STONE, Trim, WALL_HEIGHT, is_deep_in_forest, is_rampart, is_rock,
        tile,
    },
};
use bevy::prelude::*;
use bevy_throng::{pose::cell_center, prelude::*};

const WOOD: Paint = Paint(Plain, 0x6e4a2f);
/// How deep the edge of the map, and of an upper floor, is.
const THICKNESS: [f32; 2] = [1.6, 0.2];

pub(super) fn add(
    shapes: &mut Shapes,
    grid: &Grid,
    area: Area,
    palette: Palette,
    level_height: f32,
) {
    columns(shapes, grid, area, palette, level_height);
    for cell in area.cells() {
        let foot = cell_center(cell, level_height);
        match grid.terrain(cell) {
            Some(Terrain::TREE) if !is_deep_in_forest(grid, cell) => tree(shapes, foot, cell),
            Some(Terrain::DOOR) => doorway(shapes, foot, grid, cell),
            Some(Terrain::STAIRS) => stairs(shapes, foot),
            Some(Terrain::WALL) => match palette.trim {
                Trim::Braziers if open_faces(grid, cell).count() >= 3 => {
                    brazier(shapes, foot + Vec3::Y * WALL_HEIGHT)
                }
                Trim::None | Trim::Braziers => {}
                Trim::Timber => {
                    let height =
                        tile(grid, cell, palette, level_height).map_or(0.0, |wall| wall.height);
                    timber(shapes, foot, height, grid, cell);
                }
            },
            _ if is_rampart(grid, cell) => shapes.block(
                STONE,
                foot + Vec3::Y * RAMPART_HEIGHT,
                vec3(0.55, 0.3, 0.55),
            ),
            _ if is_rock(grid, cell) => boulder(shapes, foot, cell),
            _ => {}
        }
    }
}

pub(super) fn add_portals(shapes: &mut Shapes, grid: &Grid, area: Area, level_height: f32) {
    for (entrance, _) in grid
        .portals()
        .filter(|&(entrance, _)| area.contains(entrance))
    {
        portal(shapes, cell_center(entrance, level_height));
    }
}

/// Covers the area with rectangles of equal tiles, each as wide and then as deep as it can be.
fn columns(shapes: &mut Shapes, grid: &Grid, area: Area, palette: Palette, level_height: f32) {
    let tile_at = |cell| tile(grid, cell, palette, level_height);
    let width = usize::from(area.max.x - area.min.x + 1);
    let floor = f32::from(area.min.level) * level_height;
    let bottom = -THICKNESS[usize::from(area.min.level > 0)];
    let mut left: Vec<_> = area.cells().map(tile_at).collect();
    for (index, min) in area.cells().enumerate() {
        let Some(tile) = left[index] else {
            continue;
        };
        let is_same = |other: &Option<_>| *other == Some(tile);
        let across = left[index..]
            .iter()
            .take(width - index % width)
            .take_while(|other| is_same(other))
            .count();
        let mut down = 0;
        for row in left[index..]
            .chunks_mut(width)
            .take_while(|row| row[..across].iter().all(is_same))
        {
            row[..across].fill(None);
            down += 1;
        }
        let max = Cell {
            x: min.x + across as u16 - 1,
            y: min.y + down - 1,
            ..min
        };
        let rect = Rect::new(
            min.x.into(),
            min.y.into(),
            f32::from(max.x + 1),
            f32::from(max.y + 1),
        );
        shapes.lid(tile.top, rect, floor + tile.height);

        let corners = [min, Cell { x: min.x, ..max }, max, Cell { x: max.x, ..min }];
        for (edge, (dx, dy)) in [(-1, 0), (0, 1), (1, 0), (0, -1)].into_iter().enumerate() {
            let next = (edge + 1) % 4;
            let beyond = Area::new(corners[edge], corners[next])
                .cells()
                .map(|cell| cell.offset(dx, dy).and_then(tile_at));
            let low = beyond
                .map(|other| other.map_or(bottom, |other| other.height))
                .fold(tile.height, f32::min);
            if low < tile.height {
                shapes.side(
                    tile.side,
                    [rim(rect)[edge], rim(rect)[next]],
                    floor + low,
                    floor + tile.height,
                );
            }
        }
    }
}

fn tree(shapes: &mut Shapes, foot: Vec3, cell: Cell) {
    const LEAVES: [u32; 5] = [0x3c7a45, 0x4d8c43, 0x2f6b48, 0x6a9c3e, 0xc98f3a];
    let ((kind, size, rings), twist) = (outline::tree(cell), chance(cell, 1));
    shapes.block(WOOD, foot, vec3(0.2, 0.7 * size, 0.2));
    shapes.turned(Paint(Plain, LEAVES[kind]), foot, twist, &rings);
}

fn boulder(shapes: &mut Shapes, foot: Vec3, cell: Cell) {
    let grey = [0x8f9299, 0x9da0a6, 0x7f838c][(chance(cell, 1) * 2.99) as usize];
    let twist = chance(cell, 2) * 2.0;
    shapes.turned(Paint(Plain, grey), foot, twist, &outline::boulder(cell));
}

fn doorway(shapes: &mut Shapes, foot: Vec3, grid: &Grid, cell: Cell) {
    let is_wall =
        |dx| cell.offset(dx, 0).and_then(|beside| grid.terrain(beside)) == Some(Terrain::WALL);
    let along = if is_wall(-1) || is_wall(1) {
        Vec3::X
    } else {
        Vec3::Z
    };
    for side in [-0.46, 0.46] {
        shapes.block(WOOD, foot + along * side, vec3(0.16, 1.4, 0.16));
    }
    shapes.block(WOOD, foot + Vec3::Y * 1.4, vec3(0.22, 0.14, 0.22) + along);
    shapes.block(
        Paint(Glow, 0xffd98a),
        foot + Vec3::Y * 1.54,
        Vec3::splat(0.16),
    );
    shapes.lamps.push(foot + Vec3::Y * 2.4);
}

/// Posts, and a window between every other two, on the faces of a wall that can be seen.
fn timber(shapes: &mut Shapes, foot: Vec3, height: f32, grid: &Grid, cell: Cell) {
    for outward in open_faces(grid, cell) {
        let (face, along) = (foot + outward * 0.5, outward.zyx().abs());
        let size = |width: f32, height: f32, depth: f32| {
            along * width + Vec3::Y * height + outward.abs() * depth
        };
        shapes.block(WOOD, face, size(1.0, 0.12, 0.06));
        if (cell.x + cell.y).is_multiple_of(2) {
            for end in [-0.46, 0.46] {
                shapes.block(WOOD, face + along * end, size(0.1, height - 0.01, 0.08));
            }
        } else {
            let sill = face + Vec3::Y * (height - 0.6);
            shapes.block(WOOD, sill, size(0.52, 0.44, 0.05));
            shapes.block(
                Paint(Glow, 0xf2cf87),
                sill + Vec3::Y * 0.06,
                size(0.38, 0.32, 0.07),
            );
        }
    }
}

fn brazier(shapes: &mut Shapes, foot: Vec3) {
    shapes.turned(
        Paint(Plain, 0x2c2830),
        foot,
        0.0,
        &[(0.0, 0.14), (0.25, 0.34), (0.2, 0.0)],
    );
    shapes.turned(
        Paint(Glow, 0xff8a2b),
        foot,
        0.0,
        &[(0.2, 0.2), (0.36, 0.24), (0.5, 0.14)],
    );
    shapes.turned(Paint(Glow, 0xffd66b), foot, 0.0, &[(0.5, 0.14), (0.8, 0.0)]);
    shapes.lamps.push(foot + Vec3::Y * 1.6);
}

fn open_faces(grid: &Grid, cell: Cell) -> impl Iterator<Item = Vec3> {
    let is_open = move |&(dx, dy): &(i32, i32)| {
        let beside = cell.offset(dx, dy).and_then(|beside| grid.terrain(beside));
        beside.is_some_and(|terrain| !matches!(terrain, Terrain::WALL | Terrain::DOOR))
    };
    [(-1, 0), (1, 0), (0, -1), (0, 1)]
        .into_iter()
        .filter(is_open)
        .map(|(dx, dy)| vec3(dx as f32, 0.0, dy as f32))
}

fn stairs(shapes: &mut Shapes, foot: Vec3) {
    for step in [0.0, 1.0, 2.0, 3.0] {
        let foot = foot + Vec3::Z * (0.36 - 0.24 * step);
        shapes.block(
            Paint(Plain, 0xa9794a),
            foot,
            vec3(0.9, 0.12 + 0.12 * step, 0.24),
        );
    }
}

fn portal(shapes: &mut Shapes, foot: Vec3) {
    shapes.lamps.push(foot + Vec3::Y * 2.4);
    shapes.turned(
        Paint(Glow, 0x8a5cff),
        foot,
        0.0,
        &[(0.01, 0.95), (0.04, 0.7)],
    );
    shapes.turned(
        Paint(Glow, 0xd5c4ff),
        foot,
        0.0,
        &[(0.04, 0.7), (0.05, 0.0)],
    );
    for side in [-0.9, 0.9] {
        let foot = foot + Vec3::X * side;
        shapes.block(Paint(Masonry, 0x77718a), foot, vec3(0.3, 1.5, 0.3));
        shapes.turned(
            Paint(Glow, 0xb79cff),
            foot,
            0.0,
            &[(1.55, 0.02), (1.75, 0.16), (2.05, 0.0)],
        );
    }
}
