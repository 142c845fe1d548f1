//! What being frozen does to a walker: it stops in mid-step, and finds its route again afterwards.

use super::{claims::Claims, walkers::Walkers};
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
    mut service: ResMut<RouteService>,
) {
    service.withdraw(frozen.entity);
    claims.release(frozen.entity);
    walkers.with(&zones, frozen.entity, |actor, legs, ground| {
        ground.lift(frozen.entity, legs);
        legs.motion.forget_request();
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
