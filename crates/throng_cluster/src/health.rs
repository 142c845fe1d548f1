//! How a node's calls to storage are going.

use crate::ledger::{Ledger, Result};
use bevy_throng::zone::ZoneName;
use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc::Receiver},
    time::{Duration, Instant},
};

/// After a call that has failed.
pub(crate) const RETRY_PAUSE: Duration = Duration::from_millis(100);

/// How often a failure that goes on is logged again.
const REMINDER: Duration = Duration::from_secs(60);

/// Whether a node's storage keeps up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// The calls that have failed or missed their deadline, since the node started.
    pub storage_errors: u64,
    /// When the oldest call began that is still under way.
    pub busy_since: Option<Instant>,
    /// Whether the last call of some kind has failed, or a zone stands still.
    pub is_failing: bool,
    /// The zones that it holds and does not run, since they have not been stored in time or their
    /// leases have run out.
    pub standing_still: Vec<ZoneName>,
}

#[derive(Clone, Copy)]
pub(crate) enum Thread {
    Keeper,
    Porter,
    Loader,
}

/// Shared by a node and its threads.
#[derive(Clone, Default)]
pub(crate) struct Vitals(Arc<Mutex<Readings>>);

#[derive(Default)]
struct Readings {
    errors: u64,
    busy_since: [Option<Instant>; 3],
    is_failing: [bool; 3],
    /// The node has been dropped.
    is_abandoned: bool,
}

impl Vitals {
    fn readings(&self) -> MutexGuard<'_, Readings> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn abandon(&self) {
        self.readings().is_abandoned = true;
    }

    pub(crate) fn is_failing(&self, thread: Thread) -> bool {
        self.readings().is_failing[thread as usize]
    }

    pub(crate) fn health(&self, standing_still: Vec<ZoneName>) -> Health {
        let readings = self.readings();
        Health {
            storage_errors: readings.errors,
            busy_since: readings.busy_since.into_iter().flatten().min(),
            is_failing: readings.is_failing.contains(&true) || !standing_still.is_empty(),
            standing_still,
        }
    }
}

/// One thread's ledger, whose calls are counted and whose failures are logged.
pub(crate) struct Line {
    ledger: Box<dyn Ledger>,
    thread: Thread,
    pub(crate) vitals: Vitals,
    /// When each failure was last logged.
    logged: BTreeMap<String, Instant>,
    owes_all_clear: bool,
}

impl Line {
    pub(crate) fn new(ledger: Box<dyn Ledger>, thread: Thread, vitals: &Vitals) -> Self {
        Self {
            ledger,
            thread,
            vitals: vitals.clone(),
            logged: BTreeMap::new(),
            owes_all_clear: false,
        }
    }

    pub(crate) fn call<T>(&mut self, call: impl FnOnce(&mut dyn Ledger) -> Result<T>) -> Result<T> {
        let thread = self.thread as usize;
        self.vitals.readings().busy_since[thread] = Some(Instant::now());
        let answer = call(&mut *self.ledger);
        let mut readings = self.vitals.readings();
        (readings.busy_since[thread], readings.is_failing[thread]) = (None, answer.is_err());
        readings.errors += u64::from(answer.is_err());
        drop(readings);
        match &answer {
            Err(error) => {
                self.logged.retain(|_, at| at.elapsed() < REMINDER);
                self.logged.entry(error.to_string()).or_insert_with(|| {
                    tracing::warn!("{error}; trying again");
                    self.owes_all_clear = true;
                    Instant::now()
                });
            }
            Ok(_) if std::mem::take(&mut self.owes_all_clear) => {
                tracing::info!("the storage answers again");
            }
            Ok(_) => {}
        }
        answer
    }

    /// Does each job until it succeeds, and until the node is gone. One that fails goes to the back, so
    /// that it holds up no other.
    pub(crate) fn work_through<J, T>(
        mut self,
        jobs: &Receiver<J>,
        mut accept: impl FnMut(J) -> Option<T>,
        mut attempt: impl FnMut(&mut Self, &T) -> Result<()>,
    ) {
        let mut failed = VecDeque::new();
        let mut retry_at = Instant::now();
        loop {
            let pause = retry_at.saturating_duration_since(Instant::now());
            let task = match failed.is_empty() {
                true => match jobs.recv() {
                    Ok(job) => accept(job),
                    Err(_) => return,
                },
                false if pause.is_zero() => failed.pop_front(),
                false => jobs.recv_timeout(pause).ok().and_then(&mut accept),
            };
            if self.vitals.readings().is_abandoned {
                return;
            } else if let Some(task) = task
                && attempt(&mut self, &task).is_err()
            {
                failed.push_back(task);
                retry_at = Instant::now() + RETRY_PAUSE;
            }
        }
    }
}
