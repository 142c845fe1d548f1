//! Version 1 of the section `shortcuts`. Saves hold it, so it never changes.

use crate::state::EntityRef;
use serde::{Deserialize, Serialize};
use throng_nav::{Area, MapId, MoveClass};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// Each with its side.
    pub(super) classes: Vec<(MoveClass, u8)>,
    pub(super) walkers: u32,
    pub(super) counted_until: u32,
    pub(super) small_gains: Vec<OpeningRecord>,
    pub(super) rounds: [RoundRecord; 3],
}

/// With its gain.
pub(super) type OpeningRecord = (MapId, Area, u32);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct RoundRecord {
    pub(super) coming: Vec<OpeningRecord>,
    pub(super) openings: Vec<OpeningRecord>,
    pub(super) slices: u32,
    pub(super) slices_left: u32,
    /// One that is gone is nobody, and keeps its place.
    pub(super) walkers: Vec<EntityRef>,
    pub(super) debt: u64,
}
