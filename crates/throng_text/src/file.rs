//! What every file reader shares: the error, and text as people save it.

use std::{
    borrow::Cow,
    fmt,
    io::Read,
    path::{Path, PathBuf},
};

const MAX_FILE_BYTES: u64 = 1 << 30;
/// Its length is known only once it has all been read.
const MAX_STREAM_BYTES: u64 = 64 << 20;
const MAX_SHOWN_BYTES: usize = 1_000;

/// A file that could not be used. Prints as `file:line: cause`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct FileError {
    /// The file, if the text came from one.
    pub path: Option<PathBuf>,
    /// The line, counted from 1, if the cause has one.
    pub line: Option<usize>,
    /// What is wrong, and what to do.
    pub cause: String,
}

impl FileError {
    /// An error with no file or line yet.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self {
            path: None,
            line: None,
            cause: cause.to_string(),
        }
    }

    /// Names the line.
    pub fn at_line(self, line: usize) -> Self {
        let line = Some(line);
        Self { line, ..self }
    }

    /// Names the file, unless one is named already.
    pub fn in_file(self, path: impl AsRef<Path>) -> Self {
        let path = self.path.or_else(|| Some(path.as_ref().into()));
        Self { path, ..self }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A name or a cause may quote a file, and must still be one harmless line on a terminal.
        let write = |f: &mut fmt::Formatter<'_>, text: &str| {
            let shown = &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)];
            for letter in shown.chars() {
                match letter.is_control() {
                    true => write!(f, "{}", letter.escape_default())?,
                    false => write!(f, "{letter}")?,
                }
            }
            f.write_str(if shown.len() < text.len() { "…" } else { "" })
        };
        if let Some(path) = &self.path {
            write(f, &path.to_string_lossy())?;
        }
        match (&self.path, self.line) {
            (Some(_), Some(line)) => write!(f, ":{line}: ")?,
            (Some(_), None) => f.write_str(": ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        write(f, &self.cause)
    }
}

/// Reads a whole file of at most 1 GiB, or at most 64 MiB from a pipe or a device.
pub fn read_file(path: &Path) -> Result<Vec<u8>, FileError> {
    let read = || {
        let file = std::fs::File::open(path)?;
        let found = file.metadata()?;
        let (limit, shown) = match found.is_file() {
            true => (MAX_FILE_BYTES, "1 GiB"),
            false => (MAX_STREAM_BYTES, "64 MiB for a pipe or a device"),
        };
        let (mut bytes, mut length) = (Vec::new(), found.len());
        if length <= limit {
            bytes.try_reserve_exact(length as usize)?;
            length = file.take(limit + 1).read_to_end(&mut bytes)? as u64;
        }
        match length <= limit {
            true => Ok(bytes),
            false => Err(std::io::Error::other(format!(
                "it is over the limit of {shown}"
            ))),
        }
    };
    read().map_err(|error| FileError::new(format!("cannot read the file: {error}")).in_file(path))
}

/// Refuses work for which the system would not grant this much memory now. A failed allocation
/// later on would end the process. `what` names the work.
pub fn check_memory(bytes: u64, what: impl fmt::Display) -> Result<(), FileError> {
    let mut room = Vec::<u8>::new();
    let granted = room.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX));
    // Or the optimiser would leave the request out.
    std::hint::black_box(&room);
    granted.map_err(|_| {
        let megabytes = bytes / 1_000_000;
        FileError::new(format!(
            "there is not enough memory for {what}: about {megabytes} MB"
        ))
    })
}

/// Reads a file that another file may have named. A device or a pipe might never end.
pub fn read_plain_file(path: &Path) -> Result<Vec<u8>, FileError> {
    match path.metadata().is_ok_and(|found| !found.is_file()) {
        true => Err(FileError::new("this is a folder or a device, and no file").in_file(path)),
        false => read_file(path),
    }
}

/// Decodes UTF-8, or UTF-16 with a byte order mark. Drops the mark, and turns lone carriage
/// returns into line feeds.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, FileError> {
    let (mut text, _, is_broken) = encoding_rs::UTF_8.decode(bytes);
    if is_broken {
        let line = line_at(text.as_bytes(), text.find('\u{fffd}').unwrap_or(0));
        return Err(FileError::new("this is not UTF-8 text: save it as UTF-8").at_line(line));
    }
    // Some tools add a mark to a text that has one.
    if text.starts_with('\u{feff}') {
        text = text.trim_start_matches('\u{feff}').to_owned().into();
    }
    let is_lone = |(at, _)| !text[at..].starts_with("\r\n") && !text[at..].starts_with("\r\r\n");
    Ok(match text.match_indices('\r').any(is_lone) {
        true => Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n")),
        false => text,
    })
}

/// The line of a byte, counted from 1.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    let before = bytes.iter().take(offset);
    1 + before.filter(|&&byte| byte == b'\n').count()
}

/// The start of a text that is quoted in an error.
pub fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(40)]
}
