//! Judging the criteria of tasks.

use super::{
    Criterion, Failure, IntentHandle, Target, group::Groups, kinds::ActionKinds,
    passes::ActorQuery, pool::IntentPool, task::Mode,
};
use crate::{
    agent::{Agent, Position},
    tick::elapsed,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use throng_nav::Area;

/// Judges every task that has a criterion, in order of agent.
pub(super) fn accept(world: &mut World) {
    let Groups { runs, checked, .. } = world.resource_mut::<Groups>().into_inner();
    checked.retain(|(_, handle)| runs.contains_key(handle));
    checked.sort_by_key(|&(id, _)| id);
    let tasks = checked.iter().map(|&(_, handle)| handle).collect();
    judge(world, tasks);
}

/// Judges those that have just been queued and wait for it, so that no tick is lost.
pub(super) fn judge_new(world: &mut World) {
    let tasks = std::mem::take(&mut world.resource_mut::<Groups>().unjudged);
    judge(world, tasks);
}

fn judge(world: &mut World, tasks: Vec<IntentHandle>) {
    if !tasks.is_empty() {
        let answered = tasks
            .into_iter()
            .map(|task| (task, ask_game(world, task) == Some(true)));
        let answered = Vec::from_iter(answered);
        let _ = world.run_system_cached_with(conclude, answered);
    }
}

fn ask_game(world: &mut World, task: IntentHandle) -> Option<bool> {
    let Criterion::Game(name) = world.resource::<Groups>().runs.get(&task)?.until? else {
        return None;
    };
    let agent = world.resource::<IntentPool>().resolve(task)?.agent;
    let (_, system) = world.resource::<ActionKinds>().condition(name)?;
    world
        .get::<Disabled>(agent)
        .is_none()
        .then(|| world.run_system_with(system, agent).ok())?
}

/// Each task comes with the answer of the game's condition, if it has one.
fn conclude(
    In(tasks): In<Vec<(IntentHandle, bool)>>,
    mut groups: ResMut<Groups>,
    mut actors: ActorQuery,
    positions: Query<&Position, With<Agent>>,
) {
    for (handle, answer) in tasks {
        let run = groups
            .runs
            .get(&handle)
            .and_then(|run| Some((run.mode, run.until?)));
        let (Some((mode, criterion)), Some(task)) = (run, actors.passes.pool.resolve(handle))
        else {
            continue;
        };
        let (Ok(own), clock) = (positions.get(task.agent), &actors.passes.clock) else {
            continue;
        };
        let holds = match criterion {
            Criterion::Game(_) => Ok(answer),
            Criterion::Elapsed(time) => {
                Ok(elapsed(task.since, clock.tick()) >= clock.ticks_in(time))
            }
            Criterion::Within(target, range) => {
                let place = match target {
                    Target::Cell(cell) => Ok((own.zone, cell)),
                    Target::InZone(zone, cell) => Ok((zone, cell)),
                    Target::Agent(other) => positions.get(other).map(|at| (at.zone, at.cell())),
                };
                let is_near = |cell| Area::around(cell, range).contains(own.cell());
                place.map(|(zone, cell)| zone == own.zone && is_near(cell))
            }
        };
        match (holds, mode) {
            (Err(_), _) => actors.end(handle, Err(Failure::TargetGone)),
            (Ok(true), Mode::While) => groups.advance(handle, &mut actors),
            (Ok(false), Mode::While) => {
                actors.end(handle, Err(Failure::game("its criterion does not hold")))
            }
            (Ok(true), _) => actors.end(handle, Ok(())),
            (Ok(false), _) => {}
        }
    }
}
