//! The app and the scene that both renderers share.

use std::{num::NonZero, path::Path, time::Duration};

use bevy::{
    app::{PluginGroupBuilder, TaskPoolThreadAssignmentPolicy},
    asset::{AssetPath, UnapprovedPathMode, io::embedded::EmbeddedAssetRegistry},
    camera::{RenderTarget, ScalingMode},
    core_pipeline::tonemapping::Tonemapping,
    ecs::system::RunSystemOnce,
    light::CascadeShadowConfigBuilder,
    log::LogPlugin,
    prelude::*,
    render::{
        RenderPlugin, pipelined_rendering::PipelinedRenderingPlugin, render_resource::TextureFormat,
    },
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_throng::prelude::*;
use bevy_throng_render::{
    Character, CharacterId, CharacterStatus, Characters, CrowdRenderPlugin, CrowdStats,
};

use crate::{BenchError, Renderer, Workload, skinned, stopwatch};

pub const TICK: Duration = Duration::from_millis(100);
pub const MAX_AGENTS: u32 = 4_000_000;
/// Nobody arrives within this many frames.
pub const MAX_FRAMES: u32 = 300;
const WALK_CELLS: u16 = 20;

/// Returns once everything has loaded, and every agent has its order.
pub fn build(renderer: Renderer, workload: &Workload) -> Result<App, BenchError> {
    let mut app = App::new();
    app.add_plugins((
        without_a_window(),
        ThrongPlugins::default(),
        CrowdRenderPlugin,
        stopwatch::plugin,
    ));
    app.finish();
    app.cleanup();
    let embedded = app.world().resource::<EmbeddedAssetRegistry>();
    let [(name, villager), ..] = throng_models::files();
    embedded.insert_asset(name.clone().into(), Path::new(&name), villager);
    let file = match &workload.model {
        Some(path) => std::path::absolute(path)
            .unwrap_or_else(|_| path.clone())
            .into(),
        None => AssetPath::from("embedded://villager.glb"),
    };
    let side = (workload.agents - 1).isqrt() as u16 + 1;
    let grid = Grid::open(side, side + WALK_CELLS).map_err(|_| BenchError::Size)?;
    let zone = app.world_mut().spawn(Zone::new(grid)).id();
    light_and_film(app.world_mut(), f32::from(side + WALK_CELLS));
    let character = bake(&mut app, &file)?;

    let cells = (0..side).flat_map(|y| (0..side).map(move |x| Cell::new(x, y)));
    let spawn = |cell| {
        (
            app.world_mut().spawn(Agent::at(cell).in_zone(zone)).id(),
            cell,
        )
    };
    let agents: Vec<_> = cells.take(workload.agents as usize).map(spawn).collect();
    let entities = agents.iter().map(|&(agent, _)| agent);
    match renderer {
        Renderer::Crowd => app
            .world_mut()
            .insert_batch(entities.map(|agent| (agent, character))),
        Renderer::Skinned => skinned::dress(&mut app, entities, &file, character)?,
    }
    let march = move |mut orders: Orders| {
        let mut goals = agents
            .iter()
            .map(|&(agent, cell)| (agent, Cell::new(cell.x, cell.y + WALK_CELLS)));
        goals
            .try_for_each(|(agent, goal)| orders.go_to(agent, goal).map(drop))
            .map_err(|it| it.to_string())
    };
    let ordered = app
        .world_mut()
        .run_system_once(march)
        .map_err(|it| it.to_string());
    ordered.flatten().map_err(BenchError::Void)?;
    Ok(app)
}

fn without_a_window() -> PluginGroupBuilder {
    // Bevy's default leaves a small machine one compute thread, which would slow the peer most.
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut task_pool_options = TaskPoolOptions::default();
    task_pool_options.compute = TaskPoolThreadAssignmentPolicy {
        min_threads: cores,
        max_threads: cores,
        ..task_pool_options.compute
    };
    DefaultPlugins
        .set(TaskPoolPlugin { task_pool_options })
        .set(WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        })
        .set(AssetPlugin {
            unapproved_path_mode: UnapprovedPathMode::Allow,
            watch_for_changes_override: Some(false),
            ..default()
        })
        .set(RenderPlugin {
            synchronous_pipeline_compilation: true,
            ..default()
        })
        .disable::<WinitPlugin>()
        .disable::<LogPlugin>()
        .disable::<PipelinedRenderingPlugin>()
}

fn light_and_film(world: &mut World, cells: f32) {
    let target = world.add_asset(Image::new_target_texture(
        512,
        512,
        TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    let scaling_mode = ScalingMode::Fixed {
        width: cells + 4.0,
        height: cells + 4.0,
    };
    world.spawn((
        Camera3d::default(),
        RenderTarget::Image(target.into()),
        Msaa::Off,
        Tonemapping::None,
        Projection::from(OrthographicProjection {
            scaling_mode,
            ..OrthographicProjection::default_3d()
        }),
        Transform::from_xyz(cells / 2.0, 20.0, cells / 2.0).looking_to(Vec3::NEG_Y, Vec3::NEG_Z),
    ));
    world.spawn((
        DirectionalLight {
            shadow_maps_enabled: true,
            ..default()
        },
        CascadeShadowConfigBuilder {
            num_cascades: 1,
            maximum_distance: 30.0,
            ..default()
        }
        .build(),
        Transform::default().looking_to(vec3(1.0, -2.0, 1.0), Vec3::Y),
    ));
}

/// The peer needs this too, to play the same walk at the same size.
fn bake(app: &mut App, file: &AssetPath<'static>) -> Result<CharacterId, BenchError> {
    let model = app.world().load_asset(file);
    let character = app
        .world_mut()
        .resource_mut::<Characters>()
        .add(Character::new(model));
    run_until(app, "the crowd's pipelines", |world| {
        world.resource::<CrowdStats>().ready
    })?;
    match app.world().resource::<Characters>().status(character) {
        CharacterStatus::Failed(error) => Err(BenchError::Model(error.to_string())),
        _ => Ok(character),
    }
}

/// Runs frames in which no time passes.
pub fn run_until(
    app: &mut App,
    what: &str,
    done: impl Fn(&mut World) -> bool,
) -> Result<(), BenchError> {
    let start = std::time::Instant::now();
    while !done(app.world_mut()) {
        if start.elapsed() > Duration::from_secs(300) {
            return Err(BenchError::Void(format!("{what} never became ready")));
        }
        stopwatch::frame(app, Duration::ZERO);
    }
    Ok(())
}
