//! The stores that make up the model, and their register.

use super::{
    Apply, Capture, Incoming, LoadError, OldData, Restore, Scope, StoredMessage, encode, encoding,
};
use crate::tick::Turn;
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::{any::TypeId, ops::Range};
use xxhash_rust::xxh3::xxh3_64;
#[cfg(feature = "save")]
use {
    super::{
        Members,
        capture::{Notes, Purpose},
    },
    crate::tick::parallel,
};

/// One subsystem's share of the state hash, of saves and of
/// [`check_invariants`](super::check_invariants). A plain component or resource needs only `Saved`.
///
/// Its record must be logical: ids, names and references that [`Capture`] has made, in an order that
/// depends on no thread, entity or registration. One with an `Entity` or a handle in it fails the
/// save. A game's record is read by the names of its fields and variants, as `Saved` is. For a change
/// that those cannot bridge, raise [`VERSION`](Self::VERSION) and keep the old type for
/// [`migrate`](Self::migrate).
pub trait Store: 'static {
    /// The version of the record.
    const VERSION: u32 = 1;
    /// Whether the state hash covers it.
    const IS_HASHED: bool = true;
    /// Whether the hash may take its record for a stretch of the members at a time, which spares memory
    /// and shares the work among threads. [`Capture::agents`] and [`Capture::rows`] then give only those.
    const IS_HASHED_IN_STRETCHES: bool = false;
    /// Whether its record is written without the names of its fields, which is quicker and lets a snapshot
    /// encode it on another thread. Any change to the record then needs a new version.
    const IS_STORED_BY_POSITION: bool = false;
    /// Stores are put back in this order.
    const TURN: Turn = Turn::GAME;
    /// The default is left out of saves and hashes, so that an unused store changes neither.
    type Record: Default + Serialize + DeserializeOwned + Send;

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

    /// Copies itself for a [`Checkpoint`](crate::save::Checkpoint), with no encoding. By default its record serves.
    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        let _ = capture;
        None
    }

    /// Drops what it keeps of the members, before a checkpoint is put back over them. A load despawns them
    /// instead, so this is for whatever the store lets go of only when they are despawned.
    fn forget(world: &mut World) {
        let _ = world;
    }

    /// The memory that it holds, for [`memory`](super::memory). See [`component_bytes`](super::component_bytes).
    fn bytes(world: &World) -> usize {
        let _ = world;
        0
    }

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

    /// Hears that these entities are about to be despawned because they live on in a save, so that it
    /// leaves nothing of theirs behind.
    fn let_go(world: &mut World, leaving: &[Entity]) {
        let _ = (world, leaving);
    }
}

/// What [`Store::copy`] gives.
#[cfg_attr(not(feature = "save"), expect(dead_code))]
pub struct StoreCopy {
    pub(crate) bytes: usize,
    pub(crate) put_back: Box<dyn Fn(&mut Restore) + Send + Sync>,
}

impl StoreCopy {
    /// `put_back` holds about so many bytes, and may be called any number of times. It passes each entity through
    /// [`Restore::successor`].
    pub fn new(bytes: usize, put_back: impl Fn(&mut Restore) + Send + Sync + 'static) -> Self {
        Self {
            bytes,
            put_back: Box::new(put_back),
        }
    }

    /// For a store that a checkpoint leaves alone, or that another store's copy covers.
    pub fn nothing() -> Self {
        Self::new(0, |_| {})
    }
}

/// Adds [`Store`]s to an app.
pub trait StoreAppExt {
    /// Registers a store, before or after the plugin is added.
    fn add_store<S: Store>(&mut self) -> &mut Self;

    /// Adds a [`SavedMessage`](super::SavedMessage), and has a save of the world carry those that are still unread.
    fn save_message<M: StoredMessage>(&mut self) -> &mut Self;

    /// For a component of a store that the game may insert, change or remove between two ticks: a
    /// [`History`](crate::save::History) then records that as input.
    fn watch_component<C: Component>(&mut self) -> &mut Self;

    /// The same for a resource.
    fn watch_resource<R: Resource>(&mut self) -> &mut Self;
}

impl StoreAppExt for App {
    fn add_store<S: Store>(&mut self) -> &mut Self {
        let store = AnyStore {
            name: S::name(),
            is_hashed: S::IS_HASHED,
            is_hashed_in_stretches: S::IS_HASHED_IN_STRETCHES,
            hash: hash::<S>,
            check: S::check,
            bytes: S::bytes,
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

    fn save_message<M: StoredMessage>(&mut self) -> &mut Self {
        super::unread::carry::<M>(self);
        crate::tick::TickAppExt::add_model_message::<M>(self)
    }

    fn watch_component<C: Component>(&mut self) -> &mut Self {
        super::watch::watch_component::<C>(self);
        self
    }

    fn watch_resource<R: Resource>(&mut self) -> &mut Self {
        super::watch::watch_resource::<R>(self);
        self
    }
}

/// A record that no longer needs the world. It gives the table of names and then the record, or `None`
/// for the default record.
pub(crate) type Copied = Box<dyn FnOnce() -> Option<Vec<u8>> + Send>;

/// A [`Store`] without its type.
#[derive(Clone)]
pub(crate) struct AnyStore {
    pub(crate) name: String,
    pub(crate) is_hashed: bool,
    is_hashed_in_stretches: bool,
    /// `None` for the default record.
    pub(super) hash: fn(&mut Capture) -> Option<u64>,
    pub(super) bytes: fn(&World) -> usize,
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
    pub(crate) record: fn(&mut Capture) -> Copied,
    pub(crate) copy: fn(&mut Capture) -> Option<StoreCopy>,
    pub(crate) forget: fn(&mut World),
    pub(crate) belongings: fn(&mut World, Scope, Entity) -> Vec<Entity>,
    pub(crate) let_go: fn(&mut World, &[Entity]),
    /// Gets no bytes for a section that was left out.
    pub(crate) prepare: fn(Option<&[u8]>, &Incoming) -> Result<Prepared, LoadError>,
}

#[cfg(feature = "save")]
impl Filing {
    fn of<S: Store>() -> Self {
        Self {
            version: S::VERSION,
            turn: S::TURN,
            record: record::<S>,
            copy: S::copy,
            forget: S::forget,
            belongings: S::belongings,
            let_go: S::let_go,
            prepare: |bytes, incoming| {
                let decoded = bytes.map(|bytes| decode_section::<S>(incoming.game_data("", bytes)));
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
pub(crate) fn decode_section<S: Store>(
    section: OldData,
) -> Result<(Vec<String>, S::Record), LoadError> {
    let unreadable = || LoadError::malformed(format!("`{}` cannot be read", S::name()));
    let (names, bytes) = postcard::take_from_bytes(section.bytes).map_err(|_| unreadable())?;
    let record = match section.version == S::VERSION && S::IS_STORED_BY_POSITION {
        true => super::decode(bytes).map_err(|_| unreadable())?,
        false => OldData { bytes, ..section }.read_as((&S::name(), S::VERSION), S::migrate)?,
    };
    Ok((names, record))
}

fn record<S: Store>(capture: &mut Capture) -> Copied {
    let record = S::capture(capture);
    if S::IS_STORED_BY_POSITION {
        let names = capture.notes.names.clone();
        return Box::new(move || encode_section::<S>(&names, &record));
    }
    // A default record is left out before its shape is learned, so it can never fail a save.
    let bytes = encode_section::<S>(&capture.notes.names, &record).map(|_| {
        let mut bytes = encode(&capture.notes.names);
        bytes.extend_from_slice(&capture.game_record(S::name(), &record));
        bytes
    });
    Box::new(|| bytes)
}

fn hash<S: Store>(capture: &mut Capture) -> Option<u64> {
    if !S::IS_STORED_BY_POSITION {
        return record::<S>(capture)().map(|bytes| xxh3_64(&bytes));
    }
    let record = S::capture(capture);
    let own = encoding::hash(&(&capture.notes.names[..], &record));
    (own != encoding::hash(&(&[][..] as &[&str], &S::Record::default()))).then_some(own)
}

fn encode_section<S: Store>(names: &[&str], record: &S::Record) -> Option<Vec<u8>> {
    let bytes = encode(&(names, record));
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
}

/// Copies every store's record, side by side. `encodes` spares the memory of holding them all.
#[cfg(feature = "save")]
pub(crate) fn record_all<'a>(
    world: &'a World,
    members: &'a Members,
    encodes: bool,
) -> impl Iterator<Item = (&'a AnyStore, Copied, Notes)> {
    let stores = world.resource::<Stores>().0.iter().collect();
    parallel::map(stores, move |store: &AnyStore| {
        let mut notes = Notes::new(world, Purpose::Save);
        let mut copied = (store.filing.record)(&mut Capture::new(world, members, &mut notes));
        if encodes {
            let bytes = copied();
            copied = Box::new(|| bytes);
        }
        (store, copied, notes)
    })
}
