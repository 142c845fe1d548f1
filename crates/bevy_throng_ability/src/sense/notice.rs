//! What an agent has noticed, and where.

use bevy_ecs::prelude::*;
use bevy_throng_core::{
    action::Target,
    nav::Cell,
    state::{Capture, EntityRef, Restore, SavedMessage},
};
use serde::{Deserialize, Serialize};

/// Where something was seen or heard, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Clue {
    /// The zone.
    pub zone: Entity,
    /// The cell.
    pub cell: Cell,
    /// The tick.
    pub tick: u32,
}

pub(super) type ClueRecord = (EntityRef, Cell, u32);

impl Clue {
    pub(super) fn capture(self, capture: &mut Capture) -> ClueRecord {
        (capture.entity(self.zone), self.cell, self.tick)
    }

    pub(super) fn restore((zone, cell, tick): ClueRecord, restore: &Restore) -> Self {
        Self {
            zone: restore.entity(zone),
            cell,
            tick: restore.past(tick),
        }
    }
}

impl From<Clue> for Target {
    fn from(clue: Clue) -> Self {
        Self::InZone(clue.zone, clue.cell)
    }
}

/// A change in what an agent knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Notice {
    /// Its [`Lookout`](super::Lookout) has this foe in sight, in place of any other.
    Foe(Entity),
    /// It has no foe in sight any more. The last was seen here, unless that one is dead or gone.
    LostFoe(Option<Clue>),
    /// It has forgotten where that was.
    ForgotFoe,
    /// Its [`Hearing`](super::Hearing) has caught a noise that was made here.
    Noise(Clue),
}

/// Sent in the stage `Sense`, for each change in what an agent knows.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Noticed {
    /// Who.
    pub agent: Entity,
    /// What.
    pub notice: Notice,
}

impl SavedMessage for Noticed {
    const NAME: &'static str = "sense.noticed";
}
