//! The corners of glTF: each works, or is named.

use std::io::Cursor;

use bevy::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng_render::*;
use image::{ImageFormat, Rgb, RgbImage};
use image_webp::{ColorType, WebPEncoder};
use serde_json::{Value, json};

use crate::{files::*, studio::*};

const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
const KTX2: &[u8] = b"\xABKTX 20\xBB\r\n\x1A\n";

fn made_of(material: Value) -> GltfFile {
    let mut file = GltfFile::statue();
    file.json["materials"] = json!([material]);
    file.json["meshes"][0]["primitives"][0]["material"] = 0.into();
    file
}

/// Its first image is the extension's, and a second one the fallback.
fn textured(extension: &str, images: &[&[u8]]) -> GltfFile {
    let pbr = json!({ "baseColorTexture": { "index": 0 }, "metallicFactor": 0 });
    let mut file = made_of(json!({ "pbrMetallicRoughness": pbr }));
    file.json["textures"] =
        json!([{ "extensions": { extension: { "source": file.image(images[0]) } } }]);
    if let Some(fallback) = images.get(1) {
        file.json["textures"][0]["source"] = file.image(fallback).into();
    }
    file
}

fn green_png() -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    let green = RgbImage::from_pixel(1, 1, Rgb([0, 255, 0]));
    green.write_to(&mut png, ImageFormat::Png).unwrap();
    png.into_inner()
}

fn warnings(file: &GltfFile) -> String {
    bake(&file.glb(), &character()).warnings().join("\n")
}

#[test]
fn a_pointer_to_a_node_is_played_and_any_other_is_named() {
    let plain = GltfFile::sliding(&["idle"], 2.0);
    let mut file = plain.clone();
    let channel = |pointer| {
        json!({ "sampler": 0, "target": {
            "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } },
        }})
    };
    file.json["extensionsRequired"] = json!(["KHR_animation_pointer"]);
    file.json["animations"][0]["channels"] = json!([
        channel("/nodes/0/translation"),
        channel("/materials/0/emissiveFactor"),
        // The specification has a channel without a node ignored.
        { "sampler": 0, "target": { "path": "scale" } },
    ]);
    let [found, expected] =
        [&file, &plain].map(|it| bake(&it.glb(), &character()).triangles(Clip::IDLE, 0.5));
    assert_eq!(found, expected);
    assert!(warnings(&file).contains("KHR_animation_pointer to /materials/0/emissiveFactor"));
}

#[test]
fn an_empty_default_scene_gives_way_to_one_with_a_mesh() {
    let mut file = GltfFile::statue();
    file.json["scenes"] = json!([{ "name": "empty" }, { "nodes": [0] }]);
    for (default, warns) in [(json!(0), true), (json!(null), true), (json!(1), false)] {
        file.json["scene"] = default;
        assert_eq!(warnings(&file).contains("default scene is empty"), warns);
    }
}

#[test]
fn ktx2_is_named_unless_it_has_a_fallback() {
    let fine = textured("KHR_texture_basisu", &[KTX2, &green_png()]);
    assert!(!warnings(&fine).contains("image"));
    let mut file = textured("KHR_texture_basisu", &[KTX2]);
    assert!(warnings(&file).contains("KTX2 is not read"));
    file.json["extensionsRequired"] = json!(["KHR_texture_basisu"]);
    let error = CharacterModel::from_bytes(&file.glb()).err().unwrap();
    assert!(error.to_string().contains("KHR_texture_basisu"));
}

#[test]
fn a_texture_with_no_image_is_left_out() {
    let mut file = textured("", &[KTX2]);
    file.json["textures"] = json!([{}]);
    assert!(warnings(&file).contains("texture 0 has no image"));
}

#[test]
fn quantised_positions_and_a_byte_order_mark_are_read() {
    let mut file = GltfFile::statue();
    let corners = file.accessor(
        &[[i16::MIN, 0, 0], [i16::MAX, 0, 0], [0, i16::MAX, 0]],
        5122,
        "VEC3",
    );
    file.json["accessors"][corners]["normalized"] = true.into();
    file.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = corners.into();
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let data = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, &file.binary);
    file.json["buffers"] =
        json!([{ "byteLength": file.binary.len(), "uri": format!("data:;base64,{data}") }]);
    let found = bake(format!("\u{feff}{:#}", file.json).as_bytes(), &character())
        .triangles(Clip::IDLE, 0.0)[0];
    let expected = [Vec3::NEG_X, Vec3::X, Vec3::Y];
    assert!((0..3).all(|n| found[n].distance(expected[n]) < 0.001));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn materials_show_their_colour_and_cover_what_their_alpha_says() {
    let webp = |pixel: &[u8], layout| {
        let mut webp = Vec::new();
        WebPEncoder::new(&mut webp)
            .encode(pixel, 1, 1, layout)
            .unwrap();
        let mut file = textured("EXT_texture_webp", &[&webp]);
        file.json["extensionsRequired"] = json!(["EXT_texture_webp"]);
        file
    };
    let mut glossy = textured("", &[KTX2, &green_png()]);
    let diffuse = json!({ "diffuseTexture": { "index": 0 }, "glossinessFactor": 0.2 });
    glossy.json["materials"][0] = json!({ "extensions": { SPECULAR_GLOSSINESS: diffuse } });
    assert!(warnings(&glossy).contains(SPECULAR_GLOSSINESS));
    let green = |mode: &str, alpha: f32| {
        let pbr = json!({ "baseColorFactor": [0, 1, 0, alpha], "metallicFactor": 0 });
        made_of(json!({ "alphaMode": mode, "pbrMetallicRoughness": pbr }))
    };
    let cases = [
        (webp(&[0, 255, 0], ColorType::Rgb8), 1.0),
        (webp(&[0, 255, 0, 9], ColorType::Rgba8), 1.0),
        (glossy, 1.0),
        (green("OPAQUE", 0.0), 1.0),
        (green("MASK", 0.5), 1.0),
        (green("MASK", 0.49), 0.0),
        (green("BLEND", 1.0), 1.0),
        (green("BLEND", 0.25), 0.25),
        (green("BLEND", 0.0), 0.0),
    ];
    let (folder, mut studio) = (tempfile::tempdir().unwrap(), Studio::new());
    studio.look(vec3(8.5, 0.5, 8.5), Vec3::Z, 1.0);
    studio
        .entity(studio.camera)
        .insert(bevy::core_pipeline::prepass::DepthPrepass);
    let agent = studio.spawn(Cell::new(8, 8), ());
    for (case, (file, share)) in cases.into_iter().enumerate() {
        let path = folder.path().join(format!("{case}.glb"));
        std::fs::write(&path, file.glb()).unwrap();
        let character = studio.load(&path, |it| it);
        studio.entity(agent).insert(character);
        studio.ticks(2);
        let picture = studio.picture();
        let covered = picture.covered().len() as f32 / (0.3 * (SIDE * SIDE) as f32);
        assert!(
            (covered - share).abs() < 0.02,
            "case {case} covers {covered}"
        );
        let color = picture.mean_color();
        assert!(
            share == 0.0 || color.y > 100.0 + color.x,
            "case {case} is {color}"
        );
    }
}
