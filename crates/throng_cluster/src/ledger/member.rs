//! Who may join a world.

use super::{Charter, Result, ServerRow};
use crate::ClusterError;
use bevy_throng::{IdRange, zone::ZoneName};
use std::{collections::BTreeMap, time::Duration};

/// A server, as the others must agree with it.
#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) game: String,
    pub(crate) terms: BTreeMap<String, String>,
    pub(crate) zones: Vec<(ZoneName, IdRange)>,
    pub(crate) name: String,
    pub(crate) address: String,
    pub(crate) lease: Duration,
    pub(crate) keys: Vec<String>,
}

fn is_same_address(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|address| {
        let place = address
            .split_once("://")
            .map_or(address, |(_, place)| place);
        place.trim_end_matches('/')
    });
    one.eq_ignore_ascii_case(other)
}

impl Member {
    /// Refuses storage that is not this game's. `stored` has each zone's name and range.
    pub(super) fn check_game(&self, game: &str, stored: &[(&str, u16)]) -> Result<()> {
        if game != self.game {
            return Err(ClusterError::OtherGame {
                stored: game.into(),
                own: self.game.clone(),
            });
        }
        let mut names = BTreeMap::from_iter(stored.iter().map(|&(name, ids)| (ids, name)));
        let mut ranges = BTreeMap::from_iter(stored.iter().copied());
        for (zone, ids) in &self.zones {
            let (name, ids) = (zone.as_str(), ids.number());
            let cause = match (
                *names.entry(ids).or_insert(name),
                *ranges.entry(name).or_insert(ids),
            ) {
                (other, _) if other != name => {
                    format!("its range of ids, {ids}, is that of `{other}`")
                }
                (_, other) if other != ids => {
                    format!("it has the range of ids {other}, and not {ids}")
                }
                _ => continue,
            };
            return Err(ClusterError::Zone(zone.clone(), cause));
        }
        Ok(())
    }

    /// Refuses a charter that it does not fit, and adds what that leaves open. Terms bind once the
    /// world has begun, so that a start that failed can be tried with others.
    pub(super) fn sign(&self, charter: &Charter, has_begun: bool) -> Result<Charter> {
        self.check_key(charter)?;
        let mut signed = charter.clone();
        for (term, own) in &self.terms {
            match signed.terms.insert(term.clone(), own.clone()) {
                Some(stored) if has_begun && stored != *own => {
                    let (term, own) = (term.clone(), own.clone());
                    return Err(ClusterError::OtherTerms { term, stored, own });
                }
                _ => {}
            }
        }
        signed.key = signed.key.or_else(|| self.keys.first().cloned());
        Ok(signed)
    }

    pub(crate) fn check_key(&self, charter: &Charter) -> Result<()> {
        match &charter.key {
            Some(_) if self.keys.is_empty() => Err(ClusterError::NoKey),
            Some(key) if !self.keys.contains(key) => Err(ClusterError::OtherKey),
            _ => Ok(()),
        }
    }

    /// Why it cannot run beside that one.
    pub(crate) fn clash(&self, other: &ServerRow) -> Option<ClusterError> {
        let cause = if !self.address.is_empty() && is_same_address(&self.address, &other.address) {
            format!("advertises {} too: each needs its own", self.address)
        } else if other.lease.abs_diff(self.lease) >= Duration::from_millis(1) {
            let (theirs, own) = (other.lease, self.lease);
            format!("has a lease of {theirs:?}, and this one of {own:?}: all need the same")
        } else {
            return None;
        };
        Some(ClusterError::OtherServer(other.name.clone(), cause))
    }
}
