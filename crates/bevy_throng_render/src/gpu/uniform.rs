//! What the shaders know of a whole crowd.

use bevy::{prelude::*, render::render_resource::*};
use bytemuck::{Pod, Zeroable, bytes_of};

use super::uploader::Uploader;
use crate::{bake::BakedCharacter, settings::CrowdSettings};

pub(super) struct SentUniform {
    pub buffer: Buffer,
    pub value: CrowdUniform,
}

impl SentUniform {
    pub fn new(further_usage: BufferUsages, gpu: &Uploader) -> Self {
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST | further_usage;
        Self {
            buffer: gpu.zeroed("crowd", size_of::<CrowdUniform>() as u64, usage),
            value: default(),
        }
    }

    pub fn set(&mut self, value: CrowdUniform, gpu: &Uploader) {
        if std::mem::replace(&mut self.value, value) != value {
            gpu.write(&self.buffer, 0, bytes_of(&value));
        }
    }
}

/// `Crowd` in `types.wgsl`.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CrowdUniform {
    origin: [f32; 3],
    vertices: u32,
    step: [f32; 3],
    texture_width_bits: u32,
    speck_plain: [f32; 3],
    pub height: f32,
    speck_tinted: [f32; 3],
    pub width: f32,
    pub detail_thresholds: [f32; 3],
    pub cross_fade: f32,
    pub radius: f32,
    slots: u32,
    capacity: u32,
    speck_area: f32,
}

impl CrowdUniform {
    pub fn new(
        baked: &BakedCharacter,
        settings: &CrowdSettings,
        slots: u32,
        capacity: u32,
    ) -> Self {
        let BakedCharacter {
            animation, speck, ..
        } = baked;
        let corner = animation.origin - Vec3::Y * speck.height / 2.0;
        let detail = settings.detail;
        Self {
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
            slots,
            capacity,
            speck_area: speck.area,
        }
    }
}
