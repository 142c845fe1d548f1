//! 10,000 who avoid each other in the hill town, beside bevy_landmass on a navigation mesh of the same triangles.
//! Both get the same starts and the same goals in the same order.

mod nav_mesh;
mod peer;

use crate::{Result, table::Table};
use bevy_ecs::{entity::EntityHashMap, message::Messages};
use bevy_math::{DVec3, Vec3};
use bevy_throng::{ThrongRng, nav::formats::Baker, prelude::*, run_tick};
use peer::Peer;
use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};
use throng_scenes::{Rules, SceneConfig, TOWN_SETTINGS, empty_app, every_core, level_meshes};

const AGENTS: usize = 10_000;
const SECONDS: u32 = 30;
/// In cells a second. A cell is a unit of the level.
const SPEED: f32 = 3.0;
/// Each goal lies within so many cells of the last.
const RANGE: u16 = 30;
/// More than anybody reaches.
const GOALS: usize = 32;

/// An agent's start, and then its goals.
type Tour = Vec<(Cell, Vec3)>;

#[derive(Default)]
struct Tally {
    time: Duration,
    arrivals: u32,
    failures: u32,
}

pub fn crowds() -> Result<Table> {
    let mut config = SceneConfig::new(Rules::Hills);
    config.agents = AGENTS as u64;
    let mut meshes = level_meshes(&config).ok_or("the hill town has no meshes")?;
    // The peer's roads would be no faster.
    for mesh in meshes.iter_mut().filter(|own| own.terrain == Terrain::ROAD) {
        mesh.terrain = Terrain::GROUND;
    }
    let nav_mesh = nav_mesh::build(&meshes, TOWN_SETTINGS)?;
    let grid = Baker::new(TOWN_SETTINGS, (0..).zip(meshes))?.into_grid();
    let tours = draw_tours(&grid, &Peer::new(&nav_mesh)).ok_or("the town has no floors")?;

    let columns = [
        "who",
        "ms per simulated second",
        "÷ throng",
        "arrivals",
        "failed",
    ];
    let title = format!("{AGENTS} who avoid each other in the hill town, for {SECONDS} seconds");
    let (mut table, ours) = (Table::new(title, &columns), walk_ours(grid, &tours)?);
    let mut report = |name: &str, own: &Tally| {
        let millis = own.time.as_secs_f64() * 1e3 / f64::from(SECONDS);
        let ratio = own.time.div_duration_f64(ours.time);
        table.row(
            name,
            &[millis, ratio, own.arrivals.into(), own.failures.into()],
        );
    };
    report("throng", &ours);
    // As seldom as we tick, which is its cheapest.
    report("bevy_landmass", &Peer::new(&nav_mesh).walk(&tours, 10));
    Ok(table)
}

/// Over cells that both can stand on, in the region that has the bridges.
fn draw_tours(grid: &Grid, peer: &Peer) -> Option<Vec<Tour>> {
    let (view, heights) = (grid.view(MoveClass::WALKER)?, grid.heights()?);
    let (rng, all) = (&mut ThrongRng::new(0, 0), grid.size().area(0));
    let samples =
        Vec::from_iter((0..200).filter_map(|_| rng.cell_where(all, |own| view.is_open(own))));
    let company = |&&one: &&Cell| {
        samples
            .iter()
            .filter(|&&other| view.connected(one, other))
            .count()
    };
    let hub = *samples.iter().max_by_key(company)?;
    let mut draw = |area| {
        std::iter::repeat_with(|| rng.cell_in(area))
            .take(10_000)
            .find_map(|cell| {
                let point = view
                    .connected(hub, cell)
                    .then(|| heights.world_point(cell))?;
                Some((cell, peer.on_mesh(DVec3::from(point).as_vec3())?))
            })
    };
    let (mut tours, mut starts) = (Vec::new(), BTreeSet::new());
    while tours.len() < AGENTS {
        let mut tour = vec![draw(all)?];
        if starts.insert(tour[0].0) {
            for last in 0..GOALS {
                tour.push(draw(Area::around(tour[last].0, RANGE).intersection(all)?)?);
            }
            tours.push(tour);
        }
    }
    Some(tours)
}

fn walk_ours(grid: Grid, tours: &[Tour]) -> Result<Tally> {
    let (mut app, speed) = (empty_app(0, every_core()), Speed::new(SPEED)?);
    let world = app.world_mut();
    world.spawn(Zone::new(grid));
    let body = |tour: &Tour| (Agent::at(tour[0].0).speed(speed), Solid::default());
    let mut idle = Vec::from_iter(world.spawn_batch(tours.iter().map(body)));
    let goals = tours.iter().map(|tour| tour[1..].iter());
    let mut goals = EntityHashMap::from_iter(idle.iter().copied().zip(goals));
    // It prepares the map, which the peer has done too.
    run_tick(world);
    let (mut tally, began) = (Tally::default(), Instant::now());
    for _ in 0..SECONDS * world.resource::<TickClock>().rate() {
        let next = |agent| Some((agent, goals.get_mut(&agent)?.next()?.0));
        world.run_system_cached_with(
            crate::traffic::send,
            idle.drain(..).filter_map(next).collect(),
        )?;
        run_tick(world);
        for end in world.resource_mut::<Messages<ActionEnded>>().drain() {
            tally.arrivals += u32::from(end.outcome.is_ok());
            tally.failures += u32::from(end.outcome.is_err());
            idle.push(end.agent);
        }
    }
    tally.time = began.elapsed();
    Ok(tally)
}
