//! Characters made of several files: clips, parts and props.

use bevy::prelude::*;
use bevy_throng::action::Clip;
use bevy_throng_render::*;
use serde_json::json;

use crate::{baking::error_of, files::*, oracle::Oracle};

#[derive(Default)]
struct Pack(Assets<CharacterModel>);

impl Pack {
    fn add(&mut self, glb: &[u8]) -> Handle<CharacterModel> {
        self.0.add(CharacterModel::from_bytes(glb).unwrap())
    }

    fn character(&mut self, file: &GltfFile) -> Character {
        Character::new(self.add(&file.glb())).with_fit(Fit::AsAuthored)
    }

    fn bake(&self, character: &Character) -> Result<BakedCharacter, BakeError> {
        character.bake_from(&self.0, BakeLimits::default())
    }
}

/// The file's joints and animations alone, with the nodes in reverse order and in a namespace.
fn clips_of(file: &GltfFile) -> GltfFile {
    let mut clips = file.clone();
    let nodes = clips.json["nodes"].as_array_mut().unwrap();
    let last = nodes.len() as u64 - 1;
    let mirror = |index: &mut serde_json::Value| *index = (last - index.as_u64().unwrap()).into();
    nodes.reverse();
    for node in nodes {
        let name = node["name"].as_str().unwrap_or_default().to_uppercase();
        node["name"] = format!("rig1:{name}").into();
        let node = node.as_object_mut().unwrap();
        node.retain(|key, _| key != "mesh" && key != "skin");
        let children = node.get_mut("children").and_then(|it| it.as_array_mut());
        children.into_iter().flatten().for_each(mirror);
    }
    for animation in clips.json["animations"].as_array_mut().unwrap() {
        let channels = animation["channels"].as_array_mut().unwrap();
        channels
            .iter_mut()
            .for_each(|it| mirror(&mut it["target"]["node"]));
    }
    let root = clips.json.as_object_mut().unwrap();
    root.retain(|key, _| !["meshes", "skins", "scenes", "scene"].contains(&key.as_str()));
    clips
}

/// A body with a helmet and its plume, and two weapons in a hand that its idle moves forward.
fn knight() -> GltfFile {
    let mut file = GltfFile::sliding(&["idle"], 2.0);
    file.json["nodes"] = json!([
        { "name": "hand.r", "children": [1, 2] },
        { "name": "Knight_Sword", "mesh": 0, "translation": [1, 0, 0] },
        { "name": "Knight_Sword_Long", "mesh": 0, "translation": [2, 0, 0] },
        { "name": "Knight_Body", "mesh": 0, "translation": [3, 0, 0] },
        { "name": "Knight_Helmet", "mesh": 0, "translation": [4, 1, 0], "children": [5] },
        { "name": "Plume", "mesh": 0, "translation": [1, 0, 0] },
    ]);
    file.json["scenes"] = json!([{ "nodes": [0, 3, 4] }]);
    file
}

#[test]
fn clips_from_another_file_play_as_the_models_own_do() {
    let whole = GltfFile::from_glb(&demo_model("villager"));
    let mut body = whole.clone();
    body.json["animations"] = json!([]);
    let mut pack = Pack::default();
    let (own, joined) = (pack.character(&whole), pack.character(&body));
    let joined = joined.with_clips_from(pack.add(&clips_of(&whole).glb()));
    let [own, joined] = [own, joined].map(|it| pack.bake(&it).unwrap());
    assert_eq!(joined.warnings(), [""; 0]);
    assert_eq!(joined.clips(), own.clips());
    for BakedClip { clip, .. } in own.clips() {
        assert!(joined.triangles(*clip, 0.3) == own.triangles(*clip, 0.3));
    }
}

#[test]
fn a_joint_is_not_mistaken_for_a_mesh_of_its_name() {
    let (mut pack, clips) = (Pack::default(), clips_of(&knight()));
    let mut body = knight();
    body.json["animations"] = json!([]);
    body.json["nodes"] = json!([{ "name": "hand.r", "mesh": 0 }, { "name": "hand.r", "children": [2] }, { "mesh": 0 }]);
    body.json["scenes"] = json!([{ "nodes": [0, 1] }]);
    let character = pack
        .character(&body)
        .with_clips_from(pack.add(&clips.glb()));
    let triangles = pack.bake(&character).unwrap().triangles(Clip::IDLE, 1.0);
    assert_eq!([0, 1].map(|it| triangles[it][0].z.round()), [0.0, 2.0]);
}

#[test]
fn parts_are_hidden_and_shown_in_order_and_the_size_stays() {
    let mut pack = Pack::default();
    let knight = pack.character(&knight());
    let shown = |character: Character| -> Vec<_> {
        let triangles = pack.bake(&character).unwrap().triangles(Clip::IDLE, 0.0);
        triangles.iter().map(|it| it[2].x.round() as u8).collect()
    };
    let without = |name| knight.clone().without_part(name);
    assert_eq!(shown(knight.clone()), [1, 2, 3, 4, 5]);
    assert_eq!(shown(without("Knight_Sword")), [2, 3, 4, 5]);
    assert_eq!(shown(without("sword")), [3, 4, 5]);
    assert_eq!(shown(without("helmet")), [1, 2, 3]);
    assert_eq!(shown(without("helmet").with_part("Plume")), [1, 2, 3, 5]);
    assert_eq!(shown(without("hand.r").with_part("long")), [2, 3, 4, 5]);

    let fitted = |character: Character| pack.bake(&character.with_fit(Fit::Cell)).unwrap();
    assert_eq!(
        fitted(without("helmet")).transform(),
        fitted(knight.clone()).transform()
    );
    let warning = &fitted(without("cape")).warnings().concat();
    assert!(
        warning.contains(r#"no part "cape"; it has: Knight_Sword, "#),
        "{warning}"
    );
}

#[test]
fn a_prop_is_drawn_as_a_child_of_its_joint_would_be() {
    let mut prop = GltfFile::statue();
    prop.json["nodes"][0]["translation"] = json!([0, 0.5, 0]);
    for scale in [vec3(0.5, 2.0, 1.0), vec3(-1.0, 1.0, 1.0)] {
        let offset = Transform::from_xyz(0.1, 0.2, 0.3)
            .with_rotation(Quat::from_rotation_y(1.0))
            .with_scale(scale);
        let mut body = GltfFile::oddity();
        body.json["nodes"][3]["name"] = "hand".into();
        let mut pack = Pack::default();
        let armed = pack
            .character(&body)
            .with_prop("hand", pack.add(&prop.glb()), offset);
        let armed = armed.with_clip(Clip::IDLE, Playback::looping("linear"));

        let part = body.push("nodes", prop.json["nodes"][0].clone());
        let holder = json!({ "matrix": offset.to_matrix().to_cols_array(), "children": [part] });
        body.json["nodes"][3]["children"] = json!([4, body.push("nodes", holder)]);
        let oracle = Oracle::new(&body.glb());
        assert!(error_of(&pack.bake(&armed).unwrap(), Clip::IDLE, &oracle) < 0.001);
    }
}

#[test]
fn a_prop_that_trails_on_the_ground_leaves_the_stride_alone() {
    let mut pack = Pack::default();
    let file = GltfFile::from_glb(&demo_model("villager"));
    let (bare, spear) = (pack.character(&file), pack.add(&GltfFile::statue().glb()));
    let joint = file.json["skins"][0]["joints"][1].as_u64().unwrap();
    let joint = file.json["nodes"][joint as usize]["name"].as_str().unwrap();
    let armed = bare
        .clone()
        .with_prop(joint, spear, Transform::from_xyz(0.0, -0.9, 0.0));
    let [bare, armed] =
        [bare, armed].map(|it| pack.bake(&it).unwrap().clip(Clip::WALK).stride.unwrap());
    assert!((armed / bare - 1.0).abs() < 0.02, "{armed} for {bare}");
}

#[test]
fn files_that_do_not_go_together_say_why() {
    let mut pack = Pack::default();
    let wolf = pack.add(&demo_model("wolf"));
    let only_clips = pack.character(&clips_of(&knight()));
    let knight = pack.character(&knight());
    for (character, cause) in [
        (only_clips, "no part to draw"),
        (knight.clone().without_part("knight"), "no part to draw"),
        (
            knight.clone().with_clips_from(wolf.clone()),
            "moves any of its joints",
        ),
        (knight.clone().with_clips_from(default()), "not loaded"),
        (
            knight.with_prop("tail", wolf, default()),
            r#"no joint "tail" to hang a prop from; it has: hand.r"#,
        ),
    ] {
        let error = pack.bake(&character).err().expect(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn the_skeleton_of_outside_data_matches_plain_skinning_with_the_clips_of_its_pack() {
    let [body, general, movement] = [
        "Skeleton_Warrior",
        "Rig_Medium_General",
        "Rig_Medium_MovementBasic",
    ]
    .map(|name| outside_model(&format!("kaykit-skeleton/{name}.glb")));
    let mut pack = Pack::default();
    let skeleton = Character::new(pack.add(&body))
        .with_clips_from(pack.add(&general))
        .with_clips_from(pack.add(&movement));
    let baked = pack.bake(&skeleton).unwrap();
    for (clip, animation, file) in [
        (Clip::IDLE, "Idle_A", &general),
        (Clip::WALK, "Walking_A", &movement),
        (Clip::RUN, "Running_A", &movement),
        (Clip::DIE, "Death_A", &general),
    ] {
        assert_eq!(baked.clip(clip).animation.as_deref(), Some(animation));
        let error = error_of(&baked, clip, &Oracle::new(&body).with_clips(file));
        println!("skeleton: {animation} strays by {error:.5}");
        assert!(error < 0.001);
    }
    let [full, medium, coarse] = baked.triangle_counts();
    assert!(full == 5934 && medium <= 800 && coarse <= 120);
    let bareheaded = pack.bake(&skeleton.without_part("helmet")).unwrap();
    assert_eq!(bareheaded.triangle_counts()[0], full - 830);
}
