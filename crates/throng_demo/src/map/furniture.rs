//! The looks of places. They are merged into the chunks, so a large village has few entities.

use super::{
    CHUNK, ChunkId, Chunks,
    shapes::{Paint, Shapes},
    surface::{Surface::Plain, noise},
};
use bevy::{platform::collections::HashMap, prelude::*};
use bevy_throng::{prelude::*, zone::floor_center};

const WOOD: Paint = Paint(Plain, 0x8a5e3a);
const DARK_WOOD: Paint = Paint(Plain, 0x5f4029);
const LINEN: Paint = Paint(Plain, 0xf1ead8);
const DYES: [u32; 4] = [0xc8483e, 0x3d7fbf, 0xe0a53a, 0x4c9a68];

/// The places of each zone, by chunk.
#[derive(Resource, Default)]
pub(super) struct Furnishing(HashMap<(Entity, ChunkId), Vec<Entity>>);

impl Furnishing {
    pub(super) fn of(&self, zone: Entity, chunk: ChunkId) -> &[Entity] {
        self.0.get(&(zone, chunk)).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn plugin(app: &mut App) {
    let mut furnishing = Furnishing::default();
    // The first scene is older than the observers.
    for (entity, place) in app
        .world_mut()
        .query::<(Entity, &Place)>()
        .iter(app.world())
    {
        furnishing
            .0
            .entry((place.zone, chunk_of(place.cell)))
            .or_default()
            .push(entity);
    }
    app.insert_resource(furnishing)
        .add_observer(refile::<Insert, true>)
        .add_observer(refile::<Discard, false>);
}

fn chunk_of(cell: Cell) -> ChunkId {
    (cell.level, cell.y / CHUNK, cell.x / CHUNK)
}

fn refile<E: EntityEvent, const IS_BUILT: bool>(
    change: On<E, Place>,
    places: Query<&Place>,
    (mut furnishing, mut chunks): (ResMut<Furnishing>, ResMut<Chunks>),
) {
    let entity = change.event().event_target();
    let Ok(Place { zone, cell, .. }) = places.get(entity).copied() else {
        return;
    };
    let chunk = chunk_of(cell);
    let here = furnishing.0.entry((zone, chunk)).or_default();
    here.retain(|&other| other != entity);
    here.extend(IS_BUILT.then_some(entity));
    if here.is_empty() {
        furnishing.0.remove(&(zone, chunk));
    }
    if chunks.zones.contains(&zone) {
        chunks.stale.insert((zone, chunk));
    }
}

/// Agents stand in the middle of a place's cell, so what is tall keeps to its edge.
pub(super) fn add(shapes: &mut Shapes, place: &Place, grid: &Grid, level_height: f32) {
    let foot = floor_center(Some(grid), place.cell, level_height);
    let dye = Paint(
        Plain,
        DYES[(noise(place.cell.x.into(), place.cell.y.into()) * 3.99) as usize],
    );
    let mut block = |paint, at: [f32; 3], size: [f32; 3]| {
        shapes.block(paint, foot + Vec3::from(at), size.into())
    };
    match place.kind.name() {
        "bed" => {
            block(WOOD, [0.0, 0.0, 0.0], [0.9, 0.07, 1.4]);
            block(dye, [0.0, 0.07, 0.18], [0.82, 0.05, 0.98]);
            block(LINEN, [0.0, 0.07, -0.48], [0.7, 0.08, 0.32]);
            block(DARK_WOOD, [0.0, 0.0, -0.72], [0.94, 0.42, 0.08]);
        }
        "seat" => {
            block(DARK_WOOD, [0.0, 0.0, 0.0], [0.36, 0.2, 0.36]);
            block(DARK_WOOD, [0.6, 0.0, -0.5], [0.14, 0.42, 0.14]);
            block(WOOD, [0.6, 0.42, -0.5], [0.7, 0.06, 0.7]);
            block(LINEN, [0.5, 0.48, -0.45], [0.1, 0.14, 0.1]);
        }
        "stall" => {
            block(WOOD, [0.0, 0.0, -0.4], [1.6, 0.5, 0.5]);
            for (x, goods) in [(-0.5, 0xd9503a), (0.0, 0xe8c04a), (0.5, 0x7cb04a)] {
                block(Paint(Plain, goods), [x, 0.5, -0.36], [0.36, 0.12, 0.32]);
            }
            for x in [-0.8, 0.8] {
                block(DARK_WOOD, [x, 0.0, -0.62], [0.08, 1.54, 0.08]);
            }
            for (stripe, paint) in (0..6u8).zip([dye, LINEN].into_iter().cycle()) {
                let left = f32::from(stripe) * 0.3 - 0.9;
                let corners = [
                    (0.0, 1.65, -0.8),
                    (0.0, 1.35, 0.15),
                    (0.3, 1.35, 0.15),
                    (0.3, 1.65, -0.8),
                ];
                shapes.face(paint, &corners.map(|(x, y, z)| foot + vec3(left + x, y, z)));
            }
        }
        "workbench" if grid.terrain(place.cell) == Some(Terrain::MUD) => {
            for (x, z) in [-0.9, -0.3, 0.3, 0.9]
                .into_iter()
                .flat_map(|x| [(x, -0.7), (x, 0.7)])
            {
                let rings = [(-0.03, 0.06), (0.3, 0.22), (0.55, 0.0)];
                shapes.turned(Paint(Plain, 0xd8bc52), foot + vec3(x, 0.0, z), x, &rings);
            }
        }
        "workbench" => {
            block(DARK_WOOD, [0.0, 0.0, 0.0], [0.7, 0.38, 0.4]);
            block(WOOD, [0.0, 0.38, 0.0], [0.95, 0.08, 0.6]);
            block(Paint(Plain, 0x7d8794), [0.2, 0.46, 0.0], [0.3, 0.14, 0.16]);
        }
        _ => block(DARK_WOOD, [0.2, 0.0, 0.0], [0.5, 0.3, 0.6]),
    }
}
