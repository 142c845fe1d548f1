//! Tasks as behaviour trees.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Hungry;

impl Saved for Hungry {
    const NAME: &'static str = "hungry";
}

const HUNGRY: Criterion = Criterion::Game("hungry");

fn camp() -> Sim {
    let mut sim = workshop();
    sim.app
        .save_component::<Hungry>()
        .add_condition("hungry", |In(agent), hungry: Query<(), With<Hungry>>| {
            hungry.contains(agent)
        });
    sim.listen::<Stopped<Chop>>();
    sim
}

fn go(x: u16, y: u16) -> Task {
    GoTo::new(at(x, y)).into()
}

#[test]
fn a_fallback_takes_the_first_that_works_in_the_same_tick_and_fails_with_the_last() {
    let mut sim = camp();
    let agent = sim.spawn(at(0, 0), ());
    let eat = Task::sequence([Task::check(HUNGRY), go(9, 9)]);
    let task = sim.start(agent, Task::fallback([eat, go(99, 0), go(3, 0), go(0, 3)]));
    sim.run(1);
    assert_eq!(sim.cell(agent), at(1, 0));
    assert_eq!((sim.finish(task), sim.cell(agent)), (Ok(()), at(3, 0)));
    let hopeless = sim.start(agent, Task::fallback([Task::check(HUNGRY), go(99, 0)]));
    assert_eq!(sim.finish(hopeless), Err(Failure::GoalOffMap));
    let empty = sim.start(agent, Task::fallback([]));
    assert!(sim.finish(empty).is_err());
}

#[test]
fn a_repeat_leaves_no_gap_and_one_of_nothing_lets_the_tick_end() {
    let mut sim = camp();
    let agent = sim.spawn(at(0, 0), ());
    let tasks = [
        Task::new(Chop(3)).repeat(4),
        Task::sequence([]).repeat(5),
        Task::new(Chop(3)).repeat(0),
        Task::check(HUNGRY).forever(),
    ];
    let handles = tasks.map(|task| sim.start(agent, task));
    let endless = sim.start(agent, Task::sequence([]).forever());
    sim.run(30);
    assert_eq!(
        handles.map(|handle| sim
            .ended(handle)
            .map(|(tick, outcome)| (tick, outcome.is_ok()))
            .unwrap()),
        [(13, true), (6, true), (1, true), (1, false)]
    );
    assert!(sim.ended(endless).is_none() && sim.heard::<Stopped<Chop>>().len() == 4);
}

#[test]
fn a_condition_ends_or_guards_a_task_and_is_not_asked_while_the_agent_is_frozen() {
    let mut sim = camp();
    let [worker, eater] = [0, 1].map(|y| sim.spawn(at(0, y), ()));
    sim.world().entity_mut(eater).insert((Hungry, Disabled));
    let (work, meal) = (
        sim.start(worker, Task::new(Chop(2)).forever().until(HUNGRY)),
        sim.start(eater, Task::new(Chop(900)).only_while(HUNGRY)),
    );
    sim.run(9);
    sim.world().entity_mut(eater).remove::<Disabled>();
    sim.run(3);
    assert!(sim.ended(work).or(sim.ended(meal)).is_none() && sim.doing(eater).contains(&"chop"));
    sim.world().entity_mut(worker).insert(Hungry);
    sim.world().entity_mut(eater).remove::<Hungry>();
    sim.run(1);
    assert_eq!(
        [work, meal].map(|task| sim.ended(task).unwrap().1.is_ok()),
        [true, false]
    );
    let misspelt = sim.order(|orders| orders.start(worker, Task::check(Criterion::Game("hngry"))));
    assert_eq!(misspelt, Err(OrderError::UnknownCondition("hngry")));
}

#[test]
fn a_resuming_task_goes_on_where_it_was_after_an_interruption_a_stun_and_a_teleport() {
    let mut sim = camp();
    let agent = sim.spawn(at(0, 0), ());
    let errand = || Task::sequence([Chop(2).into(), go(20, 0), Chop(2).into()]);
    let task = sim.start(agent, errand().resuming());
    sim.run(10);
    sim.start(agent, go(0, 5).priority(3));
    sim.run(30);
    sim.order(|orders| orders.stun(agent, secs(1.0)));
    sim.run(20);
    sim.order(|orders| orders.teleport(agent, at(30, 9)));
    assert_eq!(
        (
            sim.finish(task),
            sim.cell(agent),
            sim.heard::<Stopped<Chop>>().len()
        ),
        (Ok(()), at(20, 0), 2)
    );

    let [plain, stopped] = [errand(), errand().resuming()].map(|task| sim.start(agent, task));
    sim.run(1);
    sim.order(|orders| orders.stun(agent, secs(1.0)));
    assert_eq!(sim.finish(plain), Err(Failure::Stunned));
    sim.order(|orders| orders.stop(agent));
    assert_eq!(sim.finish(stopped), Err(Failure::Cancelled));
}

#[test]
fn a_tree_can_be_read_and_saved_and_needs_its_conditions_to_be_loaded() {
    let mut sim = camp();
    let agent = sim.spawn(at(0, 0), ());
    let round = Task::fallback([
        go(9, 9).only_while(HUNGRY),
        Task::sequence([go(4, 0), Chop(3).into(), go(0, 0)]),
    ]);
    let task = sim.start(agent, round.repeat(3).resuming());
    sim.run(4);
    let labels = sim.read(move |agents: Agents| {
        let branches =
            std::iter::successors(agents.task(task), |task| agents.task(task.running[0]));
        Vec::from_iter(branches.map(|task| (task.label, task.waiting.len())))
    });
    assert_eq!(
        labels,
        [
            ("repeat, 2 more", 0),
            ("fallback", 0),
            ("sequence", 2),
            ("resuming", 0)
        ]
        .map(|(label, left)| (label.to_owned(), left))
    );
    let mut other = workshop();
    other.app.save_component::<Hungry>();
    assert!(
        sim.save()
            .load_world(other.world())
            .unwrap_err()
            .to_string()
            .contains("hungry")
    );
    assert_goes_on_alike(&mut sim, camp(), 100);
    assert_eq!(sim.finish(task), Ok(()));
}
