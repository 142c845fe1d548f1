//! Granting and releasing reservations.

use super::{Place, Reserve, book::Book};
use crate::{
    Position,
    action::{Failure, Started, Stopped, Target, ledger::Actors},
    diagnostics::Counters,
    movement::Motion,
    state::ModelId,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Area, Cell};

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
    for start in started.read() {
        let (Some(intent), Ok((position, motion))) = (
            actors.stage.pool.resolve(start.handle),
            walkers.get(start.agent),
        ) else {
            continue;
        };
        let centre = start.target.map_or(position.cell(), |_| intent.aim.cell);
        let found = zones
            .view(position.spot.map, motion.class)
            .and_then(|view| {
                let region = view.region(position.cell())?;
                let is_in_reach = |cell: Cell| {
                    let mut beside = Area::around(cell, 1).cells();
                    view.is_in(cell, region)
                        || !view.is_open(cell) && beside.any(|cell| view.is_in(cell, region))
                };
                let within = view
                    .grid()
                    .size()
                    .clip(Area::around(centre.on_level(0), start.action.range))?;
                book.nearest(
                    (position.zone, start.action.kind),
                    centre,
                    within,
                    is_in_reach,
                )
            });
        match found {
            None => actors.end(start.handle, Err(Failure::NoPlace)),
            Some((place, cell)) => {
                book.reserve(place, start.handle);
                let aimed = intent.aimed_at(Some(Target::Cell(cell)));
                actors.with(start.agent, |actor| actor.hold(start.handle, aimed));
            }
        }
    }
    counters.set("reservations", book.reservations.len() as u64);
}
