//! What the stores share while they put their records back.

use super::{
    EntityRef, LoadError, ModelId, NameRef, OldData, Rows, Scope, Wake, game_data::Learners,
    shape::Shape,
};
use crate::{
    agent::{Agent, AgentId, Position},
    tick::due::Due,
};
use bevy_ecs::{bundle::NoBundleEffect, entity::EntityHashMap, prelude::*};
use serde::{Deserialize, Serialize};
use std::{any::Any, cell::RefCell, collections::BTreeMap, sync::Arc};
use throng_nav::{Cell, Spot};

/// A resource that exists while a load or a checkpoint puts entities back, for observers that set up new agents and
/// must leave loaded ones alone.
#[derive(Resource, Debug)]
#[non_exhaustive]
pub struct Loading;

/// Puts back what a [`Store`](super::Store) has read and checked.
pub type Apply = Box<dyn FnOnce(&mut Restore) + Send>;

/// What a save covers, and how it is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) scope: Scope,
    pub(crate) tick: u32,
    pub(crate) agents: u32,
    pub(crate) others: u32,
    /// The zone or agent that was saved.
    pub(crate) subject: EntityRef,
    pub(crate) keeps_ids: bool,
    /// Where a saved agent is put.
    pub(crate) landing: Option<(Entity, Cell)>,
}

/// The number that the whole save has for each of those that a section numbers by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct References {
    pub(crate) outsiders: Vec<u32>,
    pub(crate) stale_handles: Vec<u32>,
}

/// What a [`Store`](super::Store) may look at while it checks its record.
#[derive(Clone, Copy)]
pub struct Incoming<'a> {
    /// The world that is loaded into, still untouched.
    pub world: &'a World,
    /// Of the section.
    pub(crate) version: u32,
    pub(crate) names: &'a [String],
    pub(crate) shapes: &'a [Arc<Shape>],
    pub(crate) extent: Extent,
}

impl<'a> Incoming<'a> {
    /// A game's value of this name, in the section's version.
    pub(crate) fn game_data(&self, name: &str, bytes: &'a [u8]) -> OldData<'a> {
        let mut shapes = self.shapes.iter().map(|shape| &**shape);
        OldData {
            version: self.version,
            bytes,
            shape: shapes.find(|shape| shape.name == name),
        }
    }

    /// Whether the save replaces the whole model, and is not added to it.
    pub fn is_whole(&self) -> bool {
        self.extent.scope == Scope::World
    }

    /// What the save covers.
    pub fn scope(&self) -> Scope {
        self.extent.scope
    }

    /// The text of a name in the record.
    pub fn name(&self, name: NameRef) -> Option<&'a str> {
        self.names.get(name.0 as usize).map(String::as_str)
    }

    pub(crate) fn agents(&self) -> usize {
        self.extent.agents as usize
    }

    /// Refuses rows that are out of order, or that belong to no member of the save.
    pub fn expect_members<T>(&self, rows: &Rows<T>) -> Result<(), LoadError> {
        let last = self.extent.agents.saturating_add(self.extent.others);
        let is_inside = |row: &(EntityRef, T)| (1..=last).contains(&row.0.0);
        let is_valid = rows.is_sorted_by(|a, b| a.0 < b.0) && rows.iter().all(is_inside);
        LoadError::unless(is_valid, "a row belongs to no entity")
    }
}

/// Inserts a store's components on the entities up to a position, backwards if the flag says so.
pub(crate) type Column = Box<dyn FnMut(&mut World, &[Entity], u32, &mut bool)>;
type Finisher = Box<dyn FnOnce(&mut Restore)>;

/// What a [`Store`](super::Store) puts its record back with. The saved entities exist, and get their
/// components once every store has had its turn.
pub struct Restore<'w> {
    /// The world. A save of the whole model has emptied it of agents and other members, and a checkpoint has left them.
    pub world: &'w mut World,
    pub(crate) extent: Extent,
    /// Whether a saved agent lands elsewhere than it stood.
    pub(crate) is_moved: bool,
    /// Nobody and the members, by [`EntityRef`].
    pub(crate) entities: Vec<Entity>,
    pub(crate) outsiders: Vec<Entity>,
    /// For the members of a checkpoint that have been despawned since.
    pub(crate) successors: EntityHashMap<Entity>,
    pub(crate) section: Option<&'w References>,
    /// By position among the agents.
    pub(crate) agents: Vec<(Agent, Position)>,
    /// With new ids: the saved ones in order, and the first that replaces them.
    pub(crate) renamed: (Vec<AgentId>, u64),
    /// With new ids: what replaces each saved one.
    pub(crate) renumbered: BTreeMap<ModelId, ModelId>,
    /// What one store leaves for another, by type.
    pub(crate) staged: Vec<Box<dyn Any>>,
    pub(crate) now: u32,
    pub(crate) learners: RefCell<Learners>,
    /// The section's names, each with what was last made of it.
    pub(crate) names: Vec<(String, Option<Box<dyn Any>>)>,
    /// Attaches the agents' own components, once every store has had its say in them.
    pub(crate) assembler: fn(&mut Restore),
    pub(crate) early_columns: Vec<Column>,
    pub(crate) columns: Vec<Column>,
    pub(crate) finishers: Vec<(Option<&'w References>, Finisher)>,
}

impl Restore<'_> {
    /// Whether the save replaces the whole model, and is not added to it.
    pub fn is_whole(&self) -> bool {
        self.extent.scope == Scope::World
    }

    /// An entity of this world. One that the world lacks is a despawned one.
    pub fn entity(&self, reference: EntityRef) -> Entity {
        let found = self.entities.get(reference.0 as usize).or_else(|| {
            let own = self
                .section?
                .outsiders
                .get(reference.0 as usize - self.entities.len())?;
            self.outsiders.get(*own as usize)
        });
        found.copied().unwrap_or(Entity::PLACEHOLDER)
    }

    /// What an entity in a [`StoreCopy`](super::StoreCopy) is now: itself, unless it was despawned and has come back.
    pub fn successor(&self, entity: Entity) -> Entity {
        self.successors.get(&entity).copied().unwrap_or(entity)
    }

    /// The agent of a position among the agents, from 0.
    pub(crate) fn agent(&self, row: usize) -> Entity {
        self.entities[row + 1]
    }

    /// The id and the position of a saved agent, until it has its components.
    pub fn whereabouts(&self, agent: EntityRef) -> Option<(AgentId, Position)> {
        let (agent, position) = self.agents.get((agent.0 as usize).checked_sub(1)?)?;
        Some((agent.id, *position))
    }

    /// An id in this world. With new ids, one that is outside the save names nobody.
    pub fn agent_id(&self, id: AgentId) -> AgentId {
        let (old, first) = &self.renamed;
        match old.binary_search(&id) {
            _ if self.extent.keeps_ids => id,
            Ok(position) => AgentId(first + position as u64),
            Err(_) => AgentId::NOBODY,
        }
    }

    /// `None` for an outsider that this world does not know.
    pub(crate) fn model_id(&self, id: ModelId) -> Option<ModelId> {
        let new = || self.renumbered.get(&id).copied();
        self.extent.keeps_ids.then_some(id).or_else(new)
    }

    pub(crate) fn staged<T: 'static>(&self) -> Option<&T> {
        self.staged.iter().find_map(|staged| staged.downcast_ref())
    }

    pub(crate) fn stage(&mut self, value: impl Any) {
        self.staged.push(Box::new(value));
    }

    pub(crate) fn unstage<T: Default + 'static>(&mut self) -> T {
        let found = self.staged.extract_if(.., |one| one.is::<T>()).next();
        found
            .and_then(|one| one.downcast().ok())
            .map_or_else(T::default, |one| *one)
    }

    /// What `make` makes of a name, such as an interned one.
    pub fn name<T: Copy + 'static>(&mut self, name: NameRef, make: fn(&str) -> T) -> T {
        let Some((text, made)) = self.names.get_mut(name.0 as usize) else {
            return make("");
        };
        let known = made.as_ref().and_then(|made| made.downcast_ref().copied());
        known.unwrap_or_else(|| {
            let new = make(text);
            *made = Some(Box::new(new));
            new
        })
    }

    /// A map has another id in another world, so there the spot is on none until it is seen again.
    pub(crate) fn spot(&self, spot: Spot) -> Spot {
        let map = if self.is_whole() {
            spot.map
        } else {
            Position::NO_MAP
        };
        Spot { map, ..spot }
    }

    /// How far the world's clock is ahead of the save's.
    pub(crate) fn shift(&self) -> i64 {
        i64::from(self.now) - i64::from(self.extent.tick)
    }

    /// A tick from which time is measured with [`elapsed`](crate::elapsed), moved to this world's clock.
    pub fn past(&self, tick: u32) -> u32 {
        tick.wrapping_add(self.shift() as u32)
    }

    /// A tick that is waited for, as far ahead of this world's clock as it was of the save's. 0 and
    /// `u32::MAX` stay.
    pub fn future(&self, tick: u32) -> u32 {
        match tick {
            0 | u32::MAX => tick,
            _ => (i64::from(tick) + self.shift()).clamp(0, (u32::MAX - 1).into()) as u32,
        }
    }

    pub(crate) fn due(&self, wake: Wake) -> Due {
        match wake {
            Wake::Never => Due::NEVER,
            Wake::Now => Due::NOW,
            Wake::In(ticks) => Due::at(self.now.saturating_add(ticks.into())),
        }
    }

    /// Has components inserted, after those of earlier stores. The rows must have passed
    /// [`Incoming::expect_members`].
    pub fn attach<T, B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        rows: impl IntoIterator<Item = (EntityRef, T)>,
        mut make: impl FnMut(&mut Self, T) -> B,
    ) {
        let made = rows.into_iter().map(|(at, row)| (at, make(self, row)));
        let made: Vec<_> = made.collect();
        self.columns.push(column(made.into_iter()));
    }

    /// The same, before the agent's own components, which then need not be moved for it.
    pub fn attach_early<T, B: Bundle<Effect: NoBundleEffect>>(
        &mut self,
        rows: impl IntoIterator<Item = (EntityRef, T)>,
        make: impl FnMut(&mut Self, T) -> B,
    ) {
        self.attach(rows, make);
        self.early_columns.extend(self.columns.pop());
    }

    /// Has something done once every entity has its components. What that asks for in turn is done
    /// after all the others.
    pub fn finally(&mut self, finisher: impl FnOnce(&mut Restore) + 'static) {
        self.finishers.push((self.section, Box::new(finisher)));
    }
}

pub(crate) fn column<B: Bundle<Effect: NoBundleEffect>>(
    rows: impl Iterator<Item = (EntityRef, B)> + 'static,
) -> Column {
    let mut rows = rows.peekable();
    let mut batch = Vec::new();
    Box::new(move |world, entities, last, is_backwards| {
        let due = std::iter::from_fn(|| rows.next_if(|(at, _)| at.0 <= last));
        batch.extend(due.map(|(at, bundle)| (entities[at.0 as usize], bundle)));
        // An entity leaves a table most cheaply from its last row.
        if !batch.is_empty() && std::mem::replace(is_backwards, !*is_backwards) {
            batch.reverse();
        }
        let _ = world.try_insert_batch(batch.drain(..));
    })
}
