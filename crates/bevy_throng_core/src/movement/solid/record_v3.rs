//! Version 3 of the section `bodies`. Saves hold it, so it never changes.

use super::record_v2;
use crate::state::{EntityRef, Rows};
use serde::{Deserialize, Serialize};
use throng_nav::Cell;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) rest: record_v2::Record,
    /// Those who have gone round a body on their trip.
    pub(super) detoured: Rows<()>,
    pub(super) knots: Vec<KnotRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KnotRecord {
    pub(super) members: Vec<(EntityRef, Cell)>,
    /// A member's place in that list, and eighths of a turn from east.
    pub(super) slides: Vec<(u8, u8)>,
    pub(super) delay: u32,
}
