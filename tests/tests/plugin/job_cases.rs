//! Situations in which colonies stick. Every worker is solid.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{job::*, movement::Motion, spatial::Faction};

fn field(width: u16, height: u16) -> Sim {
    yard(Grid::open(width, height).unwrap())
}

fn task(sim: &Sim, x: u16, y: u16) -> Job {
    Job::new("build", sim.zone, at(x, y)).taking(secs(1.0))
}

fn wall(sim: &mut Sim, x: u16, y: u16) -> Entity {
    post_at(sim, (x, y), |job| job.leaving(Terrain::WALL))
}

fn post_at(sim: &mut Sim, (x, y): (u16, u16), change: impl Fn(Job) -> Job) -> Entity {
    let job = change(task(sim, x, y));
    post(sim, job)
}

fn add(sim: &mut Sim, (x, y): (u16, u16), kind: &str, amount: u32) -> Stow {
    let stow = Stow::Cell(sim.zone, at(x, y));
    sim.order(|orders| orders.add_items(stow, kind, amount));
    stow
}

fn amount(sim: &Sim, (x, y): (u16, u16), kind: &str) -> u32 {
    sim.app
        .world()
        .resource::<Items>()
        .amount(Stow::Cell(sim.zone, at(x, y)), kind)
}

fn stockpile(sim: &mut Sim, min: Cell, max: Cell) -> Entity {
    let storage = Storage::stockpile(sim.zone, Area::new(min, max));
    sim.world().spawn(storage).id()
}

fn can_walk_to(sim: &mut Sim, agent: Entity, cell: Cell) -> bool {
    let class = sim.world().get::<Motion>(agent).unwrap().class();
    let grid = sim.app.world().resource::<Zones>().grid(sim.zone).unwrap();
    grid.view(class).unwrap().connected(sim.cell(agent), cell)
}

fn run_until_laden(sim: &mut Sim, worker: Entity) {
    while sim
        .world()
        .resource::<Items>()
        .at(Stow::Carried(worker))
        .is_empty()
    {
        sim.run(1);
        assert!(sim.tick() < 200);
    }
}

#[test]
fn a_builder_steps_off_the_wall_that_closes_what_it_has_dug() {
    let mut sim = yard(ascii("########\n###.####\n........"));
    let worker = hire_solid(&mut sim, at(7, 2));
    post_at(&mut sim, (3, 0), |job| {
        job.leaving(Terrain::GROUND).with_priority(1)
    });
    let job = wall(&mut sim, 3, 1);
    assert!(is_done_within(&mut sim, job, 6));
    assert!(sim.count("jobs_done") == 2 && can_walk_to(&mut sim, worker, at(0, 2)));
}

#[test]
fn jobs_behind_a_guard_keep_nobody_from_a_free_one_and_are_done_when_it_leaves() {
    for (barred, is_enemy) in [(3, false), (8, false), (40, false), (8, true)] {
        let mut sim = yard(ascii(
            &[
                "......#.........\n".repeat(2),
                "................\n".into(),
                "......#.........\n".repeat(3),
            ]
            .concat(),
        ));
        let worker = hire_solid(&mut sim, at(3, 2));
        sim.world().entity_mut(worker).insert(Faction::PLAYERS);
        let guard = match is_enemy {
            true => sim.spawn(at(6, 2), (Solid::default(), Faction::MOBS)),
            false => sim.spawn(at(6, 2), Solid::holding_ground()),
        };
        let beyond = Area::new(at(8, 0), at(15, 5)).cells().take(barred);
        let beyond = Vec::from_iter(
            beyond.map(|cell| post_at(&mut sim, (cell.x, cell.y), |job| job.with_priority(1))),
        );
        let free = post_at(&mut sim, (0, 0), |job| job);
        // An enemy is known only once it has been met.
        assert!(is_done_within(&mut sim, free, if is_enemy { 6 } else { 2 }));
        sim.hurry(900);
        assert_eq!(sim.count("jobs_failed"), u64::from(is_enemy));
        assert_eq!(why(&mut sim, worker, beyond[2]), Some(Hindrance::Barred));
        let mut copy = field(2, 2);
        copy.load(&sim.save());
        [&mut sim, &mut copy]
            .into_iter()
            .for_each(|sim| sim.run(20));
        sim.assert_same(&mut copy);
        sim.world().despawn(guard);
        sim.hurry(50 + 20 * barred as u32);
        assert_eq!(sim.count("jobs_done"), 1 + barred as u64);
    }
}

#[test]
fn a_stack_behind_a_guard_is_passed_over_for_one_that_is_further() {
    let mut sim = yard(ascii("..#...........\n..............\n..#..........."));
    hire_solid(&mut sim, at(4, 1));
    sim.spawn(at(2, 1), Solid::holding_ground());
    [(0, 1), (13, 1)]
        .into_iter()
        .for_each(|cell| _ = add(&mut sim, cell, "log", 1));
    let job = post_at(&mut sim, (5, 1), |job| job.needing("log", 1));
    assert!(is_done_within(&mut sim, job, 8));
}

#[test]
fn a_corridor_is_walled_up_from_its_far_end() {
    // The longer is larger than the room, and its stones come one by one.
    for (length, stones) in [(4, 0), (40, 0), (4, 2)] {
        let rock = "#".repeat(length + 1);
        let mut sim = yard(ascii(&format!(
            "....{rock}\n....{}#\n....{rock}",
            ".".repeat(length)
        )));
        sim.listen::<JobDone>();
        let worker = hire_solid(&mut sim, at(0, 0));
        let sites = 4..4 + length as u16;
        let jobs = Vec::from_iter(sites.clone().map(|x| {
            post_at(&mut sim, (x, 1), |job| {
                job.needing("stone", stones).leaving(Terrain::WALL)
            })
        }));
        sim.run(2);
        assert!(stones > 0 || why(&mut sim, worker, jobs[0]) == Some(Hindrance::WouldCutOff));
        for _ in 0..8 {
            add(&mut sim, (0, 2), "stone", 1);
            sim.hurry(100);
        }
        let built = sim.heard::<JobDone>().into_iter().map(|done| done.1.cell.x);
        assert_eq!(Vec::from_iter(built), Vec::from_iter(sites.rev()));
        assert!(can_walk_to(&mut sim, worker, at(0, 0)));
    }
}

#[test]
fn a_wall_does_not_wait_for_a_job_that_nobody_will_do() {
    let idle: [fn(Job) -> Job; 4] = [
        |job| job.needing_skill("magic", 1),
        |job| job.needing("gold", 1),
        |job| job.needing("stone", 9),
        Job::repeating,
    ];
    for change in idle {
        let mut sim = yard(ascii("....#####\n........#\n....#####"));
        hire_solid(&mut sim, at(0, 0));
        add(&mut sim, (0, 2), "stone", 2);
        post_at(&mut sim, (7, 1), change);
        let job = post_at(&mut sim, (4, 1), |job| {
            job.needing("stone", 2).leaving(Terrain::WALL)
        });
        assert!(is_done_within(&mut sim, job, 120));
    }
}

#[test]
fn a_wall_waits_for_a_job_that_needs_what_lies_behind_it() {
    let mut sim = yard(ascii("....#####\n........#\n....#####"));
    hire_solid(&mut sim, at(3, 1));
    add(&mut sim, (7, 1), "log", 2);
    post_at(&mut sim, (0, 0), |job| job.needing("log", 2));
    let job = wall(&mut sim, 4, 1);
    assert!(is_done_within(&mut sim, job, 15) && sim.count("jobs_done") == 2);
}

#[test]
fn a_wall_that_would_shut_in_only_a_wide_agent_waits_until_that_has_left() {
    let mut sim = yard(ascii(
        "...#........\n............\n............\n...#........",
    ));
    let ox = sim
        .world()
        .spawn((Agent::at(at(0, 1)).side(2), Solid::default()))
        .id();
    let (worker, job) = (hire_solid(&mut sim, at(9, 1)), wall(&mut sim, 3, 1));
    assert!(!is_done_within(&mut sim, job, 30));
    assert_eq!(why(&mut sim, worker, job), Some(Hindrance::WouldShutIn));
    sim.start(ox, GoTo::new(at(9, 2)));
    assert!(is_done_within(&mut sim, job, 12) && can_walk_to(&mut sim, ox, at(10, 0)));
}

#[test]
fn the_idle_are_asked_to_leave_a_wall_site_and_workers_the_room_behind_it() {
    for is_worker in [false, true] {
        let mut sim = yard(ascii("####.....\n#........\n####....."));
        let (friend, job) = (
            solid(&mut sim, at(if is_worker { 1 } else { 3 }, 1)),
            wall(&mut sim, 3, 1),
        );
        if is_worker {
            sim.world().entity_mut(friend).insert(Worker::specialist());
        }
        hire_solid(&mut sim, at(8, 1));
        assert!(is_done_within(&mut sim, job, 8) && can_walk_to(&mut sim, friend, at(8, 0)));
    }
}

#[test]
fn neither_an_enemy_nor_a_corpse_holds_up_a_wall_but_a_drafted_friend_does() {
    let mut sim = yard(ascii("#####.....\n#.........\n#####....."));
    let (worker, job) = (hire_solid(&mut sim, at(8, 1)), wall(&mut sim, 4, 1));
    sim.world().entity_mut(worker).insert(Faction::PLAYERS);
    sim.spawn(at(1, 1), Faction::MOBS);
    let friend = hire_solid(&mut sim, at(2, 1));
    sim.world().entity_mut(friend).insert(Drafted);
    assert!(!is_done_within(&mut sim, job, 20) && sim.cell(friend) == at(2, 1));
    sim.order(|orders| orders.kill(friend));
    assert!(is_done_within(&mut sim, job, 5));
}

#[test]
fn builders_at_both_ends_of_a_passage_leave_no_gap_between_them() {
    let mut sim = yard(ascii("...#####...\n...........\n...#####...\n..........."));
    let builders = [at(2, 1), at(8, 1)].map(|cell| hire_solid(&mut sim, cell));
    (3..8).for_each(|x| _ = wall(&mut sim, x, 1));
    sim.hurry(200);
    assert_eq!(sim.count("jobs_done"), 5);
    assert!(
        builders
            .into_iter()
            .all(|own| can_walk_to(&mut sim, own, at(0, 0)))
    );
}

#[test]
fn a_wall_waits_for_the_digging_that_leads_to_another_job() {
    let mut sim = yard(ascii("....####\n.....#.#\n....####"));
    hire_solid(&mut sim, at(0, 1));
    let job = post_at(&mut sim, (4, 1), |job| {
        job.leaving(Terrain::WALL).with_priority(3)
    });
    post_at(&mut sim, (5, 1), |job| job.leaving(Terrain::GROUND));
    post_at(&mut sim, (6, 1), |job| job);
    assert!(is_done_within(&mut sim, job, 12) && sim.count("jobs_done") == 3);
}

#[test]
fn a_building_is_raised_from_outside_and_what_lay_there_is_moved_out() {
    let mut sim = field(14, 14);
    let site = Area::new(at(3, 3), at(10, 8));
    let (worker, friend) = (hire_solid(&mut sim, at(6, 6)), solid(&mut sim, at(7, 5)));
    let logs = add(&mut sim, (5, 5), "log", 3);
    sim.order(|orders| orders.forbid(logs, "log", true));
    sim.listen::<bevy_throng::movement::Displaced>();
    let job = post_at(&mut sim, (3, 3), |job| {
        job.covering(site).leaving(Terrain::WALL)
    });
    assert!(is_done_within(&mut sim, job, 12));
    let grid = sim.app.world().resource::<Zones>().grid(sim.zone).unwrap();
    assert!(
        grid.size()
            .cells()
            .all(|cell| site.contains(cell) == (grid.terrain(cell) == Some(Terrain::WALL)))
    );
    let stacks = Vec::from_iter(sim.app.world().resource::<Items>().iter());
    assert!(
        matches!(stacks[..], [(Stow::Cell(_, cell), stack)] if !site.contains(cell) && stack.is_forbidden && stack.amount == 3)
    );
    assert!(sim.heard::<bevy_throng::movement::Displaced>().is_empty());
    assert!(
        [worker, friend]
            .into_iter()
            .all(|own| can_walk_to(&mut sim, own, at(0, 0)))
    );
}

#[test]
fn a_building_is_worked_from_whichever_side_can_be_reached() {
    let mut sim = yard(ascii("#####...\n#####...\n#####..."));
    hire_solid(&mut sim, at(7, 2));
    let job = post_at(&mut sim, (0, 0), |job| {
        job.covering(Area::new(at(0, 0), at(4, 1)))
            .leaving(Terrain::FLOOR)
    });
    assert!(is_done_within(&mut sim, job, 3));
}

#[test]
fn what_a_carrier_keeps_goes_to_the_job_that_lacks_it() {
    for is_killed in [true, false] {
        let (mut sim, mut own) = (field(20, 3), Worker::default());
        own.keeps_load = true;
        let carrier = sim.spawn(
            at(0, 0),
            (Mind::new("worker"), own.clone(), Solid::default()),
        );
        add(&mut sim, (1, 1), "log", 5);
        let job = post_at(&mut sim, (19, 1), |job| job.needing("log", 5));
        run_until_laden(&mut sim, carrier);
        hire_solid(&mut sim, at(9, 2));
        sim.order(|orders| {
            if is_killed {
                orders.kill(carrier)
            } else {
                orders.stop(carrier)
            }
        });
        sim.world()
            .entity_mut(carrier)
            .insert(own.with_priority("build", None));
        assert!(is_done_within(&mut sim, job, 15));
    }
}

#[test]
fn a_job_that_was_forced_on_one_who_dies_is_free_again() {
    let mut sim = field(9, 3);
    let (doomed, job) = (
        hire_solid(&mut sim, at(0, 0)),
        post_at(&mut sim, (8, 1), |job| job),
    );
    sim.world().entity_mut(doomed).insert(Drafted);
    hire_solid(&mut sim, at(0, 2));
    sim.order(|orders| orders.force_job(doomed, job));
    assert!(!is_done_within(&mut sim, job, 5));
    sim.order(|orders| orders.kill(doomed));
    assert!(is_done_within(&mut sim, job, 5));
}

#[test]
fn a_load_that_falls_on_a_forbidden_stack_stays_usable() {
    let mut sim = field(20, 1);
    let carrier = hire_solid(&mut sim, at(0, 0));
    add(&mut sim, (1, 0), "log", 10);
    let job = post_at(&mut sim, (19, 0), |job| job.needing("log", 10));
    run_until_laden(&mut sim, carrier);
    let feet = (sim.cell(carrier).x, 0);
    let stow = add(&mut sim, feet, "log", 1);
    sim.order(|orders| orders.forbid(stow, "log", true));
    sim.world().entity_mut(carrier).insert(Drafted);
    sim.run(1);
    let stacks = sim
        .world()
        .resource::<Items>()
        .at(stow)
        .iter()
        .map(|own| (own.amount, own.is_forbidden));
    assert_eq!(Vec::from_iter(stacks), [(10, false), (1, true)]);
    sim.world().entity_mut(carrier).remove::<Drafted>();
    assert!(is_done_within(&mut sim, job, 12) && amount(&sim, feet, "log") == 1);
}

#[test]
fn items_are_saved_up_for_the_more_urgent_job_however_slowly_they_come() {
    // Each with the seconds between logs, and how many planks may be made before the site is built.
    for (priority, seconds, most_planks) in [(5, 10, 0), (-5, 10, 0), (5, 60, 8)] {
        let mut sim = field(9, 3);
        let worker = hire_solid(&mut sim, at(4, 1));
        let site = post_at(&mut sim, (0, 0), |job| {
            job.needing("log", 4).with_priority(priority)
        });
        let bench = post_at(&mut sim, (8, 0), |job| {
            job.needing("log", 1)
                .yielding("plank", 1)
                .repeating()
                .with_priority(-5)
        });
        add(&mut sim, (4, 2), "log", 1);
        sim.run(5);
        assert_eq!(
            why(&mut sim, worker, bench),
            Some(Hindrance::Kept("log".into()))
        );
        let planks = |sim: &mut Sim| sim.world().resource::<Items>().total("plank");
        while !is_done_within(&mut sim, site, seconds) {
            add(&mut sim, (4, 2), "log", 1);
            assert!(planks(&mut sim) <= most_planks);
        }
        let before = planks(&mut sim);
        add(&mut sim, (4, 2), "log", 1);
        sim.hurry(50);
        assert_eq!(planks(&mut sim), before + 1);
    }
}

#[test]
fn urgent_jobs_that_cannot_be_done_starve_no_other_of_items() {
    let hopeless: [fn(Job) -> Job; 2] = [
        |job| job.needing("log", 50),
        |job| job.needing("log", 3).needing_skill("magic", 1),
    ];
    for change in hopeless {
        let mut sim = field(9, 3);
        hire_solid(&mut sim, at(4, 1));
        add(&mut sim, (4, 2), "log", 3);
        (0..3).for_each(|x| _ = post_at(&mut sim, (x, 0), |job| change(job).with_priority(5)));
        let hut = post_at(&mut sim, (8, 0), |job| job.needing("log", 2));
        assert!(is_done_within(&mut sim, hut, 90));
    }
}

#[test]
fn a_job_that_is_suspended_or_half_supplied_gives_up_what_another_lacks() {
    for is_suspended in [false, true] {
        let mut sim = field(9, 3);
        let sites = [0, 8].map(|x| post_at(&mut sim, (x, 0), |job| job.needing("log", 15)));
        sites
            .into_iter()
            .for_each(|job| sim.order(|orders| orders.add_items(Stow::In(job), "log", 10)));
        if is_suspended {
            sim.world().entity_mut(sites[0]).insert(Disabled);
        }
        hire_solid(&mut sim, at(4, 1));
        sim.hurry(700);
        assert_eq!(
            (
                sim.count("jobs_done"),
                sim.world().resource::<Items>().total("log")
            ),
            (1, 5)
        );
    }
}

#[test]
fn a_bench_lets_its_equals_have_a_turn() {
    let mut sim = field(20, 3);
    hire_solid(&mut sim, at(1, 1));
    post_at(&mut sim, (0, 0), Job::repeating);
    let far = post_at(&mut sim, (19, 0), |job| job);
    assert!(is_done_within(&mut sim, far, 10));
    sim.hurry(150);
    assert!(sim.count("jobs_done") > 5);
}

#[test]
fn a_kind_takes_no_more_cells_of_a_stockpile_than_it_needs() {
    let mut sim = field(12, 3);
    stockpile(&mut sim, at(5, 1), at(6, 1));
    [0, 11].into_iter().for_each(|x| {
        _ = (
            hire_solid(&mut sim, at(x, 0)),
            add(&mut sim, (x, 1), "log", 2),
        )
    });
    sim.hurry(80);
    add(&mut sim, (0, 2), "stone", 3);
    sim.hurry(80);
    let stored =
        ["log", "stone"].map(|kind| amount(&sim, (5, 1), kind) + amount(&sim, (6, 1), kind));
    assert_eq!((stored, sim.count("hauls")), ([4, 3], 3));
}

#[test]
fn stacks_are_put_together_when_that_makes_room_and_then_left_in_peace() {
    for crew in [1, 100] {
        let mut sim = field(30, 30);
        for (x, logs) in [(5, 30), (7, 30), (9, 35)] {
            stockpile(&mut sim, at(x, 1), at(x, 1));
            add(&mut sim, (x, 1), "log", logs);
        }
        (0..crew).for_each(|n| _ = hire_solid(&mut sim, at(n % 10 * 3, 8 + n / 10 * 2)));
        sim.hurry(50);
        assert_eq!(sim.count("hauls"), 0);
        add(&mut sim, (0, 2), "stone", 3);
        add(&mut sim, (0, 3), "wool", 3);
        sim.hurry(400);
        let hauls = sim.count("hauls");
        sim.hurry(400);
        let stored = |kind| {
            [5, 7, 9]
                .map(|x| amount(&sim, (x, 1), kind))
                .iter()
                .sum::<u32>()
        };
        assert_eq!(
            (
                stored("log"),
                stored("stone") + stored("wool"),
                sim.count("hauls")
            ),
            (95, 3, hauls)
        );
    }
}

#[test]
fn nothing_is_hauled_to_and_fro_or_picked_up_for_nowhere() {
    let mut sim = yard(ascii("........#.\n........#.\n........#."));
    stockpile(&mut sim, at(2, 1), at(3, 1));
    stockpile(&mut sim, at(3, 1), at(4, 1));
    let walled_off = Storage::stockpile(sim.zone, Area::around(at(9, 1), 0)).with_priority(3);
    let chest = Storage::container(sim.zone, at(3, 1), 5);
    sim.world().spawn_batch([walled_off, chest]);
    add(&mut sim, (0, 0), "log", 200);
    let workers = [0, 1, 2, 3].map(|x| hire_solid(&mut sim, at(x, 2)));
    sim.hurry(600);
    let (hauls, steps) = (sim.count("hauls"), sim.count("steps"));
    sim.hurry(600);
    assert_eq!(
        (
            amount(&sim, (0, 0), "log"),
            sim.count("hauls"),
            sim.count("steps")
        ),
        (45, hauls, steps)
    );
    assert!(workers.into_iter().all(|own| duty(&mut sim, own).is_none()));
}
