//! Why saving or loading failed.

use crate::AgentId;

/// Why no save was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum SaveError {
    #[error("a save needs an app with `ThrongPlugins`, between two ticks")]
    NotBetweenTicks,
    #[error("the entity is no zone")]
    NoSuchZone,
    #[error("the entity is no agent")]
    NoSuchAgent,
    #[error("`{name}` cannot be saved: {cause}")]
    GameData { name: String, cause: String },
}

/// Why a save was refused. The world is then as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum LoadError {
    #[error("the save is empty")]
    Empty,
    #[error("this is not a save")]
    NotASave,
    #[error("the save has been changed as if it were text: copy it again, as a binary file")]
    TreatedAsText,
    #[error("the save is cut off: it has {found} of {expected} bytes")]
    CutOff { found: u64, expected: u64 },
    #[error("the save is damaged: its checksum does not match")]
    Damaged,
    #[error("the save is malformed: {0}")]
    Malformed(String),
    #[error("the save has version {found} of `{name}`, and this build reads up to {newest}")]
    Newer {
        name: String,
        found: u32,
        newest: u32,
    },
    #[error("the save has the action `{0}`, which has not been added to the app")]
    UnknownAction(String),
    #[error("the save has `{0}`, which nothing in the app loads")]
    UnknownData(String),
    #[error("the saved `{name}` cannot be read: {cause}")]
    GameData { name: String, cause: String },
    #[error("the save was made at {saved} ticks a second, and the app runs at {running}")]
    TickRate { saved: u32, running: u32 },
    #[error("the save holds {found}, and not {wanted}")]
    WrongScope {
        found: super::Scope,
        wanted: super::Scope,
    },
    #[error("agent {0} is in the world already")]
    AgentExists(AgentId),
    #[error("the saved zone, or something in it, is in the world already")]
    PartExists,
    #[error("the entity is no zone, or its map has not loaded")]
    NoSuchZone,
    #[error("the world holds 65,535 zones already")]
    TooManyZones,
    #[error("the intent pool has no room for the save's intents")]
    PoolFull,
    #[error("loading needs an app with `ThrongPlugins`, between two ticks")]
    NotBetweenTicks,
}

impl LoadError {
    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::Malformed(cause.into())
    }
}

/// Refuses what no save of this plugin has.
pub(crate) fn expect(holds: bool, cause: &str) -> Result<(), LoadError> {
    holds
        .then_some(())
        .ok_or_else(|| LoadError::malformed(cause))
}
