//! The wander workload on bevy-sequential-actions with pathfinding. Routes are found in
//! `on_start`, as that crate intends, and movement runs under `par_iter`.

use super::{Job, Simulation};
use crate::{Result, peer_map::PeerMap};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_sequential_actions::{
    Action, ActionQueue, ActionsProxy, DropReason, ManageActions, SequentialActions,
    SequentialActionsPlugin, StopReason,
};
use bevy_throng::{ThrongRng, nav::formats::MapReader};

/// Thousandths of a cell: three cells a second.
const PER_TICK: u32 = 300;

#[derive(Resource)]
struct Map(PeerMap);

#[derive(Component)]
struct Walker {
    cell: u32,
    /// Last cell first.
    route: Vec<u32>,
    progress: u32,
    rng: ThrongRng,
    totals: [u32; 2],
}

struct Wander;

impl Action for Wander {
    fn is_finished(&self, agent: Entity, world: &World) -> bool {
        world
            .get::<Walker>(agent)
            .is_none_or(|walker| walker.route.is_empty())
    }

    fn on_start(&mut self, agent: Entity, world: &mut World) -> bool {
        let Some((from, mut rng)) = world
            .get::<Walker>(agent)
            .map(|own| (own.cell, own.rng.clone()))
        else {
            return false;
        };
        let Map(map) = world.resource();
        let mut route = map
            .wander_goal(from, &mut rng)
            .and_then(|goal| map.astar(from, goal))
            .unwrap_or_default();
        route.reverse();
        route.pop();
        if let Some(mut walker) = world.get_mut::<Walker>(agent) {
            (walker.route, walker.rng) = (route, rng);
            walker.totals[0] += 1;
        }
        false
    }

    fn on_stop(&mut self, _: Option<Entity>, _: &mut World, _: StopReason) {}

    // Queueing the same box again is how the crate repeats an action.
    fn on_drop(self: Box<Self>, agent: Option<Entity>, world: &mut World, reason: DropReason) {
        let agent = agent.filter(|_| reason == DropReason::Done);
        if let Some(mut queue) = agent.and_then(|agent| world.get_mut::<ActionQueue>(agent)) {
            queue.push_back(self);
        }
    }
}

fn walk(mut walkers: Query<&mut Walker>, map: Res<Map>) {
    walkers.par_iter_mut().for_each(|mut walker| {
        let Some(&next) = walker.route.last() else {
            return;
        };
        walker.progress += PER_TICK;
        let length = if map.0.is_diagonal(walker.cell, next) {
            1414
        } else {
            1000
        };
        if walker.progress >= length {
            walker.progress -= length;
            walker.cell = next;
            walker.route.pop();
            walker.totals[1] += 1;
        }
    });
}

pub struct Peer(App);

impl Peer {
    pub(super) fn new(job: &Job) -> Result<Self> {
        let map = PeerMap::new(&MapReader::default().read(&job.map)?);
        let mut rng = ThrongRng::new(0, u64::MAX);
        let cells: Vec<_> = (0..job.agents)
            .map(|_| map.random_open_cell(&mut rng))
            .collect();
        let mut app = App::new();
        app.add_plugins((
            throng_scenes::task_pools(job.threads),
            SequentialActionsPlugin,
        ))
        .insert_resource(Map(map))
        .add_systems(Update, walk);
        for (stream, cell) in (0..).zip(cells) {
            let walker = Walker {
                cell,
                route: Vec::new(),
                progress: 0,
                rng: ThrongRng::new(0, stream),
                totals: [0; 2],
            };
            let agent = app.world_mut().spawn((SequentialActions, walker)).id();
            app.world_mut().actions(agent).add(Wander);
        }
        throng_scenes::finish_headless(&mut app);
        Ok(Self(app))
    }
}

impl Simulation for Peer {
    fn tick(&mut self) {
        self.0.update();
    }

    fn totals(&mut self) -> [u64; 2] {
        let mut walkers = self.0.world_mut().query::<&Walker>();
        [0, 1].map(|at| {
            walkers
                .iter(self.0.world())
                .map(|walker| u64::from(walker.totals[at]))
                .sum()
        })
    }
}
