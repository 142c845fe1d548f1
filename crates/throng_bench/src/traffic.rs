//! Lifelong routing of 10,000 solid agents, as research on multi-agent path finding measures it.

use crate::{Cli, Result, table::Table};
use bevy_app::App;
use bevy_ecs::{entity::EntityHashMap, message::Messages, prelude::*};
use bevy_throng::{
    CorePlugin,
    diagnostics::Counters,
    movement::SolidSettings,
    nav::{Directions, GridSize, TerrainTable},
    prelude::*,
    run_tick,
};
use std::{path::Path, time::Instant};
use throng_scenes::{every_core, task_pools};

const TICKS_PER_STEP: u32 = 2;

/// Each map of the folder `traffic` that has `.agents` and `.tasks` beside it.
pub fn traffic(cli: &Cli) -> Result<Vec<Table>> {
    let mut table = Table::new(
        format!(
            "10,000 solid agents with four directions and no trading, on {} threads",
            every_core()
        ),
        &[
            "map",
            "goals per step",
            "ms per step",
            "p99",
            "failed moves",
            "peak MB",
        ],
    );
    let files = cli
        .data()?
        .join("traffic")
        .read_dir()?
        .map(|file| Ok(file?.path()));
    let mut maps = files.collect::<Result<Vec<_>>>()?;
    maps.retain(|file| file.extension().is_some_and(|kind| kind == "map"));
    maps.sort();
    for map in maps {
        let name = map.file_stem().unwrap_or_default().to_string_lossy();
        let steps = if name.starts_with("warehouse") {
            3_200
        } else {
            2_500
        };
        table.row(&name, &run(&map, steps)?);
    }
    Ok(vec![table])
}

fn run(map: &Path, steps: u32) -> Result<[f64; 5]> {
    let grid = read_map(map)?;
    let width = u32::from(grid.size().width());
    let [starts, goals] =
        ["agents", "tasks"].map(|kind| read_cells(&map.with_extension(kind), width));
    let (starts, goals) = (starts?, goals?);
    let mut app = App::new();
    app.add_plugins((
        task_pools(every_core()),
        CorePlugin::default().with_map(grid),
    ));
    let (world, speed) = (app.world_mut(), Speed::new(5.0)?);
    world.resource_mut::<SolidSettings>().trading = false;
    let mut idle = Vec::from_iter(starts.iter().map(|&cell| {
        world
            .spawn((Agent::at(cell).speed(speed), Solid::default()))
            .id()
    }));
    let mut next_goals = EntityHashMap::from_iter(idle.iter().copied().zip(0..));
    let (mut reached, mut times) = (0_u32, Vec::new());
    for _ in 0..steps {
        let began = Instant::now();
        for _ in 0..TICKS_PER_STEP {
            let trips = idle.drain(..).map(|agent| {
                let next = next_goals.entry(agent).or_default();
                (
                    agent,
                    goals[std::mem::replace(next, *next + starts.len()) % goals.len()],
                )
            });
            world.run_system_cached_with(send, trips.collect())?;
            run_tick(world);
            for end in world.resource_mut::<Messages<ActionEnded>>().drain() {
                reached += u32::from(end.outcome.is_ok());
                idle.push(end.agent);
            }
        }
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    bevy_throng::state::check_invariants(world)?;
    times.sort_by(f64::total_cmp);
    Ok([
        f64::from(reached) / f64::from(steps),
        times.iter().sum::<f64>() / f64::from(steps),
        times[times.len() * 99 / 100],
        world.resource::<Counters>().get("failures") as f64,
        crate::crowd::peak_resident_bytes().unwrap_or(f64::NAN) / 1e6,
    ])
}

pub fn send(In(trips): In<Vec<(Entity, Cell)>>, mut orders: Orders) {
    trips
        .into_iter()
        .for_each(|(agent, goal)| _ = orders.go_to(agent, goal));
}

/// These maps mark stations with letters of their own, so all but `@` and `T` is open.
fn read_map(path: &Path) -> Result<Grid> {
    let text = std::fs::read_to_string(path)?;
    let rows = Vec::from_iter(text.lines().skip(4).map(str::as_bytes));
    let size = GridSize::new(
        rows.first().map_or(0, |row| row.len()) as u64,
        rows.len() as u64,
        1,
    )?;
    let mut table = TerrainTable::default();
    table.set_directions(MoveClass::WALKER, Directions::Four);
    let terrain = |cell: Cell| match rows[usize::from(cell.y)].get(usize::from(cell.x)) {
        Some(b'@' | b'T') | None => Terrain::WALL,
        Some(_) => Terrain::GROUND,
    };
    Ok(Grid::from_fn(size, terrain).with_table(table))
}

/// After its count, a file has one cell a line, as `y × width + x`.
fn read_cells(path: &Path, width: u32) -> Result<Vec<Cell>> {
    let text = std::fs::read_to_string(path)?;
    let numbers = text.split_whitespace().skip(1).map(str::parse::<u32>);
    let cell = |number: u32| Cell::new((number % width) as u16, (number / width) as u16);
    numbers.map(|number| Ok(cell(number?))).collect()
}
