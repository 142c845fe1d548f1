//! Real frames: how agents move.

use std::time::Duration;

use bevy::{asset::RenderAssetUsages, mesh::PrimitiveTopology, prelude::*};
use bevy_throng::prelude::*;
use bevy_throng_render::*;

use crate::{files::*, game::Collapse, studio::*};

const MIDDLE: Cell = Cell::new(8, 8);
const FEET: Vec3 = vec3(8.5, 0.0, 8.5);

fn mismatch(a: &Picture, b: &Picture) -> f32 {
    let pairs = a.0.pixels().zip(b.0.pixels());
    pairs
        .filter(|(a, b)| (a.0 == [0; 3]) != (b.0 == [0; 3]))
        .count() as f32
        / a.covered().len() as f32
}

/// A clip's frame as Bevy draws it from a plain mesh, with the crowd hidden.
fn as_plain_mesh(studio: &mut Studio, character: CharacterId, clip: Clip, seconds: f32) -> Picture {
    let world = studio.app.world_mut();
    let CharacterStatus::Ready(baked) = world.resource::<Characters>().status(character) else {
        panic!("not baked");
    };
    let corners = baked
        .triangles(clip, seconds / baked.clip(clip).seconds)
        .into_flattened();
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::all());
    let mesh: Handle<Mesh> = world.add_asset(
        mesh.with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
            .with_computed_normals(),
    );
    let material: Handle<StandardMaterial> = world.add_asset(StandardMaterial::default());
    let twin = world
        .spawn((
            Mesh3d(mesh),
            MeshMaterial3d(material),
            Transform::from_translation(FEET),
        ))
        .id();
    studio.entity(studio.zone).insert(Visibility::Hidden);
    let picture = studio.picture();
    studio.entity(studio.zone).insert(Visibility::Visible);
    studio.entity(twin).despawn();
    picture
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_pose_changes_with_time_and_uploads_nothing() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    studio.spawn(MIDDLE, villager);
    studio.look(FEET + 0.5 * Vec3::Y, Vec3::Z, 1.2);
    studio.ticks(3);
    let before = studio.picture();
    assert!(
        before == studio.picture(),
        "it moves while time stands still"
    );
    for _ in 0..7 {
        studio.ticks(1);
        assert_eq!(studio.stats().bytes_uploaded, 0);
    }
    assert!(studio.picture().difference(&before) > before.covered().len() / 20);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_clip_fades_in_plays_as_it_was_baked_and_holds_its_end() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    let agent = studio.spawn(MIDDLE, villager);
    studio.look(FEET + 0.4 * Vec3::Y, Vec3::X, 1.6);
    studio
        .app
        .world_mut()
        .resource_mut::<Time<Virtual>>()
        .set_wrap_period(Duration::from_secs(3));
    studio
        .app
        .world_mut()
        .resource_mut::<CrowdSettings>()
        .cross_fade = 0.3;
    studio.ticks(3);
    let standing = studio.picture();
    studio
        .order(move |orders| orders.start(agent, Collapse))
        .unwrap();
    while studio.entity(agent).get::<Pose>().unwrap().clip() != Clip::DIE {
        studio.frame(FRAME);
    }
    assert!(
        mismatch(&studio.picture(), &standing) < 0.06,
        "it jumps into the clip"
    );

    studio.frame(Duration::from_millis(150));
    let fading = studio.picture();
    assert!(mismatch(&fading, &standing) > 0.1);
    assert!(
        mismatch(
            &fading,
            &as_plain_mesh(&mut studio, villager, Clip::DIE, 0.15)
        ) > 0.1
    );

    studio.frame(Duration::from_millis(233));
    let falling = studio.picture();
    assert!(
        mismatch(
            &falling,
            &as_plain_mesh(&mut studio, villager, Clip::DIE, 0.383)
        ) < 0.005
    );

    // The shaders' clock wraps twice meanwhile.
    let lying = as_plain_mesh(&mut studio, villager, Clip::DIE, 10.0);
    for _ in 0..8 {
        studio.ticks(8);
        assert!(mismatch(&studio.picture(), &lying) < 0.005);
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_planted_foot_stays_where_it_is_at_any_speed_and_size() {
    let mut studio = Studio::new();
    let villager = studio.villager();
    for (speed, scale) in [(1.0, 1.0), (2.5, 1.5)] {
        let bundle = Agent::at(Cell::new(7, 8))
            .in_zone(studio.zone)
            .speed(Speed::new(speed).unwrap());
        let agent = studio
            .app
            .world_mut()
            .spawn((bundle, villager, AgentScale(scale)))
            .id();
        studio
            .order(move |orders| orders.go_to(agent, Cell::new(15, 8)))
            .unwrap();
        // The bottom row of the picture is just above the ground.
        studio.look(vec3(9.5, 1.5, 8.5), Vec3::Z, 3.0);
        while studio.entity(agent).get::<Pose>().unwrap().translation().x < 8.7 {
            studio.frame(FRAME * 2);
        }
        let soles: Vec<_> = (0..16)
            .map(|_| {
                // The body advances by four pixels.
                studio.frame(Duration::from_secs_f32(4.0 * 3.0 / SIDE as f32 / speed));
                let on_the_ground = studio
                    .picture()
                    .covered()
                    .into_iter()
                    .filter(|at| at.y == SIDE - 1);
                on_the_ground.map(|at| at.x).max()
            })
            .collect();
        let still = soles
            .array_windows()
            .filter(|[a, b]| a.zip(*b).is_some_and(|(a, b)| a.abs_diff(b) <= 1));
        assert!(
            still.count() >= 10,
            "at speed {speed}, the toes were at {soles:?}"
        );
        studio.entity(agent).despawn();
    }
}

#[test]
#[ignore = "needs THRONG_DATA and a Vulkan driver"]
fn models_of_outside_data_walk_textured_upright_and_on_the_ground() {
    let mut studio = Studio::new();
    for file in [FOX, SOLDIER] {
        let character = studio.load(&outside_folder().join(file), |character| character);
        let agent = studio.spawn(Cell::new(6, 8), character);
        studio
            .order(move |orders| orders.go_to(agent, Cell::new(15, 8)))
            .unwrap();
        studio.ticks(7);
        let feet = studio.entity(agent).get::<Pose>().unwrap().translation();
        // The ground is a quarter of the way up, and a cell is half the picture.
        studio.look(feet + 0.5 * Vec3::Y, Vec3::Z, 2.0);
        let picture = studio.picture();
        let covered = picture.covered();
        let box_around = covered
            .iter()
            .fold(URect::EMPTY, |rect, &at| rect.union_point(at));
        assert!(
            box_around.max.y.abs_diff(SIDE * 3 / 4) < SIDE / 16,
            "{file} is off the ground: {box_around:?}"
        );
        assert!(
            box_around.size().max_element().abs_diff(SIDE / 2) < SIDE / 10,
            "{file} has the wrong size"
        );
        let reddish = covered
            .iter()
            .map(|at| picture.0[(at.x, at.y)])
            .filter(|it| it[0] / 3 > it[2] / 2);
        assert!(reddish.count() > covered.len() / 5, "{file} has no texture");
        if file == FOX {
            let ears = covered.iter().filter(|at| at.y < box_around.min.y + 3);
            assert!(
                ears.into_iter().all(|at| at.x > SIDE / 2),
                "it walks backward"
            );
        }
        studio.entity(agent).despawn();
    }
}
