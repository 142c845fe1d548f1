//! Measures what the open debug UI adds to the CPU time of a frame, on Linux.
//!
//! It runs the demo with 100,000 wanderers and a clock of 60 frames a second, and switches between
//! the closed UI and each tab. The time is that of the main thread, the render thread and Bevy's
//! task pools. The threads of a software driver stand in for a GPU, and are left out.

use bevy::{
    prelude::*,
    render::{Render, RenderApp},
    time::TimeUpdateStrategy,
};
use bevy_throng::prelude::*;
use bevy_throng_debug::{DebugUi, Tab};
use bevy_throng_render::CrowdStats;
use clap::Parser;
use std::{fs, path::PathBuf, sync::OnceLock, time::Duration};

const CASES: [Option<Tab>; 5] = [
    None,
    Some(Tab::Profiler),
    Some(Tab::Inspector),
    Some(Tab::Agents),
    Some(Tab::Trouble),
];
/// A turn begins with frames that are not counted, and then spans two whole ticks.
const FRAMES: (usize, usize) = (3, 12);
const ROUNDS: usize = 4;

static RENDER_THREAD: OnceLock<PathBuf> = OnceLock::new();

#[derive(Default)]
struct Tally {
    frame: usize,
    began: Duration,
    /// By case, the milliseconds a frame of each turn.
    turns: [Vec<f64>; CASES.len()],
}

fn main() -> AppExit {
    let options = Parser::parse_from(["ui_cost", "--agents", "100000", "--size", "640x720"]);
    let mut app = match throng_demo::app(&options) {
        Ok(app) => app,
        Err(error) => return error.report(),
    };
    let note_thread = |_: &mut World| {
        _ = RENDER_THREAD.get_or_init(|| fs::canonicalize("/proc/thread-self").unwrap())
    };
    app.sub_app_mut(RenderApp).add_systems(Render, note_thread);
    for _ in 0..50 {
        bevy_throng::run_tick(app.world_mut());
    }
    let is_ready =
        |stats: Res<CrowdStats>| stats.ready && stats.agents > 0 && stats.pipelines_waiting == 0;
    app.insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(1) / 60,
    ))
    .add_systems(Last, measure.run_if(is_ready))
    .run()
}

fn measure(
    mut tally: Local<Tally>,
    mut debug: ResMut<DebugUi>,
    agents: Agents,
    mut exit: MessageWriter<AppExit>,
) {
    let length = FRAMES.0 + FRAMES.1;
    let (turn, frame) = (tally.frame / length, tally.frame % length);
    tally.frame += 1;
    if frame == FRAMES.0 {
        tally.began = cpu_time();
    }
    if frame != 0 {
        return;
    }
    if let Some(ended) = turn.checked_sub(1) {
        let millis = (cpu_time() - tally.began).as_secs_f64() * 1000.0 / FRAMES.1 as f64;
        tally.turns[ended % CASES.len()].push(millis);
    }
    let case = CASES[turn % CASES.len()];
    (debug.is_open, debug.tab) = (case.is_some(), case.unwrap_or(Tab::Profiler));
    debug.selected = agents.iter().next().map(|agent| agent.entity);
    if turn == ROUNDS * CASES.len() {
        let medians = tally.turns.each_mut().map(|turns| {
            turns.sort_by(f64::total_cmp);
            turns[(ROUNDS - 1) / 2].midpoint(turns[ROUNDS / 2])
        });
        for (case, millis) in CASES.iter().zip(medians) {
            let name = case.map_or("Closed".into(), |tab| format!("{tab:?}"));
            println!(
                "{name:10} {millis:6.2} ms a frame {:+5.1}%",
                (millis / medians[0] - 1.0) * 100.0
            );
        }
        exit.write(AppExit::Success);
    }
}

fn cpu_time() -> Duration {
    // The kernel brings the time of a thread up to date when it stops running.
    std::thread::sleep(Duration::from_millis(1));
    let process = fs::canonicalize("/proc/self").unwrap();
    let threads = fs::read_dir(process.join("task"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let ours = threads.filter(|thread| {
        let is_pool = fs::read_to_string(thread.join("comm"))
            .is_ok_and(|name| name.contains("Task") || name.starts_with("Async"));
        is_pool || thread.file_name() == process.file_name() || RENDER_THREAD.get() == Some(thread)
    });
    let nanos = ours.map(|thread| {
        let times = fs::read_to_string(thread.join("schedstat")).unwrap();
        times.split(' ').next().unwrap().parse::<u64>().unwrap()
    });
    Duration::from_nanos(nanos.sum())
}
