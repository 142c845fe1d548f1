//! What is on its way to a zone.

use bevy_throng::{nav::Cell, zone::Address};
use serde::{Deserialize, Serialize};

/// Storage holds it by the position of its variants and fields: add a variant, and change none.
#[derive(Serialize, Deserialize)]
pub(crate) enum Parcel {
    /// A player whose agent has yet to be made.
    Newcomer(String),
    Party {
        /// A save of one agent.
        save: Vec<u8>,
        cell: Cell,
        players: Vec<String>,
        /// Where it goes back to if it is refused; `None` on that way back.
        origin: Option<Address>,
    },
}

impl Parcel {
    pub(crate) fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).unwrap_or_default()
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, String> {
        postcard::from_bytes(bytes)
            .map_err(|_| "a hand-over is damaged, or of a later release".into())
    }
}
