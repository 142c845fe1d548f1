//! The vertices and indices that the GPU draws, at every level of detail.

use std::ops::Range;

use bevy::{platform::collections::HashMap, prelude::*};
use bytemuck::{Pod, Zeroable};

use super::{
    figure::{Figure, Posed},
    simplify::{Corner, MESH_LEVELS, levels_of_detail},
};
use crate::model::{Material, Surface};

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
    /// Roughness, metalness, how much tint it takes, and the alpha cutoff, in 65535ths.
    pub finish: [u16; 4],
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

impl CrowdMesh {
    /// `tinted` says for each material whether it takes the tint.
    pub(super) fn build(figure: &Figure, standing: &Posed, tinted: &[bool]) -> Self {
        let levels = levels_of_detail(figure, standing);
        let mut surfaces: Vec<&Surface> = Vec::new();
        for triangle in &figure.triangles {
            let surface = &figure.materials[triangle.material].surface;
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
                    let material = figure.materials[index];
                    for corner in corners.into_iter().filter(|_| material.surface == *surface) {
                        mesh.indices.push(*known.entry(corner).or_insert_with(|| {
                            mesh.vertices.push(MeshVertex::new(
                                figure,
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
    fn new(figure: &Figure, corner: Corner, material: &Material, tinted: bool) -> Self {
        let source = &figure.vertices[corner.looks_like as usize];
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
            // Rounded down, since an alpha that equals the cutoff is drawn.
            finish: finish.map(|share| (share * f32::from(u16::MAX)) as u16),
        }
    }
}
