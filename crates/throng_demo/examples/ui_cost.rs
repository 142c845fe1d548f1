//! Measures what an open tab of the debug UI adds to the CPU time of a frame, on Linux.
//!
//! It runs the demo with 100,000 wanderers and a clock of 60 frames a second, and opens and closes
//! the UI in turns. The time is that of the main thread, the render thread and Bevy's task pools.
//! The threads of a software driver stand in for a GPU, and are left out.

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

/// The frames of a turn that are not counted, since the render thread lags.
const SETTLING_FRAMES: usize = 2;
/// They span one tick.
const COUNTED_FRAMES: usize = 6;
const PAIRS: usize = 17;

static RENDER_THREAD: OnceLock<PathBuf> = OnceLock::new();

#[derive(Default)]
struct Tally {
    frame: usize,
    began: Duration,
    /// The milliseconds a frame of each turn: closed, open, closed and so on.
    turns: Vec<f64>,
}

fn main() -> AppExit {
    let tab = match std::env::args().nth(1).as_deref() {
        None | Some("profiler") => Tab::Profiler,
        Some("inspector") => Tab::Inspector,
        Some("trouble") => Tab::Trouble,
        Some(other) => {
            eprintln!("`{other}` is no tab: name profiler, inspector or trouble");
            return AppExit::error();
        }
    };
    // The narrow window spares a software driver, and still holds the whole UI.
    let options = Parser::parse_from(["ui_cost", "--agents", "100000", "--size", "400x720"]);
    let mut app = match throng_demo::app(&options) {
        Ok(app) => app,
        Err(error) => return error.report(),
    };
    let note_thread = |_: &mut World| {
        _ = RENDER_THREAD.get_or_init(|| fs::canonicalize("/proc/thread-self").unwrap())
    };
    app.sub_app_mut(RenderApp).add_systems(Render, note_thread);
    app.world_mut().resource_mut::<DebugUi>().tab = tab;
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
    let length = SETTLING_FRAMES + COUNTED_FRAMES;
    let (turn, frame) = (tally.frame / length, tally.frame % length);
    tally.frame += 1;
    if frame == SETTLING_FRAMES {
        tally.began = cpu_time();
    } else if frame == 0 && turn > 0 {
        let millis = (cpu_time() - tally.began).as_secs_f64() * 1000.0;
        tally.turns.push(millis / COUNTED_FRAMES as f64);
    }
    debug.is_open = turn % 2 == 1;
    debug.selected = debug
        .selected
        .or_else(|| Some(agents.iter().next()?.entity));
    if (turn, frame) == (2 * PAIRS, 0) {
        let [low, closed, high] = quartiles(tally.turns.iter().copied().step_by(2));
        println!("closed: {closed:.2} ms a frame (quartiles {low:.2} and {high:.2})");
        let [low, added, high] = quartiles(tally.turns.chunks(2).map(|pair| pair[1] - pair[0]));
        let (tab, share) = (debug.tab, added / closed * 100.0);
        println!("{tab:?} adds {added:.2} ms (quartiles {low:.2} and {high:.2}), or {share:.1}%");
        exit.write(AppExit::Success);
    }
}

fn quartiles(samples: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut samples: Vec<_> = samples.collect();
    samples.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| samples[(samples.len() - 1) * quarter / 4])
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
