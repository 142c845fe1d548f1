//! Running a task of several actions. It is an intent without slots, and steers its parts only by
//! starting them and by stopping them through their handles.

use super::{
    Criterion, Failure, IntentHandle, Outcome, Task, Wait,
    event::{Change, Event},
    kind_id::KindId,
    owner::{Author, OwnerId},
    passes::ActorQuery,
    task::{BuiltInData, Mode},
};
use crate::agent::AgentId;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use smallvec::SmallVec;
use std::{collections::VecDeque, time::Duration};

#[derive(Resource, Default)]
pub(crate) struct Groups {
    pub(super) runs: HashMap<IntentHandle, GroupRun>,
    pub(super) parents: HashMap<IntentHandle, IntentHandle>,
    /// The runs that have a criterion. One agent's are in the order of their making.
    pub(super) checked: Vec<(AgentId, IntentHandle)>,
    /// New runs that start only if their criterion holds.
    pub(super) unjudged: Vec<IntentHandle>,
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
    pub(super) fn advance(&mut self, handle: IntentHandle, actors: &mut ActorQuery) {
        let run = self
            .runs
            .get_mut(&handle)
            .filter(|run| run.running.is_empty());
        let (Some(run), Some(own)) = (run, actors.passes.pool.resolve(handle)) else {
            return;
        };
        let author = Author {
            owner: OwnerId::TASK,
            priority: own.priority,
        };
        for task in run.next_parts() {
            match actors.with(own.agent, |actor| actor.request_task(&task, author)) {
                Some(Ok(child)) => {
                    run.running.push(child);
                    self.parents.insert(child, handle);
                }
                Some(Err(failure)) => return actors.end(handle, Err(failure)),
                None => return,
            }
        }
        match run.mode {
            _ if !run.running.is_empty() => {}
            Mode::Fallback => actors.end(handle, Err(Failure::game("there is nothing to try"))),
            _ => actors.end(handle, Ok(())),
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
        let goes_on = match (run.mode, outcome) {
            (Mode::Race, _) | (Mode::Fallback | Mode::Resume, Ok(())) => false,
            (Mode::Fallback, Err(failure)) => !failure.is_disturbance() && !run.waiting.is_empty(),
            (Mode::Resume, Err(failure)) => {
                failure.is_disturbance() && failure != Failure::Cancelled
            }
            _ => outcome.is_ok(),
        };
        match goes_on {
            true => self.advance(parent, actors),
            false => actors.end(parent, outcome),
        }
    }
}

impl GroupRun {
    /// What to start, now that nothing runs.
    fn next_parts(&mut self) -> SmallVec<[Task; 2]> {
        match &mut self.mode {
            Mode::All | Mode::Race | Mode::While => self.waiting.drain(..).collect(),
            Mode::Sequence | Mode::Fallback => self.waiting.pop_front().into_iter().collect(),
            Mode::Resume => self.waiting.iter().cloned().collect(),
            Mode::Repeat(0) => SmallVec::new(),
            Mode::Repeat(left) => {
                *left -= u32::from(*left != u32::MAX);
                // Rounds that take no time would never let the tick end.
                let one_tick = Wait(Duration::from_millis(1)).into();
                self.waiting.iter().cloned().chain([one_tick]).collect()
            }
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
                match group.mode {
                    Mode::While => groups.unjudged.push(event.handle),
                    _ => groups.advance(event.handle, &mut actors),
                }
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
