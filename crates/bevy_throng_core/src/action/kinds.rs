//! The register of action types.

use super::{Slot, intent::Intent, owner::Owners, table::TableHooks};
use crate::text::names::interned_name;
use bevy_ecs::prelude::*;

interned_name! {
    /// The name of an animation that an action asks for.
    Clip, &["idle", "walk", "run", "talk", "work", "attack", "die"]
}

impl Clip {
    /// Standing with nothing else to play.
    pub const IDLE: Self = Self(0);
    /// Walking.
    pub const WALK: Self = Self(1);
    /// Running.
    pub const RUN: Self = Self(2);
    /// Speaking in a conversation.
    pub const TALK: Self = Self(3);
    /// For a game's own actions.
    pub const WORK: Self = Self(4);
    /// A mob's attack.
    pub const ATTACK: Self = Self(5);
    /// Falling, and lying dead.
    pub const DIE: Self = Self(6);
}

/// An action type's position in the register, which depends on the order of registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct KindId(pub(super) u16);

impl KindId {
    pub(crate) const WAIT: Self = Self(0);
    /// A task of several actions.
    pub(crate) const GROUP: Self = Self(1);
    pub(crate) const GO_TO: Self = Self(2);
    pub(crate) const FOLLOW: Self = Self(3);
    pub(super) const LAST: u16 = (1 << 14) - 1;

    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..=Self::LAST).map(Self)
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    /// Whether it is an [`Action`](super::Action), and so has a table.
    #[inline]
    pub(crate) fn is_typed(self) -> bool {
        self > Self::FOLLOW
    }

    /// Whether it moves the agent along a route.
    #[inline]
    pub(crate) fn is_move(self) -> bool {
        self == Self::GO_TO || self == Self::FOLLOW
    }
}

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) slots: u64,
    pub(crate) clip: Option<Clip>,
    /// For actions with typed data, which are told of every change.
    pub(crate) table: Option<TableHooks>,
}

/// The actions, slots and brains that an app has.
#[derive(Resource)]
pub struct ActionKinds {
    kinds: Vec<Kind>,
    /// The typed ones, in order of name.
    by_name: Vec<KindId>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) owners: Owners,
}

impl Default for ActionKinds {
    fn default() -> Self {
        let built_in = [("wait", 0), ("task", 0), ("go_to", 1), ("follow", 1)];
        let kinds = built_in.map(|(name, slots)| Kind {
            name,
            slots,
            clip: None,
            table: None,
        });
        Self {
            kinds: kinds.into(),
            by_name: Vec::new(),
            slots: Slot::BUILT_IN.into(),
            owners: Owners::default(),
        }
    }
}

impl ActionKinds {
    #[inline]
    pub(crate) fn get(&self, id: KindId) -> &Kind {
        &self.kinds[usize::from(id.0)]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (KindId, &Kind)> {
        KindId::all().zip(&self.kinds)
    }

    pub(super) fn len(&self) -> usize {
        self.kinds.len()
    }

    pub(super) fn tables_by_name(&self) -> impl Iterator<Item = &TableHooks> {
        self.by_name
            .iter()
            .filter_map(|&id| self.get(id).table.as_ref())
    }

    /// The kind of an action's data.
    #[inline]
    pub(crate) fn of_type(&self, type_id: std::any::TypeId) -> Option<KindId> {
        let is_it =
            |&id: &KindId| matches!(&self.get(id).table, Some(table) if table.type_id == type_id);
        self.by_name.iter().copied().find(is_it)
    }

    pub(crate) fn find(&self, name: &str) -> Option<KindId> {
        self.iter()
            .find(|(_, kind)| kind.name == name)
            .map(|found| found.0)
    }

    /// The name of an intent's action.
    #[inline]
    pub fn name_of(&self, intent: &Intent) -> &'static str {
        self.get(intent.kind).name
    }

    /// The name of the brain that made an intent, or `order` or `task`.
    pub fn owner_of(&self, intent: &Intent) -> &'static str {
        self.owners.name(intent.owner)
    }

    /// The slots that an intent needs, as in [`Slots::busy_mask`](super::Slots::busy_mask).
    #[inline]
    pub fn slots_of(&self, intent: &Intent) -> u64 {
        self.get(intent.kind).slots
    }

    /// The bit of a slot in such a mask; 0 for one that no action uses.
    pub fn mask(&self, slot: Slot) -> u64 {
        let position = self.slots.iter().position(|&known| known == slot);
        position.map_or(0, |position| 1 << position)
    }

    pub(crate) fn slots_in(&self, mask: u64) -> impl Iterator<Item = Slot> {
        let numbered = self.slots.iter().enumerate();
        numbered.filter_map(move |(bit, &slot)| (mask >> bit & 1 == 1).then_some(slot))
    }

    pub(super) fn add(&mut self, mut kind: Kind, slots: &[Slot]) -> Result<KindId, String> {
        if self.find(kind.name).is_some() {
            return Err("another action has that name".into());
        }
        let id = KindId::all()
            .nth(self.len())
            .ok_or("there are too many actions")?;
        for &slot in slots {
            if self.mask(slot) == 0 {
                if self.slots.len() == u64::BITS as usize {
                    return Err(format!("its slot `{slot}` would be the 65th"));
                }
                self.slots.push(slot);
            }
            kind.slots |= self.mask(slot);
        }
        let earlier = self
            .by_name
            .partition_point(|&other| self.get(other).name < kind.name);
        self.by_name.insert(earlier, id);
        self.kinds.push(kind);
        Ok(id)
    }
}
