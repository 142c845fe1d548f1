//! Why a cluster cannot do something.

use bevy_throng::zone::ZoneName;
use std::{error::Error, path::PathBuf};

/// Why a node cannot start, or storage cannot be read. None holds the database's address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClusterError {
    /// It is neither a `postgresql://` URL nor a list of `key=value`.
    #[error(
        "the database's address cannot be read: it must be like postgresql://user:password@host/name"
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
    /// One zone cannot be listed, made, loaded or saved. What is stored of it is left as it is.
    #[error("zone `{0}`: {1}")]
    Zone(ZoneName, String),
    /// The game has no zone, or a setting is impossible.
    #[error("{0}")]
    Setting(String),
}

impl From<postgres::Error> for ClusterError {
    fn from(error: postgres::Error) -> Self {
        Self::Database(match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => refusal.message().into(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}
