//! Random colonies against a plain solver that floods the map for every question.
//! `PROPTEST_CASES` makes a run longer.

use crate::kit::*;
use bevy_throng::{job::*, life::Dead, movement::Motion};
use proptest::prelude::*;
use std::collections::BTreeSet;

const SIDE: u16 = 13;
const ALL: Area = Area {
    min: Cell::new(0, 0),
    max: Cell::new(SIDE - 1, SIDE - 1),
};
const MOST_SECONDS: u32 = 900;
/// A wide one who can stand on more cells than this is taken to be able to make way.
const LITTLE_ROOM: usize = 12;

type Cells = BTreeSet<Cell>;

#[derive(Clone, Copy, Debug)]
struct Plan {
    job: Entity,
    site: Area,
    logs: u32,
    leaves: Option<Terrain>,
}

#[derive(Clone, Copy, Debug)]
struct Body {
    agent: Entity,
    class: MoveClass,
    cell: Cell,
    is_guard: bool,
}

/// A colony as it stands.
#[derive(Clone)]
struct Scene {
    grid: Grid,
    bodies: Vec<Body>,
    /// Each with the logs that it still lacks.
    plans: Vec<Plan>,
    logs: Vec<(Cell, u32)>,
}

impl Scene {
    fn of(sim: &mut Sim, plans: &[Plan]) -> Self {
        let mut living = sim
            .world()
            .query_filtered::<(Entity, &Motion, &Position, Has<Worker>), Without<Dead>>();
        let world = sim.app.world();
        let items = world.resource::<Items>();
        let body = |(agent, motion, at, is_worker): (_, &Motion, &Position, bool)| Body {
            agent,
            class: motion.class(),
            cell: at.cell(),
            is_guard: !is_worker,
        };
        let left = plans
            .iter()
            .filter(|plan| world.get_entity(plan.job).is_ok());
        let logs = items.iter().filter_map(|(stow, stack)| match stow {
            Stow::Cell(_, cell) => Some((cell, stack.amount)),
            Stow::Carried(agent) => Some((sim.cell(agent), stack.amount)),
            _ => None,
        });
        Self {
            grid: world.resource::<Zones>().grid(sim.zone).unwrap().clone(),
            bodies: living.iter(world).map(body).collect(),
            plans: left
                .map(|&plan| Plan {
                    logs: plan.logs - items.amount(Stow::In(plan.job), "log"),
                    ..plan
                })
                .collect(),
            logs: logs.collect(),
        }
    }

    /// Where one could walk if only the map and perhaps the guards were in its way.
    fn region(&self, class: MoveClass, from: Cell, heeds_guards: bool) -> Cells {
        let guards = Vec::from_iter(
            self.bodies
                .iter()
                .filter(|own| heeds_guards && own.is_guard),
        );
        let fits = |cell| {
            let is_free = |own| {
                self.grid.is_open(MoveClass::WALKER, own)
                    && guards.iter().all(|guard| guard.cell != own)
            };
            class.footprint(cell).cells().all(is_free)
        };
        let (mut seen, mut open) = (Cells::new(), vec![from]);
        while let Some(cell) = open.pop() {
            if fits(cell) && seen.insert(cell) {
                open.extend(beside(cell));
            }
        }
        seen
    }

    /// With the guards it also heeds wide friends who have little room, and tries every way of moving those.
    fn flood(&self, class: MoveClass, from: Cell, heeds_guards: bool) -> Cells {
        let is_wide_friend = |own: &&Body| heeds_guards && own.class.side() > 1 && own.cell != from;
        let friends = self.bodies.iter().filter(is_wide_friend);
        let friends =
            friends.map(|own| (own.class, own.cell, self.region(own.class, own.cell, true)));
        let mut all = vec![(class, from, self.region(class, from, heeds_guards))];
        all.extend(friends.filter(|own| own.2.len() <= LITTLE_ROOM));
        if all.len() == 1 {
            return all.remove(0).2;
        }
        let (mut seen, mut open) = (
            BTreeSet::new(),
            vec![Vec::from_iter(all.iter().map(|own| own.1))],
        );
        while let Some(layout) = open.pop() {
            let covered = |one: usize| all[one].0.footprint(layout[one]);
            let fits = |one: usize| {
                all[one].2.contains(&layout[one])
                    && (0..one).all(|other| covered(one).intersection(covered(other)).is_none())
            };
            if (0..all.len()).all(fits) && seen.insert(layout.clone()) {
                for (one, &cell) in layout.iter().enumerate() {
                    open.extend(
                        beside(cell).map(|to| [&layout[..one], &[to], &layout[one + 1..]].concat()),
                    );
                }
            }
        }
        seen.into_iter().map(|layout| layout[0]).collect()
    }

    fn serves(&self, class: MoveClass, cells: &Cells, site: Area) -> bool {
        let view = self.grid.view(class).unwrap();
        cells
            .iter()
            .any(|&cell| site.cells().any(|own| view.is_in_range(cell, own, 1)))
    }

    fn supply(&self, class: MoveClass, cells: &Cells) -> u32 {
        let served = self
            .logs
            .iter()
            .filter(|own| self.serves(class, cells, Area::around(own.0, 0)));
        served.map(|own| own.1).sum()
    }

    fn after(&self, plan: &Plan) -> Self {
        let mut after = self.clone();
        after.grid.fill(plan.site, Terrain::WALL).unwrap();
        after.plans.retain(|other| other.job != plan.job);
        after
    }

    /// Whether everybody could be in the largest part of its region afterwards, with nobody moved who is
    /// no worker, and with every other job as near as before.
    fn is_harmless(&self, plan: &Plan) -> bool {
        let after = self.after(plan);
        plan.leaves != Some(Terrain::WALL)
            || self.bodies.iter().all(|body| {
                let region = self.flood(body.class, body.cell, false);
                let mut parts = Vec::<Cells>::new();
                for &cell in &region {
                    if parts.iter().all(|part| !part.contains(&cell)) {
                        parts.push(after.flood(body.class, cell, false));
                    }
                }
                let is_planned = |cell: &&Cell| {
                    after.plans.iter().any(|other| {
                        other.leaves == Some(Terrain::WALL) && other.site.contains(**cell)
                    })
                };
                let size = |part: &Cells| part.iter().filter(|cell| !is_planned(cell)).count();
                parts.retain(|part| !part.is_empty());
                parts.sort_by_key(size);
                let Some(main) = parts.pop() else {
                    return region.is_empty();
                };
                let can_leave = || {
                    !body.is_guard
                        && !self.flood(body.class, body.cell, true).is_disjoint(&main)
                        && self.bodies.iter().all(|own| !own.is_guard)
                };
                parts.iter().all(|part| size(part) < size(&main))
                    && (main.contains(&body.cell) || can_leave())
                    && self.serves(body.class, &main, plan.site)
                        == self.serves(body.class, &region, plan.site)
                    && after.plans.iter().all(|other| {
                        after.serves(body.class, &main, other.site)
                            == self.serves(body.class, &region, other.site)
                    })
            })
    }

    fn can_do(&self, body: &Body, plan: &Plan) -> bool {
        let cells = self.flood(body.class, body.cell, true);
        !body.is_guard
            && self.serves(body.class, &cells, plan.site)
            && self.supply(body.class, &cells) >= plan.logs
            && self.is_harmless(plan)
    }

    fn is_true(&self, reason: Hindrance, body: &Body, plan: &Plan) -> bool {
        let [by_map, past_guards] =
            [false, true].map(|heeds| self.flood(body.class, body.cell, heeds));
        match reason {
            Hindrance::Unreachable => !self.serves(body.class, &by_map, plan.site),
            Hindrance::Barred | Hindrance::Failed => {
                !self.serves(body.class, &past_guards, plan.site)
            }
            Hindrance::Items(_, short) => {
                self.supply(body.class, &past_guards) + short <= plan.logs
            }
            Hindrance::WouldShutIn | Hindrance::WouldCutOff => !self.is_harmless(plan),
            _ => false,
        }
    }

    /// What can still be done, or is given a reason that does not hold.
    fn fault(&self, sim: &mut Sim) -> Option<String> {
        let mut pairs = self.plans.iter().flat_map(|plan| {
            self.bodies
                .iter()
                .filter(|own| !own.is_guard)
                .map(move |body| (plan, body))
        });
        pairs.find_map(|(plan, body)| {
            let reason = why(sim, body.agent, plan.job);
            let is_sound = reason.is_some_and(|reason| self.is_true(reason, body, plan))
                && !self.can_do(body, plan);
            (!is_sound).then(|| {
                format!(
                    "{} says {reason:?} of {} at {}, which it can do: {}",
                    body.cell,
                    plan.job,
                    plan.site.min,
                    self.can_do(body, plan)
                )
            })
        })
    }

    fn picture(&self) -> String {
        let mark = |cell| {
            let body = self
                .bodies
                .iter()
                .find(|own| own.class.footprint(own.cell).contains(cell));
            let plan = self.plans.iter().find(|own| own.site.contains(cell));
            let is_open = self.grid.is_open(MoveClass::WALKER, cell);
            [
                body.map_or(if is_open { '.' } else { '#' }, |own| {
                    if own.is_guard {
                        'G'
                    } else {
                        (b'0' + own.class.side()).into()
                    }
                }),
                plan.map_or(' ', |own| match own.leaves {
                    Some(Terrain::WALL) => 'w',
                    Some(_) => 'd',
                    None => 'j',
                }),
                if self.logs.iter().any(|own| own.0 == cell) {
                    '='
                } else {
                    ' '
                },
            ]
        };
        ALL.cells()
            .flat_map(|cell| {
                mark(cell)
                    .into_iter()
                    .chain((cell.x == SIDE - 1).then_some('\n'))
            })
            .collect()
    }
}

fn beside(cell: Cell) -> impl Iterator<Item = Cell> {
    let ways = [(1, 0), (0, 1), (-1, 0), (0, -1)].into_iter();
    ways.filter_map(move |(x, y)| cell.offset(x, y))
}

/// Rooms with doors and gaps, and rubble.
fn land(rng: &mut ThrongRng) -> Grid {
    let (column, row, rubble) = (
        rng.between(3, 9) as u16,
        rng.between(3, 9) as u16,
        rng.below(18),
    );
    Grid::from_fn(Grid::open(SIDE, SIDE).unwrap().size(), |cell| {
        match (cell.x == column || cell.y == row, rng.below(100)) {
            (true, 0..15) => Terrain::DOOR,
            (true, 15..70) => Terrain::WALL,
            (false, roll) if roll < rubble => Terrain::WALL,
            _ => Terrain::GROUND,
        }
    })
}

fn add_plan(sim: &mut Sim, site: Area, logs: u32, leaves: Option<Terrain>, priority: i8) -> Plan {
    let job = Job::new("work", sim.zone, site.min)
        .covering(site)
        .taking(secs(0.5))
        .needing("log", logs)
        .with_priority(priority);
    let job = post(sim, leaves.into_iter().fold(job, Job::leaving));
    Plan {
        job,
        site,
        logs,
        leaves,
    }
}

fn add_worker(sim: &mut Sim, rng: &mut ThrongRng, cell: Cell, side: u8) -> Entity {
    let mut own = Worker::default();
    (own.carries, own.keeps_load) = (rng.between(1, 4), rng.below(3) == 0);
    sim.world()
        .spawn((
            Agent::at(cell).side(side),
            Mind::new("worker"),
            own,
            Solid::default(),
        ))
        .id()
}

/// Runs until the solver finds no fault, and returns the last one if that never comes.
fn settle(sim: &mut Sim, plans: &[Plan]) -> Result<Scene, TestCaseError> {
    let mut waited = 0;
    loop {
        let seconds = 5 + waited / 4;
        sim.hurry(10 * seconds);
        waited += seconds;
        let scene = Scene::of(sim, plans);
        match scene.fault(sim) {
            None => return Ok(scene),
            Some(_) if waited < MOST_SECONDS => {}
            Some(fault) => {
                let doings = scene.bodies.iter().map(|own| {
                    format!(
                        "{} {:?} {:?}\n",
                        own.cell,
                        duty(sim, own.agent),
                        sim.doing(own.agent)
                    )
                });
                let (doings, failed) = (String::from_iter(doings), sim.count("jobs_failed"));
                return Err(TestCaseError::fail(format!(
                    "{fault}\n{}{doings}{failed} failed",
                    scene.picture()
                )));
            }
        }
    }
}

fn play_colony(seed: u64) -> Result<(), TestCaseError> {
    let rng = &mut ThrongRng::new(seed, 0);
    let grid = land(rng);
    let (mut sim, mut plans, mut workers) = (yard(grid.clone()), Vec::new(), Vec::new());
    let open = |rng: &mut ThrongRng, side| {
        rng.cell_where(ALL, |cell| {
            grid.is_open(MoveClass::WALKER.with_side(side), cell)
        })
        .unwrap()
    };
    for _ in 0..rng.between(1, 5) {
        let side = 1 + u8::from(rng.below(4) == 0);
        let cell = open(rng, side);
        workers.push(add_worker(&mut sim, rng, cell, side));
    }
    (0..rng.below(3)).for_each(|_| _ = sim.spawn(open(rng, 1), Solid::holding_ground()));
    for _ in 0..rng.between(3, 14) {
        let (cell, leaves) = (
            rng.cell_in(ALL),
            [
                None,
                Some(Terrain::GROUND),
                Some(Terrain::WALL),
                Some(Terrain::WALL),
            ][rng.below(4) as usize],
        );
        let site = Area::around(cell, u16::from(rng.below(8) == 0))
            .intersection(ALL)
            .unwrap();
        plans.push(add_plan(
            &mut sim,
            site,
            rng.below(2) * rng.below(5),
            leaves,
            rng.below(3) as i8,
        ));
    }
    for _ in 0..rng.below(5) {
        let (stow, amount) = (Stow::Cell(sim.zone, open(rng, 1)), rng.between(1, 6));
        sim.order(|orders| orders.add_items(stow, "log", amount));
    }
    for _ in 0..rng.below(5) {
        sim.hurry(rng.between(1, 30));
        let worker = workers[rng.below(workers.len() as u32) as usize];
        match rng.below(5) {
            0 => sim.order(|orders| orders.kill(worker)),
            1 => sim.order(|orders| orders.stop(worker)),
            roll => sim.edit(MapEdit::Set(
                rng.cell_in(ALL),
                [Terrain::WALL, Terrain::DOOR, Terrain::GROUND][roll as usize - 2],
            )),
        }
    }
    settle(&mut sim, &plans).map(drop)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn what_the_solver_can_do_gets_done_and_the_reasons_for_the_rest_are_true(seed in any::<u64>().no_shrink()) {
        play_colony(seed)?;
    }
}

#[test]
fn workers_go_round_a_wide_friend_who_has_nowhere_to_go() {
    for seed in [537, 1228, 1648, 2732] {
        play_colony(seed).unwrap();
    }
}

#[test]
fn no_worker_goes_to_and_fro_between_a_guard_and_an_idle_friend() {
    for seed in [2201, 5080] {
        play_colony(seed).unwrap();
    }
}

#[test]
fn workers_and_wide_friends_undo_their_knots() {
    for seed in [2882, 3432, 3501, 4153, 4682, 6247, 6728, 8603, 9300] {
        play_colony(seed).unwrap();
    }
}

#[test]
fn three_walls_do_not_await_each_other_by_turns() {
    play_colony(5598).unwrap();
}

proptest! {
    #![proptest_config(seeded(40))]

    /// The solver can always build them all, from the furthest to the nearest of the cell that stays open.
    #[test]
    fn any_set_of_walls_is_built_whole(seed in any::<u64>().no_shrink()) {
        let rng = &mut ThrongRng::new(seed, 0);
        let mut sim = yard(land(rng));
        sim.run(1);
        let scene = Scene::of(&mut sim, &[]);
        let regions = (0..9).map(|_| scene.flood(MoveClass::WALKER, rng.cell_in(ALL), false));
        let (region, share) = (Vec::from_iter(regions.max_by_key(Cells::len).unwrap()), rng.between(10, 50));
        for _ in 0..rng.between(1, 3) {
            let cell = region[rng.below(region.len() as u32) as usize];
            add_worker(&mut sim, rng, cell, 1);
        }
        let sites = region.iter().filter(|_| rng.below(100) < share);
        let plans = Vec::from_iter(sites.map(|&cell| add_plan(&mut sim, Area::around(cell, 0), 0, Some(Terrain::WALL), 0)));
        let scene = settle(&mut sim, &plans)?;
        prop_assert!(scene.plans.is_empty(), "{}", scene.picture());
    }
}
