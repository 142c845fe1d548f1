//! Version 2 of the section `routes`, in which zones take turns and a request can be urgent. Saves
//! hold it, so it never changes.

use super::record_v1::{self as v1, RequestRecord};
use serde::{Deserialize, Serialize};
use throng_nav::MapId;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) next_ticket: u64,
    /// Each with whether it is urgent.
    pub(super) requests: Vec<(RequestRecord, bool)>,
    /// For each lane up to the last that has worked: whose turn it is, and the work done in it.
    pub(super) turns: Vec<(MapId, u64)>,
}

impl From<v1::Record> for Record {
    fn from(old: v1::Record) -> Self {
        Self {
            next_ticket: old.next_ticket,
            requests: old.requests.into_iter().map(|one| (one, false)).collect(),
            turns: Vec::new(),
        }
    }
}
