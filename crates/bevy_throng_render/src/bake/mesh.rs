//! The vertices and indices that the GPU draws, at every level of detail.

use std::ops::Range;

use bevy::{platform::collections::HashMap, prelude::*};
use bytemuck::{Pod, Zeroable};

use super::simplify::{Face, Simplifier};
use crate::model::{Material, Model, Posed, Surface, Triangle};

/// Full, medium and coarse. Beyond them an agent is a speck.
pub(crate) const MESH_LEVELS: usize = 3;

/// For medium and coarse: what the triangle count is divided by, and the range that it is kept in.
const REDUCTIONS: [(usize, Range<usize>); MESH_LEVELS - 1] = [(3, 160..800), (12, 56..120)];

/// What does not change from frame to frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MeshVertex {
    /// Which texel of each frame holds its position and normal.
    pub animated_vertex: u32,
    pub uv: [f32; 2],
    /// Linear, in 65535ths.
    pub color: [u16; 4],
    pub emissive: [f32; 3],
    /// Roughness, metalness, how much tint it takes, and the alpha cutoff, in 255ths.
    pub finish: [u8; 4],
}

/// The triangles that share a surface: one draw call at each level of detail.
pub(crate) struct Part {
    pub surface: Surface,
    pub indices: [Range<u32>; MESH_LEVELS],
}

pub(crate) struct CrowdMesh {
    pub vertices: Vec<MeshVertex>,
    pub indices: Vec<u32>,
    pub parts: Vec<Part>,
}

/// A corner of a simplified triangle keeps its own colour, and moves as another vertex does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    looks_like: u32,
    moves_like: u32,
}

/// A triangle's material and corners.
type LevelTriangle = (usize, [Corner; 3]);

impl CrowdMesh {
    /// `tinted` says for each material whether it takes the tint.
    pub(super) fn build(model: &Model, standing: &Posed, tinted: &[bool]) -> Self {
        let levels = levels_of_detail(model, standing);
        let mut surfaces: Vec<&Surface> = Vec::new();
        for triangle in &model.geometry.triangles {
            let surface = &model.materials[triangle.material].surface;
            if !surfaces.contains(&surface) {
                surfaces.push(surface);
            }
        }
        let mut mesh = Self {
            vertices: Vec::new(),
            indices: Vec::new(),
            parts: Vec::new(),
        };
        let mut known = HashMap::<Corner, u32>::default();
        for surface in surfaces {
            let indices = levels.each_ref().map(|triangles| {
                let first = mesh.indices.len() as u32;
                for &(index, corners) in triangles {
                    let material = &model.materials[index];
                    for corner in corners.into_iter().filter(|_| material.surface == *surface) {
                        mesh.indices.push(*known.entry(corner).or_insert_with(|| {
                            mesh.vertices.push(MeshVertex::new(
                                model,
                                corner,
                                material,
                                tinted[index],
                            ));
                            mesh.vertices.len() as u32 - 1
                        }));
                    }
                }
                first..mesh.indices.len() as u32
            });
            mesh.parts.push(Part {
                surface: surface.clone(),
                indices,
            });
        }
        mesh
    }

    /// The animated vertices of each triangle at one level of detail.
    pub fn triangles(&self, level: usize) -> impl Iterator<Item = [u32; 3]> {
        let ranges = self.parts.iter().map(move |part| &part.indices[level]);
        ranges
            .flat_map(|range| {
                self.indices[range.start as usize..range.end as usize]
                    .as_chunks()
                    .0
            })
            .map(|corners| corners.map(|index| self.vertices[index as usize].animated_vertex))
    }
}

impl MeshVertex {
    fn new(model: &Model, corner: Corner, material: &Material, tinted: bool) -> Self {
        let source = &model.geometry.vertices[corner.looks_like as usize];
        let color = source.color * material.color * f32::from(u16::MAX);
        let finish = [
            material.roughness,
            material.metallic,
            tinted.into(),
            material.alpha_cutoff,
        ];
        Self {
            animated_vertex: corner.moves_like,
            uv: source.uv.into(),
            color: color.round().as_u16vec4().into(),
            emissive: material.emissive.into(),
            finish: finish.map(|share| (share * 255.0).round() as u8),
        }
    }
}

fn levels_of_detail(model: &Model, standing: &Posed) -> [Vec<LevelTriangle>; MESH_LEVELS] {
    let triangles = &model.geometry.triangles;
    let welded = Welded::new(model, standing);
    let face = |(source, triangle): (usize, &Triangle)| Face {
        points: triangle
            .corners
            .map(|corner| welded.point_of[corner as usize]),
        source,
    };
    let faces = triangles.iter().enumerate().map(face).collect();
    let mut simplifier = Simplifier::new(&welded.points, faces);
    let [medium, coarse] = REDUCTIONS.map(|(divisor, range)| {
        simplifier.reduce_to((triangles.len() / divisor).clamp(range.start, range.end));
        let faces = simplifier.faces.iter();
        faces
            .map(|face| welded.unweld(face, triangles[face.source], standing))
            .collect()
    });
    let unmoved = |vertex| Corner {
        looks_like: vertex,
        moves_like: vertex,
    };
    let full = triangles
        .iter()
        .map(|it| (it.material, it.corners.map(unmoved)))
        .collect();
    [full, medium, coarse]
}

/// Vertices that lie together and follow the same bone are one point, so that seams stay closed.
#[derive(Default)]
struct Welded {
    points: Vec<Vec3>,
    point_of: Vec<u32>,
    vertices_at: Vec<Vec<u32>>,
}

impl Welded {
    fn new(model: &Model, standing: &Posed) -> Self {
        let mut welded = Self::default();
        let mut known = HashMap::<_, u32>::default();
        let vertices = model.geometry.vertices.iter().zip(&standing.positions);
        for (index, (vertex, position)) in (0..).zip(vertices) {
            let place = (position.to_array().map(f32::to_bits), vertex.main_bone());
            let point = *known.entry(place).or_insert_with(|| {
                welded.points.push(*position);
                welded.vertices_at.push(Vec::new());
                welded.points.len() as u32 - 1
            });
            welded.point_of.push(point);
            welded.vertices_at[point as usize].push(index);
        }
        welded
    }

    /// Of the vertices at each of the face's points, takes the one whose normal suits it best.
    fn unweld(&self, face: &Face, source: Triangle, standing: &Posed) -> LevelTriangle {
        let normal = face.normal(|point| self.points[point as usize]);
        let agreement = |vertex: &&u32| standing.normals[**vertex as usize].dot(normal);
        let corners = [0, 1, 2].map(|corner| {
            let candidates = self.vertices_at[face.points[corner] as usize].iter();
            let best = candidates.max_by(|a, b| agreement(a).total_cmp(&agreement(b)));
            let looks_like = source.corners[corner];
            Corner {
                looks_like,
                moves_like: best.copied().unwrap_or(looks_like),
            }
        });
        (source.material, corners)
    }
}
