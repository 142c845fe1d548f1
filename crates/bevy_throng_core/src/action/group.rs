//! Running a task of several actions. It is an intent without slots, and steers its parts only by
//! starting them and by stopping them through their handles.

use super::{
    Criterion, Failure, IntentHandle, Outcome, Target, Task,
    event::{Change, Event},
    kind_id::KindId,
    owner::{Author, OwnerId},
    passes::ActorQuery,
    task::{BuiltInData, Mode},
};
use crate::{
    agent::{Agent, AgentId, Position},
    tick::elapsed,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use std::collections::VecDeque;

#[derive(Resource, Default)]
pub(crate) struct Groups {
    pub(super) runs: HashMap<IntentHandle, GroupRun>,
    pub(super) parents: HashMap<IntentHandle, IntentHandle>,
    /// The runs that have a criterion. One agent's are in the order of their making.
    pub(super) checked: Vec<(AgentId, IntentHandle)>,
}

pub(crate) struct GroupRun {
    pub(super) mode: Mode,
    pub(super) waiting: VecDeque<Task>,
    pub(super) running: Vec<IntentHandle>,
    pub(super) until: Option<Criterion>,
}

impl Groups {
    pub(super) fn insert(&mut self, id: AgentId, handle: IntentHandle, run: GroupRun) {
        if run.until.is_some() {
            self.checked.push((id, handle));
        }
        self.parents
            .extend(run.running.iter().map(|&child| (child, handle)));
        self.runs.insert(handle, run);
    }

    /// Starts the parts whose turn it is, or ends the task if none is left.
    fn advance(&mut self, handle: IntentHandle, actors: &mut ActorQuery) {
        let (Some(run), Some(own)) = (
            self.runs.get_mut(&handle),
            actors.passes.pool.resolve(handle),
        ) else {
            return;
        };
        while (run.mode != Mode::Sequence || run.running.is_empty())
            && let Some(task) = run.waiting.pop_front()
        {
            let author = Author {
                owner: OwnerId::TASK,
                priority: own.priority,
            };
            match actors.with(own.agent, |actor| actor.request_task(&task, author)) {
                Some(Ok(child)) => {
                    run.running.push(child);
                    self.parents.insert(child, handle);
                }
                Some(Err(failure)) => return actors.end(handle, Err(failure)),
                None => return,
            }
        }
        if run.running.is_empty() {
            actors.end(handle, Ok(()));
        }
    }

    fn part_ended(&mut self, child: IntentHandle, outcome: Outcome, actors: &mut ActorQuery) {
        let Some(parent) = self.parents.remove(&child) else {
            return;
        };
        let Some(run) = self.runs.get_mut(&parent) else {
            return;
        };
        run.running.retain(|&other| other != child);
        match outcome.is_err() || run.mode == Mode::Race {
            true => actors.end(parent, outcome),
            false => self.advance(parent, actors),
        }
    }
}

pub(super) fn is_concerned(event: &Event) -> bool {
    event.kind == KindId::GROUP || event.owner == OwnerId::TASK
}

pub(super) fn react(
    InRef(events): InRef<[Event]>,
    mut groups: ResMut<Groups>,
    mut actors: ActorQuery,
) {
    for event in events.iter().filter(|event| is_concerned(event)) {
        match &event.change {
            Change::Queued(BuiltInData::Group(group)) => {
                let run = GroupRun {
                    mode: group.mode,
                    waiting: group.children.iter().cloned().collect(),
                    running: Vec::new(),
                    until: group.until,
                };
                groups.insert(event.id, event.handle, run);
                groups.advance(event.handle, &mut actors);
            }
            Change::Ended(outcome) => {
                let run = groups.runs.remove(&event.handle);
                for child in run.into_iter().flat_map(|run| run.running) {
                    actors.end(child, Err(Failure::Cancelled));
                }
                groups.part_ended(event.handle, *outcome, &mut actors);
            }
            _ => {}
        }
    }
}

/// Ends the tasks whose criterion holds.
pub(super) fn accept(
    mut groups: ResMut<Groups>,
    mut actors: ActorQuery,
    positions: Query<&Position, With<Agent>>,
) {
    let Groups { runs, checked, .. } = &mut *groups;
    checked.sort_by_key(|&(id, _)| id);
    checked.retain(|&(_, handle)| {
        let until = runs.get(&handle).and_then(|run| run.until);
        let (Some(until), Some(task)) = (until, actors.passes.pool.resolve(handle)) else {
            return false;
        };
        let clock = &actors.passes.clock;
        let holds = match (until, positions.get(task.agent)) {
            (_, Err(_)) => Ok(false),
            (Criterion::Elapsed(time), _) => {
                Ok(elapsed(task.since, clock.tick()) >= clock.ticks_in(time))
            }
            (Criterion::Within(target, range), Ok(own)) => {
                let place = match target {
                    Target::Cell(cell) => Ok((own.zone, cell)),
                    Target::InZone(zone, cell) => Ok((zone, cell)),
                    Target::Agent(other) => positions.get(other).map(|at| (at.zone, at.cell())),
                };
                let is_near = |cell| throng_nav::Area::around(cell, range).contains(own.cell());
                place.map(|(zone, cell)| zone == own.zone && is_near(cell))
            }
        };
        match holds {
            Ok(false) => return true,
            Ok(true) => actors.end(handle, Ok(())),
            Err(_) => actors.end(handle, Err(Failure::TargetGone)),
        }
        false
    });
}
