//! Which places exist, who holds them, who queues for them, and where the free ones are.

use super::{Place, PlaceKind};
use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, hash_map::Entry};
use bevy_throng_core::{AgentId, action::IntentHandle, brain::ByKey, nav::Sites, state::ModelId};
use smallvec::SmallVec;
use std::collections::{BTreeMap, VecDeque};

/// Each who queues looks for another place once in so many ticks, since it walks about meanwhile.
pub(super) const TICKS_BETWEEN_LOOKS: u64 = 32;

pub(super) type Holders = SmallVec<[IntentHandle; 2]>;

pub(super) struct Booking {
    pub(super) place: Place,
    pub(super) id: ModelId,
    pub(super) holders: Holders,
    /// Longest waiting first. It is empty while there is room.
    pub(super) queue: Queue,
}

/// Few places have one, so it takes a word in the others.
#[derive(Default)]
#[expect(clippy::box_collection, reason = "that is what makes it small")]
pub(super) struct Queue(Option<Box<VecDeque<IntentHandle>>>);

impl std::ops::Deref for Queue {
    type Target = VecDeque<IntentHandle>;

    fn deref(&self) -> &Self::Target {
        static EMPTY: VecDeque<IntentHandle> = VecDeque::new();
        self.0.as_deref().unwrap_or(&EMPTY)
    }
}

/// A reservation that begins or ends.
#[derive(Clone, Copy)]
pub(super) struct Holding {
    pub(super) handle: IntentHandle,
    pub(super) place: Option<Entity>,
    /// The place, if it has become full or has got room by this.
    relisted: Option<(Place, ModelId)>,
    has_queue: bool,
}

impl Holding {
    pub(super) fn new(handle: IntentHandle, place: Option<Entity>) -> Self {
        Self {
            handle,
            place,
            relisted: None,
            has_queue: false,
        }
    }
}

/// The places of one kind in one zone that hold anyone at all.
pub(super) type Listing = Sites<(ModelId, Entity)>;

/// The tag of those that have room.
pub(super) const FREE: u64 = 1;

#[derive(Resource, Default)]
pub(super) struct Bookings {
    pub(super) places: ByKey<Entity, Booking>,
    pub(super) reservations: ByKey<IntentHandle, Entity>,
    /// Those who queue, with their places.
    pub(super) waiters: HashMap<IntentHandle, (Entity, AgentId)>,
    /// The same, by the tick of their look and then by id.
    pub(super) rota: BTreeMap<(u64, AgentId), SmallVec<[IntentHandle; 1]>>,
    pub(super) listings: ByKey<(Entity, PlaceKind), Listing>,
    /// Spawned, replaced or despawned.
    pub(super) changed: Vec<Entity>,
}

impl Booking {
    pub(super) fn has_room(&self) -> bool {
        self.holders.len() < self.place.capacity.into()
    }
}

impl Bookings {
    pub(super) fn add(&mut self, entity: Entity, id: ModelId, place: Place, holders: Holders) {
        holders
            .iter()
            .for_each(|&handle| self.reservations.insert(handle, entity));
        let booking = Booking {
            place,
            id,
            holders,
            queue: Queue::default(),
        };
        if place.capacity > 0 {
            let listing = self.listings.entry((place.zone, place.kind)).or_default();
            listing.insert_tagged(
                place.cell,
                (id, entity),
                FREE * u64::from(booking.has_room()),
            );
        }
        self.places.insert(entity, booking);
    }

    /// Its holders then hold nothing, and its queue waits for nothing.
    pub(super) fn remove(&mut self, entity: Entity) -> Option<Booking> {
        let booking = self.places.remove(entity)?;
        let (
            Place {
                zone, kind, cell, ..
            },
            key,
        ) = (booking.place, (booking.id, entity));
        if let Some(listing) = self.listings.get_mut((zone, kind))
            && listing.remove(cell, key)
            && listing.is_empty()
        {
            self.listings.remove((zone, kind));
        }
        booking
            .holders
            .iter()
            .for_each(|&handle| _ = self.reservations.remove(handle));
        booking
            .queue
            .iter()
            .for_each(|&handle| self.leave_queue(handle));
        Some(booking)
    }

    /// Gives each applicant its place if that has room, the first first. The others lose theirs.
    pub(super) fn reserve(&mut self, applicants: &mut [Holding]) {
        self.places.settle(
            applicants,
            |own| own.place,
            |booking, own| match booking {
                Entry::Occupied(mut booking) if booking.get().has_room() => {
                    let booking = booking.get_mut();
                    booking.holders.push(own.handle);
                    own.relisted = (!booking.has_room()).then_some((booking.place, booking.id));
                }
                _ => own.place = None,
            },
        );
        let granted = |own: &Holding| own.place.map(|_| own.handle);
        self.reservations.settle(applicants, granted, |entry, own| {
            own.place.inspect(|&place| _ = entry.insert(place));
        });
        self.relist(applicants, 0);
        if !self.waiters.is_empty() {
            applicants
                .iter()
                .filter_map(granted)
                .for_each(|handle| self.leave_queue(handle));
        }
    }

    /// Ends reservations and waits. Returns the places that have got room for their queues.
    pub(super) fn release(&mut self, handles: impl Iterator<Item = IntentHandle>) -> Vec<Entity> {
        let mut leavers = Vec::from_iter(handles.map(|handle| Holding::new(handle, None)));
        self.reservations.settle(
            &mut leavers,
            |own| Some(own.handle),
            |entry, own| {
                if let Entry::Occupied(entry) = entry {
                    own.place = Some(entry.remove());
                }
            },
        );
        self.places.settle(
            &mut leavers,
            |own| own.place,
            |booking, own| {
                booking.and_modify(|booking| {
                    own.relisted = (!booking.has_room()).then_some((booking.place, booking.id));
                    own.has_queue = !booking.queue.is_empty();
                    booking.holders.retain(|held| *held != own.handle);
                });
            },
        );
        self.relist(&mut leavers, FREE);
        let waiters = leavers.iter().filter(|own| own.place.is_none());
        waiters.for_each(|own| self.leave_queue(own.handle));
        leavers
            .iter()
            .filter_map(|own| own.place.filter(|_| own.has_queue))
            .collect()
    }

    fn relist(&mut self, holdings: &mut [Holding], tags: u64) {
        let listing_of = |own: &Holding| own.relisted.map(|(place, _)| (place.zone, place.kind));
        self.listings.settle(holdings, listing_of, |listing, own| {
            if let Some(((place, id), entity)) = own.relisted.zip(own.place) {
                listing.and_modify(|listing| _ = listing.retag(place.cell, (id, entity), tags));
            }
        });
    }

    pub(super) fn join_queue(&mut self, entity: Entity, handle: IntentHandle, agent: AgentId) {
        if let Some(booking) = self.places.get_mut(entity) {
            booking.queue.0.get_or_insert_default().push_back(handle);
            self.waiters.insert(handle, (entity, agent));
            self.rota
                .entry((agent.0 % TICKS_BETWEEN_LOOKS, agent))
                .or_default()
                .push(handle);
        }
    }

    pub(super) fn leave_queue(&mut self, handle: IntentHandle) {
        let Some((entity, agent)) = self.waiters.remove(&handle) else {
            return;
        };
        let queue = self
            .places
            .get_mut(entity)
            .and_then(|booking| booking.queue.0.as_mut());
        queue.and_then(|queue| queue.remove(queue.iter().position(|&waiter| waiter == handle)?));
        let turn = (agent.0 % TICKS_BETWEEN_LOOKS, agent);
        if let Some(own) = self.rota.get_mut(&turn) {
            own.retain(|waiter| *waiter != handle);
            if own.is_empty() {
                self.rota.remove(&turn);
            }
        }
    }
}
