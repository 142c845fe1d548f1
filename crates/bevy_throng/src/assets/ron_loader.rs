//! The loader of the assets that are written in RON.

use super::{Fresh, read_all};
use bevy_app::App;
use bevy_asset::{AssetLoader, LoadContext, io::Reader, prelude::*};
use bevy_reflect::TypePath;
use std::path::Path;
use throng_nav::formats::FileError;

type Parse<A> = fn(&Path, &[u8]) -> Result<A, FileError>;

#[derive(TypePath)]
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

/// Makes `A` an asset, and says whether the app has assets at all.
pub(crate) fn add_ron_asset<A: Asset>(
    app: &mut App,
    extensions: &'static [&'static str],
    parse: Parse<A>,
) -> bool {
    let has_assets = app.world().contains_resource::<AssetServer>();
    if has_assets {
        app.init_asset::<A>()
            .register_asset_loader(RonLoader { extensions, parse });
        Fresh::<A>::track(app);
    }
    has_assets
}
