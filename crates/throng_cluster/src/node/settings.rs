//! How a node takes part.

use crate::{
    ClusterError, Game,
    ledger::{Member, Result},
};
use std::time::Duration;

/// How a node takes part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeSettings {
    /// For people to tell it from the others; "server".
    pub name: String,
    /// Where its clients reach it, which other nodes tell theirs. No two have the same, unless it is empty.
    pub address: String,
    /// Fingerprints of the keys whose tokens it admits, and never the keys themselves; none. The first
    /// node that has any gives the world its first, and from then on every node must have that one.
    pub keys: Vec<String>,
    /// How long its zones stay its own without a word; 5 seconds. All running nodes have the same.
    pub lease: Duration,
    /// How often a zone is stored that nobody leaves; 10 seconds.
    pub snapshot_period: Duration,
    /// How many agents a tick copies for snapshots, though always a whole zone; 32,768.
    pub copy_budget: u64,
}

impl Default for NodeSettings {
    fn default() -> Self {
        Self {
            name: "server".into(),
            address: String::new(),
            keys: Vec::new(),
            lease: Duration::from_secs(5),
            snapshot_period: Duration::from_secs(10),
            copy_budget: 32_768,
        }
    }
}

impl NodeSettings {
    /// The most play that a zone can lose: its period of snapshots, and a lease in which to store one.
    /// A zone that has run so long beyond its stored snapshot stands still until the next is stored, and
    /// lets its lease run out, so that a node that can store it takes over.
    pub fn most_loss(&self) -> Duration {
        self.snapshot_period.saturating_add(self.lease)
    }

    pub(super) fn member(&self, game: &impl Game) -> Result<Member> {
        let zones = game.zones();
        let leases = Duration::from_millis(250)..=Duration::from_secs(3600);
        let refusal = if zones.is_empty() {
            "the game has no zone"
        } else if !leases.contains(&self.lease) {
            "a lease must last from a quarter of a second to an hour"
        } else if self.name.contains(char::is_control) || self.address.contains(char::is_control) {
            "a server's name and address must have no control character"
        } else {
            return Ok(Member {
                game: game.name(),
                terms: game.terms(),
                zones,
                name: self.name.clone(),
                address: self.address.clone(),
                lease: self.lease,
                keys: self.keys.clone(),
            });
        };
        Err(ClusterError::Setting(refusal.into()))
    }
}
