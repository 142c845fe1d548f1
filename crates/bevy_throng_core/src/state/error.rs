//! Why a save was refused.

use crate::agent::AgentId;
use serde::{Deserialize, Serialize};
use std::fmt;
use throng_nav::Cell;

/// What a save holds. A zone or an agent also takes along the descendants of its
/// entities that have a [`ModelId`](super::ModelId), such as the items in a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scope {
    /// The whole model.
    World,
    /// One zone and all that is in it.
    Zone,
    /// One agent and its party.
    Agent,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::World => "a world",
            Self::Zone => "a zone",
            Self::Agent => "an agent",
        })
    }
}

/// Why a save was refused. The world is then as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The save is empty.
    #[error("the save is empty")]
    Empty,
    /// The bytes do not begin as a save does.
    #[error("this is not a save")]
    NotASave,
    /// The bytes are those of `History::export`.
    #[error(
        "this is a recorded history and not a save: open it with `History::import`, or in the debug UI"
    )]
    IsAHistory,
    /// Its line endings or its encoding have been converted.
    #[error("the save has been changed as if it were text: copy it again, as a binary file")]
    TreatedAsText,
    /// The save has fewer bytes than it states.
    #[error("the save is cut off: it has {found} of {expected} bytes")]
    CutOff {
        /// What the save has.
        found: u64,
        /// What it should have.
        expected: u64,
    },
    /// The save is damaged: its checksum does not match.
    #[error("the save is damaged: its checksum does not match")]
    Damaged,
    /// The checksum matches, and the content is impossible.
    #[error("the save is malformed: {0}")]
    Malformed(String),
    /// A later version of the plugin or the game wrote it.
    #[error("the save has version {found} of `{name}`, and this build reads up to {newest}")]
    Newer {
        /// Its name in saves.
        name: String,
        /// What the save has.
        found: u32,
        /// The newest version that this build reads.
        newest: u32,
    },
    /// It has an action that has not been added to the app.
    #[error("the save has the action `{0}`, which has not been added to the app")]
    UnknownAction(String),
    /// It has data of a type, plugin or cargo feature that the app lacks.
    #[error("the save has `{0}`, which nothing in the app loads. Add its type, plugin or feature")]
    UnknownData(String),
    /// One of the game's own values cannot be read or migrated.
    #[error("the saved `{name}` cannot be read: {cause}")]
    GameData {
        /// Its name in saves.
        name: String,
        /// Why.
        cause: String,
    },
    /// It was made at another tick rate.
    #[error("the save was made at {saved} ticks a second, and the app runs at {running}")]
    TickRate {
        /// The rate of the save.
        saved: u32,
        /// The rate of the app.
        running: u32,
    },
    /// It holds a world, a zone or an agent, and the call loads another.
    #[error("the save holds {found}, and not {wanted}")]
    WrongScope {
        /// What the save has.
        found: Scope,
        /// What the call loads.
        wanted: Scope,
    },
    /// This agent is in the world already.
    #[error(
        "agent {0} is in the world already. Load with `Ids::New`, or give each world its own `ThrongSettings::ids`"
    )]
    AgentExists(AgentId),
    /// The saved zone, or something in it, is in the world already.
    #[error("the saved zone, or something in it, is in the world already")]
    PartExists,
    /// The entity is no zone, or its map has not loaded.
    #[error("the entity is no zone, or its map has not loaded")]
    NoSuchZone,
    /// The world holds 65,535 zones already.
    #[error("the world holds 65,535 zones already")]
    TooManyZones,
    /// The intent pool has no room for the save's intents.
    #[error("the intent pool has no room for the save's intents")]
    PoolFull,
    /// Loading needs an app with `ThrongPlugins`, between two ticks.
    #[error("loading needs an app with `ThrongPlugins`, between two ticks")]
    NotBetweenTicks,
    /// A checkpoint goes back only into the world that it was taken from, with the same stores.
    #[error(
        "a checkpoint goes back only into the world that it was taken from, with the same stores"
    )]
    OtherWorld,
    /// The system would not grant the memory that loading is estimated to need.
    #[error("there is not enough memory to load the save: about {megabytes} MB")]
    NoMemory {
        /// The estimate.
        megabytes: u64,
    },
    /// The agent would arrive off the map.
    #[error("cell {0} is off the map")]
    OffMap(Cell),
    /// The agent would arrive on a cell that it cannot stand on.
    #[error("cell {0} is closed to the arriving agent")]
    Closed(Cell),
    /// An arriving mob is of a species that has not been added to the app.
    #[error("the save has the species `{0}`, which has not been added to the app")]
    UnknownSpecies(String),
}

impl LoadError {
    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::Malformed(cause.into())
    }

    /// Refuses what no real save has, as [`Malformed`](Self::Malformed).
    pub fn unless(holds: bool, cause: &str) -> Result<(), Self> {
        holds.then_some(()).ok_or_else(|| Self::malformed(cause))
    }
}
