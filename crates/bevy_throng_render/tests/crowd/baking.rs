//! Baked vertices against plain skinning, and the limits of the texture.

use crate::{
    files::{bake_model, *},
    oracle::Oracle,
};
use bevy::prelude::*;
use bevy_throng::action::Clip;
use bevy_throng_render::{BakeError, BakeLimits, BakedCharacter, CharacterModel, Fit, Playback};
use serde_json::json;

/// The farthest that any corner strays, as a share of the height, over 40 moments of one clip.
pub fn error_of(baked: &BakedCharacter, clip: Clip, oracle: &Oracle) -> f32 {
    let animation = baked.clip(clip).animation.as_deref().unwrap();
    // Multiples of the golden ratio fall between keys and frames alike.
    let phases = (0..39).map(|n| (n as f32 * 0.618_034).fract()).chain([1.0]);
    let mut worst = 0.0_f32;
    for phase in phases {
        let (found, expected) = (
            baked.triangles(clip, phase),
            oracle.triangles(animation, phase),
        );
        assert_eq!(found.len(), expected.len());
        // The baker may reorder whole meshes, so the match is only searched for if the next one is far off.
        let mut next = 0;
        for triangle in expected {
            let triangle = triangle.map(|corner| baked.transform().transform_point(corner));
            let error = |at: usize| {
                (0..3)
                    .map(|n| found[at][n].distance(triangle[n]))
                    .fold(0.0, f32::max)
                    / baked.height()
            };
            if error(next) > 0.001 {
                next = (0..found.len())
                    .min_by(|&a, &b| error(a).total_cmp(&error(b)))
                    .unwrap();
            }
            worst = worst.max(error(next));
            next = (next + 1) % found.len();
        }
    }
    worst
}

fn assert_every_clip_matches(name: &str, glb: &[u8]) {
    let (model, oracle) = (CharacterModel::from_bytes(glb).unwrap(), Oracle::new(glb));
    let mut character = character().with_fit(Fit::Cell).with_turn(0.3);
    for animation in model.animation_names() {
        character = character.with_clip(Clip::new(animation), Playback::looping(animation));
    }
    let baked = bake_model(character.clone(), &model, BakeLimits::default()).unwrap();
    let mut worst = 0.0_f32;
    for animation in model.animation_names() {
        let clip = Clip::new(animation);
        assert_eq!(baked.clip(clip).animation.as_deref(), Some(animation));
        let error = error_of(&baked, clip, &oracle);
        assert!(
            error < 0.001,
            "{animation} of {name} strays by {error} of its height"
        );
        worst = worst.max(error);
    }
    println!(
        "{name}: {} clips stray by at most {worst:.5}",
        model.animation_names().count()
    );
}

#[test]
fn the_demos_characters_match_plain_skinning() {
    for name in CAST {
        assert_every_clip_matches(name, &demo_model(name));
    }
}

#[test]
#[ignore = "needs THRONG_DATA"]
fn models_of_outside_data_match_plain_skinning() {
    for file in [FOX, SOLDIER] {
        assert_every_clip_matches(file, &outside_model(file));
    }
}

#[test]
fn rigid_parts_morphs_and_every_interpolation_match_plain_skinning() {
    assert_every_clip_matches("oddity", &GltfFile::oddity().glb());
}

#[test]
fn a_fitted_model_has_its_size_and_stands_on_the_origin() {
    let mut file = GltfFile::statue();
    file.json["nodes"][0]["translation"] = [40.0, -7.0, 3.0].into();
    file.json["nodes"][0]["scale"] = [100.0, 30.0, 1.0].into();
    for (fit, width, height) in [(Fit::Cell, 1.0, 0.5), (Fit::Height(2.0), 4.0, 2.0)] {
        let corners = bake(&file.glb(), &character().with_fit(fit)).triangles(Clip::IDLE, 0.0)[0];
        let expected = [
            Vec3::X * -width / 2.0,
            Vec3::X * width / 2.0,
            Vec3::Y * height,
        ];
        assert!(
            (0..3).all(|n| corners[n].distance(expected[n]) < 0.001),
            "{fit:?} gives {corners:?}"
        );
    }
}

#[test]
fn a_fit_with_no_size_is_an_error() {
    let model = CharacterModel::from_bytes(&GltfFile::statue().glb()).unwrap();
    for height in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        let outcome = bake_model(
            character().with_fit(Fit::Height(height)),
            &model,
            BakeLimits::default(),
        );
        assert!(
            matches!(outcome, Err(BakeError::BadFit(..))),
            "height {height}"
        );
    }
}

#[test]
fn a_small_texture_limit_costs_accuracy_first_and_then_fails() {
    let glb = demo_model("villager");
    let model = CharacterModel::from_bytes(&glb).unwrap();
    let within = |max_texture_side| {
        let mut limits = BakeLimits::default();
        limits.max_texture_side = max_texture_side;
        bake_model(character(), &model, limits)
    };

    let coarse = within(400).unwrap();
    assert!(coarse.texture_size().max_element() <= 400);
    assert!(
        coarse.warnings()[0].contains("stray by up to"),
        "{:?}",
        coarse.warnings()
    );
    assert!(error_of(&coarse, Clip::WALK, &Oracle::new(&glb)) < 0.02);

    assert!(matches!(within(64), Err(BakeError::Oversized { .. })));
    assert!(matches!(within(0), Err(BakeError::Oversized { .. })));
}

#[test]
fn far_meshes_are_much_cheaper() {
    for name in CAST {
        let [full, medium, coarse] = bake(&demo_model(name), &character()).triangle_counts();
        assert!(
            medium <= (full / 3).max(160) && (40..=60).contains(&coarse),
            "{name}: {full}, {medium}, {coarse}"
        );
    }
}

#[test]
fn a_surface_with_faces_on_both_sides_is_made_cheaper_and_a_tangle_never_vanishes() {
    let far_counts = |points: Vec<[f32; 3]>, corners: Vec<u16>| {
        let mut file = GltfFile::statue();
        let (points, corners) = (
            file.floats(&points),
            file.accessor(&corners, 5123, "SCALAR"),
        );
        file.json["meshes"][0]["primitives"][0] =
            json!({ "attributes": { "POSITION": points }, "indices": corners });
        let [_, medium, coarse] = bake(&file.glb(), &character()).triangle_counts();
        (medium, coarse)
    };
    let cloth = |n: u16| [f32::from(n % 30), f32::from(n / 30), f32::from(n).sin()];
    let squares = (0..870).filter(|n| n % 30 < 29);
    let front = squares.flat_map(|n| [n, n + 1, n + 30, n + 1, n + 31, n + 30]);
    let both = front.clone().chain(front.rev());
    let counts = far_counts((0..900).map(cloth).collect(), both.collect());
    assert!(matches!(counts, (200..=800, 30..=120)), "{counts:?}");

    let scattered = |n: u16| [1.0, 2.3, 3.7].map(|pace| (f32::from(n) * pace).sin());
    let tangle = (0..1200).flat_map(|n| [n % 400, n * 7 % 397, n * 13 % 389]);
    let counts = far_counts((0..400).map(scattered).collect(), tangle.collect());
    assert!(matches!(counts, (1.., 1..)), "{counts:?}");
}
