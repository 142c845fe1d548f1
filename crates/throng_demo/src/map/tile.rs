//! How each kind of terrain looks.

use super::{
    shapes::Paint,
    surface::Surface::{Masonry, Paving, Plain, Soil},
};
use bevy_throng::prelude::*;
use throng_scenes::Rules;

/// Walls are low, so that those behind them can be seen.
pub(super) const WALL_HEIGHT: f32 = 1.0;

pub(super) const RAMPART_HEIGHT: f32 = 0.8;
pub(super) const STONE: Paint = Paint(Masonry, 0xdcd8d0);

/// The colours that differ between scenes.
#[derive(Clone, Copy)]
pub(super) struct Palette {
    ground: Paint,
    floor: Paint,
    wall: Paint,
    coping: Paint,
    pub(super) trim: Trim,
}

/// What adorns a wall.
#[derive(Clone, Copy)]
pub(super) enum Trim {
    None,
    Timber,
    Braziers,
}

impl Palette {
    pub(super) fn of(rules: Rules) -> Self {
        match rules {
            Rules::Dungeon => Self {
                ground: Paint(Paving, 0x5f5a5c),
                floor: Paint(Paving, 0x625c60),
                wall: Paint(Masonry, 0x8a8494),
                coping: Paint(Paving, 0x7d7686),
                trim: Trim::Braziers,
            },
            Rules::Village | Rules::Hills => Self {
                ground: Paint(Soil, 0x7fae5a),
                floor: Paint(Paving, 0xc79a68),
                wall: Paint(Soil, 0xfff0d2),
                coping: Paint(Masonry, 0xb5583c),
                trim: Trim::Timber,
            },
            Rules::Siege => Self {
                floor: Paint(Paving, 0xc9b795),
                ..Self::of(Rules::Village)
            },
            Rules::Colony => Self {
                wall: Paint(Masonry, 0xd6d0c4),
                coping: Paint(Paving, 0xb5583c),
                trim: Trim::None,
                ..Self::of(Rules::Village)
            },
            Rules::Wander => Self {
                ground: Paint(Soil, 0x7fae5a),
                floor: Paint(Paving, 0xd9ccb0),
                wall: Paint(Masonry, 0xd8c3a0),
                coping: Paint(Paving, 0xb9694b),
                trim: Trim::None,
            },
        }
    }
}

/// A column of the map. Equal neighbours are merged.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tile {
    /// Above its level.
    pub(super) height: f32,
    pub(super) top: Paint,
    pub(super) side: Paint,
}

/// `None` for empty air, and off the map.
pub(super) fn tile(grid: &Grid, cell: Cell, palette: Palette, level_height: f32) -> Option<Tile> {
    let earth = Paint(Soil, 0x86694a);
    let flat = |height, top| Tile {
        height,
        top,
        side: earth,
    };
    let wall = |height| Tile {
        height,
        top: palette.coping,
        side: palette.wall,
    };
    Some(match grid.terrain(cell)? {
        Terrain::VOID => return None,
        Terrain::WALL if bears_a_floor(grid, cell) => wall(level_height - 0.02),
        Terrain::WALL => wall(WALL_HEIGHT),
        Terrain::TREE if is_deep_in_forest(grid, cell) => {
            let canopy = Paint(Soil, 0x35683c);
            Tile {
                height: 1.1,
                top: canopy,
                side: canopy,
            }
        }
        Terrain::GROUND | Terrain::TREE => flat(0.0, palette.ground),
        Terrain::FLOOR | Terrain::DOOR | Terrain::STAIRS => flat(0.0, palette.floor),
        Terrain::ROAD => flat(0.0, Paint(Masonry, 0xc9b795)),
        Terrain::MUD => flat(-0.03, Paint(Soil, 0x8f6f4a)),
        Terrain::SHALLOWS => flat(-0.08, Paint(Soil, 0x86c5c9)),
        Terrain::WATER => flat(-0.2, Paint(Soil, 0x4695c8)),
        Terrain::CHASM => flat(-1.6, Paint(Plain, 0x07060a)),
        _ if is_rampart(grid, cell) => Tile {
            height: RAMPART_HEIGHT,
            top: STONE,
            side: STONE,
        },
        _ if is_rock(grid, cell) => flat(0.0, Paint(Soil, 0x8d8a7c)),
        _ if grid.is_open(MoveClass::WALKER, cell) => flat(0.0, Paint(Soil, 0xb5a978)),
        _ => wall(WALL_HEIGHT / 2.0),
    })
}

pub(super) fn is_rock(grid: &Grid, cell: Cell) -> bool {
    grid.terrain(cell)
        .and_then(|terrain| grid.table().terrain_name(terrain))
        == Some("rock")
}

pub(super) fn is_rampart(grid: &Grid, cell: Cell) -> bool {
    grid.terrain(cell)
        .and_then(|terrain| grid.table().terrain_name(terrain))
        == Some("rampart")
}

fn bears_a_floor(grid: &Grid, cell: Cell) -> bool {
    grid.terrain(cell.on_level(cell.level + 1))
        .is_some_and(|above| above != Terrain::VOID)
}

/// Where no trunk can be seen, one canopy stands for all the trees.
pub(super) fn is_deep_in_forest(grid: &Grid, cell: Cell) -> bool {
    let hides = |terrain| terrain == Terrain::TREE || terrain == Terrain::WALL;
    Area::around(cell, 1)
        .cells()
        .all(|near| grid.terrain(near).is_none_or(hides))
}
