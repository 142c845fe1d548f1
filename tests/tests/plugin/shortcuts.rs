//! Walkers take a way that an edit has opened, and those who cannot gain cost little.

use crate::{fields::excess, kit::*};
use bevy_throng::nav::{GridSize, Toll};

/// With a wall down the middle that leaves the last row open.
fn walled(side: u16) -> Sim {
    let mut grid = Grid::open(side, side).unwrap();
    grid.fill(
        Area::new(at(side / 2, 0), at(side / 2, side - 2)),
        Terrain::WALL,
    )
    .unwrap();
    Sim::new(grid)
}

fn walker(sim: &mut Sim, cell: Cell, is_solid: bool) -> Entity {
    match is_solid {
        true => solid(sim, cell),
        false => sim.spawn(cell, ()),
    }
}

#[test]
fn a_door_a_link_or_a_portal_that_opens_beside_a_walker_is_taken() {
    for (is_solid, way) in (0..10).map(|case| (case % 2 == 1, case / 2)) {
        let mut sim = walled(200);
        let (zone, agent) = (sim.zone, walker(&mut sim, at(99, 0), is_solid));
        let walk = sim.start(agent, GoTo::new(Target::InZone(zone, at(101, 0))));
        sim.run(2);
        let (entrance, exit) = (at(99, 1), at(101, 1));
        match way {
            0 => sim.edit(MapEdit::Set(at(100, 0), Terrain::DOOR)),
            1 => (0..2).for_each(|y| sim.edit(MapEdit::Set(at(100, y), Terrain::GROUND))),
            2 => sim.edit(MapEdit::Link(entrance, exit)),
            3 => sim.edit(MapEdit::OpenPortal {
                entrance,
                zone,
                exit,
            }),
            _ => sim.edit(MapEdit::Replace(Box::new(Grid::open(200, 200).unwrap()))),
        }
        assert_eq!(sim.finish(walk), Ok(()));
        assert!(sim.tick() <= 20, "way {way}: tick {}", sim.tick());
    }
}

#[test]
fn a_breach_lets_in_one_who_was_going_as_close_as_it_could() {
    for (is_solid, start) in [(false, 5), (true, 5), (false, 50)] {
        let (mut sim, goal) = (Sim::open(100), at(70, 50));
        sim.edit(MapEdit::Fill(Area::around(goal, 10), Terrain::WALL));
        sim.edit(MapEdit::Fill(Area::around(goal, 9), Terrain::GROUND));
        let agent = walker(&mut sim, at(start, 50), is_solid);
        let walk = sim.start(agent, GoTo::new(goal).or_closest());
        sim.run(20);
        sim.edit(MapEdit::Set(at(80, 50), Terrain::GROUND));
        assert_eq!((sim.finish(walk), sim.cell(agent)), (Ok(()), goal));
    }
}

#[test]
fn cheaper_ground_and_a_lifted_toll_are_shortcuts() {
    let bog = Area::new(at(40, 0), at(59, 70));
    let toll = |toll| MapEdit::Toll(MoveClass::WALKER, bog, toll);
    let cases = [
        [Terrain::MUD, Terrain::GROUND].map(|terrain| MapEdit::Fill(bog, terrain)),
        [Toll(200), Toll::FREE].map(toll),
        [Toll::FORBIDDEN, Toll::FREE].map(toll),
        [
            MapEdit::Set(at(0, 0), Terrain::GROUND),
            MapEdit::Fill(Area::new(at(0, 52), at(99, 52)), Terrain::ROAD),
        ],
    ];
    for ([before, after], is_solid) in cases.iter().flat_map(|case| [(case, false), (case, true)]) {
        let mut sim = Sim::open(100);
        sim.edit(before.clone());
        let agent = walker(&mut sim, at(2, 50), is_solid);
        sim.start(agent, GoTo::new(at(97, 50)));
        sim.run(3);
        sim.edit(after.clone());
        sim.run(1);
        assert_eq!(
            (sim.count("shortcuts"), excess(&mut sim, agent, at(97, 50))),
            (1, 0),
            "{after:?}"
        );
    }
}

#[test]
fn a_gap_that_is_widened_is_taken_by_one_who_now_fits() {
    let mut sim = walled(100);
    for y in [5, 98] {
        sim.edit(MapEdit::Set(at(50, y), Terrain::GROUND));
    }
    let ogre = sim.world().spawn(Agent::at(at(40, 5)).side(2)).id();
    let walk = sim.start(ogre, GoTo::new(at(60, 5)));
    sim.run(2);
    sim.edit(MapEdit::Set(at(50, 6), Terrain::GROUND));
    assert_eq!(sim.finish(walk), Ok(()));
    assert!(sim.tick() < 80);
}

#[test]
fn small_gains_add_up() {
    let mut sim = walled(100);
    let agent = sim.spawn(at(45, 0), ());
    sim.order(|orders| orders.set_speed(agent, Speed::new(0.1).unwrap()));
    sim.start(agent, GoTo::new(at(55, 0)));
    for y in (20..99).rev() {
        sim.run(1);
        sim.edit(MapEdit::Set(at(50, y), Terrain::GROUND));
    }
    sim.run(1);
    assert!(excess(&mut sim, agent, at(55, 0)) <= 4 * bevy_throng::nav::Route::STEP_COST);
}

#[test]
fn just_those_who_gain_change_their_routes_and_few_others_are_searched_for() {
    let (mut sim, mut rng) = (walled(200), ThrongRng::new(1, 0));
    // The door lies near most of their straight lines, at the end of a long passage.
    sim.edit(MapEdit::Fill(
        Area::new(at(98, 10), at(98, 198)),
        Terrain::WALL,
    ));
    sim.edit(MapEdit::Set(at(99, 198), Terrain::WALL));
    let walks = Vec::from_iter((0..2_000).map(|number| {
        let (top, bottom, left) = if number < 50 {
            (0, 9, 60)
        } else {
            (150, 190, 0)
        };
        let from = rng.cell_in(Area::new(at(left, top), at(80, bottom)));
        let goal = rng.cell_in(Area::new(at(110, top), at(190, bottom)));
        let agent = sim.spawn(from, ());
        sim.order(|orders| orders.set_speed(agent, Speed::new(0.1).unwrap()));
        sim.start(agent, GoTo::new(goal));
        (agent, goal)
    }));
    sim.hurry(10);
    let before = ["routes", "routes_searched"].map(|name| sim.count(name));
    sim.edit(MapEdit::Set(at(100, 170), Terrain::DOOR));
    sim.hurry(20);
    assert_eq!(
        (before[0], sim.count("routes"), sim.count("shortcuts")),
        (2_000, 2_050, 50)
    );
    let searched = sim.count("routes_searched") - before[1];
    assert!(searched < 400, "{searched}");
    assert!(
        walks
            .into_iter()
            .all(|(agent, goal)| excess(&mut sim, agent, goal) == 0)
    );
}

#[test]
fn a_forest_that_is_felled_among_walkers_costs_a_bounded_amount_and_hides_no_door() {
    let (mut rng, whole) = (ThrongRng::new(2, 0), Area::new(at(0, 0), at(299, 299)));
    let terrain = |cell: Cell| match (cell.x, rng.below(5)) {
        (290, _) if cell.y < 299 => Terrain::WALL,
        (..280, 0) => Terrain::TREE,
        _ => Terrain::GROUND,
    };
    let mut sim = Sim::new(Grid::from_fn(GridSize::new(300, 300, 1).unwrap(), terrain));
    let forest = Area {
        max: at(279, 299),
        ..whole
    };
    (0..10_000).for_each(|_| _ = sim.spawn(rng.cell_in(forest), Mind::wander()));
    let agent = sim.spawn(at(289, 0), ());
    sim.order(|orders| orders.set_speed(agent, Speed::new(0.1).unwrap()));
    sim.start(agent, GoTo::new(at(291, 0)));
    let ticks = 150;
    for tick in 0..ticks {
        (0..300).for_each(|_| sim.edit(MapEdit::Set(rng.cell_in(forest), Terrain::GROUND)));
        if tick == ticks - 20 {
            sim.edit(MapEdit::Set(at(290, 0), Terrain::DOOR));
        }
        bevy_throng::run_tick(sim.world());
    }
    assert_eq!(excess(&mut sim, agent, at(291, 0)), 0);
    let work = sim.count("shortcut_work") / ticks;
    assert!((1..170_000).contains(&work), "{work}");
}
