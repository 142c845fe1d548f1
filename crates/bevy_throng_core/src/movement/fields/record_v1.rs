//! Version 1 of the section `fields`. Saves hold it, so it never changes.

use serde::{Deserialize, Serialize};
use throng_nav::{Cell, MapId, MoveClass};

/// What a field is spread again from.
#[derive(Serialize, Deserialize)]
pub(crate) struct FieldRecord {
    pub(super) map: MapId,
    pub(super) cells: Vec<Cell>,
    pub(super) range: u16,
    pub(super) needs_sight: bool,
    pub(super) takes_portals: bool,
    pub(super) class: MoveClass,
    pub(super) side: u8,
    pub(super) horizon: u32,
    pub(super) aim: Cell,
    pub(super) march: u16,
    pub(super) is_read_by_game: bool,
    pub(super) used: u32,
    pub(super) expires: u32,
}
