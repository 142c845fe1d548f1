//! Which slot of its character's instance buffer each agent has.

use std::sync::Arc;

use bevy::{
    ecs::{entity_disabling::Disabled, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_throng::action::Clip;

use super::{Instance, SlotUpdate};
use crate::{BakedCharacter, CharacterId};

/// A buffer this small is not worth packing.
const LEAST_SLOTS_TO_PACK: u32 = 1024;

/// An agent's slot, and what the GPU holds there.
#[derive(Component, Default)]
pub(crate) struct Seat {
    pub(super) slot: Option<u32>,
    pub(super) instance: Instance,
    /// The clip and speed that the instance's playback was worked out for.
    pub(super) playing: Option<(Clip, f32)>,
}

/// What hooks have seen since the last frame.
#[derive(Resource, Default)]
pub(super) struct Notices {
    pub changed: Vec<Entity>,
    pub vacated: Vec<(CharacterId, u32)>,
}

pub(crate) fn note_change(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut notices) = world.get_resource_mut::<Notices>() {
        notices.changed.push(context.entity);
    }
}

pub(super) fn note_disabling<E: EntityEvent>(event: On<E, Disabled>, mut notices: ResMut<Notices>) {
    notices.changed.push(event.event_target());
}

pub(crate) fn leave_seat(mut world: DeferredWorld, context: HookContext) {
    let character = world.get::<CharacterId>(context.entity).copied();
    let slot = world
        .get_mut::<Seat>(context.entity)
        .and_then(|mut seat| seat.slot.take());
    if let Some(mut notices) = world.get_resource_mut::<Notices>() {
        notices.vacated.extend(character.zip(slot));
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
