//! Writes the demo's characters: `cargo run -p throng_models -- assets/models`.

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
    for (name, bytes) in throng_models::files() {
        let path = folder.join(name);
        let written = fs::create_dir_all(&folder).and_then(|()| fs::write(&path, bytes));
        if let Err(cause) = written {
            eprintln!("cannot write {}: {cause}", path.display());
            return ExitCode::FAILURE;
        }
        println!("{}", path.display());
    }
    ExitCode::SUCCESS
}
