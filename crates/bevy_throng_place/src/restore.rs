//! Putting places and their reservations back.

use super::{Place, PlaceKind, bookings::Bookings, record_v1::Record};
use bevy_throng_core::{
    action::Failure,
    state::{Apply, Incoming, LoadError, ModelId, Restore},
};

pub(super) fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    incoming.expect_members(&record.places)?;
    Ok(Box::new(|restore| apply(restore, record)))
}

fn apply(
    restore: &mut Restore,
    Record {
        places,
        left_behind,
    }: Record,
) {
    let lost = left_behind
        .into_iter()
        .filter_map(|held| restore.intent(held));
    restore.end_intents(lost.map(|held| (held, Failure::PlaceGone)).collect());
    let rows = places.iter().map(|(at, saved)| (*at, saved));
    restore.attach(rows, |restore, saved| Place {
        kind: restore.name(saved.kind, PlaceKind::new),
        zone: restore.entity(saved.zone),
        cell: saved.cell,
        capacity: saved.capacity,
    });
    restore.finally(|restore| {
        let mut bookings = std::mem::take(&mut *restore.world.resource_mut::<Bookings>());
        let components = restore.world.query::<(&Place, &ModelId)>();
        for (at, saved) in places {
            let entity = restore.entity(at);
            if let Ok((&place, &id)) = components.get_manual(restore.world, entity) {
                let holders = saved
                    .holders
                    .iter()
                    .filter_map(|&held| restore.intent(held));
                bookings.add(entity, id, place, holders.collect());
            }
        }
        // The intake would take them for replaced, and end their reservations.
        bookings
            .changed
            .retain(|&place| bookings.places.get(place).is_none());
        *restore.world.resource_mut() = bookings;
    });
}
