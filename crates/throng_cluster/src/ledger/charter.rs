//! What holds for every server of a world. It is stored as JSON, so a new field needs only a default.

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
    pub(crate) sanctions: Sanctions,
    /// A server carries out each that was not there when it last looked.
    pub(crate) kicks: BTreeMap<String, Kick>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kick {
    pub(crate) at: SystemTime,
    pub(crate) reason: String,
}
