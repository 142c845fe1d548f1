//! Version 1 of the section `places`. Saves hold it, so it never changes.

use bevy_throng_core::{
    nav::Cell,
    state::{EntityRef, Few, IntentRef, NameRef, Rows},
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) places: Rows<PlaceRecord>,
    /// Reservations of places that are not in the save.
    pub(super) left_behind: Vec<IntentRef>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlaceRecord {
    pub(super) kind: NameRef,
    pub(super) zone: EntityRef,
    pub(super) cell: Cell,
    pub(super) capacity: u16,
    pub(super) holders: Few<IntentRef, 4>,
}
