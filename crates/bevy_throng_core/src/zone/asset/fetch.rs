//! Getting a map and the files that it names from Bevy's asset sources.

use bevy_asset::{AssetPath, LoadContext, io::Reader, prelude::*};
use bevy_tasks::futures_lite::StreamExt;
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashMap},
    io,
    path::{Path, PathBuf},
    sync::Weak,
};
use throng_maps::{FileError, MapReader, MapWorld};

/// The parser cannot wait for the files that a map names, so it is run again once they have come.
/// It also decides whether one that is missing matters.
pub(super) async fn read(
    maps: &MapReader,
    server: &Weak<AssetServer>,
    reader: &mut dyn Reader,
    context: &mut LoadContext<'_>,
) -> Result<MapWorld, FileError> {
    let (path, bytes) = crate::assets::read_all(reader, context).await?;
    let mut fetched = HashMap::<PathBuf, Result<Vec<u8>, String>>::new();
    let mut folder = None::<Result<Vec<String>, String>>;
    loop {
        let (result, missing, wants_folder) = {
            let (missing, wants_folder) = (RefCell::new(BTreeSet::new()), Cell::new(false));
            let open = |wanted: &Path| {
                let file = fetched.get(wanted).cloned().unwrap_or_else(|| {
                    missing.borrow_mut().insert(wanted.to_owned());
                    Err(String::new())
                });
                file.map_err(io::Error::other)
            };
            let list = |_: &Path| {
                wants_folder.set(folder.is_none());
                let names = folder.clone().unwrap_or(Err(String::new()));
                names.map_err(io::Error::other)
            };
            let result = maps.parse_world_in_folder(&path, &bytes, &open, &list);
            (result, missing.into_inner(), wants_folder.get())
        };
        if wants_folder {
            folder = Some(list_folder(server, context.path().clone()).await);
        } else if missing.is_empty() {
            return result;
        }
        for wanted in missing {
            let beside = wanted.strip_prefix(path.parent().unwrap_or(Path::new("")));
            let beside = beside
                .unwrap_or(&wanted)
                .to_string_lossy()
                .replace('\\', "/");
            let file = match context.path().resolve_embed_str(&beside) {
                Ok(asset) => (context.read_asset_bytes(asset).await).map_err(|it| it.to_string()),
                Err(error) => Err(error.to_string()),
            };
            fetched.insert(wanted, file);
        }
    }
}

/// The names of the files beside this one.
async fn list_folder(
    server: &Weak<AssetServer>,
    file: AssetPath<'static>,
) -> Result<Vec<String>, String> {
    let server = server.upgrade().ok_or("the app has ended")?;
    let source = (server.get_source(file.source())).map_err(|error| error.to_string())?;
    let folder = file.path().parent().unwrap_or(Path::new(""));
    let paths = source.reader().read_directory(folder).await;
    let paths: Vec<PathBuf> = paths.map_err(|error| error.to_string())?.collect().await;
    let names = paths.iter().filter_map(|path| path.file_name());
    Ok(names.map(|name| name.to_string_lossy().into()).collect())
}
