//! Real frames: the rules that Bevy's own meshes follow for cameras and devices.

use bevy::{
    core_pipeline::prepass::{DepthPrepass, NormalPrepass},
    prelude::*,
    render::settings::{WgpuLimits, WgpuSettings},
};
use bevy_throng::{pose::TopLevel, prelude::*};
use bevy_throng_render::Tint;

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
fn a_device_with_too_few_storage_buffers_draws_the_same_pictures() {
    let [simple, full] = [7, 8].map(|buffers| {
        let limits = WgpuLimits {
            max_storage_buffers_per_shader_stage: buffers,
            ..default()
        };
        let mut studio = Studio::on_device(WgpuSettings {
            constrained_limits: Some(limits),
            ..default()
        });
        let pictures = film_a_walk(&mut studio);
        assert_eq!(studio.stats().culls_on_cpu, buffers == 7);
        pictures
    });
    for ((picture, counts), (wanted, wanted_counts)) in simple.iter().zip(&full) {
        assert_eq!(counts, wanted_counts);
        assert!(!picture.covered().is_empty());
        assert!(picture.difference(wanted) <= wanted.covered().len() / 50);
    }
    assert!((0..5).all(|list| full.iter().any(|(_, counts)| counts[list] > 0)));
}

/// In a stretched and mirrored zone with a hidden level: each picture, with the agents of each detail
/// and the shadows.
fn film_a_walk(studio: &mut Studio) -> Vec<(Picture, Vec<u32>)> {
    let villager = studio.villager();
    let sun = DirectionalLight {
        shadow_maps_enabled: true,
        ..default()
    };
    let light = Transform::default().looking_to(vec3(1.0, -1.0, -1.0), Vec3::Y);
    studio.app.world_mut().spawn((sun, light));
    let placement = Transform::from_xyz(17.0, 0.0, 0.0).with_scale(vec3(-1.0, 1.2, 1.0));
    studio.entity(studio.zone).insert((placement, TopLevel(0)));
    studio.spawn(Cell::new(8, 9).on_level(1), villager);
    let walkers = [8, 11, 14].map(|y| {
        studio.spawn(
            Cell::new(7, y),
            (villager, Tint(Color::srgb(1.0, 0.4, 0.2))),
        )
    });
    for walker in walkers {
        studio
            .order(|orders| orders.go_to(walker, Cell::new(15, 8)))
            .unwrap();
    }
    studio.ticks(3);
    let shoot = |cells| {
        studio.look(vec3(8.5, 0.5, 8.5), vec3(0.0, 0.6, 0.8), cells);
        studio.ticks(1);
        let (picture, stats) = (studio.picture(), studio.stats());
        (
            picture,
            [&stats.drawn_by_detail[..], &[stats.shadows_drawn]].concat(),
        )
    };
    [3.0, 8.0, 24.0, 80.0].map(shoot).into()
}
