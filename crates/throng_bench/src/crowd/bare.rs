//! The wander workload as one loop on one thread: the same search, and no ECS, planner or slots.

use super::{Job, Simulation};
use crate::{Result, peer_map::PeerMap};
use bevy_throng::{
    ThrongRng,
    nav::{Cell, Grid, Route, RouteQuery, RouteStep, Searcher, formats::MapReader},
};

struct Walker {
    route: Route,
    rng: ThrongRng,
    cell: Cell,
}

pub struct Bare {
    grid: Grid,
    map: PeerMap,
    searcher: Searcher,
    walkers: Vec<Walker>,
    /// Thousandths of a cell left of each walker's step.
    left: Vec<i16>,
    totals: [u64; 2],
}

impl Bare {
    pub(super) fn new(job: &Job) -> Result<Self> {
        let grid = MapReader::default().read(&job.map)?;
        let (map, mut rng) = (PeerMap::new(&grid), ThrongRng::new(0, u64::MAX));
        let walkers = (0..job.agents).map(|stream| Walker {
            route: Route::default(),
            rng: ThrongRng::new(0, stream),
            cell: map.cell(map.random_open_cell(&mut rng)),
        });
        Ok(Self {
            walkers: walkers.collect(),
            left: vec![0; job.agents as usize],
            searcher: Searcher::default(),
            totals: [0; 2],
            grid,
            map,
        })
    }
}

impl Simulation for Bare {
    fn tick(&mut self) {
        for (walker, left) in self.walkers.iter_mut().zip(&mut self.left) {
            *left -= 300;
            if *left > 0 {
                continue;
            }
            if walker.route.is_empty()
                && let Some(goal) = self
                    .map
                    .wander_goal(self.map.index(walker.cell), &mut walker.rng)
            {
                let query = RouteQuery::new(walker.cell, self.map.cell(goal));
                self.totals[0] += u64::from(
                    self.searcher
                        .find(&self.grid, &query, &mut walker.route)
                        .is_ok(),
                );
            }
            if let Some(RouteStep::Walk(direction)) = walker.route.pop_step() {
                walker.cell = walker.cell.toward(direction, 1);
                *left += if direction.is_diagonal() { 1414 } else { 1000 };
                self.totals[1] += 1;
            } else {
                *left = 0;
            }
        }
    }

    fn totals(&mut self) -> [u64; 2] {
        self.totals
    }
}
