//! Which entities a save holds.

use super::SaveError;
use crate::{
    Agent, Position,
    state::{Members, ModelId},
    zone::Zones,
};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use serde::{Deserialize, Serialize};
use std::fmt;

/// What a [`Save`](super::Save) holds. A zone or an agent also takes along the descendants of its
/// entities that have a [`ModelId`], such as the items in a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scope {
    /// The whole model.
    World,
    /// One zone and all that is in it.
    Zone,
    /// One agent and its servants.
    Agent,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::World => "a world",
            Self::Zone => "a zone",
            Self::Agent => "an agent",
        })
    }
}

type Lister = fn(&mut World, Entity) -> Vec<Entity>;

/// How the other plugins list what goes with a zone, and with an agent.
#[derive(Resource, Default)]
pub(crate) struct Belongings {
    pub(crate) of_zone: Vec<Lister>,
    pub(crate) of_agent: Vec<Lister>,
}

impl Scope {
    pub(super) fn members(self, world: &mut World, subject: Entity) -> Result<Members, SaveError> {
        let (mut found, belongings) = (vec![subject], world.resource::<Belongings>());
        let listers = match self {
            Self::World => return Ok(Members::whole(world)),
            Self::Agent if world.get::<Agent>(subject).is_some() => belongings.of_agent.clone(),
            Self::Agent => return Err(SaveError::NoSuchAgent),
            Self::Zone if world.resource::<Zones>().map(subject).is_some() => {
                [&belongings.of_zone[..], &[inhabitants]].concat()
            }
            Self::Zone => return Err(SaveError::NoSuchZone),
        };
        listers
            .iter()
            .for_each(|list| found.extend(list(world, subject)));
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
        }
        Ok(Members::part(agents, others))
    }
}

fn inhabitants(world: &mut World, zone: Entity) -> Vec<Entity> {
    let mut agents = world.query::<(Entity, &Position)>();
    let inside = agents.iter(world).filter(|(_, at)| at.zone == zone);
    inside.map(|(agent, _)| agent).collect()
}

/// Despawns a zone and everything else that [`Save::of_zone`](super::Save::of_zone) holds, to
/// stream it out.
pub fn despawn_zone(world: &mut World, zone: Entity) -> Result<(), SaveError> {
    if !crate::tick::open_early(world) {
        return Err(SaveError::NotBetweenTicks);
    }
    let members = Scope::Zone.members(world, zone)?.entities;
    members
        .into_iter()
        .for_each(|member| _ = world.try_despawn(member));
    Ok(())
}
