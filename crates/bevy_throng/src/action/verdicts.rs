//! Carrying out what a game's systems have decided about their running actions.

use super::{
    IntentHandle, Outcome, Target,
    columns::ActorColumns,
    kinds::ActionKinds,
    ledger::Event,
    passes::{ActorQuery, Select},
};
use crate::tick::{
    parallel::{CHUNK_ROWS, PerThread, lock},
    prefetch::staggered,
};
use bevy_ecs::{entity::Entities, prelude::*};
use std::{collections::VecDeque, sync::Mutex};

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    End(Outcome),
    Ready(Option<Target>),
}

#[derive(Clone, Copy)]
pub(super) struct Ruling {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) verdict: Verdict,
}

/// In the order of their making.
pub(super) type Rulings = Mutex<Vec<Ruling>>;

/// Empty but for its memory.
#[derive(Resource, Default)]
pub(super) struct Collected(Vec<Ruling>);

pub(super) fn collect(world: &mut World) {
    let mut rulings = std::mem::take(&mut world.resource_mut::<Collected>().0);
    // By name, since the order of registration must change nothing.
    for table in world.resource::<ActionKinds>().tables_by_name() {
        (table.take_rulings)(world, &mut rulings);
    }
    if !rulings.is_empty() {
        let _ = world.run_system_cached_with(apply, &rulings[..]);
        rulings.clear();
    }
    world.resource_mut::<Collected>().0 = rulings;
}

/// The rulings on the agents of one chunk.
#[derive(Default)]
struct Docket {
    /// The agent's row, and the ruling's position.
    cases: Vec<(u32, u32)>,
    /// What each has led to.
    events: VecDeque<Option<Event>>,
}

#[derive(Default)]
struct Dockets {
    by_chunk: Vec<Mutex<Docket>>,
    has_cases: Vec<bool>,
    /// The first chunk of each table, by its id.
    first_chunks: Vec<Option<usize>>,
    /// The chunk of each ruling whose agent exists.
    order: Vec<u32>,
    threads: PerThread<()>,
}

/// The chunks are worked on in parallel, and the events then put in the order of the rulings.
fn apply(
    InRef(rulings): InRef<[Ruling]>,
    mut actors: ActorQuery,
    entities: &Entities,
    mut dockets: Local<Dockets>,
) {
    let _span = tracing::info_span!("verdicts").entered();
    let Dockets {
        by_chunk,
        has_cases,
        first_chunks,
        order,
        threads,
    } = &mut *dockets;
    let tables = actors.query.contiguous_iter_mut().into_iter().flatten();
    let tables: Vec<_> = tables.map(|table| (ActorColumns::new(table), ())).collect();
    let place_of = |agent: Entity| {
        let place = entities.get_spawned(agent).ok()?;
        Some((place.table_id.as_usize(), place.table_row.index()))
    };
    first_chunks.clear();
    has_cases.clear();
    for (columns, ()) in &tables {
        if let Some((table, _)) = columns.entities.first().copied().and_then(place_of) {
            first_chunks.resize(first_chunks.len().max(table + 1), None);
            first_chunks[table] = Some(has_cases.len());
            has_cases.resize(
                has_cases.len() + columns.entities.len().div_ceil(CHUNK_ROWS),
                false,
            );
        }
    }
    by_chunk.resize_with(has_cases.len(), Mutex::default);
    let mut open: Vec<_> = by_chunk.iter().map(lock).collect();
    for (position, ruling) in (0..).zip(rulings) {
        if let Some((table, row)) = place_of(ruling.agent)
            && let Some(&Some(first)) = first_chunks.get(table)
        {
            let chunk = first + row / CHUNK_ROWS;
            open[chunk]
                .cases
                .push(((row % CHUNK_ROWS) as u32, position));
            has_cases[chunk] = true;
            order.push(chunk as u32);
        }
    }
    drop(open);
    let select = Select::Marked(has_cases);
    actors
        .passes
        .visit(tables.into_iter(), select, threads, |chunk, (), _, ()| {
            let Docket { cases, events } = &mut *lock(&by_chunk[chunk.number]);
            for [first, second, last] in staggered(cases) {
                first.inspect(|&(row, _)| chunk.prefetch_agent(row as usize));
                second.inspect(|&(row, _)| chunk.prefetch_first_intent(row as usize));
                let Some((row, position)) = last else {
                    continue;
                };
                let (mut actor, ruling) = (chunk.actor(row as usize), rulings[position as usize]);
                match ruling.verdict {
                    Verdict::End(outcome) => actor.end(ruling.handle, outcome),
                    Verdict::Ready(target) => actor.ready(ruling.handle, target),
                }
                events.push_back(actor.desk.events.pop());
            }
            cases.clear();
        });
    let mut open: Vec<_> = by_chunk.iter().map(lock).collect();
    let events = order
        .drain(..)
        .filter_map(|chunk| open[chunk as usize].events.pop_front()?);
    actors.passes.ledger.events.extend(events);
}
