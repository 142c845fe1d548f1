//! The main world's side: keeps one instance for each agent, and lists those that changed.

mod focus;
mod instance;
mod seats;
mod sync;
mod zones;

use std::sync::Arc;

use bevy::prelude::*;

use seats::{Notices, Reseat};
pub(crate) use {
    instance::{Instance, SlotUpdate},
    seats::{Crowd, Seat, leave_seat, note_change},
    zones::{ZoneRow, ZoneTable},
};

use crate::{Characters, CrowdSystems, characters::bake_characters, stats::publish_stats};

#[derive(Resource, Default)]
pub(crate) struct Crowds {
    pub by_character: Vec<Crowd>,
    /// Counts the changes to what is baked.
    pub revision: u64,
}

impl Crowds {
    pub fn agents(&self) -> u32 {
        self.by_character.iter().map(Crowd::agents).sum()
    }

    /// Sends every agent to the GPU again.
    pub fn resend(&mut self) {
        self.by_character
            .iter_mut()
            .for_each(|crowd| crowd.ask_for(Reseat::Resend));
    }
}

pub(crate) fn plugin(app: &mut App) {
    let systems = (
        bake_characters,
        adopt_baked_characters,
        zones::update_zone_table,
        sync::sync_crowds,
        sync::warn_of_unlisted_clips,
        focus::focus_on_cameras,
        publish_stats,
    );
    app.init_resource::<Crowds>()
        .init_resource::<Notices>()
        .init_resource::<ZoneTable>()
        .init_resource::<sync::UnlistedClips>()
        .add_observer(seats::note_disabling::<Add>)
        .add_observer(seats::note_disabling::<Remove>)
        .add_systems(PostUpdate, systems.chain().in_set(CrowdSystems));
}

fn adopt_baked_characters(mut crowds: ResMut<Crowds>, characters: Res<Characters>) {
    let Crowds {
        by_character,
        revision,
    } = &mut *crowds;
    by_character.resize_with(characters.baked().len(), Crowd::default);
    for (crowd, baked) in by_character.iter_mut().zip(characters.baked()) {
        if crowd.baked.as_ref().map(Arc::as_ptr) != baked.map(Arc::as_ptr) {
            crowd.baked = baked.cloned();
            crowd.ask_for(Reseat::Restart);
            *revision += 1;
        }
    }
}
