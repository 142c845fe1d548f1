use std::sync::Arc;

use bevy::prelude::*;

use super::{
    animation::Animation,
    document::{Document, OutsideFiles},
    error::ModelError,
    geometry::Geometry,
    material::{self, Material},
    nodes::NodeTree,
};

/// The meshes, materials and animations of a `.glb` or `.gltf` file's default scene.
///
/// Load it with the asset server, and hand it to [`Character`](crate::Character) as the body, a
/// prop or a source of clips. The same file can also be loaded as Bevy's `Gltf`. Clones share their data.
#[derive(Asset, TypePath, Clone)]
pub struct CharacterModel(pub(crate) Arc<Model>);

pub(crate) struct Model {
    pub tree: NodeTree,
    pub geometry: Geometry,
    pub materials: Vec<Material>,
    pub animations: Vec<Animation>,
    pub warnings: Vec<String>,
}

impl CharacterModel {
    /// Reads a file that is already in memory. Only the asset server can follow references to
    /// other files: here an outside buffer is an error, and an outside texture is left out.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, ModelError> {
        Self::read(Document::parse(bytes)?, OutsideFiles::default())
    }

    /// The names of the file's animations. One without a name is `Animation0`, `Animation1` and so on.
    pub fn animation_names(&self) -> impl Iterator<Item = &str> {
        self.0.animations.iter().map(|it| it.name.as_str())
    }

    /// The names of the scene's nodes that have a mesh.
    pub fn part_names(&self) -> impl Iterator<Item = &str> {
        let tree = &self.0.tree;
        tree.parts.iter().map(|&it| tree.nodes[it].name.as_str())
    }

    pub(super) fn read(mut document: Document, outside: OutsideFiles) -> Result<Self, ModelError> {
        document.load_buffers(outside)?;
        let mut warnings = std::mem::take(&mut document.warnings);
        let tree = NodeTree::read(&document, &mut warnings)?;
        let materials = material::read_materials(&document, &mut warnings)?;
        let geometry = Geometry::read(&document, &tree, &materials)?;
        let animations: Vec<_> = (0..document.root.animations.len())
            .map(|index| Animation::read(&document, &tree, index))
            .collect::<Result<_, _>>()?;
        let holds_only_clips = document.root.meshes.is_empty() && !animations.is_empty();
        if geometry.pieces.is_empty() && !holds_only_clips {
            return Err(ModelError::NoTriangles);
        }
        Ok(Self(Arc::new(Model {
            tree,
            geometry,
            materials,
            animations,
            warnings,
        })))
    }
}
