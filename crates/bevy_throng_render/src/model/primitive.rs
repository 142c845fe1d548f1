//! One glTF primitive, read into checked vertices and triangles.

use bevy::prelude::*;
use gltf::json::{
    self, Accessor, Index,
    mesh::{Mode, Semantic},
    validation::Checked::Valid,
};

use super::{document::Document, error::ModelError, material::Material};

/// Two sets of four, which is the most that exporters write.
pub(super) const MAX_INFLUENCES: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Vertex {
    pub(super) position: Vec3,
    pub(super) normal: Vec3,
    pub uv: Vec2,
    pub color: Vec4,
    /// Bones and their weights, heaviest first.
    pub(super) influences: [(u32, f32); MAX_INFLUENCES],
}

impl Vertex {
    pub fn main_bone(&self) -> u32 {
        self.influences[0].0
    }
}

/// How far one morph target moves each vertex's position and normal.
pub(super) type MorphTarget = Vec<[Vec3; 2]>;

pub(super) struct Primitive {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    pub targets: Vec<MorphTarget>,
}

impl Primitive {
    /// `None` for points and lines. Influences are joints of the node's skin, if any.
    pub fn read(
        document: &Document,
        source: &json::mesh::Primitive,
        material: &Material,
    ) -> Result<Option<Self>, ModelError> {
        let attribute = |semantic| source.attributes.get(&Valid(semantic)).copied();
        let Some(positions) = attribute(Semantic::Positions) else {
            return Ok(None);
        };
        let positions = document.elements::<3>(positions)?;
        let columns = Columns {
            document,
            count: positions.len(),
        };
        let triangles = read_triangles(document, source, columns.count)?;
        if triangles.is_empty() {
            return Ok(None);
        }
        let normals = columns.read::<3>(attribute(Semantic::Normals))?;
        let uvs = columns.read::<2>(attribute(Semantic::TexCoords(material.uv_set)))?;
        let colors = columns.colors(attribute(Semantic::Colors(0)))?;
        let mut joints = Vec::new();
        let mut weights = Vec::new();
        for set in 0..MAX_INFLUENCES as u32 / 4 {
            joints.push(columns.read::<4>(attribute(Semantic::Joints(set)))?);
            weights.push(columns.read::<4>(attribute(Semantic::Weights(set)))?);
        }
        let vertex = |at: usize| {
            let influence = |n: usize| (joints[n / 4][at][n % 4] as u32, weights[n / 4][at][n % 4]);
            let mut influences: [_; MAX_INFLUENCES] = std::array::from_fn(influence);
            influences.sort_by(|a, b| b.1.total_cmp(&a.1));
            Vertex {
                position: positions[at].into(),
                normal: normals[at].into(),
                uv: material.uv_transform.transform_point2(uvs[at].into()),
                color: colors[at],
                influences,
            }
        };
        let mut targets = Vec::new();
        for target in source.targets.iter().flatten() {
            let moves = columns.read::<3>(target.positions)?.into_iter();
            let both = moves.zip(columns.read::<3>(target.normals)?);
            targets.push(
                both.map(|(position, normal)| [position.into(), normal.into()])
                    .collect(),
            );
        }
        let vertices = (0..columns.count).map(vertex).collect();
        let primitive = Self {
            vertices,
            triangles,
            targets,
        };
        Ok(Some(match attribute(Semantic::Normals) {
            Some(_) => primitive,
            None => primitive.flat_shaded(),
        }))
    }

    /// What glTF prescribes where normals are missing: each triangle gets vertices of its own.
    fn flat_shaded(self) -> Self {
        let mut vertices = Vec::new();
        for triangle in &self.triangles {
            let corners = triangle.map(|corner| self.vertices[corner as usize]);
            let [a, b, c] = corners.map(|corner| corner.position);
            let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
            vertices.extend(corners.map(|corner| Vertex { normal, ..corner }));
        }
        let corners = self.triangles.as_flattened();
        let spread = |target: &MorphTarget| corners.iter().map(|&it| target[it as usize]).collect();
        let firsts = (0..vertices.len() as u32).step_by(3);
        Self {
            vertices,
            triangles: firsts.map(|first| [first, first + 1, first + 2]).collect(),
            targets: self.targets.iter().map(spread).collect(),
        }
    }
}

/// Reads attributes that must have one element for each vertex.
struct Columns<'a> {
    document: &'a Document,
    count: usize,
}

impl Columns<'_> {
    /// An attribute that is absent is all zeros.
    fn read<const N: usize>(
        &self,
        accessor: Option<Index<Accessor>>,
    ) -> Result<Vec<[f32; N]>, ModelError> {
        let Some(accessor) = accessor else {
            return Ok(vec![[0.0; N]; self.count]);
        };
        let elements = self.document.elements(accessor)?;
        if elements.len() != self.count {
            let (found, count) = (elements.len(), self.count);
            let cause = format!("accessor {accessor} has {found} elements for {count} vertices");
            return Err(ModelError::Broken(cause));
        }
        Ok(elements)
    }

    fn colors(&self, accessor: Option<Index<Accessor>>) -> Result<Vec<Vec4>, ModelError> {
        let Some(index) = accessor else {
            return Ok(vec![Vec4::ONE; self.count]);
        };
        if self.document.get(index)?.type_ == Valid(json::accessor::Type::Vec3) {
            let opaque = |rgb| Vec3::from(rgb).extend(1.0);
            return Ok(self.read::<3>(accessor)?.into_iter().map(opaque).collect());
        }
        Ok(self
            .read::<4>(accessor)?
            .into_iter()
            .map(Vec4::from)
            .collect())
    }
}

fn read_triangles(
    document: &Document,
    source: &json::mesh::Primitive,
    vertex_count: usize,
) -> Result<Vec<[u32; 3]>, ModelError> {
    let indices: Vec<u32> = match source.indices {
        Some(indices) => document
            .elements(indices)?
            .iter()
            .map(|&[it]| it as u32)
            .collect(),
        None => (0..vertex_count as u32).collect(),
    };
    if let Some(index) = indices
        .iter()
        .find(|&&index| index as usize >= vertex_count)
    {
        let cause = format!("a triangle uses vertex {index} of {vertex_count}");
        return Err(ModelError::Broken(cause));
    }
    let runs = indices.windows(3);
    Ok(match source.mode {
        Valid(Mode::Triangles) => indices.as_chunks().0.to_vec(),
        Valid(Mode::TriangleFan) => runs.map(|run| [run[1], run[2], indices[0]]).collect(),
        Valid(Mode::TriangleStrip) => runs
            .enumerate()
            .map(|(n, run)| [run[0], run[1 + n % 2], run[2 - n % 2]])
            .collect(),
        _ => Vec::new(),
    })
}
