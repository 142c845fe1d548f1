//! Heaps of boxes and ramps, against a fresh bake and against plain Dijkstra.

use crate::{
    baking::{metre_cells, ramp},
    seeded,
};
use proptest::prelude::*;
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, BinaryHeap},
};
use throng_maps::*;
use throng_nav::*;

const SIDE: u16 = 26;

fn thing() -> impl Strategy<Value = LevelMesh> {
    let numbers = (0.0..16.0, 0.0..16.0, 0.0..10.0, 0.0..10.0, 0.0..6.0);
    (0..4, numbers).prop_map(|(kind, (x, z, long, wide, top))| match kind {
        0 => LevelMesh::cuboid([x, 0.0, z], [x + long, top, z + wide]),
        1 => LevelMesh::cuboid([x, top, z], [x + long, top + 0.2, z + wide]),
        2 => ramp([x, x + long], [z, z + wide], top).with_terrain(Terrain::ROAD),
        _ => ramp([x + 10.0, x], [z + wide, z], top),
    })
}

fn baker(things: &BTreeMap<u64, LevelMesh>, drop: f64) -> Baker {
    let hills = LevelMesh::height_map([SIDE; 2], 1.0, |x, z| f64::from((x * z) % 3) / 10.0 - 0.3);
    let meshes = things.clone().into_iter().chain([(99, hills)]);
    Baker::new(
        BakeSettings {
            drop,
            ..metre_cells()
        },
        meshes,
    )
    .unwrap()
}

/// Every way along every link.
fn links(grid: &Grid) -> BTreeSet<(Cell, Cell)> {
    let both = grid.links().flat_map(|(a, b)| [(a, b), (b, a)]);
    (both.chain(grid.link_kinds().map(|(a, b, _)| (a, b)))).collect()
}

fn price(grid: &Grid, class: MoveClass, from: Cell, step: RouteStep) -> (u64, Cell) {
    let to = step.destination(from.into()).cell;
    let length = match step {
        RouteStep::Link(_) => grid.link_length(from, to).into(),
        _ => step.length(from),
    };
    (
        (length * 1e6) as u64 * u64::from(grid.ground_cost(class, to).0),
        to,
    )
}

fn least_costs(grid: &Grid, class: MoveClass, from: Cell) -> BTreeMap<Cell, u64> {
    let (links, mut settled) = (links(grid), BTreeMap::new());
    let mut open = BinaryHeap::from([Reverse((0, from))]);
    while let Some(Reverse((cost, at))) = open.pop() {
        if settled.contains_key(&at) || !grid.is_open(class, at) {
            continue;
        }
        settled.insert(at, cost);
        let is_open = |dx, dy| at.offset(dx, dy).is_some_and(|to| grid.is_open(class, to));
        let walks = Direction::ALL.into_iter().filter(|way| {
            let (dx, dy) = way.offset();
            is_open(dx, 0) && is_open(0, dy) && is_open(dx, dy)
        });
        let linked = links
            .range((at, Cell::default())..)
            .take_while(|link| link.0 == at);
        for step in (walks.map(RouteStep::Walk)).chain(linked.map(|link| RouteStep::Link(link.1))) {
            let (price, to) = price(grid, class, at, step);
            open.push(Reverse((cost + price, to)));
        }
    }
    settled
}

fn classes() -> [MoveClass; 2] {
    [1, 2].map(|side| MoveClass::WALKER.with_side(side))
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn patches_add_up_to_a_fresh_bake(
        changes in prop::collection::vec((0..7_u64, prop::option::weighted(0.85, thing())), 14),
        drop in prop::sample::select(&[0.0, 3.0]),
    ) {
        let mut things = BTreeMap::new();
        let mut kept = baker(&things, drop);
        let mut grid = kept.grid().clone();
        for (key, mesh) in changes {
            things.remove(&key);
            things.extend(mesh.clone().map(|mesh| (key, mesh)));
            let Ok(Rebaked::Patch(patch)) = kept.update([(key, mesh)]) else {
                panic!("every thing is within the level");
            };
            grid.patch(&patch).unwrap();
            let fresh = baker(&things, drop).into_grid();
            prop_assert_eq!(links(&grid), links(&fresh));
            // A grid never loses a level, and keeps crawl spaces on those that it has to spare.
            let has_same_levels = grid.size() == fresh.size();
            for cell in grid.size().cells() {
                let [own, wanted] = [&grid, &fresh].map(|grid| (
                    grid.terrain(cell).unwrap_or(Terrain::VOID),
                    Some(grid.heights().unwrap().footing(cell)).filter(|own| own.is_floor() || has_same_levels),
                    classes().map(|class| grid.view(class).unwrap().cost(cell)),
                ));
                prop_assert_eq!(own, wanted, "{:?}", cell);
            }
            for class in classes() {
                let [own, wanted] = [&grid, &fresh].map(|grid| grid.view(class).unwrap().region_count());
                prop_assert_eq!(own, wanted);
            }
        }
    }

    #[test]
    fn routes_and_fields_are_the_cheapest_and_no_step_is_too_high(
        things in prop::collection::btree_map(0..99_u64, thing(), 4..12),
        drop in prop::sample::select(&[0.0, 3.0]),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 6),
        class in prop::sample::select(classes().to_vec()),
    ) {
        let grid = baker(&things, drop).into_grid();
        let (heights, mut route) = (grid.heights().unwrap(), Route::default());
        let open = Vec::from_iter(grid.size().cells().filter(|&cell| grid.is_open(class, cell)));
        let ends = || picks.iter().map(|pick| *pick.get(&open));
        let cost = |from: Cell, route: &Route| {
            let add = |(sum, at), step| {
                let (price, to) = price(&grid, class, at, step);
                let is_dropped = grid.link_kind(at, to) == Some(LinkKind::Drop);
                let rise = heights.footing(at).height.abs_diff(heights.footing(to).height);
                assert!(is_dropped || rise <= u32::from(heights.space().rise) * at.squared_distance(to) as u32);
                (sum + price, to)
            };
            route.steps().fold((0, from), add)
        };
        for from in ends() {
            let least = least_costs(&grid, class, from);
            for to in ends() {
                let query = RouteQuery::new(from, to).class(class);
                let found = Searcher::default().find(&grid, &query, &mut route).ok().map(|()| route.clone());
                let mut field = GoalField::new(MapId::default(), &Goal::from(to), class);
                field.spread(&grid, &[from.into()], u64::MAX);
                for route in [found, field.route(&grid, from.into(), 0)] {
                    prop_assert_eq!(route.is_some(), least.contains_key(&to));
                    if let Some((cost, end)) = route.map(|route| cost(from, &route)) {
                        prop_assert!(end == to && cost.abs_diff(least[&to]) <= cost / 200, "{cost}, {}", least[&to]);
                    }
                }
                prop_assert_eq!(grid.line_of_sight(from, to), grid.line_of_sight(to, from));
            }
        }
    }
}
