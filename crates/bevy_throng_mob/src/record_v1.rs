//! Version 1 of the section `mobs`. Saves hold it, so it never changes.

use bevy_throng_core::{
    ThrongRng,
    movement::Speed,
    nav::{Area, Cell},
    spatial::Faction,
    state::{EntityRef, NameRef, Rows},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) settings: SettingsRecord,
    /// Of the species in use, since their mobs follow a change.
    pub(super) speeds: Vec<(NameRef, Speed)>,
    pub(super) mobs: Rows<MobRecord>,
    /// Whether each is a summon, and its master.
    pub(super) servants: Rows<(bool, EntityRef)>,
    /// Each master's servants, oldest first.
    pub(super) retinues: Vec<(EntityRef, Vec<EntityRef>)>,
    pub(super) players: Rows<()>,
    pub(super) awake_zones: Rows<()>,
    /// The zone and the cell.
    pub(super) loot: Rows<(EntityRef, Cell)>,
    /// When each is despawned.
    pub(super) corpses: Vec<(u32, EntityRef)>,
    pub(super) areas: BTreeMap<u32, AreaRecord>,
    pub(super) next_area: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MobRecord {
    pub(super) species: NameRef,
    pub(super) phase: u8,
    pub(super) mood: MoodRecord,
    pub(super) wake: u32,
    pub(super) memo: MemoRecord,
    /// The target, the attacker, the item and the home zone.
    pub(super) entities: [Option<EntityRef>; 4],
}

#[derive(Serialize, Deserialize)]
pub(super) struct AreaRecord {
    pub(super) zone: EntityRef,
    pub(super) species: String,
    pub(super) area: Area,
    pub(super) count: u32,
    /// The ticks from a death to its replacement.
    pub(super) delay: Option<u32>,
    pub(super) rng: ThrongRng,
    /// How many mobs are owed, by tick.
    pub(super) owed: Vec<(u32, u32)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SettingsRecord {
    pub(super) think: ThinkModeRecord,
    pub(super) near_range: u16,
    pub(super) enemies: Vec<(Faction, Faction)>,
}

/// What a save without the section has.
impl Default for SettingsRecord {
    fn default() -> Self {
        Self {
            think: ThinkModeRecord::Zone,
            near_range: 16,
            enemies: vec![(Faction(0), Faction(1)), (Faction(1), Faction(0))],
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum ThinkModeRecord {
    Zone,
    Near,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum MoodRecord {
    Unborn,
    Calm,
    Strolling,
    Busy,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct MemoRecord {
    pub(super) home: Cell,
    pub(super) last_cell: Cell,
    pub(super) leash: u16,
    pub(super) next_recruit: u32,
    pub(super) next_call: u32,
    pub(super) origin: Option<u32>,
}
