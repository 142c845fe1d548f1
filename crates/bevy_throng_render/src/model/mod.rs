//! Reads a glTF file into a mesh that can be posed on the CPU.

mod accessor;
mod animation;
mod asset;
mod document;
mod error;
mod geometry;
mod loader;
mod material;
mod nodes;
mod primitive;

pub(crate) use {
    animation::Animation,
    asset::Model,
    geometry::{Posed, Triangle},
    loader::CharacterModelLoader,
    material::{Material, Surface, Texture},
};
pub use {asset::CharacterModel, error::ModelError};
