//! The nearest site against a route to every site, on random maps that are edited meanwhile.

use crate::{
    ascii,
    dice::{dice, roll},
    oracle,
    random_maps::{edit, random_atlas},
    seeded,
};
use proptest::prelude::*;
use std::ops::ControlFlow;
use throng_nav::*;

/// In the oracle's units, by a flood from `from`.
fn plain_costs(atlas: &Atlas, class: MoveClass, from: Cell) -> impl Fn(Cell, u16) -> Option<u64> {
    let (grid, costs) = (
        atlas.grid(MapId(0)).unwrap(),
        oracle::costs(atlas, class, from.into(), false),
    );
    move |to, range| {
        let ends = oracle::in_range(grid, class, to, range).into_iter();
        ends.filter_map(|end| costs.get(&end.into()).copied()).min()
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn the_nearest_site_is_that_of_a_search_over_all(seed in dice()) {
        let dice = &mut roll(seed);
        let (mut atlas, classes) = random_atlas(dice, true);
        let size = atlas.grid(MapId(0)).unwrap().size();
        let (mut sites, mut all, mut searcher) = (Sites::default(), Vec::new(), SiteSearcher::default());
        for round in 0..12 {
            for key in round * 20..round * 20 + dice.below(20) {
                let (cell, tags) = (dice.cell(size), u64::from(dice.below(4)));
                // Half of them get their tags later.
                let is_late = cell.x % 2 == 1;
                sites.insert_tagged(cell, key, if is_late { !tags } else { tags });
                prop_assert!(!is_late || sites.retag(cell, key, tags));
                prop_assert_eq!(sites.tags(cell, key), Some(tags));
                all.push((cell, key, tags));
            }
            all.retain(|&(cell, key, _)| dice.below(8) > 0 || !sites.remove(cell, key));
            prop_assert_eq!(sites.len(), all.len());
            (0..4).for_each(|_| _ = edit(dice, &mut atlas, true));
            let (grid, class, at) = (atlas.grid(MapId(0)).unwrap(), dice.pick(&classes), dice.cell(size));
            let (view, tags, manner) = (grid.view(class).unwrap(), u64::from(dice.below(2)), dice.below(3));
            let from_here = plain_costs(&atlas, class, at);
            let query = [SiteQuery::from(view, at), SiteQuery::from(view, at).beside(), SiteQuery::to_beside(view, at)];
            let query = query[usize::from(manner)].tagged(tags);
            let cost = |cell| match manner {
                0 => from_here(cell, (!view.is_open(cell)).into()),
                1 => from_here(cell, 1),
                _ => plain_costs(&atlas, class, cell)(at, 1),
            };
            let tagged = all.iter().filter(|site| site.2 & tags == tags);
            let costs: Vec<_> = tagged.filter_map(|&(cell, key, _)| Some((key, cost(cell)?))).collect();
            let least = costs.iter().filter(|site| site.0 % 5 > 0).map(|site| site.1).min();
            let found = searcher.nearest(&sites, query, |_, key| key % 5 > 0);
            prop_assert_eq!(found.is_some(), least.is_some());
            if let Some((found, least)) = found.zip(least) {
                prop_assert!(cost(found.cell).unwrap() - least <= least / 100_000);
                let equals = all.iter().filter(|site| site.1 % 5 > 0 && site.2 & tags == tags);
                let mut equals = equals.filter(|site| searcher.cost(query, site.0) == Some(found.cost));
                prop_assert_eq!(equals.next().map(|site| site.1), Some(found.key));
            }
            let mut seen = Vec::new();
            sites.in_reach(query, |_, key| {
                seen.push(key);
                ControlFlow::<()>::Continue(())
            });
            seen.sort_unstable();
            seen.dedup();
            prop_assert_eq!(seen, Vec::from_iter(costs.iter().map(|site| site.0)));
        }
    }
}

#[test]
fn a_crowd_of_sites_behind_a_wall_loses_to_one_that_is_further_and_nearer_on_foot() {
    let (mut grid, mut sites) = (Grid::open(200, 200).unwrap(), Sites::default());
    grid.fill(
        Area::new(Cell::new(100, 0), Cell::new(100, 198)),
        Terrain::WALL,
    )
    .unwrap();
    Area::new(Cell::new(101, 0), Cell::new(140, 40))
        .cells()
        .for_each(|cell| sites.insert(cell, 0));
    sites.insert(Cell::new(0, 0), 1);
    let query = SiteQuery::from(grid.view(MoveClass::WALKER).unwrap(), Cell::new(99, 0));
    let found = SiteSearcher::default().nearest(&sites, query, |_, _| true);
    assert_eq!(found.map(|found| found.key), Some(1));
}

#[test]
fn a_rough_search_goes_round_walls_and_through_links() {
    let (mut grid, mut sites) = (ascii("..#.\n..#.\n...."), Sites::default());
    sites.insert(Cell::new(3, 0), ());
    let mut searcher = SiteSearcher::default();
    let mut steps = |grid: &Grid| {
        let query = SiteQuery::from(grid.view(MoveClass::WALKER).unwrap(), Cell::new(1, 0));
        let found = searcher.nearest(&sites, query.roughly(), |_, _| true);
        found.unwrap().cost / 4080
    };
    assert_eq!(steps(&grid), 6);
    grid.link(Cell::new(1, 1), Cell::new(3, 1)).unwrap();
    assert_eq!(steps(&grid), 4);
}

#[test]
fn a_toll_steers_a_class_and_slows_nobody() {
    let mut grid = ascii("...\n...\n...");
    let middle = Cell::new(1, 1);
    grid.set_toll(MoveClass::WALKER, Area::around(middle, 0), Toll(40))
        .unwrap();
    let view = |class| grid.view(class).unwrap();
    assert_eq!(view(MoveClass::WALKER).cost(middle), Cost(50));
    assert_eq!(view(MoveClass::WALKER).step_time(middle), Cost::NORMAL);
    assert_eq!(view(MoveClass::SWIMMER).cost(middle), Cost::NORMAL);
    assert_eq!(
        Vec::from_iter(grid.tolls()),
        [(MoveClass::WALKER, Area::around(middle, 0), Toll(40))]
    );
}
