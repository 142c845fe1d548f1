//! Reading RON files as the plugin reads its domains and species, for a game's own files too.

use crate::written::Source;
use ron::{Options, extensions::Extensions};
use serde::{Deserialize, de::DeserializeOwned};
use std::path::Path;
use throng_nav::formats::{FileError, decode_text};

/// Deeper than any real file, and shallow enough for the stack of an asset loader.
const MAX_DEPTH: usize = 64;
/// Parsed, a list of empty entries takes fifty times its bytes.
const MAX_BYTES: usize = 4 << 20;

pub(crate) fn options() -> Options {
    let extensions = Extensions::IMPLICIT_SOME | Extensions::UNWRAP_NEWTYPES;
    Options::default().with_default_extension(extensions)
}

/// Parses RON as the plugin's own files are parsed: `Some(…)` may be left out, nesting is limited
/// to 64, and an error has its line. Decode a file first with
/// [`decode_text`].
pub fn parse_ron<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, FileError> {
    if text.trim().is_empty() {
        return Err(FileError::new("the file is empty"));
    }
    check_depth(text)?;
    let parsed = options().from_str(text);
    parsed.map_err(|error| FileError::new(error.code).at_line(error.span.start.line))
}

/// The parser's own limit comes too late: it first scans ahead, in quadratic time.
fn check_depth(text: &str) -> Result<(), FileError> {
    let (mut rest, mut brackets, mut comments) = (text, 0_usize, 0_usize);
    while !rest.is_empty() {
        let past = |end: &str, from: usize| {
            let found = rest[from..].find(end);
            found.map_or(rest.len(), |at| from + at + end.len())
        };
        let mut length = rest.ceil_char_boundary(1);
        match rest.as_bytes() {
            [b'/', b'*', ..] => (comments, length) = (comments + 1, 2),
            [b'*', b'/', ..] if comments > 0 => (comments, length) = (comments - 1, 2),
            _ if comments > 0 => {}
            [b'/', b'/', ..] => length = past("\n", 2),
            // A quote may stand unescaped between two others.
            [b'\'', b'\'', b'\'', ..] => length = 3,
            [quote @ (b'"' | b'\''), inside @ ..] => length = 1 + quoted_length(inside, *quote),
            [b'r', after @ ..] => {
                let hashes = after.iter().take_while(|&&byte| byte == b'#').count();
                if after.get(hashes) == Some(&b'"') {
                    length = past(&format!("\"{}", "#".repeat(hashes)), hashes + 2);
                }
            }
            [b'(' | b'[' | b'{', ..] => brackets += 1,
            [b')' | b']' | b'}', ..] => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        if brackets.max(comments) > MAX_DEPTH {
            let what = if comments > 0 { "comments" } else { "brackets" };
            let line = 1 + text[..text.len() - rest.len()].matches('\n').count();
            let cause = format!("{what} nest more than {MAX_DEPTH} deep");
            return Err(FileError::new(cause).at_line(line));
        }
        rest = &rest[length..];
    }
    Ok(())
}

/// The bytes up to and with the first `quote` that is not escaped, or all of them.
fn quoted_length(inside: &[u8], quote: u8) -> usize {
    let mut is_escaped = false;
    let end = inside.iter().position(|&byte| {
        let is_end = byte == quote && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    });
    end.map_or(inside.len(), |end| end + 1)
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
        if bytes.len() > MAX_BYTES {
            return Err(FileError::new(
                "the file is over the limit of 4 MiB: split it",
            ));
        }
        let text = decode_text(bytes)?;
        let value = parse_ron(&text)?;
        check_format_version(version(&value), NEWEST)?;
        let mut source = Source::new(&text);
        source.path = Some(path.into());
        Ok((value, source))
    };
    read().map_err(|error: FileError| error.in_file(path))
}
