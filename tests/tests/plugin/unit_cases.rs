//! Units in other games than a battle of two armies.

use crate::kit::*;
use bevy_throng::{
    combat::{Blow, Building, Gate, Health, Weapon},
    nav::Direction,
    sense::Cone,
    spatial::{Enmity, Faction},
    unit::{Unit, UnitOrder},
};

const RED: Faction = Faction(3);
const BLUE: Faction = Faction(4);

fn soldier(sim: &mut Sim, cell: Cell, faction: Faction) -> Entity {
    let sword = Weapon::new(Blow::new(5), secs(1.0));
    sim.spawn(
        cell,
        (
            Unit::default(),
            Solid::default(),
            faction,
            sword,
            Health::new(500),
        ),
    )
}

fn health(sim: &mut Sim, agent: Entity) -> u32 {
    sim.world().get::<Health>(agent).unwrap().now
}

fn tower(sim: &mut Sim, cell: Cell) -> Entity {
    sim.world()
        .spawn((Agent::at(cell).side(2), Building, RED, Health::new(20)))
        .id()
}

fn order_count(sim: &mut Sim, unit: Entity) -> usize {
    sim.world().get::<Unit>(unit).unwrap().orders().len()
}

#[test]
fn peace_ends_a_fight() {
    let mut sim = Sim::open(20);
    let both = [
        soldier(&mut sim, at(5, 5), RED),
        soldier(&mut sim, at(10, 5), BLUE),
    ];
    sim.run(50);
    sim.world()
        .resource_mut::<Enmity>()
        .set_enemies(RED, BLUE, false);
    sim.run(1);
    let before = both.map(|one| health(&mut sim, one));
    sim.run(60);
    assert!(before[0] < 500);
    assert_eq!(both.map(|one| health(&mut sim, one)), before);
}

#[test]
fn one_with_a_cone_turns_on_an_attacker_behind_it_and_flees_until_it_is_clear() {
    let mut sim = Sim::open(90);
    let (guard, thief) = (
        soldier(&mut sim, at(20, 5), RED),
        soldier(&mut sim, at(19, 5), BLUE),
    );
    sim.world()
        .entity_mut(guard)
        .insert(Cone::new(90, Direction::East));
    sim.run(40);
    assert!(health(&mut sim, thief) < 500);
    sim.order(|orders| {
        orders.command([guard], UnitOrder::Flee);
        orders.command([thief], UnitOrder::Attack(guard));
    });
    sim.run(30);
    assert_eq!(order_count(&mut sim, guard), 1);
}

#[test]
fn a_tower_that_replaces_another_in_one_tick_stands_in_its_place() {
    for is_killed in [false, true] {
        let mut sim = Sim::open(20);
        let old = tower(&mut sim, at(14, 4));
        sim.run(2);
        match is_killed {
            true => sim.order(|orders| orders.kill(old)),
            false => _ = sim.world().despawn(old),
        }
        let new = tower(&mut sim, at(14, 4));
        sim.run(1);
        let zone = sim.zone;
        let grid = sim.app.world().resource::<Zones>().grid(zone).unwrap();
        let closed = grid
            .size()
            .cells()
            .filter(|&cell| !grid.is_open(MoveClass::WALKER, cell));
        assert_eq!(
            Vec::from_iter(closed),
            Vec::from_iter(Area::new(at(14, 4), at(15, 5)).cells())
        );
        assert_eq!(sim.cell(new), at(14, 4));
    }
}

#[test]
fn a_storm_pulls_down_a_building_in_its_way_and_ends_for_the_whole_crowd() {
    let mut grid = Grid::open(50, 14).unwrap();
    grid.fill(Area::new(at(24, 2), at(25, 13)), Terrain::WALL)
        .unwrap();
    let mut sim = Sim::new(grid);
    let tower = tower(&mut sim, at(24, 0));
    let horde = Vec::from_iter(
        Area::new(at(0, 0), at(5, 5))
            .cells()
            .map(|cell| soldier(&mut sim, cell, BLUE)),
    );
    sim.order(|orders| orders.command(horde.clone(), UnitOrder::Storm(at(42, 7))));
    sim.hurry(900);
    assert!(is_dead(&sim, tower));
    for unit in horde {
        assert!(
            order_count(&mut sim, unit) == 0 && sim.cell(unit).distance(at(42, 7)) < 8,
            "{}",
            sim.cell(unit)
        );
    }
}

#[test]
fn an_unarmed_unit_walks_and_an_armed_one_passes_what_cannot_be_broken() {
    let mut sim = Sim::open(30);
    sim.spawn(at(10, 2), (Gate, BLUE));
    let victim = sim.spawn(at(10, 22), (BLUE, Health::new(9)));
    let units = [
        soldier(&mut sim, at(3, 5), RED),
        sim.spawn(at(3, 21), (Unit::default(), RED)),
    ];
    for (unit, y) in units.into_iter().zip([5, 21]) {
        sim.order(|orders| orders.command([unit], UnitOrder::AttackMove(at(25, y))));
    }
    sim.run(100);
    assert_eq!(units.map(|unit| sim.cell(unit)), [at(25, 5), at(25, 21)]);
    assert_eq!(health(&mut sim, victim), 9);
}
