//! Names, and the text files that hold them.

pub(crate) mod names;
pub(crate) mod unknown;
