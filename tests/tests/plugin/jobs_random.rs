//! The board against a plain search over all pairs, and under random abuse.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    job::*,
    nav::{Goal, Route, RouteQuery, RouteStep, Searcher},
    state::ModelId,
};
use proptest::prelude::*;
use std::cmp::Reverse;

const KINDS: [&str; 3] = ["dig", "cook", "haul"];
const GOODS: [&str; 3] = ["log", "stone", "nail"];
const ALL: Area = Area {
    min: Cell::new(0, 0),
    max: Cell::new(17, 17),
};

fn pick<T: Clone>(rng: &mut ThrongRng, choices: &[T]) -> T {
    choices[rng.below(choices.len() as u32) as usize].clone()
}

fn terrain(rng: &mut ThrongRng) -> Terrain {
    pick(
        rng,
        &[
            Terrain::GROUND,
            Terrain::GROUND,
            Terrain::GROUND,
            Terrain::GROUND,
            Terrain::MUD,
            Terrain::ROAD,
            Terrain::WALL,
            Terrain::WALL,
        ],
    )
}

fn land(rng: &mut ThrongRng) -> Grid {
    Grid::from_fn(Grid::open(18, 18).unwrap().size(), |_| terrain(rng))
}

fn worker(rng: &mut ThrongRng) -> Worker {
    let mut own = pick(
        rng,
        &[Worker::default(), Worker::default(), Worker::specialist()],
    )
    .with_skill("craft", rng.below(3) as u8);
    for _ in 0..rng.below(4) {
        own = own.with_priority(
            pick(rng, &KINDS),
            pick(rng, &[None, Some(0), Some(1), Some(-1)]),
        );
    }
    own.area = (rng.below(4) == 0).then(|| Area::around(rng.cell_in(ALL), 8));
    (own.carries, own.keeps_load) = (rng.below(6), rng.below(2) == 0);
    own
}

fn route_cost(grid: &Grid, mut from: Cell, to: Cell) -> Option<u32> {
    let mut route = Route::default();
    Searcher::default()
        .find(
            grid,
            &RouteQuery::new(from, Goal::cell(to).within(1)),
            &mut route,
        )
        .ok()?;
    let costs = route.steps().map(|step| {
        let RouteStep::Walk(way) = step else {
            panic!("there are no links")
        };
        from = from.toward(way, 1);
        way.length() * u32::from(grid.view(MoveClass::WALKER).unwrap().cost(from).0)
    });
    Some(costs.sum())
}

/// The entities with a component, in order of spawning.
fn all<C: Component>(sim: &mut Sim) -> Vec<Entity> {
    let mut found = sim
        .world()
        .query_filtered::<(Option<&ModelId>, Option<&Agent>, Entity), (With<C>, Allow<Disabled>)>();
    let mut found: Vec<_> = found
        .iter(sim.world())
        .map(|(id, agent, entity)| (id.copied(), agent.and_then(Agent::id), entity))
        .collect();
    found.sort_by_key(|own| (own.0, own.1));
    found.into_iter().map(|own| own.2).collect()
}

/// Does the same to two games that are the same.
fn meddle(sim: &mut Sim, rng: &mut ThrongRng) {
    let (zone, cell, kind) = (sim.zone, rng.cell_in(ALL), pick(rng, &GOODS));
    let [workers, jobs, storages] = [all::<Worker>(sim), all::<Job>(sim), all::<Storage>(sim)];
    let [agent, job, storage] = [workers, jobs, storages].map(|own| {
        own.get(rng.below(own.len() as u32) as usize)
            .copied()
            .unwrap_or(Entity::PLACEHOLDER)
    });
    let (stow, any) = (
        pick(
            rng,
            &[
                Stow::Cell(zone, cell),
                Stow::Cell(zone, cell),
                Stow::Carried(agent),
                Stow::In(job),
                Stow::In(storage),
            ],
        ),
        pick(rng, &[agent, job, storage]),
    );
    let mut new_job = pick(
        rng,
        &[
            Job::new("dig", zone, cell),
            Job::new("cook", zone, cell),
            Job::on_agent("dig", agent),
        ],
    )
    .taking(secs(rng.below(20) as f32 / 10.0))
    .with_room(rng.between(1, 2) as u16)
    .needing(kind, rng.below(2) * rng.below(9))
    .needing(pick(rng, &GOODS), rng.below(2));
    match rng.below(8) {
        0..3 => new_job = new_job.leaving(terrain(rng)),
        3 => new_job = new_job.for_owner(agent),
        4 => new_job = new_job.needing_skill("craft", 2).repeating(),
        _ => {}
    }
    let new_storage = pick(
        rng,
        &[
            Storage::stockpile(zone, Area::around(cell, 1)).holding(6),
            Storage::container(zone, cell, 9),
        ],
    );
    let new_storage = new_storage
        .accepting([kind, pick(rng, &GOODS)])
        .with_priority(rng.below(3) as i8);
    let (own, amount) = (worker(rng), rng.between(1, 9));
    let mut change = |entity, change: &dyn Fn(&mut EntityWorldMut)| {
        _ = sim
            .world()
            .get_entity_mut(entity)
            .map(|mut entity| change(&mut entity))
    };
    match rng.below(24) {
        0 => change(agent, &|agent| _ = agent.insert(own.clone())),
        1 => change(job, &|job| _ = job.insert(new_job.clone())),
        2 => change(storage, &|storage| _ = storage.insert(new_storage.clone())),
        3 => change(agent, &|agent| {
            _ = if agent.contains::<Drafted>() {
                agent.remove::<Drafted>()
            } else {
                agent.insert(Drafted)
            }
        }),
        4 => change(any, &|any| {
            _ = if any.contains::<Disabled>() {
                any.remove::<Disabled>()
            } else {
                any.insert(Disabled)
            }
        }),
        5 | 6 => _ = sim.world().try_despawn(any),
        7 | 8 => _ = sim.spawn(cell, (Mind::new("worker"), own, Solid::default())),
        9..=12 => _ = sim.world().spawn(new_job.yielding(kind, amount / 3)),
        13 => _ = sim.world().spawn(new_storage),
        14..=16 => sim.order(|orders| orders.add_items(stow, kind, amount)),
        17 => sim.order(|orders| orders.remove_items(stow, kind, amount)),
        18 => sim.order(|orders| orders.forbid(stow, kind, amount > 3)),
        19 => sim.order(|orders| orders.force_job(agent, job)),
        20 => sim.order(|orders| orders.teleport(agent, cell)),
        21 => sim.order(|orders| {
            if amount > 4 {
                orders.stop(agent)
            } else {
                orders.stun(agent, secs(0.3))
            }
        }),
        _ => sim.edit(MapEdit::Set(cell, terrain(rng))),
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_choice_is_that_of_a_search_over_all_pairs(seed in any::<u64>().no_shrink()) {
        let rng = &mut ThrongRng::new(seed, 0);
        let grid = land(rng);
        let (mut sim, mut workers, mut jobs) = (yard(grid.clone()), Vec::new(), Vec::new());
        // In each round some wait, some are new, and some jobs are left from the round before.
        for _ in 0..4 {
            for _ in 0..rng.below(5) {
                let (own, cell) = (worker(rng), rng.cell_where(ALL, |cell| grid.is_open(MoveClass::WALKER, cell)).unwrap());
                workers.push((hire(&mut sim, cell, own.clone()), own, cell));
            }
            for _ in 0..rng.below(6) {
                let (cell, level) = (rng.cell_in(ALL), rng.below(3) as u8);
                let job = Job::new(pick(rng, &KINDS[..2]), sim.zone, cell).taking(secs(99.0)).needing_skill("craft", level);
                let job = job.with_priority(rng.below(2) as i8);
                jobs.push((sim.world().spawn(job.clone()).id(), job, cell, level));
            }
            let mut pairs = Vec::new();
            for (first, (job, terms, to, level)) in jobs.iter().enumerate() {
                for (second, (agent, own, from)) in workers.iter().enumerate() {
                    let may = own.skill("craft".into()) >= *level && own.area.is_none_or(|area| area.contains(*to));
                    if let (true, Some(rank), Some(cost)) = (may, own.priority(terms.kind), route_cost(&grid, *from, *to)) {
                        pairs.push((Reverse(rank + terms.priority), cost, first, second, *job, *agent));
                    }
                }
            }
            pairs.sort();
            sim.run(1);
            for (.., job, agent) in pairs {
                if jobs.iter().any(|own| own.0 == job) && workers.iter().any(|own| own.0 == agent) {
                    prop_assert_eq!(duty(&mut sim, agent), Some(Duty::Job(job)));
                    jobs.retain(|own| own.0 != job);
                    workers.retain(|own| own.0 != agent);
                }
            }
            prop_assert!(workers.iter().all(|own| duty(&mut sim, own.0).is_none()));
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The invariants, which count every item, are checked after each tick.
    #[test]
    fn nothing_is_lost_or_left_undone_and_a_save_goes_on_the_same(seed in any::<u64>().no_shrink()) {
        let rng = &mut ThrongRng::new(seed, 0);
        let [mut sim, mut copy] = [land(rng), Grid::open(2, 2).unwrap()].map(yard);
        for _ in 0..8 {
            copy.load(&sim.save());
            for _ in 0..50 {
                meddle(&mut copy, &mut rng.clone());
                meddle(&mut sim, rng);
                let ticks = rng.between(1, 3);
                [&mut sim, &mut copy].into_iter().for_each(|sim| sim.run(ticks));
                sim.assert_same(&mut copy);
                let (workers, posted) = (all::<Worker>(&mut sim), all::<Job>(&mut sim));
                let is_missed = move |jobs: Jobs| {
                    let mut waiting = workers.iter().filter(|&&own| jobs.is_waiting(own));
                    waiting.any(|&own| posted.iter().any(|&job| jobs.why_not(own, job) == Some(Hindrance::Pending)))
                };
                if sim.read(is_missed.clone()) {
                    [&mut sim, &mut copy].into_iter().for_each(|sim| sim.run(1));
                    prop_assert!(!sim.read(is_missed), "tick {}", sim.tick());
                }
            }
        }
    }
}
