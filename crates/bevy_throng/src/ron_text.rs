//! Reading the RON files that people write: scenes, domains and species.

use crate::written::Source;
use ron::{Options, extensions::Extensions};
use serde::{Deserialize, de::DeserializeOwned};
use std::path::Path;
use throng_nav::formats::{FileError, decode_text};

/// Deeper than any real file, and shallow enough for the stack of an asset loader.
const MAX_DEPTH: usize = 64;

pub(crate) fn options() -> Options {
    let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_NEWTYPES;
    Options::default().with_default_extension(extensions)
}

/// Parses RON as the plugin's own files are parsed: `Some(…)` may be left out, nesting is limited
/// to 64, and an error has its line. Decode a file first with
/// [`decode_text`](throng_nav::formats::decode_text).
pub fn parse_ron<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, FileError> {
    check_depth(text)?;
    let parsed = options().from_str(text);
    parsed.map_err(|error| FileError::new(error.code).at_line(error.span.start.line))
}

/// The parser's own limit comes too late: it first scans ahead, in quadratic time.
fn check_depth(text: &str) -> Result<(), FileError> {
    let mut depth = 0_usize;
    for (line, content) in (1..).zip(text.lines()) {
        let (mut is_quoted, mut previous) = (false, b' ');
        for byte in content.bytes() {
            match byte {
                b'"' if previous != b'\\' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b'/' if previous == b'/' => break,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > MAX_DEPTH {
                let cause = format!("brackets nest more than {MAX_DEPTH} deep");
                return Err(FileError::new(cause).at_line(line));
            }
            previous = byte;
        }
    }
    Ok(())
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
pub(crate) fn first_version() -> u32 {
    1
}

/// Reads one of those files, with what turns its names into lines.
pub(crate) fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    bytes: &[u8],
    version: fn(&T) -> u32,
) -> Result<(T, Source), FileError> {
    const NEWEST: u32 = 1;
    let read = || {
        let text = decode_text(bytes)?;
        let value = parse_ron(&text)?;
        check_format_version(version(&value), NEWEST)?;
        let mut source = Source::new(&text);
        source.path = Some(path.into());
        Ok((value, source))
    };
    read().map_err(|error: FileError| error.in_file(path))
}
