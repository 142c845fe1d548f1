//! Going to any tick of a recording.

use crate::kit::*;
use bevy_throng::{
    save::{History, HistoryError},
    state::{LoadError, StateHash},
};
use serde::{Deserialize, Serialize};
use throng_scenes::Rules;

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Tax(u32);

impl Saved for Tax {
    const NAME: &'static str = "tax";
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Purse(u32);

impl Saved for Purse {
    const NAME: &'static str = "purse";
}

fn history(sim: &mut Sim) -> &History {
    sim.world().resource()
}

fn go_to(sim: &mut Sim, tick: u32) {
    History::go_to(sim.world(), tick).unwrap();
}

fn market() -> Sim {
    let mut sim = Sim::open(20);
    sim.app
        .save_resource::<Tax>()
        .save_component::<Purse>()
        .init_resource::<History>();
    let collect = |tax: Res<Tax>, mut purses: Query<&mut Purse>| {
        purses.iter_mut().for_each(|mut purse| purse.0 += tax.0)
    };
    sim.app
        .add_systems(ThrongTick, collect.in_set(ThrongSystems::Commands));
    sim
}

/// 100 ticks with input of every kind. Gives the hash after each, with the input that followed it.
fn played() -> (Sim, Vec<StateHash>) {
    let mut sim = market();
    sim.world().insert_resource(Tax(1));
    let folk = Vec::from_iter((0..6).map(|x| sim.spawn(at(x, 3), (Mind::wander(), Purse(0)))));
    let hashes = (0..=100).map(|tick| {
        sim.run((tick > 0).into());
        match tick {
            7 => _ = sim.start(folk[0], GoTo::new(at(19, 19))),
            30 => _ = sim.world().despawn(folk[1]),
            31 => _ = sim.spawn(at(9, 9), Mind::wander()),
            55 => sim.world().resource_mut::<Tax>().0 = 5,
            60 => sim.world().get_mut::<Purse>(folk[2]).unwrap().0 = 0,
            65 => _ = sim.world().entity_mut(folk[3]).remove::<Purse>(),
            70 => sim.edit(MapEdit::Fill(Area::around(at(10, 10), 2), Terrain::WALL)),
            _ => {}
        }
        sim.hash()
    });
    let hashes = hashes.collect();
    (sim, hashes)
}

#[test]
fn every_tick_is_reached_in_any_order_and_play_goes_on_with_the_recorded_input() {
    let (mut sim, hashes) = played();
    assert_eq!(
        Vec::from_iter(history(&mut sim).inputs()),
        [7, 30, 31, 55, 60, 65, 70]
    );
    for tick in (0..=100).map(|step| step * 37 % 101) {
        go_to(&mut sim, tick);
        assert_eq!(sim.hash(), hashes[tick as usize], "tick {tick}");
    }
    go_to(&mut sim, 3);
    let inputs = Vec::from_iter(history(&mut sim).inputs());
    for hash in &hashes[4..] {
        sim.run(1);
        // Input is given just before the next tick.
        let is_input_due = inputs.contains(&sim.tick());
        assert!(is_input_due || sim.hash() == *hash, "tick {}", sim.tick());
    }
    assert_eq!(
        (history(&mut sim).ticks(), history(&mut sim).difference()),
        (Some(0..=100), None)
    );
    assert_eq!(
        History::go_to(sim.world(), 101),
        Err(HistoryError::NotRecorded(101))
    );
}

#[test]
fn new_input_in_the_past_replaces_what_came_after_and_a_load_ends_the_recording() {
    let (mut sim, hashes) = played();
    go_to(&mut sim, 20);
    sim.spawn(at(1, 1), Mind::wander());
    sim.run(15);
    assert_eq!(
        (history(&mut sim).ticks(), sim.agents().len()),
        (Some(0..=35), 7)
    );
    let end = sim.hash();
    go_to(&mut sim, 19);
    assert_eq!(sim.hash(), hashes[19]);
    go_to(&mut sim, 35);
    assert_eq!(sim.hash(), end);
    let save = sim.save();
    sim.load(&save);
    sim.run(2);
    assert_eq!(history(&mut sim).ticks(), Some(35..=37));
}

#[test]
fn no_scene_gives_input_by_itself_or_runs_otherwise_for_being_recorded() {
    for &(name, rules) in Rules::NAMED {
        let [mut sim, mut plain] = [(); 2].map(|()| Sim::scene(&config(rules, 40, 3)));
        sim.app.init_resource::<History>();
        [&mut sim, &mut plain]
            .into_iter()
            .for_each(|sim| sim.hurry(120));
        assert_eq!(history(&mut sim).inputs().count(), 0, "{name}");
        go_to(&mut sim, 11);
        sim.hurry(109);
        assert_eq!(
            (sim.hash(), history(&mut sim).difference()),
            (plain.hash(), None),
            "{name}"
        );
    }
}

#[test]
fn a_rule_that_reads_what_is_not_saved_is_found_out_in_its_tick() {
    #[derive(Resource)]
    struct Key(u32);
    let mut sim = Sim::open(20);
    let agent = sim.spawn(at(1, 1), ());
    let obey = move |key: Res<Key>, mut orders: Orders| {
        if orders.clock().tick() == key.0 {
            orders.go_to(agent, at(15, 1)).unwrap();
        }
    };
    sim.app.init_resource::<History>().insert_resource(Key(10));
    sim.app
        .add_systems(ThrongTick, obey.in_set(ThrongSystems::Commands));
    sim.run(15);
    sim.app.insert_resource(Key(0));
    go_to(&mut sim, 14);
    assert_eq!(
        (history(&mut sim).difference(), history(&mut sim).ticks()),
        (Some(10), Some(0..=15))
    );
    go_to(&mut sim, 5);
    sim.run(7);
    assert_eq!(history(&mut sim).ticks(), Some(0..=12));
}

#[test]
fn the_oldest_ticks_give_way_to_the_limit() {
    let (mut sim, hashes) = played();
    let limit = history(&mut sim).bytes() / 2;
    sim.world().resource_mut::<History>().limit = limit;
    sim.spawn(at(1, 1), ());
    sim.run(1);
    let first = *history(&mut sim).ticks().unwrap().start();
    assert!(first > 0 && history(&mut sim).bytes() <= limit + 8);
    go_to(&mut sim, first);
    assert_eq!(sim.hash(), hashes[first as usize]);
}

#[test]
fn an_export_plays_in_another_app_and_a_damaged_one_changes_nothing() {
    let (mut sim, hashes) = played();
    let bytes = History::export(sim.world(), 30).unwrap();
    assert_eq!(
        (sim.hash(), history(&mut sim).ticks()),
        (hashes[100].clone(), Some(0..=100))
    );
    let mut other = market();
    let before = other.hash();
    let mut flipped = bytes.clone();
    flipped[40] ^= 1;
    for bad in [
        &[][..],
        &bytes[..14],
        &bytes[..bytes.len() - 1],
        &flipped,
        sim.save().as_bytes(),
    ] {
        assert!(matches!(
            History::import(other.world(), bad),
            Err(HistoryError::NotAHistory(_))
        ));
    }
    assert_eq!(other.hash(), before);
    let lacking = History::import(Sim::open(5).world(), &bytes);
    assert!(matches!(
        lacking,
        Err(HistoryError::Load(LoadError::UnknownData(_)))
    ));

    History::import(other.world(), &bytes).unwrap();
    assert_eq!(
        (other.tick(), history(&mut other).ticks()),
        (30, Some(30..=100))
    );
    other.run(70);
    assert_eq!(
        (other.hash(), history(&mut other).difference()),
        (hashes[100].clone(), None)
    );
}

#[test]
fn a_file_of_format_3_opens() {
    let (mut sim, bytes) = (market(), include_bytes!("../../format_3/market.history"));
    History::import(sim.world(), bytes).unwrap();
    assert_eq!(
        Vec::from_iter(history(&mut sim).inputs()),
        [31, 55, 60, 65, 70]
    );
    go_to(&mut sim, 100);
    assert_eq!(
        (sim.world().resource::<Tax>().0, sim.agents().len()),
        (5, 6)
    );
}

#[test]
fn a_step_back_after_a_long_jump_runs_few_ticks_again() {
    #[derive(Resource, Default)]
    struct Ticks(u32);
    let mut sim = market();
    let count = |mut ticks: ResMut<Ticks>| ticks.0 += 1;
    sim.app.insert_resource(Tax(1)).init_resource::<Ticks>();
    sim.app
        .add_systems(ThrongTick, count.in_set(ThrongSystems::Commands));
    sim.spawn(at(3, 3), (Mind::wander(), Purse(0)));
    let hashes = Vec::from_iter((0..200).map(|_| (sim.hash(), sim.run(1)).0));
    // An export holds no checkpoint but its first.
    let bytes = History::export(sim.world(), 0).unwrap();
    History::import(sim.world(), &bytes).unwrap();
    for tick in [150, 90] {
        go_to(&mut sim, tick);
        sim.world().resource_mut::<Ticks>().0 = 0;
        go_to(&mut sim, tick - 1);
        assert_eq!(sim.world().resource::<Ticks>().0, 19);
        assert_eq!(sim.hash(), hashes[tick as usize - 1]);
    }
}

#[test]
fn a_change_to_any_component_of_the_model_is_input() {
    use bevy_throng::{
        combat::*,
        plan::Drafted,
        spatial::{Enmity, Faction},
    };
    let changes: [fn(&mut World, Entity); 6] = [
        |world, agent| _ = world.entity_mut(agent).insert(Drafted),
        |world, agent| _ = world.entity_mut(agent).remove::<Solid>(),
        |world, agent| world.get_mut::<Health>(agent).unwrap().now = 3,
        |world, agent| _ = (world.entity_mut(agent)).insert(Weapon::new(Blow::new(1), secs(1.0))),
        |world, agent| _ = world.entity_mut(agent).insert(Faction::MOBS),
        |world, _| world.insert_resource(Enmity::only([])),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut sim = Sim::open(20);
        sim.app.init_resource::<History>();
        let agent = sim.spawn(at(5, 5), (Mind::wander(), Solid::default(), Health::new(9)));
        sim.run(12);
        change(sim.world(), agent);
        sim.run(20);
        let end = sim.hash();
        go_to(&mut sim, 5);
        sim.run(27);
        assert_eq!(sim.hash(), end, "change {number}");
    }
}

#[test]
fn a_game_that_writes_the_same_value_in_every_frame_can_watch_its_past() {
    let mut sim = market();
    sim.spawn(at(1, 1), (Mind::wander(), Purse(0)));
    let play = |sim: &mut Sim, ticks| {
        for _ in 0..ticks {
            sim.world().insert_resource(Tax(1));
            sim.run(1);
        }
    };
    play(&mut sim, 50);
    assert!(history(&mut sim).inputs().count() <= 1);
    sim.world().insert_resource(Tax(1));
    go_to(&mut sim, 10);
    play(&mut sim, 5);
    assert_eq!(history(&mut sim).ticks(), Some(0..=50));
}

#[test]
fn a_frame_reads_the_messages_of_ticks_that_input_follows_and_not_those_of_a_leap() {
    #[derive(Resource, Default)]
    struct Ends(usize);
    let mut sim = Sim::open(20);
    let count =
        |mut ends: MessageReader<ActionEnded>, mut all: ResMut<Ends>| all.0 += ends.read().count();
    (sim.app.init_resource::<History>().init_resource::<Ends>()).add_systems(Update, count);
    let walker = sim.spawn(at(1, 1), ());
    sim.start(walker, GoTo::new(at(3, 1)));
    let ends = |sim: &mut Sim| {
        sim.app.update();
        std::mem::take(&mut sim.world().resource_mut::<Ends>().0)
    };
    let mut live = Vec::new();
    for x in 0..15 {
        sim.run(1);
        live.push(ends(&mut sim));
        sim.spawn(at(x, 9), ());
    }
    sim.run(19);
    assert_eq!(live.iter().sum::<usize>(), 1);
    go_to(&mut sim, 0);
    let again = (0..15).map(|_| {
        sim.run(1);
        ends(&mut sim)
    });
    assert_eq!(Vec::from_iter(again), live);

    sim.start(walker, GoTo::new(at(4, 1)));
    sim.run(18);
    assert_eq!(ends(&mut sim), 1);
    go_to(&mut sim, 32);
    assert_eq!(ends(&mut sim), 0);
}

#[test]
fn a_look_ahead_leaves_the_recording_whole() {
    let (mut sim, hashes) = played();
    let present = bevy_throng::save::Checkpoint::take(sim.world()).unwrap();
    sim.run(10);
    present.restore(sim.world()).unwrap();
    sim.run(3);
    assert_eq!(history(&mut sim).ticks(), Some(0..=103));
    for tick in [40, 100] {
        go_to(&mut sim, tick);
        assert_eq!(sim.hash(), hashes[tick as usize]);
    }
}

#[test]
fn what_the_history_cannot_do_names_its_cause() {
    let (mut sim, _) = played();
    let file = History::export(sim.world(), 0).unwrap();
    assert_eq!(Save::from_bytes(file).err(), Some(LoadError::IsAHistory));
    sim.app.add_systems(AfterTick, |world: &mut World| {
        assert_eq!(History::go_to(world, 1), Err(HistoryError::InTick));
    });
    sim.run(1);
    sim.world().remove_resource::<History>();
    let refusal = History::export(sim.world(), 5);
    assert_eq!(refusal, Err(HistoryError::NotRecording));
}
