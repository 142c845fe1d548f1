//! Which entities a save holds.

use super::SaveError;
use crate::{
    agent::Agent,
    state::{Filing, Members, ModelId, Scope, Stores},
    zone::Zones,
};
use bevy_ecs::{entity::EntityHashSet, prelude::*};

pub(super) fn members(
    world: &mut World,
    scope: Scope,
    subject: Entity,
) -> Result<Members, SaveError> {
    match scope {
        Scope::World => return Ok(Members::whole(world)),
        Scope::Agent if world.get::<Agent>(subject).is_none() => {
            return Err(SaveError::NoSuchAgent);
        }
        Scope::Zone if world.resource::<Zones>().map(subject).is_none() => {
            return Err(SaveError::NoSuchZone);
        }
        Scope::Agent | Scope::Zone => {}
    }
    let filings = filings(world);
    let belongings = |world: &mut World, owner| -> Vec<Entity> {
        let found = filings
            .iter()
            .map(|one| (one.belongings)(world, scope, owner));
        found.flatten().collect()
    };
    let mut found = vec![subject];
    found.extend(belongings(world, subject));
    let (mut seen, mut agents, mut others) = (EntityHashSet::new(), Vec::new(), Vec::new());
    while let Some(entity) = found.pop() {
        let Some(entity) = world
            .get_entity(entity)
            .ok()
            .filter(|_| seen.insert(entity))
        else {
            continue;
        };
        match (entity.get::<Agent>(), entity.get::<ModelId>()) {
            (Some(agent), _) => agents.push((agent.id, entity.id())),
            (None, Some(&id)) => others.push((id, entity.id())),
            (None, None) => {}
        }
        // An agent belongs to the zone that it stands in, whoever its parent is.
        let children = entity.get::<Children>().into_iter().flatten();
        found.extend(children.filter(|&&child| world.get::<Agent>(child).is_none()));
        let (is_agent, entity) = (entity.contains::<Agent>(), entity.id());
        if scope == Scope::Agent && is_agent && entity != subject {
            found.extend(belongings(world, entity));
        }
    }
    Ok(Members::part(agents, others))
}

/// Despawns a zone and everything else that [`Save::of_zone`](super::Save::of_zone) holds, to
/// stream it out.
pub fn despawn_zone(world: &mut World, zone: Entity) -> Result<(), SaveError> {
    remove(world, Scope::Zone, zone)
}

pub(super) fn remove(world: &mut World, scope: Scope, subject: Entity) -> Result<(), SaveError> {
    if !crate::tick::open_early(world) {
        return Err(SaveError::NotBetweenTicks);
    }
    let members = members(world, scope, subject)?;
    set_down_riders(world, &members);
    let members = members.entities;
    for filing in filings(world) {
        (filing.let_go)(world, &members);
    }
    for member in members {
        let _ = world.try_despawn(member);
    }
    Ok(())
}

/// An agent that stays behind would be despawned with its parent.
fn set_down_riders(world: &mut World, members: &Members) {
    let (mut parents, mut riders) = (members.entities.clone(), Vec::new());
    while let Some(parent) = parents.pop() {
        let children = world.get::<Children>(parent).into_iter().flatten();
        for &child in children.filter(|&&child| members.position(child).is_none()) {
            match world.get::<Agent>(child) {
                Some(_) => riders.push(child),
                None => parents.push(child),
            }
        }
    }
    for rider in riders {
        if let Ok(mut rider) = world.get_entity_mut(rider) {
            rider.remove::<ChildOf>();
        }
    }
}

fn filings(world: &World) -> Vec<Filing> {
    let stores = world.resource::<Stores>().0.iter();
    stores.map(|store| store.filing).collect()
}
