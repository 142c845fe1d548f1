//! The model as a whole: its hash and its invariants.

mod agents;
mod capture;

pub(crate) use capture::{Capture, EntityRef, IntentRef, NameRef};

use bevy_app::App;
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::fmt;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Names a part of the model that is no agent, such as a zone or a place. Like an
/// [`AgentId`](crate::AgentId), it follows the order of spawning and is never reused.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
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

/// One subsystem's share of the model. Its record is logical: it holds ids and names, and nothing
/// that depends on threads, entities, registration order or cost settings.
pub(crate) trait Store: 'static {
    const NAME: &'static str;
    type Record: Serialize + DeserializeOwned;

    fn capture(world: &World, capture: &mut Capture) -> Self::Record;

    fn check(world: &mut World) -> Result<(), String>;
}

#[derive(Clone, Copy)]
pub(crate) struct StoreEntry {
    pub(crate) name: &'static str,
    pub(crate) encode: fn(&World, &mut Capture) -> Vec<u8>,
    check: fn(&mut World) -> Result<(), String>,
}

/// In order of name.
#[derive(Resource, Clone, Default)]
pub(crate) struct Stores(pub(crate) Vec<StoreEntry>);

pub(crate) trait StateAppExt {
    fn add_store<S: Store>(&mut self) -> &mut Self;
}

impl StateAppExt for App {
    fn add_store<S: Store>(&mut self) -> &mut Self {
        let mut stores = self.world_mut().get_resource_or_init::<Stores>();
        stores.0.push(StoreEntry {
            name: S::NAME,
            encode: |world, capture| encode(&S::capture(world, capture)),
            check: S::check,
        });
        stores.0.sort_by_key(|store| store.name);
        self
    }
}

/// Empty if a game's `Serialize` fails.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_default()
}

/// A hash of the model, and of each store in it. One seed and one list of orders give one hash,
/// whatever the thread count or frame rate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        let differing = self.0.iter().filter(|store| !other.0.contains(store));
        differing.map(|(name, _)| name.as_str())
    }
}

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.value())
    }
}

/// Hashes the model between two ticks. It reads every agent, so it costs many ticks.
pub fn state_hash(world: &mut World) -> StateHash {
    let Some(stores) = world.get_resource::<Stores>().cloned() else {
        return StateHash(Vec::new());
    };
    crate::route::join_background(world);
    let hashes = stores.0.iter().map(|store| {
        let mut capture = Capture::whole(world);
        let mut bytes = (store.encode)(world, &mut capture);
        bytes.extend(encode(&capture.tables()));
        (store.name.to_owned(), xxh3_64(&bytes))
    });
    StateHash(hashes.collect())
}

/// An invariant that does not hold, which is a bug in the plugin.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {store} store is inconsistent: {cause}")]
#[non_exhaustive]
pub struct Violation {
    /// The store that found it.
    pub store: &'static str,
    /// What is wrong.
    pub cause: String,
}

/// Verifies every invariant across the stores. Call it right after a tick: what has been spawned,
/// despawned or ordered since is not yet taken in.
pub fn check_invariants(world: &mut World) -> Result<(), Violation> {
    let stores = world.get_resource::<Stores>().cloned().unwrap_or_default();
    crate::route::join_background(world);
    stores.0.iter().try_for_each(|store| {
        (store.check)(world).map_err(|cause| Violation {
            store: store.name,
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
