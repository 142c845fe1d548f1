//! Version 3 of the section `routes`, in which a class can be wide and a goal can need sight. Saves
//! hold it, so it never changes.

use super::{record_v1::RequestRecord, record_v2 as v2};
use serde::{Deserialize, Serialize};
use throng_nav::MapId;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) next_ticket: u64,
    pub(super) requests: Vec<(RequestRecord, Particulars)>,
    /// For each lane up to the last that has worked: whose turn it is, and the work done in it.
    pub(super) turns: Vec<(MapId, u64)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Particulars {
    pub(super) is_urgent: bool,
    pub(super) needs_sight: bool,
    pub(super) side: u8,
}

impl From<v2::Record> for Record {
    fn from(old: v2::Record) -> Self {
        let plain = |is_urgent| Particulars {
            is_urgent,
            needs_sight: false,
            side: 1,
        };
        Self {
            next_ticket: old.next_ticket,
            requests: old
                .requests
                .into_iter()
                .map(|(one, is_urgent)| (one, plain(is_urgent)))
                .collect(),
            turns: old.turns,
        }
    }
}
