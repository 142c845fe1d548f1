//! Real frames: the rules that Bevy's own meshes follow for cameras and devices.

use bevy::{
    core_pipeline::prepass::{DepthPrepass, NormalPrepass},
    prelude::*,
    render::settings::{WgpuLimits, WgpuSettings},
};
use bevy_throng::prelude::*;

use crate::{game::two_floors, studio::*};

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_perspective_camera_sees_walkers_beyond_its_far() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    let field = Zone::new(two_floors(64));
    studio.zone = studio.app.world_mut().spawn(field).id();
    let walker = studio.spawn(Cell::new(30, 2), villager);
    let eye = Transform::from_xyz(32.0, 2.0, 62.0).looking_at(vec3(32.0, 0.5, 2.5), Vec3::Y);
    let lens = |far| {
        Projection::from(PerspectiveProjection {
            fov: 0.15,
            far,
            ..default()
        })
    };
    studio.entity(studio.camera).insert((eye, lens(5.0)));
    studio.ticks(2);
    let standing = studio.picture();
    studio
        .order(move |orders| orders.go_to(walker, Cell::new(50, 2)))
        .unwrap();
    studio.ticks(8);
    let walking = studio.picture();
    assert!(!walking.covered().is_empty() && walking != standing);

    studio.entity(studio.camera).insert(lens(1000.0));
    assert_eq!(studio.picture().difference(&walking), 0);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_mirrored_camera_shows_the_mirror_image() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    studio.spawn(Cell::new(8, 8), villager);
    let sun = DirectionalLight {
        illuminance: 3000.0,
        ..default()
    };
    let light = Transform::default().looking_to(vec3(1.0, -1.0, -1.0), Vec3::Y);
    studio.app.world_mut().spawn((sun, light));
    studio
        .entity(studio.camera)
        .insert((DepthPrepass, NormalPrepass));
    studio.ticks(2);
    for (cells, detail) in [(1.5, 0), (50.0, 3)] {
        let mut shoot = |scale_x: f32| {
            studio.look(vec3(8.5, 0.5, 8.5), Vec3::Z, cells);
            let mut camera = studio.entity(studio.camera);
            camera.get_mut::<Transform>().unwrap().scale.x = scale_x;
            camera.get_mut::<Camera>().unwrap().invert_culling = scale_x < 0.0;
            studio.picture()
        };
        let (plain, mut mirrored) = (shoot(1.0), shoot(-1.0));
        assert_eq!(studio.stats().drawn_by_detail[detail], 1);
        mirrored.0 = image::imageops::flip_horizontal(&mirrored.0);
        assert!(mirrored.difference(&plain) <= plain.covered().len() / 50);
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_device_with_too_few_storage_buffers_is_reported_and_the_game_goes_on() {
    for (buffers, is_enough) in [(7, false), (8, true)] {
        let limits = WgpuLimits {
            max_storage_buffers_per_shader_stage: buffers,
            ..default()
        };
        let mut studio = Studio::on_device(WgpuSettings {
            constrained_limits: Some(limits),
            ..default()
        });
        studio.ticks(3);
        assert_eq!(studio.stats().unsupported, !is_enough);
        if is_enough {
            let villager = studio.villager();
            studio.spawn(Cell::new(2, 3), villager);
            studio.ticks(2);
            assert_eq!(studio.picture().cells(), [(2, 3)]);
        }
    }
}
