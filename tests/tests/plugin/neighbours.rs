//! What an ordinary Bevy app does around the plugin.

use crate::kit::*;
use bevy_ecs::{entity_disabling::Disabled, reflect::AppTypeRegistry};
use bevy_tasks::AsyncComputeTaskPool;
use bevy_throng::{Activity, action::Slots, mob::Mobs, spatial::Faction, state::ModelId};
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use std::{
    sync::{Arc, RwLock, mpsc},
    time::Duration,
};

/// At 60 frames a second, with Bevy's own 64 fixed steps.
pub fn framed() -> Sim {
    let mut app = App::new();
    let frame = TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60);
    app.add_plugins(TimePlugin).insert_resource(frame);
    Sim::with(app, Grid::open(64, 8).unwrap(), ThrongSettings::default())
}

pub fn frames(sim: &mut Sim, count: u32) {
    (0..count).for_each(|_| sim.app.update());
}

#[test]
fn a_run_condition_holds_the_ticks_and_the_picture_and_nothing_is_made_up_for() {
    #[derive(Resource)]
    struct Playing;

    let mut sim = framed();
    sim.app
        .insert_resource(Playing)
        .configure_sets(FixedUpdate, TickSystems.run_if(resource_exists::<Playing>));
    let walker = sim.spawn(at(0, 0), Pose::default());
    sim.start(walker, GoTo::new(at(63, 0)));
    let shown = |sim: &mut Sim| sim.world().get::<Pose>(walker).unwrap().translation().x;
    frames(&mut sim, 63);
    sim.world().remove_resource::<Playing>();
    frames(&mut sim, 1);
    let (tick, stopped_at) = (sim.tick(), shown(&mut sim));
    assert!(tick >= 9 && stopped_at > 2.0);
    for _ in 0..300 {
        frames(&mut sim, 1);
        assert_eq!((sim.tick(), shown(&mut sim)), (tick, stopped_at));
    }
    sim.world().insert_resource(Playing);
    frames(&mut sim, 1);
    assert!((0.0..0.1).contains(&(shown(&mut sim) - stopped_at)));
    frames(&mut sim, 59);
    assert!((9..=11).contains(&(sim.tick() - tick)));
}

#[test]
fn a_long_route_is_found_in_the_same_tick_while_the_async_pool_is_busy() {
    let walk = || {
        let mut settings = ThrongSettings::default();
        (settings.route_budget, settings.background_route_budget) = (1, 200);
        let wall = |y| {
            if y % 8 == 3 {
                "#".repeat(99) + "."
            } else if y % 8 == 7 {
                ".".to_owned() + &"#".repeat(99)
            } else {
                ".".repeat(100)
            }
        };
        let map = ascii(&Vec::from_iter((0..99).map(wall)).join("\n"));
        let mut sim = Sim::with(App::new(), map, settings);
        let walker = sim.spawn(at(0, 0), ());
        sim.start(walker, GoTo::new(at(50, 98)));
        while sim.cell(walker) == at(0, 0) {
            sim.run(1);
        }
        assert!(sim.count("routes_background") > 0);
        sim.tick()
    };
    let unhindered = walk();
    let (pool, gate) = (AsyncComputeTaskPool::get(), Arc::new(RwLock::new(())));
    let (closed, (arrive, arrivals)) = (gate.write().unwrap(), mpsc::channel());
    for _ in 0..pool.thread_num() {
        let (gate, arrive) = (gate.clone(), arrive.clone());
        let block = async move {
            arrive.send(()).unwrap();
            drop(gate.read());
        };
        pool.spawn(block).detach();
    }
    arrivals.iter().take(pool.thread_num()).for_each(drop);
    let (done, result) = mpsc::channel();
    std::thread::spawn(move || done.send(walk()));
    // Only so that a tick that waits for the pool fails the test, and does not hang it.
    let hindered = result.recv_timeout(Duration::from_secs(120));
    drop(closed);
    assert_eq!(hindered, Ok(unhindered));
}

#[test]
fn a_clone_is_a_new_idle_agent() {
    for is_reflected in [true, false] {
        let mut sim = workshop();
        if is_reflected {
            sim.app.init_resource::<AppTypeRegistry>();
            sim.app.register_type::<Agent>().register_type::<Slots>();
        }
        let original = sim.spawn(at(1, 1), (Faction::PLAYERS, Pose::default()));
        let both = Task::all([GoTo::new(at(30, 1)).into(), Chop(50).into()]);
        let order = sim.start(original, both);
        sim.run(10);
        let [clone, short_lived] =
            [(); 2].map(|()| sim.world().entity_mut(original).clone_and_spawn());
        sim.world().despawn(short_lived);
        let cell = sim.cell(clone);
        sim.run(20);
        let ids = [original, clone].map(|agent| sim.world().get::<Agent>(agent).unwrap().id());
        assert_eq!(ids, [Some(AgentId(0)), Some(AgentId(1))]);
        assert_eq!((sim.doing(clone), sim.cell(clone)), (vec![], cell));
        let own = sim.start(clone, GoTo::new(at(5, 5)));
        assert_eq!((sim.finish(own), sim.finish(order)), (Ok(()), Ok(())));
    }
}

#[test]
fn clones_of_a_mind_a_mob_and_a_place_lead_lives_of_their_own() {
    const LOGS: Fact<i32> = Fact::new("logs");
    let mut sim = workshop();
    let fell = Method::new("fell")
        .then(Step::act(Chop(30)))
        .then(LOGS.increase(1));
    let domain = Domain::new("cutter")
        .fact(LOGS)
        .task(Compound::ordered("work").method(fell));
    sim.app.add_domain(domain).unwrap();
    sim.app
        .add_species(SpeciesList::new([Species::new("wolf")]))
        .unwrap();
    let (zone, prey) = (sim.zone, sim.spawn(at(20, 20), bevy_throng::mob::Player));
    let bench = sim
        .world()
        .spawn(Place::new("bench", zone, at(2, 2), 1))
        .id();
    let (cutter, wolf) = (
        sim.spawn(at(1, 1), Mind::new("cutter")),
        sim.spawn(at(22, 20), Mob::new("wolf")),
    );
    sim.run(5);
    sim.order(|orders| orders.hit(wolf, prey));
    sim.run(15);
    let clones = [cutter, wolf, bench].map(|one| sim.world().entity_mut(one).clone_and_spawn());
    sim.run(15);
    let logs = sim.read(move |minds: Minds| [cutter, clones[0]].map(|one| minds.get(one, LOGS)));
    assert_eq!(logs, [Some(1), Some(0)]);
    let targets =
        sim.read(move |mobs: Mobs| [wolf, clones[1]].map(|one| mobs.get(one).unwrap().target));
    assert_eq!(targets, [Some(prey), None]);
    let ids = [bench, clones[2]].map(|one| *sim.world().get::<ModelId>(one).unwrap());
    assert_ne!(ids[0], ids[1]);
    let save = sim.save();
    assert_eq!(sim.load(&save).len(), 5);
}

#[test]
fn of_the_core_components_only_the_position_reports_changes() {
    #[derive(Resource, Default)]
    struct Seen([usize; 3]);

    let count = |mut seen: ResMut<Seen>,
                 changed: Query<(Ref<Position>, Ref<Motion>, Ref<Slots>)>| {
        for (position, motion, slots) in changed.iter().filter(|row| !row.0.is_added()) {
            seen.0[0] += usize::from(position.is_changed());
            seen.0[1] += usize::from(motion.is_changed());
            seen.0[2] += usize::from(slots.is_changed());
        }
    };
    let mut sim = Sim::open(8);
    sim.app
        .init_resource::<Seen>()
        .add_systems(AfterTick, count);
    let walker = sim.spawn(at(0, 0), ());
    sim.run(1);
    let walk = sim.start(walker, GoTo::new(at(5, 0)));
    assert_eq!(sim.finish(walk), Ok(()));
    assert_eq!(sim.world().resource::<Seen>().0, [5, 0, 0]);
}

#[test]
fn an_agent_says_in_a_word_what_it_does() {
    let mut settings = ThrongSettings::default();
    (settings.route_budget, settings.background_route_budget) = (0, 1);
    let mut sim = Sim::with(App::new(), Grid::open(80, 80).unwrap(), settings);
    add_chop(&mut sim);
    let [idle, waiting, chopping, walking, awaiting, stunned, frozen] =
        [0, 1, 2, 3, 4, 5, 6].map(|y| sim.spawn(at(0, y), ()));
    let stranded = sim.spawn(at(900, 900), ());
    let activity = |sim: &mut Sim, agent| sim.read(move |agents: Agents| agents.activity(agent));
    assert_eq!(activity(&mut sim, idle), None);
    sim.start(waiting, Wait(secs(9.0)));
    sim.start(chopping, Chop(90));
    sim.start(
        walking,
        Task::all([GoTo::new(at(30, 3)).into(), Chop(90).into()]),
    );
    sim.start(awaiting, GoTo::nearest_of([at(79, 79), at(70, 60)]));
    sim.order(|orders| orders.stun(stunned, secs(9.0)));
    sim.world().entity_mut(frozen).insert(Disabled);
    sim.run(1);
    let all = [
        idle, waiting, chopping, walking, awaiting, stunned, stranded,
    ];
    use Activity::*;
    let expected = [
        Idle,
        Idle,
        Acting,
        Walking,
        AwaitingRoute,
        Stunned,
        Stranded,
    ];
    assert_eq!(
        all.map(|agent| activity(&mut sim, agent)),
        expected.map(Some)
    );
    assert_eq!(activity(&mut sim, frozen), None);
}
