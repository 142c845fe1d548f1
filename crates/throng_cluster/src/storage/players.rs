//! The players of a world, and who is let in.

use super::Storage;
use crate::{
    ClusterError,
    ledger::{Kick, Result, Sanctions},
};
use bevy_throng::zone::ZoneName;
use serde::Serialize;
use std::time::{Duration, SystemTime};

/// No server that is alive is so far behind.
const KICK_LIFE: Duration = Duration::from_secs(3600);

/// A player, as storage has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlayerEntry {
    /// Its name.
    pub name: String,
    /// The zone that has it, to which it is on its way, or to which it will come back.
    pub zone: ZoneName,
    /// Whether it waits in storage, and is in no zone.
    pub is_absent: bool,
}

impl Storage {
    /// Every player, in order of name.
    pub fn players(&self) -> Result<Vec<PlayerEntry>> {
        let players = self.office().players()?.into_iter();
        let kept = players.filter(|(_, player)| !player.is_deleted);
        let entries = kept.map(|(name, player)| PlayerEntry {
            name,
            zone: player.zone,
            is_absent: player.party.is_some(),
        });
        Ok(entries.collect())
    }

    /// The bans and revocations.
    pub fn sanctions(&self) -> Result<Sanctions> {
        Ok(self.office().charter()?.1.sanctions)
    }

    /// Changes them. Each node [hands them on](crate::Node::take_sanctions).
    pub fn change_sanctions(&self, change: impl Fn(&mut Sanctions)) -> Result<()> {
        self.office()
            .amend(&|charter| change(&mut charter.sanctions))
    }

    /// Asks every node to [end this player's session](crate::Node::take_kicks). It may come back.
    pub fn kick(&self, player: &str, reason: &str) -> Result<()> {
        if !self.office().players()?.contains_key(player) {
            return Err(ClusterError::NoPlayer(player.into()));
        }
        self.office().amend(&|charter| {
            let is_recent = |kick: &Kick| kick.at.elapsed().unwrap_or_default() < KICK_LIFE;
            charter.kicks.retain(|_, kick| is_recent(kick));
            let (at, reason) = (SystemTime::now(), reason.into());
            charter.kicks.insert(player.into(), Kick { at, reason });
        })
    }

    /// Deletes a player with its party, at once if it is absent, and otherwise as soon as its zone runs.
    /// The name is then a new player's.
    pub fn delete_player(&self, player: &str) -> Result<()> {
        self.office().delete_player(player)
    }

    /// Names the one of their [keys](crate::NodeSettings::keys) that all nodes must have. It is refused
    /// while a node runs that lacks it. With `None`, the next node that starts decides.
    pub fn set_key(&self, fingerprint: Option<&str>) -> Result<()> {
        self.office().set_key(fingerprint, false).map(drop)
    }

    /// The same for a key that must replace one that has leaked. The nodes that lack it stop, and their
    /// names are returned.
    pub fn force_key(&self, fingerprint: &str) -> Result<Vec<String>> {
        self.office().set_key(Some(fingerprint), true)
    }
}
