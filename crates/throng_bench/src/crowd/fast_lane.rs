//! What a game writes on the public API, beside the built-in that does the same.

use super::{Crowd, Job, measure, ours::Ours};
use crate::{Cli, Result, table::Table};
use bevy_ecs::prelude::*;
use bevy_throng::{
    brain::{Brain, BrainAppExt, Thinkers, Turn},
    prelude::*,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use throng_scenes::every_core;

const HAS_BEGUN: Fact<bool> = Fact::new("has begun");

#[derive(Clone, Serialize, Deserialize)]
struct Chop;

impl Action for Chop {
    const NAME: &'static str = "chop";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];

    fn duration(&self) -> Option<Duration> {
        Some(Duration::from_secs(1))
    }
}

#[derive(Component, Clone)]
struct Rambler;

impl Brain for Rambler {
    const NAME: &'static str = "rambler";
    type Decision = ();
    type Scratch = ();
}

fn ramble(mut ramblers: Thinkers<Rambler>, zones: Res<Zones>, clock: Res<TickClock>) {
    ramblers.think_due(|agent, _, ()| {
        if agent.is_waiting() {
            return None;
        }
        let started = agent
            .random_cell(&zones, 10)
            .and_then(|goal| agent.start(GoTo::new(goal)));
        started.is_err().then(|| clock.tick() + clock.rate())
    });
}

/// The wanderers, on the same cells, with a brain of the game's in place of their minds.
pub(super) fn own_brain(job: &Job) -> Result<Ours> {
    let mut crowd = super::ours::wander(job)?;
    crowd.0.add_brain::<Rambler>().add_think(Turn::GAME, ramble);
    let world = crowd.0.world_mut();
    let listed = world.run_system_cached(|agents: Agents| Vec::from_iter(agents.iter()))?;
    listed.iter().for_each(|old| _ = world.despawn(old.entity));
    world.spawn_batch(listed.iter().map(|old| (Agent::at(old.cell), Rambler)));
    Ok(crowd)
}

/// Minds that spend a second on the game's own action, or on a wait, over and over.
pub(super) fn repeating(job: &Job, is_own_action: bool) -> Result<Ours> {
    let Ours(mut app, _) = super::ours::wander(job)?;
    let step = match is_own_action {
        true => Step::act(Chop),
        false => Step::wait(1.0, 1.0),
    };
    // Out of step, so that those who finish in one tick lie scattered in memory, as in a game.
    let begin = Method::new("begin")
        .when(HAS_BEGUN.is_false())
        .then(Step::wait(0.1, 1.0));
    let repeat = Compound::ordered("repeat")
        .method(begin.then(HAS_BEGUN.set(true)))
        .method(Method::new("once").then(step));
    app.add_action::<Chop>()
        .add_domain(Domain::new("wander").fact(HAS_BEGUN).task(repeat))?;

    Ok(Ours(app, ["actions", "plans"]))
}

pub fn fast_lane(cli: &Cli) -> Result<Table> {
    let all = every_core();
    let mut table = Table::new(
        format!("A game's own code beside the built-in, with {all} threads"),
        &[
            "workload",
            "own, ms per tick",
            "built-in, ms per tick",
            "own ÷ built-in",
            "work, own ÷ built-in",
        ],
    );
    for &agents in &cli.scene_agents {
        let crowds = [
            Crowd::OwnBrain,
            Crowd::Wander,
            Crowd::Chopping,
            Crowd::Waiting,
        ];
        let measures = measure(cli, agents, crowds.map(|crowd| (crowd, all)))?;
        let names = ["own brain beside a mind", "own action beside a wait"];
        for (name, [own, built_in]) in names.into_iter().zip(measures.as_chunks().0) {
            let (ms, base) = (own.mean_ms, built_in.mean_ms);
            let work = own.rates[0] / built_in.rates[0];
            table.row(format!("{name}, {agents}"), &[ms, base, ms / base, work]);
        }
    }
    Ok(table)
}
