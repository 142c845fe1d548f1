//! Units and their orders.

use crate::kit::*;
use bevy_throng::{
    action::Outcome,
    combat::{Blow, Health, Missile, Weapon},
    sense::{Hearing, Noise, Sight},
    spatial::Faction,
    unit::{
        GroupOrder, Unit,
        UnitOrder::{self, *},
        UnitOrderEnded,
    },
};

fn field(side: u16) -> Sim {
    let mut sim = Sim::open(side);
    sim.listen::<UnitOrderEnded>();
    sim
}

fn soldier(sim: &mut Sim, cell: Cell) -> Entity {
    sim.spawn(
        cell,
        (
            Unit::default(),
            Solid::default(),
            Sight::new(6),
            Weapon::new(Blow::new(10), secs(0.5)),
            Health::new(100),
        ),
    )
}

fn dummy(sim: &mut Sim, cell: Cell) -> Entity {
    sim.spawn(cell, (Faction::MOBS, Solid::default(), Health::new(30)))
}

fn command(sim: &mut Sim, units: &[Entity], order: impl Into<GroupOrder>) {
    sim.order(|orders| orders.command(units.iter().copied(), order));
}

fn ends(sim: &Sim) -> Vec<(UnitOrder, Outcome)> {
    sim.heard::<UnitOrderEnded>()
        .into_iter()
        .map(|(_, end)| (end.order, end.outcome))
        .collect()
}

#[test]
fn a_move_ignores_foes_and_a_queued_attack_move_fights_them_and_goes_on() {
    let mut sim = field(40);
    let (unit, foe) = (soldier(&mut sim, at(2, 10)), dummy(&mut sim, at(15, 13)));
    command(&mut sim, &[unit], Move(at(30, 10)));
    command(&mut sim, &[unit], AttackMove(at(2, 10)).queued());
    sim.run(100);
    assert_eq!(
        (ends(&sim), sim.count("attacks")),
        (vec![(Move(at(30, 10)), Ok(()))], 0)
    );
    assert_goes_on_alike(&mut sim, Sim::open(1), 140);
    assert!(
        is_dead(&sim, foe)
            && sim.cell(unit) == at(2, 10)
            && ends(&sim)[1] == (AttackMove(at(2, 10)), Ok(()))
    );
}

#[test]
fn one_without_an_order_goes_back_after_a_fight_and_is_not_lured_far() {
    let mut sim = field(60);
    let (unit, foe) = (soldier(&mut sim, at(10, 10)), dummy(&mut sim, at(15, 10)));
    sim.run(60);
    assert!(is_dead(&sim, foe) && sim.cell(unit) == at(10, 10));
    let bait = sim.spawn(at(15, 10), Faction::MOBS);
    sim.run(16);
    sim.start(bait, GoTo::new(at(59, 10)));
    let furthest = (0..150)
        .map(|_| (sim.run(1), sim.cell(unit).x).1)
        .max()
        .unwrap();
    assert!(
        (15..=23).contains(&furthest) && sim.cell(unit) == at(10, 10),
        "{furthest}"
    );
    let order = sim.order(|orders| orders.go_to(unit, at(3, 30))).unwrap();
    sim.finish(order).unwrap();
    sim.run(40);
    assert_eq!(sim.cell(unit), at(3, 30));
}

#[test]
fn a_unit_looks_for_one_who_shoots_from_beyond_its_sight_and_goes_to_a_noise() {
    let mut sim = field(40);
    let bow = Weapon::new(Blow::new(1), secs(1.0))
        .reaching(10)
        .shooting(Missile::new(30));
    let (unit, zone) = (soldier(&mut sim, at(10, 10)), sim.zone);
    let sniper = sim.spawn(
        at(19, 10),
        (Unit::default(), Faction::MOBS, bow, Health::new(20)),
    );
    sim.run(120);
    assert!(is_dead(&sim, sniper) && sim.cell(unit) == at(10, 10));
    sim.world().entity_mut(unit).insert(Hearing::default());
    sim.order(|orders| orders.make_noise(zone, Noise::new(at(10, 30), 25)));
    sim.run(80);
    assert_eq!(sim.cell(unit), at(10, 30));
}

#[test]
fn one_that_holds_strikes_only_what_is_in_its_round_range_and_is_not_pushed() {
    let mut sim = field(30);
    let bow = Weapon::new(Blow::new(30), secs(0.5))
        .reaching(5)
        .shooting(Missile::new(30));
    let archer = sim.spawn(at(10, 10), (Unit::default(), Solid::default(), bow));
    let [near, corner] = [at(15, 10), at(15, 15)].map(|cell| dummy(&mut sim, cell));
    command(&mut sim, &[archer], Hold);
    sim.run(40);
    assert!(is_dead(&sim, near) && !is_dead(&sim, corner) && sim.cell(archer) == at(10, 10));
    assert!(sim.world().get::<Solid>(archer).unwrap().holds_ground());
    command(&mut sim, &[archer], Stop);
    sim.run(40);
    assert!(is_dead(&sim, corner) && !sim.world().get::<Solid>(archer).unwrap().holds_ground());
}

#[test]
fn a_patrol_goes_round_its_points_for_ever_and_fights_on_the_way() {
    let mut sim = field(30);
    let (unit, points) = (
        soldier(&mut sim, at(2, 2)),
        [at(20, 2), at(20, 20), at(2, 20), at(2, 2)],
    );
    let foe = dummy(&mut sim, at(24, 10));
    points[..3]
        .iter()
        .for_each(|&point| command(&mut sim, &[unit], Patrol(point).queued()));
    let mut visits = Vec::from_iter((0..560).filter_map(|_| {
        (
            sim.run(1),
            points.iter().position(|&point| point == sim.cell(unit)),
        )
            .1
    }));
    visits.dedup();
    assert!(
        visits.starts_with(&[0, 1, 2, 3, 0, 1, 2, 3])
            && is_dead(&sim, foe)
            && ends(&sim).is_empty(),
        "{visits:?}"
    );
}

#[test]
fn focus_fire_passes_other_foes_and_a_guard_keeps_with_its_ward_until_that_is_gone() {
    let mut sim = field(50);
    let squad = [4, 5, 6].map(|y| soldier(&mut sim, at(2, y)));
    let [decoy, chief] = [at(10, 7), at(30, 5)].map(|cell| dummy(&mut sim, cell));
    let ward = sim.spawn(at(30, 12), Faction::PLAYERS);
    command(&mut sim, &squad, Attack(chief));
    command(&mut sim, &squad, Guard(ward).queued());
    sim.run(130);
    assert!(
        is_dead(&sim, chief) && !is_dead(&sim, decoy) && ends(&sim) == [(Attack(chief), Ok(())); 3]
    );
    let robber = dummy(&mut sim, at(33, 30));
    sim.start(ward, GoTo::new(at(30, 45)));
    assert_goes_on_alike(&mut sim, Sim::open(1), 200);
    assert!(
        is_dead(&sim, robber)
            && squad
                .iter()
                .all(|&unit| sim.cell(unit).distance(at(30, 45)) <= 3)
    );
    sim.world().despawn(ward);
    sim.run(16);
    assert_eq!(
        ends(&sim)[3..],
        [(Guard(ward), Err(Failure::TargetGone)); 3]
    );
}

#[test]
fn one_that_flees_gets_out_of_sight_and_orders_that_cannot_be_done_end() {
    let mut sim = field(40);
    sim.listen::<OrderRefused>();
    sim.edit(MapEdit::Fill(
        Area::new(at(30, 0), at(30, 39)),
        Terrain::WATER,
    ));
    let [foe, far] = [at(18, 20), at(38, 38)].map(|cell| dummy(&mut sim, cell));
    let unit = soldier(&mut sim, at(20, 20));
    command(&mut sim, &[unit, foe, unit], Flee);
    sim.run(50);
    assert!(
        sim.cell(unit).squared_distance(at(18, 20)) > 42
            && ends(&sim) == [(Flee, Ok(()))]
            && sim.count("attacks") == 0
    );
    for order in [
        Move(at(35, 5)),
        Attack(far),
        Attack(unit),
        Guard(far),
        Storm(at(u16::MAX, 9)),
    ] {
        command(&mut sim, &[unit], order.queued());
    }
    sim.run(220);
    assert!(
        ends(&sim).len() == 6 && ends(&sim)[1..].iter().all(|end| end.1.is_err()),
        "{:?}",
        ends(&sim)
    );
    (0..=Unit::MAX_ORDERS).for_each(|_| command(&mut sim, &[unit], Hold.queued()));
    sim.run(1);
    assert_eq!(sim.heard::<OrderRefused>().len(), 2);
}

/// How deep and how wide a group stands, when it faces this way.
fn extent(sim: &Sim, group: &[Entity], (x, y): (f64, f64)) -> [f64; 2] {
    [(x, y), (-y, x)].map(|(along_x, along_y)| {
        let along = group
            .iter()
            .map(|&agent| sim.cell(agent))
            .map(|cell| (f64::from(cell.x) * along_x + f64::from(cell.y) * along_y) / x.hypot(y));
        along.clone().fold(f64::MIN, f64::max) - along.fold(f64::MAX, f64::min) + 1.0
    })
}

#[test]
fn a_line_of_100_at_three_speeds_keeps_its_shape_on_a_slanting_march() {
    let mut sim = field(300);
    let line = Vec::from_iter((0..100).map(|y| soldier(&mut sim, at(60, 60 + y))));
    sim.order(|orders| {
        (0..).zip(&line).for_each(|(number, &unit)| {
            orders.set_speed(unit, Speed::new(3.0 + (number % 3) as f32).unwrap())
        })
    });
    command(
        &mut sim,
        &line,
        Move(at(220, 190)).formation(Formation::Line),
    );
    sim.hurry(150);
    assert_goes_on_alike(&mut sim, Sim::open(1), 10);
    for _ in 0..12 {
        sim.hurry(45);
        let [deep, wide] = extent(&sim, &line, (2.0, 1.0));
        assert!(
            deep <= 6.0 && (88.0..112.0).contains(&wide),
            "tick {}: {deep} by {wide}",
            sim.tick()
        );
    }
    sim.hurry(180);
    assert!(
        ends(&sim).len() == 100
            && ends(&sim).iter().all(|end| end.1.is_ok())
            && extent(&sim, &line, (2.0, 1.0))[0] <= 2.0
    );
}

#[test]
fn a_box_narrows_for_a_gate_and_forms_again() {
    let mut sim = field(80);
    sim.edit(MapEdit::Fill(
        Area::new(at(40, 0), at(40, 79)),
        Terrain::WALL,
    ));
    sim.edit(MapEdit::Fill(
        Area::new(at(40, 30), at(40, 32)),
        Terrain::GROUND,
    ));
    let company = Vec::from_iter(
        Area::new(at(5, 40), at(12, 47))
            .cells()
            .map(|cell| soldier(&mut sim, cell)),
    );
    command(
        &mut sim,
        &company,
        AttackMove(at(68, 44))
            .formation(Formation::Box)
            .facing(1, 0),
    );
    sim.hurry(700);
    assert!(
        ends(&sim).len() == 64
            && extent(&sim, &company, (1.0, 0.0))
                .iter()
                .all(|&side| side <= 10.0),
        "{:?}",
        extent(&sim, &company, (1.0, 0.0))
    );
}

#[test]
fn a_march_faces_any_way() {
    let mut sim = field(60);
    let line = Vec::from_iter((0..20).map(|y| solid(&mut sim, at(2, 20 + y))));
    sim.order(|orders| {
        orders.march(
            line.clone(),
            March::to(at(35, 30))
                .formation(Formation::Line)
                .facing(1, -1),
        )
    })
    .unwrap();
    sim.hurry(220);
    let [deep, wide] = extent(&sim, &line, (1.0, -1.0));
    assert!(deep < 1.1 && wide > 27.0, "{deep} by {wide}");
}

#[test]
fn two_armies_fight_until_one_is_gone_while_some_vanish() {
    let (mut sim, rng) = (field(70), &mut ThrongRng::new(2, 0));
    let armies = [(5, Faction::PLAYERS), (55, Faction::MOBS)].map(|(x, faction)| {
        let army = Vec::from_iter(
            Area::new(at(x, 28), at(x + 7, 40))
                .cells()
                .map(|cell| soldier(&mut sim, cell)),
        );
        army.iter()
            .for_each(|&unit| _ = sim.world().entity_mut(unit).insert(faction));
        command(&mut sim, &army, AttackMove(at(65 - x, 34)));
        army
    });
    for _ in 0..20 {
        sim.hurry(30);
        sim.despawn_any(&armies[1], rng);
    }
    let living = armies.map(|army| {
        army.into_iter()
            .filter(|&unit| sim.app.world().get_entity(unit).is_ok() && !is_dead(&sim, unit))
            .count()
    });
    assert!(living.contains(&0), "{living:?}");
}
