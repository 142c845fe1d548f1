//! Changing the map under walking agents.

use crate::kit::*;
use bevy_throng::movement::{Displaced, Stepped, Stranded};

fn wall(sim: &mut Sim, area: Area) {
    let zone = sim.zone;
    sim.order(|orders| orders.edit(zone, MapEdit::Fill(area, Terrain::WALL)));
}

#[test]
fn only_the_agent_whose_route_is_touched_looks_for_a_new_one() {
    let mut sim = Sim::open(30);
    let walks = [2, 20].map(|y| {
        let agent = sim.spawn(at(0, y), ());
        sim.start(agent, GoTo::new(at(29, y)))
    });
    sim.run(3);
    wall(&mut sim, Area::around(at(15, 2), 1));
    assert_eq!(walks.map(|walk| sim.finish(walk)), [Ok(()); 2]);
    assert_eq!(sim.count("routes"), 3);
}

#[test]
fn walled_in_fails_and_built_over_is_displaced_or_stranded() {
    let mut sim = Sim::open(60);
    sim.listen::<Displaced>();
    sim.listen::<Stranded>();
    let [walker, covered, buried] =
        [at(0, 0), at(20, 5), at(40, 40)].map(|cell| sim.spawn(cell, ()));
    let walk = sim.start(walker, GoTo::new(at(59, 0)));
    sim.run(1);
    for area in [
        Area::new(at(5, 0), at(5, 59)),
        Area::around(at(20, 5), 0),
        Area::around(at(40, 40), 9),
    ] {
        wall(&mut sim, area);
    }
    assert_eq!(
        (sim.finish(walk), sim.tick()),
        (Err(Failure::Unreachable), 2)
    );
    assert_eq!(
        (
            sim.heard::<Displaced>()[0].1.agent,
            sim.cell(covered).distance(at(20, 5))
        ),
        (covered, 1)
    );
    assert_eq!(sim.heard::<Stranded>()[0].1.agent, buried);
    let escape = sim.start(buried, GoTo::new(at(59, 59)));
    assert_eq!(sim.finish(escape), Err(Failure::Stuck));
}

#[test]
fn nobody_walks_into_a_new_wall_or_cuts_its_corner() {
    let (mut sim, mut rng) = (Sim::open(1), ThrongRng::new(5, 0));
    let zone = sim
        .world()
        .spawn(Zone::new(Grid::open(24, 24).unwrap()).reporting_steps())
        .id();
    sim.zone = zone;
    let whole = Area::new(at(0, 0), at(23, 23));
    (0..200).for_each(|_| _ = sim.spawn(rng.cell_in(whole), Mind::wander()));
    let check = |mut steps: MessageReader<Stepped>, zones: Res<Zones>| {
        for step in steps.read().filter(|step| !step.duration.is_zero()) {
            let (grid, from, to) = (
                zones.grid(step.to.zone()).unwrap(),
                step.from.cell(),
                step.to.cell(),
            );
            assert!(
                from.distance(to) == 1
                    && Area::new(from, to)
                        .cells()
                        .all(|cell| grid.is_open(MoveClass::WALKER, cell))
            );
        }
    };
    sim.app
        .add_systems(ThrongTick, check.in_set(ThrongSystems::FirstStep));
    for _ in 0..500 {
        for _ in 0..rng.below(30) {
            let terrain = [
                Terrain::WALL,
                Terrain::MUD,
                Terrain::GROUND,
                Terrain::GROUND,
            ][rng.below(4) as usize];
            let cell = rng.cell_in(whole);
            sim.order(|orders| orders.edit(zone, MapEdit::Set(cell, terrain)));
        }
        sim.run(1);
    }
    assert!(sim.count("steps") > 10_000);
}
