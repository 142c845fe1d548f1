//! The register of the stores that make up the model.

use super::{Capture, Members};
#[cfg(feature = "save")]
use crate::save::{Restorable, Restorer};
use crate::{action::IntentHandle, tick::parallel};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::borrow::Cow;

/// One subsystem's share of the model. Its record is logical: it holds ids and names, and nothing
/// that depends on threads, entities, registration order or cost settings.
///
/// Saves hold the fields and variants of a record by position. Add variants last. Any other change
/// needs a higher `VERSION`, and the old record kept for reading.
pub(crate) trait Store: 'static {
    const VERSION: u32 = 1;
    const IS_HASHED: bool = true;
    /// The default is left out of saves and hashes, so that an unused plugin changes neither.
    type Record: Default + Serialize + DeserializeOwned;

    fn name() -> Cow<'static, str>;

    fn capture(capture: &mut Capture) -> Self::Record;

    fn check(world: &mut World) -> Result<(), String> {
        let _ = world;
        Ok(())
    }
}

#[cfg(not(feature = "save"))]
pub(crate) trait Restorable {}
#[cfg(not(feature = "save"))]
impl<S: Store> Restorable for S {}

#[derive(Clone)]
pub(crate) struct StoreEntry {
    pub(crate) name: Cow<'static, str>,
    pub(crate) is_hashed: bool,
    /// The table of names and then the record; `None` for the default record.
    encode: fn(&mut Capture) -> Option<Vec<u8>>,
    pub(super) check: fn(&mut World) -> Result<(), String>,
    #[cfg(feature = "save")]
    pub(crate) restorer: Restorer,
    store: std::any::TypeId,
}

/// In order of name.
#[derive(Resource, Clone, Default)]
pub(crate) struct Stores(pub(crate) Vec<StoreEntry>);

pub(crate) trait StateAppExt {
    fn add_store<S: Store + Restorable>(&mut self) -> &mut Self;
}

impl StateAppExt for App {
    fn add_store<S: Store + Restorable>(&mut self) -> &mut Self {
        let entry = StoreEntry {
            name: S::name(),
            is_hashed: S::IS_HASHED,
            encode: encode::<S>,
            check: S::check,
            #[cfg(feature = "save")]
            restorer: Restorer::of::<S>(),
            store: std::any::TypeId::of::<S>(),
        };
        let stores = &mut self
            .world_mut()
            .get_resource_or_init::<Stores>()
            .into_inner()
            .0;
        // Two stores of one name are kept, so that saving can refuse them and not lose one.
        if !stores.iter().any(|known| known.store == entry.store) {
            stores.push(entry);
            stores.sort_by(|a, b| a.name.cmp(&b.name));
        }
        self
    }
}

fn encode<S: Store>(capture: &mut Capture) -> Option<Vec<u8>> {
    let record = S::capture(capture);
    let bytes = super::encode(&(&capture.names, record));
    let nothing: (Vec<&str>, S::Record) = Default::default();
    (bytes != super::encode(&nothing)).then_some(bytes)
}

/// One store's record, encoded.
#[cfg_attr(
    not(feature = "save"),
    expect(dead_code, reason = "a hash needs only the bytes")
)]
pub(crate) struct Encoded<'a> {
    pub(crate) store: &'a StoreEntry,
    pub(crate) bytes: Vec<u8>,
    pub(crate) outsiders: Vec<Entity>,
    pub(crate) stale_handles: Vec<IntentHandle>,
    /// The name of a game's value that failed, and why.
    pub(crate) fault: Option<(&'static str, String)>,
}

/// Encodes side by side the stores that have something to say.
pub(crate) fn encode_all<'a>(
    world: &World,
    members: &Members,
    stores: impl Iterator<Item = &'a StoreEntry>,
    reads_back: bool,
) -> Vec<Encoded<'a>> {
    let encoded = parallel::map(stores.collect(), |store| {
        let mut capture = Capture::new(world, members, reads_back);
        Some(Encoded {
            store,
            bytes: (store.encode)(&mut capture)?,
            outsiders: capture.outsiders.all,
            stale_handles: capture.stale_handles.all,
            fault: capture.fault,
        })
    });
    encoded.flatten().collect()
}
