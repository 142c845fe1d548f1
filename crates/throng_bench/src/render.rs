//! The renderer's benchmark, which lives in `throng_render_bench`, as a table of this one.

use crate::{Result, table::Table};
use serde_json::Value;
use std::process::{Command, Stdio};

pub fn frames() -> Result<Table> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "run",
        "--release",
        "-p",
        "throng_render_bench",
        "--",
        "--json",
    ]);
    let output = cargo
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()?;
    let report: Value =
        serde_json::from_slice(&output.stdout).map_err(|_| "throng_render_bench has failed")?;
    let rows = report["measurements"]
        .as_array()
        .ok_or("throng_render_bench has measured nothing")?;
    let total = |renderer: &str, agents: &Value| {
        let row = rows
            .iter()
            .find(|row| row["renderer"] == renderer && row["agents"] == *agents);
        let stages = row.and_then(|row| row["mean"].as_object());
        stages.map_or(f64::NAN, |stages| {
            stages.values().filter_map(Value::as_f64).sum()
        })
    };
    let title = format!(
        "CPU time per frame in ms, drawn by {}",
        report["measurements"][0]["device"]
    );
    let mut table = Table::new(title, &["agents", "crowd", "skinned meshes", "÷ crowd"]);
    for row in rows.iter().filter(|row| row["renderer"] == "crowd") {
        let [crowd, skinned] = ["crowd", "skinned"].map(|renderer| total(renderer, &row["agents"]));
        table.row(&row["agents"], &[crowd, skinned, skinned / crowd]);
    }
    Ok(table)
}
