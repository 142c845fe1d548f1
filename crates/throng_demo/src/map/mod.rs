//! The shown zones' maps, as a few merged meshes for each chunk.

mod chunk;
mod colony;
mod fog;
mod fortifications;
mod furniture;
mod goods;
mod level;
pub(crate) mod outline;
mod shapes;
mod surface;
mod tile;

use crate::{FrameSystems, light::Lamp, stage::Stage};
use bevy::{platform::time::Instant, prelude::*};
use bevy_throng::prelude::*;
use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};
use surface::Surfaces;
use throng_scenes::{ActiveScene, Plot, Rules, level_meshes};
use tile::Palette;

const CHUNK: u16 = 64;
/// A large map appears over several frames, and does not freeze one.
const TIME_PER_FRAME: Duration = Duration::from_millis(25);

/// A chunk's level, row and column.
type ChunkId = (u16, u16, u16);

#[derive(Resource, Default)]
pub(crate) struct Chunks {
    zones: Vec<Entity>,
    built: BTreeMap<(Entity, ChunkId), Entity>,
    stale: BTreeSet<(Entity, ChunkId)>,
    /// Whether the meshes that the map was baked from are drawn. `None` until they have been looked for.
    has_meshes: Option<bool>,
}

/// Scenery that is hidden while a lower level is shown.
#[derive(Component)]
#[require(Transform, Visibility)]
pub(crate) struct OnLevel(pub(crate) u16);

impl Chunks {
    pub(crate) fn are_built(&self) -> bool {
        !self.zones.is_empty() && self.stale.is_empty()
    }

    /// A cell's look depends on its neighbours, and on the cells above and below it.
    fn mark(&mut self, zone: Entity, grid: &Grid, area: Area) {
        let size = grid.size();
        let span = |low: u16, high: u16, side: u16| {
            low.saturating_sub(1) / CHUNK..=high.saturating_add(1).min(side - 1) / CHUNK
        };
        for level in area.min.level.saturating_sub(1)..size.levels().min(area.min.level + 2) {
            for row in span(area.min.y, area.max.y, size.height()) {
                let columns = span(area.min.x, area.max.x, size.width());
                self.stale
                    .extend(columns.map(|column| (zone, (level, row, column))));
            }
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.declare_rebuilt::<(OnLevel, Lamp)>()
        .init_resource::<Chunks>()
        .init_resource::<Surfaces>()
        .add_plugins((
            fog::plugin,
            fortifications::plugin,
            furniture::plugin,
            colony::plugin,
        ))
        .add_systems(
            Update,
            (find_stale, show_meshes, build, hide_upper_levels)
                .chain()
                .in_set(FrameSystems::Scenery),
        );
}

fn find_stale(
    mut commands: Commands,
    mut chunks: ResMut<Chunks>,
    mut changes: MessageReader<MapChanged>,
    (stage, zones): (Res<Stage>, Res<Zones>),
) {
    let edits: Vec<_> = changes
        .read()
        .filter(|change| stage.shown.contains(&change.zone))
        .collect();
    let is_new = chunks.zones != stage.shown || edits.iter().any(|edit| edit.area.is_none());
    if is_new {
        let old = std::mem::replace(
            &mut *chunks,
            Chunks {
                zones: stage.shown.clone(),
                ..default()
            },
        );
        old.built
            .into_values()
            .for_each(|chunk| commands.entity(chunk).try_despawn());
    }
    for (zone, grid) in (stage.shown.iter()).filter_map(|&zone| Some((zone, zones.grid(zone)?))) {
        let edits = edits.iter().filter(|edit| edit.zone == zone);
        let levels = (0..grid.size().levels()).filter(|_| is_new);
        let areas = levels
            .map(|level| grid.size().area(level))
            .chain(edits.filter_map(|edit| edit.area));
        areas.for_each(|area| chunks.mark(zone, grid, area));
    }
}

fn show_meshes(
    mut commands: Commands,
    (mut chunks, mut meshes): (ResMut<Chunks>, ResMut<Assets<Mesh>>),
    (zones, scene, surfaces): (Res<Zones>, Option<Res<ActiveScene>>, Res<Surfaces>),
) {
    let baked = chunks
        .zones
        .first()
        .and_then(|&zone| Some((zone, zones.grid(zone)?.heights()?)));
    let Some((zone, heights)) = baked.filter(|_| chunks.has_meshes.is_none()) else {
        return;
    };
    let source = scene.and_then(|scene| level_meshes(&scene.config));
    chunks.has_meshes = Some(source.is_some());
    for (level, shapes) in level::of_meshes(&source.unwrap_or_default(), heights) {
        let shown_with = OnLevel(level.min(heights.size().levels() - 1));
        let whole = commands.spawn((shown_with, ChildOf(zone))).id();
        for (surface, mesh) in shapes.into_meshes() {
            commands.spawn((
                Mesh3d(meshes.add(mesh)),
                surfaces.material(surface),
                ChildOf(whole),
            ));
        }
        chunks
            .built
            .insert((zone, (level, u16::MAX, u16::MAX)), whole);
    }
}

fn build(
    mut commands: Commands,
    (mut chunks, mut meshes): (ResMut<Chunks>, ResMut<Assets<Mesh>>),
    (zones, stage, surfaces): (Res<Zones>, Res<Stage>, Res<Surfaces>),
    (looks, positions): (Query<(&Zone, Has<Plot>)>, Query<&Position>),
    (furnishing, places): (Res<furniture::Furnishing>, Query<&Place>),
) {
    let area_of = |(level, row, column): ChunkId| {
        let corner = Cell::new(column * CHUNK, row * CHUNK).on_level(level);
        Area::new(
            corner,
            Cell::new(corner.x + CHUNK - 1, corner.y + CHUNK - 1),
        )
    };
    // The camera starts over the one whom it follows, or else the middle.
    let star = stage.star.and_then(|star| positions.get(star).ok());
    let mut queue: Vec<_> = chunks.stale.iter().copied().collect();
    queue.sort_by_cached_key(|&(zone, id)| {
        let size = zones.grid(zone)?.size();
        let middle = Cell::new(size.width() / 2, size.height() / 2);
        let first = star
            .filter(|at| at.zone() == zone)
            .map_or(middle, Position::cell);
        Some(area_of(id).nearest_to(first).distance(first))
    });
    let (start, palette) = (
        Instant::now(),
        Palette::of(stage.rules.unwrap_or(Rules::Wander)),
    );
    for (zone, id) in queue
        .into_iter()
        .take_while(|_| start.elapsed() < TIME_PER_FRAME)
    {
        let Some((grid, (look, is_level))) = zones.grid(zone).zip(looks.get(zone).ok()) else {
            continue;
        };
        let chunk = commands.spawn((OnLevel(id.0), ChildOf(zone))).id();
        let mut shapes = shapes::Shapes::default();
        if let Some(area) = grid.size().clip(area_of(id)) {
            match grid.heights() {
                Some(heights) => level::add_cells(
                    &mut shapes,
                    (grid, heights),
                    area,
                    chunks.has_meshes != Some(true),
                ),
                None => chunk::add(&mut shapes, grid, area, palette, look.level_height),
            }
            // Levels lie side by side, and their portals are plain steps.
            if !is_level {
                chunk::add_portals(&mut shapes, grid, area, look.level_height);
            }
        }
        for place in places.iter_many(furnishing.of(zone, id)) {
            furniture::add(&mut shapes, place, grid, look.level_height);
        }
        for &at in &shapes.lamps {
            commands.spawn((Lamp, Transform::from_translation(at), ChildOf(chunk)));
        }
        for (surface, mesh) in shapes.into_meshes() {
            commands.spawn((
                Mesh3d(meshes.add(mesh)),
                surfaces.material(surface),
                ChildOf(chunk),
            ));
        }
        chunks.stale.remove(&(zone, id));
        if let Some(old) = chunks.built.insert((zone, id), chunk) {
            commands.entity(old).try_despawn();
        }
    }
}

fn hide_upper_levels(stage: Res<Stage>, mut scenery: Query<(&OnLevel, &mut Visibility)>) {
    for (level, mut visibility) in &mut scenery {
        visibility.set_if_neq(if level.0 <= stage.level {
            Visibility::Inherited
        } else {
            Visibility::Hidden
        });
    }
}
