//! Why saving failed.

/// Why no save was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// A save needs an app with `ThrongPlugins`, between two ticks.
    #[error("a save needs an app with `ThrongPlugins`, between two ticks")]
    NotBetweenTicks,
    /// The entity is no zone.
    #[error("the entity is no zone")]
    NoSuchZone,
    /// The entity is no agent.
    #[error("the entity is no agent")]
    NoSuchAgent,
    /// One of the game's own values cannot be written and read back.
    #[error("`{name}` cannot be saved: {cause}")]
    GameData {
        /// Its name in saves.
        name: String,
        /// Why.
        cause: String,
    },
}
