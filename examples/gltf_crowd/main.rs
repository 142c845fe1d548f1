//! A wandering crowd of any animated glTF character.
//!
//! `cargo run --release -p throng_examples --example gltf_crowd -- [FILE.glb [CLIPS.glb]...]`
//!
//! Space takes the large agent out of the crowd and gives it a real skinned model, and back.

// A game with Bevy's default features does not need this.
#[path = "../../crates/throng_render_bench/src/scene_types.rs"]
mod scene_types;

use std::path::{PathBuf, absolute};

use bevy::{
    asset::UnapprovedPathMode, core_pipeline::tonemapping::Tonemapping,
    input::common_conditions::input_just_pressed, prelude::*,
};
use bevy_throng::prelude::*;
use bevy_throng_render::*;

const SIDE: u16 = 24;
const STAR_SCALE: f32 = 2.0;
const VILLAGER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../assets/models/villager.glb");

/// The agent that can leave the crowd.
#[derive(Component)]
struct Star {
    character: CharacterId,
    /// The model, and then its files of clips.
    gltfs: Vec<Handle<Gltf>>,
}

fn main() -> AppExit {
    // The file may be anywhere, not only under `assets`.
    let assets = AssetPlugin {
        unapproved_path_mode: UnapprovedPathMode::Allow,
        watch_for_changes_override: Some(false),
        ..default()
    };
    App::new()
        .add_plugins((
            DefaultPlugins.set(assets),
            ThrongPlugins::default(),
            CrowdRenderPlugin,
            scene_types::plugin,
        ))
        .add_systems(Startup, (spawn_crowd, spawn_stage))
        .add_systems(
            Update,
            (
                swap_star.run_if(input_just_pressed(KeyCode::Space)),
                start_walking,
            ),
        )
        .run()
}

fn spawn_crowd(
    mut commands: Commands,
    mut characters: ResMut<Characters>,
    assets: Res<AssetServer>,
) -> Result {
    let file: PathBuf = absolute(std::env::args().nth(1).unwrap_or(VILLAGER.into()))?;
    let mut character = Character::new(assets.load(file.clone()));
    let mut gltfs = vec![assets.load(file)];
    for file in std::env::args().skip(2) {
        let file = absolute(file)?;
        character = character.with_clips_from(assets.load(file.clone()));
        gltfs.push(assets.load(file));
    }
    let character = characters.add(character);
    commands.spawn(Zone::new(Grid::open(SIDE, SIDE)?));
    let wanderer = |x, y| (Agent::at(Cell::new(x, y)), Mind::wander(), character);
    for n in (0..SIDE * SIDE).step_by(5) {
        let tint = Tint(Color::hsl(f32::from(n * 7 % 360), 0.6, 0.8));
        commands.spawn((wanderer(n % SIDE, n / SIDE), tint));
    }
    let star = Star { character, gltfs };
    commands.spawn((wanderer(SIDE / 2, SIDE / 2), AgentScale(STAR_SCALE), star));
    Ok(())
}

fn spawn_stage(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let half = f32::from(SIDE) / 2.0;
    let middle = vec3(half, 0.0, half);
    commands.spawn((
        Mesh3d(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(half)))),
        MeshMaterial3d(materials.add(Color::srgb(0.42, 0.55, 0.35))),
        Transform::from_translation(middle),
    ));
    commands.spawn((
        DirectionalLight {
            illuminance: 2800.0,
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
        Transform::from_translation(middle + vec3(0.0, 9.0, 18.0))
            .looking_at(middle + 3.0 * Vec3::Z, Vec3::Y),
    ));
}

fn swap_star(
    mut commands: Commands,
    star: Single<(Entity, &Star, Has<CharacterId>)>,
    characters: Res<Characters>,
    gltfs: Res<Assets<Gltf>>,
) {
    let (entity, star, is_in_crowd) = *star;
    let mut agent = commands.entity(entity);
    if !is_in_crowd {
        agent
            .despawn_children()
            .remove::<PoseTransform>()
            .insert(star.character);
    } else if let CharacterStatus::Ready(baked) = characters.status(star.character)
        && let Some(scene) = gltfs
            .get(&star.gltfs[0])
            .and_then(|gltf| gltf.scenes.first())
    {
        agent
            .remove::<CharacterId>()
            .insert((
                PoseTransform::Upright,
                Transform::from_scale(Vec3::splat(STAR_SCALE)),
                Visibility::Visible,
            ))
            .with_child((WorldAssetRoot(scene.clone()), baked.transform()));
    }
}

/// The star never rests, so its skinned model needs only the walk.
fn start_walking(
    mut commands: Commands,
    mut players: Query<(Entity, &mut AnimationPlayer), Added<AnimationPlayer>>,
    mut graphs: ResMut<Assets<AnimationGraph>>,
    star: Single<(&Star, &Pose)>,
    characters: Res<Characters>,
    gltfs: Res<Assets<Gltf>>,
) {
    let (star, pose) = *star;
    let CharacterStatus::Ready(baked) = characters.status(star.character) else {
        return;
    };
    let walk = baked.clip(Clip::WALK);
    let in_file = |file| {
        gltfs
            .get(file)?
            .named_animations
            .get(walk.animation.as_deref()?)
    };
    let Some(animation) = star.gltfs.iter().find_map(in_file) else {
        return;
    };
    let rate = walk.stride.map_or(1.0, |stride| {
        pose.speed() * walk.seconds / (stride * STAR_SCALE)
    });
    for (entity, mut player) in &mut players {
        info!("the large agent is now a skinned model");
        let (graph, node) = AnimationGraph::from_clip(animation.clone());
        player.play(node).repeat().set_speed(rate);
        commands
            .entity(entity)
            .insert(AnimationGraphHandle(graphs.add(graph)));
    }
}
