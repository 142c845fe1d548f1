//! What culling writes for one crowd in one view: lists of slots, and the draw calls over them.

use std::ops::Range;

use bevy::render::render_resource::*;
use bytemuck::cast_slice;

use super::{character::GpuCharacter, uploader::Uploader};
use crate::bake::MESH_LEVELS;

/// Byte offsets in `Draws` of `cull.wgsl`.
pub(super) const SPECK_DRAW: u64 = 16;
const FIRST_MESH_DRAW: usize = 32;
const MESH_DRAW_BYTES: usize = 20;

pub(super) struct ViewLists {
    pub lists: Buffer,
    pub draws: Buffer,
    pub for_culling: BindGroup,
    pub for_drawing: BindGroup,
    list_bytes: u64,
}

impl ViewLists {
    /// `shared` holds the first four bindings of both groups.
    pub fn new(
        character: &GpuCharacter,
        capacity: u32,
        shared: [&Buffer; 4],
        [clips, frame_phases]: [&Buffer; 2],
        gpu: &Uploader,
    ) -> Self {
        let list_bytes = u64::from(capacity) * size_of::<u32>() as u64;
        let size = list_bytes * (1 + MESH_LEVELS as u64);
        let lists = gpu.zeroed(
            "crowd lists",
            size,
            BufferUsages::STORAGE | BufferUsages::VERTEX,
        );
        let mut words = vec![0; FIRST_MESH_DRAW / size_of::<u32>()];
        for indices in character
            .baked
            .mesh
            .parts
            .iter()
            .flat_map(|part| &part.indices)
        {
            words.extend([indices.len() as u32, 0, indices.start, 0, 0]);
        }
        let usage = BufferUsages::STORAGE | BufferUsages::INDIRECT;
        let draws = gpu.filled("crowd draws", cast_slice(&words), usage);
        let bind = |layout, more: &[BindingResource]| {
            let resources = shared
                .into_iter()
                .chain([&lists])
                .map(|it| it.as_entire_binding())
                .chain(more.to_vec());
            let entries = (0..)
                .zip(resources)
                .map(|(binding, resource)| BindGroupEntry { binding, resource });
            gpu.bind(layout, &entries.collect::<Vec<_>>())
        };
        let culling = [&draws, clips, frame_phases];
        let for_culling = bind(
            &gpu.layouts.cull_crowd,
            &culling.map(|it| it.as_entire_binding()),
        );
        let animation = BindingResource::TextureView(&character.animation);
        let for_drawing = bind(&gpu.layouts.draw_crowd, &[animation]);
        Self {
            lists,
            draws,
            for_culling,
            for_drawing,
            list_bytes,
        }
    }

    /// The bytes of `lists` that hold a mesh level's slots. The specks' list comes before them.
    pub fn mesh_list(&self, level: usize) -> Range<u64> {
        let start = self.list_bytes * (1 + level as u64);
        start..start + self.list_bytes
    }

    pub fn mesh_draw(part: usize, level: usize) -> u64 {
        (FIRST_MESH_DRAW + (part * MESH_LEVELS + level) * MESH_DRAW_BYTES) as u64
    }
}
