//! When a mind plans, what it does, and how it explains itself.

use crate::kit::*;

const HUNGER: Fact<i32> = Fact::new("hunger");
const COINS: Fact<i32> = Fact::new("coins");
const ALARM: Fact<bool> = Fact::new("alarm");
const ARMED: Fact<bool> = Fact::new("armed");

fn minded(tasks: impl IntoIterator<Item = Compound>) -> (Sim, Entity) {
    let mut sim = workshop();
    let domain = Domain::new("test")
        .need(HUNGER, 60.0)
        .fact(COINS)
        .fact(ARMED)
        .zone_bool(ALARM);
    sim.app
        .add_domain(tasks.into_iter().fold(domain, Domain::task))
        .unwrap();
    let agent = sim.spawn(at(0, 0), Mind::new("test"));
    (sim, agent)
}

fn idle() -> Method {
    Method::new("idle").then(Step::wait(1000, 1000))
}

fn chop(name: &str) -> Method {
    Method::new(name).then(Step::act(Chop(10_000)))
}

fn coins(sim: &mut Sim, agent: Entity) -> i32 {
    sim.read(move |minds: Minds| minds.get(agent, COINS))
        .unwrap()
}

#[test]
fn a_need_wakes_the_mind_when_it_crosses_a_threshold_and_not_before() {
    let (mut sim, agent) = minded([Compound::ordered("live")
        .method(chop("eat").when(HUNGER.at_least(40)))
        .method(idle())]);
    sim.run(400);
    assert_eq!((sim.doing(agent), sim.count("plans")), (vec!["wait"], 1));
    sim.run(1);
    assert_eq!((sim.doing(agent), sim.count("plans")), (vec!["chop"], 2));
}

#[test]
fn only_a_fact_that_was_read_causes_planning_and_only_a_higher_rank_replaces() {
    let fight = Method::new("fight")
        .when(ARMED.is_true())
        .then(Step::go_to(Aim::cell(Cell::new(39, 39))));
    let (mut sim, agent) = minded([Compound::ordered("live").method(fight).method(idle())]);
    sim.run(1);
    sim.order(|orders| orders.set_fact(agent, COINS, 5));
    sim.order(|orders| orders.set_fact(agent, ARMED, false));
    sim.run(1);
    assert_eq!(sim.count("plans"), 1);
    for is_armed in [true, false] {
        sim.order(|orders| orders.set_fact(agent, ARMED, is_armed));
        sim.run(1);
        assert_eq!(sim.doing(agent), ["go_to"]);
    }
    assert_eq!((sim.count("plans"), sim.count("actions")), (3, 2));
}

#[test]
fn a_plan_is_dropped_when_its_running_condition_fails() {
    let (mut sim, agent) = minded([Compound::ordered("live")
        .method(chop("work").during(ALARM.is_false()))
        .method(idle())]);
    let zone = sim.zone;
    for (rings, action) in [(false, "chop"), (true, "wait"), (false, "chop")] {
        sim.order(|orders| orders.set_zone_fact(zone, ALARM, rings));
        sim.run(1);
        assert_eq!(sim.doing(agent), [action]);
    }
}

#[test]
fn parameters_recursion_and_steps_side_by_side() {
    let both = Step::together([Step::act(Chop(2)), Step::go_to(Aim::random(3))]);
    let again = Method::new("more")
        .when(COINS.below("$goal"))
        .then(both)
        .then(COINS.increase(2));
    let (mut sim, agent) = minded([
        Compound::ordered("live").method(
            Method::new("save")
                .then(Step::call("earn", [7.into()]))
                .then(Step::task("rest")),
        ),
        Compound::ordered("earn")
            .parameter("goal")
            .method(again.then(Step::call("earn", ["$goal".into()])))
            .method(Method::new("enough")),
        Compound::ordered("rest").method(idle()),
    ]);
    sim.run(1);
    assert_eq!(sim.doing(agent), ["chop", "go_to"]);
    sim.run(100);
    assert_eq!(
        (coins(&mut sim, agent), sim.count("plans"), sim.doing(agent)),
        (8, 1, vec!["wait"])
    );
}

#[test]
fn random_choice_follows_the_weights_and_utility_takes_the_best() {
    let earn = |amount: i32, score| {
        Method::new("earn")
            .score(score)
            .then(COINS.increase(amount))
            .then(Step::wait(0.1, 0.1))
    };
    let (mut sim, agent) = minded([Compound::random("live")
        .method(earn(1, 3))
        .method(earn(0, 1))
        .method(earn(9_999, 0))]);
    sim.hurry(4_000);
    // 3,000 are expected, with a standard deviation of 27.
    assert!((2_890..3_110).contains(&coins(&mut sim, agent)));

    let (mut sim, agent) = minded([Compound::utility("live")
        .method(idle().score(10))
        .method(chop("trade").score(0).score_per(COINS, 2))]);
    for (amount, action) in [(4, "wait"), (5, "wait"), (6, "chop")] {
        sim.order(|orders| orders.set_fact(agent, COINS, amount));
        sim.run(1);
        assert_eq!(sim.doing(agent), [action]);
    }
}

#[test]
fn a_failing_method_backs_off_and_says_so() {
    let doomed = Method::new("leave").then(Step::go_to(Aim::cell(Cell::new(99, 99))));
    let eat = chop("eat").when(COINS.at_least(3));
    let (mut sim, agent) = minded([Compound::ordered("live")
        .method(eat)
        .method(doomed)
        .method(idle())]);
    sim.run(1);
    assert_eq!(
        sim.read(move |minds: Minds| minds.explain(agent))
            .unwrap()
            .to_string(),
        "> live: idle\n    not eat: needs coins >= 3 (coins is 0)\n    not leave: it failed, and is tried again in 1 s: the goal is off the map\n>   wait 1000 to 1000 s\n"
    );
    sim.run(1_200);
    assert!(
        (7..=10).contains(&sim.count("failures")),
        "{}",
        sim.count("failures")
    );
}

#[test]
fn a_plan_that_takes_no_time_does_not_hang_the_tick() {
    let (mut sim, agent) = minded([Compound::ordered("live").method(
        Method::new("spin")
            .then(Step::go_to(Aim::cell(Cell::new(0, 0))))
            .then(COINS.increase(1)),
    )]);
    sim.run(10);
    assert!((10..=40).contains(&coins(&mut sim, agent)));
}

#[test]
fn the_budget_spreads_planning_over_ticks_and_starves_nobody() {
    let mut sim = Sim::with(
        App::new(),
        Grid::open(40, 40).unwrap(),
        ThrongSettings::default(),
    );
    sim.world()
        .resource_mut::<bevy_throng::plan::PlanSettings>()
        .budget = 20;
    let agents: Vec<_> = (0..100)
        .map(|_| sim.spawn(at(20, 20), Mind::wander()))
        .collect();
    sim.run(1);
    assert_eq!(sim.count("plans"), 10);
    let mut has_walked = [false; 100];
    for _ in 0..12 {
        sim.run(1);
        agents
            .iter()
            .zip(&mut has_walked)
            .for_each(|(&agent, has)| *has |= sim.cell(agent) != at(20, 20));
    }
    assert_eq!(has_walked, [true; 100]);
}

#[test]
fn an_order_outranks_the_plan_and_removing_the_mind_cancels_it() {
    let mut sim = Sim::open(40);
    let agent = sim.spawn(at(0, 0), Mind::wander());
    sim.run(2);
    let walk = sim.start(agent, GoTo::new(at(30, 30)));
    assert_eq!(
        (sim.finish(walk), sim.doing(agent)),
        (Ok(()), vec!["go_to"])
    );
    sim.world().entity_mut(agent).remove::<Mind>();
    sim.run(1);
    assert_eq!((sim.count("intents"), sim.count("failures")), (0, 0));
}
