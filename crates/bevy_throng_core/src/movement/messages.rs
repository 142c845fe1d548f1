//! The messages about moves that a save carries over.

use super::{Displaced, Stepped, Stranded};
use crate::{
    agent::{AgentId, Position},
    state::{
        Capture, EntityRef, Incoming, LoadError, SavedMessage,
        unread::{Revive, StoredMessage, carry},
    },
};
use bevy_app::App;
use std::time::Duration;
use throng_nav::Spot;

pub(super) fn build(app: &mut App) {
    carry::<Displaced>(app);
    carry::<Stranded>(app);
    carry::<Stepped>(app);
}

impl SavedMessage for Displaced {
    const NAME: &'static str = "movement.displaced";
}

impl SavedMessage for Stranded {
    const NAME: &'static str = "movement.stranded";
}

impl StoredMessage for Stepped {
    type Record = (EntityRef, AgentId, [(EntityRef, Spot); 2], Duration);

    fn name() -> String {
        "movement.stepped".into()
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        let agent = capture.entity(self.agent);
        let ends = [self.from, self.to].map(|end| (capture.entity(end.zone), end.spot));
        (agent, self.id, ends, self.duration)
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Revive<Self>, LoadError> {
        let (agent, id, ends, duration) = record;
        Ok(Box::new(move |restore| {
            let [from, to] = ends.map(|(zone, spot)| Position {
                zone: restore.entity(zone),
                spot,
            });
            Self {
                agent: restore.entity(agent),
                id,
                from,
                to,
                duration,
            }
        }))
    }
}
