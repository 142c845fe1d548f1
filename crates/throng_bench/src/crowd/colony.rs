//! The colony, beside the wander peer.

use super::{
    Crowd, Job, measure,
    ours::{Ours, scene},
};
use crate::{Cli, Result, table::Table};
use throng_scenes::{Rules, every_core};

/// By then the first crops are ripe, and raids are under way.
const TICKS_UNTIL_SETTLED: u32 = 1_000;

pub(super) fn start(job: &Job, ticks_before: u32) -> Result<Ours> {
    let mut colony = scene(job, Rules::Colony, ["jobs_done", "hauls"])?;
    (0..ticks_before).for_each(|_| colony.0.update());
    Ok(colony)
}

pub fn colony(cli: &Cli) -> Result<Table> {
    let (all, columns) = (
        every_core(),
        [
            "colonists",
            "ms per tick",
            "p99",
            "share of the peer's tick",
            "% walking",
            "jobs and hauls per tick",
            "MB",
        ],
    );
    let mut table = Table::new(
        format!("The colony with {all} threads, beside the wander peer at the same size"),
        &columns,
    );
    for agents in [10_000, 100_000] {
        let crowds = [
            Crowd::Peer,
            Crowd::Colony(0),
            Crowd::Colony(TICKS_UNTIL_SETTLED),
        ];
        let [peer, early, late] = measure(cli, agents, crowds.map(|crowd| (crowd, all)))?;
        for (when, own) in [("at the start", early), ("after 1,000 ticks", late)] {
            let (walking, done) = (
                own.walking.unwrap_or(f64::NAN),
                (own.rates[0] + own.rates[1]) * agents as f64,
            );
            let megabytes = own.peak_bytes.unwrap_or(f64::NAN) / 1e6;
            table.row(
                format!("{agents} {when}"),
                &[
                    own.mean_ms,
                    own.p99_ms,
                    own.mean_ms / peer.mean_ms,
                    100.0 * walking,
                    done,
                    megabytes,
                ],
            );
        }
    }
    Ok(table)
}
