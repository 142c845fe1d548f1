//! The running actions of one type, as a game's systems see them.

use super::{
    Action, Failure, IntentHandle, Outcome, Target,
    table::{ActionTable, RunningRow, TableRows, Verdict, VerdictKind, Verdicts},
};
use crate::tick::{
    TickClock, elapsed,
    parallel::{self, lock},
};
use bevy_ecs::{prelude::*, system::SystemParam};

/// Most actions need only a glance in most ticks.
const ROWS_PER_JOB: usize = 4096;

/// The running actions of one type. Those of frozen agents are passed over.
#[derive(SystemParam)]
pub struct Running<'w, A: Action> {
    table: ResMut<'w, ActionTable<A>>,
    rows: Res<'w, TableRows>,
    clock: Res<'w, TickClock>,
}

impl<A: Action> Running<'_, A> {
    /// Every one that has not been ended and does not [sleep](RunningAction::sleep), in an order that is the same in every run.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = RunningAction<'_, A>> {
        let table = &mut *self.table;
        open(
            &mut table.running,
            &mut table.wakes,
            &table.verdicts,
            self.clock.tick(),
        )
    }

    /// Shows the same ones to `run`, on every compute thread. What it decides takes effect as it
    /// would from [`iter_mut`](Self::iter_mut).
    pub fn par_for_each(&mut self, run: impl Fn(RunningAction<'_, A>) + Sync) {
        let (table, now) = (&mut *self.table, self.clock.tick());
        let jobs = table.running.len().div_ceil(ROWS_PER_JOB);
        table.job_verdicts.resize_with(jobs, Verdicts::default);
        let jobs = table
            .running
            .chunks_mut(ROWS_PER_JOB)
            .zip(table.wakes.chunks_mut(ROWS_PER_JOB))
            .zip(&mut table.job_verdicts);
        parallel::share(
            jobs.collect(),
            0..parallel::threads(),
            |((rows, wakes), verdicts), _| {
                // On this thread's stack, so that no two threads write to one cache line.
                let own = std::mem::take(verdicts);
                open(rows, wakes, &own, now).for_each(&run);
                *verdicts = own;
            },
        );
        for verdicts in &table.job_verdicts {
            lock(&table.verdicts).append(&mut lock(verdicts));
        }
    }

    /// The one with this handle, asleep or not, for actions that wait for an event and need no work each tick.
    pub fn get_mut(&mut self, handle: IntentHandle) -> Option<RunningAction<'_, A>> {
        let table = &mut *self.table;
        let row = table.running_row(&self.rows, handle)?;
        let (wake, row) = (&mut table.wakes[row], &mut table.running[row]);
        let (verdicts, now) = (&table.verdicts, self.clock.tick());
        row.is_open().then_some(RunningAction {
            row,
            wake,
            verdicts,
            now,
        })
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.table.running.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.table.running.is_empty()
    }
}

#[inline]
fn open<'a, A>(
    rows: &'a mut [RunningRow<A>],
    wakes: &'a mut [u32],
    verdicts: &'a Verdicts,
    now: u32,
) -> impl Iterator<Item = RunningAction<'a, A>> {
    let rows = rows.iter_mut().zip(wakes);
    let rows = rows.filter(move |(row, wake)| **wake <= now && row.is_open());
    rows.map(move |(row, wake)| RunningAction {
        row,
        wake,
        verdicts,
        now,
    })
}

/// One running action. It dereferences to the action's data.
pub struct RunningAction<'a, A> {
    row: &'a mut RunningRow<A>,
    wake: &'a mut u32,
    verdicts: &'a Verdicts,
    now: u32,
}

impl<A> RunningAction<'_, A> {
    /// Who does it. Despawning is noticed between stages, so the entity may just have gone.
    pub fn agent(&self) -> Entity {
        self.row.agent
    }

    /// Its handle.
    pub fn handle(&self) -> IntentHandle {
        self.row.handle
    }

    /// What it is aimed at.
    pub fn target(&self) -> Option<Target> {
        self.row.target
    }

    /// Ticks since it started: 1 the first time that [`Act`](crate::ThrongSystems::Act) sees it.
    pub fn ticks(&self) -> u32 {
        elapsed(self.row.started, self.now)
    }

    /// Sets its alarm: [`Running`] passes it over until so many ticks from now. 0 wakes it.
    pub fn sleep(&mut self, ticks: u32) {
        *self.wake = self.now.saturating_add(ticks);
    }

    /// Ends it with success.
    pub fn succeed(self) {
        self.finish(Ok(()));
    }

    /// Ends it with a reason.
    pub fn fail(self, failure: Failure) {
        self.finish(Err(failure));
    }

    /// Aims it at what it has found. A plan that holds the action now goes on beside it, and its
    /// later steps can name that target.
    pub fn ready(&mut self, target: Option<Target>) {
        self.row.target = target;
        self.decide(VerdictKind::Ready(target));
    }

    fn finish(self, outcome: Outcome) {
        self.row.is_decided = true;
        self.decide(VerdictKind::End(outcome));
    }

    fn decide(&self, kind: VerdictKind) {
        let (agent, handle) = (self.row.agent, self.row.handle);
        lock(self.verdicts).push(Verdict {
            agent,
            handle,
            kind,
        });
    }
}

impl<A> std::ops::Deref for RunningAction<'_, A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.row.action
    }
}

impl<A> std::ops::DerefMut for RunningAction<'_, A> {
    fn deref_mut(&mut self) -> &mut A {
        &mut self.row.action
    }
}
