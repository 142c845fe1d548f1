//! CPU time per frame of a walking crowd, drawn by `bevy_throng_render` and by Bevy's skinned meshes.
//!
//! Both run the same simulation, in which every agent walks and is in view of one camera and a sun
//! with shadows. Bevy's side is what its own examples do: a glTF scene and an `AnimationPlayer` for
//! each agent. The stages run one after another, and the device finishes each frame before the next
//! starts, outside the timing. Nothing here measures the GPU.

mod report;
mod scene;
mod scene_types;
mod skinned;
mod stopwatch;

use std::path::PathBuf;

use bevy::{prelude::*, render::renderer::RenderAdapterInfo, tasks::ComputeTaskPool};
use bevy_throng::pose::Pose;
use thiserror::Error;

pub use report::{FrameCost, Measurement, table};

/// Long enough for every agent to have its route and be under way.
const WARM_UP_FRAMES: u32 = 4;

/// Who draws the agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Renderer {
    /// `bevy_throng_render`.
    Crowd,
    /// Bevy's skinned meshes and animation players.
    Skinned,
}

/// What to measure.
#[derive(Clone, Debug)]
pub struct Workload {
    /// A glTF character with a walk, or `None` for the demo's villager.
    pub model: Option<PathBuf>,
    /// How many walk.
    pub agents: u32,
    /// How many frames of a sixtieth of a second are timed. Every sixth holds a tick.
    pub frames: u32,
}

/// Why there is no measurement.
#[derive(Debug, Error)]
pub enum BenchError {
    /// The model cannot be drawn.
    #[error("{0}")]
    Model(String),
    /// The workload is empty, or does not fit a map.
    #[error(
        "there must be 1 to {} frames and 1 to {} agents",
        scene::MAX_FRAMES,
        scene::MAX_AGENTS
    )]
    Size,
    /// The scene did not do what is being measured, so its times would mislead.
    #[error("the run is void: {0}")]
    Void(String),
}

/// Builds an app without a window, and times its frames.
///
/// # Panics
///
/// Bevy panics if there is no graphics adapter, not even a software one.
pub fn measure(renderer: Renderer, workload: &Workload) -> Result<Measurement, BenchError> {
    if !(1..=scene::MAX_FRAMES).contains(&workload.frames)
        || !(1..=scene::MAX_AGENTS).contains(&workload.agents)
    {
        return Err(BenchError::Size);
    }
    let mut app = scene::build(renderer, workload)?;
    for _ in 0..WARM_UP_FRAMES {
        stopwatch::frame(&mut app, scene::TICK);
    }
    let frames: Vec<_> = (0..workload.frames)
        .map(|_| stopwatch::frame(&mut app, scene::TICK / 6))
        .collect();
    if app.should_exit().is_some() {
        return Err(BenchError::Void("the device reported an error".into()));
    }
    let world = app.world_mut();
    let walking = world
        .query::<&Pose>()
        .iter(world)
        .filter(|pose| pose.speed() > 0.0)
        .count();
    let drawn = match renderer {
        Renderer::Crowd => world
            .resource::<bevy_throng_render::CrowdStats>()
            .instances_drawn() as usize,
        Renderer::Skinned => skinned::count_drawn(world),
    };
    if [walking, drawn] != [workload.agents as usize; 2] {
        return Err(BenchError::Void(format!(
            "of {} agents, {walking} walk and {drawn} are drawn",
            workload.agents
        )));
    }
    Ok(Measurement {
        renderer,
        agents: workload.agents,
        device: world.resource::<RenderAdapterInfo>().name.clone(),
        threads: ComputeTaskPool::get().thread_num(),
        mean: FrameCost::mean(&frames),
    })
}
