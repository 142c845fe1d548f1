//! Real frames: shadows, prepasses and materials.

use std::io::Cursor;

use base64::Engine;
use bevy::{
    camera::visibility::RenderLayers,
    core_pipeline::prepass::{DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass},
    pbr::ScreenSpaceAmbientOcclusion,
    prelude::*,
};
use bevy_throng::prelude::*;
use bevy_throng_render::*;
use image::{ImageFormat, Rgba, RgbaImage};
use serde_json::json;

use crate::{files::GltfFile, studio::*};

fn brightness_at(picture: &Picture, x: f32, z: f32) -> u8 {
    let pixel = ((vec2(x, z) - 6.5) / 4.0 * SIDE as f32).as_uvec2();
    picture.0[(pixel.x, pixel.y)][1]
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn agents_cast_shadows_and_the_prepass_agrees_with_the_main_pass() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    studio.spawn(Cell::new(8, 8), villager);
    studio.look(vec3(8.5, 0.0, 8.5), Vec3::Y, 4.0);
    let world = studio.app.world_mut();
    world.resource_mut::<GlobalAmbientLight>().brightness = 50.0;
    let ground: Handle<Mesh> =
        world.add_asset(Mesh::from(Plane3d::new(Vec3::Y, Vec2::splat(20.0))));
    let grey: Handle<StandardMaterial> = world.add_asset(StandardMaterial::default());
    world.spawn((Mesh3d(ground), MeshMaterial3d(grey)));
    let sun = DirectionalLight {
        illuminance: 2000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    let light = world
        .spawn((
            sun,
            Transform::default().looking_to(vec3(1.0, -1.0, 0.0), Vec3::Y),
        ))
        .id();
    studio.ticks(2);
    let sunlit = studio.picture();
    assert!(brightness_at(&sunlit, 9.1, 8.5) < brightness_at(&sunlit, 7.9, 8.5) / 2);
    assert!(studio.stats().shadows_drawn > 0);

    // An agent out of view is a caster only if it stands on the sun's side.
    studio.look(vec3(12.5, 0.0, 8.5), Vec3::Y, 4.0);
    studio.settle();
    assert!(studio.stats().instances_drawn() == 0 && studio.stats().shadows_drawn > 0);
    studio.look(vec3(4.5, 0.0, 8.5), Vec3::Y, 4.0);
    studio.settle();
    assert_eq!(studio.stats().shadows_drawn, 0);
    studio.look(vec3(8.5, 0.0, 8.5), Vec3::Y, 4.0);
    studio.settle();

    // Depth that lay elsewhere would cut a hole into the agent or the ground.
    let calls = studio.stats().draw_calls;
    studio.entity(studio.camera).insert(DepthPrepass);
    assert_eq!(studio.picture().difference(&sunlit), 0);
    assert_eq!(studio.stats().draw_calls, calls + 4);
    studio
        .entity(studio.camera)
        .insert((NormalPrepass, MotionVectorPrepass));
    assert_eq!(studio.picture().difference(&sunlit), 0);

    studio.entity(studio.camera).insert(DeferredPrepass);
    assert_eq!(studio.picture().difference(&sunlit), 0);
    // Under this strong sun, ambient occlusion changes little.
    studio
        .entity(studio.camera)
        .insert(ScreenSpaceAmbientOcclusion::default());
    assert!(studio.picture().difference(&sunlit) < 200);
    studio
        .entity(studio.camera)
        .remove::<(DeferredPrepass, ScreenSpaceAmbientOcclusion)>();

    let lamp = PointLight {
        intensity: 200_000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    studio.entity(light).despawn();
    studio
        .app
        .world_mut()
        .spawn((lamp, Transform::from_xyz(8.5, 2.0, 6.5)));
    studio.entity(studio.camera).insert(Msaa::Sample4);
    let shaded = brightness_at(&studio.picture(), 8.5, 9.3);
    studio
        .app
        .world_mut()
        .resource_mut::<CrowdSettings>()
        .cast_shadows = false;
    assert!(shaded < brightness_at(&studio.picture(), 8.5, 9.3) / 2);

    studio
        .app
        .world_mut()
        .resource_mut::<CrowdSettings>()
        .layers = RenderLayers::layer(3);
    studio.settle();
    assert_eq!(
        (studio.stats().draw_calls, studio.stats().instances_drawn()),
        (0, 0)
    );
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_texture_is_read_from_its_own_uv_set_and_cuts_out() {
    // Green on the left, and nothing on the right.
    let texture = RgbaImage::from_fn(2, 1, |x, _| Rgba([0, 255, 0, if x == 0 { 255 } else { 0 }]));
    let mut png = Cursor::new(Vec::new());
    texture.write_to(&mut png, ImageFormat::Png).unwrap();
    let png = base64::engine::general_purpose::STANDARD.encode(png.into_inner());
    let mut file = GltfFile::statue();
    let (unused, uvs) = (
        file.floats(&[[0.9; 2]; 3]),
        file.floats(&[[0.0, 0.5], [1.0, 0.5], [0.5, 0.5]]),
    );
    let info = json!({ "index": 0, "texCoord": 1 });
    file.json["images"] = json!([{ "uri": format!("data:image/png;base64,{png}") }]);
    file.json["samplers"] = json!([{ "magFilter": 9728 }]);
    file.json["textures"] = json!([{ "source": 0, "sampler": 0 }]);
    file.json["materials"] = json!([{
        "alphaMode": "MASK", "doubleSided": true, "emissiveFactor": [1, 1, 1], "emissiveTexture": info,
        "pbrMetallicRoughness": { "baseColorTexture": info, "metallicRoughnessTexture": info },
    }]);
    file.json["meshes"][0]["primitives"][0] = json!({ "material": 0, "attributes": { "POSITION": 0, "TEXCOORD_0": unused, "TEXCOORD_1": uvs } });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("leaf.glb");
    std::fs::write(&path, file.glb()).unwrap();

    let mut studio = Studio::new();
    let leaf = studio.load(&path, |leaf| leaf);
    studio.spawn(Cell::new(8, 8), leaf);
    studio.entity(studio.camera).insert(DepthPrepass);
    studio.ticks(2);
    for (side, is_left) in [(Vec3::Z, true), (Vec3::NEG_Z, false)] {
        studio.look(vec3(8.5, 0.5, 8.5), side, 1.0);
        let picture = studio.picture();
        let covered = picture.covered();
        assert!(
            covered
                .len()
                .abs_diff((0.15 * (SIDE * SIDE) as f32) as usize)
                < 300
        );
        assert!(covered.iter().all(|at| (at.x < SIDE / 2) == is_left));
        assert!(picture.mean_color().y > 250.0 && picture.mean_color().x < 100.0);
    }
}
