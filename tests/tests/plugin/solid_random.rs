//! Solid crowds under random treatment, watched by an oracle that reads only positions and steps.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    movement::{SolidSettings, Stepped, Stranded},
    nav::{Direction, GridSize},
    spatial::{Dead, Faction},
};
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use throng_scenes::Rules;

fn arena(rng: &mut ThrongRng) -> Sim {
    let size = GridSize::new(rng.between(8, 70).into(), rng.between(6, 20).into(), 1).unwrap();
    let walls = rng.below(22);
    let grid = Grid::from_fn(size, |_| match rng.below(100) {
        roll if roll < walls => Terrain::WALL,
        97.. => Terrain::MUD,
        _ => Terrain::GROUND,
    });
    let mut sim = Sim::new(grid.clone());
    let zone = sim.zone;
    sim.world()
        .entity_mut(zone)
        .insert(Zone::new(grid).reporting_steps());
    sim
}

fn whole(sim: &Sim) -> Area {
    let zones = sim.app.world().resource::<Zones>();
    zones.grid(sim.zone).unwrap().size().area(0)
}

fn recruit(sim: &mut Sim, rng: &mut ThrongRng) {
    let speed = Speed::new([0.7, 3.0, 3.0, 3.0, 6.0, 25.0][rng.below(6) as usize]).unwrap();
    let agent = Agent::at(rng.cell_in(whole(sim))).speed(speed);
    let agent = agent.side([1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4][rng.below(11) as usize]);
    let faction = Faction([0, 1, 2, 2][rng.below(4) as usize]);
    let mut agent = sim.world().spawn((agent, faction, Solid::default()));
    if rng.below(2) == 0 {
        agent.insert(Mind::wander());
    }
}

fn treat(sim: &mut Sim, rng: &mut ThrongRng, frozen: &mut Option<AgentId>) -> Option<()> {
    let (agents, zone) = (sim.agents(), sim.zone);
    let mut pick = || agents.get(rng.below(agents.len() as u32) as usize).copied();
    let (agent, other, cell, number) = (pick()?, pick()?, rng.cell_in(whole(sim)), rng.below(4));
    match rng.below(24) {
        0..4 => {
            _ = sim.start(
                agent,
                Task::new(GoTo::new(cell).within(number as u16 / 2)).replacing(),
            )
        }
        4 => {
            _ = sim.start(
                agent,
                Task::new(Follow::new(other, number as u16).in_sight()).replacing(),
            )
        }
        5 | 6 => {
            let formation = [
                Formation::Blob,
                Formation::Line,
                Formation::Box,
                Formation::Blob,
            ][number as usize];
            let march = March::to(cell).formation(formation).keeping_pace();
            sim.order(|orders| orders.march(agents.into_iter().step_by(2), march))
                .unwrap();
        }
        7 => sim.order(|orders| orders.teleport(agent, other)),
        8 => _ = sim.world().despawn(agent),
        9 | 10 => recruit(sim, rng),
        11..15 => {
            let terrain = [
                Terrain::WALL,
                Terrain::MUD,
                Terrain::GROUND,
                Terrain::GROUND,
            ][rng.below(4) as usize];
            sim.order(|orders| {
                orders.edit(
                    zone,
                    MapEdit::Fill(Area::around(cell, number as u16 / 2), terrain),
                )
            });
        }
        15 => sim.order(|orders| {
            orders.set_speed(agent, Speed::new(0.4 + 4.0 * number as f32).unwrap())
        }),
        16 => sim.order(|orders| orders.set_side(agent, number as u8 + 1)),
        17 => sim.order(|orders| orders.stun(agent, secs(1.0))),
        18 => sim.order(|orders| orders.hold_ground(agent, number == 0)),
        19 => sim.order(|orders| {
            if number == 0 {
                orders.kill(agent)
            } else {
                orders.revive(agent)
            }
        }),
        20 => sim.world().resource_mut::<SolidSettings>().trading = number > 0,
        21 => sim.order(|orders| orders.edit(zone, MapEdit::Link(cell, at(number as u16, 2)))),
        22 if number == 0 => {
            let grid = sim.world().resource::<Zones>().grid(zone)?.clone();
            sim.order(|orders| orders.edit(zone, MapEdit::Replace(Box::new(grid))));
        }
        _ => match frozen.take() {
            Some(_) => {
                let mut all = sim.world().query_filtered::<Entity, With<Disabled>>();
                let agent = all.iter(sim.app.world()).next()?;
                sim.world().entity_mut(agent).remove::<Disabled>();
            }
            None => {
                *frozen = sim
                    .world()
                    .entity_mut(agent)
                    .insert(Disabled)
                    .get::<Agent>()?
                    .id()
            }
        },
    }
    None
}

/// Fails if two share a cell, or if a step of this tick is illegal or crosses another.
fn watch(sim: &mut Sim) {
    let tick = sim.tick();
    let stranded: BTreeSet<_> = sim
        .heard::<Stranded>()
        .iter()
        .map(|(_, one)| one.agent)
        .collect();
    let mut bodies = sim
        .world()
        .query_filtered::<(Entity, &Position, &Motion), Without<Dead>>();
    let (mut cells, mut classes) = (BTreeSet::new(), BTreeMap::new());
    for (agent, position, motion) in bodies.iter(sim.app.world()) {
        classes.insert(agent, motion.class());
        for cell in motion.class().footprint(position.cell()).cells() {
            assert!(
                stranded.contains(&agent) || cells.insert(cell),
                "tick {tick}: {cell} is shared"
            );
        }
    }
    let steps = sim
        .world()
        .resource_mut::<Messages<Stepped>>()
        .drain()
        .collect::<Vec<_>>();
    let steps = steps.iter().filter(|step| !step.duration.is_zero());
    let grid = sim.app.world().resource::<Zones>().grid(sim.zone).unwrap();
    let mut diagonals = BTreeMap::new();
    for step in steps {
        let (from, to, class) = (step.from.cell(), step.to.cell(), classes[&step.agent]);
        if grid.links_from(from).contains(&to) {
            continue;
        }
        let way = Direction::ALL
            .into_iter()
            .find(|&way| from.toward(way, 1) == to)
            .unwrap();
        assert!(
            grid.view(class).unwrap().can_step(from, way),
            "tick {tick}: {step:?}"
        );
        if way.is_diagonal() && class.side() == 1 && step.duration >= secs(0.1) {
            let falls = (from.x < to.x) == (from.y < to.y);
            let other = diagonals.insert(Area::new(from, to).min, falls);
            assert!(
                other != Some(!falls),
                "tick {tick}: {step:?} crosses another"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_cell_is_ever_shared_and_a_save_changes_nothing(seed: u64) {
        let [mut steady, mut reloaded] = [(); 2].map(|()| {
            let mut rng = ThrongRng::new(seed, 0);
            let mut sim = arena(&mut rng);
            sim.listen::<Stranded>();
            sim.run(1);
            (0..rng.between(5, 50)).for_each(|_| recruit(&mut sim, &mut rng));
            (sim, rng, None)
        });
        for tick in 0..250 {
            for (sim, rng, frozen) in [&mut steady, &mut reloaded] {
                if tick % 2 == 1 {
                    treat(sim, rng, frozen);
                }
                sim.run(1);
            }
            watch(&mut steady.0);
            if tick % 9 == 0 {
                steady.0.assert_same(&mut reloaded.0);
                let save = reloaded.0.save();
                reloaded.0.load(&save);
            }
        }
    }

    #[test]
    fn every_friend_arrives_however_full_the_map_is(seed: u64, percent in 20..=100_u32) {
        let mut rng = ThrongRng::new(seed, 0);
        let mut sim = arena(&mut rng);
        sim.run(1);
        let grid = sim.world().resource::<Zones>().iter().next().unwrap().1.clone();
        let (view, area) = (grid.view(MoveClass::WALKER).unwrap(), Area::new(at(0, 0), at(11, 7)));
        let mut walks = Vec::new();
        for cell in area.cells().filter(|&cell| view.is_open(cell)) {
            if rng.below(100) < percent {
                let speed = Speed::new([1.5, 3.0, 3.0, 14.0][rng.below(4) as usize]).unwrap();
                let agent = sim.world().spawn((Agent::at(cell).speed(speed), Solid::default())).id();
                let goal = rng.cell_where(area, |goal| view.connected(cell, goal)).unwrap();
                walks.push(sim.start(agent, GoTo::new(goal)));
            }
        }
        for walk in walks {
            prop_assert_eq!(sim.finish(walk), Ok(()));
        }
    }
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn outside_data_on_every_crowd_map_all_keep_arriving() {
    let folder = std::path::Path::new(&std::env::var("THRONG_DATA").unwrap()).join("crowds");
    for map in folder.read_dir().unwrap().map(|file| file.unwrap().path()) {
        let grid = MapReader::default().read(&map).unwrap();
        let open = grid.view(MoveClass::WALKER).unwrap().open_cells() as u64;
        let mut scene = config(Rules::Wander, open * 3 / 10, 1);
        scene.map = Some(map.clone());
        scene
            .set("solid", "on")
            .and(scene.set("range", "all"))
            .unwrap();
        let mut sim = Sim::scene(&scene);
        (0..60).for_each(|_| sim.hurry(50));
        let oldest = sim.read(|agents: Agents| {
            let trips = agents.iter().flat_map(|agent| agents.intents(agent.entity));
            trips.map(|trip| trip.since).min().unwrap()
        });
        assert!(oldest > 1 && sim.count("failures") == 0, "{map:?}");
    }
}
