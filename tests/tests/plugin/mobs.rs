//! Each rule of a mob's think, and the spatial index under it.

use crate::kit::*;
use bevy_throng::{
    mob::*,
    spatial::{Dead, Faction, Nearby, Provokes},
};

/// `wolf` is the given species and does not stroll. `pup` is passive, and `boss` calls three.
fn lair(side: u16, change: impl FnOnce(&mut Species)) -> Sim {
    let [mut wolf, mut pup] = ["wolf", "pup"].map(Species::new);
    let mut boss = Species::new("boss").with_slaves("pup", 3);
    (wolf.wanders, pup.wanders, boss.wanders) = (false, false, false);
    change(&mut wolf);
    let mut sim = Sim::open(side);
    sim.app
        .add_species(SpeciesList::new([wolf, pup, boss]))
        .unwrap();
    sim.listen::<Attacked>();
    sim.listen::<Died>();
    sim
}

fn hunters(side: u16) -> Sim {
    lair(side, |wolf| wolf.aggressive = true)
}

fn wolf(sim: &mut Sim, cell: Cell) -> Entity {
    sim.spawn(cell, Mob::new("wolf"))
}

fn target(sim: &mut Sim, mob: Entity) -> Option<Entity> {
    sim.read(move |mobs: Mobs| mobs.get(mob).unwrap().target)
}

#[test]
fn aggro_is_at_exactly_view_range_from_every_side_across_blocks_and_at_corners() {
    let mut sim = lair(45, |wolf| (wolf.aggressive, wolf.can_move) = (true, false));
    let (whole, corners) = (
        Area::new(at(0, 0), at(44, 44)),
        [at(0, 0), at(44, 0), at(0, 44), at(44, 44)],
    );
    let homes: Vec<_> = corners
        .into_iter()
        .chain((16..24).map(|x| at(x, 39 - x)))
        .collect();
    let wolves: Vec<_> = homes.iter().map(|&home| wolf(&mut sim, home)).collect();
    for cell in homes
        .iter()
        .flat_map(|&home| whole.ring(home, 10).chain(whole.ring(home, 11)))
    {
        let player = sim.spawn(cell, Player);
        sim.run(1);
        for (&mob, home) in wolves.iter().zip(&homes) {
            assert_eq!(
                target(&mut sim, mob),
                (home.distance(cell) <= 10).then_some(player),
                "{home} and {cell}"
            );
        }
        sim.world().despawn(player);
    }
}

#[test]
fn a_companion_provokes_a_wall_hides_and_a_teleport_is_noticed_at_once() {
    let mut sim = hunters(80);
    let (zone, player, companion) = (
        sim.zone,
        sim.spawn(at(79, 79), Player),
        sim.spawn(at(5, 0), Provokes),
    );
    let [first, second] = [at(0, 0), at(40, 40)].map(|cell| wolf(&mut sim, cell));
    sim.order(|orders| orders.edit(zone, MapEdit::Set(at(42, 40), Terrain::WALL)));
    sim.order(|orders| orders.teleport(player, at(45, 40)));
    sim.run(1);
    assert_eq!(
        [first, second].map(|mob| target(&mut sim, mob)),
        [Some(companion), None]
    );
    sim.order(|orders| orders.teleport(player, at(40, 50)));
    sim.run(1);
    assert_eq!(target(&mut sim, second), Some(player));
}

#[test]
fn a_mob_chases_attacks_at_its_interval_and_drops_the_dead() {
    let mut sim = hunters(20);
    let (player, mob) = (sim.spawn(at(6, 0), Player), wolf(&mut sim, at(0, 0)));
    sim.run(50);
    let ticks: Vec<_> = sim
        .heard::<Attacked>()
        .iter()
        .map(|(tick, _)| *tick)
        .collect();
    assert_eq!((sim.cell(mob), ticks), (at(5, 0), vec![16, 26, 36, 46]));
    sim.order(|orders| orders.kill(player));
    sim.run(1);
    assert_eq!(target(&mut sim, mob), None);
    sim.order(|orders| orders.revive(player));
    sim.run(1);
    assert_eq!(target(&mut sim, mob), Some(player));
}

#[test]
fn the_leash_starts_long_and_shrinks_a_cell_a_step_to_chase_range() {
    let mut sim = hunters(200);
    let (player, mob) = (sim.spawn(at(10, 0), Player), wolf(&mut sim, at(0, 0)));
    let leash = |sim: &mut Sim| sim.read(move |mobs: Mobs| mobs.get(mob).unwrap().leash);
    sim.run(1);
    assert_eq!(leash(&mut sim), 22);
    sim.start(player, GoTo::new(at(199, 0)));
    while target(&mut sim, mob).is_some() {
        let (steps, distance) = (sim.cell(mob).x, sim.cell(player).x - sim.cell(mob).x);
        assert!(
            leash(&mut sim).abs_diff(22_u16.saturating_sub(steps).max(12)) <= 1
                && distance <= leash(&mut sim)
        );
        sim.run(1);
    }
    assert_eq!(
        (sim.cell(player).x - sim.cell(mob).x, leash(&mut sim)),
        (13, 12)
    );
}

#[test]
fn a_hit_turns_a_passive_mob_which_recruits_its_own_kind_in_view() {
    let mut sim = lair(40, |wolf| {
        (wolf.assist, wolf.retarget_when_hit) = (true, true)
    });
    let (far, near) = (sim.spawn(at(0, 4), Player), sim.spawn(at(0, 1), Player));
    let [victim, helper, distant] = [0, 10, 22].map(|x| wolf(&mut sim, at(x, 0)));
    let pup = sim.spawn(at(3, 0), Mob::new("pup"));
    sim.run(1);
    for (attacker, expected) in [(far, far), (near, near), (far, near)] {
        sim.order(|orders| orders.hit(victim, attacker));
        sim.run(1);
        assert_eq!(target(&mut sim, victim), Some(expected));
    }
    assert_eq!(
        [helper, distant, pup].map(|mob| target(&mut sim, mob)),
        [Some(near), None, None]
    );
}

#[test]
fn change_chase_switches_to_an_enemy_in_attack_range() {
    let mut sim = lair(40, |wolf| {
        (wolf.aggressive, wolf.change_chase) = (true, true)
    });
    let (mob, _first) = (wolf(&mut sim, at(0, 0)), sim.spawn(at(9, 0), Player));
    sim.run(1);
    let second = sim.spawn(at(4, 1), Player);
    sim.run(12);
    assert_eq!(target(&mut sim, mob), Some(second));
}

#[test]
fn loot_outranks_aggression_and_is_taken_once() {
    let mut sim = lair(30, |wolf| (wolf.aggressive, wolf.looter) = (true, true));
    sim.listen::<Looted>();
    let (zone, player) = (sim.zone, sim.spawn(at(0, 3), Player));
    let [mob, _rival] = [(); 2].map(|()| wolf(&mut sim, at(0, 0)));
    let item = sim.world().spawn(Loot::new(zone, at(6, 0))).id();
    sim.run(10);
    assert_eq!(target(&mut sim, mob), None);
    sim.run(15);
    let looted: Vec<_> = sim
        .heard::<Looted>()
        .iter()
        .map(|(_, looted)| (looted.mob, looted.item))
        .collect();
    assert_eq!(
        (looted, target(&mut sim, mob)),
        (vec![(mob, item)], Some(player))
    );
}

#[test]
fn slaves_are_called_follow_fight_teleport_and_die_with_the_master() {
    let mut sim = lair(90, |_| {});
    let (player, boss) = (
        sim.spawn(at(20, 12), Player),
        sim.spawn(at(5, 5), Mob::new("boss")),
    );
    sim.run(1);
    // They were spawned in the pass, and have not thought yet.
    assert_eq!((sim.count("agents"), sim.count("hard_thinks")), (5, 1));
    let slaves = sim.agents()[2..].to_vec();
    let at_heel = |sim: &Sim| {
        slaves
            .iter()
            .all(|&slave| sim.cell(slave).distance(sim.cell(boss)) <= 2)
    };
    assert!(at_heel(&sim));
    sim.start(boss, GoTo::new(at(20, 5)));
    sim.run(100);
    assert!(at_heel(&sim));
    sim.order(|orders| orders.hit(boss, player));
    sim.run(2);
    assert_eq!(target(&mut sim, slaves[0]), Some(player));
    sim.order(|orders| orders.teleport(boss, at(80, 80)));
    sim.run(1);
    assert!(at_heel(&sim));
    sim.order(|orders| orders.kill(boss));
    sim.run(1);
    assert_eq!(sim.heard::<Died>().len(), 4);
    sim.run(20);
    assert_eq!(sim.agents(), [player]);
}

#[test]
fn a_summon_finds_mobs_with_no_player_near() {
    let mut sim = lair(90, |_| {});
    sim.world().resource_mut::<MobSettings>().think = ThinkMode::Near;
    let (player, prey) = (sim.spawn(at(0, 0), Player), wolf(&mut sim, at(33, 0)));
    let summon = sim.spawn(at(25, 0), (Mob::new("pup"), Servant::Summon(player)));
    sim.run(1);
    assert_eq!(target(&mut sim, summon), Some(prey));
    sim.world().despawn(player);
    sim.run(1);
    assert!(sim.world().get::<Dead>(summon).is_some());
}

#[test]
fn lazy_mobs_think_once_a_second_spread_over_it_and_do_not_attack() {
    let mut sim = lair(99, |wolf| (wolf.aggressive, wolf.wanders) = (true, true));
    sim.spawn(at(50, 51), Provokes);
    (0..100).for_each(|_| _ = wolf(&mut sim, at(50, 50)));
    for tick in 1..=300 {
        sim.run(1);
        assert_eq!(sim.count("lazy_thinks"), 10 * tick);
    }
    assert!(
        sim.count("steps") > 0
            && sim.count("hard_thinks") + sim.count("scans") + sim.count("attacks") == 0
    );

    let mut sim = lair(99, |_| {});
    sim.world().resource_mut::<MobSettings>().think = ThinkMode::Near;
    sim.spawn(at(20, 20), Player);
    let mobs = [at(36, 4), at(37, 20)].map(|cell| wolf(&mut sim, cell));
    sim.run(10);
    assert_eq!(
        sim.read(move |read: Mobs| mobs.map(|mob| read.get(mob).unwrap().thinks_hard)),
        [true, false]
    );
    assert_eq!(
        (sim.count("hard_thinks"), sim.count("lazy_thinks")),
        (10, 1)
    );
}

#[test]
fn ten_thousand_deaths_in_one_tick_leave_the_invariants_whole_and_respawn() {
    let mut sim = hunters(300);
    let (zone, whole) = (sim.zone, Area::new(at(0, 0), at(299, 299)));
    sim.spawn(at(150, 150), Player);
    sim.order(|orders| {
        orders.set_spawns(
            zone,
            SpawnList::new([
                SpawnArea::new("wolf", 9_600, whole),
                SpawnArea::new("boss", 100, whole),
            ]),
        )
    });
    // In the very stage in which they think, and each of them twice.
    let massacre = |mobs: Query<Entity, With<Mob>>, clock: Res<TickClock>, mut orders: Orders| {
        mobs.iter()
            .chain(&mobs)
            .filter(|_| clock.tick() == 10)
            .for_each(|mob| orders.kill(mob));
    };
    sim.app
        .add_systems(ThrongTick, massacre.in_set(ThrongSystems::Think));
    sim.run(10);
    assert_eq!(sim.count("deaths"), 10_000);
    sim.hurry(99);
    assert_eq!(sim.count("agents"), 1);
    sim.run(2);
    assert_eq!(sim.count("agents"), 10_001);
}

#[test]
fn the_spatial_index_agrees_with_a_look_at_everyone() {
    let (mut sim, mut rng) = (Sim::open(50), ThrongRng::new(4, 0));
    let (zone, whole) = (sim.zone, Area::new(at(0, 0), at(49, 49)));
    (0..200).for_each(|number| {
        _ = sim.spawn(rng.cell_in(whole), (Faction(number % 3), Mind::wander()))
    });
    for _ in 0..200 {
        sim.run(1);
        let (cell, range) = (
            rng.cell_in(Area::around(at(25, 25), 35)),
            rng.below(20) as u16,
        );
        sim.read(move |nearby: Nearby, agents: Agents| {
            let within: Vec<_> = agents
                .iter()
                .filter(|agent| agent.cell.distance(cell) <= range)
                .collect();
            assert!(
                nearby
                    .within(zone, cell, range)
                    .iter()
                    .map(|found| found.id)
                    .eq(within.iter().map(|agent| agent.id))
            );
            let nearest = within
                .iter()
                .filter(|agent| agent.id.0 % 3 == 1)
                .min_by_key(|agent| agent.cell.distance(cell));
            assert_eq!(
                nearby
                    .nearest(zone, cell, range, Faction(1))
                    .map(|found| found.id),
                nearest.map(|agent| agent.id)
            );
        });
    }
}

#[test]
fn factions_fight_only_while_they_are_enemies() {
    let mut sim = hunters(20);
    let hunter = wolf(&mut sim, at(2, 2));
    sim.spawn(at(19, 19), Player);
    let bystander = sim.spawn(at(5, 2), (Provokes, Faction::NEUTRAL));
    sim.run(5);
    assert_eq!(target(&mut sim, hunter), None);
    let mut settings = sim.world().resource_mut::<bevy_throng::spatial::Enmity>();
    settings.set_enemies(Faction::NEUTRAL, Faction::MOBS, true);
    assert!(settings.are_enemies(Faction::MOBS, Faction::NEUTRAL));
    sim.run(2);
    assert_eq!(target(&mut sim, hunter), Some(bystander));
}

fn archer_on(map: &str, change: impl FnOnce(&mut Species)) -> (Sim, Entity) {
    let mut sim = lair(4, |wolf| {
        (wolf.aggressive, wolf.attack_range) = (true, 4);
        change(wolf);
    });
    sim.edit(MapEdit::Replace(ascii(map).into()));
    sim.run(1);
    let archer = wolf(&mut sim, at(0, 0));
    (sim, archer)
}

#[test]
fn a_ranged_mob_walks_into_range_of_one_whom_it_cannot_reach() {
    for is_aggressive in [true, false] {
        let (mut sim, archer) = archer_on(".....~.", |wolf| wolf.aggressive = is_aggressive);
        let player = sim.spawn(at(6, 0), Player);
        sim.run(1);
        if !is_aggressive {
            sim.order(|orders| orders.hit(archer, player));
        }
        sim.run(30);
        assert_eq!(sim.cell(archer), at(2, 0));
        assert!(sim.heard::<Attacked>().len() >= 2);
    }
}

#[test]
fn a_ranged_mob_looks_for_a_clear_line_and_leaves_alone_whom_it_can_never_hit() {
    for (map, can_hit) in [
        (".....#.\n.....~~\n.....~~", true),
        (".....#.\n.....#.", false),
        ("..~~~~.", false),
    ] {
        let (mut sim, archer) = archer_on(map, |_| {});
        let player = sim.spawn(at(6, 0), Player);
        sim.run(1);
        sim.order(|orders| orders.hit(archer, player));
        sim.run(40);
        assert_eq!(target(&mut sim, archer).is_some(), can_hit, "{map}");
        assert_eq!(sim.heard::<Attacked>().is_empty(), !can_hit, "{map}");
    }
}

#[test]
fn a_ranged_mob_goes_on_to_the_shore_when_the_bridge_falls() {
    let (mut sim, archer) = archer_on("..........", |_| {});
    sim.spawn(at(9, 0), Player);
    sim.run(4);
    sim.edit(MapEdit::Set(at(7, 0), Terrain::WATER));
    sim.run(30);
    assert_eq!(sim.cell(archer), at(5, 0));
    assert!(!sim.heard::<Attacked>().is_empty());
}

#[test]
fn a_mob_walks_to_the_shore_to_bite_a_swimmer() {
    let (mut sim, biter) = archer_on(".....~~", |wolf| wolf.attack_range = 1);
    sim.world()
        .spawn((Agent::at(at(5, 0)).class(MoveClass::SWIMMER), Player));
    sim.run(30);
    assert_eq!(sim.cell(biter), at(4, 0));
    assert!(!sim.heard::<Attacked>().is_empty());
}

#[test]
fn a_mob_that_has_a_mind_does_not_stroll_off() {
    let mut sim = lair(30, |wolf| wolf.wanders = true);
    let watch = Compound::ordered("watch").method(Method::new("stand").then(Step::wait(2, 3)));
    sim.app
        .add_domain(Domain::new("sentry").task(watch))
        .unwrap();
    let sentry = sim.spawn(at(15, 15), (Mob::new("wolf"), Mind::new("sentry")));
    let stray = wolf(&mut sim, at(15, 15));
    sim.spawn(at(0, 0), Player);
    sim.run(200);
    assert_eq!(sim.cell(sentry), at(15, 15));
    assert_ne!(sim.cell(stray), at(15, 15));
}

#[test]
fn living_mobs_take_the_body_of_a_changed_species() {
    let mut sim = hunters(20);
    let mob = wolf(&mut sim, at(5, 5));
    for (solid, side) in [(false, 1), (true, 3), (false, 2)] {
        let mut species = Species::new("wolf");
        (species.solid, species.side) = (solid, side);
        sim.order(|orders| orders.set_species(&SpeciesList::new([species])))
            .unwrap();
        sim.run(2);
        let mob = sim.world().entity(mob);
        assert_eq!(
            (
                mob.contains::<Solid>(),
                mob.get::<Motion>().unwrap().class().side()
            ),
            (solid, side)
        );
    }
}

#[test]
fn a_summon_follows_its_master_through_a_portal_of_the_zone() {
    let mut sim = lair(4, |_| {});
    sim.edit(MapEdit::Replace(ascii("....#....").into()));
    crate::walking::open_portal(&mut sim, at(3, 0), None, at(5, 0));
    sim.run(1);
    let master = sim.spawn(at(8, 0), Player);
    let pet = sim.spawn(at(0, 0), (Mob::new("pup"), Servant::Summon(master)));
    sim.run(40);
    assert_eq!(sim.cell(pet), at(6, 0));
}
