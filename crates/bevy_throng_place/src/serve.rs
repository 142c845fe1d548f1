//! Granting and releasing reservations.

use super::{
    Place, PlaceFailure, PlaceKind, Reserve,
    bookings::{Bookings, Holders, Holding, TICKS_BETWEEN_LOOKS},
    seek::{Seeker, Walkers},
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    AgentId, TickClock, UnknownNames,
    action::{Failure, IntentHandle, Running, Started, Stopped},
    brain::{Actors, PerThread},
    diagnostics::Counters,
    nav::SiteSearcher,
    state::{IntakeReader, ModelId},
    zone::Zones,
};

#[derive(SystemParam)]
pub(super) struct Reservations<'w, 's> {
    pub(super) bookings: ResMut<'w, Bookings>,
    pub(super) walkers: Walkers<'w, 's>,
    pub(super) zones: Res<'w, Zones>,
    pub(super) actors: Actors<'w, 's, Bookings>,
    reserves: Running<'w, Reserve>,
    pub(super) searchers: Local<'s, PerThread<SiteSearcher>>,
    pub(super) names: Res<'w, UnknownNames>,
    /// The kinds of which somebody has found none.
    pub(super) missed: Local<'s, HashSet<PlaceKind>>,
}

pub(super) fn serve(
    mut all: Reservations,
    (mut started, mut stopped): (
        IntakeReader<Started<Reserve>>,
        IntakeReader<Stopped<Reserve>>,
    ),
    places: Query<(&Place, &ModelId)>,
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("reservations").entered();
    if started.is_empty() && stopped.is_empty() && all.bookings.changed.is_empty() {
        return;
    }
    let freed = all.bookings.release(stopped.read().map(|stop| stop.handle));
    let mut seekers = Vec::new();
    for entity in std::mem::take(&mut all.bookings.changed) {
        all.replace(entity, places.get(entity).ok(), &mut seekers);
    }
    freed.into_iter().for_each(|place| all.admit_queue(place));
    seekers.extend(started.read().map(|start| (start.handle, start.action)));
    all.seek(&seekers);
    counters.set("reservations", all.bookings.reservations.len() as u64);
}

/// Lets those whose turn it is leave their queue for a place that is free.
pub(super) fn look_again(mut all: Reservations, clock: Res<TickClock>) {
    let turn = u64::from(clock.tick()) % TICKS_BETWEEN_LOOKS;
    let due = all
        .bookings
        .rota
        .range((turn, AgentId(0))..(turn + 1, AgentId(0)));
    let mut seekers = Vec::new();
    for (_, own) in due {
        let first = seekers.len();
        seekers.extend(
            own.iter()
                .filter_map(|&handle| Some((handle, *all.reserves.get_mut(handle)?))),
        );
        // In the order of the agent's intents, which a save keeps.
        if let [(handle, _), _, ..] = seekers[first..]
            && let Some(intent) = all.actors.intent(handle)
        {
            all.actors.with(intent.agent(), |actor| {
                seekers[first..]
                    .sort_by_key(|own| actor.intents().position(|other| other.0 == own.0));
            });
        }
    }
    all.seek(&seekers);
}

impl Reservations<'_, '_> {
    /// A place that keeps its kind and its cell keeps its oldest holders, and its queue.
    fn replace(
        &mut self,
        entity: Entity,
        new: Option<(&Place, &ModelId)>,
        seekers: &mut Vec<(IntentHandle, Reserve)>,
    ) {
        let Some(mut old) = self.bookings.remove(entity) else {
            return new
                .into_iter()
                .for_each(|(&place, &id)| self.bookings.add(entity, id, place, Holders::new()));
        };
        let same = new.filter(|&(&new, _)| {
            new == Place {
                capacity: new.capacity,
                ..old.place
            }
        });
        let room = same.map_or(0, |(place, _)| place.capacity.into());
        for handle in old.holders.drain(room.min(old.holders.len())..) {
            self.actors.end(handle, Err(Failure::PlaceGone));
        }
        if let Some((&place, &id)) = new {
            self.bookings.add(entity, id, place, old.holders);
        }
        for &handle in old.queue.iter() {
            let agent = self
                .actors
                .intent(handle)
                .and_then(|intent| self.actors.id(intent.agent()));
            match (agent, self.reserves.get_mut(handle)) {
                (Some(agent), Some(_)) if room > 0 => {
                    self.bookings.join_queue(entity, handle, agent)
                }
                (_, Some(reserve)) => seekers.push((handle, *reserve)),
                _ => self.actors.end(handle, Err(Failure::PlaceGone)),
            }
        }
        self.admit_queue(entity);
    }

    /// Gives a place's room to those who have waited longest. One who can no longer get there fails.
    fn admit_queue(&mut self, entity: Entity) {
        while let Some(booking) = self
            .bookings
            .places
            .get(entity)
            .filter(|booking| booking.has_room())
            && let (Some(&handle), place) = (booking.queue.front(), booking.place)
        {
            let reserve = self.reserves.get_mut(handle).map(|reserve| *reserve);
            let seeker = reserve.and_then(|reserve| {
                Seeker::new((handle, reserve), &self.actors, &self.walkers, &self.zones)
            });
            match seeker
                .filter(|own| own.reaches(&place))
                .map(|own| own.agent)
            {
                Some(agent) => {
                    self.bookings
                        .reserve(&mut [Holding::new(handle, Some(entity))]);
                    self.actors
                        .with(agent, |actor| actor.ready(handle, Some(place.cell.into())));
                }
                None => {
                    self.bookings.leave_queue(handle);
                    self.actors.end(handle, Err(PlaceFailure::NoPlace.into()));
                }
            }
        }
    }
}
