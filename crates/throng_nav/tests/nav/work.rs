//! Counted work follows what a query touches, and not the size of the world.

use throng_nav::*;

const WALKER: MoveClass = MoveClass::WALKER;

fn square(side: u16, terrain_at: impl FnMut(Cell) -> Terrain) -> Grid {
    Grid::from_fn(
        GridSize::new(side.into(), side.into(), 1).unwrap(),
        terrain_at,
    )
}

fn scattered(cell: Cell, one_in: u32) -> bool {
    let mixed = (u32::from(cell.x) << 16 | u32::from(cell.y)).wrapping_mul(0x9e37_79b9);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 8).is_multiple_of(one_in)
}

fn noisy(side: u16) -> Grid {
    square(side, |cell| {
        match (scattered(cell, 8), scattered(cell, 7)) {
            (true, _) => Terrain::ROAD,
            (_, true) => Terrain::MUD,
            _ => Terrain::GROUND,
        }
    })
}

fn stats(maps: &impl Maps, from: impl Into<Spot>, goal: impl Into<Goal>) -> SearchStats {
    let (mut searcher, query) = (Searcher::default(), RouteQuery::new(from, goal));
    searcher.find(maps, &query, &mut Route::default()).unwrap();
    searcher.stats()
}

fn blocks_of_houses() -> Grid {
    square(256, |cell| {
        match cell.x % 32 > 12 && (cell.y + cell.x / 32 * 11) % 32 > 12 {
            true => Terrain::WALL,
            false => Terrain::GROUND,
        }
    })
}

#[test]
fn a_road_elsewhere_costs_a_route_nothing() {
    let (plain, mut paved) = (blocks_of_houses(), blocks_of_houses());
    paved.set_terrain(Cell::new(0, 255), Terrain::ROAD).unwrap();
    assert_eq!(
        stats(&paved, Cell::new(130, 100), Cell::new(138, 110)).direct,
        1
    );
    let [on_plain, on_paved] =
        [&plain, &paved].map(|grid| stats(grid, Cell::new(130, 20), Cell::new(230, 60)));
    assert!(on_plain.expanded > 0);
    assert_eq!(on_paved.expanded, on_plain.expanded);
}

#[test]
fn four_directions_jump_over_open_ground() {
    let mut table = TerrainTable::default();
    table.set_directions(WALKER, Directions::Four);
    let grid = blocks_of_houses().with_table(table);
    let expanded = stats(&grid, Cell::new(0, 20), Cell::new(230, 200)).expanded;
    assert!((1..200).contains(&expanded), "{expanded}");
}

#[test]
fn a_search_over_noise_visits_a_tile_a_few_times_and_gives_its_memory_back() {
    let (grid, cells) = (noisy(2048), 2048 * 2048);
    let query = RouteQuery::new(Cell::new(0, 0), Cell::new(2047, 2047));
    let (mut searcher, mut route, mut peak) = (Searcher::default(), Route::default(), 0);
    let mut poll = searcher.start(&grid, &query, 0, &mut route);
    assert!(searcher.stats().work < 100 && searcher.memory() == 0);
    while poll.is_pending() {
        peak = peak.max(searcher.memory());
        poll = searcher.resume(&grid, 100_000, &mut route);
    }
    assert_eq!(
        route.spots(query.from).last(),
        Some(Cell::new(2047, 2047).into())
    );
    assert!(searcher.stats().expanded < 3 * cells as u64 / 49);
    assert!((cells..6 * cells).contains(&peak), "{peak}");
    assert!(searcher.memory() < cells / 4);
}

#[test]
fn the_shore_of_a_lake_is_found_without_looking_at_its_cells() {
    let middle = Cell::new(256, 256);
    let grid = square(512, |cell| {
        match cell.squared_distance(middle) < 200 * 200 {
            true => Terrain::WATER,
            false => Terrain::GROUND,
        }
    });
    let (mut searcher, from) = (Searcher::default(), Cell::new(0, 0));
    for goal in [
        Goal::cell(middle).or_closest(),
        Goal::cell(middle).within(150),
    ] {
        let (query, before) = (RouteQuery::new(from, goal), searcher.stats().work);
        assert!(
            searcher
                .start(&grid, &query, 0, &mut Route::default())
                .is_pending()
                || searcher.stats().direct > 0
        );
        assert!(searcher.stats().work - before < 1_000);
    }
}

fn spot(map: u16, x: u16, y: u16) -> Spot {
    let (map, cell) = (MapId(map), Cell::new(x, y));
    Spot { map, cell }
}

/// Zones of 8 × 8, and the first of 64 × 64, with portals both ways between the pairs.
fn zones(count: u16, pair: impl Fn(u16) -> [Spot; 2]) -> Atlas {
    let mut atlas = Atlas::default();
    for map in 0..count {
        let side = if map == 0 { 64 } else { 8 };
        atlas.insert(MapId(map), Grid::open(side, side).unwrap());
    }
    for [a, b] in (1..count).map(pair) {
        for (from, to) in [(a, b), (b, a)] {
            let grid = atlas.grid_mut(from.map).unwrap();
            grid.open_portal(from.cell, to).unwrap();
        }
    }
    atlas
}

#[test]
fn a_route_through_a_portal_leaves_far_zones_alone() {
    let chain = |map| [spot(map - 1, 7, 4), spot(map, 0, 4)];
    let hub = |map| [spot(0, map % 64, map / 64), spot(map, 0, 4)];
    for pair in [&chain as &dyn Fn(u16) -> [Spot; 2], &hub] {
        let goal = Goal::cell(Cell::new(3, 3)).on_map(MapId(5));
        let [few, many] = [10, 2_000].map(|count| zones(count, pair));
        let [among_few, among_many] =
            [&few, &many].map(|atlas| stats(atlas, spot(4, 3, 3), goal.clone()));
        assert!(
            among_many.work <= 3 * among_few.work,
            "{among_few:?} {among_many:?}"
        );
        let prepared = many
            .grids()
            .filter(|(_, grid)| grid.memory() > grid.terrains().len());
        assert!(prepared.count() < 30);
    }
}

#[test]
fn a_zone_with_no_way_in_is_refused_without_a_look_at_the_others() {
    let mut atlas = zones(2_000, |map| [spot(map - 1, 7, 4), spot(map, 0, 4)]);
    atlas.remove(MapId(1_998));
    let query = RouteQuery::new(
        spot(4, 3, 3),
        Goal::cell(Cell::new(3, 3)).on_map(MapId(1_999)),
    );
    let mut searcher = Searcher::default();
    let found = searcher.find(&atlas, &query, &mut Route::default());
    assert_eq!(found, Err(RouteError::Unreachable));
    assert!(searcher.stats().work < 100);
    assert_eq!(atlas.grid(MapId(1_997)).unwrap().portals().count(), 1);
}
