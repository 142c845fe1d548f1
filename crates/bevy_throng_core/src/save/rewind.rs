//! Putting a checkpoint back over the entities that are there.

use super::{
    Checkpoint,
    checkpoint::{CopiedStore, Lineages},
    coverage::near_end,
    load::start_over,
    spawn,
};
use crate::{
    action::Timeline,
    agent::Agent,
    state::{EntityRef, Extent, Incoming, LoadError, ModelId, Scope, Stores},
    tick::{TickClock, open_early, parallel},
};
use bevy_ecs::{
    archetype::ArchetypeId, component::ComponentId, entity::EntityHashSet,
    entity_disabling::Disabled, prelude::*,
};

/// The intake may answer a despawn with a spawn, but not for ever.
const MOST_ROUNDS: usize = 8;

/// What has come of going back to a [`Checkpoint`]. It is also triggered, for a game that keeps entities or
/// pictures of its own in step with the model.
#[derive(Event, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewound {
    /// The last tick that had run before.
    pub from_tick: u32,
    /// Each entity of the checkpoint that has been despawned since, with the one that now takes its place. If it has
    /// come back before, the entity that it was last is listed too. A new one has what a load would give it.
    pub successors: Vec<(Entity, Entity)>,
}

impl Checkpoint {
    /// Makes the model what it was, between two ticks. It then goes on as it did, with the same state hash.
    ///
    /// An entity that exists now and did then stays the same entity. It keeps its children and the components that
    /// are not saved, and `Add` is not triggered for those that it still has. Whatever has been spawned since is
    /// despawned, and a handle from that time means nothing any more. On an error nothing has changed.
    pub fn restore(&self, world: &mut World) -> Result<Rewound, LoadError> {
        if !open_early(world) {
            return Err(LoadError::NotBetweenTicks);
        }
        let stores = world.resource::<Stores>().0.iter();
        let mut parts = Vec::from_iter(stores.map(|store| store.filing).zip(&self.parts));
        if world.id() != self.world || world.resource::<Stores>().0.len() != self.parts.len() {
            return Err(LoadError::OtherWorld);
        }
        parts.sort_by_key(|(filing, _)| filing.turn);
        let extent = Extent {
            scope: Scope::World,
            tick: self.tick,
            agents: self.agents as u32,
            others: (self.members.len() - self.agents) as u32,
            subject: EntityRef::default(),
            keeps_ids: true,
            landing: None,
        };
        let prepared = parallel::map(parts.iter().collect(), |(filing, part)| {
            let CopiedStore::Record { bytes, shapes, .. } = part else {
                return Ok(None);
            };
            let incoming = Incoming {
                world,
                version: filing.version,
                names: &[],
                shapes,
                extent,
            };
            (filing.prepare)(bytes.as_deref(), &incoming).map(Some)
        });
        let prepared = prepared.collect::<Result<Vec<_>, _>>()?;

        let from_tick = world.resource::<TickClock>().tick();
        let survivors = self.remove_what_came_later(world);
        Timeline::forget_after(world, self.tick);
        parts.iter().for_each(|(filing, _)| (filing.forget)(world));
        if let Some(mut history) = world.get_resource_mut::<super::History>() {
            history.resume_from(self.tick);
        }
        start_over(world, self.tick, self.seed);
        world
            .resource_mut::<Lineages>()
            .branch_at(self.lineage.get());
        self.lineage.set(self.next_ids);

        let entities = survivors
            .into_iter()
            .map(|own| own.unwrap_or_else(|| world.spawn_empty().id()));
        let entities = Vec::from_iter([Entity::PLACEHOLDER].into_iter().chain(entities));
        let pairs = self
            .members
            .iter()
            .zip(&entities[1..])
            .map(|(old, &new)| (old.entity, new));
        let mut successors = Vec::from_iter(pairs.filter(|(old, new)| old != new));
        let mut restore = spawn::begin(world, extent, entities, self.outsiders.clone());
        restore.successors.extend(successors.iter().copied());
        for ((_, part), prepared) in parts.into_iter().zip(prepared) {
            match (part, prepared) {
                (CopiedStore::Itself(copy), _) => (copy.put_back)(&mut restore),
                (CopiedStore::Record { references, .. }, Some(prepared)) => {
                    spawn::apply(&mut restore, Some(references), prepared)
                }
                (CopiedStore::Record { .. }, None) => {}
            }
        }
        spawn::finish(restore);
        open_early(world);
        (world.resource_mut::<Lineages>()).add_predecessors(&mut successors);
        let rewound = Rewound {
            from_tick,
            successors,
        };
        world.trigger(rewound.clone());
        world.flush();
        Ok(rewound)
    }

    /// Despawns the newer members, and takes from the others the components that they have got since. Returns
    /// the entity of each of the checkpoint's members, if it has one.
    fn remove_what_came_later(&self, world: &mut World) -> Vec<Option<Entity>> {
        let saved = self
            .components
            .iter()
            .filter_map(|&own| world.components().get_id(own));
        // Bevy keeps the far end of a relationship.
        let saved = Vec::from_iter(saved.filter(|&own| near_end(world, own).is_none()));
        for _ in 0..MOST_ROUNDS {
            let (survivors, newcomers) = self.sort_out(world);
            let mut has_changed = !newcomers.is_empty();
            set_down(world, &newcomers);
            newcomers
                .into_iter()
                .for_each(|newcomer| _ = world.try_despawn(newcomer));
            for (member, &entity) in self.members.iter().zip(&survivors) {
                has_changed |=
                    entity.is_some_and(|entity| strip(world, entity, member.archetype, &saved));
            }
            if !has_changed {
                return survivors;
            }
            open_early(world);
        }
        self.sort_out(world).0
    }

    /// The world's members: those of the checkpoint by their positions, and the rest.
    fn sort_out(&self, world: &mut World) -> (Vec<Option<Entity>>, Vec<Entity>) {
        let (mut survivors, mut newcomers) = (vec![None; self.members.len()], Vec::new());
        let (limits, mut next) = (self.lineage.get(), 0);
        let mut members =
            world.query_filtered::<(Entity, AnyOf<(&Agent, &ModelId)>), Allow<Disabled>>();
        for (entity, ids) in members.iter(world) {
            let (id, limit, positions) = match ids {
                (Some(agent), _) => (agent.id.0, limits[0], 0..self.agents),
                (_, id) => (
                    id.map_or(u64::MAX, |id| id.0),
                    limits[1],
                    self.agents..self.members.len(),
                ),
            };
            // Neighbours in a table mostly follow each other.
            let guess =
                Some(next).filter(|next| positions.contains(next) && self.members[*next].id == id);
            let search =
                || self.members[positions.clone()].binary_search_by_key(&id, |member| member.id);
            match guess
                .or_else(|| Some(positions.start + search().ok()?))
                .filter(|_| id < limit)
            {
                Some(position) => (survivors[position], next) = (Some(entity), position + 1),
                None => newcomers.push(entity),
            }
        }
        (survivors, newcomers)
    }
}

/// A member that stays would be despawned with its parent.
fn set_down(world: &mut World, doomed: &[Entity]) {
    let (is_doomed, mut parents) = (
        EntityHashSet::from_iter(doomed.iter().copied()),
        doomed.to_vec(),
    );
    while let Some(parent) = parents.pop() {
        let children = world
            .get::<Children>(parent)
            .map(|children| children.to_vec());
        for child in children
            .into_iter()
            .flatten()
            .filter(|child| !is_doomed.contains(child))
        {
            match world.get_entity_mut(child) {
                Ok(mut child) if child.contains::<Agent>() || child.contains::<ModelId>() => {
                    _ = child.remove::<ChildOf>()
                }
                _ => parents.push(child),
            }
        }
    }
}

/// Removes the saved components that a member did not have, and returns whether there were any. The stores
/// expect it to be enabled, and disable it again if it was not.
fn strip(world: &mut World, member: Entity, then: ArchetypeId, saved: &[ComponentId]) -> bool {
    let (Ok(found), Some(then)) = (world.get_entity(member), world.archetypes().get(then)) else {
        return false;
    };
    let (now, disabled) = (found.archetype(), world.component_id::<Disabled>());
    if now.id() == then.id() && disabled.is_none_or(|disabled| !now.contains(disabled)) {
        return false;
    }
    let is_surplus =
        |own: &ComponentId| Some(*own) == disabled || !then.contains(*own) && saved.contains(own);
    let surplus = Vec::from_iter(now.iter_components().filter(is_surplus));
    !surplus.is_empty() && {
        world.entity_mut(member).remove_by_ids(&surplus);
        true
    }
}
