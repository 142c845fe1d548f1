//! Which zones a tick copies for their snapshots.

use super::{Node, NodeSettings};
use crate::ClusterError;
use std::cmp::Reverse;

/// Copies of so many ticks may wait for slow storage.
const MOST_TICKS_OF_COPIES: u64 = 4;

impl Node {
    pub(super) fn copy_due_zones(&mut self) {
        let NodeSettings {
            snapshot_period,
            copy_budget,
            ..
        } = self.settings;
        let zones = self
            .holdings
            .values_mut()
            .filter_map(|held| held.zone.as_mut());
        let (storing, others): (Vec<_>, Vec<_>) = zones.partition(|zone| zone.is_storing);
        let waiting: u64 = storing.iter().map(|zone| zone.stats.agents).sum();
        let due = others
            .into_iter()
            .filter_map(|zone| Some((zone.urgency(snapshot_period)?, zone)));
        let mut due: Vec<_> = due
            .filter(|_| waiting <= copy_budget.saturating_mul(MOST_TICKS_OF_COPIES))
            .collect();
        due.sort_by_key(|&(urgency, _)| Reverse(urgency));
        let (mut copied, mut failures) = (0, Vec::new());
        for (place, (_, zone)) in due.into_iter().enumerate() {
            copied += zone.stats.agents + crate::balance::OVERHEAD;
            if place > 0 && copied > copy_budget {
                break;
            }
            match zone.copy() {
                Ok(job) => _ = self.porter.send(job),
                Err(error) => {
                    failures.push(ClusterError::Zone(zone.name().clone(), error.to_string()))
                }
            }
        }
        failures.into_iter().for_each(|failure| self.fail(failure));
    }
}
