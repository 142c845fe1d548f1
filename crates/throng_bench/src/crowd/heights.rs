//! Wanderers on a baked height map, beside the same crowd on ground without heights.

use super::{Crowd, Job, measure, ours::Ours};
use crate::{Cli, Result, table::Table};
use bevy_throng::{
    ThrongRng,
    nav::{
        GridSize,
        formats::{BakeSettings, Baker, LevelMesh},
    },
    prelude::*,
};
use std::time::Instant;
use throng_scenes::{empty_app, every_core};

const SIDE: u16 = 1_000;
/// From a valley to a top, in cells.
const HILLS: f64 = 40.0;
/// From one top to the next, in cells.
const SPACING: f64 = 250.0;

fn bake(height: f64) -> Result<Grid> {
    let settings = BakeSettings::default();
    let wave = |at: u16| (f64::from(at) / SPACING * std::f64::consts::TAU).sin();
    let height_at = |x, y| (wave(x) * wave(y) + 1.0) / 2.0 * height * settings.cell_size;
    let mesh = LevelMesh::height_map([SIDE; 2], settings.cell_size, height_at);
    Ok(Baker::new(settings, [(0, mesh)])?.into_grid())
}

pub(super) fn wander(job: &Job, height: Option<f64>) -> Result<Ours> {
    let (mut app, mut rng) = (empty_app(0, job.threads), ThrongRng::new(0, 0));
    let size = GridSize::new(SIDE.into(), SIDE.into(), 1)?;
    let grid = height.map_or_else(|| Ok(Grid::from_fn(size, |_| Terrain::GROUND)), bake)?;
    let cells = std::iter::repeat_with(|| rng.cell_in(size.area(0)))
        .filter(|&cell| grid.is_open(MoveClass::WALKER, cell));
    let crowd = cells.map(|cell| (Agent::at(cell), Mind::wander()));
    let crowd = Vec::from_iter(crowd.take(job.agents as usize));
    app.world_mut().spawn(Zone::new(grid));
    app.world_mut().spawn_batch(crowd);
    Ok(Ours(app, ["routes", "steps"]))
}

pub fn heights(cli: &Cli) -> Result<Table> {
    let crowds = [None, Some(HILLS)].map(|height| (Crowd::OverHills(height), every_core()));
    let [flat, hills] = measure(cli, 100_000, crowds)?;
    let began = Instant::now();
    bake(HILLS)?;
    let mut table = Table::new(
        "100,000 wanderers on 1,000 × 1,000 cells",
        &["figure", "value"],
    );
    table.row("baking the hills, s", &[began.elapsed().as_secs_f64()]);
    table.row("ms per tick on the hills", &[hills.mean_ms]);
    table.row(
        "÷ a tick on open ground without heights",
        &[hills.mean_ms / flat.mean_ms],
    );
    table.row(
        "steps ÷ those on open ground",
        &[hills.rates[1] / flat.rates[1]],
    );
    Ok(table)
}
