//! What happens to intents, gathered from all threads in a fixed order.

use super::{
    IntentHandle, event::Event, handle::PoolIndex, kind_id::KindId, kinds::ActionKinds,
    pool::IntentPool,
};
use crate::tick::{
    TickClock,
    parallel::{CHUNK_ROWS, PerThread},
};
use bevy_ecs::prelude::*;
use std::any::Any;

/// What every thread may read while it works on agents.
#[derive(Clone, Copy)]
pub(crate) struct ActionContext<'a> {
    pub(crate) pool: &'a IntentPool,
    pub(crate) kinds: &'a ActionKinds,
    pub(crate) clock: &'a TickClock,
    pub(crate) now: u32,
}

/// The data of one type's newly queued actions, on its way to their table.
pub(super) struct ActionBatch {
    pub(super) kind: KindId,
    pub(super) actions: Box<dyn Any + Send + Sync>,
    pub(super) is_empty: bool,
}

/// What one thread has to itself.
#[derive(Default)]
pub(crate) struct ThreadLedger {
    pub(super) free: Vec<PoolIndex>,
    pub(super) events: Vec<Event>,
    pub(super) batches: Vec<ActionBatch>,
    pub(super) is_unsettled: bool,
    pub(super) started: u64,
    pub(super) failed: u64,
    pub(super) rows: Vec<usize>,
}

impl ThreadLedger {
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
        let known = self.batches.iter().position(|batch| batch.kind == kind);
        let position = known.unwrap_or_else(|| {
            let (actions, is_empty) = ((table.new_batch)(), true);
            self.batches.push(ActionBatch {
                kind,
                actions,
                is_empty,
            });
            self.batches.len() - 1
        });
        let batch = &mut self.batches[position];
        (table.pack)(&mut *batch.actions, handle, action);
        batch.is_empty = false;
    }

    /// Makes a handle stale. A typed action keeps its place in the pool until its table has heard of
    /// the end, since the table finds it by that place.
    #[inline]
    pub(super) fn close(&mut self, context: ActionContext, handle: IntentHandle, kind: KindId) {
        context.pool.expire(handle);
        if !kind.is_typed() {
            self.free.extend(handle.reusable_index());
        }
    }
}

#[derive(Resource, Default)]
pub(crate) struct Ledger {
    pub(super) threads: PerThread<ThreadLedger>,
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
        let thread = self.threads.first();
        self.events.append(&mut thread.events);
        self.is_unsettled |= std::mem::take(&mut thread.is_unsettled);
    }

    /// After a pass. One agent's events all come from one job, so a stable sort keeps their order.
    pub(super) fn gather(&mut self, jobs: usize, key: impl Fn(&Event) -> u64) {
        let first_new = self.events.len();
        for outbox in &mut self.outboxes[..jobs] {
            self.events.append(outbox);
            outbox.shrink_to(CHUNK_ROWS / 4);
        }
        for thread in self.threads.iter_mut() {
            self.is_unsettled |= std::mem::take(&mut thread.is_unsettled);
        }
        let new = &mut self.events[first_new..];
        if !new.is_sorted_by_key(&key) {
            // It moves each event once, which for their size is quickest.
            new.sort_by_cached_key(key);
        }
    }

    pub(super) fn has_news(&self) -> bool {
        let mut batches = self.threads.iter().flat_map(|thread| &thread.batches);
        !self.events.is_empty() || batches.any(|batch| !batch.is_empty)
    }
}
