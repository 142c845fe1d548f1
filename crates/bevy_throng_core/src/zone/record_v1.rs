//! Version 1 of the section `zones`. Saves hold it, so it never changes.

use crate::state::{ModelId, Rows};
use serde::{Deserialize, Serialize};
use throng_nav::{Cell, MapId, Terrain, TerrainTable};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) zones: Rows<ZoneRecord>,
    /// Out of these zones and into them, sorted.
    pub(super) portals: Vec<Portal>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ZoneRecord {
    /// `None` for a zone that has yet to join the model.
    pub(super) map: Option<MapId>,
    pub(super) reports_steps: bool,
    pub(super) grid: Option<GridRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GridRecord {
    pub(super) size: [u16; 3],
    pub(super) table: TerrainTable,
    /// Runs of equal cells. They are short, so that a small file cannot ask for a vast map.
    pub(super) terrain: Vec<(Terrain, u8)>,
    pub(super) links: Vec<(Cell, Cell)>,
}

/// By lasting ids, since the zone at one end may be streamed out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Portal {
    pub(super) entrance: (ModelId, Cell),
    pub(super) exit: (ModelId, Cell),
}
