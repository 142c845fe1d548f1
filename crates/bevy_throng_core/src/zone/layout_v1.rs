//! Version 1 of the section `layout`. Saves hold it, so it never changes.

use crate::state::{EntityRef, Rows};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) zones: Rows<Look>,
    /// Of those that are saved too.
    pub(super) children: Rows<Vec<EntityRef>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Look {
    pub(super) level_height: f32,
    pub(super) translation: [f32; 3],
    pub(super) rotation: [f32; 4],
    pub(super) scale: [f32; 3],
}
