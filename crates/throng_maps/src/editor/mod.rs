//! What the readers of Tiled and LDtk share: layers that are painted one over another.
#![cfg_attr(
    not(all(feature = "ldtk", feature = "tiled")),
    allow(dead_code, unused_imports, reason = "each format uses a part")
)]

mod canvas;
mod cover;
mod doubts;
mod join;
mod names;
mod properties;
mod property_rules;
mod rules;
mod verdict;

pub(super) use canvas::{Brush, Budget, Canvas};
pub(super) use cover::{Cover, Outline, Point, cell_at, first_centre_from};
pub(super) use doubts::{Doubt, Findings};
pub(super) use join::{Plot, crossings};
pub(super) use names::Sense;
pub(super) use properties::{Properties, plain, weight};
pub(super) use rules::{Basis, LayerRule, Meaning, Rules};
pub(super) use verdict::{Hindsight, read_with_rules, settle};

use super::{FileError, OpenFile, check_room};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Of a Tiled map or world, or of all the levels of an LDtk project.
pub(super) const MAX_CELLS: usize = 1 << 25;
pub(super) const MAX_FILES: usize = 4_096;
const MAX_BYTES_OF_FILES: usize = 1 << 30;

pub(super) fn from_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, FileError> {
    serde_json::from_str(text).map_err(|error| {
        let cause = match error.classify() {
            serde_json::error::Category::Eof => "the JSON ends early: is the file cut off?".into(),
            serde_json::error::Category::Data => format!("the editor never writes this: {error}"),
            _ => format!("the JSON is malformed: {error}"),
        };
        FileError::new(cause).at_line(error.line())
    })
}

pub(super) fn check_cells(cells: usize, what: &str) -> Result<(), FileError> {
    match cells <= MAX_CELLS {
        true => check_room(cells),
        false => Err(FileError::new(format!(
            "the map has {cells} cells, and {what} may have {MAX_CELLS}"
        ))),
    }
}

/// The path of a file that another one names.
pub(super) fn beside(file: &Path, named: &str) -> PathBuf {
    let folder = file.parent().unwrap_or(Path::new(""));
    folder.join(named.replace('\\', "/"))
}

/// `what` says what the files are.
pub(super) fn open_all(
    paths: &[PathBuf],
    what: &str,
    open: &OpenFile,
) -> Result<Vec<Vec<u8>>, FileError> {
    open_each(paths, what, open)?.into_iter().collect()
}

/// Asks for every file even if one is missing, so that a caller that has to wait for its files
/// learns of them all at once.
pub(super) fn open_each(
    paths: &[PathBuf],
    what: &str,
    open: &OpenFile,
) -> Result<Vec<Result<Vec<u8>, FileError>>, FileError> {
    if paths.len() > MAX_FILES {
        let cause = format!("the map refers to more than {MAX_FILES} {what}s");
        return Err(FileError::new(cause));
    }
    let (mut files, mut total) = (Vec::new(), 0);
    for path in paths {
        let file = open(path).map_err(|error| {
            let path = path.display();
            FileError::new(format!("its {what} `{path}` cannot be opened: {error}"))
        });
        total += file.as_ref().map_or(0, Vec::len);
        if total > MAX_BYTES_OF_FILES {
            let cause = format!("the map's {what}s are over the limit of 1 GiB");
            return Err(FileError::new(cause));
        }
        files.push(file);
    }
    Ok(files)
}
