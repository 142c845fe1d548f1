//! Map files as Bevy assets, with hot reload.

mod world;

pub use world::{MapWorldAsset, ZoneLevel, ZoneWorld};

use super::{MapEdit, Zone, Zones};
use crate::{
    action::Orders,
    assets::{Fresh, Resumed},
    tick::{ThrongSystems, TickAppExt},
};
use bevy_app::prelude::*;
use bevy_asset::{AssetLoader, LoadContext, io::Reader, prelude::*};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::{Reflect, TypePath};
use bevy_tasks::futures::now_or_never;
use std::{
    cell::RefCell,
    collections::{BTreeSet, HashMap},
    io,
    path::{Path, PathBuf},
};
use throng_nav::formats::{FileError, MapFile, MapReader, MapSettings, OpenFile};

/// A map file in any of the [`formats`](throng_nav::formats), with its grid and its markers.
/// Its load settings are [`MapSettings`], and its warnings are logged.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct MapAsset(pub MapFile);

/// Gives a zone its grid from an asset, and again whenever the file changes. A reload replaces
/// the edits made since; one that fails leaves the zone as it is.
#[derive(Component, Clone, Debug, Reflect)]
#[reflect(Component)]
#[require(Zone)]
pub struct ZoneMap(pub Handle<MapAsset>);

impl crate::assets::AssetLink for ZoneMap {
    const NAME: &'static str = "map_files";
    type Asset = MapAsset;

    fn new(handle: Handle<MapAsset>) -> Self {
        Self(handle)
    }

    fn handle(&self) -> &Handle<MapAsset> {
        &self.0
    }

    fn is_applied(world: &World, zone: Entity) -> bool {
        world.resource::<super::Zones>().grid(zone).is_some()
    }
}

/// Loads [`MapAsset`]s and [`MapWorldAsset`]s. Does nothing in an app without Bevy's `AssetPlugin`.
#[derive(Default)]
pub struct MapAssetPlugin {
    reader: MapReader,
}

impl MapAssetPlugin {
    /// With a reader that knows the game's own terrain, letters, colours and layers.
    pub fn new(reader: MapReader) -> Self {
        Self { reader }
    }
}

impl Plugin for MapAssetPlugin {
    fn build(&self, app: &mut App) {
        crate::assets::keep_link::<ZoneMap>(app);
        if app.world().contains_resource::<AssetServer>() {
            // A `.png`, `.txt` or `.json` map is found by the type of its handle, and stays what it
            // is for everyone else.
            let maps = unclaimed(app, &["map", "MAP", "tmx", "TMX", "tmj", "TMJ"]);
            let worlds = unclaimed(app, &["ldtk", "LDTK"]);
            app.init_asset::<MapAsset>()
                .init_asset::<MapWorldAsset>()
                .register_asset_loader(MapLoader(self.reader.clone(), maps))
                .register_asset_loader(MapWorldLoader(self.reader.clone(), worlds));
            Fresh::<MapAsset>::track(app);
            Fresh::<MapWorldAsset>::track(app);
            let apply = (apply_maps, world::apply_worlds).chain();
            app.add_turn(ThrongSystems::Commands, super::TURN, apply);
        }
    }
}

fn apply_maps(
    mut loaded: ResMut<Fresh<MapAsset>>,
    maps: Res<Assets<MapAsset>>,
    zones: Query<(Entity, Ref<ZoneMap>, Option<&Resumed<MapAsset>>), Allow<Disabled>>,
    known: Res<Zones>,
    mut orders: Orders,
) {
    let loaded = loaded.take();
    for (zone, source, resumed) in &zones {
        // A zone that was spawned disabled joins later than its map may have loaded.
        let is_new = source.is_changed() || known.grid(zone).is_none();
        if known.map(zone).is_some()
            && loaded.is_due(source.0.id(), is_new, resumed)
            && let Some(MapAsset(map)) = maps.get(&source.0)
        {
            orders.edit(zone, MapEdit::Replace(Box::new(map.grid.clone())));
        }
    }
}

/// Those of these extensions that no other loader has taken. The newest loader of an extension
/// gets its untyped loads, so another crate keeps them whether it is added before or after.
fn unclaimed(app: &App, extensions: &[&'static str]) -> Vec<&'static str> {
    let server = app.world().resource::<AssetServer>();
    // There is no answer yet for a loader that has only been announced.
    let answer = |extension| now_or_never(server.get_asset_loader_with_extension(extension));
    let is_free = |extension: &&'static str| matches!(answer(*extension), Some(Err(_)));
    extensions.iter().copied().filter(is_free).collect()
}

#[derive(TypePath)]
struct MapLoader(MapReader, Vec<&'static str>);

impl AssetLoader for MapLoader {
    type Asset = MapAsset;
    type Settings = MapSettings;
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &MapSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<MapAsset, FileError> {
        let maps = self.0.clone().with_settings(settings.clone());
        let map = read(reader, context, |path, bytes, open| {
            maps.parse(path, bytes, open)
        })
        .await?;
        warn(context, map.warnings.iter().map(String::as_str));
        Ok(MapAsset(map))
    }

    fn extensions(&self) -> &[&str] {
        &self.1
    }
}

#[derive(TypePath)]
struct MapWorldLoader(MapReader, Vec<&'static str>);

impl AssetLoader for MapWorldLoader {
    type Asset = MapWorldAsset;
    type Settings = MapSettings;
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &MapSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<MapWorldAsset, FileError> {
        let maps = self.0.clone().with_settings(settings.clone());
        let world = read(reader, context, |path, bytes, open| {
            maps.parse_world(path, bytes, open)
        })
        .await?;
        warn(context, world.warnings());
        Ok(MapWorldAsset(world))
    }

    fn extensions(&self) -> &[&str] {
        &self.1
    }
}

fn warn<'a>(context: &LoadContext, warnings: impl Iterator<Item = &'a str>) {
    for warning in warnings {
        tracing::warn!("{}", FileError::new(warning).in_file(context.path().path()));
    }
}

/// The parser cannot wait for the files that a map names, so it is run again once they have come.
async fn read<T>(
    reader: &mut dyn Reader,
    context: &mut LoadContext<'_>,
    parse: impl Fn(&Path, &[u8], &OpenFile) -> Result<T, FileError>,
) -> Result<T, FileError> {
    let (path, bytes) = crate::assets::read_all(reader, context).await?;
    let mut fetched = HashMap::<PathBuf, Vec<u8>>::new();
    loop {
        let (result, missing) = {
            let missing = RefCell::new(BTreeSet::new());
            let open = |wanted: &Path| {
                fetched.get(wanted).cloned().ok_or_else(|| {
                    missing.borrow_mut().insert(wanted.to_owned());
                    io::Error::from(io::ErrorKind::NotFound)
                })
            };
            (parse(&path, &bytes, &open), missing.into_inner())
        };
        if missing.is_empty() {
            return result;
        }
        for wanted in missing {
            let failed = |error: String| FileError::new(error).in_file(&path);
            let beside = wanted.strip_prefix(path.parent().unwrap_or(Path::new("")));
            let beside = beside
                .unwrap_or(&wanted)
                .to_string_lossy()
                .replace('\\', "/");
            let asset = context.path().resolve_embed_str(&beside);
            let asset = asset.map_err(|error| failed(error.to_string()))?;
            let read = context.read_asset_bytes(asset).await;
            fetched.insert(wanted, read.map_err(|error| failed(error.to_string()))?);
        }
    }
}
