//! Routes that go round traffic, danger and those who hold their ground.

use crate::{
    kit::*,
    solid_cases::{all_arrive, block, finish_all, march, walled},
};
use bevy_throng::{
    movement::{DangerMap, Detour, DetourCause, SolidSettings, Traffic},
    nav::{Directions, GridSize, TerrainTable, Toll},
    spatial::Faction,
};
use std::collections::BTreeSet;

/// Marches a troop, and returns how many of it have been in an area.
fn visitors(sim: &mut Sim, troop: &[Entity], goal: Cell, area: Area) -> usize {
    let (moves, mut seen) = (march(sim, troop, goal), BTreeSet::new());
    let outcomes = finish_all(sim, &moves, 4_000, |sim| {
        seen.extend(
            troop
                .iter()
                .copied()
                .filter(|&one| area.contains(sim.cell(one))),
        );
    });
    assert!(outcomes.iter().all(Result::is_ok));
    seen.len()
}

fn detour(sim: &mut Sim, agent: Entity) -> Option<Detour> {
    sim.read(move |traffic: Traffic| traffic.detour(agent))
}

fn set_danger(sim: &mut Sim, danger: DangerMap) {
    let zone = sim.zone;
    sim.order(|orders| orders.set_danger(zone, danger));
}

#[test]
fn a_crowd_takes_the_second_gate_and_is_through_sooner() {
    let [(_, by_one), (second, by_two)] = [&[40, 41][..], &[40, 41, 64, 65]].map(|gates| {
        let mut sim = walled([120, 100], 60, gates);
        let troop = block(&mut sim, at(15, 28), [24, 25], 1);
        let gate = Area::new(at(60, 64), at(60, 65));
        (visitors(&mut sim, &troop, at(95, 40), gate), sim.tick())
    });
    assert!(
        second >= 150 && by_two * 10 < by_one * 8,
        "{second}, {by_one}, {by_two}"
    );
}

#[test]
fn one_who_is_alone_and_those_who_are_not_solid_walk_the_shortest_way() {
    let steps = |is_solid: bool, others: u16| {
        let mut sim = walled([60, 40], 30, &[5, 30]);
        let agent = sim.spawn(at(2, 12), ());
        if is_solid {
            sim.world().entity_mut(agent).insert(Solid::default());
        }
        for y in 0..others {
            let other = solid(&mut sim, at(58, y));
            sim.start(other, GoTo::new(at(1, y)));
        }
        let trips = [at(57, 9), at(2, 12)].repeat(3).into_iter().map(|goal| {
            let walk = sim.start(agent, GoTo::new(goal));
            assert_eq!((sim.finish(walk), detour(&mut sim, agent)), (Ok(()), None));
            sim.tick()
        });
        Vec::from_iter(trips)
    };
    assert_eq!(steps(true, 0), steps(false, 0));
    assert_eq!(steps(false, 20), steps(false, 0));
}

#[test]
fn two_streams_share_out_two_passages_and_hardly_trade() {
    let mut grid = Grid::open(70, 30).unwrap();
    for [top, bottom] in [[0, 11], [13, 16], [18, 29]] {
        grid.fill(Area::new(at(25, top), at(44, bottom)), Terrain::WALL)
            .unwrap();
    }
    let mut sim = Sim::new(grid);
    let (mut moves, mut everybody) = (Vec::new(), Vec::new());
    for (corner, goal) in [(at(2, 8), at(62, 11)), (at(62, 8), at(6, 11))] {
        let troop = block(&mut sim, corner, [6, 6], 1);
        moves.extend(march(&mut sim, &troop, goal));
        everybody.extend(troop);
    }
    sim.run(60);
    let zone = sim.zone;
    let [upper, lower] =
        sim.read(move |traffic: Traffic| [12, 17].map(|y| traffic.flow(zone, at(35, y))));
    assert!(
        upper.drift()[0] * lower.drift()[0] < 0.0,
        "{upper:?} {lower:?}"
    );
    assert!(upper.drift()[0].abs() > 0.9 * upper.load());
    let detours = everybody
        .into_iter()
        .filter_map(|one| detour(&mut sim, one));
    assert!(
        detours
            .filter(|one| one.cause == DetourCause::Traffic)
            .count()
            >= 20
    );
    all_arrive(&mut sim, &moves, 800);
    assert!(sim.count("trades") * 100 < sim.count("steps"));
    sim.run(5);
    assert_eq!(
        sim.read(move |traffic: Traffic| traffic.flow(zone, at(35, 12)).load()),
        0.0
    );
}

#[test]
fn a_crowd_keeps_out_of_a_dear_square() {
    let (mut sim, square) = (Sim::open(120), Area::around(at(60, 60), 10));
    sim.edit(MapEdit::Toll(MoveClass::WALKER, square, Toll(200)));
    let troop = block(&mut sim, at(5, 48), [24, 25], 1);
    assert_eq!(visitors(&mut sim, &troop, at(100, 60), square), 0);
}

#[test]
fn friends_who_hold_their_ground_are_passed_as_quickly_as_a_wall() {
    let square = Area::new(at(65, 45), at(94, 74));
    let [wall, friends] = [true, false].map(|is_wall| {
        let mut sim = Sim::new(Grid::open(170, 120).unwrap());
        match is_wall {
            true => sim.edit(MapEdit::Fill(square, Terrain::WALL)),
            false => square
                .cells()
                .for_each(|cell| _ = sim.spawn(cell, Solid::holding_ground())),
        }
        let troop = block(&mut sim, at(5, 45), [30, 30], 1);
        visitors(&mut sim, &troop, at(140, 60), square);
        sim.tick()
    });
    assert!(
        friends * 100 <= wall * 115,
        "{friends} ticks against {wall}"
    );
}

#[test]
fn danger_is_gone_round_by_those_whom_it_concerns_until_it_is_cleared() {
    let (mut sim, square) = (Sim::open(60), Area::around(at(30, 30), 6));
    set_danger(
        &mut sim,
        DangerMap::even(square, 60).for_faction(Faction::MOBS),
    );
    let [mob, player] = [Faction::MOBS, Faction::PLAYERS].map(|own| sim.spawn(at(23, 30), own));
    let moves = [mob, player].map(|agent| sim.start(agent, GoTo::new(at(55, 30))));
    sim.run(2);
    let round = detour(&mut sim, mob).unwrap();
    assert!(round.cause == DetourCause::Danger && square.contains(round.near));
    let mut seen = BTreeSet::new();
    finish_all(&mut sim, &moves, 200, |sim| {
        seen.extend(
            [mob, player]
                .into_iter()
                .filter(|&one| square.contains(sim.cell(one))),
        );
    });
    assert_eq!(seen, [player].into());

    sim.start(mob, GoTo::new(at(2, 30)));
    sim.run(5);
    set_danger(
        &mut sim,
        DangerMap::even(square, 0).for_faction(Faction::MOBS),
    );
    sim.run(40);
    let ahead = sim.world().get::<Motion>(mob).unwrap().route().clone();
    assert!(
        ahead
            .spots(sim.cell(mob))
            .any(|spot| square.contains(spot.cell))
    );
}

#[test]
fn danger_that_changes_in_every_tick_turns_a_march_aside_with_bounded_work() {
    let (mut sim, square) = (Sim::open(220), Area::new(at(80, 78), at(143, 141)));
    let troop = block(&mut sim, at(5, 85), [20, 50], 1);
    let moves = march(&mut sim, &troop, at(190, 110));
    sim.hurry(100);
    let (budget, mut work) = (
        ThrongSettings::default().steering_budget,
        sim.count("steering_work"),
    );
    let routes = sim.count("routes");
    let outcomes = finish_all(&mut sim, &moves, 2_000, |sim| {
        let tick = sim.tick();
        let danger = |cell: Cell| 200 + ((u32::from(cell.x + cell.y) + tick) % 50) as u8;
        set_danger(sim, DangerMap::from_fn(square, danger));
        assert!(
            !troop.iter().any(|&one| square.contains(sim.cell(one))),
            "tick {tick}"
        );
        let done = sim.count("steering_work");
        assert!(done - std::mem::replace(&mut work, done) < 6 * budget);
    });
    assert!(outcomes.iter().all(Result::is_ok));
    assert_eq!(sim.count("routes"), routes);
}

#[test]
fn traffic_and_danger_go_on_after_a_load_as_they_would_have() {
    let [mut steady, mut reloaded] = [(); 2].map(|()| {
        let mut sim = walled([60, 40], 30, &[10, 20, 21]);
        for (corner, goal) in [(at(2, 8), at(52, 15)), (at(48, 8), at(8, 15))] {
            let troop = block(&mut sim, corner, [8, 8], 1);
            march(&mut sim, &troop, goal);
        }
        sim
    });
    for round in 0..40 {
        for sim in [&mut steady, &mut reloaded] {
            let danger = DangerMap::even(Area::around(at(15 + round, 14), 2), round as u8 % 3 * 40);
            set_danger(sim, danger);
            sim.run(1);
            let agent = sim.agents()[usize::from(round)];
            sim.world().despawn(agent);
            sim.run(6);
        }
        steady.assert_same(&mut reloaded);
        let save = reloaded.save();
        reloaded.load(&save);
    }
    assert!(steady.count("routes_steered") > 50);
}

/// Sends each agent to one random cell after another, for so many ticks.
fn roam(grid: &Grid, percent: u32, [is_solid, trading]: [bool; 2], ticks: u32) -> Sim {
    let (mut sim, mut rng) = (Sim::new(grid.clone()), ThrongRng::new(1, 0));
    sim.world().resource_mut::<SolidSettings>().trading = trading;
    let view = grid.view(MoveClass::WALKER).unwrap();
    let hub = view
        .closest(at(grid.size().width() / 2, grid.size().height() / 2), None)
        .unwrap();
    let open = Vec::from_iter(
        grid.size()
            .cells()
            .filter(|&cell| view.connected(hub, cell)),
    );
    let mut any_cell = || open[rng.below(open.len() as u32) as usize];
    let mut idle = Vec::from_iter(
        (0..open.len() as u32 * percent / 100).map(|_| match is_solid {
            true => solid(&mut sim, any_cell()),
            false => sim.spawn(any_cell(), ()),
        }),
    );
    for _ in 0..ticks {
        sim.order(|orders| {
            idle.drain(..)
                .for_each(|agent| _ = orders.go_to(agent, any_cell()))
        });
        bevy_throng::run_tick(sim.world());
        let mut ends = sim.world().resource_mut::<Messages<ActionEnded>>();
        idle.extend(ends.drain().map(|end| end.agent));
    }
    sim.check();
    sim
}

#[test]
fn with_four_directions_and_no_trading_a_dense_crowd_keeps_arriving() {
    let (mut rng, mut table) = (ThrongRng::new(3, 0), TerrainTable::default());
    table.set_directions(MoveClass::WALKER, Directions::Four);
    let rubble = |_| {
        if rng.below(5) == 0 {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    };
    let grid = Grid::from_fn(GridSize::new(40, 40, 1).unwrap(), rubble).with_table(table);
    let [solid, ghosts] = [true, false].map(|is_solid| roam(&grid, 20, [is_solid, false], 800));
    assert_eq!([solid.count("failures"), solid.count("trades")], [0, 0]);
    assert!(solid.count("trips") * 3 > ghosts.count("trips") * 2);
}

#[test]
fn danger_right_behind_a_portal_is_gone_round() {
    for is_solid in [false, true] {
        let (mut sim, square) = (Sim::open(20), Area::new(at(1, 9), at(4, 11)));
        let far = sim
            .world()
            .spawn(Zone::new(Grid::open(24, 20).unwrap()))
            .id();
        let agent = sim.spawn(at(12, 10), ());
        if is_solid {
            sim.world().entity_mut(agent).insert(Solid::default());
        }
        sim.edit(MapEdit::OpenPortal {
            entrance: at(19, 10),
            zone: far,
            exit: at(0, 10),
        });
        sim.order(|orders| orders.set_danger(far, DangerMap::even(square, 255)));
        sim.run(20);
        let walk = sim.start(agent, GoTo::new(Target::InZone(far, at(20, 10))));
        let outcomes = finish_all(&mut sim, &[walk], 200, |sim| {
            assert!(!square.contains(sim.cell(agent)))
        });
        assert_eq!(outcomes, [Ok(())]);
    }
}
