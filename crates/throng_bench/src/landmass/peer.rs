//! The crowd on bevy_landmass, with its default avoidance. Only its own update is timed, and not the moving of its
//! agents or keeping them on the ground, which it leaves to the game.

use super::{SECONDS, SPEED, Tally, Tour, nav_mesh::Islands};
use bevy_app::prelude::*;
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_landmass::{NavMeshHandle, PointSampleDistance3d, prelude::*};
use bevy_math::Vec3;
use bevy_time::Time;
use bevy_transform::prelude::Transform;
use std::time::{Duration, Instant};
use throng_scenes::{every_core, finish_headless, task_pools};

const RADIUS: f32 = throng_scenes::TOWN_SETTINGS.cell_size as f32 / 2.0;
/// Its default would lose agents on stairs.
const LEEWAY: PointSampleDistance3d = PointSampleDistance3d {
    horizontal_distance: RADIUS,
    distance_above: 0.75,
    distance_below: 0.75,
    vertical_preference_ratio: 2.0,
    animation_link_max_vertical_distance: 0.25,
};

pub(super) struct Peer {
    app: App,
    archipelago: Entity,
}

impl Peer {
    pub(super) fn new(islands: &Islands) -> Self {
        let assets = AssetPlugin {
            watch_for_changes_override: Some(false),
            ..Default::default()
        };
        let mut app = App::new();
        app.add_plugins((task_pools(every_core()), assets))
            .add_plugins(Landmass3dPlugin::default().in_schedule(Update))
            .init_resource::<Time>();
        let world = app.world_mut();
        let options = ArchipelagoOptions {
            point_sample_distance: LEEWAY,
            ..ArchipelagoOptions::from_agent_radius(RADIUS)
        };
        let archipelago = world.spawn(Archipelago3d::new(options)).id();
        for nav_mesh in islands.iter().cloned() {
            let handle = world
                .resource_mut::<Assets<_>>()
                .add(NavMesh3d { nav_mesh });
            world.spawn(Island3dBundle {
                island: Island,
                archipelago_ref: ArchipelagoRef3d::new(archipelago),
                nav_mesh: NavMeshHandle(handle),
            });
        }
        finish_headless(&mut app);
        world_goes_on(&mut app, Duration::from_millis(100));
        Self { app, archipelago }
    }

    pub(super) fn on_mesh(&self, point: Vec3) -> Option<Vec3> {
        let archipelago = self.app.world().get::<Archipelago3d>(self.archipelago)?;
        Some(archipelago.sample_point(point, &LEEWAY).ok()?.point())
    }

    pub(super) fn walk(mut self, tours: &[Tour], rate: u32) -> Tally {
        let agents = tours.iter().map(|tour| {
            let agent = Agent3dBundle {
                agent: Default::default(),
                settings: AgentSettings {
                    radius: RADIUS,
                    desired_speed: SPEED,
                    max_speed: SPEED,
                },
                archipelago_ref: ArchipelagoRef3d::new(self.archipelago),
            };
            let start = Transform::from_translation(tour[0].1);
            (agent, start, AgentTarget3d::Point(tour[1].1))
        });
        let agents = Vec::from_iter(agents);
        let agents = Vec::from_iter(self.app.world_mut().spawn_batch(agents));
        let mut goals = Vec::from_iter(tours.iter().map(|tour| tour[2..].iter()));
        let (mut tally, period) = (Tally::default(), Duration::from_secs(1) / rate);
        for _ in 0..SECONDS * rate {
            let began = Instant::now();
            world_goes_on(&mut self.app, period);
            tally.time += began.elapsed();
            for (&agent, goals) in agents.iter().zip(&mut goals) {
                match self.advance(agent, period) {
                    Some(AgentState::Moving | AgentState::Idle) => continue,
                    Some(AgentState::ReachedTarget) => tally.arrivals += 1,
                    _ => tally.failures += 1,
                }
                let next = goals.next().map(|goal| AgentTarget3d::Point(goal.1));
                let mut agent = self.app.world_mut().entity_mut(agent);
                agent.insert(next.unwrap_or_default());
            }
        }
        tally
    }

    fn advance(&mut self, agent: Entity, period: Duration) -> Option<AgentState> {
        let own = self.app.world().entity(agent);
        let (from, state) = (own.get::<Transform>()?.translation, *own.get()?);
        let velocity = own.get::<AgentDesiredVelocity3d>()?.velocity();
        let to = self.on_mesh(from + velocity * period.as_secs_f32());
        let place = Transform::from_translation(to.unwrap_or(from));
        let mut own = self.app.world_mut().entity_mut(agent);
        own.insert((place, Velocity3d { velocity }));
        Some(state)
    }
}

fn world_goes_on(app: &mut App, period: Duration) {
    app.world_mut().resource_mut::<Time>().advance_by(period);
    app.update();
}
