use std::sync::Arc;

use bevy::prelude::*;

use super::{
    animation::Animation,
    document::{Document, OutsideFiles},
    error::ModelError,
    geometry::{Geometry, Posed},
    material::{self, Material},
    nodes::NodeTree,
};

/// The meshes, materials and animations of a `.glb` or `.gltf` file's default scene.
///
/// Load it with the asset server, and hand it to [`Character::new`](crate::Character::new). The same
/// file can also be loaded as Bevy's `Gltf`. Clones share their data.
#[derive(Asset, TypePath, Clone)]
pub struct CharacterModel(pub(crate) Arc<Model>);

pub(crate) struct Model {
    tree: NodeTree,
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
        self.0
            .animations
            .iter()
            .map(|animation| animation.name.as_str())
    }

    pub(super) fn read(mut document: Document, outside: OutsideFiles) -> Result<Self, ModelError> {
        document.load_buffers(outside)?;
        let mut warnings = Vec::new();
        let tree = NodeTree::read(&document)?;
        let materials = material::read_materials(&document, &mut warnings)?;
        let geometry = Geometry::read(&document, &tree, &materials)?;
        let animations = (0..document.root.animations.len())
            .map(|index| Animation::read(&document, &tree, index))
            .collect::<Result<_, _>>()?;
        Ok(Self(Arc::new(Model {
            tree,
            geometry,
            materials,
            animations,
            warnings,
        })))
    }
}

impl Model {
    /// The vertices at `time` of an animation, or at rest, moved by `placement`.
    pub fn pose(&self, animation: Option<&Animation>, time: f32, placement: Mat4) -> Posed {
        let nodes = self.tree.nodes.iter();
        let (mut transforms, mut weights): (Vec<_>, Vec<_>) = nodes
            .map(|node| (node.rest, node.rest_weights.clone()))
            .unzip();
        if let Some(animation) = animation {
            animation.apply(time, &mut transforms, &mut weights);
        }
        let mut matrices = self.tree.model_from_nodes(|node| transforms[node]);
        matrices
            .iter_mut()
            .for_each(|matrix| *matrix = placement * *matrix);
        self.geometry.deform(&matrices, &weights)
    }
}
