//! Version 2 of the section `bodies`. Saves hold it, so it never changes.

use super::record_v1;
use crate::state::Rows;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) bodies: record_v1::Record,
    /// For those of whom any of it holds.
    pub(super) progress: Rows<StallRecord>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StallRecord {
    pub(super) stalled_since: u32,
    pub(super) steps_lost: u16,
    pub(super) is_cornered: bool,
    pub(super) is_leaving: bool,
    pub(super) insists: bool,
}
