//! Granting and releasing reservations.

use super::{Place, Reserve, bookings::Bookings};
use crate::{
    action::{Failure, Started, Stopped, Target},
    agent::Position,
    brain::{Actors, Intent},
    diagnostics::Counters,
    movement::Motion,
    state::ModelId,
    tick::parallel,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Area, Cell};

const PER_JOB: usize = 32;

type Seeking<'a> = (&'a Started<Reserve>, Intent, (&'a Position, &'a Motion));

pub(super) fn serve(
    mut bookings: ResMut<Bookings>,
    (mut started, mut stopped): (
        MessageReader<Started<Reserve>>,
        MessageReader<Stopped<Reserve>>,
    ),
    places: Query<(&Place, &ModelId)>,
    walkers: Query<(&Position, &Motion)>,
    zones: Res<Zones>,
    mut actors: Actors<Bookings>,
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("reservations").entered();
    for entity in std::mem::take(&mut bookings.changed) {
        for handle in bookings.remove(entity) {
            actors.end(handle, Err(Failure::PlaceGone));
        }
        if let Ok((&place, &id)) = places.get(entity) {
            bookings.add(entity, id, place, Default::default());
        }
    }
    stopped
        .read()
        .for_each(|stop| bookings.release(stop.handle));
    let requests = started.read().filter_map(|start| {
        let intent = actors.intent(start.handle)?;
        Some((start, intent, walkers.get(start.agent).ok()?))
    });
    let requests: Vec<_> = requests.collect();
    let search = |bookings: &Bookings, (start, intent, (position, motion)): &Seeking| {
        let centre = intent.cell().unwrap_or(position.cell());
        let view = zones.view(position.spot().map, motion.class)?;
        let region = view.region(position.cell())?;
        let is_in_reach = |cell: Cell| {
            let mut beside = Area::around(cell, 1).cells();
            view.is_in(cell, region)
                || !view.is_open(cell) && beside.any(|cell| view.is_in(cell, region))
        };
        let within = Area::around(centre.on_level(0), start.action.range);
        let within = view.grid().size().clip(within)?;
        bookings.nearest(
            (position.zone(), start.action.kind),
            centre,
            within,
            is_in_reach,
        )
    };
    // Places only fill up from here on, so the nearest now is the nearest for as long as it is free.
    let nearest = parallel::map(requests.chunks(PER_JOB).collect(), |requests| {
        Vec::from_iter(requests.iter().map(|request| search(&bookings, request)))
    });
    let nearest: Vec<_> = nearest.flatten().collect();
    actors.prefetch(requests.iter().map(|request| request.0.agent), []);
    for (request @ &(start, ..), mut found) in requests.iter().zip(nearest) {
        if found.is_some_and(|(place, _)| !bookings.has_room(place)) {
            found = search(&bookings, request);
        }
        match found {
            None => actors.end(start.handle, Err(Failure::NoPlace)),
            Some((place, cell)) => {
                bookings.reserve(place, start.handle);
                actors.with(start.agent, |actor| {
                    actor.ready(start.handle, Some(Target::Cell(cell)))
                });
            }
        }
    }
    counters.set("reservations", bookings.reservations.len() as u64);
}
