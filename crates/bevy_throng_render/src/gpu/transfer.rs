//! Carries a frame's changes from the main world into the GPU's buffers.

use std::sync::Arc;

use bevy::{
    prelude::*,
    render::{MainWorld, render_resource::*},
};
use bytemuck::{bytes_of, cast_slice};

use super::{
    character::GpuCharacter, crowd::GpuCrowd, simple::SimpleCrowds, uploader::Uploader,
    views::CrowdViews,
};
use crate::{
    bake::BakedCharacter,
    crowd::{Crowds, ZoneRow, ZoneTable},
    instance::SlotUpdate,
    settings::CrowdSettings,
};

#[derive(Resource, Default)]
pub(super) struct Extracted {
    pub settings: CrowdSettings,
    pub revision: u64,
    pub crowds: Vec<ExtractedCrowd>,
    pub zones: Vec<ZoneRow>,
}

#[derive(Default)]
pub(super) struct ExtractedCrowd {
    pub baked: Option<Arc<BakedCharacter>>,
    pub slots: u32,
    pub updates: Vec<SlotUpdate>,
}

/// Made anew with each device.
#[derive(Resource, Default)]
pub(super) struct GpuCrowds {
    by_character: Vec<Option<GpuCrowd>>,
    zones: Option<Buffer>,
    sent_zones: Vec<ZoneRow>,
    has_asked_for_everything: bool,
    /// In place of the others, on a lesser device.
    pub simple: SimpleCrowds,
}

impl GpuCrowds {
    pub fn iter(&self) -> impl Iterator<Item = &GpuCrowd> {
        self.by_character.iter().flatten()
    }

    pub fn characters(&self) -> impl Iterator<Item = &GpuCharacter> {
        self.iter()
            .map(|crowd| &crowd.character)
            .chain(self.simple.characters())
    }

    fn send_zones(&mut self, zones: &[ZoneRow], gpu: &Uploader) {
        match &self.zones {
            Some(buffer) if zones.len() == self.sent_zones.len() => {
                let rows = zones.iter().zip(&self.sent_zones).enumerate();
                for (index, (row, _)) in rows.filter(|(_, (row, sent))| row != sent) {
                    gpu.write(buffer, index * size_of::<ZoneRow>(), bytes_of(row));
                }
            }
            _ => {
                let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
                self.zones = Some(gpu.filled("crowd zones", cast_slice(zones), usage));
                self.by_character
                    .iter_mut()
                    .flatten()
                    .for_each(|crowd| crowd.views.clear());
            }
        }
        zones.clone_into(&mut self.sent_zones);
    }
}

pub(super) fn extract(
    mut main_world: ResMut<MainWorld>,
    mut extracted: ResMut<Extracted>,
    mut gpu_crowds: ResMut<GpuCrowds>,
) {
    extracted.settings.clone_from(main_world.resource());
    extracted
        .zones
        .clone_from(&main_world.resource::<ZoneTable>().rows);
    let mut crowds = main_world.resource_mut::<Crowds>();
    // A device that replaces a lost one starts with empty buffers.
    if !std::mem::replace(&mut gpu_crowds.has_asked_for_everything, true) {
        crowds.resend();
    }
    extracted.revision = crowds.revision;
    extracted
        .crowds
        .resize_with(crowds.by_character.len(), default);
    for (copy, crowd) in extracted.crowds.iter_mut().zip(&mut crowds.by_character) {
        copy.baked.clone_from(&crowd.baked);
        copy.slots = crowd.slots;
        // The two worlds trade lists, so that neither copies nor allocates.
        copy.updates.clear();
        std::mem::swap(&mut copy.updates, &mut crowd.updates);
    }
}

pub(super) fn upload_changes(
    mut crowds: ResMut<GpuCrowds>,
    extracted: Res<Extracted>,
    gpu: Uploader,
) {
    crowds.send_zones(&extracted.zones, &gpu);
    crowds
        .by_character
        .resize_with(extracted.crowds.len(), || None);
    for (crowd, source) in crowds.by_character.iter_mut().zip(&extracted.crowds) {
        let uploaded = crowd
            .as_ref()
            .map(|crowd| Arc::as_ptr(&crowd.character.baked));
        if uploaded != source.baked.as_ref().map(Arc::as_ptr) {
            *crowd = source.baked.clone().map(|baked| GpuCrowd::new(baked, &gpu));
        }
        if let Some(crowd) = crowd {
            crowd.outgrown = None;
            crowd.update(source.slots, &source.updates, &extracted.settings, &gpu);
        }
    }
}

/// Gives each crowd that has agents its lists for each view.
pub(super) fn prepare_view_lists(
    mut crowds: ResMut<GpuCrowds>,
    views: Res<CrowdViews>,
    gpu: Uploader,
) {
    let GpuCrowds {
        by_character,
        zones: Some(zones),
        ..
    } = &mut *crowds
    else {
        return;
    };
    for crowd in by_character.iter_mut().flatten() {
        let has_agents = crowd.slots > 0;
        crowd
            .views
            .retain(|view, _| has_agents && views.0.contains_key(view));
        for &view in views.0.keys().filter(|_| has_agents) {
            if !crowd.views.contains_key(&view) {
                let lists = crowd.new_lists(zones, &gpu);
                crowd.views.insert(view, lists);
            }
        }
    }
}
