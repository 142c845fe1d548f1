//! `--screenshot`: run to a tick, wait until everything is drawn, save and exit.

use crate::{DemoError, Options, map::Chunks};
use bevy::{
    prelude::*,
    render::view::screenshot::{Screenshot, ScreenshotCaptured},
};
use bevy_throng::{TickClock, run_tick};
use bevy_throng_render::CrowdStats;

/// The ticks are spread over this many frames, so that agents turn and the plots fill.
const FRAMES: u32 = 8;
/// The renderer's figures arrive a few frames late.
const CALM_FRAMES: u32 = 4;

pub(crate) fn plugin(app: &mut App) {
    if app.world().resource::<Options>().screenshot.is_some() {
        app.add_systems(PreUpdate, advance).add_systems(Last, shoot);
    }
}

fn advance(world: &mut World) {
    let (goal, now) = (
        world.resource::<Options>().at_tick,
        world.resource::<TickClock>().tick(),
    );
    for _ in 0..goal.saturating_sub(now).min(goal.div_ceil(FRAMES)) {
        run_tick(world);
    }
}

fn shoot(
    mut commands: Commands,
    mut calm_frames: Local<u32>,
    (options, clock): (Res<Options>, Res<TickClock>),
    (stats, chunks): (Res<CrowdStats>, Res<Chunks>),
) {
    let is_drawn = stats.ready && stats.pipelines_waiting == 0 && chunks.are_built();
    let is_calm = is_drawn && clock.tick() >= options.at_tick;
    *calm_frames = if is_calm || *calm_frames >= CALM_FRAMES {
        calm_frames.saturating_add(1)
    } else {
        0
    };
    if *calm_frames == CALM_FRAMES {
        commands.spawn(Screenshot::primary_window()).observe(save);
    }
}

fn save(shot: On<ScreenshotCaptured>, options: Res<Options>, mut exit: MessageWriter<AppExit>) {
    let Some(path) = &options.screenshot else {
        return;
    };
    let picture = shot
        .image
        .clone()
        .try_into_dynamic()
        .map_err(|cause| cause.to_string());
    let saved = picture.and_then(|picture| {
        let saved = picture
            .into_rgb8()
            .save_with_format(path, image::ImageFormat::Png);
        saved.map_err(|cause| cause.to_string())
    });
    exit.write(saved.map_or_else(
        |cause| DemoError::File(path.clone(), cause).report(),
        |()| AppExit::Success,
    ));
}
