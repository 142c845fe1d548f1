//! The store of those who queue for a place.

use super::{Place, bookings::Bookings};
use bevy_throng_core::{
    Agent,
    action::{Failure, Slots},
    brain::{IntentPool, Turn},
    state::{Apply, Capture, Incoming, IntentRef, LoadError, Rows, Store},
};

pub(super) struct QueueStore;

impl Store for QueueStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN.then("queues");
    /// Version 1: each place's queue, and those who wait for a place that is not in the save.
    type Record = (Rows<Vec<IntentRef>>, Vec<IntentRef>);

    fn name() -> String {
        "place_queues".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let (world, bookings) = (capture.world, capture.world.resource::<Bookings>());
        if bookings.waiters.is_empty() {
            return Self::Record::default();
        }
        let mut queues: Rows<Vec<_>> = capture.rows(|capture, entity, _: &Place| {
            let queue = bookings
                .places
                .get(entity)
                .into_iter()
                .flat_map(|booking| booking.queue.iter());
            queue.filter_map(|&handle| capture.intent(handle)).collect()
        });
        queues.retain(|(_, queue)| !queue.is_empty());
        let travellers = capture.agents().iter().take_while(|_| !capture.is_whole());
        let slots = travellers.filter_map(|&agent| world.get::<Slots>(agent));
        let intents = slots.flat_map(|slots| world.resource::<IntentPool>().of(slots));
        let left_behind = intents.filter_map(|(handle, _)| {
            let is_outside = capture.member(bookings.waiters.get(&handle)?.0).is_none();
            capture.intent(handle).filter(|_| is_outside)
        });
        (queues, left_behind.collect())
    }

    fn prepare(
        (queues, left_behind): Self::Record,
        incoming: &Incoming,
    ) -> Result<Apply, LoadError> {
        incoming.expect_members(&queues)?;
        Ok(Box::new(|restore| {
            let lost = left_behind
                .into_iter()
                .filter_map(|waiter| restore.intent(waiter));
            restore.end_intents(lost.map(|handle| (handle, Failure::PlaceGone)).collect());
            restore.finally(move |restore| {
                for (place, waiter) in queues
                    .iter()
                    .flat_map(|(place, queue)| queue.iter().map(|waiter| (*place, *waiter)))
                {
                    let (place, agent) = (
                        restore.entity(place),
                        restore
                            .world
                            .get(restore.entity(waiter.agent()))
                            .and_then(Agent::id),
                    );
                    if let Some((handle, id)) = restore.intent(waiter).zip(agent) {
                        restore
                            .world
                            .resource_mut::<Bookings>()
                            .join_queue(place, handle, id);
                    }
                }
            });
        }))
    }
}
