//! Gates, and other ways that are open on the map and shut to some.

use crate::kit::*;
use bevy_throng::{
    combat::Gate,
    nav::{Direction, GridSize},
    spatial::{Enmity, Faction},
};

const RED: Faction = Faction(3);
const BLUE: Faction = Faction(4);

/// A wall down column 15, with a gate of a faction in each of these rows.
fn fenced(gates: &[(u16, Faction)]) -> (Sim, Vec<Entity>) {
    let mut sim = Sim::open(40);
    sim.edit(MapEdit::Fill(
        Area::new(at(15, 0), at(15, 39)),
        Terrain::WALL,
    ));
    let gates = gates.iter().map(|&(y, faction)| {
        sim.edit(MapEdit::Set(at(15, y), Terrain::GROUND));
        sim.run(1);
        sim.spawn(at(15, y), (Gate, faction))
    });
    let gates = Vec::from_iter(gates);
    (sim, gates)
}

fn walker(sim: &mut Sim, cell: Cell, faction: Faction, is_solid: bool) -> Entity {
    match is_solid {
        true => sim.spawn(cell, (faction, Solid::default())),
        false => sim.spawn(cell, faction),
    }
}

#[test]
fn each_gate_lets_its_own_faction_through_and_no_other() {
    for is_solid in [true, false] {
        let (mut sim, gates) = fenced(&[(5, RED), (34, BLUE)]);
        // Each begins before the other's gate, and the third has none.
        for (faction, y, through) in [
            (RED, 34, Some(5)),
            (BLUE, 5, Some(34)),
            (Faction(5), 5, None),
        ] {
            let walker = walker(&mut sim, at(5, y), faction, is_solid);
            let (walk, mut crossed) = (sim.start(walker, GoTo::new(at(25, y))), None);
            while sim.ended(walk).is_none() {
                sim.run(1);
                crossed = crossed.or((sim.cell(walker).x == 15).then(|| sim.cell(walker).y));
                assert!(sim.tick() < 2_000, "{faction:?} is still on its way");
            }
            assert_eq!(crossed, through, "{faction:?}, solid: {is_solid}");
            assert_eq!(
                matches!(sim.finish(walk), Err(Failure::Blocked(_))),
                through.is_none()
            );
            sim.world().despawn(walker);
        }
        assert_eq!(
            [sim.cell(gates[0]), sim.cell(gates[1])],
            [at(15, 5), at(15, 34)]
        );
    }
}

#[test]
fn friends_get_in_and_no_enemy_does_however_close_it_follows_or_hard_it_is_thrown() {
    let (mut sim, _) = fenced(&[(19, RED), (20, RED)]);
    let rng = &mut ThrongRng::new(1, 0);
    let cells = Area::new(at(8, 16), at(14, 23)).cells();
    let crowd = Vec::from_iter(cells.map(|cell| {
        let faction = if rng.below(5) == 0 { BLUE } else { RED };
        let agent = walker(&mut sim, cell, faction, rng.below(3) > 0);
        let speed = Speed::new(rng.between(2, 25) as f32).unwrap();
        sim.order(|orders| orders.set_speed(agent, speed));
        (agent, faction, at(cell.x + 20, cell.y))
    }));
    for tick in 0..600 {
        for &(agent, faction, goal) in &crowd {
            if faction == BLUE && tick < 100 && rng.below(10) == 0 {
                sim.order(|orders| orders.knock_back(agent, Direction::East, 5));
            } else if faction == BLUE && tick == 100 {
                sim.order(|orders| orders.stop(agent));
                sim.start(agent, GoTo::new(at(2, goal.y)).or_closest());
            } else if (faction == RED || tick < 100)
                && sim.cell(agent).x < 16
                && sim.doing(agent).is_empty()
            {
                sim.start(agent, GoTo::new(goal));
            }
        }
        match tick {
            20 => assert_goes_on_alike(&mut sim, Sim::open(9), 10),
            _ => sim.run(1),
        }
        assert!(
            crowd
                .iter()
                .all(|&(agent, faction, _)| faction == RED || sim.cell(agent).x < 15),
            "tick {tick}"
        );
    }
    assert!(
        crowd
            .iter()
            .all(|&(agent, faction, _)| faction == BLUE || sim.cell(agent).x > 15)
    );
}

#[test]
fn one_who_follows_a_restless_target_gets_round_a_gate() {
    for is_solid in [true, false] {
        let (mut sim, _) = fenced(&[(5, RED)]);
        sim.edit(MapEdit::Set(at(15, 36), Terrain::GROUND));
        let (hunter, prey) = (
            walker(&mut sim, at(12, 5), BLUE, is_solid),
            sim.spawn(at(18, 5), RED),
        );
        sim.start(hunter, Follow::new(prey, 1));
        let has_caught_up = (0..40).any(|round| {
            sim.start(prey, GoTo::new(at(18, 4 + round % 2 * 3)));
            sim.run(12);
            sim.cell(hunter).x > 15 && sim.cell(hunter).distance(sim.cell(prey)) < 4
        });
        assert!(has_caught_up, "solid: {is_solid}");
    }
}

#[test]
fn a_gate_opens_to_all_with_peace_its_fall_or_its_removal() {
    let changes: [fn(&mut Sim, Entity); 4] = [
        |sim, _| {
            sim.world()
                .resource_mut::<Enmity>()
                .set_enemies(RED, BLUE, false)
        },
        |sim, gate| sim.order(|orders| orders.kill(gate)),
        |sim, gate| _ = sim.world().despawn(gate),
        |sim, gate| _ = sim.world().entity_mut(gate).insert(BLUE),
    ];
    for change in changes {
        let (mut sim, gates) = fenced(&[(5, RED)]);
        let stranger = walker(&mut sim, at(12, 5), BLUE, true);
        let first = sim.start(stranger, GoTo::new(at(18, 5)));
        assert!(matches!(sim.finish(first), Err(Failure::Blocked(_))));
        change(&mut sim, gates[0]);
        let second = sim.start(stranger, GoTo::new(at(18, 5)));
        assert_eq!(sim.finish(second), Ok(()));
    }
}

#[test]
fn an_enemy_at_the_far_end_of_stairs_or_a_portal_sends_a_walker_to_the_next() {
    for takes_stairs in [true, false] {
        let land = || Grid::from_fn(GridSize::new(30, 9, 2).unwrap(), |_| Terrain::GROUND);
        let mut sim = Sim::new(land());
        let other = sim.world().spawn(Zone::new(land())).id();
        let (zone, level) = if takes_stairs {
            (sim.zone, 1)
        } else {
            (other, 0)
        };
        for entrance in [at(3, 4), at(26, 4)] {
            let exit = entrance.on_level(level);
            sim.edit(match takes_stairs {
                true => MapEdit::Link(entrance, exit),
                false => MapEdit::OpenPortal {
                    entrance,
                    zone,
                    exit,
                },
            });
        }
        sim.world().spawn((
            Agent::at(at(3, 4).on_level(level)).in_zone(zone),
            RED,
            Solid::default(),
        ));
        let (walker, goal) = (
            walker(&mut sim, at(1, 1), BLUE, true),
            at(6, 7).on_level(level),
        );
        let walk = sim.start(walker, GoTo::new(Target::InZone(zone, goal)));
        assert_eq!(sim.finish(walk), Ok(()), "stairs: {takes_stairs}");
        assert_eq!(
            (sim.position(walker).zone(), sim.cell(walker)),
            (zone, goal)
        );
    }
}
