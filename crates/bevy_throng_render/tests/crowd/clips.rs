//! Which animation a clip plays, and how far a gait carries.

use bevy_throng::action::Clip;
use bevy_throng_render::{BakedCharacter, Playback};

use crate::files::*;

fn with_animations(names: &[&str]) -> BakedCharacter {
    bake(&GltfFile::sliding(names, 0.01).glb(), &character())
}

fn played(baked: &BakedCharacter, clip: Clip) -> &str {
    baked.clip(clip).animation.as_deref().unwrap()
}

#[test]
fn names_are_matched_loosely() {
    let baked = with_animations(&[
        "Drunk",
        "Walking_Backwards",
        "Armature|Walking_A",
        "2H_Melee_Idle",
        "IDLE",
        "fastSprint",
        "Death_A_Pose",
        "Death_A",
        "Block_Attack",
        "1H_Melee_Attack_Chop",
    ]);
    assert_eq!(played(&baked, Clip::IDLE), "IDLE");
    assert_eq!(played(&baked, Clip::WALK), "Armature|Walking_A");
    assert_eq!(played(&baked, Clip::RUN), "fastSprint");
    assert_eq!(played(&baked, Clip::ATTACK), "1H_Melee_Attack_Chop");
    assert_eq!(played(&baked, Clip::DIE), "Death_A");
    assert!(baked.clip(Clip::WALK).looping && !baked.clip(Clip::DIE).looping);
}

#[test]
fn a_missing_clip_falls_back_and_lists_what_exists() {
    let baked = with_animations(&["Dance", "Walk", "Idle"]);
    assert_eq!(played(&baked, Clip::RUN), "Walk");
    assert_eq!(played(&baked, Clip::ATTACK), "Idle");
    assert_eq!(played(&baked, Clip::new("never listed")), "Idle");
    let [warning] = baked.warnings() else {
        panic!("{:?}", baked.warnings());
    };
    assert!(
        warning.contains(r#"run (plays "Walk")"#) && warning.ends_with("it has: Dance, Walk, Idle"),
        "{warning}"
    );
}

#[test]
fn a_missing_idle_holds_the_rest_pose() {
    let file = GltfFile::sliding(&["Attack", "Jump_Idle", "Lie_StandUp", "Walk"], 0.5);
    let (baked, at_rest) = (bake(&file.glb(), &character()), with_animations(&[]));
    for clip in [Clip::IDLE, Clip::TALK] {
        assert_eq!(baked.clip(clip).animation, None);
        let [found, expected] = [&baked, &at_rest].map(|it| it.triangles(clip, 0.7)[0]);
        assert!((0..3).all(|n| found[n].distance(expected[n]) < 0.001));
    }
    assert!(baked.warnings()[0].contains("idle (holds the rest pose)"));
}

#[test]
fn an_only_animation_is_the_gait_unless_its_name_says_otherwise() {
    let unnamed = with_animations(&[""]);
    assert_eq!(played(&unnamed, Clip::WALK), "Animation0");
    assert_eq!(unnamed.clip(Clip::IDLE).animation, None);
    assert_eq!(
        with_animations(&["Attack"]).clip(Clip::WALK).animation,
        None
    );
}

#[test]
fn a_model_without_animation_is_still_and_warns() {
    let baked = with_animations(&[]);
    assert_eq!(
        baked.triangles(Clip::WALK, 0.7),
        baked.triangles(Clip::IDLE, 0.0)
    );
    assert_eq!(
        baked.warnings(),
        ["it has no animation, so it is drawn still"]
    );
}

#[test]
fn only_the_clips_in_the_table_are_baked() {
    let glb = demo_model("villager");
    let all = bake(&glb, &character());
    let unused = [Clip::RUN, Clip::TALK, Clip::WORK, Clip::ATTACK, Clip::DIE];
    let few = bake(
        &glb,
        &unused
            .into_iter()
            .fold(character(), |it, clip| it.without_clip(clip)),
    );
    assert!(few.texture_bytes() < all.texture_bytes() / 2);

    let dig = Clip::new("dig");
    let extended = bake(&glb, &character().with_clip(dig, Playback::once("Work")));
    assert_eq!(played(&extended, dig), "work");
    assert_eq!(
        extended.texture_bytes(),
        all.texture_bytes(),
        "clips share an animation's frames"
    );
}

#[test]
fn strides_are_measured_from_the_feet() {
    // The generator plants a foot 0.54 legs ahead and lifts it as far behind, for this share of a cycle.
    for (name, leg) in [("villager", 0.42), ("ogre", 0.72)] {
        let baked = bake(&demo_model(name), &character());
        assert!(baked.warnings().is_empty());
        for (clip, planted) in [(Clip::WALK, 0.5), (Clip::RUN, 0.3)] {
            let (found, expected) = (baked.clip(clip).stride.unwrap(), 2.0 * 0.54 * leg / planted);
            assert!(
                (found / expected - 1.0).abs() < 0.02,
                "{name}, {clip:?}: {found} for {expected}"
            );
        }
        assert_eq!(baked.clip(Clip::WORK).stride, None);
    }
}

#[test]
fn root_motion_becomes_the_stride_and_leaves_the_mesh() {
    let baked = bake(&GltfFile::sliding(&["walk"], 1.5).glb(), &character());
    assert!((baked.clip(Clip::WALK).stride.unwrap() - 1.5).abs() < 0.001);
    assert!(
        baked.triangles(Clip::WALK, 0.8)[0]
            .iter()
            .all(|corner| corner.z.abs() < 0.001)
    );
}

#[test]
fn a_stated_stride_replaces_the_measured_one() {
    let walk =
        |stride| character().with_clip(Clip::WALK, Playback::looping("walk").with_stride(stride));
    for (stated, expected) in [(2.0, Some(2.0)), (0.0, None), (f32::NAN, None)] {
        assert_eq!(
            bake(&demo_model("wolf"), &walk(stated))
                .clip(Clip::WALK)
                .stride,
            expected
        );
    }
}
