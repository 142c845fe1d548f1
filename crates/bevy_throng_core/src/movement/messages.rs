//! The messages about moves, and how a save carries them over.

use crate::{
    action::Failure,
    agent::{AgentId, Position},
    state::{Capture, EntityRef, Incoming, LoadError, Revive, SavedMessage, StoredMessage},
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use throng_nav::{Cell, Spot};

/// A step that has begun, or a teleport, in a zone that is
/// [`reporting_steps`](crate::zone::Zone::reporting_steps): what a server sends to its clients.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stepped {
    /// Who steps.
    pub agent: Entity,
    /// Its id.
    pub id: AgentId,
    /// Where it was.
    pub from: Position,
    /// Where it is now.
    pub to: Position,
    /// How long the step takes; zero for a teleport.
    pub duration: Duration,
}

/// An agent was built over, or put on a closed cell, and now stands on the nearest open one within 8
/// cells; one that was built over stays on its side of the walls that were there before. Or it is
/// [`Solid`](super::Solid), and its cell was taken. Its actions go on.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Displaced {
    /// Who.
    pub agent: Entity,
    /// The cell that is closed or taken.
    pub from: Cell,
    /// The open cell.
    pub to: Cell,
}

/// An agent cannot move until the game teleports it, opens its cell or despawns it. A solid one for
/// which no cell is free takes no room meanwhile, and looks again whenever it is told to move.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stranded {
    /// Who.
    pub agent: Entity,
    /// [`Failure::Stuck`] or [`Failure::NoSuchClass`], after which its moves fail; or
    /// [`Failure::ZoneGone`], after which it starts no action at all.
    pub reason: Failure,
}

/// A [`Displaced`] or [`Stranded`] that is yet to be sent.
pub(super) type Displacement = (AgentId, Result<Displaced, Stranded>);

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
