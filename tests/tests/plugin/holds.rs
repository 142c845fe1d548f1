//! When a plan yields, what it holds, and who gets a place.

use crate::kit::*;
use bevy_throng::{
    action::Slots,
    place::{PlaceFailure, Places},
    spatial::Dead,
};

const ALARM: Fact<bool> = Fact::new("alarm");
const ARMED: Fact<bool> = Fact::new("armed");
const DONE: Fact<i32> = Fact::new("done");
const GOAL: Fact<Option<Target>> = Fact::new("goal");

fn teach(sim: &mut Sim, tasks: impl IntoIterator<Item = Compound>) {
    let domain = Domain::new("test")
        .fact(ALARM)
        .fact(ARMED)
        .fact(DONE)
        .fact(GOAL);
    sim.app
        .add_domain(tasks.into_iter().fold(domain, Domain::task))
        .unwrap();
}

fn live(methods: impl IntoIterator<Item = Method>) -> Compound {
    methods
        .into_iter()
        .fold(Compound::ordered("live"), Compound::method)
}

fn at_bench(ticks: u32) -> Method {
    Method::new("craft")
        .then(Step::hold(Reserve::nearest("bench")))
        .then(Step::go_to(Aim::held()).within(1))
        .then(Step::act(Chop(ticks)))
        .then(DONE.increase(1))
}

fn rest() -> Method {
    Method::new("rest").then(Step::wait(3, 3))
}

fn mind(sim: &mut Sim, cell: Cell) -> Entity {
    sim.spawn(cell, Mind::new("test"))
}

fn place(sim: &mut Sim, kind: &str, cell: Cell, capacity: u16) -> Entity {
    let place = Place::new(kind, sim.zone, cell, capacity);
    sim.world().spawn(place).id()
}

fn done(sim: &mut Sim, agent: Entity) -> i32 {
    sim.read(move |minds: Minds| minds.get(agent, DONE).unwrap())
}

fn holders(sim: &mut Sim, place: Entity) -> Vec<Entity> {
    sim.read(move |places: Places| places.holders(place).collect::<Vec<_>>())
}

fn explain(sim: &mut Sim, agent: Entity) -> String {
    sim.read(move |minds: Minds| minds.explain(agent).unwrap().to_string())
}

#[test]
fn a_long_job_is_not_interrupted_by_a_better_method_that_cannot_start() {
    let hopeless = [
        Step::hold(Reserve::nearest("bed")),
        Step::go_to(Aim::cell(at(99, 99))),
        Step::go_to(Aim::cell(at(39, 39))),
        Step::go_to(GOAL.aim()),
        Step::act(Chop(1)).at(GOAL.aim()),
    ];
    for first in hopeless {
        let mut sim = workshop();
        let zone = sim.zone;
        sim.order(|orders| {
            orders.edit(
                zone,
                MapEdit::Fill(Area::new(at(38, 0), at(38, 39)), Terrain::WALL),
            )
        });
        let toil = Method::new("toil")
            .then(Step::act(Chop(500)))
            .then(DONE.increase(1));
        teach(
            &mut sim,
            [live([
                Method::new("better").then(first).then(Step::wait(1, 1)),
                toil,
            ])],
        );
        let agents: Vec<_> = (0..24).map(|x| mind(&mut sim, at(x, 0))).collect();
        sim.hurry(505);
        assert!(agents.into_iter().all(|agent| done(&mut sim, agent) == 1));
    }
}

#[test]
fn one_new_place_calls_away_one_worker() {
    let mut sim = workshop();
    teach(
        &mut sim,
        [live([
            at_bench(900),
            Method::new("toil").then(Step::act(Chop(900))),
        ])],
    );
    sim.listen::<Stopped<Chop>>();
    (0..30).for_each(|x| _ = mind(&mut sim, at(x, 0)));
    sim.run(3);
    let bench = place(&mut sim, "bench", at(9, 9), 1);
    sim.run(60);
    assert_eq!(
        (
            holders(&mut sim, bench).len(),
            sim.heard::<Stopped<Chop>>().len()
        ),
        (1, 1)
    );
}

#[test]
fn the_dead_the_drafted_and_the_ordered_hold_nothing_and_resume() {
    type Change = fn(&mut Sim, Entity, Entity);
    let ways: [(Change, Change, &str); 3] = [
        (
            |sim, own, _| sim.order(|orders| orders.kill(own)),
            |sim, own, _| sim.order(|orders| orders.revive(own)),
            "its death",
        ),
        (
            |sim, own, _| _ = sim.world().entity_mut(own).insert(Drafted),
            |sim, own, _| _ = sim.world().entity_mut(own).remove::<Drafted>(),
            "the draft",
        ),
        (
            |sim, own, leader| _ = sim.order(|orders| orders.follow(own, leader, 1)),
            |sim, own, _| sim.order(|orders| orders.stop(own)),
            "the order follow",
        ),
    ];
    for (hinder, free, cause) in ways {
        let mut sim = workshop();
        teach(&mut sim, [live([at_bench(10)])]);
        let (bench, leader) = (
            place(&mut sim, "bench", at(20, 0), 1),
            sim.spawn(at(0, 30), ()),
        );
        let [first, second] = [at(0, 0), at(19, 2)].map(|cell| mind(&mut sim, cell));
        sim.run(5);
        assert_eq!(holders(&mut sim, bench), [first]);
        hinder(&mut sim, first, leader);
        for _ in 0..300 {
            sim.run(1);
            assert!(!holders(&mut sim, bench).contains(&first), "{cause}");
        }
        assert!(
            done(&mut sim, second) > 20 && explain(&mut sim, first).contains(cause),
            "{cause}"
        );
        free(&mut sim, first, leader);
        sim.run(200);
        assert!(
            done(&mut sim, first) > 0 && sim.world().get::<Dead>(first).is_none(),
            "{cause}"
        );
    }
}

#[test]
fn an_action_may_use_up_the_place_that_its_plan_holds() {
    for delay in [0, 1] {
        let mut sim = workshop();
        teach(
            &mut sim,
            [live([
                at_bench(3).then(Step::wait(1, 1)).then(DONE.increase(10)),
                rest(),
            ])],
        );
        let (bench, agent) = (
            place(&mut sim, "bench", at(1, 1), 1),
            mind(&mut sim, at(0, 0)),
        );
        let use_up = move |clock: Res<TickClock>, mut commands: Commands| {
            if clock.tick() == 4 + delay {
                commands.entity(bench).despawn();
            }
        };
        sim.listen::<Stopped<Chop>>();
        sim.app
            .add_systems(ThrongTick, use_up.in_set(ThrongSystems::Act));
        sim.run(20);
        assert_eq!(sim.heard::<Stopped<Chop>>()[0].0, 4);
        assert_eq!(done(&mut sim, agent), 11);
    }
}

#[test]
fn a_place_that_goes_in_mid_use_fails_the_plan() {
    let mut sim = workshop();
    teach(&mut sim, [live([at_bench(30), rest()])]);
    let (bench, agent) = (
        place(&mut sim, "bench", at(1, 1), 1),
        mind(&mut sim, at(0, 0)),
    );
    sim.run(2);
    sim.world().despawn(bench);
    sim.run(1);
    assert!(explain(&mut sim, agent).contains("tried again in 1 s: the place is gone"));
    sim.run(60);
    assert_eq!(done(&mut sim, agent), 0);
}

#[test]
fn the_nearer_place_is_that_by_route() {
    let mut grid = Grid::open(100, 10).unwrap();
    grid.fill(Area::new(at(0, 1), at(98, 1)), Terrain::WALL)
        .unwrap();
    let mut sim = Sim::new(grid);
    let [_, near] = [at(0, 2), at(3, 0)].map(|cell| place(&mut sim, "bed", cell, 1));
    let agent = sim.spawn(at(0, 0), ());
    sim.start(agent, Reserve::nearest("bed"));
    sim.run(1);
    assert_eq!(holders(&mut sim, near), [agent]);
}

#[test]
fn a_falling_capacity_evicts_the_newest() {
    let mut sim = workshop();
    let table = place(&mut sim, "table", at(5, 5), 5);
    let guests: Vec<_> = (0..5).map(|x| sim.spawn(at(x, 0), ())).collect();
    let seats: Vec<_> = guests
        .iter()
        .map(|&guest| sim.start(guest, Reserve::nearest("table")))
        .collect();
    sim.run(1);
    let smaller = Place::new("table", sim.zone, at(5, 5), 4);
    sim.world().entity_mut(table).insert(smaller);
    sim.run(1);
    assert_eq!(holders(&mut sim, table), guests[..4]);
    assert_eq!(sim.finish(seats[4]), Err(Failure::PlaceGone));
}

#[test]
fn places_out_of_reach_cost_no_route_and_are_found_once_a_way_opens() {
    let mut grid = Grid::open(120, 120).unwrap();
    grid.fill(Area::new(at(10, 0), at(10, 119)), Terrain::WALL)
        .unwrap();
    let mut sim = Sim::new(grid);
    Area::new(at(11, 0), at(110, 99))
        .cells()
        .for_each(|cell| _ = place(&mut sim, "bed", cell, 1));
    let (agent, zone) = (sim.spawn(at(9, 50), ()), sim.zone);
    for _ in 0..3 {
        let handle = sim.start(agent, Reserve::nearest("bed"));
        assert_eq!(sim.finish(handle), Err(PlaceFailure::NoPlace.into()));
    }
    sim.order(|orders| orders.edit(zone, MapEdit::Set(at(10, 119), Terrain::DOOR)));
    let handle = sim.start(agent, Reserve::nearest("bed"));
    sim.run(1);
    let target = sim.read(move |agents: Agents| agents.intent(handle).unwrap().target);
    assert_eq!(target, Some(at(11, 99).into()));
}

#[test]
fn those_who_wait_for_a_place_get_their_turn() {
    for has_fallback in [false, true] {
        let mut sim = workshop();
        teach(
            &mut sim,
            [live(
                [at_bench(10)].into_iter().chain(has_fallback.then(rest)),
            )],
        );
        place(&mut sim, "bench", at(1, 1), 1);
        let workers = [at(0, 0), at(2, 0), at(2, 2)].map(|cell| mind(&mut sim, cell));
        sim.run(300);
        let mut copy = workshop();
        teach(
            &mut copy,
            [live(
                [at_bench(10)].into_iter().chain(has_fallback.then(rest)),
            )],
        );
        copy.load(&sim.save());
        [&mut sim, &mut copy]
            .into_iter()
            .for_each(|sim| sim.run(300));
        sim.assert_same(&mut copy);
        let counts = workers.map(|worker| done(&mut sim, worker));
        assert!(
            counts.iter().all(|count| (19..=20).contains(count)),
            "{counts:?}"
        );
    }
}

#[test]
fn an_alarm_is_heeded_whatever_has_finished() {
    let equip = Compound::ordered("equip")
        .method(
            Method::new("fetch")
                .when(ARMED.is_false())
                .then(Step::wait(1, 1))
                .then(ARMED.set(true)),
        )
        .method(Method::new("has it"));
    let fight = || {
        Method::new("fight")
            .when(ARMED.is_true())
            .when(ALARM.is_true())
            .then(Step::act(Chop(50)))
    };
    let watch = || Method::new("watch").then(Step::wait(60, 60));
    let day = || {
        Method::new("day")
            .then(Step::task("equip"))
            .then(Step::task("duty"))
    };
    let duty = || Compound::ordered("duty");
    let in_root = [live([fight(), day()]), duty().method(watch())];
    for tasks in [
        in_root,
        [live([day()]), duty().method(fight()).method(watch())],
    ] {
        let mut sim = workshop();
        teach(&mut sim, tasks.into_iter().chain([equip.clone()]));
        let guard = mind(&mut sim, at(0, 0));
        sim.run(20);
        sim.order(|orders| orders.set_fact(guard, ALARM, true));
        sim.run(2);
        assert_eq!(sim.doing(guard), ["chop"]);
    }
}

#[test]
fn inertia_lets_an_errand_finish_while_two_scores_keep_crossing() {
    const LEAD: Fact<i32> = Fact::new("lead");
    let finished = [0, 5].map(|inertia| {
        let mut sim = workshop();
        let errand = |name, factor| {
            Method::new(name)
                .score_per(LEAD, factor)
                .then(Step::act(Chop(50)))
                .then(DONE.increase(1))
        };
        let choice = Compound::utility("live")
            .inertia(inertia)
            .method(errand("a", 1))
            .method(errand("b", -1));
        sim.app
            .add_domain(Domain::new("test").fact(LEAD).fact(DONE).task(choice))
            .unwrap();
        let agent = mind(&mut sim, at(0, 0));
        for second in 0..60 {
            sim.order(|orders| orders.set_fact(agent, LEAD, [2, -2][second % 2]));
            sim.run(10);
        }
        done(&mut sim, agent)
    });
    assert_eq!(finished, [0, 11]);
}

#[test]
fn a_script_can_keep_its_agent() {
    let mut sim = workshop();
    let agent = sim.spawn(at(5, 5), Mind::wander());
    sim.run(3);
    let script = Task::sequence([
        GoTo::new(at(9, 9)).into(),
        Wait(secs(5.0)).into(),
        Chop(3).into(),
    ]);
    let handle = sim.start(agent, script.keeping_agent());
    while sim.doing(agent).last() != Some(&"chop") {
        sim.run(1);
        assert!(sim.tick() < 200);
    }
    assert_eq!(sim.cell(agent), at(9, 9));
    assert_eq!(sim.finish(handle), Ok(()));
    sim.run(2);
    assert_ne!(sim.cell(agent), at(9, 9));
}

#[test]
fn a_plan_holds_several_places_by_name_all_or_none() {
    let mut sim = workshop();
    let smith = Method::new("smith")
        .then(Step::hold(Reserve::nearest("forge")).named("forge"))
        .then(Step::hold(Reserve::nearest("anvil")).named("anvil"))
        .then(Step::go_to(Aim::named("forge")))
        .then(Step::wait(1, 1))
        .then(Step::go_to(Aim::named("anvil")))
        .then(Step::wait(90, 90));
    teach(&mut sim, [live([smith, rest()])]);
    let (forge, anvil) = (
        place(&mut sim, "forge", at(3, 0), 1),
        place(&mut sim, "anvil", at(0, 3), 1),
    );
    let (other, agent) = (sim.spawn(at(9, 9), ()), mind(&mut sim, at(0, 0)));
    let taken = sim.start(other, Reserve::nearest("anvil"));
    for _ in 0..40 {
        sim.run(1);
        assert_eq!(holders(&mut sim, forge), []);
    }
    assert!(explain(&mut sim, agent).contains("not smith: it waits for reserve"));
    sim.order(|orders| orders.cancel(taken)).unwrap();
    sim.run(15);
    assert_eq!(
        (
            sim.cell(agent),
            holders(&mut sim, forge),
            holders(&mut sim, anvil)
        ),
        (at(3, 0), vec![agent], vec![agent])
    );
    sim.run(30);
    assert_eq!(sim.cell(agent), at(0, 3));
}

#[test]
fn asking_for_a_place_keeps_none() {
    let mut sim = workshop();
    teach(
        &mut sim,
        [live([
            Method::new("tidy")
                .then(Step::ask(Reserve::nearest("bed")))
                .then(Step::act(Chop(90))),
            rest(),
        ])],
    );
    let agent = mind(&mut sim, at(0, 0));
    sim.run(3);
    assert_eq!(
        sim.world().get::<Slots>(agent).unwrap().last_failure(),
        Some(PlaceFailure::NoPlace.into())
    );
    let bed = place(&mut sim, "bed", at(4, 4), 1);
    sim.run(15);
    assert_eq!(
        (sim.doing(agent), holders(&mut sim, bed)),
        (vec!["chop"], vec![])
    );
}

#[test]
fn a_misused_hold_is_refused_with_its_cause() {
    let cases = [
        (r#"GoTo(to: Named("anvl"))"#, "unknown hold `anvl`"),
        ("WhileHeld([Wait(1, 1)])", "a hold before it"),
        (
            r#"Act(action: "chop", with: 1, name: "axe")"#,
            "only a hold can be named",
        ),
        (
            r#"Act(action: "job.take", hold: true), WhileHeld([Do("live")])"#,
            "can be repeated",
        ),
    ];
    for (steps, cause) in cases {
        let text = format!(
            r#"Domain(name: "d", tasks: [Task(name: "live", methods: [Method(name: "m", steps: [{steps}])])])"#
        );
        let error = workshop()
            .app
            .add_domain(Domain::from_ron("d.ron", text.as_bytes()).unwrap())
            .err()
            .unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
