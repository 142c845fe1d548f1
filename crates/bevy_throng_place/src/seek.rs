//! Finding a place for each of a batch of new reservations.

use super::{
    Place, PlaceFailure, Reserve,
    bookings::{Bookings, FREE, Holding, Listing},
    serve::Reservations,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    NameKind, Position,
    action::{Failure, IntentHandle},
    brain::{Actors, par_for_each},
    life::Dead,
    movement::Motion,
    nav::{Area, Cell, SiteQuery, SiteSearcher},
    zone::Zones,
};
use smallvec::SmallVec;
use std::ops::ControlFlow;

/// So many neighbours choose one after another, and leave each other their places.
const PER_TEAM: usize = 48;

pub(super) type Walkers<'w, 's> = Query<'w, 's, (&'static Position, &'static Motion, Has<Dead>)>;

pub(super) struct Seeker<'a> {
    handle: IntentHandle,
    pub(super) agent: Entity,
    zone: Entity,
    reserve: Reserve,
    centre: Cell,
    query: Option<SiteQuery<'a>>,
    found: Option<(Entity, Cell)>,
    /// Whether it would have found one but for its team, whose choices may not all be granted.
    has_given_way: bool,
}

impl<'a> Seeker<'a> {
    pub(super) fn new(
        (handle, reserve): (IntentHandle, Reserve),
        actors: &Actors<Bookings>,
        walkers: &Walkers,
        zones: &'a Zones,
    ) -> Option<Self> {
        let intent = actors.intent(handle)?;
        let (position, motion, is_dead) = walkers.get(intent.agent()).ok()?;
        let centre = intent.cell().unwrap_or(position.cell());
        let query = zones
            .view(position.spot().map, motion.class())
            .filter(|_| !is_dead)
            .map(|view| {
                SiteQuery::from(view, position.cell())
                    .near(centre)
                    .roughly()
                    .within(Area::around(centre, reserve.range))
            });
        Some(Self {
            handle,
            agent: intent.agent(),
            zone: position.zone(),
            reserve,
            centre,
            query,
            found: None,
            has_given_way: false,
        })
    }

    pub(super) fn reaches(&self, place: &Place) -> bool {
        self.zone == place.zone && self.query.is_some_and(|query| query.reaches(place.cell))
    }

    fn application(&self) -> Holding {
        Holding::new(self.handle, self.found.map(|found| found.0))
    }

    fn listing<'b>(&self, bookings: &'b Bookings) -> Option<&'b Listing> {
        bookings.listings.get((self.zone, self.reserve.kind))
    }

    /// The places in reach at which it may queue.
    fn nearest_few(&self, bookings: &Bookings) -> Option<SmallVec<[Entity; 4]>> {
        let mut near = SmallVec::<[Entity; 4]>::new();
        self.listing(bookings)?
            .in_reach(self.query?, |_, (_, place)| {
                near.push(place);
                match near.len() < near.inline_size() {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                }
            });
        Some(near)
    }
}

/// Has each find the nearest place that is free, and that the earlier ones have not filled.
fn choose(team: &mut [&mut Seeker], bookings: &Bookings, searcher: &mut SiteSearcher) {
    let mut room = SmallVec::<[(Entity, usize); PER_TEAM]>::new();
    let mut filled = SmallVec::<[Entity; PER_TEAM]>::new();
    let Some(listing) = team.first().and_then(|first| first.listing(bookings)) else {
        return;
    };
    for own in team {
        own.has_given_way = false;
        let is_left = |_, (_, place): (_, Entity)| {
            let is_filled = filled.contains(&place);
            own.has_given_way |= is_filled;
            !is_filled
        };
        let found = own
            .query
            .and_then(|query| searcher.nearest(listing, query.tagged(FREE), is_left));
        own.found = found.map(|found| (found.key.1, found.cell));
        if let Some((place, _)) = own.found
            && let Some(booking) = bookings.places.get(place)
        {
            let known = room.iter().position(|known| known.0 == place);
            let known = known.unwrap_or_else(|| {
                room.push((
                    place,
                    usize::from(booking.place.capacity) - booking.holders.len(),
                ));
                room.len() - 1
            });
            room[known].1 -= 1;
            filled.extend((room[known].1 == 0).then_some(place));
        }
    }
}

/// Grants what they have found where there is room, and keeps those who are to look again.
fn grant(seekers: &mut Vec<&mut Seeker>, bookings: &mut Bookings) {
    let mut applicants = Vec::from_iter(seekers.iter().map(|own| own.application()));
    bookings.reserve(&mut applicants);
    let mut answers = applicants.iter();
    seekers.retain_mut(|own| {
        let is_granted = answers.next().is_some_and(|answer| answer.place.is_some());
        !is_granted && (own.found.take().is_some() || own.has_given_way)
    });
}

impl Reservations<'_, '_> {
    pub(super) fn seek(&mut self, requests: &[(IntentHandle, Reserve)]) {
        let (bookings, actors) = (&mut *self.bookings, &mut self.actors);
        let (walkers, zones) = (&self.walkers, &*self.zones);
        let mut seekers = Vec::from_iter(requests.iter().map(|&request| (request, None)));
        par_for_each(&mut seekers, 128, |(request, seeker)| {
            *seeker = Seeker::new(*request, actors, walkers, zones);
        });
        // Only those of one zone and kind compete, and among them the order is the same in every run.
        let mut pending = Vec::from_iter(seekers.iter_mut().filter_map(|own| own.1.as_mut()));
        let block = |Cell { x, y, level }| (level, y >> 5, x >> 5);
        pending.sort_by_cached_key(|own| (own.zone, own.reserve.kind.index(), block(own.centre)));
        while !pending.is_empty() {
            let before = pending.len();
            let rivals =
                pending.chunk_by_mut(|a, b| (a.zone, a.reserve.kind) == (b.zone, b.reserve.kind));
            let mut teams = Vec::from_iter(rivals.flat_map(|all| all.chunks_mut(PER_TEAM)));
            self.searchers.for_each(&mut teams, 1, |team, searcher| {
                choose(team, bookings, searcher)
            });
            grant(&mut pending, bookings);
            // A crowd on one spot would all choose the same few places again and again.
            if pending.len() > before / 4 * 3 {
                for mut own in pending.drain(..) {
                    choose(
                        std::slice::from_mut(&mut own),
                        bookings,
                        self.searchers.first(),
                    );
                    let mut applicant = [own.application()];
                    bookings.reserve(&mut applicant);
                    own.found = own.found.filter(|_| applicant[0].place.is_some());
                }
            }
        }
        let mut seekers = Vec::from_iter(
            seekers
                .iter()
                .filter_map(|own| Some((own.1.as_ref()?, SmallVec::new(), None))),
        );
        let no_place = Failure::from(PlaceFailure::NoPlace);
        actors.par_for_each(
            &mut seekers,
            |own| Some(own.0.agent),
            |actor, (), (own, near, queues)| {
                if let Some((_, cell)) = own.found {
                    return actor.ready(own.handle, Some(cell.into()));
                } else if bookings.waiters.contains_key(&own.handle) {
                    return;
                }
                *near = own.nearest_few(bookings).unwrap_or_default();
                match !near.is_empty() && actor.defer(own.handle) {
                    true => *queues = Some(actor.id()),
                    false => actor.end(own.handle, Err(no_place)),
                }
            },
        );
        for (own, near, queues) in seekers.into_iter().filter(|own| own.0.found.is_none()) {
            let length = |&place: &Entity| bookings.places.get(place).map(|own| own.queue.len());
            if let Some((place, id)) = near.iter().copied().min_by_key(length).zip(queues) {
                bookings.join_queue(place, own.handle, id);
            } else if near.is_empty() && self.missed.insert(own.reserve.kind) {
                self.names
                    .mention(&NameKind::PLACE, own.reserve.kind.name());
            }
        }
    }
}
