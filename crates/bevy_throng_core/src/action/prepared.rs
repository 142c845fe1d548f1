//! Tasks that are checked once and started many times.

use super::{
    Failure, IntentHandle, OrderError, Target, Task,
    actor::Actor,
    hold::Hold,
    intent::Intent,
    kind_id::KindId,
    kinds::ActionKinds,
    owner::Author,
    task::{Body, BuiltInData, Payload},
    task_intent::IntentData,
};
use crate::tick::TickClock;

/// A [`Task`] in the form in which [`Actor::start_prepared`] queues it with no lookup or allocation. It
/// holds for the app that has [prepared](ActionKinds::prepare) it.
#[derive(Clone)]
pub struct PreparedTask {
    intent: Intent,
    priority: Option<i8>,
    timeout: Option<u32>,
    slots: u64,
    payload: Option<Payload>,
    built_in: Option<BuiltInData>,
    is_timed: bool,
}

impl PreparedTask {
    /// The slots that it may use, as in [`Slots::busy_mask`](super::Slots::busy_mask).
    #[inline]
    pub fn slots(&self) -> u64 {
        self.slots
    }

    /// Whether it is one [`Action`](super::Action) that has a [`duration`](super::Action::duration).
    pub fn is_timed(&self) -> bool {
        self.is_timed
    }
}

impl ActionKinds {
    /// Checks a task, for a brain that starts it again and again.
    pub fn prepare(&self, task: &Task, clock: &TickClock) -> Result<PreparedTask, OrderError> {
        let (slots, (intent, data)) = (task.slots(self)?, task.intent(Author::GAME, self, clock));
        let (mut payload, mut is_timed) = (None, false);
        if let (Body::Typed(_, action), Some(table)) = (&task.body, self.get(intent.kind).table) {
            (payload, is_timed) = (Some(action.clone()), (table.duration)(&**action).is_some());
        }
        Ok(PreparedTask {
            intent,
            priority: task.priority,
            timeout: task.timeout.map(|timeout| clock.ticks_in(timeout)),
            slots,
            payload,
            built_in: match data {
                IntentData::BuiltInData(built_in) => Some(built_in),
                _ => None,
            },
            is_timed,
        })
    }

    /// The names of the [`Action`](super::Action)s that have been added.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let typed = self.iter().filter(|(id, _)| id.is_typed());
        typed.map(|(_, kind)| kind.name)
    }

    /// The action of this name with its data in RON, as a text file gives them, or what is wrong with
    /// the data. `None` if no action has the name.
    pub fn parse(&self, name: &str, data: &str) -> Option<Result<Task, String>> {
        let kind = self.get(self.find(name)?);
        let action = (kind.table?.parse)(data);
        Some(action.map(|action| Task::of(Body::Typed(kind.name, action))))
    }
}

impl Actor<'_> {
    /// Queues a prepared task, aimed at its own target unless it gets another. `hold` counts for one
    /// that is a single [`Action`](super::Action).
    #[inline]
    pub fn start_prepared(
        &mut self,
        task: &PreparedTask,
        target: Option<Target>,
        hold: Hold,
    ) -> Result<IntentHandle, Failure> {
        let mut intent = target.map_or(task.intent, |_| task.intent.aimed_at(target));
        intent.owner = self.author.owner;
        intent.priority = task.priority.unwrap_or(self.author.priority);
        intent.deadline = self
            .context
            .now
            .saturating_add(task.timeout.unwrap_or(u32::MAX));
        let data = match (&task.payload, &task.built_in) {
            (Some(action), _) => {
                intent.argument = hold.0;
                IntentData::Typed(&**action)
            }
            (_, Some(built_in)) => IntentData::BuiltInData(built_in.clone()),
            _ => IntentData::None,
        };
        self.request(intent, data)
    }

    /// Queues a [`Wait`](super::Wait) of so many ticks.
    #[inline]
    pub fn wait(&mut self, ticks: u32, priority: i8) -> Result<IntentHandle, Failure> {
        let mut intent = Intent::new(KindId::WAIT, self.author.owner, priority);
        intent.argument = ticks;
        self.request(intent, IntentData::None)
    }
}
