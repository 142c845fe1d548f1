//! Version 2 of the section `jobs`, and how version 1 becomes it. Saves hold it, so it never changes.

pub(super) use super::record_v1::{ChoreRecord, StowRecord, WishRecord};
use super::{ItemKind, JobKind, Skill, record_v1 as v1};
use bevy_throng_core::{
    nav::{Cell, MoveClass},
    spatial::Faction,
    state::{EntityRef, IntentRef, Rows},
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) jobs: Rows<JobRecord>,
    /// Each with its owner.
    pub(super) storages: Rows<(v1::StorageRecord, Option<Faction>)>,
    pub(super) workers: Rows<WorkerRecord>,
    /// The cells of workers' areas, each set once.
    pub(super) areas: Vec<Vec<Cell>>,
    /// Sorted, and each with whether it is forbidden.
    pub(super) stacks: Vec<(LotRecord, bool)>,
    /// Those that have yet to be matched, sorted.
    pub(super) fresh: Vec<ChoreRecord>,
    pub(super) barriers: Vec<BarrierRecord>,
    pub(super) sweep_at: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JobRecord {
    pub(super) job: v1::JobRecord,
    /// Its bottom right cell, if it has several.
    pub(super) corner: Option<Cell>,
    pub(super) awaits: Option<EntityRef>,
    pub(super) has_had_turn: bool,
    /// Whether it yields, its doublings and its supply.
    pub(super) saving: (bool, u8, u32),
    pub(super) review_at: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct WorkerRecord {
    pub(super) area: Option<[Cell; 2]>,
    /// A place in the record's areas.
    pub(super) cells: Option<u32>,
    pub(super) employer: Option<Faction>,
    pub(super) carries: u32,
    pub(super) keeps_load: bool,
    pub(super) priorities: Vec<(JobKind, Option<i8>)>,
    pub(super) does_only_those: bool,
    pub(super) skills: Vec<(Skill, u8)>,
    pub(super) requests: Vec<RequestRecord>,
    /// Each with the tick in which it ends, and its strikes.
    pub(super) backoffs: Vec<(ChoreRecord, u32, u8)>,
    pub(super) forced: Option<EntityRef>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RequestRecord {
    pub(super) intent: IntentRef,
    pub(super) number: u8,
    pub(super) wish: WishRecord,
    pub(super) stage: StageRecord,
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
    pub(super) lots: Vec<LotRecord>,
    pub(super) carries: u32,
    pub(super) exits: u8,
    pub(super) work: Option<IntentRef>,
    pub(super) failures: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) enum PurposeRecord {
    /// With its place among the job's workers.
    Job(EntityRef, u16),
    Store(LotRecord),
    Consume(u32),
}

/// With an owner and an amount.
pub(super) type LotRecord = (StowRecord, ItemKind, Option<Faction>, u32);

#[derive(Serialize, Deserialize)]
pub(super) struct BarrierRecord {
    pub(super) zone: EntityRef,
    /// With its side.
    pub(super) class: (MoveClass, u8),
    pub(super) faction: Faction,
    pub(super) bodies: Vec<(EntityRef, Cell)>,
    pub(super) denied: Vec<Cell>,
    pub(super) pocket: Vec<Cell>,
}

impl From<v1::Record> for Record {
    fn from(old: v1::Record) -> Self {
        let job = |job| JobRecord {
            job,
            corner: None,
            awaits: None,
            has_had_turn: false,
            saving: (false, 0, 0),
            review_at: None,
        };
        let stack = |(stow, kind, amount, is_forbidden)| ((stow, kind, None, amount), is_forbidden);
        Self {
            jobs: old
                .jobs
                .into_iter()
                .map(|(at, own)| (at, job(own)))
                .collect(),
            storages: old
                .storages
                .into_iter()
                .map(|(at, own)| (at, (own, None)))
                .collect(),
            workers: old
                .workers
                .into_iter()
                .map(|(at, own)| (at, worker(own)))
                .collect(),
            stacks: old.stacks.into_iter().map(stack).collect(),
            fresh: old.fresh,
            ..Self::default()
        }
    }
}

fn worker(old: v1::WorkerRecord) -> WorkerRecord {
    let request = |old: v1::BidRecord| RequestRecord {
        intent: old.intent,
        number: old.number,
        wish: old.wish,
        stage: match old.stage {
            v1::StageRecord::Asking => StageRecord::Asking,
            v1::StageRecord::PassedOver => StageRecord::PassedOver,
            v1::StageRecord::Waiting(zone, cell, class, side) => {
                StageRecord::Waiting(zone, cell, class, side)
            }
            v1::StageRecord::Busy(old) => StageRecord::Busy(errand(old)),
            v1::StageRecord::LeftBehind => StageRecord::LeftBehind,
        },
    };
    WorkerRecord {
        area: old.area,
        cells: None,
        employer: None,
        carries: old.carries,
        keeps_load: old.keeps_load,
        priorities: old.priorities,
        does_only_those: old.does_only_those,
        skills: old.skills,
        requests: old.bids.into_iter().map(request).collect(),
        backoffs: old.shuns,
        forced: old.forced,
    }
}

/// One who was on its way out of a room is aimed at its job again when it gets there.
fn errand(old: v1::ErrandRecord) -> ErrandRecord {
    let lot = |(stow, kind, amount)| (stow, kind, None, amount);
    ErrandRecord {
        purpose: match old.purpose {
            v1::PurposeRecord::Job(job, place) => PurposeRecord::Job(job, place),
            v1::PurposeRecord::Store(room) => PurposeRecord::Store(lot(room)),
            v1::PurposeRecord::Consume(ticks) => PurposeRecord::Consume(ticks),
        },
        lots: old.lots.into_iter().map(lot).collect(),
        carries: old.carries,
        exits: 0,
        work: old.shift,
        failures: old.failures,
    }
}
