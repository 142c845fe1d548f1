//! Version 1 of the section `map_sources`. Saves hold it, so it never changes.

use crate::state::EntityRef;
use serde::{Deserialize, Serialize};
use throng_nav::Cell;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// An asset's path, and its load settings in RON.
    pub map_settings: Vec<(String, String)>,
    pub worlds: Vec<SavedWorld>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedWorld {
    pub path: String,
    /// In RON.
    pub settings: Option<String>,
    pub is_flat: bool,
    pub translation: [f32; 3],
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
    pub awaits_grids: bool,
    pub levels: Vec<SavedLevel>,
    pub entrances: Vec<(EntityRef, Cell)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedLevel {
    pub zone: EntityRef,
    pub world: String,
    pub name: String,
    pub index: Option<u32>,
}
