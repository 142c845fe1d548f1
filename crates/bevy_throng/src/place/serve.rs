//! Granting and releasing reservations.

use super::{Place, Reserve, book::Book};
use crate::{
    Position,
    action::{Failure, Started, Stopped, Target, intent::Intent, ledger::Actors},
    diagnostics::Counters,
    movement::Motion,
    state::ModelId,
    tick::parallel,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Area, Cell};

const PER_JOB: usize = 32;

type Request<'a> = (&'a Started<Reserve>, Intent, (&'a Position, &'a Motion));

pub(super) fn serve(
    mut book: ResMut<Book>,
    (mut started, mut stopped): (
        MessageReader<Started<Reserve>>,
        MessageReader<Stopped<Reserve>>,
    ),
    places: Query<(&Place, &ModelId)>,
    walkers: Query<(&Position, &Motion)>,
    zones: Res<Zones>,
    mut actors: Actors,
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("reservations").entered();
    for entity in std::mem::take(&mut book.changed) {
        for handle in book.remove(entity) {
            actors.end(handle, Err(Failure::PlaceGone));
        }
        if let Ok((&place, &id)) = places.get(entity) {
            book.add(entity, id, place, Default::default());
        }
    }
    stopped.read().for_each(|stop| book.release(stop.handle));
    let requests = started.read().filter_map(|start| {
        let intent = actors.stage.pool.resolve(start.handle)?;
        Some((start, intent, walkers.get(start.agent).ok()?))
    });
    let requests: Vec<_> = requests.collect();
    let search = |book: &Book, (start, intent, (position, motion)): &Request| {
        let centre = start.target.map_or(position.cell(), |_| intent.aim.cell);
        let view = zones.view(position.spot.map, motion.class)?;
        let region = view.region(position.cell())?;
        let is_in_reach = |cell: Cell| {
            let mut beside = Area::around(cell, 1).cells();
            view.is_in(cell, region)
                || !view.is_open(cell) && beside.any(|cell| view.is_in(cell, region))
        };
        let within = Area::around(centre.on_level(0), start.action.range);
        let within = view.grid().size().clip(within)?;
        book.nearest(
            (position.zone, start.action.kind),
            centre,
            within,
            is_in_reach,
        )
    };
    // Places only fill up from here on, so the nearest now is the nearest for as long as it is free.
    let nearest = parallel::map(requests.chunks(PER_JOB).collect(), |requests| {
        Vec::from_iter(requests.iter().map(|request| search(&book, request)))
    });
    let nearest: Vec<_> = nearest.flatten().collect();
    actors.prefetch(requests.iter().map(|request| request.0.agent));
    for (request @ &(start, ..), mut found) in requests.iter().zip(nearest) {
        if found.is_some_and(|(place, _)| !book.has_room(place)) {
            found = search(&book, request);
        }
        match found {
            None => actors.end(start.handle, Err(Failure::NoPlace)),
            Some((place, cell)) => {
                book.reserve(place, start.handle);
                // Read afresh, since an earlier request may have changed the agent's list.
                let intent = actors.stage.pool.get(start.handle.index()).1;
                let aimed = intent.aimed_at(Some(Target::Cell(cell)));
                actors.with(start.agent, |actor| actor.hold(start.handle, aimed));
            }
        }
    }
    counters.set("reservations", book.reservations.len() as u64);
}
