//! Solid agents: taking room, giving way and blocking.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    mob::{Attacked, Player},
    movement::{Crowd, Displaced, SolidSettings, Stranded},
    spatial::Faction,
};
use std::collections::BTreeSet;

fn blocker(sim: &mut Sim, outcome: Result<(), Failure>) -> Option<Entity> {
    let Err(Failure::Blocked(blocker)) = outcome else {
        return None;
    };
    sim.read(move |agents: Agents| agents.by_id(blocker.id()).map(|agent| agent.entity))
}

/// Two rooms of this side, and these rows of the wall between them open.
fn rooms(side: u16, doors: &[u16]) -> Sim {
    let mut grid = Grid::open(2 * side + 1, side).unwrap();
    for y in (0..side).filter(|y| !doors.contains(y)) {
        grid.set_terrain(at(side, y), Terrain::WALL).unwrap();
    }
    Sim::new(grid)
}

#[test]
fn a_crowd_that_is_put_on_one_cell_spreads_out_on_its_side_of_the_wall() {
    let mut sim = rooms(6, &[]);
    sim.listen::<Displaced>();
    sim.listen::<Stranded>();
    let crowd: Vec<_> = (0..37).map(|_| solid(&mut sim, at(5, 3))).collect();
    let ghost = sim.spawn(at(5, 3), ());
    sim.run(1);
    let cells: BTreeSet<_> = crowd[..36].iter().map(|&agent| sim.cell(agent)).collect();
    assert!(cells.len() == 36 && cells.iter().all(|cell| cell.x < 6));
    assert_eq!([sim.cell(crowd[0]), sim.cell(ghost)], [at(5, 3); 2]);
    assert_eq!(sim.heard::<Displaced>().len(), 35);
    assert_eq!(sim.heard::<Stranded>()[0].1.agent, crowd[36]);

    sim.order(|orders| orders.teleport(crowd[1], at(9, 3)));
    sim.order(|orders| orders.teleport(crowd[36], at(9, 3)));
    sim.run(1);
    assert_eq!(sim.cell(crowd[1]).distance(sim.cell(crowd[36])), 1);
}

#[test]
fn the_dead_the_disabled_and_those_who_opt_out_take_no_room_until_they_are_back() {
    type Change = fn(&mut Sim, Entity);
    let cases: [(Change, Change); 3] = [
        (
            |sim, agent| sim.order(|orders| orders.kill(agent)),
            |sim, agent| sim.order(|orders| orders.revive(agent)),
        ),
        (
            |sim, agent| _ = sim.world().entity_mut(agent).insert(Disabled),
            |sim, agent| _ = sim.world().entity_mut(agent).remove::<Disabled>(),
        ),
        (
            |sim, agent| _ = sim.world().entity_mut(agent).remove::<Solid>(),
            |sim, agent| _ = sim.world().entity_mut(agent).insert(Solid::default()),
        ),
    ];
    for (leave, come_back) in cases {
        let mut sim = Sim::new(ascii("....."));
        let (guard, walker) = (
            sim.spawn(at(2, 0), Solid::holding_ground()),
            solid(&mut sim, at(0, 0)),
        );
        sim.run(1);
        leave(&mut sim, guard);
        let walk = sim.start(walker, GoTo::new(at(2, 0)));
        assert_eq!((sim.finish(walk), sim.cell(guard)), (Ok(()), at(2, 0)));
        come_back(&mut sim, guard);
        sim.run(1);
        assert_eq!(
            (sim.cell(walker), sim.cell(guard).distance(at(2, 0))),
            (at(2, 0), 1)
        );
    }
}

#[test]
fn friends_step_round_then_push_and_trade_only_where_neither_helps() {
    for (map, counter) in [
        (".......\n.......", "sidesteps"),
        (".......\n###.###", "pushes"),
        (".......", "trades"),
    ] {
        let mut sim = Sim::new(ascii(map));
        let (walker, idler) = (solid(&mut sim, at(0, 0)), solid(&mut sim, at(3, 0)));
        let walk = sim.start(walker, GoTo::new(at(6, 0)));
        assert_eq!(sim.finish(walk), Ok(()));
        sim.run(10);
        assert_eq!([sim.cell(walker), sim.cell(idler)], [at(6, 0), at(3, 0)]);
        let used = ["sidesteps", "pushes", "trades"]
            .into_iter()
            .filter(|name| sim.count(name) > 0);
        assert_eq!(Vec::from_iter(used), [counter]);
    }
}

#[test]
fn two_who_meet_head_on_keep_right() {
    let mut sim = Sim::open(12);
    let [east, west] = [at(0, 5), at(11, 5)].map(|cell| solid(&mut sim, cell));
    sim.start(east, GoTo::new(at(11, 5)));
    sim.start(west, GoTo::new(at(0, 5)));
    for _ in 0..50 {
        sim.run(1);
        assert!(sim.cell(east).y >= 5 && sim.cell(west).y <= 5);
    }
    assert_eq!([sim.cell(east), sim.cell(west)], [at(11, 5), at(0, 5)]);
}

#[test]
fn without_trading_a_dead_end_fails_and_names_the_other() {
    let mut sim = Sim::new(ascii("...."));
    sim.world().resource_mut::<SolidSettings>().trading = false;
    let (walker, idler) = (solid(&mut sim, at(0, 0)), solid(&mut sim, at(1, 0)));
    let walk = sim.start(walker, GoTo::new(at(3, 0)));
    sim.run(30);
    assert_eq!(
        sim.read(move |crowd: Crowd| crowd.waits_for(walker)),
        Some(idler)
    );
    let outcome = sim.finish(walk);
    assert_eq!(
        (blocker(&mut sim, outcome), sim.count("trades")),
        (Some(idler), 0)
    );
}

#[test]
fn one_who_works_or_holds_its_ground_is_waited_for_and_never_moved() {
    let mut sim = Sim::new(ascii("....."));
    add_chop(&mut sim);
    let (walker, worker) = (solid(&mut sim, at(0, 0)), solid(&mut sim, at(2, 0)));
    sim.start(worker, Chop(20));
    let walk = sim.start(walker, GoTo::new(at(4, 0)));
    sim.run(20);
    assert_eq!([sim.cell(walker), sim.cell(worker)], [at(1, 0), at(2, 0)]);
    assert_eq!(sim.finish(walk), Ok(()));

    sim.order(|orders| orders.hold_ground(worker, true));
    let back = sim.start(walker, GoTo::new(at(0, 0)));
    let outcome = sim.finish(back);
    assert_eq!(
        (blocker(&mut sim, outcome), sim.cell(worker)),
        (Some(worker), at(2, 0))
    );
}

#[test]
fn one_guard_holds_a_door_against_200() {
    let mut sim = rooms(30, &[15]);
    let guard = sim.spawn(at(30, 15), (Solid::default(), Faction::PLAYERS));
    let cells = Area::new(at(2, 5), at(11, 24)).cells();
    let horde: Vec<_> = cells
        .map(|cell| sim.spawn(cell, (Solid::default(), Faction::MOBS)))
        .collect();
    let walks = sim
        .order(|orders| orders.march(horde.clone(), March::to(at(50, 15))))
        .unwrap();
    sim.run(400);
    for (walk, agent) in walks.into_iter().zip(horde) {
        let outcome = sim.ended(walk).expect("it has ended").1;
        assert_eq!(blocker(&mut sim, outcome), Some(guard));
        assert!(sim.cell(agent).x < 30);
    }
    assert_eq!(sim.cell(guard), at(30, 15));
}

#[test]
fn a_barred_move_takes_another_door_and_slips_through_no_diagonal_line() {
    let mut sim = rooms(50, &[2, 47]);
    sim.spawn(at(50, 2), (Solid::default(), Faction::PLAYERS));
    let raider = sim.spawn(at(45, 2), (Solid::default(), Faction::MOBS));
    let walk = sim.start(raider, GoTo::new(at(55, 2)));
    assert_eq!((sim.finish(walk), sim.cell(raider)), (Ok(()), at(55, 2)));

    let mut sim = Sim::open(8);
    let line: Vec<_> = (0..8)
        .map(|x| sim.spawn(at(x, 7 - x), (Solid::default(), Faction::PLAYERS)))
        .collect();
    let raider = sim.spawn(at(0, 0), (Solid::default(), Faction::MOBS));
    let walk = sim.start(raider, GoTo::new(at(7, 7)));
    let outcome = sim.finish(walk);
    assert!(line.contains(&blocker(&mut sim, outcome).unwrap()));
}

fn wolves(sim: &mut Sim, side: u8, cells: impl Iterator<Item = Cell>) -> Vec<Entity> {
    let mut wolf = Species::new("wolf");
    (wolf.aggressive, wolf.wanders, wolf.solid, wolf.side) = (true, false, true, side);
    sim.app.add_species(SpeciesList::new([wolf])).unwrap();
    sim.listen::<Attacked>();
    cells
        .map(|cell| sim.spawn(cell, Mob::new("wolf")))
        .collect()
}

#[test]
fn mobs_surround_their_target_and_the_rest_wait_until_there_is_room() {
    let mut sim = Sim::open(30);
    let hero = sim.spawn(at(15, 15), (Player, Solid::default()));
    let pack = wolves(&mut sim, 1, Area::new(at(6, 12), at(8, 18)).cells());
    let ring = |sim: &Sim, pack: &[Entity]| {
        Vec::from_iter(
            pack.iter()
                .copied()
                .filter(|&wolf| sim.cell(wolf).distance(at(15, 15)) == 1),
        )
    };
    sim.run(150);
    let (first, steps) = (ring(&sim, &pack), sim.count("steps"));
    assert_eq!((first.len(), sim.cell(hero)), (8, at(15, 15)));
    sim.run(50);
    assert_eq!(sim.count("steps"), steps);
    first.iter().for_each(|&wolf| _ = sim.world().despawn(wolf));
    sim.run(100);
    let rest: Vec<_> = pack
        .into_iter()
        .filter(|wolf| !first.contains(wolf))
        .collect();
    assert_eq!(ring(&sim, &rest).len(), 8);
}

#[test]
fn a_mob_attacks_the_enemy_who_keeps_it_from_its_target() {
    let mut sim = Sim::new(ascii("........"));
    sim.spawn(at(7, 0), (Player, Solid::default()));
    let guard = sim.spawn(at(4, 0), (Faction::PLAYERS, Solid::default()));
    wolves(&mut sim, 1, [at(0, 0)].into_iter());
    sim.run(40);
    let blows = sim.heard::<Attacked>();
    assert!(!blows.is_empty() && blows.iter().all(|(_, blow)| blow.target == guard));
}

#[test]
fn a_big_mob_strikes_from_its_edge_on_every_side() {
    for start in [at(2, 9), at(17, 9), at(9, 2), at(9, 17)] {
        let mut sim = Sim::open(22);
        sim.spawn(at(10, 10), (Player, Solid::default()));
        let ogre = wolves(&mut sim, 3, [start].into_iter())[0];
        sim.run(50);
        let body = MoveClass::WALKER.with_side(3).footprint(sim.cell(ogre));
        assert_eq!(body.distance(Area::around(at(10, 10), 0)), 1);
        assert!(sim.count("attacks") > 0);
    }
}

#[test]
fn a_big_agent_fails_at_a_narrow_door_takes_it_once_widened_and_pushes_small_friends() {
    let mut sim = rooms(10, &[4]);
    let (zone, big) = (sim.zone, Agent::at(at(1, 4)).side(2));
    let ogre = sim.world().spawn((big, Solid::default())).id();
    let idlers = [at(10, 4), at(11, 4), at(11, 5)].map(|cell| solid(&mut sim, cell));
    let walk = sim.start(ogre, GoTo::new(at(17, 4)));
    assert_eq!(
        (sim.finish(walk), sim.count("routes_searched")),
        (Err(Failure::Unreachable), 0)
    );
    sim.order(|orders| orders.edit(zone, MapEdit::Set(at(10, 5), Terrain::GROUND)));
    let walk = sim.start(ogre, GoTo::new(at(17, 4)));
    assert_eq!((sim.finish(walk), sim.cell(ogre)), (Ok(()), at(17, 4)));
    assert_eq!(
        sim.read(move |crowd: Crowd| crowd.occupant(zone, at(18, 5))),
        Some(ogre)
    );
    assert!(idlers.iter().all(|&idler| sim.cell(idler).x < 17));

    // Only its lower right cell is built over.
    sim.order(|orders| orders.edit(zone, MapEdit::Set(at(18, 5), Terrain::WALL)));
    sim.run(1);
    assert_eq!(sim.cell(ogre).distance(at(17, 4)), 1);
}

#[test]
fn stairs_and_portals_are_shared_like_any_cell() {
    let mut sim = Sim::new(ascii("...#..."));
    let (near, far) = (
        sim.zone,
        sim.world().spawn(Zone::new(ascii("...\n..."))).id(),
    );
    sim.order(|orders| {
        orders.edit(near, MapEdit::Link(at(2, 0), at(4, 0)));
        orders.edit(
            near,
            MapEdit::OpenPortal {
                entrance: at(6, 0),
                zone: far,
                exit: at(0, 0),
            },
        );
    });
    let [up, down] = [at(0, 0), at(6, 0)].map(|cell| solid(&mut sim, cell));
    let squatter = sim
        .world()
        .spawn((Agent::at(at(0, 0)).in_zone(far), Solid::default()))
        .id();
    let walks = [
        sim.start(up, GoTo::new(Target::InZone(far, at(2, 0)))),
        sim.start(down, GoTo::new(at(0, 0))),
    ];
    assert_eq!(walks.map(|walk| sim.finish(walk)), [Ok(()); 2]);
    sim.run(10);
    assert_eq!(
        [up, down, squatter].map(|agent| sim.cell(agent)),
        [at(2, 0), at(0, 0), at(0, 0)]
    );
}

#[test]
fn two_groups_of_500_pass_each_other_through_a_door_two_wide() {
    let mut sim = rooms(40, &[19, 20]);
    let mut walks = Vec::new();
    for (corner, goal) in [(at(5, 8), at(65, 20)), (at(55, 8), at(15, 20))] {
        let cells = Area::new(corner, at(corner.x + 19, corner.y + 24)).cells();
        let group: Vec<_> = cells.map(|cell| solid(&mut sim, cell)).collect();
        let handles = sim
            .order(|orders| orders.march(group.clone(), March::to(goal)))
            .unwrap();
        walks.extend(
            handles
                .into_iter()
                .zip(group)
                .map(|(handle, agent)| (handle, agent, goal.x > 40)),
        );
    }
    (0..100).for_each(|_| sim.hurry(30));
    for (walk, agent, ends_east) in walks {
        assert_eq!(sim.ended(walk).map(|end| end.1), Some(Ok(())));
        assert_eq!(sim.cell(agent).x > 40, ends_east);
    }
}

#[test]
fn a_clone_and_an_agent_that_is_made_anew_each_take_room_of_their_own() {
    let mut sim = Sim::open(9);
    let (zone, first) = (sim.zone, solid(&mut sim, at(4, 4)));
    sim.run(1);
    let clone = sim.world().entity_mut(first).clone_and_spawn();
    sim.run(1);
    assert_eq!(
        (sim.cell(first), sim.cell(clone).distance(at(4, 4))),
        (at(4, 4), 1)
    );
    sim.world().entity_mut(first).insert(Agent::at(at(0, 0)));
    sim.run(1);
    let occupants =
        sim.read(move |crowd: Crowd| [at(0, 0), at(4, 4)].map(|cell| crowd.occupant(zone, cell)));
    assert_eq!(occupants, [Some(first), None]);
}
