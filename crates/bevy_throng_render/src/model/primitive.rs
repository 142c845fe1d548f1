//! One glTF primitive, read into checked vertices and triangles.

use std::{mem::replace, ops::RangeInclusive};

use bevy::prelude::*;
use gltf::json::{
    self, Accessor, Index,
    mesh::{Mode, Semantic},
    validation::Checked::Valid,
};

use super::{document::Document, error::ModelError, material::Material};

/// Two sets of four, which is the most that exporters write.
const MAX_INFLUENCES: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub color: Vec4,
    /// Bones and their weights, heaviest first.
    pub influences: [(u32, f32); MAX_INFLUENCES],
}

impl Vertex {
    pub fn fix_to(&mut self, bone: u32) {
        self.influences = std::array::from_fn(|n| (bone, f32::from(n == 0)));
    }
}

/// How far one morph target moves each vertex's position and normal.
pub(crate) type MorphTarget = Vec<[Vec3; 2]>;

pub(crate) struct Primitive {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    pub targets: Vec<MorphTarget>,
}

impl Primitive {
    /// `None` for points and lines. Influences are joints of the node's skin, if any.
    pub(super) fn read(
        document: &Document,
        source: &json::mesh::Primitive,
        material: &Material,
    ) -> Result<Option<Self>, ModelError> {
        let attribute = |semantic| source.attributes.get(&Valid(semantic)).copied();
        let Some(positions) = attribute(Semantic::Positions) else {
            return Ok(None);
        };
        let positions = document.elements::<3>(positions)?;
        let count = positions.len();
        let mut triangles = read_triangles(document, source, count)?;
        if triangles.is_empty() {
            return Ok(None);
        }
        let column =
            |accessor, widths, absent| read_column(document, accessor, widths, absent, count);
        let zeros_or = |accessor, width| column(accessor, width..=width, Vec4::ZERO);
        let normals = zeros_or(attribute(Semantic::Normals), 3)?;
        let uvs = zeros_or(attribute(Semantic::TexCoords(material.uv_set)), 2)?;
        let colors = column(attribute(Semantic::Colors(0)), 3..=4, Vec4::ONE)?;
        let sets =
            |semantic: fn(u32) -> Semantic| [0, 1].map(|set| zeros_or(attribute(semantic(set)), 4));
        let ([j0, j1], [w0, w1]) = (sets(Semantic::Joints), sets(Semantic::Weights));
        let (joints, weights) = ([j0?, j1?], [w0?, w1?]);
        let vertex = |&at: &usize| {
            let influence = |n: usize| (joints[n / 4][at][n % 4] as u32, weights[n / 4][at][n % 4]);
            let mut influences: [_; MAX_INFLUENCES] = std::array::from_fn(influence);
            influences.sort_by(|a, b| b.1.total_cmp(&a.1));
            Vertex {
                position: positions[at].into(),
                normal: normals[at].xyz(),
                uv: material.uv_transform.transform_point2(uvs[at].xy()),
                color: colors[at],
                influences,
            }
        };
        // Without normals glTF prescribes flat shading, so each triangle gets vertices of its own.
        let is_flat = attribute(Semantic::Normals).is_none();
        let mut sources: Vec<_> = (0..count).collect();
        if is_flat {
            let corners = triangles.as_flattened_mut().iter_mut().zip(0..);
            sources = corners.map(|(it, own)| replace(it, own) as usize).collect();
        }
        let mut vertices: Vec<_> = sources.iter().map(vertex).collect();
        for corners in vertices.as_chunks_mut().0.iter_mut().filter(|_| is_flat) {
            let [a, b, c] = corners.map(|corner| corner.position);
            let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
            corners.iter_mut().for_each(|corner| corner.normal = normal);
        }
        let mut targets = Vec::new();
        for target in source.targets.iter().flatten() {
            let moves = [zeros_or(target.positions, 3)?, zeros_or(target.normals, 3)?];
            let at_vertex = |&at: &usize| moves.each_ref().map(|it| it[at].xyz());
            targets.push(sources.iter().map(at_vertex).collect());
        }
        Ok(Some(Self {
            vertices,
            triangles,
            targets,
        }))
    }
}

/// An attribute with one element for each vertex. Components that it lacks are those of `absent`.
fn read_column(
    document: &Document,
    accessor: Option<Index<Accessor>>,
    widths: RangeInclusive<usize>,
    absent: Vec4,
    count: usize,
) -> Result<Vec<Vec4>, ModelError> {
    let mut column = vec![absent; count];
    if let Some(accessor) = accessor {
        let (numbers, width) = document.numbers(accessor)?;
        if !widths.contains(&width) || numbers.len() != count * width {
            let (found, wanted) = (numbers.len() / width, widths.end());
            return Err(ModelError::Broken(format!(
                "accessor {accessor} has {found} elements of {width} for {count} vertices of {wanted}"
            )));
        }
        for (element, numbers) in column.iter_mut().zip(numbers.chunks_exact(width)) {
            element.as_mut()[..width].copy_from_slice(numbers);
        }
    }
    Ok(column)
}

fn read_triangles(
    document: &Document,
    source: &json::mesh::Primitive,
    vertex_count: usize,
) -> Result<Vec<[u32; 3]>, ModelError> {
    let indices: Vec<u32> = match source.indices.map(|it| document.elements(it)) {
        Some(elements) => elements?.iter().map(|&[it]| it as u32).collect(),
        None => (0..vertex_count as u32).collect(),
    };
    if let Some(index) = indices.iter().find(|&&it| it as usize >= vertex_count) {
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
