//! Writing the recorded ticks as CSV.

use super::history::History;
use bevy_throng::ThrongSystems;
use std::{
    fs::File,
    io::{self, Write},
    path::{Path, PathBuf},
};

/// `name.csv`, or `name-2.csv` and so on, so that an earlier file is never lost.
pub(crate) fn unused_path(wanted: &Path) -> PathBuf {
    let (mut path, mut number) = (wanted.to_owned(), 1);
    while path.is_file() {
        number += 1;
        let mut name = wanted.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}"));
        path = wanted
            .with_file_name(name)
            .with_added_extension(wanted.extension().unwrap_or_default());
    }
    path
}

pub(super) fn write_new(wanted: &Path, text: &str) -> (PathBuf, io::Result<()>) {
    let path = unused_path(wanted);
    let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
    (path, written)
}

/// One row per tick: its times in milliseconds, then every counter's gain and every gauge's level.
pub(super) fn table(history: &History) -> String {
    let stages = ThrongSystems::ALL
        .iter()
        .map(|stage| format!("{}_ms", stage.name()));
    let figures = history.figures.keys().map(|name| text_field(name));
    let header = ["tick".into(), "tick_ms".into()]
        .into_iter()
        .chain(stages)
        .chain(figures);
    let mut rows = vec![header.collect::<Vec<_>>().join(",")];
    for (age, sample) in history.ticks.iter().rev().enumerate().rev() {
        let times = [sample.total()].into_iter().chain(sample.stages);
        let figures = history
            .figures
            .values()
            .map(|series| series.values.iter().nth_back(age));
        let fields = [sample.tick.to_string()]
            .into_iter()
            .chain(times.map(|time| format!("{time:.4}")))
            .chain(figures.map(|value| value.map(u64::to_string).unwrap_or_default()));
        rows.push(fields.collect::<Vec<_>>().join(","));
    }
    rows.join("\n") + "\n"
}

/// A game names its own counters, and a spreadsheet must not take such a name for a formula.
fn text_field(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    match text.contains([',', ';', '"', '\n', '\r', '\t']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}
