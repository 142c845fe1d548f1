//! The record of places and their reservations.

use super::{Place, book::Book};
use crate::{
    action::{Slots, kinds::ActionKinds, pool::IntentPool},
    state::{Capture, EntityRef, Few, IntentRef, NameRef, Rows, Store, ensure},
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use throng_nav::Cell;

pub(super) struct PlaceStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) places: Rows<PlaceRecord>,
    /// Reservations of places that are not in the save.
    pub(super) left_behind: Vec<IntentRef>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct PlaceRecord {
    pub(super) kind: NameRef,
    pub(super) zone: EntityRef,
    pub(super) cell: Cell,
    pub(super) capacity: u16,
    pub(super) holders: Few<IntentRef, 4>,
}

impl Store for PlaceStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "places".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, book) = (capture.world, capture.world.resource::<Book>());
        let places = capture.rows(|capture, entity, place: &Place| {
            let holders = book.places.get(&entity).into_iter();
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
        let heads = travellers.filter_map(|&agent| Some(world.get::<Slots>(agent)?.head));
        let intents = heads.flat_map(|head| world.resource::<IntentPool>().list(head));
        let left_behind = intents.filter_map(|(handle, _)| {
            let is_outside = capture.member(*book.reservations.get(&handle)?).is_none();
            capture.intent(handle).filter(|_| is_outside)
        });
        Record {
            places,
            left_behind: left_behind.collect(),
        }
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
