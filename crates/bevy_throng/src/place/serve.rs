//! Granting and releasing reservations.

use super::{
    Place, PlaceKind, Reserve,
    bookings::{Bookings, Holders, Listing, TICKS_BETWEEN_LOOKS},
};
use crate::{
    action::{Failure, IntentHandle, Running, Started, Stopped, Target},
    agent::{AgentId, Position},
    brain::Actors,
    diagnostics::Counters,
    movement::Motion,
    state::ModelId,
    text::unknown::{NameKind, UnknownNames},
    tick::{
        TickClock,
        parallel::{self, PerThread},
    },
    zone::Zones,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_platform::collections::HashSet;
use throng_nav::{Area, Cell, SiteQuery, SiteSearcher};

const PER_JOB: usize = 32;

#[derive(Clone, Copy)]
struct Seeking<'a> {
    handle: IntentHandle,
    agent: Entity,
    zone: Entity,
    reserve: Reserve,
    query: Option<SiteQuery<'a>>,
}

#[derive(SystemParam)]
pub(super) struct Clerk<'w, 's> {
    bookings: ResMut<'w, Bookings>,
    walkers: Query<'w, 's, (&'static Position, &'static Motion)>,
    zones: Res<'w, Zones>,
    actors: Actors<'w, 's, Bookings>,
    reserves: Running<'w, Reserve>,
    searchers: Local<'s, PerThread<SiteSearcher>>,
    names: Res<'w, UnknownNames>,
    /// The kinds of which somebody has found none.
    missed: Local<'s, HashSet<PlaceKind>>,
}

pub(super) fn serve(
    mut clerk: Clerk,
    (mut started, mut stopped): (
        MessageReader<Started<Reserve>>,
        MessageReader<Stopped<Reserve>>,
    ),
    places: Query<(&Place, &ModelId)>,
    mut counters: ResMut<Counters>,
) {
    let _span = tracing::info_span!("reservations").entered();
    let freed: Vec<_> = stopped
        .read()
        .filter_map(|stop| clerk.bookings.release(stop.handle))
        .collect();
    let mut seekers = Vec::new();
    for entity in std::mem::take(&mut clerk.bookings.changed) {
        clerk.replace(entity, places.get(entity).ok(), &mut seekers);
    }
    freed.into_iter().for_each(|place| clerk.admit_queue(place));
    seekers.extend(started.read().map(|start| (start.handle, start.action)));
    clerk.seek(&seekers);
    counters.set("reservations", clerk.bookings.reservations.len() as u64);
}

/// Lets those whose turn it is leave their queue for a place that is free.
pub(super) fn look_again(mut clerk: Clerk, clock: Res<TickClock>) {
    let turn = u64::from(clock.tick()) % TICKS_BETWEEN_LOOKS;
    let due = clerk
        .bookings
        .rota
        .range((turn, AgentId(0))..(turn + 1, AgentId(0)));
    let mut seekers = Vec::new();
    for (_, own) in due {
        let first = seekers.len();
        seekers.extend(
            own.iter()
                .filter_map(|&handle| Some((handle, *clerk.reserves.get_mut(handle)?))),
        );
        // In the order of the agent's intents, which a save keeps.
        if let [(handle, _), _, ..] = seekers[first..]
            && let Some(intent) = clerk.actors.intent(handle)
        {
            clerk.actors.with(intent.agent(), |actor| {
                seekers[first..]
                    .sort_by_key(|own| actor.intents().position(|other| other.0 == own.0));
            });
        }
    }
    clerk.seek(&seekers);
}

impl Clerk<'_, '_> {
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
        for handle in old.queue {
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
            .get(&entity)
            .filter(|booking| booking.has_room())
            && let (Some(&handle), place) = (booking.queue.front(), booking.place)
        {
            let reserve = self.reserves.get_mut(handle).map(|reserve| *reserve);
            let seeking = reserve.and_then(|reserve| {
                seeking((handle, reserve), &self.actors, &self.walkers, &self.zones)
            });
            let reaches = |own: &Seeking| {
                own.zone == place.zone && own.query.is_some_and(|query| query.reaches(place.cell))
            };
            match seeking.filter(reaches).map(|own| own.agent) {
                Some(agent) => grant(
                    &mut self.bookings,
                    &mut self.actors,
                    (handle, agent),
                    (entity, place.cell),
                ),
                None => {
                    self.bookings.leave_queue(handle);
                    self.actors.end(handle, Err(Failure::NoPlace));
                }
            }
        }
    }

    fn seek(&mut self, seekers: &[(IntentHandle, Reserve)]) {
        let Self {
            bookings,
            actors,
            searchers,
            ..
        } = self;
        let requests = seekers
            .iter()
            .filter_map(|&own| seeking(own, actors, &self.walkers, &self.zones));
        let mut requests: Vec<_> = requests.map(|own| (own, None)).collect();
        actors.prefetch(requests.iter().map(|request| request.0.agent), []);
        // Those whose place has gone to another look again side by side, while that serves many.
        loop {
            let before = requests.len();
            parallel::share(
                requests.chunks_mut(PER_JOB).collect(),
                searchers.iter_mut(),
                |requests, searcher| {
                    for (own, found) in requests {
                        *found = nearest_free(bookings, own, searcher);
                    }
                },
            );
            requests.retain(|&(own, found)| {
                let free = found.filter(|&(place, _)| bookings.has_room(place));
                free.map(|found| grant(bookings, actors, (own.handle, own.agent), found))
                    .is_none()
            });
            let losers = requests
                .iter()
                .filter(|request| request.1.is_some())
                .count();
            if losers < PER_JOB || requests.len() > before / 4 * 3 {
                break;
            }
        }
        for (own @ Seeking { handle, agent, .. }, found) in requests {
            let found = found.and_then(|_| nearest_free(bookings, &own, searchers.first()));
            if let Some(found) = found {
                grant(bookings, actors, (handle, agent), found);
            } else if !bookings.waiters.contains_key(&handle) {
                let queue = shortest_queue(bookings, &own);
                if queue.is_none() && self.missed.insert(own.reserve.kind) {
                    self.names
                        .mention(&NameKind::PLACE, own.reserve.kind.name());
                }
                let id = queue.and_then(|_| {
                    actors.with(agent, |actor| actor.defer(handle).then(|| actor.id()))?
                });
                match queue.zip(id) {
                    Some((place, id)) => bookings.join_queue(place, handle, id),
                    None => actors.end(handle, Err(Failure::NoPlace)),
                }
            }
        }
    }
}

fn seeking<'a>(
    (handle, reserve): (IntentHandle, Reserve),
    actors: &Actors<Bookings>,
    walkers: &Query<(&Position, &Motion)>,
    zones: &'a Zones,
) -> Option<Seeking<'a>> {
    let intent = actors.intent(handle)?;
    let (position, motion) = walkers.get(intent.agent()).ok()?;
    let centre = intent.cell().unwrap_or(position.cell());
    let query = zones.view(position.spot().map, motion.class).map(|view| {
        SiteQuery::from(view, position.cell())
            .near(centre)
            .roughly()
            .within(Area::around(centre, reserve.range))
    });
    let (agent, zone) = (intent.agent(), position.zone());
    Some(Seeking {
        handle,
        agent,
        zone,
        reserve,
        query,
    })
}

fn grant(
    bookings: &mut Bookings,
    actors: &mut Actors<Bookings>,
    (handle, agent): (IntentHandle, Entity),
    (place, cell): (Entity, Cell),
) {
    bookings.reserve(place, handle);
    actors.with(agent, |actor| actor.ready(handle, Some(Target::Cell(cell))));
}

fn listing<'a>(bookings: &'a Bookings, own: &Seeking) -> Option<&'a Listing> {
    bookings.listings.get(&(own.zone, own.reserve.kind))
}

fn nearest_free(
    bookings: &Bookings,
    own: &Seeking,
    searcher: &mut SiteSearcher,
) -> Option<(Entity, Cell)> {
    let found = searcher.nearest(&listing(bookings, own)?.free, own.query?, |_, _| true)?;
    Some((found.key.1, found.cell))
}

/// Of the nearest few places in reach.
fn shortest_queue(bookings: &Bookings, own: &Seeking) -> Option<Entity> {
    let mut near = smallvec::SmallVec::<[Entity; 4]>::new();
    listing(bookings, own)?
        .usable
        .in_reach(own.query?, |_, (_, place)| {
            near.push(place);
            match near.len() < near.inline_size() {
                true => std::ops::ControlFlow::Continue(()),
                false => std::ops::ControlFlow::Break(()),
            }
        });
    near.into_iter().min_by_key(|place| {
        bookings
            .places
            .get(place)
            .map(|booking| booking.queue.len())
    })
}
