//! What holds for every server of a world. It is stored as JSON, so a new field needs only a default.

use super::{Result, ServerId};
use crate::ClusterError;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, time::SystemTime};

/// Whom the servers must keep out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sanctions {
    /// Each banned player, with the reason that it is given.
    pub bans: BTreeMap<String, String>,
    /// For each of these players, the tokens that were issued until then no longer count.
    pub revocations: BTreeMap<String, SystemTime>,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Charter {
    /// The game's [terms](crate::Game::terms).
    pub(crate) terms: BTreeMap<String, String>,
    /// The fingerprint of the key that every server must accept.
    pub(crate) key: Option<String>,
    /// The fingerprints that each server accepted when it joined.
    pub(crate) server_keys: BTreeMap<ServerId, Vec<String>>,
    pub(crate) sanctions: Sanctions,
    /// A server carries out each that was not there when it last looked.
    pub(crate) kicks: BTreeMap<String, Kick>,
}

impl Charter {
    /// Returns the names of the running servers that stop for it, and refuses unless they may.
    pub(super) fn set_key(
        &mut self,
        key: Option<&str>,
        running: impl IntoIterator<Item = (ServerId, String)>,
        may_stop: bool,
    ) -> Result<Vec<String>> {
        let accepts = |server: &ServerId| {
            let mut keys = self.server_keys.get(server).into_iter().flatten();
            key.is_none_or(|key| self.key.as_deref() == Some(key) || keys.any(|own| own == key))
        };
        let stopping = running.into_iter().filter(|(server, _)| !accepts(server));
        let stopping = Vec::from_iter(stopping.map(|(_, name)| name));
        if !may_stop && !stopping.is_empty() {
            return Err(ClusterError::KeyNotAccepted(stopping));
        }
        self.key = key.map(Into::into);
        Ok(stopping)
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kick {
    pub(crate) at: SystemTime,
    pub(crate) reason: String,
}
