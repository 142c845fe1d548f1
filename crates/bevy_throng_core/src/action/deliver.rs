//! Telling tables, tasks, timelines and the game what has happened to intents.

use super::{
    ActionEnded, criteria,
    event::{Change, Event},
    goals::GoalLists,
    group, inspect,
    kind_id::KindId,
    kinds::ActionKinds,
    ledger::Ledger,
    owner::OwnerId,
    pool::IntentPool,
    table::TableRows,
};
use crate::tick::{IntakeAgain, TickClock, parallel};
use bevy_ecs::prelude::*;

/// Fewer events than this are not worth waking another thread for.
const MANY_EVENTS: usize = 512;

/// The memory of a larger burst is given back.
const MOST_EVENTS_KEPT: usize = 1 << 16;

/// For each kind, the positions of its events.
type Sorted = Vec<Vec<u32>>;

/// Tasks react with more events, so it goes on until there are none.
pub(super) fn deliver(world: &mut World, mut sorted: Local<Sorted>) {
    while world.resource::<Ledger>().has_news() {
        world.resource_mut::<IntakeAgain>().request();
        let mut events = std::mem::take(&mut world.resource_mut::<Ledger>().events);
        unpack_batches(world);
        sorted.resize_with(world.resource::<ActionKinds>().len(), Vec::new);
        let (mut concerns_groups, mut concerns_game) = (false, false);
        for (position, event) in (0..).zip(&events) {
            if event.kind.is_typed() {
                sorted[event.kind.index()].push(position);
            }
            concerns_groups |= group::is_concerned(event);
            if event.kind.is_move() && event.target.is_none() {
                world.resource_mut::<GoalLists>().notify(event);
            }
            if event.is_watched {
                inspect::record(
                    world,
                    event,
                    world.resource::<ActionKinds>().get(event.kind).name,
                );
            }
            concerns_game |= event.owner == OwnerId::ORDER;
        }
        if concerns_game {
            let _ = world.run_system_cached_with(tell_game, &events[..]);
        }
        tell_tables(world, &events, &mut sorted);
        if concerns_groups {
            let _ = world.run_system_cached_with(group::react, &events[..]);
            criteria::judge_new(world);
        }
        events.clear();
        events.shrink_to(MOST_EVENTS_KEPT);
        let mut ledger = world.resource_mut::<Ledger>();
        if ledger.events.is_empty() {
            ledger.events = events;
        }
    }
}

fn tell_game(
    InRef(events): InRef<[Event]>,
    kinds: Res<ActionKinds>,
    mut ends: MessageWriter<ActionEnded>,
) {
    ends.write_batch(
        events
            .iter()
            .filter_map(|event| match (event.owner, &event.change) {
                (OwnerId::ORDER, &Change::Ended(outcome)) => Some(ActionEnded {
                    agent: event.agent,
                    handle: event.handle,
                    action: kinds.get(event.kind).name,
                    outcome,
                }),
                _ => None,
            }),
    );
}

fn unpack_batches(world: &mut World) {
    let mut threads = world.resource_mut::<Ledger>().threads.take();
    let batches = threads.iter_mut().flat_map(|thread| &mut thread.batches);
    for batch in batches.filter(|batch| !batch.is_empty) {
        if let Some(table) = world.resource::<ActionKinds>().get(batch.kind).table {
            (table.unpack)(world, &mut *batch.actions);
        }
        batch.is_empty = true;
    }
    world.resource_mut::<Ledger>().threads = threads;
}

/// Each type of action has a table and messages of its own, so the types are told side by side.
fn tell_tables(world: &mut World, events: &[Event], sorted: &mut Sorted) {
    let mut deliveries = Vec::new();
    for (kind, positions) in KindId::all().zip(sorted) {
        if !positions.is_empty()
            && let Some(table) = world.resource::<ActionKinds>().get(kind).table
        {
            deliveries.push(((table.take_out)(world), positions));
        }
    }
    let (rows, pool): (&TableRows, &IntentPool) = (world.resource(), world.resource());
    let now = world.resource::<TickClock>().tick();
    let threads = if events.len() < MANY_EVENTS {
        1
    } else {
        parallel::threads()
    };
    parallel::share(
        deliveries.iter_mut().collect(),
        0..threads,
        |(delivery, positions), _| {
            delivery.deliver(events, positions, rows, now);
            let own = positions
                .drain(..)
                .map(|position| &events[position as usize]);
            let ended = own.filter(|event| matches!(event.change, Change::Ended(_)));
            pool.give_back(ended.filter_map(|event| event.handle.reusable_index()));
        },
    );
    for (delivery, _) in deliveries {
        delivery.put_back(world);
    }
}
