//! Saves on disk.

use super::{Save, format};
use std::{
    error::Error,
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};
use throng_maps::FileError;

const TEMPORARY: &str = ".saving-";

impl Save {
    /// Reads and checks a file. An error names it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, FileError> {
        read(path.as_ref()).map_err(|error| FileError::new(error).in_file(path))
    }

    /// Writes a temporary file beside `path` and then renames it, so that a crash or a full disk
    /// leaves whatever was at `path` whole.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), FileError> {
        let failed = |error| FileError::new(format!("cannot write the save: {error}"));
        replace_file(path.as_ref(), self.as_bytes()).map_err(|error| failed(error).in_file(path))
    }
}

fn read(path: &Path) -> Result<Save, Box<dyn Error>> {
    let unreadable = |error: io::Error| format!("cannot read the file: {error}");
    let (file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    let take = |count, bytes: &mut Vec<u8>| (&file).take(count).read_to_end(bytes);
    // A huge file of another kind is refused by its first bytes.
    take(format::PREFIX as u64, &mut bytes).map_err(unreadable)?;
    let length = format::stated_length(&bytes)?;
    let on_disk = file.metadata().map_or(0, |metadata| metadata.len());
    bytes.try_reserve_exact(length.min(on_disk) as usize)?;
    take(length, &mut bytes).map_err(unreadable)?;
    Ok(Save::from_bytes(bytes)?)
}

/// Writes any bytes as [`Save::write`] does, so that a crash or a full disk leaves the old file whole.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would put a file in the place of a link, a pipe or a device.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().filter(|folder| *folder != "");
    let folder = folder.unwrap_or(Path::new("."));
    remove_abandoned(folder);
    let mut temporary = tempfile::Builder::new()
        .prefix(TEMPORARY)
        .make_in(folder, |path| File::create_new(path))?;
    // Where files cannot be locked, none is ever taken for abandoned.
    let _ = temporary.as_file().lock();
    temporary.as_file_mut().write_all(bytes)?;
    // WASI has no permissions.
    if let Some(old) = old.filter(|_| !cfg!(target_family = "wasm")) {
        temporary.as_file().set_permissions(old.permissions())?;
    }
    temporary.as_file().sync_all()?;
    temporary.persist(path)?;
    // This makes the rename outlast a power cut, where a folder can be opened.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Removes what killed processes have left. A writer holds a lock from before its first byte.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_begun = |file: fs::Metadata| file.is_file() && file.len() > 0;
        if entry.file_name().to_string_lossy().starts_with(TEMPORARY)
            && entry.metadata().is_ok_and(is_begun)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
