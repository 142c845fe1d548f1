//! What being frozen does to a walker: it stops in mid-step, and finds its route again afterwards.

use super::{claims::Claims, motion::MotionFlags, steering::queue::Steering, walkers::Walkers};
use crate::{
    route::RouteService,
    state::{Frozen, Thawed},
    tick::SUBTICKS,
    zone::Zones,
};
use bevy_ecs::prelude::*;

pub(super) fn freeze(
    frozen: On<Frozen>,
    mut walkers: Walkers,
    zones: Res<Zones>,
    mut claims: ResMut<Claims>,
    (mut service, mut steering): (ResMut<RouteService>, ResMut<Steering>),
) {
    if let Some(booking) = steering.forget(frozen.entity) {
        walkers.walks.layers.book(&booking, -1);
    }
    service.withdraw(frozen.entity);
    claims.release(frozen.entity);
    walkers.with(&zones, frozen.entity, |actor, legs, ground| {
        ground.lift(frozen.entity, legs);
        legs.motion.forget_request();
        legs.motion.flags.remove(MotionFlags::STEERED);
        actor.void_route();
    });
}

pub(super) fn thaw(thawed: On<Thawed>, mut walkers: Walkers, zones: Res<Zones>) {
    walkers.with(&zones, thawed.entity, |actor, legs, ground| {
        ground.place_later(thawed.entity, legs);
        let stride = &mut legs.motion.stride;
        stride.end = { stride.end }.saturating_add(u64::from(thawed.ticks) * SUBTICKS);
        actor.void_route();
    });
}
