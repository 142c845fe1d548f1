//! Prints the comparison as Markdown or JSON.

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use throng_render_bench::{Renderer, Workload, measure, table};

/// Compares the CPU time per frame of crowds with that of Bevy's skinned meshes.
#[derive(Parser)]
struct Arguments {
    /// The crowd sizes.
    #[arg(long, value_delimiter = ',', default_value = "1000,10000,100000")]
    agents: Vec<u32>,
    /// The largest size at which skinned meshes are measured too.
    #[arg(long, default_value_t = 10_000)]
    most_skinned: u32,
    /// How many frames are timed.
    #[arg(long, default_value_t = 24)]
    frames: u32,
    /// A glTF character, in place of the demo's villager.
    #[arg(long)]
    model: Option<PathBuf>,
    /// Prints JSON.
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut measurements = Vec::new();
    for &agents in &arguments.agents {
        let workload = Workload {
            model: arguments.model.clone(),
            agents,
            frames: arguments.frames,
        };
        let peer = (agents <= arguments.most_skinned).then_some(Renderer::Skinned);
        for renderer in peer.into_iter().chain([Renderer::Crowd]) {
            eprintln!("{renderer:?}, {agents} agents");
            match measure(renderer, &workload) {
                Ok(measurement) => measurements.push(measurement),
                Err(error) => {
                    eprintln!("{error}");
                    return ExitCode::FAILURE;
                }
            }
        }
    }
    if arguments.json {
        println!("{}", serde_json::json!({ "measurements": measurements }));
    } else {
        print!("{}", table(&measurements));
    }
    ExitCode::SUCCESS
}
