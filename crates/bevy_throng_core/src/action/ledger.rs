//! What happens to intents, gathered from all threads in a fixed order.

use super::{
    IntentHandle, Outcome, Target,
    handle::PoolIndex,
    intent::Intent,
    kinds::{ActionKinds, KindId},
    owner::OwnerId,
    pool::IntentPool,
    task::Bulk,
};
use crate::{
    agent::AgentId,
    tick::{
        TickClock,
        parallel::{CHUNK_ROWS, PerThread},
    },
};
use bevy_ecs::prelude::*;
use std::any::Any;

pub(crate) enum Change {
    /// Only an intent with bulky data is heard of this early.
    Queued(Bulk),
    Started,
    Ended(Outcome),
    Frozen,
    /// After so many ticks.
    Thawed(u32),
}

pub(crate) struct Event {
    pub(super) id: AgentId,
    /// In a pass over a list, the position of the item that led to it.
    pub(super) item: u32,
    pub(super) handle: IntentHandle,
    pub(super) agent: Entity,
    pub(super) target: Option<Target>,
    pub(super) kind: KindId,
    pub(super) owner: OwnerId,
    pub(super) change: Change,
    pub(super) is_watched: bool,
}

impl Event {
    #[inline]
    pub(super) fn new(id: AgentId, handle: IntentHandle, intent: &Intent, change: Change) -> Self {
        Self {
            id,
            item: 0,
            handle,
            agent: intent.agent,
            target: intent.target(),
            kind: intent.kind,
            owner: intent.owner,
            change,
            is_watched: false,
        }
    }
}

/// What every thread may read while it works on agents.
#[derive(Clone, Copy)]
pub(crate) struct Registers<'a> {
    pub(crate) pool: &'a IntentPool,
    pub(crate) kinds: &'a ActionKinds,
    pub(crate) clock: &'a TickClock,
    pub(crate) now: u32,
}

/// The data of one type's newly queued actions, on its way to their table.
pub(super) struct Parcel {
    pub(super) kind: KindId,
    pub(super) actions: Box<dyn Any + Send + Sync>,
    pub(super) is_empty: bool,
}

/// What one thread has to itself.
#[derive(Default)]
pub(crate) struct Desk {
    pub(super) free: Vec<PoolIndex>,
    pub(super) events: Vec<Event>,
    pub(super) parcels: Vec<Parcel>,
    pub(super) is_unsettled: bool,
    pub(super) started: u64,
    pub(super) failed: u64,
    pub(super) rows: Vec<usize>,
}

impl Desk {
    /// Copies the data of a typed action.
    #[inline]
    pub(super) fn post(
        &mut self,
        kinds: &ActionKinds,
        kind: KindId,
        handle: IntentHandle,
        action: &dyn Any,
    ) {
        let Some(table) = &kinds.get(kind).table else {
            return;
        };
        let known = self.parcels.iter().position(|parcel| parcel.kind == kind);
        let position = known.unwrap_or_else(|| {
            let (actions, is_empty) = ((table.new_parcel)(), true);
            self.parcels.push(Parcel {
                kind,
                actions,
                is_empty,
            });
            self.parcels.len() - 1
        });
        let parcel = &mut self.parcels[position];
        (table.pack)(&mut *parcel.actions, handle, action);
        parcel.is_empty = false;
    }

    /// Makes a handle stale. A typed action keeps its place in the pool until its table has heard of
    /// the end, since the table finds it by that place.
    #[inline]
    pub(super) fn close(&mut self, registers: Registers, handle: IntentHandle, kind: KindId) {
        registers.pool.expire(handle);
        if !kind.is_typed() {
            self.free.extend(handle.reusable_index());
        }
    }
}

#[derive(Resource, Default)]
pub(crate) struct Ledger {
    pub(super) desks: PerThread<Desk>,
    /// One for each job of a pass, so that events are gathered in the order of rows.
    pub(super) outboxes: Vec<Vec<Event>>,
    /// Not yet delivered, in an order that no thread count changes.
    pub(super) events: Vec<Event>,
    /// Someone could think or start again in this tick.
    pub(super) is_unsettled: bool,
    /// They are doing so now.
    pub(crate) is_settling: bool,
}

impl Ledger {
    /// After work on one agent.
    #[inline]
    pub(super) fn gather_first(&mut self) {
        let desk = self.desks.first();
        self.events.append(&mut desk.events);
        self.is_unsettled |= std::mem::take(&mut desk.is_unsettled);
    }

    /// After a pass. One agent's events all come from one job, so a stable sort keeps their order.
    pub(super) fn gather(&mut self, jobs: usize, key: impl Fn(&Event) -> u64) {
        let first_new = self.events.len();
        for outbox in &mut self.outboxes[..jobs] {
            self.events.append(outbox);
            outbox.shrink_to(CHUNK_ROWS / 4);
        }
        for desk in self.desks.iter_mut() {
            self.is_unsettled |= std::mem::take(&mut desk.is_unsettled);
        }
        let new = &mut self.events[first_new..];
        if !new.is_sorted_by_key(&key) {
            // It moves each event once, which for their size is quickest.
            new.sort_by_cached_key(key);
        }
    }

    pub(super) fn has_news(&self) -> bool {
        let mut parcels = self.desks.iter().flat_map(|desk| &desk.parcels);
        !self.events.is_empty() || parcels.any(|parcel| !parcel.is_empty)
    }
}
