//! Slots, queues, handles and tasks.

use crate::kit::*;
use bevy_throng::{Page, action::MAX_QUEUED};

/// Needs a slot of the game's own as well as the hands, and never ends by itself.
#[derive(Clone, Serialize, Deserialize)]
struct Juggle;

impl Action for Juggle {
    const NAME: &'static str = "juggle";
    const SLOTS: &'static [Slot] = &[Slot::HANDS, Slot::new("Tail"), Slot::LEGS];
}

#[test]
fn two_slots_work_at_once() {
    let mut sim = workshop();
    let agent = sim.spawn(at(0, 0), ());
    let (walk, chop) = (
        sim.start(agent, GoTo::new(at(9, 0))),
        sim.start(agent, Chop(10)),
    );
    sim.run(5);
    assert_eq!(sim.doing(agent), ["go_to", "chop"]);
    assert_eq!(sim.finish(walk), Ok(()));
    assert_eq!(
        (sim.ended(chop), sim.cell(agent)),
        (Some((11, Ok(()))), at(9, 0))
    );
}

#[test]
fn a_queue_runs_by_priority_then_age_with_no_tick_between() {
    let mut sim = workshop();
    let agent = sim.spawn(at(0, 0), ());
    let handles =
        [0, 0, 5, 0].map(|priority| sim.start(agent, Task::new(Chop(2)).priority(priority)));
    sim.run(10);
    assert_eq!(
        handles.map(|handle| sim.ended(handle).unwrap().0),
        [5, 7, 3, 9]
    );
}

#[test]
fn a_higher_priority_interrupts_and_an_equal_one_waits() {
    let mut sim = workshop();
    let agent = sim.spawn(at(0, 0), ());
    let first = sim.start(agent, Chop(100));
    sim.run(1);
    let equal = sim.start(agent, Chop(1));
    sim.run(3);
    assert_eq!((sim.ended(first), sim.ended(equal)), (None, None));
    let urgent = sim.start(agent, Task::new(Chop(1)).priority(1));
    sim.run(3);
    assert_eq!(sim.ended(first), Some((5, Err(Failure::Interrupted))));
    assert_eq!(
        [urgent, equal].map(|handle| sim.ended(handle)),
        [Some((6, Ok(()))), Some((7, Ok(())))]
    );
}

#[test]
fn an_action_takes_all_its_slots_or_none() {
    let mut sim = workshop();
    sim.app.add_action::<Juggle>();
    let agent = sim.spawn(at(0, 0), ());
    sim.start(agent, Chop(5));
    sim.start(agent, Juggle);
    sim.run(2);
    assert!(!sim.read(move |agents: Agents| agents.is_busy(agent, Slot::new("Tail"))));
    sim.run(4);
    assert_eq!(sim.doing(agent), ["juggle"]);
    assert!(sim.read(move |agents: Agents| agents.is_busy(agent, Slot::new("Tail"))));
}

#[test]
fn a_handle_stays_stale_however_often_its_entry_is_reused() {
    let mut settings = ThrongSettings::default();
    settings.max_intents = 1;
    let mut sim = Sim::with(App::new(), Grid::open(2, 2).unwrap(), settings);
    let agent = sim.spawn(at(0, 0), ());
    let first = sim.start(agent, Wait(secs(0.0)));
    assert_eq!(
        sim.order(|orders| orders.start(agent, Wait(secs(0.0)))),
        Err(OrderError::PoolFull)
    );
    for _ in 0..600 {
        sim.run(2);
        let newest = sim.start(agent, Wait(secs(0.0)));
        assert_eq!(
            sim.order(|orders| orders.cancel(first)),
            Err(OrderError::StaleHandle)
        );
        assert!(
            sim.read(move |agents: Agents| agents.intent(first).is_none()
                && agents.intent(newest).is_some())
        );
    }
}

#[test]
fn intent_memory_is_flat_over_200_000_intents() {
    let mut sim = Sim::open(64);
    (0..1_000).for_each(|number| _ = sim.spawn(at(number % 64, number / 64), Mind::wander()));
    sim.hurry(100);
    let (capacity, bytes) = (sim.count("intent_capacity"), sim.count("bytes/intents"));
    sim.hurry(6_000);
    assert!(sim.count("actions") > 200_000 && capacity < 1_200);
    assert_eq!(
        (sim.count("intent_capacity"), sim.count("bytes/intents")),
        (capacity, bytes)
    );
}

#[test]
fn stop_is_delivered_once_with_its_reason_however_the_action_ends() {
    let mut sim = workshop();
    sim.listen::<Stopped<Chop>>();
    sim.listen::<Started<Chop>>();
    let agents = [(); 7].map(|()| sim.spawn(at(0, 0), ()));
    sim.start(agents[0], Chop(2));
    sim.start(agents[1], Task::new(Chop(99)).timeout(secs(0.3)));
    let cancelled = sim.start(agents[2], Chop(99));
    sim.start(agents[3], Chop(99));
    sim.start(agents[4], Chop(99));
    sim.start(agents[4], Chop(99));
    sim.start(agents[5], Task::new(Chop(99)).target(agents[6]));
    sim.run(5);
    sim.order(|orders| orders.cancel(cancelled)).unwrap();
    sim.order(|orders| orders.stun(agents[3], secs(1.0)));
    sim.run(1);
    sim.world().despawn(agents[4]);
    sim.world().despawn(agents[6]);
    sim.run(5);
    use Failure::*;
    let stops = sim
        .heard::<Stopped<Chop>>()
        .into_iter()
        .map(|(_, stop)| (stop.outcome.err(), stop.had_started));
    let started = [
        None,
        Some(TimedOut),
        Some(Cancelled),
        Some(Stunned),
        Some(Despawned),
    ]
    .map(|end| (end, true));
    let expected = started
        .into_iter()
        .chain([(Some(Despawned), false), (Some(TargetGone), true)]);
    assert_eq!(stops.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    assert_eq!(sim.heard::<Started<Chop>>().len(), 6);
}

#[test]
fn tasks_run_in_sequence_side_by_side_and_until_a_criterion_holds() {
    let mut sim = workshop();
    let [a, b, c, d, e] = [(); 5].map(|()| sim.spawn(at(0, 0), ()));
    let wait = |seconds| Task::new(Wait(secs(seconds)));
    let sequence = sim.start(
        a,
        Task::sequence([Chop(3).into(), wait(1.0), Chop(2).into()]),
    );
    let all = sim.start(b, Task::all([Chop(3).into(), wait(1.0)]));
    let race = sim.start(c, Task::race([Chop(3).into(), GoTo::new(at(30, 0)).into()]));
    let near = sim.start(
        d,
        Task::new(GoTo::new(at(30, 0))).until(Criterion::Within(at(9, 0).into(), 2)),
    );
    let failing = sim.start(
        e,
        Task::sequence([GoTo::new(at(99, 0)).into(), Chop(99).into()]),
    );
    sim.run(40);
    assert_eq!(
        [sequence, all, race].map(|task| sim.ended(task)),
        [16, 11, 4].map(|tick| Some((tick, Ok(()))))
    );
    assert_eq!((sim.finish(near), sim.cell(d)), (Ok(()), at(7, 0)));
    assert_eq!(sim.ended(failing), Some((1, Err(Failure::GoalOffMap))));
    assert_eq!(sim.count("intents"), 0);
}

#[test]
fn bad_orders_get_typed_errors() {
    let mut sim = Sim::open(4);
    let (agent, nobody) = (sim.spawn(at(0, 0), ()), sim.world().spawn_empty().id());
    assert_eq!(
        sim.order(|orders| orders.start(agent, Chop(1))),
        Err(OrderError::UnknownAction("chop"))
    );
    let deep = (0..100_000).fold(Task::new(Wait(secs(1.0))), |task, _| Task::all([task]));
    assert_eq!(
        sim.order(|orders| orders.start(agent, deep)),
        Err(OrderError::TooDeep)
    );
    for speed in [0.0, -1.0, f32::INFINITY] {
        let error = Speed::new(speed).unwrap_err().to_string();
        assert!(error.starts_with(&format!("a speed of {speed} is not allowed")));
    }
    let lost = sim.start(nobody, Wait(secs(1.0)));
    let waits: Vec<_> = (0..=MAX_QUEUED)
        .map(|_| sim.start(agent, Wait(secs(9.0))))
        .collect();
    assert_eq!(
        (sim.finish(lost), sim.finish(waits[MAX_QUEUED])),
        (Err(Failure::Despawned), Err(Failure::QueueFull))
    );
}

#[test]
fn agents_can_be_despawned_at_random_in_mid_action() {
    let (mut sim, mut rng) = (workshop(), ThrongRng::new(3, 0));
    let mut handles = Vec::new();
    for _ in 0..400 {
        let cell = rng.cell_in(Area::around(at(20, 20), 19));
        let (agent, others) = (sim.spawn(cell, Mind::wander()), sim.agents());
        let other = *others.get(rng.below(50) as usize).unwrap_or(&agent);
        let task = Task::sequence([Chop(rng.below(9)).into(), Follow::new(other, 1).into()]);
        handles.push(sim.start(agent, task.priority(rng.below(3) as i8)));
        sim.run(1);
        if others.len() > 50 {
            sim.despawn_any(&others, &mut rng);
        }
    }
    sim.agents()
        .into_iter()
        .for_each(|agent| _ = sim.world().despawn(agent));
    sim.run(1);
    assert!(handles.iter().all(|&handle| sim.ended(handle).is_some()));
    assert_eq!((sim.count("agents"), sim.count("intents")), (0, 0));
}

#[test]
fn ids_follow_spawning_are_never_reused_and_page() {
    let mut sim = Sim::open(4);
    let agents: Vec<_> = (0..300).map(|_| sim.spawn(at(1, 2), ())).collect();
    sim.run(1);
    sim.world().despawn(agents[1]);
    let late = sim.spawn(at(0, 0), ());
    sim.run(1);
    sim.read(move |agents: Agents| {
        let ids = |page| {
            agents
                .page(page)
                .map(|agent| agent.id.0)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            (ids(Page { skip: 0, take: 3 }), ids(Page::default()).len()),
            (vec![0, 2, 3], 256)
        );
        assert_eq!(
            agents.by_id(AgentId(300)).map(|agent| agent.entity),
            Some(late)
        );
        assert_eq!(agents.by_id(AgentId(1)), None);
    });
}
