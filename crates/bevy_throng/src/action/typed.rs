//! Writing and reading the data of a game's own actions, for code that does not know its type.

use super::{
    Action, IntentHandle,
    record_v1::{ActionData, RunRecord},
    table::{ActionTable, Payload, RunningRow},
};
use crate::state::{Capture, LoadError, OldData, Restore};
use bevy_ecs::prelude::*;
use std::{any::Any, sync::Arc};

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
        match (remapped::<A>(restore, action), run) {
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
