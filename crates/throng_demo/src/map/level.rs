//! The looks of a map with heights: the meshes that it was baked from, or else its own cells.

use super::{
    shapes::{Paint, Shapes},
    surface::Surface::{Masonry, Paving, Plain, Soil},
};
use bevy::prelude::*;
use bevy_throng::{
    nav::{Footing, Heights, formats::LevelMesh},
    prelude::*,
};
use std::collections::BTreeMap;

const GRASS: Paint = Paint(Soil, 0x8dbb5e);
const STONE: Paint = Paint(Masonry, 0xb3ab9c);
/// Those of the hill town.
const MATERIALS: [(&str, Paint); 13] = [
    ("grass", GRASS),
    ("sand", Paint(Soil, 0xdccb97)),
    ("gravel", Paint(Soil, 0x9a9184)),
    ("rock", Paint(Soil, 0x7d7871)),
    ("stone", STONE),
    ("paving", Paint(Paving, 0xd6cdbb)),
    ("boards", Paint(Plain, 0xb98f5e)),
    ("timber", Paint(Plain, 0x5f4029)),
    ("plaster", Paint(Plain, 0xf1e8d4)),
    ("ochre", Paint(Plain, 0xe8c88e)),
    ("tiles", Paint(Masonry, 0xd0654a)),
    ("slate", Paint(Masonry, 0x78839a)),
    ("leaves", Paint(Plain, 0x3f7f48)),
];

fn paint_of(terrain: Terrain) -> Option<Paint> {
    match terrain {
        Terrain::ROAD => Some(Paint(Paving, 0xcdbd9c)),
        Terrain::MUD => Some(Paint(Soil, 0x8a6844)),
        Terrain::WATER => Some(Paint(Plain, 0x4f93c4)),
        Terrain::SHALLOWS => Some(Paint(Plain, 0x86c3d6)),
        _ => None,
    }
}

/// By level. What lies over a floor belongs to the level above that, and is hidden with it.
pub(super) fn of_meshes(meshes: &[LevelMesh], heights: &Heights) -> BTreeMap<u16, Shapes> {
    let (mut levels, space) = (BTreeMap::<_, Shapes>::new(), heights.space());
    let body = f32::from(space.agent_height) / Footing::PER_CELL as f32;
    for mesh in meshes {
        let named = MATERIALS
            .iter()
            .find(|(name, _)| mesh.names.iter().any(|own| own == name));
        let paint = paint_of(mesh.terrain).or(named.map(|&(_, paint)| paint));
        for face in &mesh.triangles {
            let corner = |index: u32| {
                Some(Vec3::from(
                    space.to_zone(*mesh.positions.get(index as usize)?),
                ))
            };
            let [Some(a), Some(b), Some(c)] = face.map(corner) else {
                continue;
            };
            let is_level = (b - a).cross(c - a).normalize_or_zero().y > 0.7;
            let paint = paint.unwrap_or(if is_level {
                Paint(Paving, 0xc9cbb4)
            } else {
                STONE
            });
            let middle = (a + b + c) / 3.0;
            let column = Cell::new(middle.x as u16, middle.z as u16);
            let floors = (0..heights.size().levels()).map(|level| column.on_level(level));
            let mut under = floors.filter(|&cell| {
                heights.footing(cell).is_floor() && heights.center(cell)[1] + body < middle.y
            });
            let shapes = levels
                .entry(under.next_back().map_or(0, |cell| cell.level + 1))
                .or_default();
            shapes.face(paint, &[a, b, c]);
            if mesh.is_two_sided {
                shapes.face(paint, &[c, b, a]);
            }
        }
    }
    levels
}

/// What has been painted on an area's floors; and with `is_bare`, the surfaces themselves.
pub(super) fn add_cells(
    shapes: &mut Shapes,
    (grid, heights): (&Grid, &Heights),
    area: Area,
    is_bare: bool,
) {
    for cell in area
        .cells()
        .filter(|&cell| heights.footing(cell).is_surface())
    {
        let (foot, is_floor) = (
            Vec3::from(heights.center(cell)),
            heights.footing(cell).is_floor(),
        );
        let terrain = grid.terrain(cell).unwrap_or_default();
        if is_floor && terrain == Terrain::WALL {
            shapes.block(STONE, foot - Vec3::Y, vec3(1.0, 2.6, 1.0));
        } else if is_floor && (is_bare || terrain == Terrain::MUD) {
            let corners = [(-1.0, -1.0), (-1.0, 1.0), (1.0, 1.0), (1.0, -1.0)].map(|(dx, dz)| {
                let outward = vec3(dx, 0.0, dz);
                let height = heights.ground((foot + outward * 0.499).into());
                (foot + outward * 0.5).with_y(height.unwrap_or(foot.y) + 0.03)
            });
            shapes.face(paint_of(terrain).unwrap_or(GRASS), &corners);
        } else if is_bare {
            let depth = f32::from(heights.space().agent_height) / Footing::PER_CELL as f32;
            shapes.block(STONE, foot - Vec3::Y * depth, vec3(1.0, depth, 1.0));
        }
    }
}
