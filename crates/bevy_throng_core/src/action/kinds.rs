//! The register of action types.

use super::{Clip, Slot, intent::Intent, kind_id::KindId, owner::Owners, table_hooks::TableHooks};
use crate::text::unknown::{NameKind, UnknownNames};
use bevy_ecs::{prelude::*, system::SystemId};

/// A game's own criterion, with its name.
pub(super) type GameCondition = (&'static str, SystemId<In<Entity>, bool>);

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    pub(crate) slots: u64,
    pub(crate) clip: Option<Clip>,
    /// It is what the dead do, which no stop or stun ends.
    pub(super) is_death: bool,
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
    pub(super) conditions: Vec<GameCondition>,
}

impl Default for ActionKinds {
    fn default() -> Self {
        let built_in = [("wait", 0), ("task", 0), ("go_to", 1), ("follow", 1)];
        let kinds = built_in.map(|(name, slots)| Kind {
            name,
            slots,
            clip: None,
            is_death: false,
            table: None,
        });
        Self {
            kinds: kinds.into(),
            by_name: Vec::new(),
            slots: Slot::BUILT_IN.into(),
            owners: Owners::default(),
            conditions: Vec::new(),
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

    pub(crate) fn mark_as_death<A: 'static>(&mut self) {
        if let Some(id) = self.of_type(std::any::TypeId::of::<A>()) {
            self.kinds[id.index()].is_death = true;
        }
    }

    #[inline]
    pub(crate) fn is_death(&self, intent: &Intent) -> bool {
        self.get(intent.kind).is_death
    }

    pub(crate) fn find(&self, name: &str) -> Option<KindId> {
        self.iter()
            .find(|(_, kind)| kind.name == name)
            .map(|found| found.0)
    }

    pub(super) fn condition(&self, name: &str) -> Option<GameCondition> {
        self.conditions.iter().copied().find(|own| own.0 == name)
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

/// `Slot::new("hands")` would leave the hands free.
pub(super) fn check_slot_names(kinds: Res<ActionKinds>, mut names: ResMut<UnknownNames>) {
    for slot in Slot::BUILT_IN {
        names.declare(&NameKind::SLOT, slot.name());
    }
    for slot in &kinds.slots {
        names.mention(&NameKind::SLOT, slot.name());
    }
}
