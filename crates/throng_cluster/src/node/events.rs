//! What a node does with the storage's answers.

use super::{Holding, Node, pack};
use crate::{
    RunningZone,
    keeper::Notice,
    ledger::{Result, Roll, Tenure},
    porter::Job,
    zone::Phase,
};
use bevy_ecs::prelude::World;
use bevy_throng::zone::ZoneName;
use std::time::{Duration, Instant};

/// What the two threads tell the node.
pub(crate) enum Event {
    /// With the moment from which its lease counts.
    Claimed(Tenure, Instant),
    Renewed(Tenure, Instant),
    Loaded(Tenure, Result<Box<World>>),
    Parcel(Tenure, i64, Vec<u8>),
    /// With the snapshot's bytes.
    Stored(Tenure, u64),
    Fenced(Tenure),
    /// With the zone that this node should give up.
    Roll(Roll, Option<ZoneName>),
    Located {
        sought: Vec<String>,
        elsewhere: Vec<(String, String)>,
    },
    Left,
}

impl Node {
    fn holding(&mut self, tenure: &Tenure) -> Option<&mut Holding> {
        self.holdings
            .get_mut(&tenure.zone)
            .filter(|held| held.epoch == tenure.epoch)
    }

    fn give_up(&mut self, tenure: Tenure, notice: fn(Tenure) -> Notice) {
        if self.holding(&tenure).is_some()
            && let Some(zone) = self
                .holdings
                .remove(&tenure.zone)
                .and_then(|held| held.zone)
        {
            let _ = self.porter.send(Job::Discard(Box::new(zone.world)));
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
                .for_each(|held| held.renewed_at = at),
            Event::Loaded(tenure, Ok(world)) => self.install(tenure, *world),
            Event::Loaded(tenure, Err(failure)) => {
                self.fail(failure);
                self.give_up(tenure, Notice::Unloadable);
            }
            Event::Parcel(tenure, id, parcel) => {
                if let Some(zone) = self.holding(&tenure).and_then(|held| held.zone.as_mut()) {
                    zone.inbox.push_back((id, parcel));
                }
            }
            Event::Stored(tenure, bytes) => self.note_stored(tenure, bytes),
            Event::Fenced(tenure) => {
                if self.holding(&tenure).is_some_and(|held| {
                    held.zone
                        .as_ref()
                        .is_none_or(|zone| zone.phase != Phase::Packed)
                }) {
                    tracing::warn!("another server has taken zone `{}`", tenure.zone);
                }
                self.give_up(tenure, Notice::Ended);
            }
            Event::Roll(roll, surplus) => self.follow_roll(roll, surplus),
            Event::Located { sought, elsewhere } => {
                sought
                    .iter()
                    .for_each(|player| _ = self.sought.remove(player));
                self.found.extend(
                    elsewhere
                        .into_iter()
                        .map(|(player, address)| (player, (address, Instant::now()))),
                );
            }
            Event::Left => self.has_left = true,
        }
    }

    fn install(&mut self, tenure: Tenure, world: World) {
        let mut zone = RunningZone::new(tenure.clone(), world);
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

    fn note_stored(&mut self, tenure: Tenure, bytes: u64) {
        let Some(zone) = self.holding(&tenure).and_then(|held| held.zone.as_mut()) else {
            return;
        };
        (zone.is_storing, zone.stats.stored_at) = (false, Some(Instant::now()));
        zone.stats.snapshots += 1;
        zone.stats.snapshot_bytes += bytes;
        if zone.phase == Phase::Packed {
            tracing::info!("released zone `{}`", tenure.zone);
            self.give_up(tenure, Notice::Ended);
        }
    }

    fn follow_roll(&mut self, roll: Roll, surplus: Option<ZoneName>) {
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
