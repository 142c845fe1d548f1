//! Names, and the text files that hold them.

pub(crate) mod names;
#[cfg(any(feature = "plan", feature = "mob"))]
pub mod ron_text;
#[cfg(any(feature = "plan", feature = "mob"))]
pub(crate) mod symbol;
pub(crate) mod unknown;
