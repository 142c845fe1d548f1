//! The thread that keeps a node's place in the cluster: it renews leases, claims zones, and fetches what
//! is sent to them.

use crate::{
    balance,
    health::{Line, RETRY_PAUSE, Thread},
    ledger::{Location, Result, Roll, ServerId, Tenure, ZoneRow},
    loader::Job,
    node::Event,
};
use bevy_throng::zone::ZoneName;
use std::{
    collections::BTreeMap,
    sync::mpsc::{Receiver, RecvTimeoutError, Sender},
    time::{Duration, Instant},
};

/// How often hand-overs are looked for.
const POLL: Duration = Duration::from_millis(40);

/// The longest time between two looks at the cluster, which a released zone waits for its heir.
const LONGEST_ROUND: Duration = Duration::from_millis(500);

/// How long a zone that could not be loaded is left to the others, unless it is mended.
const QUARANTINE: Duration = Duration::from_secs(60);

pub(crate) enum Notice {
    /// It can take hand-overs.
    Running(Tenure),
    /// With the revision that storage has acknowledged.
    Stored(Tenure, i64),
    /// Whether it has gone unstored for too long, so that its lease is to run out.
    Overdue(Tenure, bool),
    /// It has been released or lost.
    Ended(Tenure),
    /// With the cause.
    Unloadable(Tenure, String),
    /// With the zone for it, if it is new.
    Locate(String, ZoneName),
    Stop,
}

#[derive(Default)]
struct Held {
    epoch: i64,
    revision: i64,
    is_running: bool,
    is_overdue: bool,
    /// Why it cannot be loaded, until storage has been told.
    fault: Option<String>,
    /// The hand-overs that the node has been given in this tenure. One that is consumed never comes
    /// back, and is then forgotten.
    delivered: Vec<i64>,
}

impl Held {
    fn tenure(&self, zone: &ZoneName) -> Tenure {
        Tenure {
            zone: zone.clone(),
            epoch: self.epoch,
        }
    }
}

pub(crate) struct Keeper {
    line: Line,
    id: ServerId,
    lease: Option<Duration>,
    events: Sender<Event>,
    loader: Sender<Job>,
    held: BTreeMap<ZoneName, Held>,
    /// With the epoch at which it failed.
    unloadable: BTreeMap<ZoneName, (i64, Instant)>,
    /// Another server could load a zone that this one could not.
    is_inept: bool,
    sought: BTreeMap<String, ZoneName>,
    is_stopping: bool,
    /// Since when every round has succeeded.
    in_touch_since: Option<Instant>,
    /// Since when its snapshots have been stored.
    storing_since: Option<Instant>,
    last_round: Option<Instant>,
}

impl Keeper {
    pub(crate) fn new(
        line: Line,
        id: ServerId,
        lease: Option<Duration>,
        events: Sender<Event>,
        loader: Sender<Job>,
    ) -> Self {
        Self {
            line,
            id,
            lease,
            events,
            loader,
            held: BTreeMap::new(),
            unloadable: BTreeMap::new(),
            is_inept: false,
            sought: BTreeMap::new(),
            is_stopping: false,
            in_touch_since: Some(Instant::now()),
            storing_since: Some(Instant::now()),
            last_round: None,
        }
    }

    pub(crate) fn run(mut self, notices: &Receiver<Notice>) {
        loop {
            let pause = self.work().map_or(RETRY_PAUSE, |()| POLL);
            if self.is_stopping && self.held.is_empty() {
                let _ = self.line.call(|ledger| ledger.leave());
                return self.tell(Event::Left);
            }
            let pause = Instant::now() + pause;
            loop {
                match notices.recv_timeout(pause.saturating_duration_since(Instant::now())) {
                    Ok(notice) => self.hear(notice),
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        }
    }

    fn tell(&self, event: Event) {
        let _ = self.events.send(event);
    }

    fn change(&mut self, tenure: &Tenure, change: impl FnOnce(&mut Held)) {
        let held = self.held.get_mut(&tenure.zone);
        if let Some(held) = held.filter(|held| held.epoch == tenure.epoch) {
            change(held);
        }
    }

    fn hear(&mut self, notice: Notice) {
        match notice {
            Notice::Running(tenure) => self.change(&tenure, |held| held.is_running = true),
            Notice::Stored(tenure, revision) => {
                self.change(&tenure, |held| held.revision = revision)
            }
            Notice::Overdue(tenure, is_so) => self.change(&tenure, |held| held.is_overdue = is_so),
            Notice::Ended(tenure) => self
                .held
                .retain(|zone, held| (zone, held.epoch) != (&tenure.zone, tenure.epoch)),
            Notice::Unloadable(tenure, cause) => {
                self.change(&tenure, |held| held.fault = Some(cause));
                self.last_round = None;
            }
            Notice::Locate(player, first_zone) => _ = self.sought.insert(player, first_zone),
            Notice::Stop => (self.is_stopping, self.last_round) = (true, None),
        }
    }

    /// A part that fails keeps only the later parts of its own kind waiting.
    fn work(&mut self) -> Result<()> {
        let period = self
            .lease
            .map_or(LONGEST_ROUND, |lease| (lease / 5).min(LONGEST_ROUND));
        if self.last_round.is_none_or(|last| last.elapsed() >= period) {
            let roll = self.renew().inspect_err(|_| self.in_touch_since = None)?;
            self.in_touch_since.get_or_insert_with(Instant::now);
            let claimed = self.claim_orphans(&roll);
            let surplus = balance::surplus(&roll, self.id).map(|zone| zone.name.clone());
            self.tell(Event::Roll(roll, surplus));
            claimed?;
        }
        let fetched = self.fetch_parcels();
        self.locate().and(fetched)
    }

    fn renew(&mut self) -> Result<Roll> {
        let began = Instant::now();
        let abandoned = self.abandon_unloadable();
        let is_storing = !self.line.vitals.is_failing(Thread::Porter)
            && !self.held.values().any(|held| held.is_overdue);
        self.storing_since = is_storing.then(|| self.storing_since.unwrap_or(began));
        let kept = self.held.iter();
        let kept = kept.filter(|(_, held)| !held.is_overdue && held.fault.is_none());
        let kept = Vec::from_iter(kept.map(|(zone, held)| held.tenure(zone)));
        let wants_zones = is_storing && abandoned.is_ok() && !self.is_stopping && !self.is_inept;
        let roll = self.line.call(|ledger| ledger.renew(&kept, wants_zones))?;
        let rows = BTreeMap::from_iter(roll.zones.iter().map(|row| (&row.name, row)));
        let tenures = self.held.iter();
        let tenures = tenures.map(|(zone, held)| (held.tenure(zone), held.revision));
        for (tenure, revision) in Vec::from_iter(tenures) {
            match rows.get(&tenure.zone) {
                Some(row) if (row.epoch, row.revision) < (tenure.epoch, revision) => {
                    self.line.call(|ledger| ledger.go_back(&tenure))?;
                }
                Some(row) if row.epoch == tenure.epoch => continue,
                _ => {}
            }
            self.held.remove(&tenure.zone);
            self.tell(Event::Fenced(tenure));
        }
        for zone in &roll.renewed {
            if let Some(held) = self.held.get(zone) {
                self.tell(Event::Renewed(held.tenure(zone), began));
            }
        }
        self.unloadable.retain(|zone, &mut (epoch, since)| {
            let is_mended =
                |row: &&ZoneRow| !row.is_faulty && row.owner.is_none() && row.epoch != epoch;
            since.elapsed() < QUARANTINE && !rows.get(zone).is_some_and(is_mended)
        });
        let is_sound = |zone| rows.get(zone).is_some_and(|row| !row.is_faulty);
        self.is_inept = self.unloadable.keys().any(is_sound);
        self.last_round = Some(began);
        Ok(roll)
    }

    fn abandon_unloadable(&mut self) -> Result<()> {
        let faulty = self.held.iter();
        let faulty =
            faulty.filter_map(|(zone, held)| Some((held.tenure(zone), held.fault.clone()?)));
        for (tenure, fault) in Vec::from_iter(faulty) {
            self.unloadable
                .insert(tenure.zone.clone(), (tenure.epoch, Instant::now()));
            self.held.remove(&tenure.zone);
            self.line.call(|ledger| ledger.abandon(&tenure, &fault))?;
        }
        Ok(())
    }

    /// Whether to claim a zone that nobody runs.
    fn wants(&self, zone: &ZoneRow, heir: Option<ServerId>, roll: &Roll) -> bool {
        let grace = self.lease.unwrap_or_default() / 2;
        let has_lasted = |since: Option<Instant>| since.is_some_and(|at| at.elapsed() >= grace);
        let is_alive = |owner| roll.servers.iter().any(|server| server.id == owner);
        // After an outage all leases have run out, and each owner gets the time to renew its own. One
        // that is alive still has ticks to store, which only a server that can store may throw away.
        let may_take_over = has_lasted(self.in_touch_since)
            && (has_lasted(self.storing_since) || !zone.owner.is_some_and(is_alive));
        // Its heir may have died too.
        let patience = if self.storing_since.is_some() { 1 } else { 2 } * grace;
        let is_neglected = may_take_over && zone.idle_for.is_some_and(|idle| idle >= patience);
        (zone.owner.is_none() || may_take_over)
            && (heir == Some(self.id) || is_neglected || zone.is_faulty)
    }

    fn claim_orphans(&mut self, roll: &Roll) -> Result<()> {
        let faulty = roll.zones.iter();
        let faulty = faulty.filter(|zone| zone.is_faulty && zone.idle_for.is_some());
        let orphans = balance::heirs(roll).chain(faulty.map(|zone| (zone, None)));
        let orphans = orphans.filter(|&(zone, heir)| self.wants(zone, heir, roll));
        let orphans = Vec::from_iter(orphans.map(|(zone, _)| zone));
        // The answer to a claim may have been lost.
        let forgotten = roll.zones.iter().filter(|zone| zone.owner == Some(self.id));
        let mut outcome = Ok(());
        for zone in orphans.into_iter().chain(forgotten) {
            if self.is_stopping
                || self.held.contains_key(&zone.name)
                || self.unloadable.contains_key(&zone.name)
            {
                continue;
            }
            let began = Instant::now();
            match self.line.call(|ledger| ledger.claim(zone)) {
                Ok(Some(tenure)) => {
                    tracing::debug!(step = "claimed", zone = %zone.name);
                    let held = Held {
                        epoch: tenure.epoch,
                        ..Held::default()
                    };
                    self.held.insert(zone.name.clone(), held);
                    self.tell(Event::Claimed(tenure.clone(), began));
                    let _ = self.loader.send(Job::Load(tenure, zone.ids));
                }
                Ok(None) => {}
                // One failure may be that zone's own.
                Err(error) if outcome.is_ok() => outcome = Err(error),
                Err(error) => return Err(error),
            }
        }
        outcome
    }

    fn locate(&mut self) -> Result<()> {
        if self.sought.is_empty() {
            return Ok(());
        }
        let sought = Vec::from_iter(self.sought.clone());
        let mut found = self.line.call(|ledger| ledger.locate(&sought))?;
        found.retain(|(_, place)| !matches!(place, Location::On(server, _) if *server == self.id));
        let sought = std::mem::take(&mut self.sought).into_keys().collect();
        self.tell(Event::Located { sought, found });
        Ok(())
    }

    fn fetch_parcels(&mut self) -> Result<()> {
        let running = || self.held.iter().filter(|(_, held)| held.is_running);
        let zones = Vec::from_iter(running().map(|(zone, _)| zone.as_str()));
        let mut known =
            Vec::from_iter(running().flat_map(|(_, held)| held.delivered.iter().copied()));
        known.sort_unstable();
        if zones.is_empty() {
            return Ok(());
        }
        let mut waiting = self.line.call(|ledger| ledger.waiting(&zones, &known))?;
        for (zone, held) in &mut self.held {
            held.delivered.clear();
            for one in waiting.extract_if(.., |one| one.zone == zone.as_str()) {
                held.delivered.push(one.id);
                if let Some(parcel) = one.parcel {
                    tracing::debug!(step = "fetched", %zone);
                    let _ = self
                        .events
                        .send(Event::Parcel(held.tenure(zone), one.id, parcel));
                }
            }
        }
        Ok(())
    }
}
