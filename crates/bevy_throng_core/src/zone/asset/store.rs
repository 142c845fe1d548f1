//! What a save needs to read its maps again as they were read: their load settings, and which
//! zones are the levels of which world.

use super::{
    MapAsset, ZoneLevel, ZoneMap, ZoneWorld,
    record_v1::{Record, SavedLevel, SavedWorld},
    world::Levels,
};
use crate::{
    assets::Resumed,
    state::{Apply, Capture, Incoming, LoadError, Restore, Store, StoreCopy},
    tick::parallel::lock,
    zone::{
        Zone,
        layout::{placing_of, transform_of},
    },
};
use bevy_asset::{AssetPath, prelude::*};
use bevy_ecs::prelude::*;
use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
};
use throng_maps::MapSettings;

/// The settings that each path was last loaded with, in RON. A handle does not tell them.
#[derive(Resource, Clone, Default)]
pub(super) struct LoadSettings(Arc<Mutex<HashMap<String, String>>>);

impl LoadSettings {
    pub(super) fn note(&self, path: &AssetPath, settings: &MapSettings) {
        let mut all = lock(&self.0);
        match ron::to_string(settings) {
            Ok(text) if *settings != MapSettings::default() => all.insert(path.to_string(), text),
            _ => all.remove(&path.to_string()),
        };
    }

    fn of(world: &World, path: &str) -> Option<String> {
        lock(&world.get_resource::<Self>()?.0).get(path).cloned()
    }
}

pub(super) struct SourceStore;

impl Store for SourceStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED: bool = false;
    type Record = Record;

    fn name() -> String {
        "map_sources".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let world = capture.world;
        let paths = capture.rows(|_, _, map: &ZoneMap| map.0.path().map(AssetPath::to_string));
        let paths = paths.into_iter().filter_map(|(_, path)| path);
        let settings =
            paths.filter_map(|path| Some((path.clone(), LoadSettings::of(world, &path)?)));
        let map_settings = Vec::from_iter(settings.collect::<BTreeMap<_, _>>());

        let (mut parents, mut worlds) = (Vec::new(), Vec::new());
        for (_, parent) in capture.rows(|_, zone, _: &Zone| world.get(zone).map(ChildOf::parent)) {
            let parent = parent.filter(|&it| world.get::<ZoneWorld>(it).is_some());
            if let Some(parent) = parent.filter(|parent| !parents.contains(parent)) {
                parents.push(parent);
                worlds.extend(capture_world(capture, parent));
            }
        }
        Record {
            map_settings,
            worlds,
        }
    }

    /// A zone that comes back is a level of its world again.
    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        let world = capture.world;
        let levels = capture
            .rows(|_, zone, &ZoneLevel(index)| (zone, index, world.get(zone).map(ChildOf::parent)));
        capture.notes.components.clear();
        Some(StoreCopy::new(0, move |restore| {
            for &(_, (old, index, parent)) in &levels {
                let new = restore.successor(old);
                if let Some(parent) = parent.filter(|_| new != old) {
                    restore
                        .finally(move |restore| rejoin(restore.world, parent, [old, new], index));
                }
            }
        }))
    }

    fn prepare(record: Record, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(move |restore| {
            let maps = record.map_settings.iter();
            let maps =
                maps.filter_map(|(path, settings)| load(restore.world, path, Some(settings)));
            // Before the zones ask for them, since the first load of a path has the say.
            let maps: Vec<Handle<MapAsset>> = maps.collect();
            restore.finally(move |restore| {
                drop(maps);
                // One zone that is added to another world is no level there.
                let (mut taken, is_whole) = (Vec::new(), restore.is_whole());
                for saved in record.worlds.into_iter().filter(|_| is_whole) {
                    taken.extend(restore_world(restore, saved, &taken));
                }
            });
        }))
    }
}

fn rejoin(world: &mut World, parent: Entity, [old, new]: [Entity; 2], index: usize) {
    let Some(levels) = world.get_mut::<Levels>(parent).map(Mut::into_inner) else {
        return;
    };
    let named = levels.zones.iter_mut().map(|level| &mut level.1);
    let all = named.chain(levels.entrances.iter_mut().map(|entrance| &mut entrance.0));
    all.filter(|zone| **zone == old)
        .for_each(|zone| *zone = new);
    if let Ok(mut zone) = world.get_entity_mut(new) {
        zone.insert((ZoneLevel(index), ChildOf(parent)));
    }
}

fn capture_world(capture: &Capture, parent: Entity) -> Option<SavedWorld> {
    let world = capture.world;
    let (source, levels) = (
        world.get::<ZoneWorld>(parent)?,
        world.get::<Levels>(parent)?,
    );
    let path = source.handle.path()?.to_string();
    let (translation, rotation, scale) = placing_of(world.get(parent)?);
    let zones = levels.zones.iter().filter_map(|((in_world, name), zone)| {
        Some(SavedLevel {
            zone: capture.member(*zone)?,
            world: in_world.clone(),
            name: name.clone(),
            index: world.get::<ZoneLevel>(*zone).map(|level| level.0 as u32),
        })
    });
    let entrances = levels.entrances.iter();
    let entrances = entrances.filter_map(|&(zone, cell)| Some((capture.member(zone)?, cell)));
    Some(SavedWorld {
        settings: LoadSettings::of(world, &path),
        path,
        is_flat: source.is_flat,
        translation,
        rotation,
        scale,
        awaits_grids: levels.awaits_grids,
        levels: zones.collect(),
        entrances: entrances.collect(),
    })
}

/// Gives the zones back to the game's own entity for that file, or to a new one, and returns it.
fn restore_world(restore: &mut Restore, saved: SavedWorld, taken: &[Entity]) -> Option<Entity> {
    let handle = load(restore.world, &saved.path, saved.settings.as_ref())?;
    let mut present = restore.world.query::<(Entity, &ZoneWorld)>();
    let present = present.iter(restore.world);
    let present = present.filter(|(entity, it)| it.handle == handle && !taken.contains(entity));
    let present = present.map(|(entity, _)| entity).min();
    let parent = present.unwrap_or_else(|| restore.world.spawn_empty().id());

    let entrances = saved.entrances.iter();
    let mut levels = Levels {
        zones: Vec::new(),
        entrances: entrances
            .map(|&(zone, cell)| (restore.entity(zone), cell))
            .collect(),
        awaits_grids: saved.awaits_grids,
    };
    for level in saved.levels {
        let zone = restore.world.get_entity_mut(restore.entity(level.zone));
        if let Some(mut zone) = zone.ok().filter(EntityWorldMut::contains::<Zone>) {
            zone.insert((Name::new(level.name.clone()), ChildOf(parent)));
            if let Some(index) = level.index {
                zone.insert(ZoneLevel(index as usize));
            }
            levels.zones.push(((level.world, level.name), zone.id()));
        }
    }
    let place = transform_of((saved.translation, saved.rotation, saved.scale));
    let (resumed, is_flat) = (Resumed(handle.id()), saved.is_flat);
    let parts = (ZoneWorld { handle, is_flat }, levels, resumed, place);
    Some(restore.world.entity_mut(parent).insert(parts).id())
}

/// What the file's `.meta` says now holds over what was saved.
fn load<A: Asset>(world: &World, path: &str, settings: Option<&String>) -> Option<Handle<A>> {
    let (server, known) = (
        world.get_resource::<AssetServer>()?,
        world.get_resource::<LoadSettings>()?,
    );
    let path = AssetPath::try_parse(path).ok()?.into_owned();
    let saved = settings.and_then(|text| ron::from_str(text).ok());
    let saved: MapSettings = saved.unwrap_or_default();
    if server.get_path_ids(&path).is_empty() {
        known.note(&path, &saved);
    }
    let settle = move |all: &mut MapSettings| {
        let of_meta = std::mem::replace(all, saved.clone());
        all.extend(of_meta);
    };
    Some(server.load_builder().with_settings(settle).load(path))
}
