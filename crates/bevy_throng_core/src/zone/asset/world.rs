//! An LDtk project or a Tiled world as a zone for each level.

use crate::{
    action::Orders,
    assets::{Fresh, Resumed},
    zone::{MapEdit, Zone, Zones},
};
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::{Vec2, vec2};
use bevy_reflect::{Reflect, TypePath};
use bevy_transform::prelude::Transform;
use std::collections::HashMap;
use throng_maps::{MapFile, MapWorld};
use throng_nav::{Cell, Spot};

/// Every level of an LDtk project or a Tiled world, or the one map of any other file. Its load
/// settings are [`MapSettings`](throng_maps::MapSettings), and its warnings are logged.
#[derive(Asset, TypePath, Clone, Debug)]
#[type_path = "bevy_throng::zone::asset::world"]
pub struct MapWorldAsset(pub MapWorld);

/// Spawns a child [`Zone`] for each level, placed as in the editor, and joins those that touch
/// with portals. When the file changes, a level that keeps its name keeps its zone.
///
/// A load gives the saved zones back to the entity that has this for the same file, or to a new one.
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_throng::zone::asset::world"]
#[reflect(Component)]
#[require(Transform, Levels)]
pub struct ZoneWorld {
    /// The file.
    pub handle: Handle<MapWorldAsset>,
    pub(super) is_flat: bool,
}

impl ZoneWorld {
    /// For 3D: the levels lie on the XZ plane, with one unit for a cell.
    pub fn new(handle: Handle<MapWorldAsset>) -> Self {
        let is_flat = false;
        Self { handle, is_flat }
    }

    /// For 2D: the levels lie on the XY plane, and the editor's pixel `x, y` is at `x, -y`.
    pub fn flat(handle: Handle<MapWorldAsset>) -> Self {
        let is_flat = true;
        Self { handle, is_flat }
    }

    fn place(&self, map: &MapFile) -> Transform {
        let corner = vec2(map.pixel_origin.0 as f32, map.pixel_origin.1 as f32);
        let cell = vec2(map.cell_pixels.0 as f32, map.cell_pixels.1 as f32).max(Vec2::ONE);
        let height = map.depth as f32 * Zone::default().level_height;
        match self.is_flat {
            true => Transform::from_xyz(corner.x, -corner.y, 0.0).with_scale(cell.extend(1.0)),
            false => Transform::from_xyz(corner.x / cell.x, height, corner.y / cell.y),
        }
    }
}

/// On each zone of a [`ZoneWorld`] once it has its grid: its index in [`MapWorld::maps`], where
/// its name and its markers are.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::zone::asset::world"]
#[reflect(Component)]
pub struct ZoneLevel(pub usize);

#[derive(Component, Default)]
pub(super) struct Levels {
    /// By the names of the world and of the level, in the order of the file.
    pub(super) zones: Vec<((String, String), Entity)>,
    pub(super) entrances: Vec<(Entity, Cell)>,
    /// A new zone takes orders only from the next tick on.
    pub(super) awaits_grids: bool,
}

pub(super) fn apply_worlds(
    mut loaded: ResMut<Fresh<MapWorldAsset>>,
    (assets, zones): (Res<Assets<MapWorldAsset>>, Res<Zones>),
    mut worlds: Query<(
        Entity,
        Ref<ZoneWorld>,
        &mut Levels,
        Option<&Resumed<MapWorldAsset>>,
    )>,
    (mut orders, mut commands): (Orders, Commands),
) {
    let loaded = loaded.take();
    for (parent, source, mut levels, resumed) in &mut worlds {
        let Some(MapWorldAsset(world)) = assets.get(&source.handle) else {
            continue;
        };
        if loaded.is_due(source.handle.id(), source.is_changed(), resumed) {
            levels.spawn(world, (parent, &source), &mut commands);
        } else if levels.awaits_grids {
            levels.fill(world, &zones, &mut orders, &mut commands);
        }
    }
}

impl Levels {
    fn spawn(
        &mut self,
        world: &MapWorld,
        (parent, source): (Entity, &ZoneWorld),
        commands: &mut Commands,
    ) {
        let mut old: HashMap<_, _> = self.zones.iter().cloned().collect();
        let before = std::mem::take(&mut self.zones);
        for map in &world.maps {
            let key = (map.world.clone(), map.name.clone());
            let kept = old
                .remove(&key)
                .filter(|&zone| commands.get_entity(zone).is_ok());
            let zone = kept.unwrap_or_else(|| {
                let parts = (
                    Zone::default(),
                    Name::new(map.name.clone()),
                    ChildOf(parent),
                );
                commands.spawn(parts).id()
            });
            commands.entity(zone).try_insert(source.place(map));
            self.zones.push((key, zone));
        }
        for (_, zone) in before {
            if self.zones.iter().all(|&(_, kept)| kept != zone)
                && let Ok(mut gone) = commands.get_entity(zone)
            {
                gone.try_despawn();
            }
        }
        self.awaits_grids = true;
    }

    fn fill(
        &mut self,
        world: &MapWorld,
        zones: &Zones,
        orders: &mut Orders,
        commands: &mut Commands,
    ) {
        self.awaits_grids = false;
        let is_there = |&zone: &Entity| zones.map(zone).is_some();
        for (zone, entrance) in self.entrances.drain(..).filter(|(zone, _)| is_there(zone)) {
            orders.edit(zone, MapEdit::ClosePortal(entrance));
        }
        let zone_of = |index: usize| self.zones.get(index).map(|level| level.1).filter(is_there);
        for (index, map) in world.maps.iter().enumerate() {
            if let Some(zone) = zone_of(index) {
                orders.edit(zone, MapEdit::Replace(Box::new(map.grid.clone())));
                commands.entity(zone).try_insert(ZoneLevel(index));
            }
        }
        let place = |spot: Spot| Some((zone_of(spot.map.0.into())?, spot.cell));
        for &(from, to) in &world.crossings {
            if let Some(((from, entrance), (zone, exit))) = place(from).zip(place(to)) {
                orders.edit(
                    from,
                    MapEdit::OpenPortal {
                        entrance,
                        zone,
                        exit,
                    },
                );
                self.entrances.push((from, entrance));
            }
        }
    }
}
