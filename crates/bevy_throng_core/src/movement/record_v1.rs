//! Versions 1 and 2 of the section `motion`. Saves hold it, so it never changes.

use super::Speed;
use crate::{
    route::RouteRecord,
    state::{Rows, Wake},
};
use serde::{Deserialize, Serialize};
use throng_nav::{Cell, MoveClass, Spot};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) agents: Vec<MotionRecord>,
    /// Those who claim cells, with the one that each has.
    pub(super) claims: Rows<Option<Spot>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MotionRecord {
    pub(super) route: RouteRecord,
    pub(super) stride: StrideRecord,
    pub(super) pace: u32,
    pub(super) speed: Speed,
    pub(super) class: MoveClass,
    pub(super) is_running: bool,
    pub(super) is_awaiting: bool,
    pub(super) is_stale: bool,
    pub(super) wake: Wake,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct StrideRecord {
    pub(super) end: u64,
    pub(super) duration: u32,
    pub(super) lead: u32,
    pub(super) from: Cell,
    pub(super) before: Cell,
}
