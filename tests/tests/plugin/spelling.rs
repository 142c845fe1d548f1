//! A misspelt name, or another misuse, is an error in the log and never passes in silence.

use crate::kit::*;
use bevy_asset::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_throng::{
    NameKind, UnknownNames,
    job::{Consume, Job, JobOrders, Storage, Stow, TakeJob, Worker},
    mob::{SpawnArea, SpawnList},
    zone::{Address, ZoneName},
};
use std::{cell::RefCell, io, sync::Once, task::Poll};
use throng_scenes::Rules;

thread_local! {
    static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Each test reads what its own thread has logged.
struct ThreadLog;

impl io::Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The warnings and errors since the last call.
fn take_log() -> Vec<String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let format = tracing_subscriber::fmt()
            .with_ansi(false)
            .without_time()
            .with_target(false);
        let logger = format
            .with_max_level(tracing::Level::WARN)
            .with_writer(|| ThreadLog);
        tracing::subscriber::set_global_default(logger.finish()).unwrap();
    });
    let log = String::from_utf8(LOG.take()).unwrap();
    log.lines().map(|line| line.trim().into()).collect()
}

fn listed(sim: &mut Sim) -> Vec<String> {
    let names = sim.world().resource::<UnknownNames>().iter();
    names.map(ToString::to_string).collect()
}

const HUNGER: Fact<i32> = Fact::new("hunger");

fn domain(name: &str) -> Domain {
    let idle = Compound::ordered("live").method(Method::new("idle").then(Step::wait(9, 9)));
    Domain::new(name)
        .fact(HUNGER)
        .zone_bool(Fact::new("rain"))
        .task(idle)
}

fn game() -> Sim {
    take_log();
    let mut sim = yard(Grid::open(16, 16).unwrap());
    sim.app.add_domain(domain("guard")).unwrap();
    let species = SpeciesList::new(["wolf", "bear"].map(Species::new));
    sim.app.add_species(species).unwrap();
    sim
}

/// These and no others are listed, and each has been logged once as an error.
#[track_caller]
fn assert_reports(sim: &mut Sim, expected: &[&str]) {
    sim.run(60);
    let mut log = take_log();
    log.retain(|line| line.starts_with("ERROR") && !line.contains(".rs"));
    let mut lists = [
        listed(sim),
        log,
        expected.iter().map(|&line| line.into()).collect(),
    ];
    lists[1]
        .iter_mut()
        .for_each(|line| *line = line.replace("ERROR ", ""));
    lists.iter_mut().for_each(|list| list.sort());
    assert_eq!([&lists[0], &lists[1]], [&lists[2]; 2]);
}

#[test]
fn a_misspelt_domain_or_species_is_reported_once_and_listed_until_it_comes() {
    let mut sim = game();
    for _ in 0..3 {
        sim.spawn(at(1, 1), Mind::new("gaurd").with(HUNGER, 3));
        sim.spawn(at(2, 2), Mob::new("wolff"));
    }
    let (zone, bears) = (
        sim.zone,
        SpawnArea::new("baer", 1, Area::around(at(5, 5), 2)),
    );
    sim.order(|orders| orders.set_spawns(zone, SpawnList::new([bears])));
    let errors = [
        "unknown domain `gaurd`; the nearest known is `guard`",
        "unknown species `baer`; the nearest known is `bear`",
        "unknown species `wolff`; the nearest known is `wolf`",
    ];
    assert_reports(&mut sim, &errors);
    sim.app.add_domain(domain("gaurd")).unwrap();
    sim.run(10);
    assert_eq!(listed(&mut sim), errors[1..]);
    assert_eq!(take_log(), [""; 0]);
}

#[test]
fn a_misspelt_or_mistyped_fact_is_reported_wherever_it_is_used() {
    let mut sim = game();
    let mind = Mind::new("guard")
        .with(Fact::new("hungr"), 3)
        .with(Fact::new("hunger"), true);
    let (guard, zone) = (sim.spawn(at(1, 1), mind), sim.zone);
    sim.spawn(
        at(1, 1),
        Mind::new("late")
            .with(Fact::new("Hunger"), 1)
            .with(HUNGER, 1),
    );
    sim.run(2);
    sim.app.add_domain(domain("late")).unwrap();
    sim.order(|orders| {
        orders.set_fact(guard, Fact::new("hugner"), 1);
        orders.set_zone_fact(zone, Fact::new("rian"), false);
        orders.set_zone_fact(zone, Fact::new("rain"), true);
    });
    sim.read(move |minds: Minds| {
        minds.get(guard, Fact::<i32>::new("hunter"));
        minds.of_zone(zone, Fact::<bool>::new("rein"));
    });
    let errors = [
        "guard: unknown number fact `hungr`; the nearest known is `hunger`",
        "guard: unknown number fact `hugner`; the nearest known is `hunger`",
        "guard: unknown bool fact `hunger`; none is known",
        "late: unknown number fact `Hunger`; the nearest known is `hunger`",
        "unknown fact `hunter`; the nearest known is `hunger`",
        "unknown zone fact `rian`; the nearest known is `rain`",
        "unknown zone fact `rein`; the nearest known is `rain`",
    ];
    assert_reports(&mut sim, &errors);
}

#[test]
fn a_slip_in_a_place_job_item_skill_zone_or_slot_is_reported() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Wave;

    impl Action for Wave {
        const NAME: &'static str = "wave";
        const SLOTS: &'static [Slot] = &[Slot::new("hands"), Slot::new("Tail")];
    }

    let mut sim = game();
    sim.app.add_action::<Wave>();
    let (zone, cell, name) = (sim.zone, at(4, 4), |name| ZoneName::new(name).unwrap());
    let worker = Worker::default()
        .with_priority("chpo", 3)
        .with_skill("masonry", 2);
    let worker = sim.spawn(at(1, 1), worker);
    let world = sim.world();
    world.spawn(Place::new("bed", zone, cell, 1));
    world.spawn(Job::new("chop", zone, cell).yielding("log", 1));
    world.spawn(
        Job::new("build", zone, cell)
            .needing("logs", 1)
            .needing_skill("masonary", 1),
    );
    world.spawn(Storage::container(zone, cell, 9).accepting(["Meal", "log"]));
    world.spawn((Zone::new(Grid::open(4, 4).unwrap()), name("town")));
    world.entity_mut(zone).insert(name("field"));
    let exit = Address {
        zone: name("twon"),
        cell: at(0, 0),
    };
    sim.edit(MapEdit::OpenNamedPortal(at(9, 9), exit));
    sim.order(|orders| orders.add_items(Stow::Cell(zone, cell), "meal", 2));
    sim.start(worker, Reserve::nearest("bde"));
    sim.start(worker, TakeJob::of_kind("biuld"));
    sim.start(worker, Consume::new("mael", 1, secs(1.0)));
    let errors = [
        "unknown kind of place `bde`; the nearest known is `bed`",
        "unknown kind of job `chpo`; the nearest known is `chop`",
        "unknown kind of job `biuld`; the nearest known is `build`",
        "unknown kind of item `logs`; the nearest known is `log`",
        "unknown kind of item `Meal`; the nearest known is `meal`",
        "unknown kind of item `mael`; the nearest known is `meal`",
        "unknown skill `masonary`; the nearest known is `masonry`",
        "unknown zone `twon`; the nearest known is `town`",
        "unknown slot `hands`; the nearest known is `Hands`",
    ];
    assert_reports(&mut sim, &errors);
}

#[test]
fn what_only_does_not_exist_yet_is_no_error() {
    let mut sim = game();
    let (zone, cell, agent) = (sim.zone, at(4, 4), sim.spawn(at(1, 1), ()));
    sim.start(agent, Reserve::nearest("bed"));
    let world = sim.world();
    world
        .resource_mut::<UnknownNames>()
        .declare(&NameKind::ITEM, "foot");
    let farm = ["food", "ore1", "part_a"]
        .iter()
        .fold(Job::new("farm", zone, cell), |job, &item| {
            job.yielding(item, 1)
        });
    world.spawn(farm);
    world.spawn(Storage::container(zone, cell, 9).accepting(["wood", "ore2", "part_b", "foot"]));
    assert_reports(&mut sim, &[]);
}

#[test]
fn nothing_is_reported_while_a_file_is_loading() {
    use std::sync::atomic::{AtomicBool, Ordering};
    static HAS_COME: AtomicBool = AtomicBool::new(false);

    take_log();
    let mut app = App::new();
    let watch_for_changes_override = Some(false);
    app.add_plugins(AssetPlugin {
        watch_for_changes_override,
        ..Default::default()
    });
    let mut sim = Sim::with(app, Grid::open(9, 9).unwrap(), ThrongSettings::default());
    let download = std::future::poll_fn(|context| {
        if HAS_COME.load(Ordering::Relaxed) {
            return Poll::Ready(Ok::<_, io::Error>(domain("guard")));
        }
        std::thread::sleep(secs(0.001));
        context.waker().wake_by_ref();
        Poll::Pending
    });
    let handle = sim.world().resource::<AssetServer>().add_async(download);
    sim.spawn(at(1, 1), Mind::new("guard"));
    sim.spawn(at(1, 1), Mind::new("gaurd"));
    assert_reports(&mut sim, &[]);
    HAS_COME.store(true, Ordering::Relaxed);
    while !sim.world().resource::<AssetServer>().is_loaded(&handle) {
        sim.app.update();
    }
    sim.app.update();
    assert_reports(
        &mut sim,
        &["unknown domain `gaurd`; the nearest known is `guard`"],
    );
}

#[test]
fn the_built_in_scenes_misspell_nothing() {
    for &(_, rules) in Rules::NAMED {
        take_log();
        assert_reports(&mut Sim::scene(&config(rules, 24, 1)), &[]);
    }
}

#[test]
fn the_first_refused_order_of_a_kind_is_a_warning() {
    let mut sim = game();
    let agent = sim.spawn(at(1, 1), ());
    (0..3).for_each(|_| sim.order(|orders| orders.teleport(agent, at(99, 0))));
    sim.run(1);
    let log = take_log();
    assert!(
        matches!(&log[..], [line] if line.starts_with("WARN") && line.ends_with("is off the map")),
        "{log:?}"
    );
}

#[test]
fn an_app_without_time_is_told_why_nothing_moves() {
    let mut sim = game();
    // On this thread, whose log is read.
    sim.app.edit_schedule(Last, |last| {
        _ = last.set_executor(SingleThreadedExecutor::new())
    });
    (0..120).for_each(|_| sim.app.update());
    assert_eq!(
        take_log(),
        ["ERROR no tick can run, since the app lacks Bevy's `TimePlugin`"]
    );
}

#[test]
fn a_disabling_component_of_the_games_own_is_an_error_on_an_agent() {
    #[derive(Component)]
    struct Asleep;

    let mut sim = game();
    sim.world().register_disabling_component::<Asleep>();
    sim.world().spawn(Asleep);
    let agent = sim.spawn(at(1, 1), ());
    sim.run(2);
    assert_eq!(take_log(), [""; 0]);
    sim.world().entity_mut(agent).insert(Asleep);
    (0..3).for_each(|_| bevy_throng::run_tick(sim.world()));
    assert!(matches!(&take_log()[..], [line] if line.contains("only `Disabled`")));
}

#[test]
fn a_long_stockpile_is_whole_and_one_past_the_limit_is_an_error() {
    let zone = game().zone;
    let strip = Area::new(at(0, 0), at(999, 3));
    assert_eq!(Storage::stockpile(zone, strip).area(), strip);
    assert_eq!(take_log(), [""; 0]);
    let _ = Storage::stockpile(zone, Area::new(at(0, 0), at(999, 999)));
    assert!(matches!(&take_log()[..], [line] if line.contains("over 65,536 cells")));
}

#[test]
fn a_second_sleeping_brain_is_an_error_once() {
    use bevy_throng::brain::{Brain, BrainAppExt};
    #[derive(Component)]
    struct Dozer;
    impl Brain for Dozer {
        const NAME: &'static str = "dozer";
        type Decision = ();
        type Scratch = ();
    }
    let mut sim = game();
    sim.app.add_brain::<Dozer>();
    sim.spawn(at(1, 1), Dozer);
    assert_eq!(take_log(), [""; 0]);
    for x in [2, 3] {
        let agent = sim.spawn(at(x, 1), Mind::new("guard"));
        sim.world().entity_mut(agent).insert(Dozer);
    }
    let log = take_log();
    assert!(log.len() == 1 && log[0].contains("and `dozer`"), "{log:?}");
}
