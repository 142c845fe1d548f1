//! Files that the first release wrote or read. Every later version must open them whole, so never
//! change one: a new format gets a folder of its own.

use crate::kit::*;
use bevy_throng::{
    mob::{AlwaysAwake, Mobs, SpawnList},
    place::Places,
    save::Ids,
    social::Social,
};
use std::{fmt::Write, path::PathBuf};
use throng_scenes::{Health, Playback, Role, Rules, SceneConfig, load_scene};

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "format_1", name]
        .iter()
        .collect()
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

/// What the public API shows of the model, in words that do not depend on a record's layout.
fn describe(
    (agents, minds, mobs, social, places): (Agents, Minds, Mobs, Social, Places),
    (zones, clock): (Res<Zones>, Res<TickClock>),
    parts: Query<(&Motion, Option<&Role>, Option<&Health>)>,
    furniture: Query<&Place>,
) -> String {
    let mut text = format!("tick {}, {} places\n", clock.tick(), furniture.count());
    let mut line = |line: String| writeln!(text, "{line}").unwrap();
    let id = |entity| agents.get(entity).map(|agent| agent.id.0);
    let number = |zone| zones.map(zone).map(|map| map.0);
    for (zone, grid) in zones.iter() {
        let kinds: Vec<_> = grid.terrains().iter().map(|kind| kind.index()).collect();
        let (width, sum) = (grid.size().width(), xxhash_rust::xxh3::xxh3_64(&kinds));
        let (zone, links, portals) = (number(zone), grid.links().count(), grid.portals().count());
        line(format!(
            "zone {zone:?}: {width} wide, terrain {sum:x}, {links} links, {portals} portals"
        ));
    }
    for agent in agents.iter() {
        let (entity, cell, zone) = (agent.entity, agent.cell, number(agent.zone));
        let (motion, role, health) = parts.get(entity).unwrap();
        let (steps, health) = (
            motion.route().steps().count(),
            health.map(|health| health.now),
        );
        line(format!(
            "agent {}: {cell} of {zone:?}, {steps} steps left, {role:?}, {health:?}",
            agent.id
        ));
        for intent in agents.intents(entity) {
            line(format!(
                "  {} is {:?} since {}",
                intent.action, intent.state, intent.since
            ));
        }
        let facts = minds.facts(entity).into_iter();
        let facts: Vec<_> = facts
            .map(|(name, value)| format!("{name} {value}"))
            .collect();
        if !facts.is_empty() {
            line(format!("  facts: {}", facts.join(", ")));
        }
        for place in places.reserved_by(entity) {
            line(format!("  holds {}", furniture.get(place).unwrap().cell));
        }
        for tie in social.ties(entity) {
            line(format!("  tie to {}: {}", tie.other, tie.strength));
        }
        if let Some(talk) = social.conversation_of(entity) {
            line(format!(
                "  {:?} talks to {:?}",
                id(talk.host),
                id(talk.guest)
            ));
        }
        if let Some(mob) = mobs.get(entity) {
            line(format!(
                "  {} after {:?}",
                mob.species.name(),
                mob.target.and_then(id)
            ));
        }
    }
    text
}

#[track_caller]
fn assert_is_whole_and_runs(sim: &mut Sim, path: PathBuf) {
    assert_reads_as(sim, path, "");
}

/// Compares the model, and what a later format says beyond it, with the text that was kept.
#[track_caller]
pub fn assert_reads_as(sim: &mut Sim, path: PathBuf, more: &str) {
    let (found, name) = (sim.read(describe) + more, path.display());
    if !path.exists() {
        std::fs::write(&path, &found).unwrap();
        panic!("{name} was missing and has been written: read it");
    }
    let expected = std::fs::read_to_string(&path).unwrap();
    for (found, expected) in found.lines().zip(expected.lines()) {
        assert_eq!(found, expected, "in {name}");
    }
    assert_eq!(found.len(), expected.len());
    sim.run(150);
    assert!(sim.count("actions") > 0, "nobody in {name} goes on");
}

pub fn assert_scene_opens(save: PathBuf) {
    let mut sim = Sim::empty();
    load_scene(sim.world(), &save).unwrap();
    assert_is_whole_and_runs(&mut sim, save.with_extension("txt"));
}

#[test]
fn the_wander_save_opens() {
    assert_scene_opens(fixture("wander.save"));
}

#[test]
fn the_village_save_opens() {
    assert_scene_opens(fixture("village.save"));
}

#[test]
fn the_dungeon_save_opens() {
    assert_scene_opens(fixture("dungeon.save"));
}

#[test]
fn the_saves_of_a_zone_and_of_an_agent_open() {
    let (mut sim, read) = (Sim::empty(), |name| Save::read(fixture(name)).unwrap());
    let zone = read("zone.save").load_zone(sim.world(), Ids::Keep).unwrap();
    let cell = sim.cell(zone.agents[0]);
    let visitor = read("agent.save").load_agent(sim.world(), Ids::New, zone.subject.unwrap(), cell);
    assert_eq!(visitor.unwrap().agents.len(), 1);
    assert_is_whole_and_runs(&mut sim, fixture("parts.txt"));
}

/// A change to what the model does fails this test until the version has been raised.
#[test]
fn the_replays_play_to_their_end_and_the_same_within_their_version() {
    ["village.replay", "commands.replay"]
        .map(fixture)
        .into_iter()
        .for_each(assert_replay_plays);
}

pub fn assert_replay_plays(path: PathBuf) {
    let playback = Playback::read(&path).unwrap();
    let mut sim = Sim::empty_seeded(playback.seed());
    playback.begin(sim.world()).unwrap();
    sim.run(60);
    let playback = sim.world().resource::<Playback>();
    assert!(playback.is_over() && playback.error().is_none());
    if playback.version_warning().is_none() {
        assert_eq!(playback.difference(), None);
    }
}

#[test]
fn the_scene_file_opens() {
    let scene = SceneConfig::from_ron("raid.scene.ron", &bytes("raid.scene.ron")).unwrap();
    let mut expected = config(Rules::Dungeon, 20, 7);
    expected.set("players", "4").unwrap();
    expected.set("think", "near").unwrap();
    assert_eq!(scene, expected);
}

#[test]
fn the_species_and_spawn_files_open() {
    let species = SpeciesList::from_ron("forest", &bytes("forest.species.ron")).unwrap();
    let spawns = SpawnList::from_ron("glade", &bytes("glade.spawns.ron")).unwrap();
    let mut sim = Sim::open(12);
    let zone = sim.zone;
    sim.app.add_species(species).unwrap();
    sim.world().entity_mut(zone).insert(AlwaysAwake);
    sim.order(|orders| orders.set_spawns(zone, spawns));
    sim.spawn(at(9, 9), Mob::new("crow"));
    sim.spawn(at(9, 9), Mob::new("totem"));
    sim.run(30);
    let living = sim.read(|agents: Agents, mobs: Mobs| {
        let species = agents.iter().filter_map(|agent| mobs.get(agent.entity));
        species.map(|mob| mob.species.clone()).collect::<Vec<_>>()
    });
    let names: Vec<_> = living.iter().map(Species::name).collect();
    assert_eq!(
        names,
        [
            "crow", "totem", "wolf", "wolf", "wolf", "Bär", "wolf", "wolf"
        ]
    );
    let (crow, totem, wolf, bear) = (&living[0], &living[1], &living[2], &living[5]);
    assert!(crow.looter && crow.wanders && !crow.aggressive);
    assert_eq!(
        [crow.attack_interval, crow.respawn_delay, crow.corpse_time],
        [0.5, 0.0, 0.1]
    );
    assert!(!totem.can_move && !totem.can_attack && !totem.wanders);
    assert!(totem.change_chase && totem.retarget_when_hit);
    assert!(wolf.aggressive && wolf.assist && wolf.chase_range == 20);
    assert_eq!(
        (bear.speed, bear.view_range, bear.attack_range),
        (3.0, 5, 2)
    );
}

#[test]
fn the_domain_file_opens() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Work(u32);

    impl Action for Work {
        const NAME: &'static str = "work";
        const SLOTS: &'static [Slot] = &[Slot::HANDS];
    }

    let domain = Domain::from_ron("forager", &bytes("forager.domain.ron")).unwrap();
    let mut sim = Sim::open(12);
    let work = |mut work: Running<Work>| work.iter_mut().for_each(|work| work.succeed());
    sim.app.add_action::<Work>().add_domain(domain).unwrap();
    sim.app
        .add_systems(ThrongTick, work.in_set(ThrongSystems::Act));
    let agent = sim.spawn(at(5, 5), Mind::new("forager"));
    sim.run(30);
    let apples = sim.read(move |minds: Minds| minds.get(agent, Fact::<i32>::new("Äpfel")));
    assert!(
        apples.is_some_and(|apples| apples > 0 && apples % 2 == 0),
        "{apples:?}"
    );
}
