//! Version 1 of the section `intents`. Saves hold it, so it changes only by the last variants that a
//! later version adds.

use super::Failure;
use crate::state::{EntityRef, GameBytes, IntentRef, Wake};
use serde::{Deserialize, Serialize};
use std::{any::Any, time::Duration};
use throng_nav::{Cell, Spot};

#[derive(Serialize, Deserialize)]
pub(super) struct Record<O = OwnerRecord> {
    /// In order of first use.
    pub(super) actions: Vec<ActionRecord>,
    pub(super) agents: Vec<SlotsRecord>,
    /// Agent by agent.
    pub(super) intents: Vec<IntentRecord<O>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ActionRecord {
    pub(super) name: String,
    pub(super) version: u32,
    /// Sorted.
    pub(super) slots: Vec<String>,
}

/// A position in [`Record::actions`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct ActionRef(pub(super) u16);

#[derive(Serialize, Deserialize)]
pub(super) struct SlotsRecord {
    pub(super) held_until: u32,
    pub(super) last_failure: Option<Failure>,
    pub(super) failures_in_a_row: u8,
    pub(super) setback: SetbackRecord,
    pub(super) is_new_move: bool,
    pub(super) review: Wake,
    pub(super) think: Wake,
    /// How many of the record's intents are this agent's.
    pub(super) intents: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IntentRecord<O> {
    pub(super) action: ActionRef,
    pub(super) target: (TargetKindRecord, EntityRef, Spot),
    pub(super) since: u32,
    pub(super) deadline: Option<u32>,
    pub(super) argument: u32,
    pub(super) priority: i8,
    pub(super) state: StateRecord,
    pub(super) owner: O,
    pub(super) data: Option<DataRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum DataRecord {
    Action(ActionData, Option<RunRecord>),
    Cells(Vec<Cell>),
    Group(Box<GroupRecord>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct ActionData {
    pub(super) bytes: GameBytes,
    /// The value, once a load has read the bytes.
    #[serde(skip)]
    pub(super) decoded: Option<Box<dyn Any + Send>>,
}

/// What a typed action has once it has started.
#[derive(Serialize, Deserialize)]
pub(super) struct RunRecord {
    pub(super) started: u32,
    /// Its place among the running actions of its type.
    pub(super) rank: u32,
    pub(super) target: Option<TargetRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GroupRecord {
    pub(super) mode: ModeRecord,
    pub(super) until: Option<CriterionRecord>,
    /// Its place among the tasks that have a criterion.
    pub(super) rank: u32,
    pub(super) running: Vec<IntentRef>,
    /// Each task comes after its parts, so that reading needs no recursion.
    pub(super) waiting: Vec<TaskRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum CriterionRecord {
    Within(TargetRecord, u16),
    Elapsed(Duration),
    /// From version 3.
    Game(String),
}

/// A [`Target`](super::Target) in the record of a store.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum TargetRecord {
    /// A cell.
    Cell(Cell),
    /// A cell of a zone.
    InZone(EntityRef, Cell),
    /// An agent.
    Agent(EntityRef),
}

#[derive(Serialize, Deserialize)]
pub(super) struct TaskRecord {
    pub(super) body: BodyRecord,
    pub(super) target: Option<TargetRecord>,
    pub(super) priority: Option<i8>,
    pub(super) timeout: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum BodyRecord {
    Typed(ActionRef, ActionData),
    /// With its argument, and the cells of a move to the nearest of several.
    Move(ActionRef, u32, Option<Vec<Cell>>),
    Wait(Duration),
    /// Of so many of the tasks before it.
    Group(ModeRecord, Option<CriterionRecord>, u32),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum OwnerRecord {
    Order,
    Task,
    Plan,
    Social,
    Mob,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum SetbackRecord {
    None,
    Disturbed,
    Failed,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum TargetKindRecord {
    None,
    Cell,
    Zone,
    Agent,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum StateRecord {
    Ordered,
    Queued,
    Active,
    Held,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum ModeRecord {
    Sequence,
    All,
    Race,
    /// This and the rest are from version 3.
    Fallback,
    Repeat(u32),
    Resume,
    While,
}
