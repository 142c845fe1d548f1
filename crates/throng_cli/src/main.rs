//! `throng`: headless runs, routes and map checks.

mod map;
mod map_report;
mod picture;
mod route;
mod run;
mod trace;
mod walk;

use clap::{Parser, Subcommand};
use std::{error::Error, io::Write, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Headless runs, routes and map checks for bevy_throng.
#[derive(Parser)]
#[command(name = "throng", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object and nothing else.
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scene as fast as possible, and report its state hash, times and counters.
    Run(run::Arguments),
    /// Find one route, or all those of a Moving AI scenario file.
    Route(route::Arguments),
    /// Read a map, and report its size, regions and markers, and what closed its cells.
    Map(map_report::Arguments),
}

/// What a command prints, for programs and for people.
struct Report {
    json: serde_json::Value,
    text: String,
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && std::env::args_os().len() > 1 => {
            let message = error.to_string();
            let cause = message
                .lines()
                .map(str::trim)
                .take_while(|line| !line.is_empty());
            eprintln!("{} (see --help)", cause.collect::<Vec<_>>().join(" "));
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let report = match cli.command {
        Command::Run(arguments) => run::run(arguments),
        Command::Route(arguments) => route::run(arguments),
        Command::Map(arguments) => map_report::run(arguments),
    };
    let printed = report.and_then(|Report { json, text }| {
        let output = if cli.json { json.to_string() } else { text };
        match writeln!(std::io::stdout(), "{}", output.trim_end()) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    });
    match printed {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}{}", map::flags_hint(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

/// A progress bar on standard error, if that is a terminal.
fn progress(length: u64) -> indicatif::ProgressBar {
    indicatif::ProgressBar::new(length).with_finish(indicatif::ProgressFinish::AndClear)
}
