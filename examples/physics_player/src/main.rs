//! A player under avian's physics, hunted by mobs in a glTF level. The level is both a collider and a zone.
//!
//! `cargo run --release -p physics_player`. WASD walks, and Space jumps.

// A game with Bevy's default features does not need this.
#[path = "../../../crates/throng_render_bench/src/scene_types.rs"]
mod scene_types;

use avian3d::prelude::{
    Collider, ColliderConstructor, ColliderConstructorHierarchy, LinearVelocity, LockedAxes,
    PhysicsPlugins, RigidBody, ShapeCaster, ShapeHits,
};
use bevy::{color::palettes::tailwind::*, core_pipeline::tonemapping::Tonemapping, prelude::*};
use bevy_throng::{
    mob::{Attacked, Player},
    prelude::*,
    zone::ZonePoints,
};
use bevy_throng_bake::{BakePlugin, LevelGeometry};

const RADIUS: f32 = 0.25;
const HEIGHT: f32 = 1.6;
const SPEED: f32 = 5.0;

fn main() -> Result<AppExit> {
    let mut hound = Species::new("hound");
    (hound.aggressive, hound.assist, hound.solid) = (true, true, true);
    // In cells, which are 0.6 units.
    (hound.view_range, hound.chase_range, hound.speed) = (30, 60, 5.0);
    Ok(App::new()
        .add_plugins((
            DefaultPlugins,
            PhysicsPlugins::default(),
            scene_types::plugin,
        ))
        .add_plugins((ThrongPlugins::default(), BakePlugin))
        .add_species(SpeciesList::new([hound]))?
        .add_systems(Startup, spawn_level)
        .add_systems(
            Update,
            (
                populate.run_if(not(any_with_component::<Player>)),
                steer,
                count_bites,
            ),
        )
        .run())
}

fn spawn_level(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        WorldAssetRoot(assets.load("yard.gltf#Scene0")),
        LevelGeometry::default(),
        RigidBody::Static,
        ColliderConstructorHierarchy::new(ColliderConstructor::ConvexHullFromMesh),
    ));
    commands.spawn((
        DirectionalLight {
            illuminance: 3000.0,
            shadow_maps_enabled: true,
            ..default()
        },
        Transform::default().looking_to(vec3(1.0, -2.0, -1.2), Vec3::Y),
    ));
    commands.spawn((
        Camera3d::default(),
        Tonemapping::None,
        AmbientLight {
            brightness: 400.0,
            ..default()
        },
        Transform::from_xyz(0.0, 20.0, 26.0).looking_at(Vec3::Z, Vec3::Y),
    ));
}

/// It does nothing until the level is baked.
fn populate(
    mut commands: Commands,
    (zone, points): (Single<Entity, With<Zone>>, ZonePoints),
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<StandardMaterial>>),
) {
    let agent_at = |point| Some(Agent::at(points.cell(*zone, point, MoveClass::WALKER)?.0));
    let start = vec3(-9.0, HEIGHT / 2.0, 9.0);
    let Some(agent) = agent_at(start) else {
        return;
    };
    let mut look = |height: f32, middle: f32, colour: Srgba| {
        let shape = Mesh::from(Capsule3d::new(RADIUS, height - 2.0 * RADIUS));
        let mesh = meshes.add(shape.translated_by(middle * Vec3::Y));
        (
            Mesh3d(mesh),
            MeshMaterial3d(materials.add(Color::from(colour))),
        )
    };
    let sole = ShapeCaster::new(
        Collider::sphere(0.9 * RADIUS),
        Vec3::ZERO,
        Quat::IDENTITY,
        Dir3::NEG_Y,
    );
    let body = (
        RigidBody::Dynamic,
        Collider::capsule(RADIUS, HEIGHT - 2.0 * RADIUS),
        LockedAxes::ROTATION_LOCKED,
        sole.with_max_distance(HEIGHT / 2.0),
        Transform::from_translation(start),
    );
    commands.spawn((
        body,
        look(HEIGHT, 0.0, SKY_400),
        agent,
        Player,
        FollowsTransform::Upright,
    ));

    // A pose is at an agent's feet.
    let (hound, villager) = (
        look(0.9, 0.45, RED_500),
        look(HEIGHT, HEIGHT / 2.0, STONE_100),
    );
    for agent in (0..6).filter_map(|n| agent_at(vec3(7.0 + n as f32, 3.0, -8.0))) {
        commands.spawn((
            agent,
            Mob::new("hound"),
            PoseTransform::Upright,
            hound.clone(),
        ));
    }
    for agent in (0..24).filter_map(|n| agent_at(vec3(n as f32 - 12.0, 0.0, 7.0))) {
        let mind = (Mind::wander(), Solid::default());
        commands.spawn((agent, mind, PoseTransform::Upright, villager.clone()));
    }
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    player: Single<(&mut LinearVelocity, &ShapeHits), With<Player>>,
) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way = vec2(
        axis(KeyCode::KeyA, KeyCode::KeyD),
        axis(KeyCode::KeyW, KeyCode::KeyS),
    );
    let (mut velocity, ground) = player.into_inner();
    [velocity.x, velocity.z] = (SPEED * way.normalize_or_zero()).into();
    if keys.just_pressed(KeyCode::Space) && !ground.is_empty() {
        velocity.y = 5.0;
    }
}

fn count_bites(
    mut attacks: MessageReader<Attacked>,
    mut window: Single<&mut Window>,
    mut bites: Local<usize>,
) {
    *bites += attacks.read().count();
    let title = format!("Bitten {} times. WASD walks, and Space jumps", *bites);
    if window.title != title {
        window.title = title;
    }
}
