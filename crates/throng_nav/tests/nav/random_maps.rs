//! Routes and regions against the oracle, on random maps that are edited between queries.

use crate::{
    dice::{Dice, dice, roll},
    oracle, seeded,
};
use proptest::prelude::*;
use std::{collections::HashSet, task::Poll};
use throng_nav::*;

pub fn random_atlas(dice: &mut Dice, has_costs: bool) -> (Atlas, Vec<MoveClass>) {
    let mut table = TerrainTable::default();
    let rook = table.add_class("rook", MoveClass::WALKER).unwrap();
    table.set_directions(rook, Directions::Four);
    table.set_cost(rook, Terrain::DOOR, Cost::CLOSED);
    let mut atlas = Atlas::default();
    for map in 0..=dice.below(3) {
        // Strips are long enough for runs that cross several words of jumps.
        let (width, height) = dice.pick(&[(24, 24), (24, 24), (12, 12), (300, 4), (4, 300)]);
        let [width, height, levels] =
            [width, height, 2].map(|most| 1 + u64::from(dice.below(most)));
        let size = GridSize::new(width, height, levels).unwrap();
        let noise = dice.pick(&[0, 1, 10, 30]);
        let speckle = |_| match dice.below(100) < noise {
            true => Terrain::WALL,
            false => Terrain::GROUND,
        };
        let mut grid = Grid::from_fn(size, speckle).with_table(table.clone());
        for _ in 0..dice.below(6) {
            let (patch, terrain) = (
                Area::around(dice.cell(size), dice.below(4)),
                dice.terrain(has_costs),
            );
            for cell in size.clip(patch).unwrap().cells() {
                grid.set_terrain(cell, terrain).unwrap();
            }
        }
        atlas.insert(MapId(map), grid);
    }
    (atlas, table.classes().collect())
}

/// Returns what a field must be told of it.
pub fn edit(dice: &mut Dice, atlas: &mut Atlas, has_costs: bool) -> Vec<(MapId, Area)> {
    let (at, exit) = (dice.spot(atlas), dice.spot(atlas));
    let grid = atlas.grid_mut(at.map).unwrap();
    let (link, portal) = (grid.links().next(), grid.portals().next());
    let (mut cells, mut range) = (vec![at.cell], 0);
    match dice.below(16) {
        0..=2 => {
            cells.push(dice.cell(grid.size()));
            drop(grid.link(at.cell, cells[1]));
        }
        3 | 4 => grid.open_portal(at.cell, exit).unwrap(),
        5 => {
            assert!(link.is_none_or(|(a, b)| grid.unlink(b, a)));
            cells = Vec::from_iter(link.into_iter().flat_map(<[Cell; 2]>::from));
        }
        6 => {
            assert!(portal.is_none_or(|(cell, exit)| grid.close_portal(cell) == Some(exit)));
            cells = Vec::from_iter(portal.map(|(cell, _)| cell));
        }
        7 => {
            range = dice.below(4);
            let area = Area::around(at.cell, range);
            grid.fill(area, dice.terrain(has_costs)).unwrap();
        }
        8 if has_costs => {
            range = dice.below(3);
            let (area, toll) = (Area::around(at.cell, range), dice.pick(&[0, 15, 250, 255]));
            grid.set_toll(MoveClass::WALKER, area, Toll(toll)).unwrap();
        }
        _ => drop(grid.set_terrain(at.cell, dice.terrain(has_costs)).unwrap()),
    }
    let areas = cells.into_iter().map(|cell| Area::around(cell, range));
    areas.map(|area| (at.map, area)).collect()
}

pub fn check_query(dice: &mut Dice, atlas: &Atlas, class: MoveClass, searcher: &mut Searcher) {
    let from = dice.spot(atlas);
    let portals = dice.below(2) == 0;
    let map = if portals {
        dice.spot(atlas).map
    } else {
        from.map
    };
    let size = atlas.grid(map).unwrap().size();
    let cells: Vec<_> = (0..dice.pick(&[1, 1, 1, 3]))
        .map(|_| dice.cell(size))
        .collect();
    let range = dice.pick(&[0, 0, 0, 1, 3, 9]);
    let goal = Goal::nearest_of(cells.clone()).within(range);
    let sees = range > 0 && dice.below(4) == 0;
    let goal = if sees { goal.in_sight() } else { goal };
    let goal = if portals { goal.on_map(map) } else { goal };
    let query = RouteQuery::new(from, goal).class(class);
    let grid = atlas.grid(map).unwrap();
    let in_range = cells.iter().flat_map(|&cell| match sees {
        true => (Area::around(cell, range).cells())
            .filter(|&own| grid.line_of_sight(own, cell))
            .collect(),
        false => oracle::in_range(grid, class, cell, range),
    });
    let in_range: HashSet<_> = in_range.collect();
    let is_goal = |at: &Spot| {
        let own = if range == 0 {
            class.with_side(1)
        } else {
            class
        };
        at.map == map
            && own
                .footprint(at.cell)
                .cells()
                .any(|cell| in_range.contains(&cell))
    };

    let costs = oracle::costs(atlas, class, from, portals);
    let best = costs
        .iter()
        .filter(|(at, _)| is_goal(at))
        .map(|(_, &cost)| cost)
        .min();
    let mut route = Route::default();
    let before = searcher.stats().work;
    let result = searcher.find(atlas, &query, &mut route);
    let work = searcher.stats().work - before;
    assert_eq!(result.is_ok(), best.is_some(), "{query:?}: {result:?}");
    let mut straight = route.clone();
    straight.straighten(atlas, class, from, dice.below(256) as i8);
    let field =
        (!portals && best.is_some()).then(|| Field::new(atlas, &query, &[from.cell], u64::MAX));
    let shared = field.map(|field| field.unwrap().route(from.cell, 0).unwrap());
    let lasting = GoalField::for_query(atlas, &query)
        .ok()
        .filter(|_| best.is_some());
    let lasting = lasting.map(|mut field| {
        field.spread(atlas, &[from], u64::MAX);
        let own = field.route(atlas, from, 0).unwrap();
        let cost = route.cost(atlas, class, from);
        assert_eq!(field.cost(from).map(u64::from), Some(cost));
        assert_eq!(field.next_step(atlas, from), own.next_step());
        own
    });
    assert_eq!(lasting.is_some(), best.is_some());
    let (mut front, kept) = (straight.clone(), dice.below(40).into());
    front.truncate(kept);
    assert!(front.steps().eq(straight.steps().take(kept)));
    let shared = shared.into_iter().chain(lasting);
    for route in [route.clone(), straight].into_iter().chain(shared) {
        let Some(best) = best else { break };
        let (mut at, mut paid) = (from, 0);
        let mut walked = route.clone();
        while let Some(step) = walked.pop_step() {
            let legal = oracle::steps(atlas, class, at, portals);
            paid += legal
                .iter()
                .find(|(legal, _)| *legal == step)
                .expect("a legal step")
                .1;
            at = step.destination(at);
        }
        assert!(is_goal(&at) && route.is_walkable(atlas, class, from));
        assert!(
            paid.abs_diff(best) <= best / 400_000,
            "{query:?}: paid {paid}, best {best}"
        );
    }

    let mut sliced = Route::default();
    let mut poll = searcher.start(atlas, &query, 1, &mut sliced);
    while poll.is_pending() {
        poll = searcher.resume(atlas, dice.below(50).into(), &mut sliced);
    }
    assert_eq!((poll, sliced), (Poll::Ready(result), route.clone()));
    assert_eq!(searcher.stats().work - before, 2 * work);

    // Mended search data gives the very route that fresh data gives, for the same work.
    let mut fresh = Atlas::default();
    for (id, grid) in atlas.grids() {
        fresh.insert(id, grid.clone().with_table(grid.table().clone()));
        let regions = |atlas: &Atlas| atlas.grid(id).unwrap().view(class).unwrap().region_count();
        assert_eq!(regions(atlas), regions(&fresh));
    }
    let (mut unused, mut again) = (Searcher::default(), Route::default());
    assert_eq!(unused.find(&fresh, &query, &mut again), result);
    assert_eq!((again, unused.stats().work), (route, work));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn routes_are_optimal_with_costs_classes_levels_portals_and_edits(seed in dice(), has_costs: bool) {
        let mut dice = roll(seed);
        let (mut atlas, classes) = random_atlas(&mut dice, has_costs);
        let (class, mut searcher) = (dice.pick(&classes), Searcher::default());
        for _ in 0..12 {
            check_query(&mut dice, &atlas, class, &mut searcher);
            (0..dice.below(8)).for_each(|_| _ = edit(&mut dice, &mut atlas, has_costs));
        }
    }

    #[test]
    fn the_routes_of_wide_classes_are_optimal_too(seed in dice(), has_costs: bool, side in 2..=4_u8) {
        let mut dice = roll(seed);
        let (mut atlas, classes) = random_atlas(&mut dice, has_costs);
        let (class, mut searcher) = (dice.pick(&classes).with_side(side), Searcher::default());
        for _ in 0..12 {
            check_query(&mut dice, &atlas, class, &mut searcher);
            (0..dice.below(4)).for_each(|_| _ = edit(&mut dice, &mut atlas, has_costs));
        }
    }

    #[test]
    fn or_closest_ends_on_the_nearest_on_foot_of_the_closest_cells(seed in dice()) {
        let mut dice = roll(seed);
        let (atlas, _) = random_atlas(&mut dice, false);
        let from = dice.spot(&atlas);
        let goal = Cell::new(dice.below(40), dice.below(40)).on_level(dice.below(3));
        let apart = |at: &Spot| {
            let squared = |a: u16, b: u16| u32::from(a.abs_diff(b)).pow(2);
            (at.cell.level.abs_diff(goal.level), squared(at.cell.x, goal.x) + squared(at.cell.y, goal.y))
        };
        let costs = oracle::costs(&atlas, MoveClass::WALKER, from, false);
        let rank = |at: &Spot| (apart(at), costs[at] / 1000);
        let nearest = costs.keys().map(rank).min();
        let mut route = Route::default();
        let query = RouteQuery::new(from, Goal::cell(goal).or_closest());
        let found = Searcher::default().find(&atlas, &query, &mut route);
        prop_assert_eq!(found.ok().map(|()| rank(&route.spots(from).last().unwrap_or(from))), nearest);
    }

    #[test]
    fn sight_is_the_same_from_both_ends(seed in dice()) {
        let mut dice = roll(seed);
        let (atlas, _) = random_atlas(&mut dice, true);
        let grid = atlas.grid(MapId(0)).unwrap();
        for _ in 0..50 {
            let (a, b) = (dice.cell(grid.size()), dice.cell(grid.size()));
            prop_assert_eq!(grid.line_of_sight(a, b), grid.line_of_sight(b, a));
        }
    }
}
