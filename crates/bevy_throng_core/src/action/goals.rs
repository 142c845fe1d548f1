//! The cells of moves to the nearest of several, which do not fit in an intent.

use super::{
    IntentHandle,
    event::{Change, Event},
    task::BuiltInData,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use std::sync::Arc;
use throng_nav::Cell;

#[derive(Resource, Default)]
pub(crate) struct GoalLists(pub(crate) HashMap<IntentHandle, Arc<Vec<Cell>>>);

impl GoalLists {
    pub(super) fn notify(&mut self, event: &Event) {
        match &event.change {
            Change::Queued(BuiltInData::Cells(cells)) => {
                drop(self.0.insert(event.handle, cells.clone()))
            }
            Change::Ended(_) => drop(self.0.remove(&event.handle)),
            _ => {}
        }
    }
}
