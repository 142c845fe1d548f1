//! Files that reload into the model, such as the rules of a brain.

mod link;
mod ron_loader;

pub use link::{AssetLink, keep_link};
pub use ron_loader::add_ron_asset;

use bevy_app::prelude::*;
use bevy_asset::{LoadContext, io::Reader, prelude::*};
use bevy_ecs::prelude::*;
use std::path::PathBuf;
use throng_maps::FileError;

/// The assets that have loaded or changed since a tick last asked. Bevy's own messages would
/// expire between two ticks.
#[derive(Resource)]
pub struct Fresh<A: Asset> {
    all: Vec<AssetId<A>>,
    reloaded: Vec<AssetId<A>>,
}

/// On a zone from a save, which holds what this asset gave it and the edits since.
#[derive(Component)]
pub struct Resumed<A: Asset>(pub(crate) AssetId<A>);

impl<A: Asset> Default for Fresh<A> {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            reloaded: Vec::new(),
        }
    }
}

impl<A: Asset> Fresh<A> {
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

    /// Takes them, so that the next tick finds none.
    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    /// Takes them, and gives those that still exist.
    pub fn take_from<'a>(
        &mut self,
        assets: &'a Assets<A>,
    ) -> impl Iterator<Item = &'a A> + use<'a, A> {
        self.take().all.into_iter().filter_map(|id| assets.get(id))
    }

    /// Whether a zone that names this asset, perhaps newly, is to get what the asset holds.
    pub fn is_due(&self, id: AssetId<A>, is_new: bool, resumed: Option<&Resumed<A>>) -> bool {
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
