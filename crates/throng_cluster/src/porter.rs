//! The thread that encodes and stores snapshots.

use crate::{
    health::Line,
    ledger::{Commit, pack},
    node::Event,
};
use bevy_throng::save::Snapshot;
use std::{
    sync::mpsc::{Receiver, Sender},
    time::Instant,
};

/// The commit's own snapshot is still empty.
pub(crate) type Cargo = (Snapshot, Commit);

pub(crate) fn run(line: Line, cargoes: &Receiver<Cargo>, events: &Sender<Event>) {
    let encode = |(snapshot, commit): Cargo| {
        let snapshot = pack(snapshot.encode().as_bytes());
        Some(Commit { snapshot, ..commit })
    };
    line.work_through(cargoes, encode, |line, commit| {
        let (tenure, traffic) = (commit.tenure.clone(), &commit.traffic);
        let (sent, consumed) = (traffic.sent.len(), traffic.consumed.len());
        tracing::debug!(step = "committing", zone = %tenure.zone, sent, consumed);
        let began = Instant::now();
        let is_stored = line.call(|ledger| ledger.commit(commit))?;
        tracing::debug!(step = "committed", zone = %tenure.zone, sent, consumed, is_stored);
        let _ = events.send(match is_stored {
            true => Event::Stored(tenure, commit.snapshot.len() as u64, began),
            false => Event::Fenced(tenure),
        });
        Ok(())
    });
}
