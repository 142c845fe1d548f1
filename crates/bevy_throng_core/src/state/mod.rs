//! The model as a whole: its stores, its hash and its invariants.

mod capture;
mod encoding;
mod error;
mod few;
mod freeze;
mod game_data;
mod members;
mod memory;
mod model_id;
mod remap;
mod restore;
mod saved_message;
mod shape;
mod store;
mod unread;
mod watch;

pub(crate) use capture::Wake;
pub use capture::{Capture, EntityRef, IntentRef, NameRef, Rows};
pub(crate) use encoding::{decode, encode, same_fields, same_variants};
pub use error::{LoadError, Scope};
pub use few::Few;
pub(crate) use few::GameBytes;
pub(crate) use freeze::Freezer;
pub use freeze::{Frozen, Thawed};
pub use game_data::OldData;
pub(crate) use members::Members;
pub use memory::{component_bytes, memory};
pub use model_id::ModelId;
pub(crate) use model_id::NextModelId;
pub(crate) use remap::Direction;
pub use remap::Remap;
pub(crate) use restore::column;
pub use restore::{Apply, Incoming, Loading, Restore};
pub use saved_message::SavedMessage;
pub(crate) use store::Stores;
pub use store::{Store, StoreAppExt, StoreCopy};
pub use unread::{IntakeReader, Revive, StoredMessage};
#[cfg(feature = "save")]
pub(crate) use watch::look_for_changes;
#[cfg(feature = "save")]
pub(crate) use {
    capture::{Notes, Numbering, Purpose},
    members::Identity,
    restore::{Extent, References},
    shape::Shape,
    store::{Copied, Filing, Prepared, decode_section, record_all},
};

use crate::tick::{ThrongSettings, parallel};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::fmt;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

/// A hash of the model, and of each store in it. One seed and one list of orders give one hash,
/// whatever the thread count or frame rate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct StateHash(Vec<(String, u64)>);

impl StateHash {
    /// All stores in one number.
    pub fn value(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for (_, hash) in &self.0 {
            hasher.update(&hash.to_le_bytes());
        }
        hasher.digest()
    }

    /// The names of the stores that differ from `other`'s.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let changed = self.0.iter().filter(|store| !other.0.contains(store));
        let is_new = |(name, _): &&(String, u64)| self.0.iter().all(|own| own.0 != *name);
        let added = other.0.iter().filter(is_new);
        changed.chain(added).map(|(name, _)| name.as_str())
    }
}

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.value())
    }
}

/// Hashes the model between two ticks, with whatever has been spawned or ordered since the last.
/// It reads every agent, so it costs many ticks.
pub fn state_hash(world: &mut World) -> StateHash {
    if !world.contains_resource::<NextModelId>() {
        return StateHash(Vec::new());
    }
    crate::tick::open_early(world);
    let members = Members::whole(world);
    let (world, count) = (&*world, members.entities.len());
    let stores = world
        .resource::<Stores>()
        .0
        .iter()
        .filter(|store| store.is_hashed);
    let parts =
        stores.flat_map(|store| store.stretches(count).map(move |stretch| (store, stretch)));
    let parts = parallel::map(parts.collect(), |(store, stretch)| {
        let mut notes = capture::Notes::new(world, capture::Purpose::Hash);
        let hash = (store.hash)(&mut Capture::new(world, &members, &mut notes).within(stretch))?;
        Some((store.name.clone(), hash))
    });
    let mut hashes: Vec<_> = parts.flatten().collect();
    hashes.dedup_by(|(name, next), (kept_name, kept)| {
        let is_same_store = name == kept_name;
        if is_same_store {
            *kept = xxh3_64_with_seed(&next.to_le_bytes(), *kept);
        }
        is_same_store
    });
    StateHash(hashes)
}

/// An invariant that does not hold, which is a bug in the store that has it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {store} store is inconsistent: {cause}")]
#[non_exhaustive]
pub struct Violation {
    /// The store that found it.
    pub store: String,
    /// What is wrong.
    pub cause: String,
}

/// Verifies every invariant across the stores. Call it right after a tick: what has been spawned,
/// despawned or ordered since is not yet taken in.
pub fn check_invariants(world: &mut World) -> Result<(), Violation> {
    let stores = world.get_resource::<Stores>().cloned().unwrap_or_default();
    stores.0.iter().try_for_each(|store| {
        (store.check)(world).map_err(|cause| Violation {
            store: store.name.to_string(),
            cause,
        })
    })
}

/// Returns a formatted `Err` unless the condition holds, for [`Store::check`](crate::state::Store::check).
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use ensure;

pub(crate) fn build(app: &mut App) {
    let ids = app.world().resource::<ThrongSettings>().ids;
    app.insert_resource(NextModelId(ids.first()));
    freeze::build(app);
    unread::build(app);
}
