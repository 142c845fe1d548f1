//! Characters through the asset server, in an app with no renderer.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use bevy::{asset::io::embedded::EmbeddedAssetRegistry, prelude::*};
use bevy_throng::prelude::*;
use bevy_throng_render::*;
use serde_json::json;

use crate::{files::*, game::two_floors};

fn app_in(folder: &Path) -> App {
    let file_path = folder.to_str().unwrap().into();
    let assets = AssetPlugin {
        file_path,
        watch_for_changes_override: Some(false),
        ..default()
    };
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        assets,
        ThrongPlugins::default(),
        CrowdRenderPlugin,
    ));
    app.finish();
    app
}

fn add(app: &mut App, path: &str) -> CharacterId {
    let model = app.world().load_asset(path.to_owned());
    app.world_mut()
        .resource_mut::<Characters>()
        .add(Character::new(model))
}

fn run_until(
    app: &mut App,
    id: CharacterId,
    done: impl Fn(CharacterStatus) -> bool,
) -> CharacterStatus<'_> {
    let start = Instant::now();
    while !done(app.world().resource::<Characters>().status(id)) {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        app.update();
        std::thread::sleep(Duration::from_millis(1));
    }
    app.world().resource::<Characters>().status(id)
}

fn outcome(app: &mut App, id: CharacterId) -> Result<&BakedCharacter, String> {
    match run_until(app, id, |status| {
        !matches!(status, CharacterStatus::Loading)
    }) {
        CharacterStatus::Ready(baked) => Ok(baked),
        CharacterStatus::Failed(error) => Err(error.to_string()),
        _ => panic!("the character is unknown"),
    }
}

#[test]
fn a_bad_file_gives_an_error_that_names_it_and_the_game_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("broken.glb"), "hello").unwrap();
    fs::write(folder.path().join("huge.glb"), demo_model("ogre")).unwrap();
    fs::write(folder.path().join("fine.glb"), GltfFile::statue().glb()).unwrap();
    let mut app = app_in(folder.path());
    app.world_mut()
        .resource_mut::<CrowdSettings>()
        .bake_limits
        .max_bytes = 10_000;
    let zone = app.world_mut().spawn(Zone::new(two_floors(4))).id();
    for (file, cause) in [
        ("absent.glb", "not found"),
        ("broken.glb", "not a glTF file"),
        ("huge.glb", "too large"),
    ] {
        let id = add(&mut app, file);
        app.world_mut()
            .spawn((Agent::at(Cell::new(1, 1)).in_zone(zone), id));
        let error = outcome(&mut app, id).err().unwrap();
        assert!(error.contains(file) && error.contains(cause), "{error}");
    }
    let fine = add(&mut app, "fine.glb");
    app.world_mut()
        .spawn((Agent::at(Cell::new(1, 1)).in_zone(zone), fine));
    outcome(&mut app, fine).unwrap();
    assert_eq!(app.world().resource::<CrowdStats>().agents, 1);
}

#[test]
fn an_embedded_gltf_finds_the_files_beside_it() {
    let mut file = GltfFile::statue();
    file.json["buffers"] = json!([{ "byteLength": file.binary.len(), "uri": "my%20statue.bin" }]);
    file.json["images"] = json!([{ "uri": "lost.png" }]);
    file.json["textures"] = json!([{ "source": 0 }]);
    file.json["materials"] =
        json!([{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }]);
    let folder = tempfile::tempdir().unwrap();
    let mut app = app_in(folder.path());
    let text = file.json.to_string().into_bytes();
    for (path, bytes) in [
        ("game/statue.gltf", &text),
        ("game/my statue.bin", &file.binary),
        ("alone.gltf", &text),
    ] {
        app.world()
            .resource::<EmbeddedAssetRegistry>()
            .insert_asset(path.into(), Path::new(path), bytes.clone());
    }

    let statue = add(&mut app, "embedded://game/statue.gltf");
    let baked = outcome(&mut app, statue).unwrap();
    assert_eq!(baked.triangle_counts()[0], 1);
    assert!(
        baked.warnings()[0].contains("without its image lost.png"),
        "{:?}",
        baked.warnings()
    );

    let alone = add(&mut app, "embedded://alone.gltf");
    let error = outcome(&mut app, alone).err().unwrap();
    assert!(
        error.contains("alone.gltf") && error.contains("my%20statue.bin"),
        "{error}"
    );
}

#[test]
fn a_file_of_clips_is_waited_for_and_lends_its_name_to_an_only_animation() {
    let folder = tempfile::tempdir().unwrap();
    let [body, clips] = [&[][..], &["mixamo.com"]].map(|names| {
        let mut file = GltfFile::sliding(names, 0.01);
        file.json["nodes"][0]["name"] = "Hips".into();
        file.glb()
    });
    fs::write(folder.path().join("npc.glb"), body).unwrap();
    fs::write(folder.path().join("Running.glb"), "not saved yet").unwrap();
    let mut app = app_in(folder.path());
    let world = app.world_mut();
    let character = Character::new(world.load_asset("npc.glb"))
        .with_clips_from(world.load_asset("Running.glb"));
    let npc = world.resource_mut::<Characters>().add(character);
    let error = outcome(&mut app, npc).err().unwrap();
    assert!(error.contains("Running.glb"), "{error}");

    fs::write(folder.path().join("Running.glb"), clips).unwrap();
    app.world().resource::<AssetServer>().reload("Running.glb");
    run_until(&mut app, npc, |it| matches!(it, CharacterStatus::Ready(_)));
    let run = outcome(&mut app, npc).unwrap().clip(Clip::RUN);
    assert_eq!(run.animation.as_deref(), Some("Running|mixamo.com"));
}

#[test]
fn a_reloaded_file_is_baked_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("npc.glb");
    fs::write(&path, "not saved yet").unwrap();
    let mut app = app_in(folder.path());
    let npc = add(&mut app, "npc.glb");
    let zone = app.world_mut().spawn(Zone::new(two_floors(4))).id();
    app.world_mut()
        .spawn((Agent::at(Cell::new(1, 1)).in_zone(zone), npc));
    assert!(outcome(&mut app, npc).is_err());
    for glb in [GltfFile::statue().glb(), demo_model("wolf")] {
        let triangles = bake(&glb, &character()).triangle_counts();
        fs::write(&path, glb).unwrap();
        app.world().resource::<AssetServer>().reload("npc.glb");
        run_until(
            &mut app,
            npc,
            |it| matches!(it, CharacterStatus::Ready(it) if it.triangle_counts() == triangles),
        );
        assert_eq!(app.world().resource::<CrowdStats>().agents, 1);
    }
}
