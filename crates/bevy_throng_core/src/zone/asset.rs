//! Map files as Bevy assets, with hot reload.

mod fetch;
mod record_v1;
mod store;
mod world;

pub use world::{MapWorldAsset, ZoneLevel, ZoneWorld};

use super::{MapEdit, Zone, Zones};
use crate::{
    action::Orders,
    assets::{Fresh, Resumed},
    state::StoreAppExt,
    tick::{ThrongSystems, TickAppExt},
};
use bevy_app::prelude::*;
use bevy_asset::{AssetLoader, LoadContext, io::Reader, prelude::*};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::{Reflect, TypePath};
use bevy_tasks::futures::now_or_never;
use std::sync::{Arc, Weak};
use store::LoadSettings;
use throng_maps::{FileError, MapFile, MapReader, MapSettings, MapWorld};

/// A map file in any of the [`formats`](throng_maps), with its grid and its markers.
/// Its load settings are [`MapSettings`], and its warnings are logged.
#[derive(Asset, TypePath, Clone, Debug)]
#[type_path = "bevy_throng::zone::asset"]
pub struct MapAsset(pub MapFile);

/// Gives a zone its grid from an asset, and again whenever the file changes. A reload replaces
/// the edits made since; one that fails leaves the zone as it is.
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_throng::zone::asset"]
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
        app.add_store::<store::SourceStore>();
        if let Some(server) = app.world().get_resource::<AssetServer>() {
            let server = Arc::new(server.clone());
            let source = Source {
                reader: self.reader.clone(),
                server: Arc::downgrade(&server),
                settings: LoadSettings::default(),
            };
            app.insert_resource(KeptServer { _server: server })
                .insert_resource(source.settings.clone());
            // A `.png`, `.txt` or `.json` map is found by the type of its handle, and stays what it
            // is for everyone else.
            let maps = unclaimed(app, &["map", "MAP", "tmx", "TMX", "tmj", "TMJ"]);
            let worlds = unclaimed(app, &["ldtk", "LDTK", "world", "WORLD"]);
            app.init_asset::<MapAsset>()
                .init_asset::<MapWorldAsset>()
                .register_asset_loader(MapLoader(source.clone(), maps))
                .register_asset_loader(MapWorldLoader(source, worlds));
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
#[type_path = "bevy_throng::zone::asset"]
struct MapLoader(Source, Vec<&'static str>);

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
        let world = self.0.read(reader, settings, context).await?;
        Ok(MapAsset(world.into_only_map(context.path().path())?))
    }

    fn extensions(&self) -> &[&str] {
        &self.1
    }
}

#[derive(TypePath)]
#[type_path = "bevy_throng::zone::asset"]
struct MapWorldLoader(Source, Vec<&'static str>);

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
        Ok(MapWorldAsset(self.0.read(reader, settings, context).await?))
    }

    fn extensions(&self) -> &[&str] {
        &self.1
    }
}

/// What both loaders read with.
#[derive(Clone)]
struct Source {
    reader: MapReader,
    /// For the files in a folder. The server owns its loaders, which must not keep it alive.
    server: Weak<AssetServer>,
    settings: LoadSettings,
}

/// Keeps what [`Source::server`] points to for as long as the app lives.
#[derive(Resource)]
struct KeptServer {
    _server: Arc<AssetServer>,
}

impl Source {
    async fn read(
        &self,
        reader: &mut dyn Reader,
        settings: &MapSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<MapWorld, FileError> {
        self.settings.note(context.path(), settings);
        let maps = self.reader.clone().with_settings(settings.clone());
        let world = fetch::read(&maps, &self.server, reader, context).await?;
        for warning in world.warnings() {
            tracing::warn!("{}", FileError::new(warning).in_file(context.path().path()));
        }
        Ok(world)
    }
}
