//! Stacks, storage, hauling and ingredients.

use crate::kit::*;
use bevy_throng::{job::*, save::Ids};

fn field() -> Sim {
    yard(Grid::open(20, 20).unwrap())
}

fn ground(sim: &Sim, x: u16, y: u16) -> Stow {
    Stow::Cell(sim.zone, at(x, y))
}

fn add(sim: &mut Sim, (x, y): (u16, u16), kind: &str, amount: u32) -> Stow {
    let stow = ground(sim, x, y);
    sim.order(|orders| orders.add_items(stow, kind, amount));
    stow
}

fn amount(sim: &Sim, stow: Stow, kind: &str) -> u32 {
    sim.app.world().resource::<Items>().amount(stow, kind)
}

fn pile(sim: &Sim, x: u16, y: u16) -> Storage {
    Storage::stockpile(sim.zone, Area::around(at(x, y), 0))
}

fn run_until_laden(sim: &mut Sim, worker: Entity) {
    while sim
        .app
        .world()
        .resource::<Items>()
        .at(Stow::Carried(worker))
        .is_empty()
    {
        sim.run(1);
        assert!(sim.tick() < 200);
    }
    sim.run(8);
}

#[test]
fn hauling_follows_filters_priorities_and_room() {
    let mut sim = field();
    let storages = [
        pile(&sim, 1, 1).accepting(["stone"]),
        pile(&sim, 5, 5).accepting(["log"]).holding(30),
        pile(&sim, 9, 9)
            .accepting(["log"])
            .holding(12)
            .with_priority(1),
    ];
    sim.world().spawn_batch(storages);
    let (logs, _) = (
        add(&mut sim, (3, 3), "log", 45),
        add(&mut sim, (3, 3), "stone", 4),
    );
    (0..3).for_each(|x| _ = hire(&mut sim, at(x, 0), Worker::default()));
    sim.run(200);
    assert_eq!(
        [logs, ground(&sim, 5, 5), ground(&sim, 9, 9)].map(|stow| amount(&sim, stow, "log")),
        [3, 30, 12]
    );
    assert_eq!(amount(&sim, ground(&sim, 1, 1), "stone"), 4);
    let chest = Storage::container(sim.zone, at(12, 3), 40).with_priority(2);
    let chest = sim.world().spawn(chest).id();
    sim.run(500);
    let stored = ["log", "stone"].map(|kind| amount(&sim, Stow::In(chest), kind));
    assert_eq!(stored[0] + stored[1], 40);
    sim.world().despawn(chest);
    sim.run(1);
    assert_eq!(
        ["log", "stone"].map(|kind| amount(&sim, ground(&sim, 12, 3), kind)),
        stored
    );
}

#[test]
fn new_room_or_new_items_wake_a_large_crew_only_as_far_as_needed() {
    let mut sim = field();
    (0..200).for_each(|n| _ = hire(&mut sim, at(n % 20, n / 20), Worker::default()));
    add(&mut sim, (3, 15), "log", 30);
    let site = Job::new("build", sim.zone, at(15, 15)).needing("stone", 2);
    sim.world().spawn(site);
    sim.run(5);
    let storage = pile(&sim, 9, 15);
    sim.world().spawn(storage.accepting(["log"]));
    add(&mut sim, (3, 18), "stone", 2);
    sim.run(2);
    assert_eq!(
        (sim.count("workers_waiting"), sim.count("job_searches")),
        (196, 203)
    );
}

#[test]
fn ingredients_are_fetched_from_several_stacks_in_several_trips_and_used_up() {
    let mut sim = field();
    let site = Job::new("build", sim.zone, at(10, 10))
        .needing("log", 25)
        .needing("nail", 2)
        .yielding("table", 1);
    let site = sim.world().spawn(site).id();
    let worker = hire(&mut sim, at(0, 0), Worker::default());
    let (_, far) = (
        add(&mut sim, (4, 4), "log", 17),
        add(&mut sim, (15, 4), "log", 17),
    );
    sim.run(30);
    assert_eq!(duty(&mut sim, worker), None);
    add(&mut sim, (4, 15), "nail", 2);
    while sim.world().get_entity(site).is_ok() {
        sim.run(1);
        assert!(sim.tick() < 600 && amount(&sim, Stow::Carried(worker), "log") <= 10);
    }
    let totals = ["log", "nail", "table"].map(|kind| sim.world().resource::<Items>().total(kind));
    assert_eq!((totals, amount(&sim, far, "log")), ([9, 0, 1], 9));
}

#[test]
fn an_interrupted_carrier_drops_or_keeps_its_load_as_the_game_says() {
    for keeps_load in [false, true] {
        let (mut sim, mut own) = (field(), Worker::default());
        own.keeps_load = keeps_load;
        let (worker, storage) = (hire(&mut sim, at(0, 0), own), pile(&sim, 19, 0));
        sim.world().spawn(storage);
        add(&mut sim, (1, 0), "log", 6);
        run_until_laden(&mut sim, worker);
        sim.world().entity_mut(worker).insert(Drafted);
        sim.run(1);
        let feet = Stow::Cell(sim.zone, sim.cell(worker));
        assert_eq!(
            amount(
                &sim,
                if keeps_load {
                    Stow::Carried(worker)
                } else {
                    feet
                },
                "log"
            ),
            6
        );
        sim.world().entity_mut(worker).remove::<Drafted>();
        sim.run(80);
        assert_eq!(amount(&sim, ground(&sim, 19, 0), "log"), 6);
    }
}

#[test]
fn a_forbidden_stack_is_left_alone() {
    let mut sim = field();
    let (worker, storage) = (
        hire(&mut sim, at(0, 0), Worker::default()),
        pile(&sim, 19, 0),
    );
    sim.world().spawn(storage);
    let logs = add(&mut sim, (9, 0), "log", 6);
    sim.run(5);
    assert!(matches!(duty(&mut sim, worker), Some(Duty::Haul(_, 6, _))));
    sim.order(|orders| orders.forbid(logs, "log", true));
    sim.run(90);
    assert_eq!(
        (duty(&mut sim, worker), amount(&sim, logs, "log")),
        (None, 6)
    );
    sim.order(|orders| orders.forbid(logs, "log", false));
    sim.run(90);
    assert_eq!(amount(&sim, logs, "log"), 0);
}

#[test]
fn a_meal_is_eaten_once() {
    const FED: Fact<i32> = Fact::new("fed");
    let mut sim = field();
    let eat = Consume::new("meal", 2, secs(1.0))
        .method("eat")
        .then(FED.increase(1));
    sim.app
        .add_domain(
            Domain::new("diner")
                .fact(FED)
                .task(Compound::ordered("live").method(eat)),
        )
        .unwrap();
    let diners = [0, 1, 2].map(|x| sim.spawn(at(x, 0), (Mind::new("diner"), Worker::default())));
    [(5, 5), (6, 9), (9, 9)]
        .into_iter()
        .for_each(|cell| _ = add(&mut sim, cell, "meal", 3));
    sim.run(300);
    let fed: i32 = diners
        .into_iter()
        .map(|diner| sim.read(move |minds: Minds| minds.get(diner, FED).unwrap()))
        .sum();
    assert_eq!((fed, sim.world().resource::<Items>().total("meal")), (4, 1));
}

#[test]
fn a_zone_and_a_carrier_take_their_items_along() {
    let mut sim = field();
    let (worker, storage) = (
        hire(&mut sim, at(0, 0), Worker::default()),
        pile(&sim, 19, 0),
    );
    sim.world().spawn(storage);
    add(&mut sim, (1, 0), "log", 16);
    run_until_laden(&mut sim, worker);
    let zone = sim.zone;
    let (whole, alone) = (
        Save::of_zone(sim.world(), zone).unwrap(),
        Save::of_agent(sim.world(), worker).unwrap(),
    );
    let mut other = field();
    other.run(7);
    let copy = whole
        .load_zone(other.world(), Ids::New)
        .unwrap()
        .subject
        .unwrap();
    let landing = other.zone;
    alone
        .load_agent(other.world(), Ids::New, landing, at(4, 4))
        .unwrap();
    other.run(250);
    assert_eq!(
        (
            amount(&other, Stow::Cell(copy, at(19, 0)), "log"),
            other.world().resource::<Items>().total("log")
        ),
        (16, 26)
    );
    bevy_throng::save::despawn_zone(other.world(), copy).unwrap();
    other.run(2);
    assert_eq!(other.world().resource::<Items>().total("log"), 10);
}

#[test]
fn items_for_nowhere_are_refused() {
    let mut sim = field();
    sim.listen::<OrderRefused>();
    let (idler, zone) = (sim.spawn(at(0, 0), ()), sim.zone);
    for stow in [
        Stow::Cell(zone, at(20, 0)),
        Stow::Cell(idler, at(0, 0)),
        Stow::Carried(idler),
        Stow::In(zone),
    ] {
        sim.order(|orders| orders.add_items(stow, "log", 1));
    }
    sim.order(|orders| orders.force_job(idler, zone));
    sim.run(1);
    assert_eq!(
        (
            sim.heard::<OrderRefused>().len(),
            sim.world().resource::<Items>().total("log")
        ),
        (5, 0)
    );
}
