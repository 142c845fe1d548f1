//! The siege, which has no peer.

use super::{Crowd, measure};
use crate::{Cli, Result, table::Table};
use throng_scenes::every_core;

pub fn siege(cli: &Cli) -> Result<Table> {
    let columns = [
        "besiegers",
        "ticks",
        "ms per tick",
        "p99",
        "worst",
        "peak MB",
        "breaches",
        "deaths",
    ];
    let mut table = Table::new(format!("The siege with {} threads", every_core()), &columns);
    for (agents, ticks) in [(250_000, 2_000), (1_000_000, 500)] {
        let [own] = measure(cli, agents, [(Crowd::Siege(ticks), every_core())])?;
        let (ticks, megabytes) = (ticks as f64, own.peak_bytes.unwrap_or(f64::NAN) / 1e6);
        let [breaches, deaths] = own.rates.map(|rate| (rate * agents as f64 * ticks).round());
        let [mean, p99, worst] = [own.mean_ms, own.p99_ms, own.worst_ms];
        table.row(
            agents,
            &[ticks, mean, p99, worst, megabytes, breaches, deaths],
        );
    }
    Ok(table)
}
