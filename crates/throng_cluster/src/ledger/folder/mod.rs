//! The ledger in a folder, for one server.
//!
//! | File | Job |
//! |---|---|
//! | `world.log` | The world |
//! | `world.json` | The folder's version |
//! | `lock` | Locked by the server, for as long as it runs |
//! | `turn` | Locked by whoever adds to the log, which an operator's program does too |

mod ledger;
mod log;
mod office;
mod record;
mod state;
mod version_1;

pub(crate) use ledger::join;
pub(crate) use log::{read_world, write_world};
pub(crate) use office::FolderOffice;

use super::{Contents, Result};
use crate::ClusterError;
use serde::Deserialize;
use std::{
    fmt::Display,
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

const VERSION: u32 = 2;
const INDEX: &str = "world.json";
const LOG: &str = "world.log";
const LOCK: &str = "lock";
const TURN: &str = "turn";

fn in_file<E: Display>(path: &Path) -> impl FnOnce(E) -> ClusterError {
    move |cause| ClusterError::File(path.into(), cause.to_string())
}

/// 0 for a folder that has no world, or is not there.
fn version(folder: &Path) -> Result<u32> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let path = folder.join(INDEX);
    let json = match fs::read(&path) {
        Ok(json) => json,
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(in_file(&path)(error)),
        Err(_) if folder.join(LOG).exists() => return Ok(VERSION),
        Err(_) if version_1::snapshot_files(folder).is_empty() => return Ok(0),
        Err(_) => {
            let cause = format!("it has snapshots, and {INDEX} is missing");
            return Err(in_file(folder)(cause));
        }
    };
    let Versioned { version } = serde_json::from_slice(&json).map_err(in_file(&path))?;
    match version {
        ..=VERSION => Ok(version.max(1)),
        found => Err(ClusterError::Newer {
            found,
            newest: VERSION,
        }),
    }
}

/// Makes these the folder's contents, in place of any of an earlier version. It needs the lock.
fn found(folder: &Path, contents: &Contents) -> Result<()> {
    write_world(&folder.join(LOG), contents)?;
    replace(&folder.join(INDEX), |mut file| {
        writeln!(file, "{{\"version\":{VERSION}}}")
    })?;
    for file in version_1::snapshot_files(folder) {
        let _ = fs::remove_file(file);
    }
    Ok(())
}

/// The path has the old file or all of the new one, whatever happens. The new one keeps the old one's
/// permissions, is otherwise its owner's alone, and is returned open.
fn replace<T>(path: &Path, fill: impl FnOnce(&File) -> io::Result<T>) -> Result<(File, T)> {
    let unfinished = path.with_added_extension("unfinished");
    let write = || {
        // One that a crash has left would keep its permissions.
        let _ = fs::remove_file(&unfinished);
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.open(&unfinished)?;
        if let Ok(old) = path.metadata() {
            // Some file systems have neither.
            let _ = file.set_permissions(old.permissions());
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            }
        }
        let filled = fill(&file)?;
        file.sync_all()?;
        fs::rename(&unfinished, path).map(|()| (file, filled))
    };
    let written = write().inspect_err(|_| _ = fs::remove_file(&unfinished));
    // This makes the rename outlast a power cut, where a folder can be opened.
    let folder = path.parent().filter(|folder| *folder != Path::new(""));
    let _ = File::open(folder.unwrap_or(Path::new("."))).and_then(|folder| folder.sync_all());
    written.map_err(in_file(path))
}

/// Reading is enough to lock it, so it does not matter who has made it.
fn open_lock(folder: &Path, name: &str) -> Result<File> {
    let path = folder.join(name);
    let writable = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(&path);
    writable
        .or_else(|error| File::open(&path).map_err(|_| error))
        .map_err(in_file(&path))
}

fn wait_for(lock: &File, patience: Duration, holder: &str) -> io::Result<()> {
    let began = Instant::now();
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(_) if began.elapsed() > patience => return Err(io::Error::other(holder)),
            Err(_) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// A new one is its owner's alone. Those above it may be shared with other programs.
fn make_folder(folder: &Path) -> io::Result<()> {
    folder.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true);
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.create(folder)
}

fn take_lock(folder: &Path) -> Result<File> {
    make_folder(folder).map_err(in_file(folder))?;
    let lock = open_lock(folder, LOCK)?;
    // A census holds it for a moment.
    let patience = Duration::from_millis(200);
    wait_for(&lock, patience, "another server is using this folder").map_err(in_file(folder))?;
    Ok(lock)
}

fn take_turn(folder: &Path, turn: &File) -> Result<()> {
    let holder = "another program has been writing to it for 10 seconds";
    wait_for(turn, Duration::from_secs(10), holder).map_err(in_file(folder))
}
