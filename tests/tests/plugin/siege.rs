//! The scene `siege`.

use crate::kit::*;
use bevy_throng::{
    combat::Projectiles,
    sense::{Fog, Hearing, Seen},
    spatial::Faction,
    unit::{Unit, UnitOrder},
};
use throng_scenes::{Role, Rules, SceneCommand, Siege, SiegeCommand, SiegeEnd, SquadOrder, Work};

fn siege(sim: &Sim) -> &Siege {
    sim.app.world().resource()
}

fn with_role(sim: &mut Sim, role: Role) -> Vec<Entity> {
    let agents = sim.agents().into_iter();
    agents
        .filter(|&agent| sim.app.world().get::<Role>(agent) == Some(&role))
        .collect()
}

fn play_out(sim: &mut Sim) -> SiegeEnd {
    while siege(sim).end().is_none() {
        sim.hurry(100);
        assert!(sim.tick() < 6_000, "{} are left", siege(sim).horde_left());
    }
    siege(sim).end().unwrap()
}

#[test]
fn the_town_holds_by_itself_through_breaches_and_goes_on_from_a_save_with_projectiles_in_flight() {
    let mut sim = Sim::scene(&config(Rules::Siege, 2_000, 1));
    sim.hurry(280);
    let asleep =
        sim.read(|horde: Query<&Hearing>| horde.iter().filter(|hearing| !hearing.is_off).count());
    assert!(
        asleep < 2_000 * 14 / 15 && asleep > 500,
        "noise has left {asleep} asleep"
    );
    while sim.count("breaches") == 0 || sim.world().resource::<Projectiles>().iter().len() < 5 {
        sim.hurry(7);
        assert!(siege(&sim).end().is_none());
    }
    assert_goes_on_alike(&mut sim, Sim::empty(), 25);
    assert_eq!(play_out(&mut sim), SiegeEnd::Held);
}

#[test]
fn the_player_builds_in_sight_for_gold_commands_a_squad_and_can_lose() {
    let mut sim = Sim::scene(&config(Rules::Siege, 1_500, 2));
    sim.run(3);
    let (zone, town, middle, gold) = (
        sim.zone,
        siege(&sim).town(),
        siege(&sim).middle(),
        siege(&sim).gold(),
    );
    assert_eq!(
        sim.world()
            .resource::<Fog>()
            .seen(zone, Faction::PLAYERS, at(0, 0)),
        Seen::Never
    );
    let counts = |sim: &mut Sim| [Role::Tower, Role::Gate].map(|role| with_role(sim, role).len());
    let (before, yard) = (counts(&mut sim), middle.offset(4, 4).unwrap());
    let rampart = at(town.min.x + 8, town.min.y);
    for (work, cells) in [
        (
            Work::Wall,
            vec![at(0, 0), middle, yard, yard, at(u16::MAX, 0)],
        ),
        (Work::Gate, vec![rampart]),
        (
            Work::Tower,
            vec![
                at(middle.x - 5, middle.y + 4),
                at(middle.x - 5, middle.y - 5),
            ],
        ),
    ] {
        sim.command(SceneCommand::Siege(SiegeCommand::Build(work, cells)));
    }
    sim.run(2);
    assert_eq!(counts(&mut sim), before.map(|count| count + 1));
    assert_eq!(
        gold - siege(&sim).gold(),
        [Work::Wall, Work::Gate, Work::Tower]
            .map(Work::price)
            .iter()
            .sum::<u32>()
    );
    let gate = *with_role(&mut sim, Role::Gate).last().unwrap();
    assert!(sim.cell(gate) == rampart && !siege(&sim).has_steward());

    let everyone =
        sim.read(|agents: Agents| agents.iter().map(|agent| agent.id).collect::<Vec<_>>());
    let order = SquadOrder::Move(at(1, 1));
    sim.command(SceneCommand::Siege(SiegeCommand::Order {
        squad: everyone,
        order,
        formation: Formation::Blob,
        is_queued: false,
    }));
    sim.run(2);
    let marching = |sim: &mut Sim, role| {
        with_role(sim, role)
            .into_iter()
            .filter(|&unit| {
                matches!(
                    sim.world().get::<Unit>(unit).unwrap().orders().next(),
                    Some(UnitOrder::Move(_))
                )
            })
            .count()
    };
    assert!(marching(&mut sim, Role::Archer) > 20 && marching(&mut sim, Role::Ghoul) == 0);
    assert_eq!(play_out(&mut sim), SiegeEnd::Fallen);
}

#[test]
fn a_siege_runs_on_any_map_with_any_horde_and_with_no_bodies() {
    for (map, agents, solid) in [
        (Some("room.map"), 3, true),
        (Some("tower.txt"), 40, false),
        (None, 0, true),
        (None, 1, false),
    ] {
        let mut scene = config(Rules::Siege, agents, 1);
        (scene.map, scene.solid) = (
            map.map(|name| {
                [env!("CARGO_MANIFEST_DIR"), "samples", name]
                    .iter()
                    .collect()
            }),
            solid,
        );
        let mut sim = Sim::scene(&scene);
        sim.run(20);
        sim.command(SceneCommand::Restart);
        sim.command(SceneCommand::Solid(!solid));
        assert_goes_on_alike(&mut sim, Sim::empty(), 5);
    }
}
