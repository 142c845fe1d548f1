//! Version 1 of the sections `steering` and `danger`. Saves hold them, so they never change.

use super::{DetourCause, queue::Occasion};
use crate::{agent::Faction, route::RouteRecord};
use serde::{Deserialize, Serialize};
use throng_nav::{Cell, Spot};

#[derive(Serialize, Deserialize)]
pub(super) struct SteeredRecord {
    pub(super) occasion: Occasion,
    pub(super) due: u32,
    pub(super) calm_until: u32,
    pub(super) changes: u8,
    /// Where it begins, its steps, and the walker's side.
    pub(super) booking: (Spot, RouteRecord, u8),
    /// With the cell that is gone round, and the extra steps.
    pub(super) detour: Option<(DetourCause, Cell, u16)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct DangerRecord {
    /// The tick in which it last rose.
    pub(super) raised: u32,
    /// For everybody or for a faction.
    pub(super) sheets: Vec<(Option<Faction>, Vec<DangerRun>)>,
}

/// A cell, and the danger of it and of those that follow in its row.
pub(super) type DangerRun = (Cell, Vec<u8>);
