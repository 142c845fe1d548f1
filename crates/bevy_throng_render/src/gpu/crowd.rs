//! The buffers of one character's crowd. They persist, and grow or shrink only now and then.

use std::sync::Arc;

use bevy::{ecs::entity::EntityHashMap, prelude::*, render::render_resource::*};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::{character::GpuCharacter, lists::ViewLists, uploader::Uploader};
use crate::{
    bake::BakedCharacter,
    instance::{Instance, SlotUpdate, most_slots},
    settings::CrowdSettings,
};

const LEAST_CAPACITY: u32 = 256;
/// The size of `Frames` in `types.wgsl`.
const FRAMES_BYTES: u64 = 16;

/// `Crowd` in `types.wgsl`.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct CrowdUniform {
    origin: [f32; 3],
    vertices: u32,
    step: [f32; 3],
    texture_width_bits: u32,
    speck_plain: [f32; 3],
    height: f32,
    speck_tinted: [f32; 3],
    width: f32,
    detail_thresholds: [f32; 3],
    cross_fade: f32,
    radius: f32,
    slots: u32,
    capacity: u32,
    speck_area: f32,
}

pub(super) struct GpuCrowd {
    pub character: GpuCharacter,
    pub slots: u32,
    capacity: u32,
    uniform: Buffer,
    pub instances: Buffer,
    frames: Buffer,
    pub views: EntityHashMap<ViewLists>,
    /// The instances from before a resize, until they have been copied over.
    pub outgrown: Option<Buffer>,
    /// This frame's updates: their binding and their number.
    pub scatter: Option<(BindGroup, u32)>,
    updates: Option<Buffer>,
    sent_uniform: CrowdUniform,
}

impl GpuCrowd {
    pub fn new(baked: Arc<BakedCharacter>, gpu: &Uploader) -> Self {
        let (instances, frames) = slot_buffers(LEAST_CAPACITY, gpu);
        let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE | BufferUsages::COPY_DST;
        Self {
            character: GpuCharacter::upload(baked, gpu),
            slots: 0,
            capacity: LEAST_CAPACITY,
            uniform: gpu.zeroed("crowd", size_of::<CrowdUniform>() as u64, usage),
            instances,
            frames,
            views: default(),
            outgrown: None,
            scatter: None,
            updates: None,
            sent_uniform: default(),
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
        let uniform = self.uniform_value(settings);
        if uniform != self.sent_uniform {
            gpu.write(&self.uniform, 0, bytes_of(&uniform));
            self.sent_uniform = uniform;
        }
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
        let shared = [&self.uniform, &self.instances, zones, &self.frames];
        ViewLists::new(&self.character, self.capacity, shared, gpu)
    }

    fn uniform_value(&self, settings: &CrowdSettings) -> CrowdUniform {
        let BakedCharacter {
            animation, speck, ..
        } = &*self.character.baked;
        let corner = animation.origin - Vec3::Y * speck.height / 2.0;
        let detail = settings.detail;
        CrowdUniform {
            origin: animation.origin.into(),
            vertices: animation.vertices,
            step: animation.step.into(),
            texture_width_bits: animation.size.x.ilog2(),
            speck_plain: speck.plain.into(),
            height: speck.height,
            speck_tinted: speck.tinted.into(),
            width: speck.width,
            detail_thresholds: [detail.full, detail.medium, detail.coarse],
            cross_fade: settings.cross_fade.max(0.0),
            radius: corner
                .abs()
                .max((corner + animation.extent()).abs())
                .length(),
            slots: self.slots,
            capacity: self.capacity,
            speck_area: speck.area,
        }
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
