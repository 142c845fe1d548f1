//! Target facts that change while a plan uses them.

use crate::kit::*;

const GOAL: Fact<Option<Target>> = Fact::new("goal");
const ARRIVALS: Fact<i32> = Fact::new("arrivals");

fn errand(steps: impl IntoIterator<Item = Step>, goal: Cell) -> (Sim, Entity) {
    let method = steps
        .into_iter()
        .fold(Method::new("go").when(GOAL.is_set()), Method::then);
    let method = method.then(ARRIVALS.increase(1)).then(GOAL.clear());
    let rest = Method::new("rest").when(GOAL.is_unset());
    let task = Compound::ordered("live").method(method).method(rest);
    let mut sim = workshop();
    let domain = Domain::new("errand").fact(GOAL).fact(ARRIVALS).task(task);
    sim.app.add_domain(domain).unwrap();
    let agent = sim.spawn(at(0, 0), Mind::new("errand").with(GOAL, Some(goal.into())));
    (sim, agent)
}

fn send(sim: &mut Sim, agent: Entity, goal: Cell) {
    sim.order(|orders| orders.set_fact(agent, GOAL, Some(goal.into())));
}

fn facts(sim: &mut Sim, agent: Entity) -> (Option<Target>, i32) {
    sim.read(move |minds: Minds| {
        minds
            .get(agent, GOAL)
            .zip(minds.get(agent, ARRIVALS))
            .unwrap()
    })
}

#[test]
fn a_move_turns_to_a_new_target_and_the_plan_goes_on_from_there() {
    let (mut sim, agent) = errand([ARRIVALS.increase(10), Step::go_to(GOAL.aim())], at(30, 0));
    sim.run(10);
    send(&mut sim, agent, at(0, 9));
    sim.run(1);
    let plan = sim.read(move |minds: Minds| minds.explain(agent)).unwrap();
    assert!(
        plan.to_string().contains(">   walk to goal (0,9)"),
        "{plan}"
    );
    sim.run(50);
    assert_eq!(
        (sim.cell(agent), facts(&mut sim, agent)),
        (at(0, 9), (None, 11))
    );
    assert_eq!(sim.count("failures"), 0);
}

#[test]
fn a_target_that_changes_in_every_tick_costs_no_speed_and_survives_a_save() {
    let walk = || errand([Step::go_to(GOAL.aim())], at(39, 0));
    let ((mut steady, walker), (mut teased, mut chaser)) = (walk(), walk());
    for tick in 0..60 {
        send(&mut teased, chaser, at(30 + tick % 9, 0));
        let save = teased.save();
        chaser = teased.load(&save)[0];
        steady.run(1);
        teased.run(1);
        assert_eq!(teased.cell(chaser), steady.cell(walker));
    }
}

#[test]
fn an_action_keeps_its_target() {
    let (mut sim, agent) = errand([Step::act(Chop(20)).at(GOAL.aim())], at(1, 0));
    sim.run(10);
    send(&mut sim, agent, at(5, 5));
    sim.run(1);
    let target = sim.read(move |agents: Agents| agents.intents(agent).next().unwrap().target);
    assert_eq!(target, Some(at(1, 0).into()));
}

#[test]
fn a_turn_leaves_alone_what_the_method_holds_and_what_runs_beside_the_move() {
    let both = Step::together([Step::go_to(GOAL.aim()), Step::act(Chop(500))]);
    let (mut sim, agent) = errand([Step::hold(Reserve::nearest("bed")), both], at(30, 0));
    let zone = sim.zone;
    sim.world().spawn(Place::new("bed", zone, at(3, 3), 1));
    let ages = move |agents: Agents| {
        let intents = agents.intents(agent);
        intents
            .map(|intent| (intent.action, intent.since > 10))
            .collect::<Vec<_>>()
    };
    sim.run(10);
    send(&mut sim, agent, at(0, 30));
    sim.run(2);
    assert_eq!(
        sim.read(ages),
        [("reserve", false), ("chop", false), ("go_to", true)]
    );
}

#[test]
fn a_method_that_failed_on_one_target_tries_another_at_once() {
    let (mut sim, agent) = errand([Step::go_to(GOAL.aim())], at(99, 99));
    sim.run(400);
    send(&mut sim, agent, at(1, 0));
    sim.run(5);
    assert_eq!(facts(&mut sim, agent), (None, 1));
}

#[test]
fn a_target_that_keeps_moving_out_of_reach_is_backed_off_from() {
    let (mut sim, agent) = errand([Step::go_to(GOAL.aim())], at(99, 99));
    for tick in 0..600 {
        send(&mut sim, agent, at(100 + tick, 99));
        sim.run(1);
    }
    assert!(sim.count("failures") < 16, "{}", sim.count("failures"));
}

#[test]
fn turning_does_not_renew_a_timeout() {
    let (mut sim, agent) = errand([Step::go_to(GOAL.aim()).timeout(2)], at(39, 0));
    for tick in 0..21 {
        send(&mut sim, agent, [at(39, 0), at(0, 39)][tick % 2]);
        sim.run(1);
    }
    let slots = sim
        .world()
        .get::<bevy_throng::action::Slots>(agent)
        .unwrap();
    assert_eq!(slots.last_failure(), Some(Failure::TimedOut));
}

#[test]
fn a_move_turns_from_a_cell_to_an_agent_and_back() {
    let (mut sim, agent) = errand([Step::go_to(GOAL.aim())], at(39, 0));
    let other = sim.spawn(at(0, 39), ());
    sim.run(5);
    sim.order(|orders| orders.set_fact(agent, GOAL, Some(other.into())));
    sim.run(40);
    assert!(sim.cell(agent).y > 8);
    send(&mut sim, agent, at(3, 3));
    sim.run(50);
    assert_eq!(
        (sim.cell(agent), facts(&mut sim, agent)),
        (at(3, 3), (None, 1))
    );
}

#[test]
fn a_fact_that_is_set_while_sensing_is_planned_on_in_that_tick() {
    let (mut sim, agent) = errand([Step::go_to(GOAL.aim())], at(0, 0));
    sim.run(5);
    let sense = move |mut orders: Orders| orders.set_fact(agent, GOAL, Some(at(9, 0).into()));
    sim.app
        .add_systems(ThrongTick, sense.in_set(ThrongSystems::Sense));
    sim.run(1);
    assert_eq!(sim.cell(agent), at(1, 0));
}

#[test]
fn no_byte_of_a_forged_save_makes_a_new_target_panic() {
    let (mut sim, _) = errand([Step::go_to(GOAL.aim())], at(99, 99));
    sim.run(3);
    let (bytes, mut loads) = (sim.save().into_bytes(), 0);
    for position in 24..bytes.len() {
        let mut forged = bytes.clone();
        forged[position] = 100;
        let save = Save::from_bytes(fuzz_saves::resealed(&forged));
        if let Ok(loaded) = save.and_then(|save| save.load_world(sim.world())) {
            send(&mut sim, loaded.agents[0], at(1, 1));
            bevy_throng::run_tick(sim.world());
            loads += 1;
        }
    }
    assert!(loads > 20);
}

#[test]
fn a_step_can_run_and_stop_short() {
    let (mut sim, agent) = errand([Step::go_to(GOAL.aim()).within(4).running()], at(16, 0));
    sim.run(21);
    assert_eq!((sim.cell(agent), facts(&mut sim, agent).1), (at(12, 0), 1));
    assert!(sim.world().get::<Motion>(agent).unwrap().is_running());
}

#[test]
fn a_target_in_a_saved_component_names_the_same_agent_after_a_load() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Grudge(#[entities] Target);

    impl Saved for Grudge {
        const NAME: &'static str = "grudge";
    }

    let mut sim = Sim::open(8);
    sim.app.save_component::<Grudge>();
    let rival = sim.spawn(at(1, 1), ());
    sim.spawn(at(2, 2), Grudge(rival.into()));
    let save = sim.save();
    let agents = sim.load(&save);
    assert_eq!(
        sim.world().get::<Grudge>(agents[1]).unwrap().0,
        agents[0].into()
    );
}
