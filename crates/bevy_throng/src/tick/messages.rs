//! How long the plugin's messages are kept.

use bevy_app::prelude::*;
use bevy_ecs::{message::MessageRegistry, prelude::*};
use std::any::TypeId;

/// A loop that runs ticks and no frames must not hoard messages.
const MOST_TICKS_KEPT: u32 = 256;

/// Bevy would drop a message after two runs of `FixedUpdate`, which at 64 Hz is before the next
/// tick. These are kept until both a tick and a frame have passed.
#[derive(Resource, Default)]
struct TickMessages {
    swaps: Vec<(TypeId, fn(&mut World))>,
    saw_frame: bool,
    ticks_kept: u32,
}

pub(super) fn age(world: &mut World) {
    let mut kept = world.resource_mut::<TickMessages>();
    kept.ticks_kept += 1;
    if std::mem::take(&mut kept.saw_frame) || kept.ticks_kept >= MOST_TICKS_KEPT {
        kept.ticks_kept = 0;
        swap(world);
    }
}

/// Drops the older half of every kind of message. Twice drops them all.
pub(crate) fn swap(world: &mut World) {
    let swaps = std::mem::take(&mut world.resource_mut::<TickMessages>().swaps);
    swaps.iter().for_each(|(_, swap)| swap(world));
    world.resource_mut::<TickMessages>().swaps = swaps;
}

pub(super) fn add<M: Message>(app: &mut App) {
    let (world, id) = (app.world_mut(), TypeId::of::<M>());
    let swaps = &mut world
        .get_resource_or_init::<TickMessages>()
        .into_inner()
        .swaps;
    if swaps.iter().any(|&(known, _)| known == id) {
        return;
    }
    swaps.push((id, |world| world.resource_mut::<Messages<M>>().update()));
    let written = world.remove_resource::<Messages<M>>();
    if written.is_some() {
        MessageRegistry::deregister_messages::<M>(world);
    }
    world.insert_resource(written.unwrap_or_default());
}

pub(super) fn build(app: &mut App) {
    app.init_resource::<TickMessages>()
        .add_systems(Last, |mut kept: ResMut<TickMessages>| kept.saw_frame = true);
}
