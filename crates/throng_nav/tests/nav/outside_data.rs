//! Files and optimal lengths that others published.

use std::path::PathBuf;
use throng_maps::*;
use throng_nav::*;

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("THRONG_DATA").expect("THRONG_DATA")).join(path)
}

fn assert_length(searcher: &mut Searcher, grid: &Grid, from: Cell, to: Cell, published: f64) {
    let mut route = Route::default();
    searcher
        .find(grid, &RouteQuery::new(from, to), &mut route)
        .unwrap();
    assert!(route.is_walkable(grid, MoveClass::WALKER, from.into()));
    assert_eq!(route.spots(from).last().map_or(from, |end| end.cell), to);
    let length = route.length(from);
    let tolerance = f64::max(0.0051, 5e-6 * published);
    assert!(
        (length - published).abs() <= tolerance,
        "{from} to {to}: {length}, not {published}"
    );
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn every_scenario_row_has_the_published_length() {
    let files = std::fs::read_dir(data("maps"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let scenarios: Vec<_> = files
        .filter(|path| path.extension().unwrap() == "scen")
        .collect();
    assert_eq!(scenarios.len(), 12);
    let mut searcher = Searcher::default();
    for scenario in scenarios {
        let grid = MapReader::default()
            .read(scenario.with_extension(""))
            .unwrap();
        for row in read_scenario(&scenario).unwrap() {
            assert_length(&mut searcher, &grid, row.from, row.to, row.length);
        }
    }
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn every_query_between_edits_has_the_published_length() {
    let read = |name| std::fs::read_to_string(data(name)).unwrap();
    let patches = read("edits/dao_arena2.patch");
    let patches = patches.split("\npatch ").skip(1);
    let patches: Vec<Vec<_>> = patches
        .map(|patch| patch.lines().skip(4).collect())
        .collect();
    let mut grid = Grid::open(281, 209).unwrap();
    let (mut searcher, mut queries) = (Searcher::default(), 0);
    for line in read("edits/dao_arena2.scen").lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        let cell =
            |at: usize| Cell::new(words[at].parse().unwrap(), words[at + 1].parse().unwrap());
        if line.starts_with("Q ") {
            assert_length(
                &mut searcher,
                &grid,
                cell(2),
                cell(4),
                words[6].parse().unwrap(),
            );
            queries += 1;
        } else if line.starts_with("P ") {
            for (dy, row) in (0..).zip(&patches[words[2].parse::<usize>().unwrap()]) {
                for (dx, letter) in (0..).zip(row.chars()) {
                    let terrain = if letter == '.' {
                        Terrain::GROUND
                    } else {
                        Terrain::WALL
                    };
                    grid.set_terrain(cell(3).offset(dx, dy).unwrap(), terrain)
                        .unwrap();
                }
            }
        }
    }
    assert_eq!(queries, 2000);
}
