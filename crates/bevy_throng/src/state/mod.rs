//! The model as a whole: its hash and its invariants.

pub(crate) mod agents;
mod capture;
mod encoding;
mod few;
mod members;
mod remap;
mod store;

pub(crate) use capture::{Capture, EntityRef, IntentRef, NameRef, Rows, Wake};
pub(crate) use encoding::{decode, encode};
pub(crate) use few::{Few, GameBytes};
pub(crate) use members::Members;
pub use remap::{OldData, Remap};
pub(crate) use store::{StateAppExt, Store, Stores};
#[cfg(feature = "save")]
pub(crate) use {capture::Numbering, members::Identity, remap::Translate, store::encode_all};

use bevy_app::App;
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};
use std::fmt;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Names a part of the model that is no agent, such as a zone or a place. Like an
/// [`AgentId`](crate::AgentId), it follows the order of spawning and is never reused.
///
/// Add the default to an entity of the game's own to have it saved.
#[derive(
    Component,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Reflect,
    Serialize,
    Deserialize,
)]
#[reflect(Component)]
#[component(on_add = number_entity)]
pub struct ModelId(pub(crate) u64);

impl Default for ModelId {
    /// The id is given when the component is added.
    fn default() -> Self {
        Self(u64::MAX)
    }
}

#[derive(Resource, Default)]
pub(crate) struct NextModelId(pub(crate) u64);

fn number_entity(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if world.get::<ModelId>(entity) == Some(&ModelId::default())
        && let Some(mut next) = world.get_resource_mut::<NextModelId>()
    {
        let number = next.0;
        next.0 += 1;
        if let Some(mut id) = world.get_mut::<ModelId>(entity) {
            id.0 = number;
        }
    }
}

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
    let stores = world.resource::<Stores>().0.iter();
    let sections = store::encode_all(
        world,
        &members,
        stores.filter(|store| store.is_hashed),
        false,
    );
    let hashes = sections
        .iter()
        .map(|section| (section.store.name.to_string(), xxh3_64(&section.bytes)));
    StateHash(hashes.collect())
}

/// An invariant that does not hold, which is a bug in the plugin.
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

/// Returns a formatted `Err` unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
pub(crate) use ensure;

pub(crate) fn build(app: &mut App) {
    app.init_resource::<NextModelId>()
        .add_store::<agents::AgentStore>();
}
