//! Routes over roads and mud, and in four directions.

use super::{Query, ours, scenario, terrain::Style, time, wander_queries};
use crate::{Cli, Result, peer_map::PeerMap, table::Table};
use bevy_throng::nav::{Directions, Grid, MoveClass, Route, RouteQuery, RouteStep, Searcher};

const MAPS: [&str; 3] = ["den520d", "brc202d", "Boston_0_1024"];
const STYLES: [Style; 4] = [Style::Plain, Style::OneRoad, Style::Roads, Style::Noisy];

pub fn weighted(cli: &Cli) -> Result<Vec<Table>> {
    let columns = [
        "map",
        "throng",
        "pathfinding",
        "÷ throng",
        "throng, 4 directions",
        "pathfinding",
        "÷ throng",
    ];
    let mut long = Table::new("Long routes over terrain, µs per query", &columns);
    let columns = ["map", "throng", "share of plain", "pathfinding", "÷ throng"];
    let mut short = Table::new(
        "Routes within 10 cells over terrain, µs per query",
        &columns,
    );
    for name in MAPS {
        let (plain, far, _) = scenario(cli, name)?;
        let (near, mut on_plain) = (wander_queries(&PeerMap::new(&plain)), None);
        for style in STYLES {
            let (grid, label) = (style.paint(&plain), format!("{name}, {}", style.name()));
            let mut table = grid.table().clone();
            table.set_directions(MoveClass::WALKER, Directions::Four);
            let four = grid.clone().with_table(table);
            long.row(&label, &[race(&grid, &far)?, race(&four, &far)?].concat());
            let [own, astar, ratio] = race(&grid, &near)?;
            let share = own / *on_plain.get_or_insert(own);
            short.row(&label, &[own, share, astar, ratio]);
        }
    }
    Ok(vec![long, short])
}

/// Our time, the peer's and their ratio. A route that costs other than the peer's fails the run.
fn race(grid: &Grid, queries: &[Query]) -> Result<[f64; 3]> {
    let (map, mut searcher, mut route) =
        (PeerMap::new(grid), Searcher::default(), Route::default());
    let cheapest = |(from, to)| map.weighted_astar(map.index(from), map.index(to));
    for &(from, to) in queries {
        searcher.find(grid, &RouteQuery::new(from, to), &mut route)?;
        let price = |(step, to): (RouteStep, _)| match step {
            RouteStep::Walk(direction) => map.price(direction, map.index(to)),
            _ => unreachable!("these maps have no link or portal"),
        };
        let entered = route.spots(from).map(|spot| spot.cell);
        let paid: u32 = route.steps().zip(entered).map(price).sum();
        if cheapest((from, to)).is_none_or(|(_, least)| least != paid) {
            return Err(format!("the route from {from} to {to} is not the cheapest").into());
        }
    }
    let (own, astar) = (ours(grid, queries), time(queries, cheapest));
    Ok([own, astar, astar / own])
}
