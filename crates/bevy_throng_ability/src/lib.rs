//! What any brain, or a game's order, can have an agent do: see, hear and fight. A game depends on
//! `bevy_throng`, which has both modules.

pub mod combat;
mod geometry;
mod kept;
pub mod sense;
