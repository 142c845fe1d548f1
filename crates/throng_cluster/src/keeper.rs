//! The thread that keeps a node's place in the cluster: it renews leases, claims zones, and fetches what
//! is sent to them.

use crate::{
    balance,
    ledger::{Ledger, Result, Roll, ServerId, Tenure},
    node::Event,
    porter::Job,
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

/// How long a zone that could not be loaded is left to the others.
const QUARANTINE: Duration = Duration::from_secs(60);

pub(crate) enum Notice {
    /// It can take hand-overs.
    Running(Tenure),
    /// It has been released or lost.
    Ended(Tenure),
    Unloadable(Tenure),
    /// With the zone for it, if it is new.
    Locate(String, ZoneName),
    Stop,
}

struct Held {
    epoch: i64,
    is_running: bool,
    /// The hand-overs that the node has been given in this tenure, in order. One that is consumed never
    /// comes back, and is then forgotten.
    delivered: Vec<i64>,
}

pub(crate) struct Keeper {
    ledger: Box<dyn Ledger>,
    id: ServerId,
    lease: Option<Duration>,
    events: Sender<Event>,
    porter: Sender<Job>,
    held: BTreeMap<ZoneName, Held>,
    unloadable: BTreeMap<ZoneName, Instant>,
    sought: BTreeMap<String, ZoneName>,
    is_stopping: bool,
    /// Since when the ledger has answered every call.
    in_touch_since: Option<Instant>,
    last_round: Option<Instant>,
}

impl Keeper {
    pub(crate) fn new(
        ledger: Box<dyn Ledger>,
        id: ServerId,
        lease: Option<Duration>,
        events: Sender<Event>,
        porter: Sender<Job>,
    ) -> Self {
        Self {
            ledger,
            id,
            lease,
            events,
            porter,
            held: BTreeMap::new(),
            unloadable: BTreeMap::new(),
            sought: BTreeMap::new(),
            is_stopping: false,
            in_touch_since: Some(Instant::now()),
            last_round: None,
        }
    }

    pub(crate) fn run(mut self, notices: &Receiver<Notice>) {
        loop {
            match (self.work(), self.in_touch_since) {
                (Ok(()), None) => {
                    tracing::info!("the storage answers again");
                    self.in_touch_since = Some(Instant::now());
                }
                (Err(error), Some(_)) => {
                    tracing::warn!("{error}; trying again");
                    self.in_touch_since = None;
                }
                _ => {}
            }
            if self.is_stopping && self.held.is_empty() {
                let _ = self.ledger.leave();
                return self.tell(Event::Left);
            }
            let pause = Instant::now() + POLL;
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

    fn hear(&mut self, notice: Notice) {
        match notice {
            Notice::Running(Tenure { zone, epoch }) => {
                self.held
                    .entry(zone)
                    .and_modify(|held| held.is_running |= held.epoch == epoch);
            }
            Notice::Ended(tenure) => self
                .held
                .retain(|zone, held| (zone, held.epoch) != (&tenure.zone, tenure.epoch)),
            Notice::Unloadable(tenure) => {
                self.unloadable.insert(tenure.zone.clone(), Instant::now());
                self.hear(Notice::Ended(tenure));
            }
            Notice::Locate(player, first_zone) => _ = self.sought.insert(player, first_zone),
            Notice::Stop => (self.is_stopping, self.last_round) = (true, None),
        }
    }

    fn work(&mut self) -> Result<()> {
        let period = self
            .lease
            .map_or(LONGEST_ROUND, |lease| (lease / 5).min(LONGEST_ROUND));
        if self.last_round.is_none_or(|last| last.elapsed() >= period) {
            self.round()?;
        }
        if !self.sought.is_empty() {
            let sought = Vec::from_iter(self.sought.clone());
            let found = self.ledger.locate(&sought)?.into_iter();
            let elsewhere = found.filter(|&(_, server, _)| server != self.id);
            let elsewhere = elsewhere
                .map(|(player, _, address)| (player, address))
                .collect();
            let sought = std::mem::take(&mut self.sought).into_keys().collect();
            self.tell(Event::Located { sought, elsewhere });
        }
        self.fetch_parcels()
    }

    fn round(&mut self) -> Result<()> {
        let began = Instant::now();
        self.unloadable
            .retain(|_, since| since.elapsed() < QUARANTINE);
        let held = self.held.iter().map(|(zone, held)| Tenure {
            zone: zone.clone(),
            epoch: held.epoch,
        });
        let held: Vec<_> = held.collect();
        let roll = self
            .ledger
            .renew(&held, !self.is_stopping && self.unloadable.is_empty())?;
        self.last_round = Some(began);
        for tenure in held {
            let row = roll
                .zones
                .iter()
                .find(|row| row.name == tenure.zone && row.epoch == tenure.epoch);
            match row {
                Some(row) if row.owner.is_some() => self.tell(Event::Renewed(tenure, began)),
                // Its release has just been committed, and the node is about to say so.
                Some(_) => {}
                None => {
                    self.held.remove(&tenure.zone);
                    self.tell(Event::Fenced(tenure));
                }
            }
        }
        if !self.is_stopping {
            self.claim_orphans(&roll)?;
        }
        let surplus = balance::surplus(&roll, self.id).map(|zone| zone.name.clone());
        self.tell(Event::Roll(roll, surplus));
        Ok(())
    }

    fn claim_orphans(&mut self, roll: &Roll) -> Result<()> {
        let grace = self.lease.unwrap_or_default() / 2;
        // After an outage all leases have run out, and each owner gets the time to renew its own.
        let may_take_over = self
            .in_touch_since
            .is_some_and(|since| since.elapsed() >= grace);
        let orphans = balance::heirs(roll).filter(|&(zone, heir)| {
            // Its heir may have died too.
            let is_overdue = may_take_over && zone.idle_for.is_some_and(|idle| idle >= grace);
            (zone.owner.is_none() || may_take_over) && (heir == Some(self.id) || is_overdue)
        });
        // The answer to a claim may have been lost.
        let forgotten = roll.zones.iter().filter(|zone| zone.owner == Some(self.id));
        for zone in orphans.map(|(zone, _)| zone).chain(forgotten) {
            let began = Instant::now();
            if !self.held.contains_key(&zone.name)
                && !self.unloadable.contains_key(&zone.name)
                && let Some(tenure) = self.ledger.claim(zone)?
            {
                tracing::debug!(step = "claimed", zone = %zone.name);
                let held = Held {
                    epoch: tenure.epoch,
                    is_running: false,
                    delivered: Vec::new(),
                };
                self.held.insert(zone.name.clone(), held);
                self.tell(Event::Claimed(tenure.clone(), began));
                let _ = self.porter.send(Job::Load(tenure, zone.ids));
            }
        }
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
        let mut waiting = self.ledger.waiting(&zones, &known)?;
        for (zone, held) in &mut self.held {
            held.delivered.clear();
            for one in waiting.extract_if(.., |one| one.zone == zone.as_str()) {
                held.delivered.push(one.id);
                if let Some(parcel) = one.parcel {
                    tracing::debug!(step = "fetched", %zone);
                    let tenure = Tenure {
                        zone: zone.clone(),
                        epoch: held.epoch,
                    };
                    let _ = self.events.send(Event::Parcel(tenure, one.id, parcel));
                }
            }
        }
        Ok(())
    }
}
