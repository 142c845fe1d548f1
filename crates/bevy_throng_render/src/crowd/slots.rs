//! Which slot of its character's instance buffer each agent has.

use std::sync::Arc;

use bevy::prelude::*;

use crate::{
    bake::BakedCharacter,
    characters::Characters,
    instance::{Instance, SlotUpdate},
};

/// A buffer this small is not worth packing.
const LEAST_SLOTS_TO_PACK: u32 = 1024;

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

pub(crate) fn adopt_baked_characters(mut crowds: ResMut<Crowds>, characters: Res<Characters>) {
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

/// The agents of one character.
#[derive(Default)]
pub(crate) struct Crowd {
    pub baked: Option<Arc<BakedCharacter>>,
    /// Slots from this one on have never been used.
    pub slots: u32,
    /// This frame's changes. The GPU applies them in no order, so no slot is named twice.
    pub updates: Vec<SlotUpdate>,
    free: Vec<u32>,
    pub(super) reseat: Option<Reseat>,
}

/// Why every agent of a crowd gets a new slot in this frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reseat {
    /// The clips play on.
    Resend,
    /// The character was baked anew, so the clips start over.
    Restart,
}

impl Crowd {
    pub fn agents(&self) -> u32 {
        self.slots - self.free.len() as u32
    }

    pub(super) fn ask_for(&mut self, reseat: Reseat) {
        self.reseat = self.reseat.max(Some(reseat));
    }

    pub(super) fn take_slot(&mut self, most_slots: u32) -> Option<u32> {
        if let Some(slot) = self.free.pop() {
            return Some(slot);
        }
        let slot = Some(self.slots).filter(|&slot| slot < most_slots)?;
        self.slots += 1;
        Some(slot)
    }

    pub(super) fn vacate(&mut self, slot: u32) {
        // A removed character has no slots left to free.
        if slot >= self.slots {
            return;
        }
        self.updates.push(SlotUpdate {
            slot,
            instance: Instance::default(),
        });
        self.free.push(slot);
        // Culling visits empty slots too.
        if self.slots >= LEAST_SLOTS_TO_PACK && self.agents() < self.slots / 4 {
            self.ask_for(Reseat::Resend);
        }
    }

    pub(super) fn clear(&mut self) {
        self.slots = 0;
        self.free = Vec::new();
        self.updates = Vec::new();
    }
}
