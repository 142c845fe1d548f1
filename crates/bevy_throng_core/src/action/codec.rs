//! Writing and reading the data of a game's own actions, for code that does not know its type.

use super::{
    Action, IntentHandle,
    alarm::SlotDue,
    pool::IntentPool,
    record_v1::{ActionData, RunRecord},
    table::{ActionTable, RunningRow},
    task::Payload,
};
use crate::{
    state::{Capture, LoadError, OldData, Restore},
    tick::{TickClock, due::Due, elapsed},
};
use bevy_ecs::prelude::*;
use std::{any::Any, sync::Arc, time::Duration};

/// An action whose references are still those of the save.
type Decoded = Box<dyn Any + Send>;

pub(super) struct Revived {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) action: Decoded,
    pub(super) run: Option<RunRecord>,
}

#[derive(Clone, Copy)]
pub(super) struct Codec {
    pub(super) version: u32,
    pub(super) of_intent: fn(&mut Capture, IntentHandle) -> Option<(ActionData, Option<RunRecord>)>,
    pub(super) of_payload: fn(&mut Capture, &Payload) -> Option<ActionData>,
    /// How many intents the table knows.
    pub(super) len: fn(&World) -> usize,
    pub(super) bytes: fn(&World) -> usize,
    pub(super) clear: fn(&mut World),
    /// The actions that sleep beyond a tick, and until when.
    pub(super) sleepers: fn(&World, u32) -> Vec<(IntentHandle, u32)>,
    pub(super) put_to_sleep: fn(&mut World, IntentHandle, u32),
    pub(super) decode: fn(OldData) -> Result<Decoded, LoadError>,
    pub(super) install: fn(&mut Restore, Vec<Revived>),
    pub(super) payload: fn(&Restore, Decoded) -> Option<Payload>,
}

impl Codec {
    pub(super) fn of<A: Action>() -> Self {
        Self {
            version: A::VERSION,
            of_intent: of_intent::<A>,
            of_payload: |capture, payload| Some(data::<A>(capture, payload.downcast_ref()?)),
            len: |world| {
                let table = world.resource::<ActionTable<A>>();
                table.queued.len() + table.running.len()
            },
            bytes: |world| {
                let table = world.resource::<ActionTable<A>>();
                table.queued.capacity() * size_of::<(IntentHandle, A)>()
                    + table.running.capacity() * (size_of::<RunningRow<A>>() + 4)
            },
            clear: |world| *world.resource_mut() = ActionTable::<A>::default(),
            sleepers: |world, now| {
                let table = world.resource::<ActionTable<A>>();
                let rows = table.running.iter().zip(&table.wakes);
                let asleep = rows.filter(|&(row, &wake)| wake > now * u32::from(!row.is_frozen));
                asleep.map(|(row, &wake)| (row.handle, wake)).collect()
            },
            put_to_sleep: |world, handle, wake| {
                let row = world
                    .resource::<ActionTable<A>>()
                    .running_row(world.resource(), handle);
                row.inspect(|&row| world.resource_mut::<ActionTable<A>>().wakes[row] = wake);
            },
            decode: |saved| Ok(Box::new(saved.read_as((A::NAME, A::VERSION), A::migrate)?)),
            install: install::<A>,
            payload: |restore, action| Some(Arc::new(remapped::<A>(restore, action)?)),
        }
    }
}

fn data<A: Action>(capture: &mut Capture, action: &A) -> ActionData {
    let bytes = capture.game_data(A::NAME, action, A::remap);
    ActionData {
        bytes,
        decoded: None,
    }
}

fn of_intent<A: Action>(
    capture: &mut Capture,
    handle: IntentHandle,
) -> Option<(ActionData, Option<RunRecord>)> {
    let (table, rows): (&ActionTable<A>, _) = (capture.world.resource(), capture.world.resource());
    let Some(rank) = table.running_row(rows, handle) else {
        let (_, action) = &table.queued[table.queued_row(rows, handle)?];
        return Some((data(capture, action), None));
    };
    let row = &table.running[rank];
    let run = RunRecord {
        started: row.started,
        rank: rank as u32,
        target: row.target.map(|target| capture.target(target)),
    };
    Some((data(capture, &row.action), Some(run)))
}

fn remapped<A: Action>(restore: &Restore, action: Decoded) -> Option<A> {
    Some(restore.remapped(*action.downcast().ok()?, A::remap))
}

fn install<A: Action>(restore: &mut Restore, mut all: Vec<Revived>) {
    all.sort_by_cached_key(|revived| revived.run.as_ref().map(|run| run.rank));
    let (mut queued, mut running) = (Vec::new(), Vec::new());
    for Revived {
        agent,
        handle,
        action,
        run,
    } in all
    {
        let action = remapped::<A>(restore, action);
        if let Some(duration) = action.as_ref().and_then(A::duration) {
            let started = run.as_ref().map(|run| restore.past(run.started));
            ensure_timer(restore, handle, started, duration);
        }
        match (action, run) {
            (Some(action), Some(run)) => running.push(RunningRow {
                agent,
                handle,
                target: run.target.map(|target| restore.target(target)),
                started: restore.past(run.started),
                is_decided: false,
                is_frozen: false,
                action,
            }),
            (action, _) => queued.extend(action.map(|action| (handle, action))),
        }
    }
    ActionTable::add(restore.world, &mut queued, running);
}

/// For an action that was saved before its type had a duration, and would never end.
fn ensure_timer(
    restore: &mut Restore,
    handle: IntentHandle,
    started: Option<u32>,
    duration: Duration,
) {
    let (pool, clock): (&IntentPool, &TickClock) =
        (restore.world.resource(), restore.world.resource());
    let Some(intent) = pool.resolve(handle).filter(|intent| intent.argument == 0) else {
        return;
    };
    let queued = started.map_or(0, |started| elapsed(intent.since, started));
    pool.update(handle.index(), |entry| {
        entry.set_timer(queued.saturating_add(clock.ticks_in(duration)))
    });
    // After the saved alarms have been set.
    restore.finally(move |restore| {
        restore.finally(move |restore| {
            let due = restore.world.get_mut::<SlotDue>(intent.agent);
            due.into_iter().for_each(|mut due| due.0 = Due::NOW);
        })
    });
}
