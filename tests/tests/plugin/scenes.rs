//! The three scenes as wholes.

use crate::kit::*;
use bevy_ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy_throng::{action::Slots, mob::ThinkMode, social::Social};
use std::collections::{HashMap, HashSet};
use throng_scenes::{Rules, SceneCommand};

#[test]
fn no_schedule_has_an_ambiguous_order() {
    let mut app = App::new();
    app.add_plugins((
        bevy_asset::AssetPlugin::default(),
        ThrongPlugins::default(),
        throng_scenes::ScenesPlugin,
    ));
    let mut schedules = app.world_mut().remove_resource::<Schedules>().unwrap();
    app.init_resource::<Schedules>();
    let mut checked = 0;
    for (label, schedule) in schedules.iter_mut() {
        // Bevy's own asset systems in these are ambiguous among themselves.
        if !["PreUpdate", "PostUpdate"].contains(&format!("{label:?}").as_str()) {
            schedule.set_build_settings(ScheduleBuildSettings {
                ambiguity_detection: LogLevel::Error,
                ..Default::default()
            });
            if let Err(error) = schedule.initialize(app.world_mut()) {
                panic!(
                    "{label:?}: {}",
                    error.to_string(schedule.graph(), app.world())
                );
            }
            checked += schedule.systems_len();
        }
    }
    assert!(checked > 50);
}

#[test]
fn counters_and_stage_times_reach_bevys_diagnostics() {
    use bevy_diagnostic::{DiagnosticPath, DiagnosticsStore};
    let mut sim = Sim::scene(&config(Rules::Wander, 50, 1));
    sim.app.init_resource::<DiagnosticsStore>();
    sim.run(1);
    let value = |name| {
        sim.app
            .world()
            .resource::<DiagnosticsStore>()
            .get(&DiagnosticPath::const_new(name))
            .unwrap()
            .value()
    };
    assert_eq!(
        [value("throng/agents"), value("throng/routes")],
        [Some(50.0); 2]
    );
    assert!(value("throng/ms/tick") >= value("throng/ms/routes"));
}

#[test]
fn the_order_of_rows_and_of_entities_is_no_part_of_the_model() {
    #[derive(Component)]
    struct Shuffled;
    for rules in [
        Rules::Wander,
        Rules::Village,
        Rules::Dungeon,
        Rules::Colony,
        Rules::Siege,
    ] {
        let [mut plain, mut shuffled] = [(); 2].map(|()| Sim::scene(&config(rules, 300, 1)));
        for tick in 0..300 {
            shuffled.world().spawn_empty();
            for agent in shuffled
                .agents()
                .into_iter()
                .skip(tick % 7)
                .step_by(7)
                .rev()
            {
                let mut agent = shuffled.world().entity_mut(agent);
                let _ = if tick % 2 == 0 {
                    agent.insert(Shuffled)
                } else {
                    agent.remove::<Shuffled>()
                };
            }
            [&mut plain, &mut shuffled]
                .into_iter()
                .for_each(|sim| bevy_throng::run_tick(sim.world()));
        }
        assert_eq!(plain.hash(), shuffled.hash(), "{rules:?}");
    }
}

#[test]
fn twenty_minutes_of_5000_villagers_who_vanish_at_random_with_their_places() {
    let (mut sim, mut rng) = (
        Sim::scene(&config(Rules::Village, 5_000, 1)),
        ThrongRng::new(1, 0),
    );
    let mut capacities = Vec::new();
    for _ in 0..400 {
        sim.hurry(30);
        let (agents, places) = (
            sim.agents(),
            sim.read(|places: Query<Entity, With<Place>>| places.iter().collect::<Vec<_>>()),
        );
        sim.despawn_any(&agents, &mut rng);
        sim.despawn_any(&places, &mut rng);
        capacities.push(sim.count("intent_capacity"));
    }
    // A day is 240 of these rounds, so by then every hour has been seen.
    assert!(capacities[399] <= capacities[250] + 256, "{capacities:?}");
    assert!(sim.count("conversations") > 10_000);
    sim.agents()
        .into_iter()
        .for_each(|agent| _ = sim.world().despawn(agent));
    sim.run(1);
    assert_eq!(
        ["intents", "reservations", "conversations_open"].map(|name| sim.count(name)),
        [0; 3]
    );
}

#[test]
fn wanderers_cross_the_levels_of_a_world_and_go_on_from_a_save() {
    let mut scene = config(Rules::Wander, 20, 1);
    scene.map = Some(concat!(env!("CARGO_MANIFEST_DIR"), "/samples/rooms.ldtk").into());
    let (mut sim, mut visits) = (Sim::scene(&scene), HashSet::new());
    for _ in 0..100 {
        sim.run(1);
        visits.extend(
            sim.agents()
                .into_iter()
                .map(|agent| (agent, sim.position(agent).zone())),
        );
    }
    assert!(visits.len() >= 30, "{}", visits.len());
    let mut later = Sim::empty();
    later.load(&sim.save());
    [&mut sim, &mut later]
        .into_iter()
        .for_each(|sim| sim.run(50));
    sim.assert_same(&mut later);
}

#[test]
fn villagers_walk_at_noon_hide_from_the_bell_carry_on_and_sleep_upstairs_too() {
    let mut sim = Sim::scene(&config(Rules::Village, 400, 1));
    let doing = |sim: &mut Sim, action| {
        sim.agents()
            .into_iter()
            .filter(|&agent| sim.doing(agent).contains(&action))
            .count()
    };
    sim.hurry(150);
    let walking = sim.read(|motions: Query<&Motion>| {
        motions
            .iter()
            .filter(|motion| motion.is_stepping(150))
            .count()
    });
    assert!(walking > 400 / 3, "{walking}");
    sim.command(SceneCommand::Alarm(true));
    sim.hurry(240);
    assert_eq!(doing(&mut sim, "cower"), 400);
    sim.hurry(300);
    assert!(doing(&mut sim, "cower") == 0 && doing(&mut sim, "work") > 0);
    sim.hurry(3_000);
    let upstairs =
        sim.read(|agents: Agents| agents.iter().filter(|agent| agent.cell.level == 1).count());
    assert!(
        doing(&mut sim, "sleep") == 400 && upstairs > 50,
        "{upstairs}"
    );
    let failing = sim.read(|agents: Query<&Slots>| {
        agents
            .iter()
            .filter(|slots| slots.failures_in_a_row() > 3)
            .count()
    });
    assert_eq!(failing, 0);
}

#[test]
fn circles_of_friends_form_in_the_village() {
    let mut sim = Sim::scene(&config(Rules::Village, 200, 1));
    sim.hurry(36_000);
    let friends = sim.read(|agents: Agents, social: Social| {
        let strongest = |agent| {
            social
                .ties(agent)
                .iter()
                .take(3)
                .map(|tie| tie.other)
                .collect::<HashSet<_>>()
        };
        agents
            .iter()
            .map(|agent| (agent.id, strongest(agent.entity)))
            .collect::<HashMap<_, _>>()
    });
    let (mut paths, mut triangles) = (0.0, 0.0);
    for (own, theirs) in &friends {
        for third in theirs
            .iter()
            .flat_map(|friend| &friends[friend])
            .filter(|&third| third != own)
        {
            paths += 1.0;
            triangles += f64::from(theirs.contains(third));
        }
    }
    // With three friends drawn at random from a hamlet of 100, 3% of friends' friends are friends.
    assert!(
        paths > 500.0 && triangles / paths > 0.06,
        "{triangles} of {paths}"
    );
}

#[test]
fn the_presence_grid_changes_no_tick_of_the_dungeon() {
    let mut totals = [0; 3];
    for (seed, think) in (0..12).zip([ThinkMode::Zone, ThinkMode::Near].into_iter().cycle()) {
        let mut sims = [true, false].map(|presence_grid| {
            let mut config = config(Rules::Dungeon, 240, seed);
            (config.think, config.presence_grid) = (think, presence_grid);
            (Sim::scene(&config), ThrongRng::new(seed, 0))
        });
        for tick in 1..=400 {
            let [with, without] = sims.each_mut().map(|(sim, rng)| {
                sim.run(1);
                let (hash, agents) = (sim.hash(), sim.agents());
                // The first eight are the players and their companions.
                let [traveller, host] =
                    [8, agents.len()].map(|count| agents[rng.below(count as u32) as usize]);
                sim.order(|orders| match tick {
                    200 => agents[8..]
                        .iter()
                        .step_by(2)
                        .for_each(|&mob| orders.kill(mob)),
                    _ if tick % 15 == 0 => orders.teleport(traveller, host),
                    _ => {}
                });
                hash
            });
            assert_eq!(with, without, "seed {seed}, tick {tick}");
        }
        assert_eq!(sims[1].0.count("scans_skipped"), 0);
        totals
            .iter_mut()
            .zip(["scans_skipped", "attacks", "deaths"])
            .for_each(|(total, name)| *total += sims[0].0.count(name));
    }
    assert!(totals.iter().all(|&total| total > 1_000), "{totals:?}");
}

#[test]
fn scripted_players_change_zones_and_leave_some_empty() {
    let mut sim = Sim::scene(&config(Rules::Dungeon, 400, 2));
    sim.run(2);
    assert_eq!(sim.count("lazy_thinks"), 0);
    sim.hurry(1_800);
    assert!(sim.count("lazy_thinks") > 0 && sim.count("deaths") > 50);
}

#[test]
fn the_hero_can_summon_beat_the_boss_die_and_start_again() {
    use throng_scenes::{Dungeon, Health, HeroCommand, Role};
    let mut sim = Sim::scene(&config(Rules::Dungeon, 4, 1));
    let find = |sim: &mut Sim, wanted: Role| {
        let mut agents = sim.agents().into_iter();
        agents.find(|&agent| sim.world().get::<Role>(agent) == Some(&wanted))
    };
    let meet_boss = |sim: &mut Sim, hit_points: u16| {
        sim.command(SceneCommand::Hero(HeroCommand::Stand));
        sim.run(2);
        let [hero, boss] = [Role::Hero, Role::Boss].map(|role| find(sim, role).unwrap());
        sim.world().entity_mut(hero).insert(Health {
            now: hit_points,
            max: hit_points,
        });
        sim.order(|orders| orders.teleport(hero, boss));
        let id = sim.world().get::<Agent>(boss).unwrap().id().unwrap();
        sim.command(SceneCommand::Hero(HeroCommand::Attack(id)));
        sim.command(SceneCommand::Hero(HeroCommand::Summon));
        sim.run(600);
        (hero, sim.world().get::<Health>(hero).unwrap().now)
    };
    let (hero, health) = meet_boss(&mut sim, 10_000);
    assert!(health > 0 && sim.world().resource::<Dungeon>().is_boss_beaten);
    assert!(
        sim.world()
            .get::<throng_scenes::Adventurer>(hero)
            .unwrap()
            .summon_ready
            > 0
    );

    sim.command(SceneCommand::Restart);
    sim.run(1);
    assert!(!sim.world().resource::<Dungeon>().is_boss_beaten);
    assert_eq!(meet_boss(&mut sim, 1).1, 0);
}
