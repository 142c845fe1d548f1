//! What a game puts on agents and zones.
//!
//! The agents' components are immutable, so that a change is announced by a hook and no system has
//! to scan a million agents for it.

use bevy::{
    ecs::{entity_disabling::Disabled, lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use bevy_throng::{
    action::Clip,
    pose::{Pose, PosedInFocus},
};

use crate::instance::Instance;

/// Makes the crowd draw an agent as this character. It comes from
/// [`Characters::add`](crate::Characters::add).
///
/// Insert another to change the character. Remove it to draw the agent yourself, for example with a
/// skinned model under [`PoseTransform`](bevy_throng::pose::PoseTransform).
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[reflect(opaque, Component, Debug)]
#[component(immutable, on_insert = note_change, on_discard = leave_seat, on_remove = pose_everywhere)]
#[require(Pose, PosedInFocus, Seat)]
pub struct CharacterId(u32);

impl CharacterId {
    pub(crate) fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Multiplies the colour of an agent's
/// [tinted materials](crate::Character::with_tinted_materials). Insert it again to change it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[component(immutable, on_insert = note_change, on_remove = note_change)]
pub struct Tint(pub Color);

/// Scales one agent, from 0 (hidden) to 64. Insert it again to change it.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[component(immutable, on_insert = note_change, on_remove = note_change)]
pub struct AgentScale(pub f32);

/// An agent's slot in its character's instance buffer, and what the GPU holds there.
#[derive(Component, Default)]
pub(crate) struct Seat {
    pub slot: Option<u32>,
    pub instance: Instance,
    /// The clip and speed that the instance's playback was worked out for.
    pub playing: Option<(Clip, f32)>,
}

/// What hooks have seen since the last frame.
#[derive(Resource, Default)]
pub(crate) struct Notices {
    pub changed: Vec<Entity>,
    pub vacated: Vec<(CharacterId, u32)>,
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut notices) = world.get_resource_mut::<Notices>() {
        notices.changed.push(context.entity);
    }
}

pub(crate) fn note_disabling<E: EntityEvent>(event: On<E, Disabled>, mut notices: ResMut<Notices>) {
    notices.changed.push(event.event_target());
}

fn leave_seat(mut world: DeferredWorld, context: HookContext) {
    let character = world.get::<CharacterId>(context.entity).copied();
    let slot = world
        .get_mut::<Seat>(context.entity)
        .and_then(|mut seat| seat.slot.take());
    if let Some(mut notices) = world.get_resource_mut::<Notices>() {
        notices.vacated.extend(character.zip(slot));
    }
}

fn pose_everywhere(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    world.commands().queue(move |world: &mut World| {
        if let Ok(mut agent) = world.get_entity_mut(entity)
            && !agent.contains::<CharacterId>()
        {
            agent.remove::<PosedInFocus>();
        }
    });
}
