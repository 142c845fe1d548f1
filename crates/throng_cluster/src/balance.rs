//! Who should run which zone. Every server works this out from the same rows, so they mostly agree; when
//! they do not, the epoch decides.

use crate::ledger::{Roll, ServerId, ZoneRow};
use std::{cmp::Reverse, collections::BTreeMap};

/// An empty zone costs about as much as so many agents.
pub(crate) const OVERHEAD: u64 = 1_000;

fn weight(zone: &ZoneRow) -> u64 {
    zone.agents + OVERHEAD
}

/// Of the servers that want zones.
fn loads(roll: &Roll) -> BTreeMap<ServerId, u64> {
    let willing = roll.servers.iter().filter(|server| server.wants_zones);
    let mut loads: BTreeMap<_, _> = willing.map(|server| (server.id, 0)).collect();
    for zone in roll.zones.iter().filter(|zone| zone.idle_for.is_none()) {
        if let Some(load) = zone.owner.and_then(|owner| loads.get_mut(&owner)) {
            *load += weight(zone);
        }
    }
    loads
}

/// Each sound zone that nobody runs, heaviest first, with the server that then has least to do.
pub(crate) fn heirs(roll: &Roll) -> impl Iterator<Item = (&ZoneRow, Option<ServerId>)> {
    let mut orphans: Vec<_> = roll
        .zones
        .iter()
        .filter(|zone| zone.idle_for.is_some() && !zone.is_faulty)
        .collect();
    orphans.sort_by_key(|zone| Reverse(weight(zone)));
    let mut loads = loads(roll);
    orphans.into_iter().map(move |zone| {
        let lightest = loads.iter_mut().min_by_key(|(_, load)| **load);
        let heir = lightest.map(|(&heir, load)| {
            *load += weight(zone);
            heir
        });
        (zone, heir)
    })
}

/// The zone that the busiest server should give up, if that would clearly even out the load.
pub(crate) fn surplus(roll: &Roll, own: ServerId) -> Option<&ZoneRow> {
    let loads = loads(roll);
    let (&busiest, &most) = loads.iter().max_by_key(|&(_, load)| load)?;
    let gap = most - loads.values().min()?;
    let is_settled = heirs(roll).next().is_none();
    let zones = roll
        .zones
        .iter()
        .filter(|zone| is_settled && busiest == own && zone.owner == Some(own) && !zone.is_faulty);
    // With a margin, so that agents who come and go do not send a zone to and fro.
    let movable = zones.filter(|zone| weight(zone) + weight(zone) / 2 <= gap && gap >= most / 8);
    movable.min_by_key(|zone| weight(zone).abs_diff(gap / 2))
}
