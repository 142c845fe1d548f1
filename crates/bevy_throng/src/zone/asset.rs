//! Map files as Bevy assets, with hot reload.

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
use std::{
    cell::RefCell,
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};
use throng_nav::formats::{FileError, MapFile, MapReader};

/// A map file in any of the [`formats`](throng_nav::formats), with its grid and its markers.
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

/// Loads [`MapAsset`]s. Does nothing in an app without Bevy's `AssetPlugin`.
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
            app.init_asset::<MapAsset>()
                .register_asset_loader(MapLoader(self.reader.clone()));
            Fresh::<MapAsset>::track(app);
            app.add_turn(ThrongSystems::Commands, super::TURN, apply_maps);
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

#[derive(TypePath)]
struct MapLoader(MapReader);

impl AssetLoader for MapLoader {
    type Asset = MapAsset;
    type Settings = ();
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<MapAsset, FileError> {
        let (path, bytes) = crate::assets::read_all(reader, context).await?;
        // The parser cannot wait for a tileset, so it is run again once that has been fetched.
        let mut fetched = HashMap::<PathBuf, Vec<u8>>::new();
        loop {
            let (result, missing) = {
                let missing = RefCell::new(None);
                let open = |wanted: &Path| {
                    fetched.get(wanted).cloned().ok_or_else(|| {
                        missing.replace(Some(wanted.to_owned()));
                        io::Error::from(io::ErrorKind::NotFound)
                    })
                };
                (self.0.parse(&path, &bytes, &open), missing.into_inner())
            };
            let Some(wanted) = missing else {
                return result.map(MapAsset);
            };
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

    // A `.png` or `.txt` map is found by the type of its handle, and stays an image or a text for
    // everyone else.
    fn extensions(&self) -> &[&str] {
        &["map", "MAP", "tmx", "TMX"]
    }
}
