//! The store of places and their reservations.

use super::{
    Place, Reserve,
    bookings::{Bookings, FREE},
    record_v1::{PlaceRecord, Record},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    action::{Action, Slots},
    brain::{ActionKinds, IntentPool, Turn},
    ensure,
    state::{Apply, Capture, Incoming, LoadError, Scope, Store, component_bytes},
};

pub(super) struct PlaceStore;

impl Store for PlaceStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
        "places".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, bookings) = (capture.world, capture.world.resource::<Bookings>());
        let places = capture.rows(|capture, entity, place: &Place| {
            let holders = bookings.places.get(entity).into_iter();
            let holders = holders.flat_map(|entry| &entry.holders);
            PlaceRecord {
                kind: capture.interned(place.kind),
                zone: capture.entity(place.zone),
                cell: place.cell,
                capacity: place.capacity,
                holders: holders.filter_map(|&held| capture.intent(held)).collect(),
            }
        });
        let travellers = capture.agents().iter().take_while(|_| !capture.is_whole());
        let slots = travellers.filter_map(|&agent| world.get::<Slots>(agent));
        let intents = slots.flat_map(|slots| world.resource::<IntentPool>().of(slots));
        let left_behind = intents.filter_map(|(handle, _)| {
            let is_outside = capture
                .member(*bookings.reservations.get(handle)?)
                .is_none();
            capture.intent(handle).filter(|_| is_outside)
        });
        Record {
            places,
            left_behind: left_behind.collect(),
        }
    }

    fn forget(world: &mut World) {
        *world.resource_mut() = Bookings::default();
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn belongings(world: &mut World, _: Scope, zone: Entity) -> Vec<Entity> {
        let mut places = world.query_filtered::<(Entity, &Place), Allow<Disabled>>();
        let inside = places.iter(world).filter(|(_, place)| place.zone == zone);
        inside.map(|(place, _)| place).collect()
    }

    fn bytes(world: &World) -> usize {
        let bookings = world.resource::<Bookings>();
        // A place is in a list of sites, with its cell, its key and its tags.
        component_bytes::<Place>(world, |_| 32)
            + bookings.places.bytes()
            + bookings.reservations.bytes()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let (bookings, pool) = (world.resource::<Bookings>(), world.resource::<IntentPool>());
        let mut held = 0;
        for (entity, entry) in bookings.places.iter() {
            let (cell, capacity) = (entry.place.cell, usize::from(entry.place.capacity));
            ensure!(
                world.get::<Place>(entity) == Some(&entry.place),
                "the place at {cell} is gone"
            );
            ensure!(
                entry.holders.len() <= capacity,
                "the place at {cell} is over capacity"
            );
            let listing = bookings.listings.get((entry.place.zone, entry.place.kind));
            let is_listed =
                listing.is_some_and(|listing| listing.tags(cell, (entry.id, entity)) == Some(FREE));
            ensure!(
                is_listed == entry.has_room(),
                "the place at {cell} is listed wrongly"
            );
            ensure!(
                !entry.has_room() || entry.queue.is_empty(),
                "the place at {cell} has room and a queue"
            );
            let waits =
                |&handle| pool.resolve(handle).is_some() && bookings.waiters.contains_key(&handle);
            ensure!(
                entry.queue.iter().all(waits),
                "a wait for the place at {cell} outlived its action"
            );
            for handle in &entry.holders {
                let is_live = pool.resolve(*handle).is_some()
                    && bookings.reservations.get(*handle) == Some(&entity);
                ensure!(
                    is_live,
                    "a reservation of the place at {cell} outlived its action"
                );
            }
            held += entry.holders.len();
        }
        let kinds = world.resource::<ActionKinds>();
        let running = pool.live().filter(|(_, intent)| {
            kinds.name_of(intent) == Reserve::NAME && intent.state().is_running()
        });
        ensure!(
            held == bookings.reservations.len() && held + bookings.waiters.len() == running.count(),
            "a reservation has no place"
        );
        Ok(())
    }
}
