//! What the crates of bevy_throng share to read text files. A game needs none of it but
//! [`FileError`], and the rest may change in any release.

mod file;
#[cfg(feature = "ron")]
pub mod ron_text;
mod spelling;
#[cfg(feature = "ron")]
pub mod symbol;

pub use file::{
    FileError, check_memory, decode_text, excerpt, line_at, read_file, read_plain_file,
};
pub use spelling::{nearest, start_of, unknown};
