//! What a node does with the storage's answers.

use super::{Holding, Node, pack};
use crate::{
    ClusterError, RunningZone,
    keeper::Notice,
    ledger::{Location, Result, Roll, Tenure},
    loader::Job,
    zone::Phase,
};
use bevy_throng::zone::ZoneName;
use std::time::{Duration, Instant};

/// What its threads tell the node.
pub(crate) enum Event {
    /// With the moment from which its lease counts.
    Claimed(Tenure, Instant),
    Renewed(Tenure, Instant),
    Loaded(Tenure, Result<Box<RunningZone>>),
    Parcel(Tenure, i64, Vec<u8>),
    /// With the snapshot's bytes, and the moment from which the lease counts.
    Stored(Tenure, u64, Instant),
    Fenced(Tenure),
    /// With the zone that this node should give up.
    Roll(Roll, Option<ZoneName>),
    Located {
        sought: Vec<String>,
        /// Those who are not on this node.
        found: Vec<(String, Location)>,
    },
    Left,
}

impl Node {
    fn holding(&mut self, tenure: &Tenure) -> Option<&mut Holding> {
        self.holdings
            .get_mut(&tenure.zone)
            .filter(|held| held.epoch == tenure.epoch)
    }

    fn give_up(&mut self, tenure: Tenure, notice: impl FnOnce(Tenure) -> Notice) {
        if self.holding(&tenure).is_some()
            && let Some(zone) = self
                .holdings
                .remove(&tenure.zone)
                .and_then(|held| held.zone)
        {
            let _ = self.loader.send(Job::Discard(Box::new(zone.world)));
        }
        let _ = self.keeper.send(notice(tenure));
    }

    pub(super) fn hear(&mut self, event: Event) {
        match event {
            Event::Claimed(Tenure { zone, epoch }, renewed_at) => {
                self.holdings.insert(
                    zone,
                    Holding {
                        epoch,
                        renewed_at,
                        zone: None,
                    },
                );
            }
            Event::Renewed(tenure, at) => self
                .holding(&tenure)
                .into_iter()
                .for_each(|held| held.renewed_at = held.renewed_at.max(at)),
            Event::Loaded(tenure, Ok(zone)) => self.install(tenure, *zone),
            Event::Loaded(tenure, Err(failure)) => {
                let cause = match &failure {
                    ClusterError::Zone(_, cause) => cause.clone(),
                    other => other.to_string(),
                };
                self.fail(failure);
                self.give_up(tenure, |tenure| Notice::Unloadable(tenure, cause));
            }
            Event::Parcel(tenure, id, parcel) => {
                if let Some(zone) = self.holding(&tenure).and_then(|held| held.zone.as_mut()) {
                    zone.inbox.push_back((id, parcel));
                }
            }
            Event::Stored(tenure, bytes, at) => self.note_stored(tenure, bytes, at),
            Event::Fenced(tenure) => {
                if self.holding(&tenure).is_some_and(|held| {
                    held.zone
                        .as_ref()
                        .is_none_or(|zone| zone.phase != Phase::Packed)
                }) {
                    tracing::warn!(
                        "zone `{}` has been taken from this server, and goes back to its stored snapshot",
                        tenure.zone
                    );
                }
                self.give_up(tenure, Notice::Ended);
            }
            Event::Roll(roll, surplus) => self.follow_roll(roll, surplus),
            Event::Located { sought, found } => {
                for player in &sought {
                    self.sought.remove(player);
                    self.found.remove(player);
                }
                let found = found.into_iter();
                self.found
                    .extend(found.map(|(player, place)| (player, (place, Instant::now()))));
            }
            Event::Left => self.has_left = true,
        }
    }

    fn install(&mut self, tenure: Tenure, mut zone: RunningZone) {
        zone.safe_at = Instant::now();
        if self.is_stopping {
            pack(&mut zone);
        }
        if let Some(held) = self.holding(&tenure) {
            tracing::info!(
                "running zone `{}` with {} agents",
                tenure.zone,
                zone.stats.agents
            );
            held.zone = Some(zone);
            let _ = self.keeper.send(Notice::Running(tenure));
        }
    }

    fn note_stored(&mut self, tenure: Tenure, bytes: u64, began: Instant) {
        let Some(held) = self.holding(&tenure) else {
            return;
        };
        held.renewed_at = held.renewed_at.max(began);
        let Some(zone) = &mut held.zone else {
            return;
        };
        let revision = zone.note_stored(bytes);
        if zone.phase == Phase::Packed {
            tracing::info!("released zone `{}`", tenure.zone);
            self.give_up(tenure, Notice::Ended);
        } else {
            let _ = self.keeper.send(Notice::Stored(tenure, revision));
        }
    }

    fn follow_roll(&mut self, roll: Roll, surplus: Option<ZoneName>) {
        self.follow_charter(roll.charter);
        self.delete_players(&roll.deleted);
        let mut later = roll.servers.iter().filter(|server| server.id > self.id);
        if let Some(clash) = later.find_map(|server| self.member.clash(server)) {
            self.expel(clash);
        }
        self.servers = Some(
            roll.servers
                .into_iter()
                .map(|server| server.address)
                .collect(),
        );
        self.all_zones
            .extend(roll.zones.into_iter().map(|zone| zone.name));
        self.found
            .retain(|_, (_, at)| at.elapsed() < Duration::from_secs(1));
        // A zone's weight is known from its first snapshot on.
        let is_calm = self.is_ready()
            && self.zones().count() == self.holdings.len()
            && self.zones().all(|zone| zone.phase == Phase::Running);
        if let Some(zone) = surplus
            .filter(|_| is_calm)
            .and_then(|name| self.zone(&name))
        {
            pack(zone);
        }
    }
}
