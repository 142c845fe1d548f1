//! The buffers of one character's crowd. They persist, and grow or shrink only now and then.

use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, prelude::*, render::render_resource::*};
use bytemuck::cast_slice;

use super::{
    character::GpuCharacter,
    lists::ViewLists,
    uniform::{CrowdUniform, SentUniform},
    uploader::Uploader,
};
use crate::{
    bake::BakedCharacter,
    instance::{Instance, SlotUpdate, most_slots},
    settings::CrowdSettings,
};

const LEAST_CAPACITY: u32 = 256;
/// The size of `Frames` in `types.wgsl`.
const FRAMES_BYTES: u64 = 16;
/// The length of `clips` in `cull.wgsl`.
const CLIP_ROWS: usize = 256;

pub(super) struct GpuCrowd {
    pub character: GpuCharacter,
    pub slots: u32,
    capacity: u32,
    uniform: SentUniform,
    clips: Buffer,
    frame_phases: Buffer,
    pub instances: Buffer,
    frames: Buffer,
    pub views: EntityHashMap<ViewLists>,
    /// The instances from before a resize, until they have been copied over.
    pub outgrown: Option<Buffer>,
    /// This frame's updates: their binding and their number.
    pub scatter: Option<(BindGroup, u32)>,
    updates: Option<Buffer>,
}

impl GpuCrowd {
    pub fn new(baked: Arc<BakedCharacter>, gpu: &Uploader) -> Self {
        let (instances, frames) = slot_buffers(LEAST_CAPACITY, gpu);
        let mut clips = [[0; 4]; CLIP_ROWS];
        for (row, clip) in clips.iter_mut().zip(&baked.clips) {
            *row = [
                clip.frames.start as u32,
                clip.frames.end as u32 - 1,
                clip.looping.into(),
                0,
            ];
        }
        Self {
            clips: gpu.filled("crowd clips", cast_slice(&clips), BufferUsages::UNIFORM),
            frame_phases: gpu.filled(
                "crowd frames",
                cast_slice(&baked.frame_phases),
                BufferUsages::STORAGE,
            ),
            character: GpuCharacter::upload(baked, gpu),
            slots: 0,
            capacity: LEAST_CAPACITY,
            uniform: SentUniform::new(BufferUsages::STORAGE, gpu),
            instances,
            frames,
            views: default(),
            outgrown: None,
            scatter: None,
            updates: None,
        }
    }

    pub fn update(
        &mut self,
        slots: u32,
        updates: &[SlotUpdate],
        settings: &CrowdSettings,
        gpu: &Uploader,
    ) {
        self.slots = slots;
        if slots > self.capacity || slots.max(LEAST_CAPACITY) < self.capacity / 4 {
            self.capacity = (slots + slots / 4)
                .max(LEAST_CAPACITY)
                .min(most_slots(&gpu.device));
            let (instances, frames) = slot_buffers(self.capacity, gpu);
            self.outgrown = Some(std::mem::replace(&mut self.instances, instances));
            self.frames = frames;
            self.updates = None;
            self.views.clear();
        }
        let uniform = CrowdUniform::new(&self.character.baked, settings, slots, self.capacity);
        self.uniform.set(uniform, gpu);

        self.scatter = BufferSize::new(size_of_val(updates) as u64).map(|size| {
            let buffer = self.updates.get_or_insert_with(|| {
                let room = u64::from(self.capacity) * size_of::<SlotUpdate>() as u64;
                gpu.zeroed(
                    "crowd updates",
                    room,
                    BufferUsages::STORAGE | BufferUsages::COPY_DST,
                )
            });
            gpu.write(buffer, 0, cast_slice(updates));
            let sent = BufferBinding {
                buffer,
                offset: 0,
                size: Some(size),
            };
            let entries = BindGroupEntries::sequential((sent, self.instances.as_entire_binding()));
            (
                gpu.bind(&gpu.layouts.scatter, &entries),
                updates.len() as u32,
            )
        });
    }

    pub fn new_lists(&self, zones: &Buffer, gpu: &Uploader) -> ViewLists {
        let shared = [&self.uniform.buffer, &self.instances, zones, &self.frames];
        ViewLists::new(
            &self.character,
            self.capacity,
            shared,
            [&self.clips, &self.frame_phases],
            gpu,
        )
    }
}

fn slot_buffers(capacity: u32, gpu: &Uploader) -> (Buffer, Buffer) {
    let slots = u64::from(capacity);
    let movable = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    (
        gpu.zeroed(
            "crowd instances",
            slots * size_of::<Instance>() as u64,
            movable,
        ),
        gpu.zeroed("crowd frames", slots * FRAMES_BYTES, BufferUsages::STORAGE),
    )
}
