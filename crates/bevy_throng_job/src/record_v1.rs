//! Version 1 of the section `jobs`. Saves hold it, so it never changes.

use super::{ItemKind, JobKind, Skill};
use bevy_throng_core::{
    nav::{Cell, MoveClass, Terrain},
    spatial::Faction,
    state::{EntityRef, IntentRef, Rows},
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) jobs: Rows<JobRecord>,
    pub(super) storages: Rows<StorageRecord>,
    pub(super) workers: Rows<WorkerRecord>,
    /// Sorted.
    pub(super) stacks: Vec<StackRecord>,
    /// Those that have yet to be matched, sorted.
    pub(super) fresh: Vec<ChoreRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JobRecord {
    pub(super) kind: JobKind,
    pub(super) priority: i8,
    /// A zone and a cell, or an agent.
    pub(super) site: (EntityRef, Option<Cell>),
    pub(super) millis: u32,
    pub(super) room: u16,
    pub(super) skill: Option<(Skill, u8)>,
    pub(super) faction: Option<Faction>,
    pub(super) owner: Option<EntityRef>,
    pub(super) needs: Vec<(ItemKind, u32)>,
    pub(super) yields: Vec<(ItemKind, u32)>,
    pub(super) leaves: Option<Terrain>,
    pub(super) repeats: bool,
    /// Where its agent was last seen.
    pub(super) seen: Option<(EntityRef, Cell)>,
    pub(super) progress: u32,
    pub(super) paused_until: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StorageRecord {
    pub(super) priority: i8,
    pub(super) zone: EntityRef,
    pub(super) area: [Cell; 2],
    pub(super) capacity: u32,
    pub(super) is_container: bool,
    pub(super) filter: Option<Vec<ItemKind>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct WorkerRecord {
    pub(super) area: Option<[Cell; 2]>,
    pub(super) carries: u32,
    pub(super) keeps_load: bool,
    pub(super) priorities: Vec<(JobKind, Option<i8>)>,
    pub(super) does_only_those: bool,
    pub(super) skills: Vec<(Skill, u8)>,
    pub(super) bids: Vec<BidRecord>,
    /// Each with the tick in which it ends, and its strikes.
    pub(super) shuns: Vec<(ChoreRecord, u32, u8)>,
    pub(super) forced: Option<EntityRef>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct BidRecord {
    pub(super) intent: IntentRef,
    pub(super) number: u8,
    pub(super) wish: WishRecord,
    pub(super) stage: StageRecord,
}

#[derive(Serialize, Deserialize)]
pub(super) enum WishRecord {
    Job(Option<JobKind>),
    /// With their number, and the ticks.
    Items(ItemKind, u32, u32),
}

#[derive(Serialize, Deserialize)]
pub(super) enum StageRecord {
    Asking,
    /// Frozen when its turn came.
    PassedOver,
    /// A zone, a cell, and a class with its side.
    Waiting(EntityRef, Cell, MoveClass, u8),
    Busy(ErrandRecord),
    /// Busy with what is not in the save.
    LeftBehind,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ErrandRecord {
    pub(super) purpose: PurposeRecord,
    pub(super) chore: Option<ChoreRecord>,
    pub(super) lots: Vec<LotRecord>,
    pub(super) carries: u32,
    pub(super) way_out: Option<Cell>,
    pub(super) shift: Option<IntentRef>,
    pub(super) failures: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) enum PurposeRecord {
    /// With its place among the job's workers.
    Job(EntityRef, u16),
    Store(LotRecord),
    Consume(u32),
}

pub(super) type LotRecord = (StowRecord, ItemKind, u32);
/// With whether it is forbidden.
pub(super) type StackRecord = (StowRecord, ItemKind, u32, bool);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum StowRecord {
    Cell(EntityRef, Cell),
    Carried(EntityRef),
    In(EntityRef),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum ChoreRecord {
    Job(EntityRef),
    /// A zone, a cell, and perhaps a container.
    Haul(EntityRef, Cell, Option<EntityRef>, ItemKind),
}
