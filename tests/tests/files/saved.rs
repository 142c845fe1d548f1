//! RON files and assets as people save and name them.

use crate::sample;
use bevy_app::App;
use bevy_asset::{LoadState, prelude::*};
use bevy_throng::{mob::SpawnList, prelude::*};
use throng_scenes::SceneConfig;
use throng_tests::{Sim, secs};

/// Ways that move no line.
fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let notepad = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        notepad.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        notepad.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        notepad.into(),
        text.replace('\n', "\r").into(),
        text.replacen('\n', "\r", 1).into(),
        text.replace('\n', " \t\n").into(),
        format!("{text}\n\n").into(),
        text.trim_end().into(),
    ]
}

fn read(name: &str, bytes: &[u8]) -> Result<String, String> {
    let shown = match name.split('.').nth(1).unwrap() {
        "scene" => SceneConfig::from_ron(name, bytes).map(|read| format!("{read:#?}")),
        "species" => SpeciesList::from_ron(name, bytes).map(|read| format!("{read:#?}")),
        "spawns" => SpawnList::from_ron(name, bytes).map(|read| format!("{read:#?}")),
        _ => Domain::from_ron(name, bytes).map(|read| format!("{read:#?}")),
    };
    shown.map_err(|error| error.to_string())
}

#[test]
fn a_ron_file_gives_the_same_values_and_errors_however_it_was_saved() {
    for name in [
        "raid.scene.ron",
        "forest.species.ron",
        "glade.spawns.ron",
        "forager.domain.ron",
    ] {
        let good = String::from_utf8(sample(name)).unwrap();
        let bad = good.replace(",\n", ",\n?");
        for (text, is_good) in [(good, true), (bad, false)] {
            let expected = read(name, text.as_bytes());
            assert_eq!(expected.is_ok(), is_good, "{expected:?}");
            for file in as_people_save(&text) {
                assert_eq!(read(name, &file), expected);
            }
        }
    }
}

#[test]
fn text_in_an_encoding_that_cannot_be_told_is_refused_with_the_cure() {
    let text = "Scene(rules: Wander)\n// Höhle";
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (file, expected) in [
        (
            text.chars().map(|letter| letter as u8).collect(),
            ":2: this is not UTF-8",
        ),
        ([b"\xff\xfe", &utf16[..9]].concat(), ":1: this is not UTF-8"),
        (utf16, ":2: this is not UTF-8"),
    ] {
        let message = read("a.scene.ron", &file).unwrap_err();
        assert!(
            message.contains(expected) && message.ends_with("save it as UTF-8"),
            "{message}"
        );
    }
}

#[test]
fn an_empty_ron_file_is_called_empty() {
    let message = read("a.domain.ron", b"\xef\xbb\xbf\r\n").unwrap_err();
    assert_eq!(message, "a.domain.ron: the file is empty");
}

#[test]
fn assets_load_under_upper_case_and_non_ascii_names() {
    let folder = tempfile::tempdir().unwrap();
    let mut app = App::new();
    app.add_plugins(AssetPlugin {
        file_path: folder.path().to_str().unwrap().into(),
        watch_for_changes_override: Some(false),
        ..Default::default()
    });
    let mut sim = Sim::with(app, Grid::open(4, 4).unwrap(), ThrongSettings::default());
    let assets = sim.world().resource::<AssetServer>().clone();
    let copy = |from: &str, to: String| {
        std::fs::write(folder.path().join(&to), sample(from)).unwrap();
        to
    };
    let untyped = [
        "room.map",
        "layers.tmx",
        "shapes.tmj",
        "rooms.ldtk",
        "forest.species.ron",
        "glade.spawns.ron",
        "forager.domain.ron",
    ];
    let mut handles = Vec::from(untyped.map(|name| {
        let path = copy(name, format!("Höhle 地図 {}", name.to_uppercase()));
        assets.load_builder().load_untyped(path).untyped()
    }));
    // A handle's type finds the loader whatever the extension is.
    for (from, to) in [
        ("room.png", "Ö.Png"),
        ("tower.txt", "Ö.TXT"),
        ("room.map", "Ö.Map"),
    ] {
        handles.push(
            assets
                .load::<bevy_throng::zone::MapAsset>(copy(from, to.into()))
                .untyped(),
        );
    }
    handles.push(
        assets
            .load::<Domain>(copy("forager.domain.ron", "Ö.Domain.Ron".into()))
            .untyped(),
    );
    for handle in &handles {
        let state = (0..20_000).find_map(|_| {
            sim.app.update();
            std::thread::sleep(secs(0.002));
            let state = assets.load_state(handle);
            matches!(state, LoadState::Loaded | LoadState::Failed(_)).then_some(state)
        });
        assert!(
            matches!(state, Some(LoadState::Loaded)),
            "{handle:?}: {state:?}"
        );
    }
}
