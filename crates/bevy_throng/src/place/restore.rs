//! Putting places and their reservations back.

use super::{
    Place, PlaceKind,
    book::Book,
    record::{PlaceStore, Record},
};
use crate::{
    action::Failure,
    save::{Apply, Belongings, LoadError, Restorable, Restore, Source},
    state::ModelId,
    tick::Turn,
};
use bevy_app::App;
use bevy_ecs::prelude::*;

impl Restorable for PlaceStore {
    const TURN: Turn = Turn::Place;

    fn prepare(record: Record, source: &Source) -> Result<Apply, LoadError> {
        source.expect_members(&record.places)?;
        Ok(Box::new(|restore| apply(restore, record)))
    }
}

fn apply(
    restore: &mut Restore,
    Record {
        places,
        left_behind,
    }: Record,
) {
    for reservation in left_behind {
        restore.end(restore.intent(reservation), Failure::PlaceGone);
    }
    let rows = places.iter().map(|(at, saved)| (*at, saved));
    restore.attach(rows, |restore, saved| Place {
        kind: restore.name(saved.kind, PlaceKind::new),
        zone: restore.entity(saved.zone),
        cell: saved.cell,
        capacity: saved.capacity,
    });
    restore.finally(|restore| {
        let mut book = std::mem::take(&mut *restore.world.resource_mut::<Book>());
        let components = restore.world.query::<(&Place, &ModelId)>();
        book.places.reserve(places.len());
        for (at, saved) in places {
            let entity = restore.entity(at);
            if let Ok((&place, &id)) = components.get_manual(restore.world, entity) {
                let holders = saved
                    .holders
                    .iter()
                    .filter_map(|&held| restore.intent(held));
                book.add(entity, id, place, holders.collect());
            }
        }
        // The intake would take them for replaced, and end their reservations.
        book.changed
            .retain(|place| !book.places.contains_key(place));
        *restore.world.resource_mut() = book;
    });
}

pub(super) fn build(app: &mut App) {
    let mut belongings = app.world_mut().get_resource_or_init::<Belongings>();
    belongings.of_zone.push(|world, zone| {
        let places = world.resource::<Book>().places.iter();
        let inside = places.filter(|(_, entry)| entry.place.zone == zone);
        inside.map(|(&place, _)| place).collect()
    });
}
