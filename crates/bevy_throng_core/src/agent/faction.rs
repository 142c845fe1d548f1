//! The sides that agents are on, and which of them are enemies.

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};

/// The side that an agent is on. One that has none counts as [`NEUTRAL`](Self::NEUTRAL).
#[derive(
    Component,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Reflect,
    Serialize,
    Deserialize,
)]
#[type_path = "bevy_throng::spatial"]
#[reflect(Component)]
#[component(immutable)]
pub struct Faction(pub u8);

impl Faction {
    /// Players, with their companions and summons.
    pub const PLAYERS: Self = Self(0);
    /// Their enemies.
    pub const MOBS: Self = Self(1);
    /// The default, and nobody's enemy unless [`Enmity`] says so.
    pub const NEUTRAL: Self = Self(2);
}

impl Default for Faction {
    fn default() -> Self {
        Self::NEUTRAL
    }
}

/// Which factions are enemies. [`Solid`](crate::movement::Solid) enemies block each other, and mobs hunt
/// theirs. By default any two are, unless one is [neutral](Faction::NEUTRAL). It is saved.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct Enmity {
    pub(crate) is_peaceful: bool,
    /// The pairs for which the rule does not hold: sorted, and each with the lower faction first.
    pub(crate) exceptions: Vec<(Faction, Faction)>,
}

impl Enmity {
    /// Only these pairs are enemies.
    pub fn only(pairs: impl IntoIterator<Item = (Faction, Faction)>) -> Self {
        let mut enmity = Self {
            is_peaceful: true,
            exceptions: Vec::new(),
        };
        pairs
            .into_iter()
            .for_each(|(a, b)| enmity.set_enemies(a, b, true));
        enmity
    }

    /// Makes two factions enemies or not.
    pub fn set_enemies(&mut self, a: Faction, b: Faction, are_enemies: bool) {
        let pair = (a.min(b), a.max(b));
        match self.exceptions.binary_search(&pair) {
            _ if self.are_enemies(a, b) == are_enemies => {}
            Ok(place) => _ = self.exceptions.remove(place),
            Err(place) => self.exceptions.insert(place, pair),
        }
    }

    /// Whether a faction may have any.
    pub(crate) fn has_enemies(&self, faction: Faction) -> bool {
        !self.is_peaceful && faction != Faction::NEUTRAL || !self.exceptions.is_empty()
    }

    /// Whether two factions are enemies.
    #[inline]
    pub fn are_enemies(&self, a: Faction, b: Faction) -> bool {
        let by_rule = !self.is_peaceful && a != b && a != Faction::NEUTRAL && b != Faction::NEUTRAL;
        by_rule != self.exceptions.binary_search(&(a.min(b), a.max(b))).is_ok()
    }
}
