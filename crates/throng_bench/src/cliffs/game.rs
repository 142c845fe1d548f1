//! A small game to stage events in.

use crate::{Cli, Result};
use bevy_app::App;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*, system::SystemState};
use bevy_throng::{ThrongRng, diagnostics::Counters, nav::GridSize, prelude::*, run_tick};
use std::time::{Duration, Instant};
use throng_scenes::{every_core, finish_headless, task_pools};

pub(super) struct Game {
    pub(super) app: App,
    pub(super) zone: Entity,
    pub(super) rng: ThrongRng,
}

/// Milliseconds, and the routes that agents were given meanwhile.
#[derive(Clone, Copy)]
pub(super) struct Ticks {
    pub(super) worst: f64,
    pub(super) mean: f64,
    pub(super) routes: u64,
}

pub(super) fn boston(cli: &Cli) -> Result<Grid> {
    Ok(MapReader::default().read(cli.map("Boston_0_1024")?)?)
}

pub(super) fn square(side: u16, terrain: impl FnMut(Cell) -> Terrain) -> Result<Grid> {
    Ok(Grid::from_fn(
        GridSize::new(side.into(), side.into(), 1)?,
        terrain,
    ))
}

/// One cell in five is a wall.
pub(super) fn rubble(side: u16) -> Result<Grid> {
    let mut rng = ThrongRng::new(5, 0);
    square(side, |_| {
        if rng.below(5) == 0 {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    })
}

impl Game {
    pub(super) fn new(grid: Grid) -> Self {
        let mut settings = ThrongSettings::default();
        settings.prepared_classes = vec![MoveClass::WALKER, MoveClass::FLYER];
        let mut app = App::new();
        app.add_plugins((task_pools(every_core()), ThrongPlugins::new(settings)));
        finish_headless(&mut app);
        let zone = app.world_mut().spawn(Zone::new(grid)).id();
        let mut game = Self {
            app,
            zone,
            rng: ThrongRng::new(1, 0),
        };
        game.run(1);
        game
    }

    pub(super) fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub(super) fn order<R>(&mut self, give: impl FnOnce(&mut Orders) -> R) -> R {
        let mut state = SystemState::<Orders>::new(self.world());
        give(&mut state.get_mut(self.world()).expect("the plugins are added"))
    }

    pub(super) fn edit(&mut self, edit: MapEdit) {
        let zone = self.zone;
        self.order(|orders| orders.edit(zone, edit));
    }

    pub(super) fn count(&self, name: &str) -> u64 {
        self.app.world().resource::<Counters>().get(name)
    }

    /// Random cells of an area, from the region in which most of them lie.
    pub(super) fn open_cells(&mut self, count: u32, area: Area) -> Vec<Cell> {
        let grid = self.app.world().resource::<Zones>().grid(self.zone);
        let view = grid
            .and_then(|grid| grid.view(MoveClass::WALKER))
            .expect("the zone has joined");
        let whole = view.grid().size().area(0);
        let sample: Vec<_> = (0..64).map(|_| self.rng.cell_in(whole)).collect();
        let company = |&&cell: &&Cell| {
            sample
                .iter()
                .filter(|&&other| view.connected(cell, other))
                .count()
        };
        let hub = *sample
            .iter()
            .max_by_key(company)
            .expect("the sample is not empty");
        let cells = std::iter::repeat_with(|| self.rng.cell_in(area));
        cells
            .filter(|&cell| view.connected(hub, cell))
            .take(count as usize)
            .collect()
    }

    pub(super) fn spawn(
        &mut self,
        count: u32,
        area: Area,
        more: impl Bundle<Effect: NoBundleEffect> + Clone,
    ) -> Vec<Entity> {
        let (zone, cells) = (self.zone, self.open_cells(count, area));
        let agents = cells
            .into_iter()
            .map(|cell| (Agent::at(cell).in_zone(zone), more.clone()));
        self.world().spawn_batch(agents).collect()
    }

    /// Spawns agents in the western third of a map, and orders them to its eastern third.
    pub(super) fn send_across(&mut self, count: u32, side: u16) -> Vec<Entity> {
        let third = |x| Area::new(Cell::new(x, 0), Cell::new(x + side / 3 - 1, side - 1));
        let agents = self.spawn(count, third(0), ());
        let goals = self.open_cells(count, third(side - side / 3));
        self.order(|orders| {
            agents
                .iter()
                .zip(goals)
                .for_each(|(&agent, goal)| _ = orders.go_to(agent, goal))
        });
        agents
    }

    pub(super) fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| run_tick(self.world()));
    }

    /// Runs until everyone has a route.
    pub(super) fn drain_queue(&mut self) {
        self.run(1);
        while self.count("route_queue") > 0 {
            self.run(1);
        }
    }

    /// Times ticks, with `before` called ahead of each. While routes are found in the background, the
    /// ticks come at 10 Hz as in a game.
    pub(super) fn time(&mut self, ticks: u32, mut before: impl FnMut(&mut Self, u32)) -> Ticks {
        let (routes, mut last) = (self.count("routes"), Instant::now());
        let timed = (0..ticks).map(|tick| {
            before(self, tick);
            if self.count("route_queue") > 0 {
                std::thread::sleep(Duration::from_millis(100).saturating_sub(last.elapsed()));
            }
            last = Instant::now();
            run_tick(self.world());
            last.elapsed().as_secs_f64() * 1e3
        });
        let times: Vec<_> = timed.collect();
        Ticks {
            worst: times.iter().copied().fold(0.0, f64::max),
            mean: times.iter().sum::<f64>() / f64::from(ticks),
            routes: self.count("routes") - routes,
        }
    }

    /// Times ten ticks, of which the first follows an event.
    pub(super) fn time_event(&mut self, event: impl FnOnce(&mut Self)) -> Ticks {
        event(self);
        self.time(10, |_, _| {})
    }
}

pub(super) fn whole(side: u16) -> Area {
    Area::new(Cell::new(0, 0), Cell::new(side - 1, side - 1))
}
