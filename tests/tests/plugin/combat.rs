//! Weapons, health, projectiles, area blows and knock-back.

use crate::kit::*;
use bevy_throng::{
    combat::{
        Attacked, Blow, Breached, Breakable, Health, Hit, Missile, Projectiles, Wall, Weapon,
    },
    nav::Direction,
    spatial::Faction,
};

fn health(sim: &Sim, agent: Entity) -> u32 {
    sim.app.world().get::<Health>(agent).unwrap().now
}

fn foe(sim: &mut Sim, cell: Cell) -> Entity {
    sim.spawn(cell, (Faction::MOBS, Health::new(100)))
}

fn friend(sim: &mut Sim, cell: Cell) -> Entity {
    sim.spawn(cell, (Faction::PLAYERS, Health::new(100)))
}

fn bow(missile: Missile) -> Weapon {
    Weapon::new(Blow::new(10), secs(0.1))
        .reaching(20)
        .shooting(missile)
}

fn strike(sim: &mut Sim, agent: Entity, target: impl Into<Target>) -> IntentHandle {
    let attack = sim.world().get::<Weapon>(agent).unwrap().attack();
    sim.start(agent, Task::new(attack).target(target))
}

#[test]
fn two_who_strike_in_one_tick_both_die_and_the_revived_have_their_health_again() {
    let mut sim = Sim::open(8);
    sim.listen::<Attacked>();
    let pair = [2, 3].map(|x| {
        sim.spawn(
            at(x, 2),
            (Weapon::new(Blow::new(7), secs(1.0)), Health::new(7)),
        )
    });
    strike(&mut sim, pair[0], pair[1]);
    strike(&mut sim, pair[1], pair[0]);
    sim.run(1);
    assert!(pair.iter().all(|&agent| is_dead(&sim, agent)) && sim.heard::<Attacked>().len() == 2);
    sim.order(|orders| {
        orders.heal(pair[1], 5);
        orders.revive(pair[0]);
        orders.hurt(pair[0], Blow::new(4), None);
        orders.heal(pair[0], 1);
    });
    sim.run(1);
    assert_eq!(pair.map(|agent| health(&sim, agent)), [4, 0]);
}

#[test]
fn a_game_without_health_hears_of_each_hit_and_nobody_dies() {
    let mut sim = Sim::open(8);
    sim.listen::<Hit>();
    let (smith, anvil) = (
        sim.spawn(at(2, 2), Weapon::new(Blow::new(900), secs(1.0))),
        sim.spawn(at(3, 3), ()),
    );
    let blow = strike(&mut sim, smith, anvil);
    assert_eq!(sim.finish(blow), Ok(()));
    let hits = Vec::from_iter(
        sim.heard::<Hit>()
            .into_iter()
            .map(|(_, hit)| (hit.attacker, hit.target, hit.damage)),
    );
    assert!(hits == [(Some(smith), anvil, 900)] && !is_dead(&sim, anvil));
}

#[test]
fn a_shot_takes_its_time_passes_friends_and_is_stopped_by_a_body_or_a_wall_unless_it_is_lobbed() {
    for (is_lobbed, obstacle, expected) in [
        (false, 0, [90, 100]),
        (false, 1, [100, 90]),
        (false, 2, [100, 100]),
        (true, 1, [90, 100]),
        (true, 2, [90, 100]),
    ] {
        let mut sim = Sim::open(30);
        let missile = if is_lobbed {
            Missile::new(10).lobbed()
        } else {
            Missile::new(10)
        };
        let archer = sim.spawn(at(2, 5), (Faction::PLAYERS, bow(missile)));
        let (comrade, target, shield) = (
            friend(&mut sim, at(4, 5)),
            foe(&mut sim, at(17, 5)),
            foe(&mut sim, at(12, 9)),
        );
        strike(&mut sim, archer, target);
        sim.run(2);
        match obstacle {
            1 => sim.order(|orders| orders.teleport(shield, at(12, 5))),
            2 => sim.edit(MapEdit::Set(at(12, 5), Terrain::WALL)),
            _ => {}
        }
        sim.run(13);
        assert_eq!(health(&sim, target), 100);
        sim.run(1);
        assert_eq!(
            [target, shield].map(|agent| health(&sim, agent)),
            expected,
            "{is_lobbed} {obstacle}"
        );
        assert!(
            health(&sim, comrade) == 100 && sim.world().resource::<Projectiles>().iter().len() == 0
        );
    }
}

#[test]
fn a_shot_leads_one_who_walks_on_and_misses_one_who_turns() {
    for (is_solid, delay, turns) in (0..16).map(|case| (case % 2 == 0, case / 4 + 3, case % 4 > 1))
    {
        let mut sim = Sim::open(40);
        let (archer, target) = (
            sim.spawn(at(2, 15), (Faction::PLAYERS, bow(Missile::new(12)))),
            foe(&mut sim, at(18, 10)),
        );
        if is_solid {
            sim.world().entity_mut(target).insert(Solid::default());
        }
        sim.start(target, GoTo::new(at(18, 21)));
        sim.run(delay);
        strike(&mut sim, archer, target);
        sim.run(1);
        if turns {
            sim.order(|orders| orders.go_to(target, at(18, 0))).unwrap();
        }
        sim.run(20);
        assert_eq!(
            health(&sim, target),
            if turns { 100 } else { 90 },
            "{is_solid} {delay}"
        );
    }
}

#[test]
fn accuracy_is_the_share_of_lobbed_shots_that_hit_and_a_save_holds_those_in_flight() {
    let mut sim = Sim::open(30);
    let archer = sim.spawn(
        at(2, 15),
        (
            Faction::PLAYERS,
            bow(Missile::new(10).lobbed().accuracy(70)),
        ),
    );
    let target = sim.spawn(at(18, 15), Faction::MOBS);
    sim.start(
        archer,
        Task::new(bow(Missile::new(1)).attack())
            .target(target)
            .repeat(400),
    );
    sim.hurry(200);
    assert!(sim.world().resource::<Projectiles>().iter().len() > 10);
    assert_goes_on_alike(&mut sim, Sim::open(1), 20);
    sim.hurry(220);
    assert!(
        sim.count("projectiles") == 400 && (255..305).contains(&sim.count("hits")),
        "{}",
        sim.count("hits")
    );
}

#[test]
fn an_area_is_round_and_spares_friends_and_those_behind_a_wall() {
    let mut sim = Sim::open(20);
    sim.edit(MapEdit::Set(at(11, 10), Terrain::WALL));
    let foes =
        [at(10, 10), at(10, 13), at(8, 8), at(7, 7), at(12, 10)].map(|cell| foe(&mut sim, cell));
    let (zone, mage) = (sim.zone, friend(&mut sim, at(10, 9)));
    sim.order(|orders| orders.blast(zone, at(10, 10), Blow::new(30).area(3), Some(mage)));
    sim.run(1);
    assert_eq!(
        (foes.map(|agent| health(&sim, agent)), health(&sim, mage)),
        ([70, 70, 70, 100, 100], 100)
    );
    sim.order(|orders| {
        orders.blast(
            zone,
            at(10, 10),
            Blow::new(1).area(1).hurting_friends(),
            Some(mage),
        );
        orders.shoot(
            zone,
            (at(0, 9), at(19, 9)),
            (Missile::new(200), Blow::new(5)),
            None,
        );
    });
    sim.run(2);
    assert_eq!(health(&sim, mage), 94);
}

#[test]
fn knock_back_stops_at_walls_and_bodies_and_the_move_goes_on() {
    let mut sim = Sim::new(ascii("..........\n......#...\n..........\n.........."));
    let thrown = [0, 1, 2].map(|y| solid(&mut sim, at(2, y)));
    let ghost = sim.spawn(at(2, 2), ());
    solid(&mut sim, at(5, 2));
    let walk = sim.start(thrown[0], GoTo::new(at(0, 0)));
    sim.order(|orders| {
        thrown
            .iter()
            .chain([&ghost])
            .for_each(|&agent| orders.knock_back(agent, Direction::East, 200))
    });
    sim.run(1);
    assert_eq!(
        [thrown[0], thrown[1], thrown[2], ghost].map(|agent| sim.cell(agent).x),
        [9, 5, 4, 9]
    );
    assert_goes_on_alike(&mut sim, Sim::open(1), 10);
    assert_eq!((sim.finish(walk), sim.cell(thrown[0])), (Ok(()), at(0, 0)));
}

#[test]
fn blasts_in_a_walking_crowd_throw_nobody_into_a_wall_or_onto_another() {
    let rng = &mut ThrongRng::new(3, 0);
    let mut sim = Sim::open(24);
    let (zone, west) = (sim.zone, Area::new(at(0, 0), at(11, 23)));
    sim.edit(MapEdit::Fill(
        Area::new(at(12, 0), at(12, 23)),
        Terrain::WATER,
    ));
    let crowd = Vec::from_iter((0..120).map(|number| {
        let agent =
            Agent::at(at(number % 8, number / 8)).side(if number % 40 == 0 { 2 } else { 1 });
        sim.world().spawn((agent, Solid::default())).id()
    }));
    for _ in 0..150 {
        sim.order(|orders| {
            let _ = orders.go_to(crowd[rng.below(120) as usize], rng.cell_in(west));
            orders.shoot(
                zone,
                (rng.cell_in(west), rng.cell_in(west)),
                (Missile::new(30), Blow::new(1).area(3).knocking_back(4)),
                None,
            );
        });
        sim.run(1);
    }
    assert!(sim.count("hits") > 1_000 && crowd.iter().all(|&agent| west.contains(sim.cell(agent))));
    assert_goes_on_alike(&mut sim, Sim::open(1), 10);
}

#[test]
fn a_wall_breaks_once_after_its_strength_and_a_new_one_is_whole() {
    let mut sim = Sim::new(ascii("..#.."));
    sim.listen::<Breached>();
    let zone = sim.zone;
    sim.world().entity_mut(zone).insert(Breakable::new([
        Wall::new(Terrain::WALL, 25).leaving(Terrain::MUD)
    ]));
    let miners = [1, 3].map(|x| sim.spawn(at(x, 0), Weapon::new(Blow::new(10), secs(0.1))));
    let strength = |sim: &mut Sim| {
        sim.read(move |zones: Res<Zones>, walls: Single<&Breakable>| {
            walls.strength(zones.grid(zone).unwrap(), at(2, 0))
        })
    };
    miners
        .iter()
        .for_each(|&miner| _ = strike(&mut sim, miner, at(2, 0)));
    sim.run(2);
    sim.order(|orders| orders.mend(zone, at(2, 0), 3));
    assert_goes_on_alike(&mut sim, Sim::open(1), 2);
    assert_eq!(strength(&mut sim), Some(8));
    miners
        .iter()
        .for_each(|&miner| _ = strike(&mut sim, miner, at(2, 0)));
    sim.run(2);
    assert_eq!(
        (
            strength(&mut sim),
            sim.heard::<Breached>().len(),
            sim.count("breaches")
        ),
        (None, 1, 1)
    );
    sim.edit(MapEdit::Set(at(2, 0), Terrain::WALL));
    sim.run(1);
    assert_eq!(strength(&mut sim), Some(25));
}

#[test]
fn orders_with_bad_input_are_refused_and_whatever_vanishes_in_flight_does_no_harm() {
    let mut sim = Sim::open(30);
    sim.listen::<OrderRefused>();
    let (zone, nobody) = (sim.zone, sim.world().spawn_empty().id());
    let (archer, target) = (
        sim.spawn(at(2, 5), (Faction::PLAYERS, bow(Missile::new(0)))),
        foe(&mut sim, at(4, 5)),
    );
    let (blow, far) = (
        Blow::new(u32::MAX).area(255).knocking_back(255),
        at(u16::MAX, 0),
    );
    sim.order(|orders| {
        orders.hurt(nobody, blow, None);
        orders.blast(zone, far, blow, Some(nobody));
        orders.shoot(nobody, (at(0, 0), at(1, 1)), (Missile::new(9), blow), None);
        orders.heal(archer, 1);
        orders.mend(zone, at(0, 0), 1);
        orders.make_noise(zone, bevy_throng::sense::Noise::new(far, 255));
    });
    strike(&mut sim, archer, target);
    sim.run(2);
    assert_eq!(sim.heard::<OrderRefused>().len(), 6);
    sim.world().despawn(archer);
    assert_goes_on_alike(&mut sim, Sim::open(1), 22);
    assert_eq!(health(&sim, target), 90);
    sim.order(|orders| orders.shoot(zone, (at(0, 0), at(29, 29)), (Missile::new(1), blow), None));
    sim.run(1);
    sim.world().despawn(zone);
    sim.run(1);
    assert_eq!(sim.world().resource::<Projectiles>().iter().len(), 0);
}

#[test]
fn a_mob_with_a_weapon_and_health_needs_no_rules_of_the_game() {
    let mut sim = Sim::open(20);
    let mut boar = Species::new("boar");
    boar.wanders = false;
    sim.app.add_species(SpeciesList::new([boar])).unwrap();
    let boar = sim.spawn(
        at(12, 5),
        (
            Mob::new("boar"),
            Weapon::new(Blow::new(50), secs(1.0)),
            Health::new(100),
        ),
    );
    let hunter = sim.spawn(
        at(5, 5),
        (
            bevy_throng::mob::Player,
            bow(Missile::new(20)),
            Health::new(100),
        ),
    );
    strike(&mut sim, hunter, boar);
    sim.run(60);
    assert!(health(&sim, boar) == 90 && is_dead(&sim, hunter));
}
