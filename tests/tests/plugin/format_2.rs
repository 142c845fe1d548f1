//! Files that release 0.2 wrote or read, in `tests/format_2`. They are never changed.

use crate::{
    format_1::{assert_replay_plays, assert_scene_opens},
    kit::*,
};
use bevy_throng::{
    job::{Job, Worker},
    movement::SolidSettings,
};
use std::path::PathBuf;
use throng_scenes::{Playback, SceneConfig, load_scene, save_scene};

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "format_2", name]
        .iter()
        .collect()
}

#[test]
fn a_domain_asks_for_sight_and_a_species_is_big_and_solid() {
    let read = |name| std::fs::read(path(name)).unwrap();
    let mut sim = Sim::new(ascii(".......\n.......\n...#...\n.......\n......."));
    sim.app
        .add_domain(Domain::from_ron("archer", &read("archer.domain.ron")).unwrap())
        .unwrap();
    sim.app
        .add_species(SpeciesList::from_ron("giants", &read("giants.species.ron")).unwrap())
        .unwrap();
    let ogre = sim.spawn(at(5, 2), Mob::new("ogre"));
    let archer = sim.spawn(
        at(1, 2),
        Mind::new("archer").with(Fact::new("foe"), Some(Target::Agent(ogre))),
    );
    sim.run(30);
    assert_ne!(sim.cell(archer).y, 2);
    assert_eq!(sim.world().get::<Motion>(ogre).unwrap().class().side(), 2);
    assert!(sim.world().get::<Solid>(ogre).is_some());
}

#[test]
fn a_scene_keeps_its_range_and_its_solid_crowd_across_a_save() {
    let scene = SceneConfig::resolve(path("throng.scene.ron").to_str().unwrap()).unwrap();
    let (mut sim, mut loaded, folder) = (
        Sim::scene(&scene),
        Sim::empty(),
        tempfile::tempdir().unwrap(),
    );
    sim.run(40);
    save_scene(sim.world(), &folder.path().join("a.save")).unwrap();
    load_scene(loaded.world(), &folder.path().join("a.save")).unwrap();
    assert!(!loaded.world().resource::<SolidSettings>().trading);
    sim.run(200);
    loaded.run(200);
    sim.assert_same(&mut loaded);
    assert!(sim.count("longest_trip") > 70 && sim.count("sidesteps") > 0);
}

#[test]
fn a_replay_switches_solid_on_and_forms_up() {
    let (mut sim, playback) = (
        Sim::empty(),
        Playback::read(&path("parade.replay")).unwrap(),
    );
    playback.begin(sim.world()).unwrap();
    sim.run(5);
    let first = sim.agents()[0];
    while sim.doing(first) == ["go_to"] && sim.tick() < 500 {
        sim.run(1);
    }
    assert!(sim.world().get::<Solid>(first).is_some());
    assert_eq!(sim.doing(first), ["parade"]);
}

#[test]
fn a_domain_asks_names_and_repeats_holds() {
    let (mut sim, text) = (
        Sim::open(9),
        std::fs::read(path("smith.domain.ron")).unwrap(),
    );
    sim.app
        .add_domain(Domain::from_ron("smith", &text).unwrap())
        .unwrap();
    let (zone, smith) = (
        sim.zone,
        sim.spawn(at(0, 0), (Mind::new("smith"), Worker::default())),
    );
    sim.world().spawn(Place::new("anvil", zone, at(0, 5), 1));
    sim.world().spawn(Job::new("fetch", zone, at(5, 0)));
    sim.run(60);
    assert_eq!((sim.count("jobs_done"), sim.cell(smith)), (1, at(0, 5)));
}

#[test]
fn a_colony_has_its_own_defaults() {
    let scene = SceneConfig::resolve(path("colony.scene.ron").to_str().unwrap()).unwrap();
    assert_eq!((scene.agents, scene.solid), (12, true));
}

#[test]
fn the_wander_save_opens() {
    assert_scene_opens(path("wander.save"));
}

#[test]
fn the_village_save_opens() {
    assert_scene_opens(path("village.save"));
}

#[test]
fn the_dungeon_save_opens() {
    assert_scene_opens(path("dungeon.save"));
}

#[test]
fn the_colony_save_opens() {
    assert_scene_opens(path("colony.save"));
}

#[test]
fn the_replay_plays_to_its_end_and_the_same_within_its_version() {
    assert_replay_plays(path("colony.replay"));
}
