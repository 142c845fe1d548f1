//! Finding players, and what an operator has decided about them.

use super::Node;
use crate::{
    Sanctions,
    keeper::Notice,
    ledger::{Charter, Location},
};
use bevy_ecs::prelude::*;
use bevy_throng::zone::ZoneName;
use std::sync::Arc;

/// In bytes. An index of PostgreSQL's takes little more than twice that.
const LONGEST_NAME: usize = 1024;

/// Where a player is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Whereabouts {
    /// In this zone of this node, as this entity of its world.
    Here(ZoneName, Entity),
    /// On the node of this address.
    On(String),
    /// In this zone, which stands still or which no node runs. Ask again.
    Away(ZoneName),
    /// It cannot play, for this reason: it is banned or being deleted, or storage cannot hold it.
    Refused(String),
    /// It is on its way, its zone is, or the storage has yet to answer. Ask again.
    Unknown,
}

impl Node {
    /// Finds a player's agent. It has one [spawned](crate::Game::spawn_player) if the cluster has none,
    /// and brings back one that has been [set aside](crate::RunningZone::set_aside).
    pub fn find_player(&mut self, player: &str) -> Whereabouts {
        if player.len() > LONGEST_NAME || player.contains(char::is_control) {
            let rule = "a name must have 1,024 bytes at most, and no control character";
            return Whereabouts::Refused(rule.into());
        } else if let Some(reason) = self.charter.sanctions.bans.get(player) {
            return Whereabouts::Refused(reason.clone());
        }
        let mut standing = None;
        for (name, held) in &mut self.holdings {
            let Some(agent) = held.zone.as_ref().and_then(|zone| zone.resident(player)) else {
                continue;
            };
            match held.running(self.lease) {
                Some(_) => return Whereabouts::Here(name.clone(), agent),
                None => standing = Some(name.clone()),
            }
        }
        match self.found.remove(player) {
            Some((Location::On(_, address), _)) => return Whereabouts::On(address),
            Some((Location::Refused(cause), _)) => return Whereabouts::Refused(cause),
            Some((Location::Away(zone), at)) => {
                standing = Some(zone.clone());
                self.found.insert(player.into(), (Location::Away(zone), at));
            }
            None => {}
        }
        if self.sought.insert(player.into()) {
            let first = self.game.first_zone(player);
            let first = first.filter(|zone| self.all_zones.contains(zone));
            let first = first.unwrap_or(self.first_zone.clone());
            let _ = self.keeper.send(Notice::Locate(player.into(), first));
        }
        standing.map_or(Whereabouts::Unknown, Whereabouts::Away)
    }

    /// The bans and revocations, on the first call and whenever they have changed.
    pub fn take_sanctions(&mut self) -> Option<Sanctions> {
        std::mem::take(&mut self.has_new_sanctions).then(|| self.charter.sanctions.clone())
    }

    /// The players who have been kicked or deleted since the last call, each with the reason. Whichever
    /// node has such a player's session should end it.
    pub fn take_kicks(&mut self) -> Vec<(String, String)> {
        std::mem::take(&mut self.kicks).into_iter().collect()
    }

    pub(super) fn follow_charter(&mut self, charter: Arc<Charter>) {
        if Arc::ptr_eq(&charter, &self.charter) {
            return;
        }
        self.has_new_sanctions |= charter.sanctions != self.charter.sanctions;
        for (player, kick) in &charter.kicks {
            if self.charter.kicks.get(player) != Some(kick) {
                self.kicks.insert(player.clone(), kick.reason.clone());
            }
        }
        if let Err(cause) = self.member.check_key(&charter) {
            self.expel(cause);
        }
        self.charter = charter;
    }

    pub(super) fn delete_players(&mut self, players: &[String]) {
        for player in players {
            let mut zones = self.zones();
            let found = zones.find_map(|zone| Some((zone.resident(player)?, zone)));
            if let Some((agent, zone)) = found {
                zone.delete(agent);
                drop(zones);
                self.kicks
                    .insert(player.clone(), "the player has been deleted".into());
            }
        }
    }
}
