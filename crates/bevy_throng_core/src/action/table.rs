//! Where the data of each type of action is kept.

use super::{
    Action, IntentHandle, Outcome, Started, Stopped, Target,
    event::{Change, Event},
    pool::IntentPool,
};
use bevy_ecs::prelude::*;
use std::sync::{
    Mutex,
    atomic::{AtomicU32, Ordering::Relaxed},
};

/// The row of each typed action in its table, by its place in the pool. A place belongs to one table
/// at a time, and the numbers are atomic only so that tables can be worked on side by side.
#[derive(Resource, Default)]
pub(super) struct TableRows(Vec<AtomicU32>);

impl TableRows {
    /// For a handle that is in no table, any row.
    #[inline]
    fn get(&self, handle: IntentHandle) -> usize {
        let row = self.0.get(handle.index().0.get() as usize);
        row.map_or(0, |row| row.load(Relaxed) as usize)
    }

    #[inline]
    fn set(&self, handle: IntentHandle, row: usize) {
        self.0[handle.index().0.get() as usize].store(row as u32, Relaxed);
    }
}

pub(super) struct RunningRow<A> {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) target: Option<Target>,
    pub(super) started: u32,
    pub(super) is_decided: bool,
    pub(super) is_frozen: bool,
    pub(super) action: A,
}

impl<A> RunningRow<A> {
    #[inline]
    pub(super) fn is_open(&self) -> bool {
        !self.is_decided && !self.is_frozen
    }
}

#[derive(Clone, Copy)]
pub(super) enum VerdictKind {
    End(Outcome),
    Ready(Option<Target>),
}

/// What a game has decided about a running action.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) kind: VerdictKind,
}

/// In the order of their making.
pub(super) type Verdicts = Mutex<Vec<Verdict>>;

pub(super) type Queued<A> = Vec<(IntentHandle, A)>;

#[derive(Resource)]
pub(super) struct ActionTable<A: Action> {
    /// In no meaningful order.
    pub(super) queued: Queued<A>,
    /// Their order is part of the model.
    pub(super) running: Vec<RunningRow<A>>,
    /// For each of those, the tick until which it sleeps.
    pub(super) wakes: Vec<u32>,
    pub(super) verdicts: Verdicts,
    /// Empty but for their memory.
    pub(super) job_verdicts: Vec<Verdicts>,
}

impl<A: Action> Default for ActionTable<A> {
    fn default() -> Self {
        Self {
            queued: Vec::new(),
            running: Vec::new(),
            wakes: Vec::new(),
            verdicts: Verdicts::default(),
            job_verdicts: Vec::new(),
        }
    }
}

impl<A: Action> ActionTable<A> {
    /// Adds actions that have been queued or loaded.
    pub(super) fn add(world: &mut World, queued: &mut Queued<A>, mut running: Vec<RunningRow<A>>) {
        let places = world.resource::<IntentPool>().capacity() + 1;
        let mut table = std::mem::take(&mut *world.resource_mut::<Self>());
        let mut rows = world.resource_mut::<TableRows>();
        if rows.0.len() < places {
            rows.0.resize_with(places, AtomicU32::default);
        }
        let new_queued = queued.iter().map(|row| row.0).zip(table.queued.len()..);
        let new_running = running
            .iter()
            .map(|row| row.handle)
            .zip(table.running.len()..);
        new_queued
            .chain(new_running)
            .for_each(|(handle, row)| rows.set(handle, row));
        table.queued.append(queued);
        table.running.append(&mut running);
        table.wakes.resize(table.running.len(), 0);
        *world.resource_mut() = table;
    }

    #[inline]
    pub(super) fn queued_row(&self, rows: &TableRows, handle: IntentHandle) -> Option<usize> {
        let row = rows.get(handle);
        (self.queued.get(row)?.0 == handle).then_some(row)
    }

    #[inline]
    pub(super) fn running_row(&self, rows: &TableRows, handle: IntentHandle) -> Option<usize> {
        let row = rows.get(handle);
        (self.running.get(row)?.handle == handle).then_some(row)
    }

    #[inline]
    fn take_queued(&mut self, rows: &TableRows, handle: IntentHandle) -> Option<A> {
        let row = self.queued_row(rows, handle)?;
        rows.set(self.queued.last()?.0, row);
        Some(self.queued.swap_remove(row).1)
    }

    #[inline]
    fn take_running(&mut self, rows: &TableRows, handle: IntentHandle) -> Option<A> {
        let row = self.running_row(rows, handle)?;
        rows.set(self.running.last()?.handle, row);
        self.wakes.swap_remove(row);
        Some(self.running.swap_remove(row).action)
    }
}

/// A table and its messages, out of the world so that another thread can work on them.
pub(super) trait Delivery: Send {
    /// Takes in the events at these positions.
    fn deliver(&mut self, events: &[Event], positions: &[u32], rows: &TableRows, now: u32);
    fn put_back(self: Box<Self>, world: &mut World);
}

struct TakenOut<A: Action> {
    table: ActionTable<A>,
    started: Messages<Started<A>>,
    stopped: Messages<Stopped<A>>,
}

pub(super) fn take_out<A: Action>(world: &mut World) -> Box<dyn Delivery> {
    Box::new(TakenOut::<A> {
        table: std::mem::take(&mut *world.resource_mut()),
        started: std::mem::take(&mut *world.resource_mut()),
        stopped: std::mem::take(&mut *world.resource_mut()),
    })
}

impl<A: Action> Delivery for TakenOut<A> {
    fn deliver(&mut self, events: &[Event], positions: &[u32], rows: &TableRows, now: u32) {
        let table = &mut self.table;
        for event in positions.iter().map(|&position| &events[position as usize]) {
            let (agent, handle, target) = (event.agent, event.handle, event.target);
            match event.change {
                Change::Queued(_) => {}
                Change::Started => {
                    let Some(action) = table.take_queued(rows, handle) else {
                        continue;
                    };
                    rows.set(handle, table.running.len());
                    table.wakes.push(0);
                    table.running.push(RunningRow {
                        agent,
                        handle,
                        target,
                        started: now,
                        is_decided: false,
                        is_frozen: false,
                        action: action.clone(),
                    });
                    self.started.write(Started {
                        agent,
                        handle,
                        action,
                        target,
                    });
                }
                Change::Ended(outcome) => {
                    let action = table.take_running(rows, handle);
                    let had_started = action.is_some();
                    if let Some(action) = action.or_else(|| table.take_queued(rows, handle)) {
                        self.stopped.write(Stopped {
                            agent,
                            handle,
                            action,
                            outcome,
                            had_started,
                        });
                    }
                }
                Change::Frozen => {
                    let row = table.running_row(rows, handle);
                    row.inspect(|&row| table.running[row].is_frozen = true);
                }
                Change::Thawed(ticks) => {
                    if let Some(row) = table.running_row(rows, handle) {
                        let wake = &mut table.wakes[row];
                        *wake = wake.saturating_add(ticks * u32::from(*wake > 0));
                        let row = &mut table.running[row];
                        (row.is_frozen, row.started) = (false, row.started.wrapping_add(ticks));
                    }
                }
            }
        }
    }

    fn put_back(self: Box<Self>, world: &mut World) {
        *world.resource_mut() = self.table;
        *world.resource_mut() = self.started;
        *world.resource_mut() = self.stopped;
    }
}
