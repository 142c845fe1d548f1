//! The stores that make up the model, and their register.

use super::{Apply, Capture, Incoming, LoadError, OldData, Scope, encode};
use crate::tick::Turn;
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::{any::TypeId, ops::Range};
#[cfg(feature = "save")]
use {
    super::{Members, capture::Notes},
    crate::tick::parallel,
};

/// One subsystem's share of the state hash, of saves and of
/// [`check_invariants`](super::check_invariants). A plain component or resource needs only `Saved`.
///
/// Its record must be logical: ids, names and references that [`Capture`] has made, in an order that
/// depends on no thread, entity or registration. Fields and variants are stored by position, so any
/// change to it needs a higher [`VERSION`](Self::VERSION), and the old type kept for
/// [`migrate`](Self::migrate).
pub trait Store: 'static {
    /// The version of the record.
    const VERSION: u32 = 1;
    /// Whether the state hash covers it.
    const IS_HASHED: bool = true;
    /// Whether the hash may take its record for a stretch of the members at a time, which spares memory
    /// and shares the work among threads. [`Capture::agents`] and [`Capture::rows`] then give only those.
    const IS_HASHED_IN_STRETCHES: bool = false;
    /// Stores are put back in this order.
    const TURN: Turn = Turn::GAME;
    /// The default is left out of saves and hashes, so that an unused store changes neither.
    type Record: Default + Serialize + DeserializeOwned;

    /// The stable name of its section in saves.
    fn name() -> String;

    /// Writes the record of the members.
    fn capture(capture: &mut Capture) -> Self::Record;

    /// Reads a record of an earlier version. By default that save is refused.
    fn migrate(old: OldData) -> Result<Self::Record, String> {
        old.refuse()
    }

    /// Checks a record while the world is still untouched, and returns what puts it back, which
    /// cannot fail. It gets the default record if the save has none.
    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError>;

    /// Verifies its invariants.
    fn check(world: &mut World) -> Result<(), String> {
        let _ = world;
        Ok(())
    }

    /// The entities that go into the save of one zone or one agent, which is `subject`.
    fn belongings(world: &mut World, scope: Scope, subject: Entity) -> Vec<Entity> {
        let _ = (world, scope, subject);
        Vec::new()
    }
}

/// Adds [`Store`]s to an app.
pub trait StoreAppExt {
    /// Registers a store, before or after the plugin is added.
    fn add_store<S: Store>(&mut self) -> &mut Self;
}

impl StoreAppExt for App {
    fn add_store<S: Store>(&mut self) -> &mut Self {
        let store = AnyStore {
            name: S::name(),
            is_hashed: S::IS_HASHED,
            is_hashed_in_stretches: S::IS_HASHED_IN_STRETCHES,
            encode: encode_section::<S>,
            check: S::check,
            #[cfg(feature = "save")]
            filing: Filing::of::<S>(),
            type_id: TypeId::of::<S>(),
        };
        let stores = self.world_mut().get_resource_or_init::<Stores>();
        let stores = &mut stores.into_inner().0;
        // Two stores of one name are kept, so that saving can refuse them and not lose one.
        if !stores.iter().any(|known| known.type_id == store.type_id) {
            stores.push(store);
            stores.sort_by(|a, b| a.name.cmp(&b.name));
        }
        self
    }
}

/// A [`Store`] without its type.
#[derive(Clone)]
pub(crate) struct AnyStore {
    pub(crate) name: String,
    pub(crate) is_hashed: bool,
    is_hashed_in_stretches: bool,
    /// The table of names and then the record; `None` for the default record.
    encode: fn(&mut Capture) -> Option<Vec<u8>>,
    pub(super) check: fn(&mut World) -> Result<(), String>,
    #[cfg(feature = "save")]
    pub(crate) filing: Filing,
    type_id: TypeId,
}

/// In order of name.
#[derive(Resource, Clone, Default)]
pub(crate) struct Stores(pub(crate) Vec<AnyStore>);

/// A section's names, and what puts its record back.
#[cfg(feature = "save")]
pub(crate) type Prepared = (Vec<String>, Apply);

/// What only saves need of a store.
#[cfg(feature = "save")]
#[derive(Clone, Copy)]
pub(crate) struct Filing {
    pub(crate) version: u32,
    pub(crate) turn: Turn,
    pub(crate) belongings: fn(&mut World, Scope, Entity) -> Vec<Entity>,
    /// Gets no bytes for a section that was left out.
    pub(crate) prepare: fn(Option<&[u8]>, &Incoming) -> Result<Prepared, LoadError>,
}

#[cfg(feature = "save")]
impl Filing {
    fn of<S: Store>() -> Self {
        Self {
            version: S::VERSION,
            turn: S::TURN,
            belongings: S::belongings,
            prepare: |bytes, incoming| {
                let decoded = bytes.map(|bytes| decode_section::<S>(bytes, incoming.version));
                let (names, record) = decoded.transpose()?.unwrap_or_default();
                let apply = S::prepare(
                    record,
                    &Incoming {
                        names: &names,
                        ..*incoming
                    },
                )?;
                Ok((names, apply))
            },
        }
    }
}

#[cfg(feature = "save")]
fn decode_section<S: Store>(
    bytes: &[u8],
    version: u32,
) -> Result<(Vec<String>, S::Record), LoadError> {
    let unreadable = || LoadError::malformed(format!("`{}` cannot be read", S::name()));
    let (names, bytes) = postcard::take_from_bytes(bytes).map_err(|_| unreadable())?;
    let record = match version == S::VERSION {
        true => super::decode(bytes).map_err(|_| unreadable())?,
        false => super::read_game_data((&S::name(), S::VERSION), S::migrate, version, bytes)?,
    };
    Ok((names, record))
}

fn encode_section<S: Store>(capture: &mut Capture) -> Option<Vec<u8>> {
    let record = S::capture(capture);
    let bytes = encode(&(&capture.notes.names, record));
    if bytes.is_empty() {
        let fault = (S::name(), "its record cannot be written".into());
        capture.notes.fault.get_or_insert(fault);
    }
    let nothing: (Vec<&str>, S::Record) = Default::default();
    (bytes != encode(&nothing) || bytes.is_empty()).then_some(bytes)
}

impl AnyStore {
    /// The members that the hash takes at a time.
    pub(super) fn stretches(&self, members: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        const STRETCH: usize = 8_192;
        let length = if self.is_hashed_in_stretches {
            STRETCH
        } else {
            members.max(1)
        };
        let starts = (0..members.max(1)).step_by(length);
        starts.map(move |start| start..members.min(start + length))
    }

    pub(super) fn encode(&self, capture: &mut Capture) -> Option<Vec<u8>> {
        (self.encode)(capture)
    }
}

/// One store's record, encoded.
#[cfg(feature = "save")]
pub(crate) struct Encoded<'a> {
    pub(crate) store: &'a AnyStore,
    pub(crate) bytes: Vec<u8>,
    pub(crate) notes: Notes,
}

/// Encodes side by side the stores that have something to say.
#[cfg(feature = "save")]
pub(crate) fn encode_all<'a>(
    world: &World,
    members: &Members,
    stores: impl Iterator<Item = &'a AnyStore>,
) -> Vec<Encoded<'a>> {
    let encoded = parallel::map(stores.collect(), |store| {
        let mut notes = Notes::new(world, true);
        let bytes = store.encode(&mut Capture::new(world, members, &mut notes))?;
        Some(Encoded {
            store,
            bytes,
            notes,
        })
    });
    encoded.flatten().collect()
}
