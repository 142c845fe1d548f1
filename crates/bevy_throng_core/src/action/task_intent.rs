//! Checking a task against the register, and making its intent.

use super::{
    Criterion, OrderError, Task,
    intent::Intent,
    kind_id::KindId,
    kinds::ActionKinds,
    owner::Author,
    task::{Body, BuiltInData, MAX_DEPTH},
};
use crate::tick::TickClock;
use std::any::Any;

/// What goes with a new intent.
#[derive(Clone)]
pub(crate) enum IntentData<'a> {
    None,
    Typed(&'a dyn Any),
    BuiltInData(BuiltInData),
}

impl Task {
    /// Every slot that the task may use, or why it cannot be run.
    #[inline]
    pub(crate) fn slots(&self, kinds: &ActionKinds) -> Result<u64, OrderError> {
        match &self.body {
            _ if self.depth > MAX_DEPTH => Err(OrderError::TooDeep),
            Body::Wait(_) => Ok(0),
            Body::Move(kind, ..) => Ok(kinds.get(*kind).slots),
            Body::Typed(name, action) => {
                let kind = kinds.of_type((**action).type_id());
                Ok(kinds
                    .get(kind.ok_or(OrderError::UnknownAction(name))?)
                    .slots)
            }
            Body::Group(group) => {
                if let Some(Criterion::Game(name)) = group.until
                    && kinds.condition(name).is_none()
                {
                    return Err(OrderError::UnknownCondition(name));
                }
                let mut children = group.children.iter();
                children.try_fold(0, |mask, child| Ok(mask | child.slots(kinds)?))
            }
        }
    }

    /// The task's own intent and data. Its actions must have been checked by [`Self::slots`].
    #[inline]
    pub(crate) fn intent(
        &self,
        author: Author,
        kinds: &ActionKinds,
        clock: &TickClock,
    ) -> (Intent, IntentData<'_>) {
        let (kind, argument, data) = match &self.body {
            Body::Typed(_, action) => {
                let kind = kinds.of_type((**action).type_id());
                (
                    kind.unwrap_or(KindId::WAIT),
                    0,
                    IntentData::Typed(&**action),
                )
            }
            Body::Move(kind, argument, None) => (*kind, *argument, IntentData::None),
            Body::Move(kind, argument, Some(cells)) => (
                *kind,
                *argument,
                IntentData::BuiltInData(BuiltInData::Cells(cells.clone())),
            ),
            Body::Wait(duration) => (KindId::WAIT, clock.ticks_in(*duration), IntentData::None),
            Body::Group(group) => (
                KindId::GROUP,
                0,
                IntentData::BuiltInData(BuiltInData::Group(group.clone())),
            ),
        };
        let priority = self.priority.unwrap_or(author.priority);
        let mut intent = Intent::new(kind, author.owner, priority).aimed_at(self.target);
        intent.argument = argument;
        if let Some(timeout) = self.timeout {
            intent.deadline = clock.tick().saturating_add(clock.ticks_in(timeout));
        }
        (intent, data)
    }
}
