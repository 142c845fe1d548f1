//! Reads a glTF file into plain data.
//!
//! Bevy's own loader cannot stand in: `docs/rendering.md` lists the files that it refuses.

mod accessor;
mod animation;
mod asset;
mod document;
mod error;
mod extensions;
mod geometry;
mod loader;
mod material;
mod nodes;
mod primitive;

pub(crate) use {
    animation::Animation,
    asset::Model,
    geometry::{Bone, Piece},
    loader::CharacterModelLoader,
    material::{Alpha, Material, Surface, Texture},
    nodes::NodeTree,
    primitive::{MorphTarget, Vertex},
};
pub use {asset::CharacterModel, error::ModelError};
