//! Version 1 of the section `routes`. Saves hold it, so it never changes.

use crate::state::{EntityRef, Few};
use serde::{Deserialize, Serialize};
use throng_nav::{Cell, MapId, MoveClass, RouteError, Spot};

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) next_ticket: u64,
    pub(super) requests: Vec<RequestRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RequestRecord {
    pub(super) ticket: u64,
    pub(super) rank: i64,
    pub(super) agent: Option<EntityRef>,
    pub(super) query: QueryRecord,
    pub(super) progress: ProgressRecord,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ProgressRecord {
    Queued,
    Paused {
        work: u64,
        restarts: u8,
        is_stale: bool,
    },
    Answered(Result<RouteRecord, RouteError>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct QueryRecord {
    pub(super) from: Spot,
    pub(super) cells: Few<Cell, 1>,
    pub(super) range: u16,
    pub(super) map: Option<MapId>,
    pub(super) or_closest: bool,
    pub(super) class: MoveClass,
}

/// The last step first. A byte holds a direction in its top three bits and a count of steps in the
/// rest. 0 is a link and 0x20 a portal, after their map, column, row and level in eight bytes.
/// From version 2 of `motion` on, 0x40 is a line, after its two directions, slope and steps.
#[derive(Serialize, Deserialize)]
pub(crate) struct RouteRecord(pub(super) Few<u8, 16>);
