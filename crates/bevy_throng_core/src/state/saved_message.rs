//! Messages that a save carries over as it does a game's data.

use super::{
    Capture, GameBytes, Incoming, LoadError, OldData, Remap,
    unread::{Revive, StoredMessage},
};
use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

/// A message that reaches its readers in `Act` although a save and a load lie between. Register it
/// with [`save_message`](super::StoreAppExt::save_message). It is stored as a `Saved` value is.
pub trait SavedMessage: Message + Clone + Serialize + DeserializeOwned {
    /// The stable name in saves.
    const NAME: &'static str;
    /// Raise it when a saved field or variant is gone or has another meaning.
    const VERSION: u32 = 1;

    /// Reads it from a save of an earlier version. By default that save is refused.
    fn migrate(old: OldData) -> Result<Self, String> {
        old.refuse()
    }
}

/// Only saves of the whole world hold messages, and those keep their ticks.
fn keep<M>(_: &mut M, _: &mut Remap) {}

impl<M: SavedMessage> StoredMessage for M {
    const VERSION: u32 = <M as SavedMessage>::VERSION;
    type Record = GameBytes;

    fn name() -> String {
        M::NAME.into()
    }

    fn capture(&self, capture: &mut Capture) -> GameBytes {
        capture.game_data(M::NAME, self, keep)
    }

    fn prepare(bytes: GameBytes, incoming: &Incoming) -> Result<Revive<Self>, LoadError> {
        let saved = incoming.game_data(M::NAME, &bytes);
        let message = saved.read_as((M::NAME, <M as SavedMessage>::VERSION), M::migrate)?;
        Ok(Box::new(|restore| restore.remapped(message, keep)))
    }
}
