//! What the plugin's asset types share.

use bevy_app::prelude::*;
use bevy_asset::{AssetLoader, LoadContext, io::Reader, prelude::*};
use bevy_ecs::prelude::*;
use bevy_reflect::TypePath;
use std::path::{Path, PathBuf};
use throng_nav::formats::FileError;

/// The assets that have loaded or changed since a tick last asked. Bevy's own messages would
/// expire between two ticks.
#[derive(Resource)]
pub(crate) struct Loaded<A: Asset> {
    pub(crate) all: Vec<AssetId<A>>,
    reloaded: Vec<AssetId<A>>,
}

/// On a zone from a save, which holds what this asset gave it and the edits since.
#[derive(Component)]
pub(crate) struct Resumed<A: Asset>(pub(crate) AssetId<A>);

impl<A: Asset> Default for Loaded<A> {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            reloaded: Vec::new(),
        }
    }
}

impl<A: Asset> Loaded<A> {
    pub(crate) fn track(app: &mut App) {
        let note = |mut events: MessageReader<AssetEvent<A>>, mut loaded: ResMut<Self>| {
            for event in events.read() {
                let (AssetEvent::Added { id } | AssetEvent::Modified { id }) = *event else {
                    continue;
                };
                if !loaded.all.contains(&id) {
                    loaded.all.push(id);
                }
                if event.is_modified(id) && !loaded.reloaded.contains(&id) {
                    loaded.reloaded.push(id);
                }
            }
        };
        app.init_resource::<Self>().add_systems(Last, note);
    }

    pub(crate) fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    /// Whether a zone that names this asset, perhaps newly, is to get what the asset holds.
    pub(crate) fn is_due(
        &self,
        id: AssetId<A>,
        is_new: bool,
        resumed: Option<&Resumed<A>>,
    ) -> bool {
        match resumed.is_some_and(|resumed| resumed.0 == id) {
            true => self.reloaded.contains(&id),
            false => is_new || self.all.contains(&id),
        }
    }
}

/// The path and the bytes of the asset that is being loaded.
pub(crate) async fn read_all(
    reader: &mut dyn Reader,
    context: &LoadContext<'_>,
) -> Result<(PathBuf, Vec<u8>), FileError> {
    let (path, mut bytes) = (context.path().path().to_owned(), Vec::new());
    match reader.read_to_end(&mut bytes).await {
        Ok(_) => Ok((path, bytes)),
        Err(error) => Err(FileError::new(error).in_file(path)),
    }
}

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
        Loaded::<A>::track(app);
    }
    has_assets
}
