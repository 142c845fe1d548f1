//! A villager who plans: it strolls until it is hungry, then finds a stall and eats.

use bevy::prelude::*;
use bevy_throng::prelude::*;

const HUNGER: Fact<i32> = Fact::new("hunger");
const MEALS: Fact<i32> = Fact::new("meals");
const RAIN: Fact<bool> = Fact::new("rain");

fn villager() -> Domain {
    let shelter = Method::new("shelter")
        .during(RAIN.is_true())
        .then(Step::go_to(Aim::cell(Cell::new(0, 0))).running())
        .then(Step::wait(60, 60));
    let eat = Method::new("eat")
        .when(HUNGER.at_least(60))
        // The stall stays reserved until this method ends, however it ends.
        .then(Step::hold(Reserve::nearest("stall")))
        .then(Step::go_to(Aim::held()))
        .then(Step::wait(0.5, 1.0))
        .then(HUNGER.set(0))
        .then(MEALS.increase(1));
    let stroll = Method::new("stroll").then(Step::go_to(Aim::random(3)));
    let live = Compound::ordered("live")
        .method(shelter)
        .method(eat)
        .method(stroll);
    Domain::new("villager")
        .need(HUNGER, 600.0)
        .fact(MEALS)
        .zone_bool(RAIN)
        .task(live)
}

fn main() -> Result {
    App::new()
        .add_plugins((MinimalPlugins, ThrongPlugins::default()))
        .add_domain(villager())?
        .add_systems(Startup, build_village)
        .add_systems(ThrongTick, explain.in_set(ThrongSystems::FirstStep))
        .run();
    Ok(())
}

fn build_village(mut commands: Commands) -> Result {
    let zone = commands.spawn(Zone::new(Grid::open(10, 10)?)).id();
    commands.spawn(Place::new("stall", zone, Cell::new(6, 6), 2));
    let mind = Mind::new("villager").with(HUNGER, 45);
    commands.spawn((Agent::at(Cell::new(3, 3)).in_zone(zone), mind));
    Ok(())
}

/// Asks "why?" once a second, until the first meal is over.
fn explain(agents: Agents, minds: Minds, clock: Res<TickClock>, mut exit: MessageWriter<AppExit>) {
    for agent in agents.iter().filter(|_| clock.tick().is_multiple_of(10)) {
        if let Some(plan) = minds.explain(agent.entity) {
            println!("tick {}, at {}:\n{plan}", clock.tick(), agent.cell);
        }
        if minds.get(agent.entity, MEALS) > Some(0) {
            exit.write(AppExit::Success);
        }
    }
}
