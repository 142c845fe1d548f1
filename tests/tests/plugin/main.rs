//! Tests of the plugin through its public API, one module per behaviour.

mod actions;
mod alarms;
mod assets;
mod baked_scenes;
mod bounded_work;
mod brains;
mod buildings;
mod bulk;
mod checkpoints;
mod colony;
mod combat;
mod disabled;
mod domains;
mod edits;
mod extremes;
mod fields;
mod format_1;
mod format_2;
mod format_3;
mod free_movement;
mod gates;
mod heights;
mod history;
mod holds;
mod interest;
mod items;
mod job_cases;
mod job_reach;
mod job_solver;
mod jobs;
mod jobs_random;
mod layers;
mod life;
mod marches;
mod messages;
mod mobs;
mod nearby;
mod neighbours;
mod places;
mod planning;
mod planning_oracle;
mod poses;
mod reach;
mod replays;
mod routes;
mod save_changes;
mod save_coverage;
mod save_files;
mod save_messages;
mod save_parts;
mod save_references;
mod save_shapes;
mod saves;
mod scenes;
mod sections;
mod senses;
mod shortcuts;
mod siege;
mod social;
mod solid;
mod solid_cases;
mod solid_random;
mod spelling;
mod targets;
mod task_trees;
mod tolls;
mod traffic;
mod travel;
mod tutorial;
mod unit_cases;
mod units;
mod walking;

/// What nearly every test uses.
mod kit {
    pub use bevy_app::prelude::*;
    pub use bevy_ecs::prelude::*;
    pub use bevy_throng::{ThrongRng, prelude::*};
    pub use serde::{Deserialize, Serialize};
    pub use throng_tests::*;

    /// Keeps the hands busy for so many ticks.
    #[derive(Clone, Debug, Serialize, Deserialize)]
    pub struct Chop(pub u32);

    impl Action for Chop {
        const NAME: &'static str = "chop";
        const SLOTS: &'static [Slot] = &[Slot::HANDS];
        const CLIP: Option<&'static str> = Some("work");
    }

    pub fn add_chop(sim: &mut Sim) {
        let chop = |mut chops: Running<Chop>| {
            let done = chops.iter_mut().filter(|chop| chop.ticks() >= chop.0);
            done.for_each(|chop| chop.succeed());
        };
        sim.app
            .add_action::<Chop>()
            .add_systems(ThrongTick, chop.in_set(ThrongSystems::Act));
    }

    /// Its agents' domain `worker` takes any job, and rests if there is none.
    pub fn yard(grid: Grid) -> Sim {
        let mut sim = Sim::new(grid);
        let live = Compound::ordered("live")
            .method(bevy_throng::job::TakeJob::any().method("work"))
            .method(Method::new("rest").then(Step::wait(900, 900)));
        sim.app
            .add_domain(Domain::new("worker").task(live))
            .unwrap();
        sim
    }

    pub fn hire(sim: &mut Sim, cell: Cell, worker: bevy_throng::job::Worker) -> Entity {
        sim.spawn(cell, (Mind::new("worker"), worker))
    }

    pub fn hire_solid(sim: &mut Sim, cell: Cell) -> Entity {
        let worker = bevy_throng::job::Worker::default();
        sim.spawn(cell, (Mind::new("worker"), worker, Solid::default()))
    }

    pub fn post(sim: &mut Sim, job: bevy_throng::job::Job) -> Entity {
        sim.world().spawn(job).id()
    }

    pub fn why(sim: &mut Sim, worker: Entity, job: Entity) -> Option<bevy_throng::job::Hindrance> {
        sim.read(move |jobs: bevy_throng::job::Jobs| jobs.why_not(worker, job))
    }

    /// Runs until a job is done, and returns whether that took no more than so many seconds.
    pub fn is_done_within(sim: &mut Sim, job: Entity, seconds: u32) -> bool {
        (0..seconds).any(|_| {
            sim.hurry(10);
            sim.world().get_entity(job).is_err()
        })
    }

    pub fn duty(sim: &mut Sim, worker: Entity) -> Option<bevy_throng::job::Duty> {
        sim.read(move |jobs: bevy_throng::job::Jobs| jobs.duty(worker))
    }

    pub fn solid(sim: &mut Sim, cell: Cell) -> Entity {
        sim.spawn(cell, Solid::default())
    }

    /// Loads a save into `later`, and checks that both go on alike for so many ticks.
    pub fn assert_goes_on_alike(sim: &mut Sim, mut later: Sim, ticks: u32) {
        later.load(&sim.save());
        for _ in 0..ticks {
            sim.assert_same(&mut later);
            sim.run(1);
            later.run(1);
        }
        sim.assert_same(&mut later);
    }

    pub fn is_dead(sim: &Sim, agent: Entity) -> bool {
        sim.app
            .world()
            .get::<bevy_throng::life::Dead>(agent)
            .is_some()
    }

    pub fn workshop() -> Sim {
        let mut sim = Sim::open(40);
        add_chop(&mut sim);
        sim
    }
}
