//! Maps of several chunks and of varied terrain, against the oracle.

use crate::{
    dice::{Dice, dice, roll},
    oracle,
    random_maps::{check_query, edit},
    seeded,
};
use proptest::prelude::*;
use std::collections::HashMap;
use throng_nav::*;

const WALKER: MoveClass = MoveClass::WALKER;

/// Noise, streets or a few specks, at costs that may be far apart.
fn varied_grid(dice: &mut Dice, most: (u16, u16)) -> Grid {
    let mut table = TerrainTable::default();
    let costs = dice.pick(&[[7, 30], [7, 30], [7, 11], [1, 255], [9, 15], [4, 16]]);
    for (terrain, cost) in [Terrain::ROAD, Terrain::MUD].into_iter().zip(costs) {
        table.set_cost(WALKER, terrain, Cost(cost));
    }
    table.set_directions(
        WALKER,
        dice.pick(&[Directions::Four, Directions::Eight, Directions::Eight]),
    );
    let [width, height, levels] =
        [most.0, most.1, 2].map(|most| u64::from(most - dice.below(most) / 2));
    let size = GridSize::new(width, height, dice.pick(&[1, levels])).unwrap();
    let (walls, specks) = (dice.pick(&[0, 0, 30, 300]), dice.pick(&[0, 1, 2, 300]));
    let gap = dice.pick(&[9, 31, 999, 999]);
    let paint = |Cell { x, y, .. }| match dice.below(1000) {
        drawn if drawn < walls => Terrain::WALL,
        drawn if drawn < walls + specks => dice.pick(&[Terrain::ROAD, Terrain::MUD]),
        _ if (x + 1) % gap == 0 || (y + 1) % gap == 0 => Terrain::ROAD,
        _ => Terrain::GROUND,
    };
    Grid::from_fn(size, paint).with_table(table)
}

/// Long thin walls and gaps in them, so that regions part and join across chunks.
fn build_or_clear(dice: &mut Dice, grid: &mut Grid) {
    let (at, other) = (dice.cell(grid.size()), dice.cell(grid.size()));
    let link = grid.links().next();
    let area = match dice.below(8) {
        0 => return drop(grid.link(at, other)),
        1 => return assert!(link.is_none_or(|(a, b)| grid.unlink(a, b))),
        2 => Area::around(link.map_or(at, |(end, _)| end), dice.below(2)),
        3 | 4 => Area::new(Cell { x: 0, ..at }, Cell { x: 999, ..at }),
        5 | 6 => Area::new(Cell { y: 0, ..at }, Cell { y: 999, ..at }),
        _ => Area::new(at, other),
    };
    let terrain = dice.pick(&[Terrain::WALL, Terrain::WALL, Terrain::GROUND]);
    let filled = grid.fill(area, terrain).unwrap();
    assert!(
        filled
            .cells()
            .all(|cell| grid.terrain(cell) == Some(terrain))
    );
}

/// The open cells, in groups that can reach each other.
fn plain_regions(grid: &Grid) -> Vec<Vec<Cell>> {
    let size = grid.size();
    let mut is_left: Vec<_> = size
        .cells()
        .map(|cell| grid.is_open(WALKER, cell))
        .collect();
    let mut take = |cell: &Cell| {
        size.index_of(*cell)
            .is_some_and(|at| std::mem::take(&mut is_left[at]))
    };
    let mut regions = Vec::new();
    for first in size.cells() {
        let (mut region, mut done) = (Vec::from_iter(Some(first).filter(&mut take)), 0);
        while let Some(&cell) = region.get(done) {
            let beside = [0, 2, 4, 6].map(|to| cell.toward(Direction::ALL[to], 1));
            let linked = grid.links_from(cell).iter().copied();
            region.extend(beside.into_iter().chain(linked).filter(&mut take));
            done += 1;
        }
        regions.extend((done > 0).then_some(region));
    }
    regions
}

fn check_regions(dice: &mut Dice, grid: &Grid) {
    let (view, regions) = (grid.view(WALKER).unwrap(), plain_regions(grid));
    assert_eq!(view.region_count(), regions.len());
    let mut known = HashMap::new();
    for cells in &regions {
        let region = view.region(cells[0]).unwrap();
        assert_eq!(known.insert(region, cells[0]), None);
        for &cell in cells {
            assert!(view.region(cell) == Some(region) && view.is_in(cell, region));
            assert_eq!(view.open_cost(cell), view.cost(cell));
        }
        let other = dice.cell(grid.size());
        assert_eq!(view.region(other).is_some(), view.is_open(other));
        assert_eq!(
            view.is_in(other, region),
            view.region(other) == Some(region)
        );
    }
    let from = dice.cell(grid.size());
    if let Some(cells) = regions.iter().find(|cells| cells.contains(&from)) {
        let goal = Cell::new(dice.below(250), dice.below(200)).on_level(dice.below(3));
        let apart = |cell: &&Cell| (cell.level.abs_diff(goal.level), cell.squared_distance(goal));
        let (query, mut route) = (
            RouteQuery::new(from, Goal::cell(goal).or_closest()),
            Route::default(),
        );
        Searcher::default().find(grid, &query, &mut route).unwrap();
        let end = route.spots(from).last().map_or(from, |end| end.cell);
        assert!(cells.contains(&end));
        assert_eq!(
            Some(apart(&&end)),
            cells.iter().map(|cell| apart(&cell)).min()
        );
    }
}

fn check_every_route(atlas: &Atlas, from: Spot) {
    let view = atlas.grid(from.map).unwrap().view(WALKER).unwrap();
    let (mut searcher, mut route) = (Searcher::default(), Route::default());
    for (to, least) in oracle::costs(atlas, WALKER, from, false) {
        let query = RouteQuery::new(from, to.cell);
        searcher.find(atlas, &query, &mut route).unwrap();
        let (mut at, mut paid) = (from, 0.0);
        for step in route.steps() {
            let next = step.destination(at);
            paid += step.length(at.cell) * f64::from(view.cost(next.cell).0) * 1e9;
            at = next;
        }
        assert!(at == to && route.is_walkable(atlas, WALKER, from));
        assert!(
            (paid as u64).abs_diff(least) <= least / 400_000,
            "{query:?}"
        );
    }
}

#[test]
fn a_road_just_beyond_even_ground_is_taken_when_it_pays() {
    for directions in [Directions::Four, Directions::Eight] {
        let mut table = TerrainTable::default();
        table.set_cost(WALKER, Terrain::ROAD, Cost(1));
        table.set_directions(WALKER, directions);
        let paint = |cell: Cell| match cell.x {
            64 => Terrain::ROAD,
            _ => Terrain::GROUND,
        };
        let grid = Grid::from_fn(GridSize::new(70, 100, 1).unwrap(), paint);
        let mut atlas = Atlas::default();
        atlas.insert(MapId(0), grid.with_table(table));
        for x in [0, 31, 32, 50] {
            check_every_route(&atlas, Cell::new(x, 5).into());
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn routes_over_varied_terrain_are_optimal(seed in dice()) {
        let mut dice = roll(seed);
        let mut atlas = Atlas::default();
        let (maps, most) = dice.pick(&[(1, (100, 70)), (1, (100, 70)), (2, (50, 40)), (9, (12, 12))]);
        for map in 0..maps {
            atlas.insert(MapId(map), varied_grid(&mut dice, most));
        }
        let mut searcher = Searcher::default();
        for _ in 0..8 {
            check_query(&mut dice, &atlas, WALKER, &mut searcher);
            (0..dice.below(maps * maps + 2)).for_each(|_| _ = edit(&mut dice, &mut atlas, true));
        }
    }

    #[test]
    fn every_route_from_one_start_is_optimal(seed in dice()) {
        let mut dice = roll(seed);
        let mut atlas = Atlas::default();
        atlas.insert(MapId(0), varied_grid(&mut dice, (60, 40)));
        (0..dice.below(4)).for_each(|_| _ = edit(&mut dice, &mut atlas, true));
        check_every_route(&atlas, dice.spot(&atlas));
    }

    #[test]
    fn regions_and_closest_cells_follow_walls_across_chunks(seed in dice()) {
        let mut dice = roll(seed);
        let mut grid = varied_grid(&mut dice, (200, 140));
        for _ in 0..8 {
            check_regions(&mut dice, &grid);
            (0..3).for_each(|_| build_or_clear(&mut dice, &mut grid));
        }
    }

    #[test]
    fn a_search_that_is_resumed_after_edits_ends(seed in dice()) {
        let mut dice = roll(seed);
        let mut atlas = Atlas::default();
        atlas.insert(MapId(0), varied_grid(&mut dice, (60, 40)));
        let (mut searcher, mut route) = (Searcher::default(), Route::default());
        for _ in 0..20 {
            let query = RouteQuery::new(dice.spot(&atlas), dice.spot(&atlas).cell);
            let mut poll = searcher.start(&atlas, &query, dice.below(300).into(), &mut route);
            while poll.is_pending() {
                match dice.below(20) {
                    0 => drop(atlas.insert(MapId(0), varied_grid(&mut dice, (60, 40)))),
                    _ => _ = edit(&mut dice, &mut atlas, true),
                }
                poll = searcher.resume(&atlas, 500, &mut route);
            }
            prop_assert!(matches!(poll, std::task::Poll::Ready(Ok(()))) || route.is_empty());
        }
    }
}

#[test]
fn a_route_too_dear_for_a_flood_to_count_is_found() {
    let mut table = TerrainTable::default();
    table.set_cost(WALKER, Terrain::MUD, Cost(255));
    table.set_cost(WALKER, Terrain::GROUND, Cost(254));
    let stripes = |cell: Cell| [Terrain::MUD, Terrain::GROUND][usize::from(cell.x % 2)];
    let grid = Grid::from_fn(GridSize::new(8000, 2, 1).unwrap(), stripes).with_table(table);
    let (query, mut route) = (
        RouteQuery::new(Cell::new(0, 0), Cell::new(7999, 0)),
        Route::default(),
    );
    Searcher::default().find(&grid, &query, &mut route).unwrap();
    assert_eq!(route.length(query.from), 7999.0);
}
