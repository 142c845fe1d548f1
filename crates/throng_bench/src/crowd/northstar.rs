//! Wanderers on bevy_northstar with its collision avoidance, driven as its documentation says. Its
//! limits of agents per frame are lifted, so that all keep walking as ours do.

use super::{Job, Simulation};
use crate::{
    Result,
    routes::northstar::{grid_of, point},
};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::UVec3;
use bevy_northstar::prelude::{
    AgentPos, Blocking, NavRegion, NextPos, NorthstarPlugin, NorthstarPluginSettings,
    OrdinalNeighborhood, Path, Pathfind, PathfindMode, PathfindingFailed, PathingSet,
    RerouteFailed,
};
use bevy_throng::{
    ThrongRng,
    nav::{Area, Cell, Grid, MoveClass, formats::MapReader},
};
use std::collections::BTreeSet;

/// In thousandths of a cell: 3 cells a second at 10 ticks.
const PER_TICK: u32 = 300;

#[derive(Resource)]
struct Park {
    grid: Grid,
    range: u16,
    rng: ThrongRng,
    goals: u64,
    steps: u64,
}

/// How far it is through its step.
#[derive(Component, Default)]
struct Progress(u32);

type NeedsGoal = Or<(
    Without<Pathfind>,
    With<PathfindingFailed>,
    With<RerouteFailed>,
)>;

/// A near goal is searched for in a box: in the default mode, one that others hem in floods the map.
fn request(from: Cell, goal: Cell, range: u16) -> Pathfind {
    let (request, Area { min, max }) = (
        Pathfind::new(point(goal)),
        Area::around(from, range.saturating_mul(3)),
    );
    match range {
        u16::MAX => request,
        _ => request
            .mode(PathfindMode::AStar)
            .search_region(NavRegion::new(point(min), point(max) + UVec3::ONE)),
    }
}

fn choose_goals(
    idle: Query<(Entity, &AgentPos), (NeedsGoal, Without<NextPos>)>,
    mut park: ResMut<Park>,
    mut commands: Commands,
) {
    let Park {
        grid,
        range,
        rng,
        goals,
        ..
    } = &mut *park;
    let Some(view) = grid.view(MoveClass::WALKER) else {
        return;
    };
    for (agent, AgentPos(at)) in &idle {
        let from = Cell::new(at.x as u16, at.y as u16);
        let guesses = grid
            .size()
            .clip(Area::around(from, *range))
            .map(|area| (0..24).map(move |_| area));
        let mut guesses = guesses.into_iter().flatten().map(|area| rng.cell_in(area));
        if let Some(goal) = guesses.find(|&goal| goal != from && view.connected(from, goal)) {
            let mut agent = commands.entity(agent);
            agent
                .remove::<(Path, PathfindingFailed, RerouteFailed)>()
                .insert(request(from, goal, *range));
            *goals += 1;
        }
    }
}

/// The agent is on its next cell from the start of the step, as ours are, and asks for another at the end.
fn walk(
    mut walkers: Query<(Entity, &mut AgentPos, &NextPos, &mut Progress)>,
    mut park: ResMut<Park>,
    mut commands: Commands,
) {
    for (agent, mut at, &NextPos(next), mut progress) in &mut walkers {
        if at.0 != next {
            progress.0 += if at.0.x != next.x && at.0.y != next.y {
                1414
            } else {
                1000
            };
            (at.0, park.steps) = (next, park.steps + 1);
        }
        progress.0 = progress.0.saturating_sub(PER_TICK);
        if progress.0 < PER_TICK {
            commands.entity(agent).remove::<NextPos>();
        }
    }
}

pub struct Northstar(App);

impl Northstar {
    pub(super) fn new(job: &Job, range: u16) -> Result<Self> {
        let (grid, mut rng) = (
            MapReader::default().read(&job.map)?,
            ThrongRng::new(0, u64::MAX),
        );
        let mut cells = BTreeSet::new();
        while cells.len() < job.agents as usize {
            cells.extend(rng.cell_where(grid.size().area(0), |cell| {
                grid.is_open(MoveClass::WALKER, cell)
            }));
        }
        let mut app = App::new();
        app.add_plugins((
            throng_scenes::task_pools(job.threads),
            NorthstarPlugin::<OrdinalNeighborhood>::default(),
        ))
        .insert_resource(NorthstarPluginSettings {
            max_pathfinding_agents_per_frame: usize::MAX,
            max_collision_avoidance_agents_per_frame: usize::MAX,
            ..Default::default()
        })
        .add_systems(
            Update,
            (choose_goals.before(PathingSet), walk.after(PathingSet)),
        );
        let mut peer = grid_of(&grid);
        peer.set_collision(true);
        let world = app.world_mut();
        world.spawn(peer);
        world.spawn_batch(
            cells
                .into_iter()
                .map(|cell| (AgentPos(point(cell)), Blocking, Progress::default())),
        );
        world.insert_resource(Park {
            grid,
            range,
            rng,
            goals: 0,
            steps: 0,
        });
        throng_scenes::finish_headless(&mut app);
        Ok(Self(app))
    }
}

impl Simulation for Northstar {
    fn tick(&mut self) {
        self.0.update();
    }

    fn totals(&mut self) -> [u64; 2] {
        let park = self.0.world().resource::<Park>();
        [park.goals, park.steps]
    }
}
