//! Taking the players who have no client out of their zones, until they are back.

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    entity_disabling::Disabled,
    prelude::*,
};
use bevy_throng::{TickClock, travel::Entourage};
use bevy_throng_net::Audience;
use throng_cluster::RunningZone;

/// How long a player without a client stays in play. It covers a change of servers.
const LINGER_SECONDS: u32 = 10;

/// In one tick. The others wait, so that a lost network cannot stall the zone.
const MOST_LEAVERS: usize = 16;

/// The tick since which each player has had no client. It is no part of the model.
#[derive(Resource, Default)]
struct Unattended(EntityHashMap<u32>);

pub(crate) fn set_aside_the_absent(zone: &mut RunningZone) {
    let earlier = std::mem::take(&mut zone.world_mut().get_resource_or_init::<Unattended>().0);
    let world = zone.world();
    let clock = world.resource::<TickClock>();
    let seats = world.resource::<Audience>().seats();
    let seated = EntityHashSet::from_iter(seats.map(|(_, avatar)| avatar));
    let (mut unattended, mut leavers) = (EntityHashMap::new(), Vec::new());
    for (name, agent) in zone
        .residents()
        .filter(|(_, agent)| !seated.contains(agent))
    {
        let mut since = earlier.get(&agent).copied().unwrap_or(clock.tick());
        let is_due = clock.tick() - since >= LINGER_SECONDS * clock.rate()
            || world.get::<Disabled>(agent).is_some();
        if is_due && leavers.len() < MOST_LEAVERS {
            leavers.push((name.to_owned(), agent));
            // If it cannot leave, it is tried again after as long.
            since = clock.tick();
        }
        unattended.insert(agent, since);
    }
    zone.world_mut().resource_mut::<Unattended>().0 = unattended;
    for (name, agent) in leavers {
        thaw(zone.world_mut(), agent);
        zone.set_aside(&name);
    }
}

/// Release 0.2 stored its absent players frozen in their zones, with their companions.
pub(crate) fn thaw(world: &mut World, player: Entity) {
    if world.get::<Disabled>(player).is_some() {
        let companions = world.get::<Entourage>(player).into_iter();
        for member in Vec::from_iter(companions.flat_map(Entourage::iter).chain([player])) {
            world.entity_mut(member).remove::<Disabled>();
        }
    }
}
