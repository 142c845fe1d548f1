//! Which places exist, who holds them, who queues for them, and where the free ones are.

use super::{Place, PlaceKind};
use crate::{action::IntentHandle, agent::AgentId, state::ModelId};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use smallvec::SmallVec;
use std::collections::{BTreeMap, VecDeque};
use throng_nav::Sites;

/// Each who queues looks for another place once in so many ticks, since it walks about meanwhile.
pub(super) const TICKS_BETWEEN_LOOKS: u64 = 32;

pub(super) type Holders = SmallVec<[IntentHandle; 2]>;

pub(super) struct Booking {
    pub(super) place: Place,
    pub(super) id: ModelId,
    pub(super) holders: Holders,
    /// Longest waiting first. It is empty while there is room.
    pub(super) queue: VecDeque<IntentHandle>,
}

/// The places of one kind in one zone.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) free: Sites<(ModelId, Entity)>,
    pub(super) usable: Sites<(ModelId, Entity)>,
}

#[derive(Resource, Default)]
pub(super) struct Bookings {
    pub(super) places: EntityHashMap<Booking>,
    pub(super) reservations: HashMap<IntentHandle, Entity>,
    /// Those who queue, with their places.
    pub(super) waiters: HashMap<IntentHandle, (Entity, AgentId)>,
    /// The same, by the tick of their look and then by id.
    pub(super) rota: BTreeMap<(u64, AgentId), SmallVec<[IntentHandle; 1]>>,
    pub(super) listings: HashMap<(Entity, PlaceKind), Listing>,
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
        self.reservations
            .extend(holders.iter().map(|&handle| (handle, entity)));
        let booking = Booking {
            place,
            id,
            holders,
            queue: VecDeque::new(),
        };
        if place.capacity > 0 {
            let listing = self.listings.entry((place.zone, place.kind)).or_default();
            listing.usable.insert(place.cell, (id, entity));
        }
        self.places.insert(entity, booking);
        self.list(entity);
    }

    /// Its holders then hold nothing, and its queue waits for nothing.
    pub(super) fn remove(&mut self, entity: Entity) -> Option<Booking> {
        let booking = self.places.remove(&entity)?;
        let (
            Place {
                zone, kind, cell, ..
            },
            key,
        ) = (booking.place, (booking.id, entity));
        if let Some(listing) = self.listings.get_mut(&(zone, kind)) {
            listing.free.remove(cell, key);
            if listing.usable.remove(cell, key) && listing.usable.is_empty() {
                self.listings.remove(&(zone, kind));
            }
        }
        booking
            .holders
            .iter()
            .for_each(|handle| _ = self.reservations.remove(handle));
        booking
            .queue
            .iter()
            .for_each(|&handle| self.leave_queue(handle));
        Some(booking)
    }

    pub(super) fn reserve(&mut self, entity: Entity, handle: IntentHandle) {
        self.leave_queue(handle);
        if let Some(booking) = self.places.get_mut(&entity) {
            booking.holders.push(handle);
            self.reservations.insert(handle, entity);
            if !booking.has_room() {
                self.list(entity);
            }
        }
    }

    /// Ends a reservation or a wait. Returns the place that has got room by that.
    pub(super) fn release(&mut self, handle: IntentHandle) -> Option<Entity> {
        let Some(entity) = self.reservations.remove(&handle) else {
            self.leave_queue(handle);
            return None;
        };
        let booking = self.places.get_mut(&entity)?;
        let was_full = !booking.has_room();
        booking.holders.retain(|held| *held != handle);
        was_full.then(|| self.list(entity)).map(|()| entity)
    }

    pub(super) fn join_queue(&mut self, entity: Entity, handle: IntentHandle, agent: AgentId) {
        if let Some(booking) = self.places.get_mut(&entity) {
            booking.queue.push_back(handle);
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
            .get_mut(&entity)
            .map(|booking| &mut booking.queue);
        queue.and_then(|queue| queue.remove(queue.iter().position(|&waiter| waiter == handle)?));
        let turn = (agent.0 % TICKS_BETWEEN_LOOKS, agent);
        if let Some(own) = self.rota.get_mut(&turn) {
            own.retain(|waiter| *waiter != handle);
            if own.is_empty() {
                self.rota.remove(&turn);
            }
        }
    }

    pub(super) fn has_room(&self, place: Entity) -> bool {
        self.places.get(&place).is_some_and(Booking::has_room)
    }

    fn list(&mut self, entity: Entity) {
        if let Some(booking @ Booking { place, id, .. }) = self.places.get(&entity)
            && let Some(listing) = self.listings.get_mut(&(place.zone, place.kind))
        {
            match booking.has_room() {
                true => listing.free.insert(place.cell, (*id, entity)),
                false => _ = listing.free.remove(place.cell, (*id, entity)),
            }
        }
    }
}
