//! Runs one frame stage by stage, as `App::update` would.

use std::time::{Duration, Instant};

use bevy::{
    prelude::*,
    render::{Render, RenderApp, RenderSystems, render_resource::PollType, renderer::RenderDevice},
    time::TimeUpdateStrategy,
};

use crate::FrameCost;

#[derive(Resource)]
struct PreparedAt(Instant);

pub fn plugin(app: &mut App) {
    let stamp = |mut prepared: ResMut<PreparedAt>| prepared.0 = Instant::now();
    app.sub_app_mut(RenderApp)
        .insert_resource(PreparedAt(Instant::now()))
        .add_systems(
            Render,
            stamp
                .after(RenderSystems::Prepare)
                .before(RenderSystems::Render),
        );
}

pub fn frame(app: &mut App, duration: Duration) -> FrameCost {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(duration));
    let mut render = app
        .remove_sub_app(RenderApp)
        .expect("the plugin has found it");
    let start = Instant::now();
    app.main_mut().run_default_schedule();
    let simulated = Instant::now();
    render.extract(app.world_mut());
    let extracted = Instant::now();
    render.update();
    app.world_mut().clear_trackers();
    let prepared = render.world().resource::<PreparedAt>().0;
    // A software device would otherwise take cores from the next frame. Its errors end the app.
    let _ = render
        .world()
        .resource::<RenderDevice>()
        .poll(PollType::wait_indefinitely());
    app.insert_sub_app(RenderApp, render);
    let ms = |from: Instant, to: Instant| (to - from).as_secs_f64() * 1e3;
    FrameCost {
        main_ms: ms(start, simulated),
        extract_ms: ms(simulated, extracted),
        prepare_ms: ms(extracted, prepared),
    }
}
