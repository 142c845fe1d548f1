//! What the stores share while they write their records.

use super::{Members, game_data::Learners, members::Identity};
use crate::tick::{TickClock, due::Due};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_platform::collections::HashMap;
use serde::{Deserialize, Serialize};
use std::{any::TypeId, ops::Range};

/// An entity in a record, which [`Capture::entity`] makes and [`Restore::entity`] reads.
///
/// [`Restore::entity`]: super::Restore::entity
// By its position: the agents from 1, then the other members, then the outsiders that the section
// names. 0 is nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntityRef(pub(crate) u32);

/// A name in a record, which [`Capture::interned`] makes and [`Restore::name`](super::Restore::name) reads.
// By its position in the section's table of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NameRef(pub(crate) u32);

/// An intent in a record, which [`Capture::intent`] makes and [`Restore::intent`] reads.
///
/// [`Restore::intent`]: super::Restore::intent
// By its agent, and its position in that agent's list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IntentRef(pub(crate) EntityRef, pub(crate) u8);

impl IntentRef {
    /// Its agent.
    pub fn agent(self) -> EntityRef {
        self.0
    }
}

/// When a pass next looks at an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Wake {
    Never,
    Now,
    /// After so many ticks.
    In(u8),
}

/// A value for some of the members of a save, in their order.
pub type Rows<T> = Vec<(EntityRef, T)>;

/// What a [`Store`](super::Store) writes its record with. The *members* are the entities that the
/// hash or the save covers: the whole model, or what goes with one zone or one agent.
pub struct Capture<'w> {
    /// The world, between two ticks.
    pub world: &'w World,
    members: &'w Members,
    /// The positions of the members that are being written.
    stretch: Range<usize>,
    pub(crate) notes: &'w mut Notes,
}

/// What one section names besides its members and their intents, in order of first use.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) outsiders: Numbering<Entity>,
    pub(crate) stale_handles: Numbering<u64>,
    pub(super) names: Vec<&'static str>,
    interned: HashMap<(usize, usize), NameRef>,
    now: u32,
    pub(super) purpose: Purpose,
    pub(crate) learners: Learners,
    /// Those that the section has rows of.
    pub(crate) components: Vec<TypeId>,
    /// The name of the first value that failed, and why.
    pub(crate) fault: Option<(String, String)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It takes what a save would refuse.
    #[default]
    Hash,
    Save,
    /// It goes back into this very world, so it can name any entity.
    Checkpoint,
}

impl Notes {
    pub(crate) fn new(world: &World, purpose: Purpose) -> Self {
        Self {
            now: world.resource::<TickClock>().tick(),
            purpose,
            ..Self::default()
        }
    }
}

/// Numbers things from 0, in the order of first use.
pub(crate) struct Numbering<T> {
    pub(crate) all: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self {
            all: Vec::new(),
            numbers: HashMap::new(),
        }
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    pub(crate) fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.all.push(item);
            self.all.len() as u32 - 1
        })
    }

    /// The number here of each of another's.
    #[cfg(feature = "save")]
    pub(crate) fn number_all(&mut self, other: &Self) -> Vec<u32> {
        other.all.iter().map(|&item| self.number(item)).collect()
    }
}

impl<'w> Capture<'w> {
    pub(crate) fn new(world: &'w World, members: &'w Members, notes: &'w mut Notes) -> Self {
        Self {
            world,
            members,
            stretch: 0..members.entities.len(),
            notes,
        }
    }

    pub(super) fn within(self, stretch: Range<usize>) -> Self {
        Self { stretch, ..self }
    }

    pub(super) fn reborrow(&mut self) -> Capture<'_> {
        Capture::new(self.world, self.members, self.notes)
    }

    /// Whether this is the only stretch or the first, which is the one for what is no member's.
    pub fn is_first_stretch(&self) -> bool {
        self.stretch.start == 0
    }

    /// Whether the members are the whole model.
    pub fn is_whole(&self) -> bool {
        self.members.is_whole
    }

    /// The members that are agents, in order of id.
    pub fn agents(&self) -> &'w [Entity] {
        let Range { start, end } = self.stretch;
        &self.members.entities[start.min(self.members.agents)..end.min(self.members.agents)]
    }

    /// A row for each member that has this component, disabled or not. The component then counts as
    /// saved.
    pub fn rows<C: Component, T>(
        &mut self,
        mut row: impl FnMut(&mut Self, Entity, &'w C) -> T,
    ) -> Rows<T> {
        let (world, members) = (self.world, &self.members.entities[self.stretch.clone()]);
        self.covers::<C>();
        let Some(mut owners) = world.try_query::<(Entity, &C, Has<Disabled>)>() else {
            return Vec::new();
        };
        // Whichever is the shorter way.
        let mut found: Vec<_> = if owners.iter(world).len() <= members.len() {
            let owners = owners.iter(world);
            owners
                .filter_map(|(owner, value, _)| Some((self.member(owner)?, owner, value)))
                .filter(|(at, ..)| self.stretch.contains(&(at.0 as usize - 1)))
                .collect()
        } else {
            let members = (self.stretch.start as u32 + 1..)
                .map(EntityRef)
                .zip(members);
            members
                .filter_map(|(at, &one)| Some((at, one, world.get(one)?)))
                .collect()
        };
        found.sort_by_key(|&(position, ..)| position);
        let found = found.into_iter();
        found
            .map(|(at, owner, value)| (at, row(self, owner, value)))
            .collect()
    }

    /// Says that the store puts this component back, though it has no [`rows`](Self::rows) of it.
    pub fn covers<C: Component>(&mut self) {
        self.notes.components.push(TypeId::of::<C>());
    }

    /// The members that have this marker.
    pub fn marked<C: Component>(&mut self) -> Rows<()> {
        self.rows::<C, _>(|_, _, _| ())
    }

    /// `None` for an entity that is no member.
    pub fn member(&self, entity: Entity) -> Option<EntityRef> {
        self.members.position(entity)
    }

    /// Any entity, also one that is gone. One that is no part of the model comes back as
    /// `Entity::PLACEHOLDER`.
    pub fn entity(&mut self, entity: Entity) -> EntityRef {
        let member = self.member(entity);
        member.or_else(|| self.outsider(entity)).unwrap_or_default()
    }

    fn outsider(&mut self, entity: Entity) -> Option<EntityRef> {
        if self.notes.purpose != Purpose::Checkpoint || entity == Entity::PLACEHOLDER {
            Identity::of(self.world, entity)?;
        }
        let members = self.members.entities.len() as u32;
        Some(EntityRef(members + 1 + self.notes.outsiders.number(entity)))
    }

    pub(crate) fn name(&mut self, name: &'static str) -> NameRef {
        let known = self.notes.names.iter().position(|&known| known == name);
        NameRef(known.unwrap_or_else(|| {
            self.notes.names.push(name);
            self.notes.names.len() - 1
        }) as u32)
    }

    /// A name, which the section then holds once.
    pub fn interned(&mut self, name: impl crate::text::names::InternedName) -> NameRef {
        if let Some(&known) = self.notes.interned.get(&name.key()) {
            return known;
        }
        let reference = self.name(name.text());
        self.notes.interned.insert(name.key(), reference);
        reference
    }

    pub(crate) fn wake(&self, due: Due) -> Wake {
        match due {
            Due::NEVER => Wake::Never,
            Due::NOW => Wake::Now,
            spoke => Wake::In(spoke.ticks_after(self.notes.now)),
        }
    }
}
