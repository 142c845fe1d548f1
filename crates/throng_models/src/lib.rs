//! Generates the demo's characters. A unit is one cell, and every character stands on the origin and
//! faces +Z.
//!
//! It serves the demo, so its Rust API may change in any version.

mod biped;
mod cast;
mod figure;
mod glb;
mod motion;
mod quadruped;
mod shape;

/// The name and the bytes of each `.glb` file: villager, hero, goblin, skeleton, wolf and ogre.
pub fn files() -> [(String, Vec<u8>); 6] {
    cast::everyone().map(|(name, figure)| (format!("{name}.glb"), glb::encode(name, &figure)))
}
