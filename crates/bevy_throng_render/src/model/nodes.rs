//! The scene's node tree, flattened so that every parent comes before its children.

use bevy::prelude::*;
use gltf::json::{self, Index};

use super::{document::Document, error::ModelError};

pub(crate) struct Node {
    /// Its own, or else its mesh's.
    pub name: String,
    pub parent: Option<usize>,
    pub has_mesh: bool,
    pub rest: Transform,
    /// The weights of its mesh's morph targets when no animation sets them.
    pub rest_weights: Vec<f32>,
}

pub(crate) struct NodeTree {
    /// Indexed as in the file.
    pub nodes: Vec<Node>,
    /// Every node, parents first.
    pub order: Vec<usize>,
    /// The scene's nodes that have a mesh.
    pub parts: Vec<usize>,
}

impl NodeTree {
    pub(super) fn read(
        document: &Document,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ModelError> {
        let root = &document.root;
        let nodes = root.nodes.iter().map(|node| read_node(document, node));
        let mut nodes = nodes.collect::<Result<Vec<_>, _>>()?;
        for (parent, node) in root.nodes.iter().enumerate() {
            for &child in node.children.iter().flatten() {
                document.get(child)?;
                if nodes[child.value()].parent.replace(parent).is_some() {
                    return Err(ModelError::broken(format!("node {child} has two parents")));
                }
            }
        }
        let orphans = (0..nodes.len()).filter(|&node| nodes[node].parent.is_none());
        let order = with_descendants(document, orphans.collect());
        if order.len() < nodes.len() {
            return Err(ModelError::broken("a node is its own ancestor"));
        }
        let mut parts = order.clone();
        let default = root.scene.map(|it| document.get(it)).transpose()?;
        for (tried, scene) in default.into_iter().chain(&root.scenes).enumerate() {
            let checked = |&node: &Index<json::Node>| document.get(node).map(|_| node.value());
            let tops = scene.nodes.iter().map(checked);
            parts = with_descendants(document, tops.collect::<Result<_, _>>()?);
            if parts.iter().any(|&node| nodes[node].has_mesh) {
                let warning = "its default scene is empty, so the first with a mesh is drawn";
                warnings.extend((tried > 0).then(|| warning.into()));
                break;
            }
        }
        parts.retain(|&node| nodes[node].has_mesh);
        parts.sort_unstable();
        parts.dedup();
        Ok(Self {
            nodes,
            order,
            parts,
        })
    }

    /// Each node's transform in the model's space, given each node's own.
    pub fn model_from_nodes(&self, local: impl Fn(usize) -> Transform) -> Vec<Mat4> {
        let mut matrices = vec![Mat4::IDENTITY; self.nodes.len()];
        for &node in &self.order {
            let parent = self.nodes[node].parent;
            let above = parent.map_or(Mat4::IDENTITY, |parent| matrices[parent]);
            matrices[node] = above * local(node).to_matrix();
        }
        matrices
    }
}

fn with_descendants(document: &Document, mut nodes: Vec<usize>) -> Vec<usize> {
    let mut visited = 0;
    while let Some(&node) = nodes.get(visited) {
        let children = document.root.nodes[node].children.iter().flatten();
        nodes.extend(children.map(Index::value));
        visited += 1;
    }
    nodes
}

fn read_node(document: &Document, node: &json::Node) -> Result<Node, ModelError> {
    let rest = match node.matrix.as_ref().map(Mat4::from_cols_array) {
        // A flattened node, which is how some files hide a part, has no rotation to recover.
        Some(matrix) if matrix.determinant() == 0.0 => {
            Transform::from_translation(matrix.w_axis.truncate()).with_scale(Vec3::ZERO)
        }
        Some(matrix) => Transform::from_matrix(matrix),
        None => Transform {
            translation: node.translation.map_or(Vec3::ZERO, Vec3::from),
            rotation: unit_rotation(node.rotation.unwrap_or_default().0.into()),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from),
        },
    };
    let (mut name, mut rest_weights) = (node.name.clone(), Vec::new());
    if let Some(mesh) = node.mesh {
        let mesh = document.get(mesh)?;
        name = name.or_else(|| mesh.name.clone());
        let targets = mesh.primitives.iter().filter_map(|it| it.targets.as_ref());
        rest_weights.extend(node.weights.iter().chain(&mesh.weights).take(1).flatten());
        rest_weights.resize(targets.map(Vec::len).max().unwrap_or(0), 0.0);
    }
    Ok(Node {
        name: name.unwrap_or_default(),
        parent: None,
        has_mesh: node.mesh.is_some(),
        rest,
        rest_weights,
    })
}

pub(super) fn unit_rotation(raw: Vec4) -> Quat {
    Quat::from_vec4(raw.normalize_or(Vec4::W))
}
