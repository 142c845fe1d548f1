//! The messages about mobs that a save carries over.

use super::Looted;
use bevy_throng_core::state::{Capture, EntityRef, Incoming, LoadError, Revive, StoredMessage};

impl StoredMessage for Looted {
    type Record = [EntityRef; 2];

    fn name() -> String {
        "looted".into()
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        [self.mob, self.item].map(|entity| capture.entity(entity))
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Revive<Self>, LoadError> {
        Ok(Box::new(move |restore| {
            let [mob, item] = record.map(|entity| restore.entity(entity));
            Self { mob, item }
        }))
    }
}
