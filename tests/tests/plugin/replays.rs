//! Recording a scene and playing it back.

use crate::kit::*;
use bevy_throng::nav::MapId;
use std::{num::NonZeroU32, path::Path};
use throng_scenes::{
    HeroCommand, Playback, Recorder, Rules, SceneCommand, load_scene, save_scene, start_scene,
};

/// A session with commands, a change of scene, a restart, a quick save and a quick load.
fn record(path: &Path, hash_every: u32) -> Sim {
    let (mut sim, quick) = (Sim::empty(), path.with_file_name("quick.save"));
    let every = NonZeroU32::new(hash_every).unwrap();
    sim.app
        .insert_resource(Recorder::create(path, 0, every).unwrap());
    start_scene(sim.world(), &config(Rules::Wander, 40, 5)).unwrap();
    sim.run(6);
    sim.command(SceneCommand::March((0..9).map(AgentId).collect(), at(9, 9)));
    sim.command(SceneCommand::Paint(
        MapId(0),
        Area::around(at(5, 5), 2),
        Terrain::MUD,
    ));
    sim.run(14);
    start_scene(sim.world(), &config(Rules::Dungeon, 80, 6)).unwrap();
    sim.command(SceneCommand::Hero(HeroCommand::TakePortal));
    save_scene(sim.world(), &quick).unwrap();
    sim.run(10);
    sim.command(SceneCommand::Restart);
    sim.run(10);
    load_scene(sim.world(), &quick).unwrap();
    std::fs::remove_file(quick).unwrap();
    sim.run(10);
    sim
}

fn play(path: &Path, text: &[u8]) -> Sim {
    let mut sim = Sim::empty();
    Playback::parse(path, text)
        .unwrap()
        .begin(sim.world())
        .unwrap();
    while !sim.world().resource::<Playback>().is_over() {
        sim.command(SceneCommand::SetAgents(1));
        sim.run(1);
    }
    sim
}

#[test]
fn a_session_plays_back_exactly_however_its_file_was_saved_and_whatever_the_viewer_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("séance.REPLAY");
    let mut recorded = record(&path, 1);
    let text = std::fs::read_to_string(&path).unwrap();
    let windows = format!(
        "\u{feff}\r\n// A note.\r\n{}",
        text.replace('\n', "  \r\n\r\n")
    );
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.trim_end().into(), windows.into_bytes(), utf16] {
        let mut played = play(&path, &bytes);
        let playback = played.world().resource::<Playback>();
        assert_eq!((playback.difference(), playback.error()), (None, None));
        assert_eq!(playback.version_warning(), None);
        played.assert_same(&mut recorded);
    }
}

#[test]
fn playback_names_the_first_tick_and_the_stores_that_differ() {
    for (every, tick, last_match) in [(1, 7, 6), (5, 10, 5)] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.replay");
        record(&path, every);
        let text = std::fs::read_to_string(&path).unwrap();
        let lines: Vec<_> = text
            .lines()
            .filter(|line| !line.contains("Paint"))
            .collect();
        let mut played = play(&path, lines.join("\n").as_bytes());
        let first = played.world().resource::<Playback>().difference().unwrap();
        assert_eq!((first.tick, first.last_match), (tick, Some(last_match)));
        assert!(first.stores.contains(&"zones".into()) && !first.stores.contains(&"mobs".into()));
    }
}

#[test]
fn a_faulty_replay_gets_its_line_and_its_cause() {
    const HEADING: &str = "Replay(version: 1, made_by: \"0.0.1\", seed: 0)\n";
    const START: &str = "Start(0, (rules: Wander, agents: 1))\n";
    let parse = |text: &str| Playback::parse(Path::new("r"), text.as_bytes());
    let old = parse(&format!("{HEADING}{START}"))
        .unwrap()
        .version_warning();
    assert!(
        old.unwrap()
            .to_string()
            .starts_with("r: version 0.0.1 recorded this")
    );
    for (text, cause) in [
        (String::new(), "r: the replay is empty"),
        (START.into(), "r:1: this is not a replay"),
        (
            HEADING.replace(": 1", ": 4"),
            "r:1: this file has format version 4",
        ),
        (HEADING.into(), "r: the replay neither starts"),
        (format!("{HEADING}{START}\nHash(1, [(\"ag"), "r:4: "),
        (format!("{HEADING}{}", "[".repeat(100_000)), "r:2: "),
        (
            format!("{HEADING}Load(0, \"../a.save\")"),
            "r:2: a save must lie beside",
        ),
        (
            format!("{HEADING}Load(0, \"a.save\")"),
            "r:2: a.save: cannot read",
        ),
    ] {
        let begun = parse(&text).and_then(|playback| playback.begin(Sim::empty().world()));
        let error = begun.unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
    let text = format!("{HEADING}{START}Command(3, Restart)\nCommand(1, Restart)");
    let mut played = play(Path::new("r"), text.as_bytes());
    assert_eq!(
        played.world().resource::<Playback>().error().unwrap().line,
        Some(4)
    );
}

#[test]
fn a_replay_that_is_cut_off_or_changed_anywhere_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.replay");
    record(&path, 20);
    let (mut bytes, mut rng) = (std::fs::read(&path).unwrap(), ThrongRng::new(1, 1));
    for end in 0..bytes.len() {
        fuzz_saves::replay(&bytes[..end]);
        let old = std::mem::replace(&mut bytes[end], rng.below(256) as u8);
        fuzz_saves::replay(&bytes);
        bytes[end] = old;
    }
}

#[test]
fn the_sample_replay_plays_to_its_end() {
    let text = include_bytes!("../../samples/visit.replay");
    let mut played = play(Path::new("visit.replay"), text);
    assert_eq!(played.world().resource::<Playback>().error(), None);
    assert_eq!(played.tick(), 21);
}
