//! Generates the demo's characters: `cargo run -p throng_models -- assets/models`.
//!
//! A unit is one cell. Every character stands on the origin and faces +Z.

mod biped;
mod cast;
mod figure;
mod glb;
mod motion;
mod quadruped;
mod shape;

use std::{fs, path::PathBuf, process::ExitCode};

use clap::Parser;

/// Writes the demo's characters as .glb files.
#[derive(Parser)]
struct Arguments {
    /// The folder to write them to.
    folder: PathBuf,
}

fn main() -> ExitCode {
    let Arguments { folder } = Arguments::parse();
    for (name, figure) in cast::everyone() {
        let path = folder.join(name).with_extension("glb");
        let written =
            fs::create_dir_all(&folder).and_then(|()| fs::write(&path, glb::encode(name, &figure)));
        if let Err(cause) = written {
            eprintln!("cannot write {}: {cause}", path.display());
            return ExitCode::FAILURE;
        }
        println!("{}: {} triangles", path.display(), figure.triangle_count());
    }
    ExitCode::SUCCESS
}
