//! What the plugin's asset types share.

use bevy_app::prelude::*;
use bevy_asset::{LoadContext, io::Reader, prelude::*};
use bevy_ecs::prelude::*;
use std::path::PathBuf;
use throng_nav::formats::FileError;

/// The assets that have loaded or changed since a tick last asked. Bevy's own messages would
/// expire between two ticks.
#[derive(Resource)]
pub(crate) struct Loaded<A: Asset>(Vec<AssetId<A>>);

impl<A: Asset> Loaded<A> {
    pub(crate) fn track(app: &mut App) {
        let note = |mut events: MessageReader<AssetEvent<A>>, mut loaded: ResMut<Self>| {
            for event in events.read() {
                if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event
                    && !loaded.0.contains(id)
                {
                    loaded.0.push(*id);
                }
            }
        };
        app.insert_resource(Self(Vec::new()))
            .add_systems(Last, note);
    }

    pub(crate) fn take(&mut self) -> Vec<AssetId<A>> {
        std::mem::take(&mut self.0)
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
