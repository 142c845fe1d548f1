//! Every mesh of the scene as one skinned mesh. A rigid part is a skin of one bone.

use bevy::prelude::*;
use gltf::json::{self, Index};

use super::{
    document::Document,
    error::ModelError,
    material::Material,
    nodes::NodeTree,
    primitive::{MAX_INFLUENCES, MorphTarget, Primitive, Vertex},
};

const MAX_VERTICES: u64 = 1 << 20;
const MAX_TRIANGLES: u64 = 1 << 21;

#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    pub corners: [u32; 3],
    pub material: usize,
}

struct Bone {
    node: usize,
    inverse_bind: Mat4,
}

/// The morph targets of a run of vertices, and the node that holds their weights.
struct Morphs {
    node: usize,
    first_vertex: usize,
    targets: Vec<MorphTarget>,
}

#[derive(Default)]
pub(crate) struct Geometry {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<Triangle>,
    bones: Vec<Bone>,
    morphs: Vec<Morphs>,
}

/// Every vertex at one moment.
#[derive(Clone)]
pub(crate) struct Posed {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

impl Geometry {
    pub(super) fn read(
        document: &Document,
        tree: &NodeTree,
        materials: &[Material],
    ) -> Result<Self, ModelError> {
        let at_rest = tree.model_from_nodes(|node| tree.nodes[node].rest);
        let mut geometry = Self::default();
        for &node in &tree.shown {
            let source = &document.root.nodes[node];
            let Some(mesh) = source.mesh else {
                continue;
            };
            // The node's own bone comes first, and its skin's joints follow.
            let own_bone = geometry.bones.len() as u32;
            geometry.bones.push(Bone {
                node,
                inverse_bind: Mat4::IDENTITY,
            });
            if let Some(skin) = source.skin {
                geometry.bones.extend(read_skin(document, skin)?);
            }
            let mirrored = source.skin.is_none() && at_rest[node].determinant() < 0.0;
            for primitive in &document.get(mesh)?.primitives {
                let material = match primitive.material {
                    Some(material) => document.get(material).map(|_| material.value())?,
                    None => materials.len() - 1,
                };
                let Some(mut primitive) =
                    Primitive::read(document, primitive, &materials[material])?
                else {
                    continue;
                };
                let joints = geometry.bones.len() as u32 - own_bone - 1;
                for vertex in &mut primitive.vertices {
                    bind(vertex, own_bone, joints)?;
                }
                if mirrored {
                    primitive
                        .triangles
                        .iter_mut()
                        .for_each(|corners| corners.swap(1, 2));
                }
                geometry.append(primitive, node, material)?;
            }
        }
        if geometry.triangles.is_empty() {
            return Err(ModelError::NoTriangles);
        }
        Ok(geometry)
    }

    fn append(
        &mut self,
        primitive: Primitive,
        node: usize,
        material: usize,
    ) -> Result<(), ModelError> {
        let first_vertex = self.vertices.len();
        self.vertices.extend(primitive.vertices);
        self.triangles
            .extend(primitive.triangles.iter().map(|corners| Triangle {
                corners: corners.map(|corner| corner + first_vertex as u32),
                material,
            }));
        let targets = primitive.targets;
        self.morphs.push(Morphs {
            node,
            first_vertex,
            targets,
        });
        ModelError::check_limit("vertices", self.vertices.len() as u64, MAX_VERTICES)?;
        ModelError::check_limit("triangles", self.triangles.len() as u64, MAX_TRIANGLES)
    }

    /// Morphs and skins every vertex. Both slices are indexed by node.
    pub(super) fn deform(&self, node_matrices: &[Mat4], weights: &[Vec<f32>]) -> Posed {
        let (mut positions, mut normals): (Vec<_>, Vec<_>) = self
            .vertices
            .iter()
            .map(|it| (it.position, it.normal))
            .unzip();
        for morphs in &self.morphs {
            let targets = morphs.targets.iter().zip(&weights[morphs.node]);
            for (target, &weight) in targets.filter(|(_, weight)| **weight != 0.0) {
                for (at, [position, normal]) in (morphs.first_vertex..).zip(target) {
                    positions[at] += weight * *position;
                    normals[at] += weight * *normal;
                }
            }
        }
        let bone_matrix = |bone: &Bone| node_matrices[bone.node] * bone.inverse_bind;
        let bones: Vec<_> = self.bones.iter().map(bone_matrix).collect();
        for (at, vertex) in self.vertices.iter().enumerate() {
            let pulls = vertex
                .influences
                .iter()
                .take_while(|(_, weight)| *weight > 0.0);
            let matrix: Mat4 = pulls
                .map(|&(bone, weight)| bones[bone as usize] * weight)
                .sum();
            positions[at] = (matrix * positions[at].extend(1.0)).truncate();
            normals[at] = turn_normal(Mat3A::from_mat4(matrix), normals[at]);
        }
        Posed { positions, normals }
    }
}

/// Multiplies by the inverse transpose, up to a length, so that a flattened bone does no harm.
fn turn_normal(matrix: Mat3A, normal: Vec3) -> Vec3 {
    let Mat3A {
        x_axis: x,
        y_axis: y,
        z_axis: z,
    } = matrix;
    let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
    (cofactors * normal * matrix.determinant().signum()).normalize_or(Vec3::Y)
}

/// Turns a vertex's joints into bones with weights that add up to one.
fn bind(vertex: &mut Vertex, own_bone: u32, joints: u32) -> Result<(), ModelError> {
    let total: f32 = vertex
        .influences
        .iter()
        .map(|(_, weight)| weight.max(0.0))
        .sum();
    if joints == 0 || total == 0.0 {
        vertex.influences = [(own_bone, 0.0); MAX_INFLUENCES];
        vertex.influences[0].1 = 1.0;
        return Ok(());
    }
    for (joint, weight) in vertex
        .influences
        .iter_mut()
        .filter(|(_, weight)| *weight > 0.0)
    {
        if *joint >= joints {
            return Err(ModelError::Broken(format!(
                "a vertex uses joint {joint} of {joints}"
            )));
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
