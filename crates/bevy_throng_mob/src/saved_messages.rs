//! The messages about mobs that a save carries over.

use super::{Attacked, Looted};
use bevy_throng_core::state::{Capture, EntityRef, Incoming, LoadError, Revive, StoredMessage};

/// For a message of two entities.
macro_rules! carry_pair {
    ($message:ty, $name:literal, $first:ident, $second:ident) => {
        impl StoredMessage for $message {
            type Record = [EntityRef; 2];

            fn name() -> String {
                $name.into()
            }

            fn capture(&self, capture: &mut Capture) -> Self::Record {
                [self.$first, self.$second].map(|entity| capture.entity(entity))
            }

            fn prepare(record: Self::Record, _: &Incoming) -> Result<Revive<Self>, LoadError> {
                Ok(Box::new(move |restore| {
                    let [$first, $second] = record.map(|entity| restore.entity(entity));
                    Self { $first, $second }
                }))
            }
        }
    };
}
carry_pair!(Attacked, "attacked", attacker, target);
carry_pair!(Looted, "looted", mob, item);
