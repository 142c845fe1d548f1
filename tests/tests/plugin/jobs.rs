//! Who gets a job, what it does, and why not.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{job::*, spatial::Faction};

fn field(side: u16) -> Sim {
    yard(Grid::open(side, side).unwrap())
}

fn dig(sim: &Sim, cell: Cell) -> Job {
    Job::new("dig", sim.zone, cell).taking(secs(2.0))
}

#[test]
fn a_new_job_is_begun_at_once_by_the_nearest_and_disturbs_nobody_else() {
    let mut sim = field(60);
    let workers: Vec<_> = (0..500)
        .map(|n| hire(&mut sim, at(n % 50, n / 50), Worker::default()))
        .collect();
    sim.run(5);
    let plans = sim.count("plans");
    sim.hurry(600);
    assert_eq!(
        (sim.count("plans"), sim.count("job_searches")),
        (plans, 500)
    );
    let job = dig(&sim, at(20, 30));
    let job = post(&mut sim, job);
    sim.run(1);
    let nearest = workers[9 * 50 + 19];
    assert_eq!(
        (duty(&mut sim, nearest), sim.cell(nearest)),
        (Some(Duty::Job(job)), at(19, 10))
    );
    assert_eq!(
        (sim.count("plans"), sim.count("job_searches")),
        (plans + 1, 501)
    );
}

#[test]
fn one_job_follows_another_with_no_gap() {
    let mut sim = field(9);
    sim.listen::<JobDone>();
    hire(&mut sim, at(4, 4), Worker::default());
    for cell in [at(3, 4), at(5, 4), at(4, 5)] {
        let job = dig(&sim, cell);
        post(&mut sim, job);
    }
    sim.run(70);
    assert_eq!(
        Vec::from_iter(sim.heard::<JobDone>().iter().map(|done| done.0)),
        [21, 41, 61]
    );
}

#[test]
fn each_hindrance_is_named_and_keeps_the_job_from_the_worker() {
    let mut sim = yard(ascii("......#.\n......#.\n......#."));
    let own = Worker::default()
        .with_priority("cook", None)
        .with_skill("masonry", 2)
        .within(Area::new(at(0, 0), at(7, 1)));
    let (worker, other, near) = (
        hire(&mut sim, at(0, 0), own),
        sim.spawn(at(0, 2), ()),
        dig(&sim, at(3, 0)),
    );
    let cases = [
        (Job::new("cook", sim.zone, at(3, 0)), Hindrance::Kind),
        (
            near.clone().needing_skill("masonry", 3),
            Hindrance::Skill("masonry".into(), 3),
        ),
        (near.clone().for_faction(Faction::MOBS), Hindrance::Faction),
        (near.clone().for_owner(other), Hindrance::Owner),
        (near.clone().with_room(0), Hindrance::Full),
        (
            near.clone().needing("log", 2),
            Hindrance::Items("log".into(), 2),
        ),
        (dig(&sim, at(3, 2)), Hindrance::Area),
        (dig(&sim, at(7, 0)), Hindrance::Unreachable),
    ];
    let cases = cases.map(|(job, cause)| (post(&mut sim, job), cause));
    let suspended = sim.world().spawn((near.clone(), Disabled)).id();
    sim.run(5);
    for (job, cause) in cases
        .into_iter()
        .chain([(suspended, Hindrance::Suspended), (other, Hindrance::NoJob)])
    {
        assert_eq!(why(&mut sim, worker, job), Some(cause));
        assert_eq!(
            sim.read(move |jobs: Jobs| jobs.why_nobody(job)),
            [(cause, 1)]
        );
    }
    sim.world().entity_mut(suspended).remove::<Disabled>();
    let next = post(&mut sim, near.needing_skill("masonry", 2).with_priority(-1));
    sim.run(1);
    assert_eq!(
        [suspended, next].map(|job| why(&mut sim, worker, job)),
        [None, Some(Hindrance::Busy)]
    );
    sim.world().entity_mut(worker).insert(Drafted);
    sim.run(1);
    assert_eq!(why(&mut sim, worker, next), Some(Hindrance::NotAsking));
    let table = sim.read(|jobs: Jobs| jobs.table());
    assert_eq!(
        (table[&"dig".into()].posted, table[&"dig".into()].open),
        (9, 8)
    );
}

#[test]
fn whatever_brings_a_job_within_reach_wakes_a_worker_in_a_crew_of_any_size() {
    type Change = fn(&mut Sim, Entity);
    let changes: [Change; 6] = [
        |sim, _| sim.edit(MapEdit::Set(at(20, 5), Terrain::DOOR)),
        |sim, _| {
            [at(20, 5), at(20, 9)]
                .into_iter()
                .for_each(|cell| sim.edit(MapEdit::Set(cell, Terrain::DOOR)))
        },
        |sim, _| {
            sim.edit(MapEdit::Fill(
                Area::new(at(20, 0), at(20, 39)),
                Terrain::GROUND,
            ))
        },
        |sim, _| sim.edit(MapEdit::Link(at(0, 39), at(22, 0))),
        |sim, worker| sim.order(|orders| orders.teleport(worker, at(22, 0))),
        |sim, worker| sim.order(|orders| orders.set_class(worker, MoveClass::SWIMMER)),
    ];
    for (width, crew) in [(24, 1), (24, 100), (400, 100)] {
        for (number, change) in changes.into_iter().enumerate() {
            let mut grid = Grid::open(width, 400).unwrap();
            grid.fill(Area::new(at(20, 0), at(20, 399)), Terrain::WATER)
                .unwrap();
            let mut sim = yard(grid);
            let workers: Vec<_> = (0..crew)
                .map(|n| hire(&mut sim, at(n % 10, n / 10), Worker::default()))
                .collect();
            let job = dig(&sim, at(23, 30));
            let job = post(&mut sim, job);
            sim.run(3);
            change(&mut sim, workers[0]);
            sim.run(2);
            assert_eq!(
                sim.read(move |jobs: Jobs| jobs.workers(job).count()),
                1,
                "{width} {crew} {number}"
            );
        }
    }
}

#[test]
fn jobs_that_nobody_can_reach_are_not_searched_again() {
    let mut grid = Grid::open(100, 100).unwrap();
    grid.fill(Area::new(at(20, 0), at(20, 99)), Terrain::WALL)
        .unwrap();
    let mut sim = yard(grid);
    (0..200).for_each(|n| _ = hire(&mut sim, at(n % 10, n / 10), Worker::default()));
    let jobs: Vec<_> = Area::new(at(30, 0), at(79, 99))
        .cells()
        .map(|cell| dig(&sim, cell))
        .collect();
    sim.world().spawn_batch(jobs);
    sim.run(3);
    let searches = sim.count("job_searches");
    for y in 50..99 {
        sim.edit(MapEdit::Set(
            at(5, y),
            [Terrain::WALL, Terrain::ROAD][usize::from(y % 2)],
        ));
        sim.hurry(5);
    }
    assert_eq!(
        (sim.count("job_searches"), sim.count("jobs_open")),
        (searches, 5_000)
    );
}

#[test]
fn a_job_that_a_worker_fails_at_is_left_for_longer_and_longer() {
    let mut sim = field(9);
    // It never walks there.
    let botch = Method::new("botch")
        .then(Step::hold(TakeJob::any()))
        .then(Step::while_held([Step::act(DoJob::default())]));
    let live = Compound::ordered("live")
        .method(botch)
        .method(Method::new("rest").then(Step::wait(900, 900)));
    sim.app
        .add_domain(Domain::new("botcher").task(live))
        .unwrap();
    let worker = sim.spawn(at(0, 0), (Mind::new("botcher"), Worker::default()));
    let job = dig(&sim, at(6, 1));
    let job = post(&mut sim, job);
    // It tries after 0, 10, 30 and 70 seconds.
    sim.hurry(1_400);
    assert_eq!(
        (sim.count("jobs_failed"), why(&mut sim, worker, job)),
        (4, Some(Hindrance::Failed))
    );
    // Forty more do not keep it from trying each, and none is forgotten.
    for cell in Area::new(at(1, 2), at(8, 6)).cells() {
        let job = dig(&sim, cell).with_priority(1);
        post(&mut sim, job);
    }
    sim.hurry(600);
    assert!(
        (44..70).contains(&sim.count("jobs_failed")),
        "{}",
        sim.count("jobs_failed")
    );
}

#[test]
fn workers_add_up_their_work_and_progress_outlasts_them() {
    let mut sim = field(9);
    sim.listen::<JobDone>();
    let job = dig(&sim, at(4, 4)).taking(secs(12.0)).with_room(3);
    let job = post(&mut sim, job);
    let workers = [at(3, 4), at(5, 4), at(4, 3), at(4, 5)]
        .map(|cell| hire(&mut sim, cell, Worker::default()));
    sim.run(21);
    assert_eq!(
        sim.read(move |jobs: Jobs| (jobs.workers(job).count(), jobs.progress(job))),
        (3, Some(0.5))
    );
    workers[..3]
        .iter()
        .for_each(|&worker| _ = sim.world().despawn(worker));
    sim.run(70);
    assert_eq!(
        Vec::from_iter(sim.heard::<JobDone>().iter().map(|(_, done)| done.worker)),
        [workers[3]]
    );
    assert!(sim.world().get_entity(job).is_err());
}

#[test]
fn a_job_follows_its_agent_and_goes_with_it() {
    let mut sim = field(30);
    let [sheep, lamb] = [at(9, 0), at(29, 29)].map(|cell| sim.spawn(cell, ()));
    let [_, second] = [sheep, lamb]
        .map(|agent| post(&mut sim, Job::on_agent("shear", agent).yielding("wool", 1)));
    let worker = hire(&mut sim, at(0, 0), Worker::default());
    sim.start(sheep, GoTo::new(at(9, 20)));
    sim.run(90);
    assert_eq!(
        (
            sim.world().resource::<Items>().total("wool"),
            duty(&mut sim, worker)
        ),
        (1, Some(Duty::Job(second)))
    );
    sim.world().despawn(lamb);
    sim.run(2);
    assert!(duty(&mut sim, worker).is_none() && sim.world().get_entity(second).is_err());
}

#[test]
fn a_forced_job_goes_to_its_worker_whatever_that_does_or_may() {
    let mut sim = field(30);
    let [own, forced] = [at(1, 1), at(20, 20)].map(|cell| dig(&sim, cell).taking(secs(60.0)));
    let [own, forced] = [own, forced].map(|job| post(&mut sim, job));
    let worker = hire(
        &mut sim,
        at(0, 0),
        Worker::default().within(Area::around(at(0, 0), 3)),
    );
    let rival = hire(&mut sim, at(20, 19), Worker::default());
    sim.run(5);
    sim.order(|orders| orders.force_job(worker, forced));
    sim.run(2);
    assert_eq!(
        [worker, rival].map(|agent| duty(&mut sim, agent)),
        [forced, own].map(|job| Some(Duty::Job(job)))
    );
}

#[test]
fn a_method_for_one_kind_calls_a_worker_away_from_other_jobs() {
    let mut sim = field(30);
    let live = Compound::ordered("live")
        .method(TakeJob::of_kind("douse").method("alarm"))
        .method(TakeJob::any().method("work"));
    sim.app
        .add_domain(Domain::new("warden").task(live))
        .unwrap();
    let (worker, chore) = (
        sim.spawn(at(0, 0), (Mind::new("warden"), Worker::default())),
        dig(&sim, at(1, 1)).taking(secs(60.0)),
    );
    let chore = post(&mut sim, chore);
    sim.run(9);
    let fire = Job::new("douse", sim.zone, at(6, 0));
    let fire = post(&mut sim, fire);
    sim.run(2);
    assert_eq!(duty(&mut sim, worker), Some(Duty::Job(fire)));
    sim.run(25);
    assert_eq!(
        (sim.count("jobs_done"), duty(&mut sim, worker)),
        (1, Some(Duty::Job(chore)))
    );
}

#[test]
fn nobody_is_walled_in() {
    for seed in 0..12 {
        let (mut sim, rng) = (field(16), &mut ThrongRng::new(seed, 0));
        let room = Area::around(at(8, 8), 2);
        let walls: Vec<_> = room
            .ring(at(8, 8), 2)
            .map(|cell| dig(&sim, cell).taking(secs(0.5)).leaving(Terrain::WALL))
            .collect();
        sim.world().spawn_batch(walls);
        let builders: Vec<_> = (0..=seed % 4)
            .map(|_| hire(&mut sim, rng.cell_in(room), Worker::default()))
            .collect();
        let idler = sim.spawn(at(8, 8), ());
        sim.run(400);
        let zone = sim.zone;
        let is_free = move |sim: &mut Sim, agent| {
            let cell = sim.cell(agent);
            sim.world()
                .resource::<Zones>()
                .grid(zone)
                .unwrap()
                .view(MoveClass::WALKER)
                .unwrap()
                .connected(cell, at(0, 0))
        };
        assert!(
            is_free(&mut sim, idler) && sim.count("jobs_done") < 16,
            "{seed}"
        );
        for agent in builders.iter().copied().chain([idler]) {
            sim.start(agent, GoTo::new(at(1, 1)));
        }
        sim.run(400);
        assert!(
            builders
                .into_iter()
                .all(|builder| is_free(&mut sim, builder)),
            "{seed}"
        );
        assert_eq!(sim.count("jobs_done"), 16, "{seed}");
    }
}
