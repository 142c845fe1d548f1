//! Every mesh of the scene, bound to one list of bones. A rigid part is a skin of one bone.

use bevy::prelude::*;
use gltf::json::{self, Index};

use super::{
    document::Document,
    error::ModelError,
    material::Material,
    nodes::NodeTree,
    primitive::{Primitive, Vertex},
};

const MAX_VERTICES: u64 = 1 << 20;
const MAX_TRIANGLES: u64 = 1 << 21;

#[derive(Clone, Copy)]
pub(crate) struct Bone {
    pub node: usize,
    pub inverse_bind: Mat4,
}

/// A primitive at one node.
pub(crate) struct Piece {
    pub node: usize,
    pub material: usize,
    pub mesh: Primitive,
}

#[derive(Default)]
pub(crate) struct Geometry {
    pub pieces: Vec<Piece>,
    pub bones: Vec<Bone>,
}

impl Geometry {
    pub(super) fn read(
        document: &Document,
        tree: &NodeTree,
        materials: &[Material],
    ) -> Result<Self, ModelError> {
        let at_rest = tree.model_from_nodes(|node| tree.nodes[node].rest);
        let Self {
            mut pieces,
            mut bones,
        } = default();
        let (mut vertices, mut triangles) = (0, 0);
        for &node in &tree.parts {
            let json::Node { mesh, skin, .. } = document.root.nodes[node];
            // The node's own bone comes first, and its skin's joints follow.
            let (own_bone, inverse_bind) = (bones.len() as u32, Mat4::IDENTITY);
            bones.push(Bone { node, inverse_bind });
            if let Some(skin) = skin {
                bones.extend(read_skin(document, skin)?);
            }
            let joints = bones.len() as u32 - own_bone - 1;
            let mesh = mesh.map(|it| document.get(it)).transpose()?;
            for primitive in mesh.iter().flat_map(|mesh| &mesh.primitives) {
                let material = match primitive.material {
                    Some(material) => document.get(material).map(|_| material.value())?,
                    None => materials.len() - 1,
                };
                let Some(mut mesh) = Primitive::read(document, primitive, &materials[material])?
                else {
                    continue;
                };
                for vertex in &mut mesh.vertices {
                    bind(vertex, own_bone, joints)?;
                }
                if skin.is_none() && at_rest[node].determinant() < 0.0 {
                    mesh.triangles.iter_mut().for_each(|it| it.swap(1, 2));
                }
                vertices += mesh.vertices.len() as u64;
                triangles += mesh.triangles.len() as u64;
                ModelError::check_limit("vertices", vertices, MAX_VERTICES)?;
                ModelError::check_limit("triangles", triangles, MAX_TRIANGLES)?;
                pieces.push(Piece {
                    node,
                    material,
                    mesh,
                });
            }
        }
        Ok(Self { pieces, bones })
    }
}

/// Turns a vertex's joints into bones with weights that add up to one.
fn bind(vertex: &mut Vertex, own_bone: u32, joints: u32) -> Result<(), ModelError> {
    let pulling = vertex.influences.partition_point(|it| it.1 > 0.0);
    let pulls = &mut vertex.influences[..pulling];
    if joints == 0 || pulls.is_empty() {
        vertex.fix_to(own_bone);
        return Ok(());
    }
    let total: f32 = pulls.iter().map(|(_, weight)| weight).sum();
    for (joint, weight) in pulls {
        if *joint >= joints {
            let cause = format!("a vertex uses joint {joint} of {joints}");
            return Err(ModelError::Broken(cause));
        }
        *joint += own_bone + 1;
        *weight /= total;
    }
    Ok(())
}

fn read_skin(document: &Document, index: Index<json::Skin>) -> Result<Vec<Bone>, ModelError> {
    let skin = document.get(index)?;
    let matrices = match skin.inverse_bind_matrices {
        Some(accessor) => document.elements::<16>(accessor)?,
        None => vec![Mat4::IDENTITY.to_cols_array(); skin.joints.len()],
    };
    if matrices.len() < skin.joints.len() {
        let cause = format!("skin {index} has fewer bind matrices than joints");
        return Err(ModelError::Broken(cause));
    }
    let bone = |(&joint, matrix): (&Index<json::Node>, _)| {
        document.get(joint)?;
        Ok(Bone {
            node: joint.value(),
            inverse_bind: Mat4::from_cols_array(matrix),
        })
    };
    skin.joints.iter().zip(&matrices).map(bone).collect()
}
