//! Everything that one character shows, as one skinned mesh that can be posed on the CPU.

use bevy::prelude::*;

use crate::model::{Animation, Bone, Material, Model, MorphTarget, NodeTree, Piece, Vertex};

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub corners: [u32; 3],
    pub material: usize,
}

/// The morph targets of a run of vertices, and the node that holds their weights.
struct Morphs<'a> {
    node: usize,
    first_vertex: usize,
    targets: &'a [MorphTarget],
}

pub(super) struct Figure<'a> {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<Triangle>,
    pub materials: Vec<&'a Material>,
    /// The vertices of props follow this many.
    pub body_vertices: usize,
    tree: &'a NodeTree,
    bones: Vec<Bone>,
    morphs: Vec<Morphs<'a>>,
}

/// Every vertex at one moment.
#[derive(Clone)]
pub(super) struct Posed {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

impl<'a> Figure<'a> {
    pub fn new(model: &'a Model, shows_node: impl Fn(usize) -> bool) -> Self {
        let mut figure = Self {
            vertices: Vec::new(),
            triangles: Vec::new(),
            materials: model.materials.iter().collect(),
            body_vertices: 0,
            tree: &model.tree,
            bones: model.geometry.bones.clone(),
            morphs: Vec::new(),
        };
        let pieces = model.geometry.pieces.iter();
        for &Piece {
            node,
            material,
            ref mesh,
        } in pieces.filter(|it| shows_node(it.node))
        {
            let first_vertex = figure.vertices.len();
            figure.vertices.extend(&mesh.vertices);
            figure
                .triangles
                .extend(mesh.triangles.iter().map(|corners| Triangle {
                    corners: corners.map(|corner| corner + first_vertex as u32),
                    material,
                }));
            figure.morphs.push(Morphs {
                node,
                first_vertex,
                targets: &mesh.targets,
            });
        }
        figure.body_vertices = figure.vertices.len();
        figure
    }

    /// Fixes another model, at rest, to a node.
    pub fn hang(&mut self, prop: &'a Model, node: usize, offset: Mat4) {
        let prop = Self::new(prop, |_| true);
        let at_rest = self.tree.model_from_nodes(|it| self.tree.nodes[it].rest);
        let mirrored = (at_rest[node] * offset).determinant() < 0.0;
        let order = if mirrored { [0, 2, 1] } else { [0, 1, 2] };
        self.triangles
            .extend(prop.triangles.iter().map(|it| Triangle {
                corners: order.map(|n| it.corners[n] + self.vertices.len() as u32),
                material: it.material + self.materials.len(),
            }));
        let Posed { positions, normals } = prop.pose(None, 0.0, offset);
        for ((mut vertex, position), normal) in
            prop.vertices.into_iter().zip(positions).zip(normals)
        {
            (vertex.position, vertex.normal) = (position, normal);
            vertex.fix_to(self.bones.len() as u32);
            self.vertices.push(vertex);
        }
        self.materials.extend(prop.materials);
        let inverse_bind = Mat4::IDENTITY;
        self.bones.push(Bone { node, inverse_bind });
    }

    /// The vertices at `time` of an animation, or at rest, moved by `placement`.
    pub fn pose(&self, animation: Option<&Animation>, time: f32, placement: Mat4) -> Posed {
        let (bones, weights) = self.bones_and_weights(animation, time, placement);
        let mut positions = self.morphed(&weights, |it| it.position, 0);
        let mut normals = self.morphed(&weights, |it| it.normal, 1);
        for (at, vertex) in self.vertices.iter().enumerate() {
            let matrix = skin(vertex, &bones);
            positions[at] = (matrix * positions[at].extend(1.0)).truncate();
            normals[at] = turn_normal(Mat3A::from_mat4(matrix), normals[at]);
        }
        Posed { positions, normals }
    }

    /// The same without normals, and worked out only as far as it is read.
    pub fn positions(
        &self,
        animation: Option<&Animation>,
        time: f32,
        placement: Mat4,
    ) -> impl Iterator<Item = Vec3> {
        let (bones, weights) = self.bones_and_weights(animation, time, placement);
        let vertices = self
            .vertices
            .iter()
            .zip(self.morphed(&weights, |it| it.position, 0));
        vertices.map(move |(vertex, at)| (skin(vertex, &bones) * at.extend(1.0)).truncate())
    }

    /// The matrix of each bone, and the morph weights of each node.
    fn bones_and_weights(
        &self,
        animation: Option<&Animation>,
        time: f32,
        placement: Mat4,
    ) -> (Vec<Mat4>, Vec<Vec<f32>>) {
        let at_rest = self
            .tree
            .nodes
            .iter()
            .map(|it| (it.rest, it.rest_weights.clone()));
        let (mut transforms, mut weights): (Vec<_>, Vec<_>) = at_rest.unzip();
        if let Some(animation) = animation {
            animation.apply(time, &mut transforms, &mut weights);
        }
        let nodes = self.tree.model_from_nodes(|node| transforms[node]);
        let matrix = |bone: &Bone| placement * nodes[bone.node] * bone.inverse_bind;
        (self.bones.iter().map(matrix).collect(), weights)
    }

    /// `half` picks the positions or the normals of the targets.
    fn morphed(
        &self,
        weights: &[Vec<f32>],
        base: impl Fn(&Vertex) -> Vec3,
        half: usize,
    ) -> Vec<Vec3> {
        let mut values: Vec<_> = self.vertices.iter().map(base).collect();
        for morphs in &self.morphs {
            let targets = morphs.targets.iter().zip(&weights[morphs.node]);
            for (target, &weight) in targets.filter(|(_, weight)| **weight != 0.0) {
                for (value, moves) in values[morphs.first_vertex..].iter_mut().zip(target) {
                    *value += weight * moves[half];
                }
            }
        }
        values
    }
}

#[inline]
fn skin(vertex: &Vertex, bones: &[Mat4]) -> Mat4 {
    let pulls = vertex.influences.iter().take_while(|it| it.1 > 0.0);
    pulls
        .map(|&(bone, weight)| bones[bone as usize] * weight)
        .sum()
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
