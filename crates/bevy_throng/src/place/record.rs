//! The record of places and their reservations.

use super::{Place, book::Book};
use crate::{
    action::{kinds::ActionKinds, pool::IntentPool},
    state::{Capture, EntityRef, IntentRef, ModelId, NameRef, Store, ensure},
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::Cell;

pub(super) struct PlaceStore;

#[derive(Serialize, Deserialize)]
pub(super) struct PlaceRecord {
    place: EntityRef,
    kind: NameRef,
    zone: EntityRef,
    cell: Cell,
    capacity: u16,
    holders: Vec<IntentRef>,
}

impl Store for PlaceStore {
    const NAME: &'static str = "places";
    type Record = Vec<PlaceRecord>;

    fn capture(world: &World, capture: &mut Capture) -> Self::Record {
        let places = world.resource::<Book>().places.iter();
        let mut places: Vec<_> = places
            .filter_map(|(&entity, entry)| Some((world.get::<ModelId>(entity)?, entity, entry)))
            .collect();
        places.sort_unstable_by_key(|&(id, ..)| id);
        let records = places.into_iter().map(|(_, entity, entry)| PlaceRecord {
            place: capture.entity(world, entity),
            kind: capture.interned(entry.place.kind),
            zone: capture.entity(world, entry.place.zone),
            cell: entry.place.cell,
            capacity: entry.place.capacity,
            holders: entry
                .holders
                .iter()
                .filter_map(|&handle| capture.intent(world, handle))
                .collect(),
        });
        records.collect()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let (book, pool) = (world.resource::<Book>(), world.resource::<IntentPool>());
        let mut held = 0;
        for (&entity, entry) in &book.places {
            let (cell, capacity) = (entry.place.cell, usize::from(entry.place.capacity));
            ensure!(
                world.get::<Place>(entity) == Some(&entry.place),
                "the place at {cell} is gone"
            );
            ensure!(
                entry.holders.len() <= capacity,
                "the place at {cell} is over capacity"
            );
            let is_free = entry.holders.len() < capacity;
            ensure!(
                book.is_listed_as_free(entity, &entry.place) == is_free,
                "the place at {cell} is listed wrongly"
            );
            for handle in &entry.holders {
                let is_live = pool.resolve(*handle).is_some()
                    && book.reservations.get(handle) == Some(&entity);
                ensure!(
                    is_live,
                    "a reservation of the place at {cell} outlived its action"
                );
            }
            held += entry.holders.len();
        }
        let reserve = world.resource::<ActionKinds>().find("reserve");
        let running = pool
            .live()
            .filter(|(_, intent)| Some(intent.kind) == reserve && intent.state.is_running());
        ensure!(
            held == book.reservations.len() && held == running.count(),
            "a reservation has no place"
        );
        Ok(())
    }
}
