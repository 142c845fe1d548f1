//! The messages about mobs that a save carries over.

use super::{Attacked, Died, Looted, TargetChanged};
use crate::{
    agent::Position,
    state::{
        Capture, EntityRef, Incoming, LoadError,
        unread::{Carried, Revive, carry},
    },
};
use bevy_app::App;
use throng_nav::Spot;

pub(super) fn build(app: &mut App) {
    carry::<Attacked>(app);
    carry::<Looted>(app);
    carry::<Died>(app);
    carry::<TargetChanged>(app);
}

/// For a message of two entities.
macro_rules! carry_pair {
    ($message:ty, $name:literal, $first:ident, $second:ident) => {
        impl Carried for $message {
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

impl Carried for Died {
    type Record = ([EntityRef; 2], Spot);

    fn name() -> String {
        "died".into()
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        let entities = [self.agent, self.position.zone];
        (
            entities.map(|entity| capture.entity(entity)),
            self.position.spot,
        )
    }

    fn prepare((entities, spot): Self::Record, _: &Incoming) -> Result<Revive<Self>, LoadError> {
        Ok(Box::new(move |restore| {
            let [agent, zone] = entities.map(|entity| restore.entity(entity));
            Self {
                agent,
                position: Position { zone, spot },
            }
        }))
    }
}
