//! Gates, which let their own side through.

use crate::{geometry::body_of, kept::kept_as_it_is};
use bevy_ecs::{
    entity::EntityHashSet, entity_disabling::Disabled, lifecycle::HookContext, prelude::*,
    world::DeferredWorld,
};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Agent, Position,
    movement::{Gateway, Gateways},
    spatial::{Dead, Enmity, Faction},
};
use serde::{Deserialize, Serialize};

/// Makes an agent a gate of its `Faction`. Spawn it in a gap of a wall. The map stays open there, so it needs
/// no movement class, and any number of factions can have gates.
///
/// While it lives, no enemy but a flyer steps on its cells. Enemies go round, fail with `Blocked`, or break it
/// down. Everybody else walks through as if it were not there.
#[derive(
    Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize,
)]
#[reflect(Component)]
#[require(Faction::PLAYERS)]
#[component(on_add = list, on_remove = unlist)]
pub struct Gate;
kept_as_it_is!(Gate, "gates");

/// No save holds it, since it follows from the gates.
#[derive(Resource, Default)]
pub(super) struct GateList {
    all: EntityHashSet,
    /// What movement has been told.
    told: (Vec<Gateway>, Enmity),
}

fn list(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut gates) = world.get_resource_mut::<GateList>() {
        gates.all.insert(context.entity);
    }
}

fn unlist(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut gates) = world.get_resource_mut::<GateList>() {
        gates.all.remove(&context.entity);
    }
}

fn gateway(gate: EntityRef) -> Option<Gateway> {
    let position = gate.get::<Position>().filter(|at| at.is_placed())?;
    (!gate.contains::<Dead>() && !gate.contains::<Disabled>()).then_some(Gateway {
        keeper: (gate.id(), gate.get::<Agent>()?.id()?),
        faction: *gate.get::<Faction>()?,
        map: position.spot().map,
        area: body_of(position, gate.get()?),
    })
}

fn gateways(world: &World) -> impl Iterator<Item = Gateway> {
    let gates = world.resource::<GateList>().all.iter();
    gates.filter_map(|&gate| gateway(world.get_entity(gate).ok()?))
}

pub(super) fn has_news(world: &World) -> bool {
    let (told, enmity) = &world.resource::<GateList>().told;
    let is_told = |own: &Gateway| {
        let place = told.binary_search_by_key(&own.keeper.1, |known| known.keeper.1);
        place.is_ok_and(|place| told[place] == *own)
    };
    let known = gateways(world).try_fold(0, |count, own| is_told(&own).then_some(count + 1));
    known != Some(told.len()) || !told.is_empty() && enmity != world.resource::<Enmity>()
}

pub(super) fn tell_movement(world: &mut World) {
    if has_news(world) {
        let mut all = Vec::from_iter(gateways(world));
        all.sort_unstable_by_key(|gateway| gateway.keeper.1);
        let set = |InRef(all): InRef<[Gateway]>, mut gateways: Gateways| gateways.set(all);
        let _ = world.run_system_cached_with(set, &all[..]);
        world.resource_mut::<GateList>().told = (all, world.resource::<Enmity>().clone());
    }
}
