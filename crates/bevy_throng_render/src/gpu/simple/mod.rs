//! Crowds on a device without compute shaders or storage buffers, such as WebGL2. The CPU keeps the
//! instances and culls them, and each view gets those that it sees as a vertex buffer.

mod sieve;

use std::{mem::offset_of, sync::Arc};

use bevy::{
    camera::primitives::Frustum,
    ecs::entity::EntityHashMap,
    mesh::VertexBufferLayout,
    prelude::*,
    render::{render_resource::*, view::ExtractedView},
};
use bytemuck::{Pod, Zeroable, cast_slice};

use super::{
    character::GpuCharacter,
    pipelines::attribute,
    transfer::{Extracted, GpuCrowds},
    uniform::{CrowdUniform, SentUniform},
    uploader::Uploader,
    views::CrowdViews,
};
use crate::{
    bake::MESH_LEVELS,
    crowd::ZoneRow,
    instance::{Clock, Instance},
    stats::SharedReport,
};
use sieve::Sieve;

/// As in `vertex.wgsl`. A zone takes four texels.
const ZONES_PER_ROW: usize = 64;
/// One for each mesh, and then the specks.
const LISTS: usize = MESH_LEVELS + 1;

/// The agent's part of `Vertex` in `vertex.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sighting {
    instance: Instance,
    frames: [f32; 4],
}

pub(super) fn agents_layout() -> VertexBufferLayout {
    VertexBufferLayout {
        array_stride: size_of::<Sighting>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes: vec![
            attribute(5, VertexFormat::Float32x4, 0),
            attribute(6, VertexFormat::Uint32x4, 16),
            attribute(7, VertexFormat::Uint32, 32),
            attribute(8, VertexFormat::Float32x4, offset_of!(Sighting, frames)),
        ],
    }
}

#[derive(Default)]
pub(super) struct SimpleCrowds {
    by_character: Vec<Option<SimpleCrowd>>,
    zones: Option<(Vec<ZoneRow>, TextureView)>,
}

struct SimpleCrowd {
    character: GpuCharacter,
    uniform: SentUniform,
    binding: Option<BindGroup>,
    instances: Vec<Instance>,
    views: EntityHashMap<Sighted>,
}

/// What one view sees of one crowd: a buffer and its number of agents, for each list.
#[derive(Default)]
pub(super) struct Sighted([Option<(Buffer, u32)>; LISTS]);

impl SimpleCrowds {
    pub fn characters(&self) -> impl Iterator<Item = &GpuCharacter> {
        self.by_character
            .iter()
            .flatten()
            .map(|crowd| &crowd.character)
    }

    pub fn seen_from(
        &self,
        view: Entity,
    ) -> impl Iterator<Item = (&GpuCharacter, &BindGroup, &Sighted)> {
        let crowds = self.by_character.iter().flatten();
        crowds
            .filter_map(move |it| Some((&it.character, it.binding.as_ref()?, it.views.get(&view)?)))
    }
}

impl Sighted {
    pub fn list(&self, list: usize) -> Option<(BufferSlice<'_>, u32)> {
        self.0[list]
            .as_ref()
            .map(|(buffer, count)| (buffer.slice(..), *count))
    }

    fn send(&mut self, lists: &[Vec<Sighting>; LISTS], gpu: &Uploader) {
        for (sent, list) in self.0.iter_mut().zip(lists) {
            let (old, bytes) = (sent.take(), size_of_val(&list[..]) as u64);
            if bytes > 0 {
                let usage = BufferUsages::VERTEX | BufferUsages::COPY_DST;
                let room = (bytes * 2).min(gpu.device.limits().max_buffer_size);
                let fitting = old.filter(|(buffer, _)| (bytes..bytes * 8).contains(&buffer.size()));
                let buffer =
                    fitting.map_or_else(|| gpu.zeroed("crowd agents", room, usage), |old| old.0);
                gpu.write(&buffer, 0, cast_slice(list));
                *sent = Some((buffer, list.len() as u32));
            }
        }
    }
}

fn zone_texture(zones: &[ZoneRow], gpu: &Uploader) -> TextureView {
    let mut rows = zones.to_vec();
    rows.resize(zones.len().next_multiple_of(ZONES_PER_ROW), default());
    let size = uvec2(
        4 * ZONES_PER_ROW as u32,
        (rows.len() / ZONES_PER_ROW) as u32,
    );
    gpu.texture(TextureFormat::Rgba32Uint, size, 1, cast_slice(&rows))
}

pub(super) fn take_changes(
    mut crowds: ResMut<GpuCrowds>,
    extracted: Res<Extracted>,
    gpu: Uploader,
) {
    let SimpleCrowds {
        by_character,
        zones,
    } = &mut crowds.simple;
    if zones
        .take_if(|(sent, _)| *sent != extracted.zones)
        .is_some()
    {
        by_character
            .iter_mut()
            .flatten()
            .for_each(|crowd| crowd.binding = None);
    }
    let (_, zones) = &*zones.get_or_insert_with(|| {
        (
            extracted.zones.clone(),
            zone_texture(&extracted.zones, &gpu),
        )
    });
    by_character.resize_with(extracted.crowds.len(), || None);
    for (crowd, source) in by_character.iter_mut().zip(&extracted.crowds) {
        crowd.take_if(|crowd| {
            source
                .baked
                .as_ref()
                .is_none_or(|baked| !Arc::ptr_eq(baked, &crowd.character.baked))
        });
        let Some(baked) = &source.baked else { continue };
        let crowd = crowd.get_or_insert_with(|| SimpleCrowd {
            character: GpuCharacter::upload(baked.clone(), &gpu),
            uniform: SentUniform::new(BufferUsages::empty(), &gpu),
            binding: None,
            instances: Vec::new(),
            views: default(),
        });
        crowd
            .uniform
            .set(CrowdUniform::new(baked, &extracted.settings, 0, 0), &gpu);
        crowd.binding.get_or_insert_with(|| {
            let entries = (
                crowd.uniform.buffer.as_entire_binding(),
                zones,
                &crowd.character.animation,
            );
            gpu.bind(
                &gpu.layouts.draw_crowd,
                &BindGroupEntries::sequential(entries),
            )
        });
        crowd.instances.resize(source.slots as usize, default());
        for update in &source.updates {
            if let Some(instance) = crowd.instances.get_mut(update.slot as usize) {
                *instance = update.instance;
            }
        }
    }
}

pub(super) fn cull(
    mut crowds: ResMut<GpuCrowds>,
    mut lists: Local<[Vec<Sighting>; LISTS]>,
    (views, extracted, time): (Res<CrowdViews>, Res<Extracted>, Res<Time>),
    eyes: Query<(&ExtractedView, Option<&Frustum>)>,
    (report, gpu): (Res<SharedReport>, Uploader),
) {
    let (mut by_detail, mut shadows) = ([0; LISTS], 0);
    for crowd in crowds.simple.by_character.iter_mut().flatten() {
        let (shape, baked) = (&crowd.uniform.value, &crowd.character.baked);
        let clock = Clock {
            now: time.elapsed_secs_wrapped(),
            cross_fade: shape.cross_fade,
        };
        crowd.views.retain(|view, _| views.0.contains_key(view));
        for (&entity, view) in &views.0 {
            let Ok([own, camera]) = eyes.get_many([entity, view.camera]) else {
                continue;
            };
            let sieve = Sieve::new(view.is_shadow().then_some(own), camera);
            lists.iter_mut().for_each(Vec::clear);
            for &instance in &crowd.instances {
                if let Some(list) = sieve.list_for(&instance, &extracted.zones, shape) {
                    let frames = (list < MESH_LEVELS)
                        .then(|| instance.frames(baked, clock, time.delta_secs()));
                    lists[list].push(Sighting {
                        instance,
                        frames: frames.unwrap_or_default(),
                    });
                }
            }
            crowd.views.entry(entity).or_default().send(&lists, &gpu);
            for (list, seen) in lists.iter().zip(&mut by_detail) {
                *(if view.is_shadow() { &mut shadows } else { seen }) += list.len() as u32;
            }
        }
    }
    let stats = &mut report.lock().stats;
    (stats.drawn_by_detail, stats.shadows_drawn) = (by_detail, shadows);
}
