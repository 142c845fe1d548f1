//! Which zones a tick copies for their snapshots, and which must wait for theirs.

use super::{Node, NodeSettings};
use crate::{ClusterError, keeper::Notice};
use std::cmp::Reverse;

/// Copies of so many ticks may wait for slow storage.
const MOST_TICKS_OF_COPIES: u64 = 4;

impl Node {
    pub(super) fn note_overdue_zones(&mut self) {
        let most_loss = self.settings.most_loss();
        for zone in self.holdings.values_mut().flat_map(|held| &mut held.zone) {
            let is_overdue = zone.safe_at.elapsed() >= most_loss;
            let name = zone.name();
            match (zone.is_overdue, is_overdue) {
                (false, true) => {
                    tracing::error!(
                        "zone `{name}` has not been stored for {most_loss:?}, and stands still"
                    );
                }
                (true, false) => tracing::warn!("zone `{name}` has been stored, and goes on"),
                _ => {}
            }
            zone.is_overdue = is_overdue;
            // What the game cannot save here it could not elsewhere, so that would only lose the ticks.
            let yields = is_overdue && !zone.is_unsavable;
            if std::mem::replace(&mut zone.yields_lease, yields) != yields {
                let _ = self
                    .keeper
                    .send(Notice::Overdue(zone.tenure.clone(), yields));
            }
        }
    }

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
                Ok(cargo) => {
                    zone.is_unsavable = false;
                    let _ = self.porter.send(cargo);
                }
                Err(_) if zone.is_unsavable => {}
                Err(error) => {
                    failures.push(ClusterError::Zone(zone.name().clone(), error.to_string()));
                    zone.is_unsavable = true;
                }
            }
        }
        failures.into_iter().for_each(|failure| self.fail(failure));
    }
}
