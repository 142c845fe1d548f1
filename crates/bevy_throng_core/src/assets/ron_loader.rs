//! The loader of the assets that are written in RON.

use super::{Fresh, read_all};
use crate::text::unknown::UnknownNames;
use bevy_app::App;
use bevy_asset::{AssetIndex, AssetLoader, LoadContext, io::Reader, prelude::*};
use bevy_ecs::world::World;
use bevy_reflect::TypePath;
use std::path::Path;
use throng_maps::FileError;

type Parse<A> = fn(&Path, &[u8]) -> Result<A, FileError>;

#[derive(TypePath)]
#[type_path = "bevy_throng::assets::ron_loader"]
struct RonLoader<A: Asset> {
    extensions: &'static [&'static str],
    parse: Parse<A>,
}

impl<A: Asset> AssetLoader for RonLoader<A> {
    type Asset = A;
    type Settings = ();
    type Error = FileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<A, FileError> {
        let (path, bytes) = read_all(reader, context).await?;
        (self.parse)(&path, &bytes)
    }

    fn extensions(&self) -> &[&str] {
        self.extensions
    }
}

/// Bevy lists no pending loads, but counts its ids up from 0 and reuses them, so the likely ones are
/// asked for. This runs once a second, and only while a name is unknown.
fn is_loading<A: Asset>(world: &World) -> bool {
    let (server, assets) = (
        world.resource::<AssetServer>(),
        world.resource::<Assets<A>>(),
    );
    let indices = 0..assets.len() as u64 + 128;
    let mut bits = indices.flat_map(|index| (0..16).map(move |reuses: u64| reuses << 32 | index));
    bits.any(|bits| {
        let id = AssetId::<A>::from(AssetIndex::from_bits(bits));
        server.load_state(id).is_loading()
    })
}

/// Makes `A` an asset whose loads [`Fresh`] lists, and says whether the app has assets at all.
pub fn add_ron_asset<A: Asset>(
    app: &mut App,
    extensions: &'static [&'static str],
    parse: Parse<A>,
) -> bool {
    let has_assets = app.world().contains_resource::<AssetServer>();
    if has_assets {
        app.init_asset::<A>()
            .register_asset_loader(RonLoader { extensions, parse });
        Fresh::<A>::track(app);
        let mut names = app.world_mut().resource_mut::<UnknownNames>();
        names.loaders.push(is_loading::<A>);
    }
    has_assets
}
