//! Single routes on one thread. Each query is timed through to a route that can be walked.

#[cfg(feature = "northstar")]
pub mod northstar;
mod peers;
pub mod terrain;
mod weighted;

pub use weighted::weighted;

use crate::{Cli, Result, peer_map::PeerMap, table::Table};
use bevy_throng::{
    ThrongRng,
    nav::{
        Cell, Grid, MoveClass, Route, RouteQuery, Searcher, Terrain,
        formats::{MapReader, read_scenario},
    },
};
use std::{hint::black_box, time::Instant};

const LONG_MAPS: [&str; 8] = [
    "den520d",
    "brc202d",
    "Paris_1_512",
    "Boston_0_1024",
    "8room_000",
    "Aftershock",
    "random512-10-0",
    "maze512-32-0",
];
const SHORT_MAPS: [&str; 4] = ["den520d", "Paris_1_512", "Boston_0_1024", "8room_000"];

type Query = (Cell, Cell);

/// Microseconds per query: the best of up to five passes that fit in half a second.
fn time<T>(queries: &[Query], mut find: impl FnMut(Query) -> T) -> f64 {
    let (began, mut best) = (Instant::now(), f64::MAX);
    for _ in (0..5).take_while(|_| began.elapsed().as_millis() < 500) {
        let start = Instant::now();
        queries
            .iter()
            .for_each(|&query| drop(black_box(find(query))));
        best = best.min(start.elapsed().as_secs_f64() * 1e6 / queries.len() as f64);
    }
    best
}

fn ours(grid: &Grid, queries: &[Query]) -> f64 {
    let (mut searcher, mut route) = (Searcher::default(), Route::default());
    time(queries, |(from, to)| {
        let found = searcher.find(grid, &RouteQuery::new(from, to), &mut route);
        black_box(&route);
        found
    })
}

fn astar(map: &PeerMap, queries: &[Query]) -> f64 {
    time(queries, |(from, to)| {
        map.astar(map.index(from), map.index(to))
    })
}

/// A map, and evenly spaced rows of its scenario with their optimal lengths.
fn scenario(cli: &Cli, name: &str) -> Result<(Grid, Vec<Query>, Vec<f64>)> {
    let path = cli.map(name)?;
    let rows = read_scenario(path.with_extension("map.scen"))?;
    let rows = rows.iter().step_by((rows.len() / cli.rows.max(1)).max(1));
    let (queries, lengths) = rows.map(|row| ((row.from, row.to), row.length)).unzip();
    Ok((MapReader::default().read(path)?, queries, lengths))
}

/// Random routes within 10 cells.
fn wander_queries(map: &PeerMap) -> Vec<Query> {
    let mut rng = ThrongRng::new(1, 0);
    let draw = |_| {
        let from = map.random_open_cell(&mut rng);
        Some((map.cell(from), map.cell(map.wander_goal(from, &mut rng)?)))
    };
    (0..20_000).filter_map(draw).collect()
}

pub fn long(cli: &Cli) -> Result<Table> {
    let mut table = Table::new(
        "Long routes, µs per query",
        &[
            "map",
            "throng",
            "pathfinding",
            "÷ throng",
            "grid_pathfinding",
            "÷ throng",
            "bevy_northstar",
            "÷ throng",
            "northstar: % longer",
            "northstar: % not found",
        ],
    );
    let chosen: Vec<_> = cli.maps.iter().map(String::as_str).collect();
    for name in if chosen.is_empty() {
        &LONG_MAPS[..]
    } else {
        &chosen
    } {
        let (grid, queries, optimal) = scenario(cli, name)?;
        let astar = astar(&PeerMap::new(&grid), &queries);
        let own = ours(&grid, &queries);
        let jps = time(&queries, peers::grid_pathfinding(&grid));
        #[cfg(feature = "northstar")]
        let [hierarchical, longer, missed] = northstar::figures(&grid, &queries, &optimal);
        #[cfg(not(feature = "northstar"))]
        let ([hierarchical, longer, missed], _) = ([f64::NAN; 3], optimal);
        table.row(
            name,
            &[
                own,
                astar,
                astar / own,
                jps,
                jps / own,
                hierarchical,
                hierarchical / own,
                longer,
                missed,
            ],
        );
    }
    Ok(table.with_mean_ratios())
}

pub fn short(cli: &Cli) -> Result<Table> {
    let columns = [
        "map",
        "throng",
        "pathfinding",
        "÷ throng",
        "grid_pathfinding",
        "÷ throng",
    ];
    let mut table = Table::new("Routes within 10 cells, µs per query", &columns);
    for name in SHORT_MAPS {
        let grid = MapReader::default().read(cli.map(name)?)?;
        let map = PeerMap::new(&grid);
        let queries = wander_queries(&map);
        let (own, astar) = (ours(&grid, &queries), astar(&map, &queries));
        let jps = time(&queries, peers::grid_pathfinding(&grid));
        table.row(name, &[own, astar, astar / own, jps, jps / own]);
    }
    Ok(table.with_mean_ratios())
}

pub fn edits(cli: &Cli) -> Result<Table> {
    let (mut grid, queries, _) = scenario(cli, "Boston_0_1024")?;
    let start = Instant::now();
    grid.view(MoveClass::WALKER);
    let prepare = start.elapsed().as_secs_f64() * 1e6;
    let query = astar(&PeerMap::new(&grid), &queries);
    let (mut rng, mut edits) = (ThrongRng::new(1, 0), Vec::new());
    for _ in 0..10_000 {
        let cell = rng.cell_in(grid.size().area(0));
        let is_open = grid.is_open(MoveClass::WALKER, cell);
        let mut terrain = if is_open {
            Terrain::WALL
        } else {
            Terrain::GROUND
        };
        for _ in 0..2 {
            let start = Instant::now();
            terrain = grid.set_terrain(cell, terrain)?;
            edits.push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    edits.sort_by(f64::total_cmp);
    let mut table = Table::new(
        "Preparing and editing Boston_0_1024",
        &["work", "µs", "share of preparing"],
    );
    for (label, micros) in [
        ("preparing", prepare),
        ("one query of pathfinding", query),
        (
            "one-cell edit, mean",
            edits.iter().sum::<f64>() / edits.len() as f64,
        ),
        (
            "one-cell edit, 99th percentile",
            edits[edits.len() * 99 / 100],
        ),
        ("one-cell edit, slowest of 20,000", edits[edits.len() - 1]),
    ] {
        table.row(label, &[micros, micros / prepare]);
    }
    Ok(table)
}
