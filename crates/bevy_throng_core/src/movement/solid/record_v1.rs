//! Version 1 of the section `bodies`. Saves hold it, so it never changes.

use crate::state::Rows;
use serde::{Deserialize, Serialize};
use throng_nav::Spot;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) forbids_trading: bool,
    /// The side of each agent that is wider than a cell.
    pub(super) sides: Rows<u8>,
    pub(super) solids: Rows<SolidRecord>,
    /// The cells that somebody is still leaving, for how many ticks after the next, and in which
    /// direction, in eighths of a turn from east.
    pub(super) trails: Vec<(Spot, u16, u8)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SolidRecord {
    /// If it is on the floor: the low bits of the tick in which it last meant its step to end.
    pub(super) beat: Option<u8>,
    pub(super) holds_ground: bool,
    pub(super) is_queued: bool,
    /// The ticks in which its move was queued, and in which it began to wait.
    pub(super) trip_since: Option<u32>,
    pub(super) waiting_since: Option<u32>,
    pub(super) march: u16,
}
