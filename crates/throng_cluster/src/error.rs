//! Why a cluster cannot do something.

use bevy_throng::zone::ZoneName;
use std::path::PathBuf;

/// Why a node cannot start, or storage cannot be read. None holds the database's password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClusterError {
    /// It is neither a `postgresql://` URL nor a list of `key=value`.
    #[error(
        "the database's address cannot be read: it must be like postgresql://user:password@host/name, \
         with the password percent-encoded, such as %40 for @"
    )]
    Address,
    /// The database cannot be reached, or has refused.
    #[error("the database: {0}")]
    Database(String),
    /// A file or the folder cannot be used.
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, String),
    /// No server has stored anything there.
    #[error("no world is stored there")]
    Empty,
    /// A backup would replace what is stored.
    #[error("a world is stored there already")]
    NotEmpty,
    /// A later release has written it.
    #[error("the storage has version {found}, and this build reads up to {newest}")]
    Newer {
        /// What is stored.
        found: u32,
        /// The newest version that this build reads.
        newest: u32,
    },
    /// The storage belongs to a game of another [name](crate::Game::name).
    #[error("the storage holds `{stored}`, and this server runs `{own}`")]
    OtherGame {
        /// What is stored.
        stored: String,
        /// What the server runs.
        own: String,
    },
    /// The world was begun under other [terms](crate::Game::terms).
    #[error("the stored world was begun with `{term}` as {stored}, and this server has {own}")]
    OtherTerms {
        /// The first that differs.
        term: String,
        /// What is stored.
        stored: String,
        /// What the server has.
        own: String,
    },
    /// The world has a [key](crate::NodeSettings::keys), and the server has none.
    #[error("the stored world has a token key, and this server has none")]
    NoKey,
    /// The world has a key that is none of the server's.
    #[error("the stored world has another token key than this server")]
    OtherKey,
    /// The running servers of these names do not accept a key that was to become the world's.
    #[error("these running servers do not accept that key, and would stop: {}", .0.join(", "))]
    KeyNotAccepted(Vec<String>),
    /// The running server of this name is in the way.
    #[error("the server `{0}` {1}")]
    OtherServer(String, String),
    /// Storage has no player of this name.
    #[error("there is no player {0:?}")]
    NoPlayer(String),
    /// One zone cannot be listed, made, loaded or saved. What is stored of it is left as it is.
    #[error("zone `{0}`: {1}")]
    Zone(ZoneName, String),
    /// The game has no zone, or a setting is impossible.
    #[error("{0}")]
    Setting(String),
}
