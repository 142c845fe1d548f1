//! One zone on this server.

mod border;
mod repair;
mod residents;

pub(crate) use border::Border;

use crate::{
    Resident,
    ledger::{Commit, Fate, Tenure, Traffic},
    porter::Cargo,
};
use bevy_app::Main;
use bevy_ecs::{entity_disabling::Disabled, message::MessageCursor, prelude::*};
use bevy_throng::{
    diagnostics::Counters,
    prelude::*,
    run_tick,
    save::{SaveError, Snapshot},
    travel::Leaving,
    zone::ZoneName,
};
use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    time::{Duration, Instant},
};

/// An agent that is no player's waits so long for others to share its snapshot.
const FERRY_PERIOD: Duration = Duration::from_secs(1);

/// A zone that this server runs.
pub struct RunningZone {
    pub(crate) tenure: Tenure,
    pub(crate) world: World,
    pub(crate) inbox: VecDeque<(i64, Vec<u8>)>,
    residents: BTreeMap<String, Entity>,
    pub(crate) phase: Phase,
    pub(crate) is_storing: bool,
    /// The moment that storage has of it.
    pub(crate) safe_at: Instant,
    /// That is too long ago.
    pub(crate) is_overdue: bool,
    /// The keeper has been told to let its lease run out.
    pub(crate) yields_lease: bool,
    /// Its last copy failed.
    pub(crate) is_unsavable: bool,
    pub(crate) stats: ZoneStats,
    /// What has been logged, so that an agent that keeps trying does not fill the log.
    complaints: BTreeSet<String>,
    leaving: MessageCursor<Leaving>,
    traffic: Traffic,
    revision: i64,
    copied_at: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Running,
    /// Its next snapshot is its last.
    Packing,
    /// That has been taken, so it must not change.
    Packed,
}

/// Figures of one zone, since it came to this server.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ZoneStats {
    /// How many agents it has.
    pub agents: u64,
    /// The ticks that it has run here.
    pub ticks: u64,
    /// The time that those took.
    pub tick_time: Duration,
    /// The snapshots that have been stored.
    pub snapshots: u64,
    /// The bytes that those took in storage.
    pub snapshot_bytes: u64,
    /// The time that ticks spent on copying for them.
    pub copy_time: Duration,
    /// When the newest was stored.
    pub stored_at: Option<Instant>,
    /// The parties that have left.
    pub departures: u64,
    /// The parties and new players that have come.
    pub arrivals: u64,
}

pub(crate) fn step(world: &mut World) {
    run_tick(world);
    let _ = world.try_run_schedule(Main);
    world.clear_trackers();
}

fn count_agents(world: &mut World) -> u64 {
    let mut agents = world.query_filtered::<&Agent, Allow<Disabled>>();
    agents.iter(world).count() as u64
}

impl RunningZone {
    /// Its name.
    pub fn name(&self) -> &ZoneName {
        &self.tenure.zone
    }

    /// Its world, between two ticks.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The same, to change.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Its figures.
    pub fn stats(&self) -> ZoneStats {
        self.stats
    }

    pub(crate) fn new(tenure: Tenure, mut world: World) -> Self {
        let mut residents = world.query_filtered::<(&Resident, Entity), Allow<Disabled>>();
        let residents = residents
            .iter(&world)
            .map(|(resident, agent)| (resident.0.clone(), agent))
            .collect();
        let agents = count_agents(&mut world);
        Self {
            tenure,
            world,
            inbox: VecDeque::new(),
            residents,
            phase: Phase::Running,
            is_storing: false,
            safe_at: Instant::now(),
            is_overdue: false,
            yields_lease: false,
            is_unsavable: false,
            complaints: BTreeSet::new(),
            stats: ZoneStats {
                agents,
                ..ZoneStats::default()
            },
            leaving: MessageCursor::default(),
            traffic: Traffic::default(),
            revision: 0,
            copied_at: None,
        }
    }

    pub(crate) fn tick(&mut self, border: &Border) {
        let began = Instant::now();
        self.admit_arrivals(border);
        step(&mut self.world);
        self.see_off_leavers(border);
        self.stats.agents = self.world.resource::<Counters>().get("agents");
        self.stats.ticks += 1;
        self.stats.tick_time += began.elapsed();
    }

    fn complain(&mut self, complaint: String) {
        // One cause is logged once, whichever entity it names.
        if self
            .complaints
            .insert(complaint.replace(char::is_numeric, ""))
        {
            tracing::error!("zone `{}`: {complaint}", self.name());
        }
    }

    /// `None` if no snapshot is due. The greatest goes first.
    pub(crate) fn urgency(&self, period: Duration) -> Option<Duration> {
        // What cannot wait counts as this much older, and so starves nobody.
        const HEAD_START: Duration = Duration::from_secs(10);
        let age = self.copied_at.map_or(period, |at| at.elapsed());
        let mut fates = self.traffic.players.values();
        let is_awaited = self.phase == Phase::Packing
            || self.is_overdue
            || fates.any(|fate| !matches!(fate, Fate::Absent(_)));
        let wait = if self.traffic.sent.is_empty() && self.traffic.players.is_empty() {
            period
        } else {
            period.min(FERRY_PERIOD)
        };
        match () {
            _ if self.is_storing || self.phase == Phase::Packed => None,
            _ if self.is_unsavable => age.checked_sub(period.min(FERRY_PERIOD)),
            _ if is_awaited => Some(age.saturating_add(HEAD_START)),
            _ => age.checked_sub(wait),
        }
    }

    pub(crate) fn copy(&mut self) -> Result<Cargo, SaveError> {
        let began = *self.copied_at.insert(Instant::now());
        self.note_lost_residents(|| Fate::Gone);
        let snapshot = Snapshot::of_world(&mut self.world)?;
        self.stats.copy_time += began.elapsed();
        let releases = self.phase == Phase::Packing;
        (self.revision, self.is_storing) = (self.revision + 1, true);
        self.phase = if releases { Phase::Packed } else { self.phase };
        let commit = Commit {
            tenure: self.tenure.clone(),
            revision: self.revision,
            snapshot: Vec::new(),
            agents: self.stats.agents,
            traffic: std::mem::take(&mut self.traffic),
            releases,
        };
        Ok((snapshot, commit))
    }

    /// Returns the revision that has been stored.
    pub(crate) fn note_stored(&mut self, bytes: u64) -> i64 {
        self.is_storing = false;
        self.safe_at = self.copied_at.unwrap_or(self.safe_at);
        self.stats.stored_at = Some(Instant::now());
        self.stats.snapshots += 1;
        self.stats.snapshot_bytes += bytes;
        self.revision
    }
}
