//! The maps and events of a real game, each beside a quiet twin.

mod crowds;
mod edits;
mod game;
mod jobs;
mod waits;

use crate::{Cli, Result, table::Table};
use game::Ticks;

/// An event's ticks and those of its twin, and a count that its name explains.
struct Twins {
    quiet: Ticks,
    eventful: Ticks,
    count: f64,
}

impl Twins {
    fn new(quiet: Ticks, eventful: Ticks) -> Self {
        let count = eventful.routes as f64 - quiet.routes as f64;
        Self {
            quiet,
            eventful,
            count,
        }
    }
}

/// Gets by how much to multiply the usual size.
type Case<T> = fn(&Cli, u32) -> Result<Vec<(String, T)>>;

const TIMED: &[(&str, Case<Twins>)] = &[
    ("scattered", edits::scattered),
    ("builder", edits::builder),
    ("gate", edits::gate),
    ("danger", edits::danger),
    ("clearing", edits::clearing),
    ("elsewhere", edits::elsewhere),
    ("large-map", edits::large_map),
    ("zones", crowds::many_zones),
    ("lake", crowds::lake),
    ("assist", crowds::assist),
    ("followers", crowds::followers),
    ("orders", crowds::orders_to_all),
    ("out-of-reach", jobs::out_of_reach),
    ("jobs", jobs::flood_of_jobs),
];

const COUNTED: &[(&str, Case<[f64; 2]>)] = &[
    ("queue", waits::behind_far_orders),
    ("held", waits::held_button),
];

pub fn cliffs(cli: &Cli) -> Result<Vec<Table>> {
    let is_wanted = |name: &str| cli.cases.is_empty() || cli.cases.iter().any(|case| case == name);
    let names: Vec<_> = TIMED
        .iter()
        .map(|case| case.0)
        .chain(COUNTED.iter().map(|case| case.0))
        .collect();
    if let Some(unknown) = cli
        .cases
        .iter()
        .find(|case| !names.contains(&case.as_str()))
    {
        return Err(format!("`{unknown}` is no case: name {}", names.join(", ")).into());
    }
    let mut times = Table::new(
        "Events beside their quiet twins, ms per tick",
        &[
            "event",
            "worst",
            "twin's worst",
            "worst ÷ twin's",
            "mean",
            "twin's mean",
            "mean ÷ twin's",
            "further routes",
        ],
    );
    let mut counts = Table::new("Waits and progress", &["figure", "with the event", "twin"]);
    for &size in &cli.sizes {
        for (_, case) in TIMED.iter().filter(|case| is_wanted(case.0)) {
            for (
                name,
                Twins {
                    quiet,
                    eventful,
                    count,
                },
            ) in case(cli, size)?
            {
                let (worst, mean) = ([eventful.worst, quiet.worst], [eventful.mean, quiet.mean]);
                let [worst_ratio, mean_ratio] = [worst, mean].map(|[own, twins]| own / twins);
                times.row(
                    name,
                    &[
                        worst[0],
                        worst[1],
                        worst_ratio,
                        mean[0],
                        mean[1],
                        mean_ratio,
                        count,
                    ],
                );
            }
        }
        for (_, case) in COUNTED.iter().filter(|case| is_wanted(case.0)) {
            case(cli, size)?
                .iter()
                .for_each(|(name, pair)| counts.row(name, pair));
        }
    }
    Ok(vec![times, counts])
}
