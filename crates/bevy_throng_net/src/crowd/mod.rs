//! What both sides know of a crowd: the bytes of a frame, and how an agent walks between two.

pub(crate) mod frame;
pub(crate) mod map;
pub(crate) mod piece;
pub(crate) mod thing;
pub(crate) mod walker;
