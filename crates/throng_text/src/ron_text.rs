//! Reading RON files.

use crate::{FileError, decode_text, symbol::SourceFile};
use ron::{Error, Options, extensions::Extensions};
use serde::{Deserialize, de::DeserializeOwned};
use std::path::Path;

/// Parsed, a list of empty entries takes fifty times its bytes.
const MAX_BYTES: usize = 4 << 20;

/// How every file is parsed.
pub fn options() -> Options {
    let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_NEWTYPES;
    Options::default().with_default_extension(extensions)
}

/// Parses RON as the plugin's own files are parsed: `Some(…)` may be left out, nesting is limited,
/// and an error has its line. Decode a file first with [`decode_text`].
pub fn parse_ron<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, FileError> {
    if text.trim().is_empty() {
        return Err(FileError::new("the file is empty"));
    }
    options().from_str(text).map_err(|error| {
        let cause = match error.code {
            Error::ExceededRecursionLimit => FileError::new("brackets nest too deep"),
            other => FileError::new(other),
        };
        cause.at_line(error.span.start.line)
    })
}

/// Refuses a file that a later version of the plugin wrote.
pub fn check_format_version(found: u32, newest: u32) -> Result<(), FileError> {
    match (1..=newest).contains(&found) {
        true => Ok(()),
        false => Err(FileError::new(format!(
            "this file has format version {found}, and this build reads up to {newest}"
        ))),
    }
}

/// The version of domain, species and spawn files that name none.
pub fn first_version() -> u32 {
    1
}

/// Reads one of those files, with what turns its names into lines.
pub fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    bytes: &[u8],
    newest: u32,
    version: fn(&T) -> u32,
) -> Result<(T, SourceFile), FileError> {
    let read = || {
        if bytes.len() > MAX_BYTES {
            return Err(FileError::new(
                "the file is over the limit of 4 MiB: split it",
            ));
        }
        let text = decode_text(bytes)?;
        let (value, source) = SourceFile::parse(path, &text)?;
        check_format_version(version(&value), newest)?;

        Ok((value, source))
    };
    read().map_err(|error: FileError| error.in_file(path))
}
