//! What a brain can do with one agent.

use super::{ActionKinds, Actor, Intent, Setback};
use crate::{
    action::{
        Action, Failure, IntentHandle, OrderError, Slot, Slots, Target, Task, intent::TargetKind,
        task_intent::IntentData,
    },
    agent::{AgentId, ThrongRng},
};
use bevy_ecs::prelude::*;
use std::any::TypeId;
use throng_nav::Cell;

impl<'a> Actor<'a> {
    /// Its entity.
    #[inline]
    pub fn entity(&self) -> Entity {
        *self.entity
    }

    /// Its id.
    #[inline]
    pub fn id(&self) -> AgentId {
        self.agent.id
    }

    /// The tick that is running.
    #[inline]
    pub fn tick(&self) -> u32 {
        self.context.now
    }

    /// Its own random numbers.
    #[inline]
    pub fn rng(&mut self) -> &mut ThrongRng {
        &mut self.agent.rng
    }

    /// Its slots, with its last failure.
    #[inline]
    pub fn slots(&self) -> &Slots {
        self.slots
    }

    /// The actions, slots and brains of the app.
    #[inline]
    pub fn kinds(&self) -> &'a ActionKinds {
        self.context.kinds
    }

    /// Takes back the failures that it has had in a row, for a brain that finds no fault in them.
    pub fn forgive_failures(&mut self) {
        self.slots.failures_in_a_row = 0;
    }

    /// Whether an action has this slot.
    pub fn is_busy(&self, slot: Slot) -> bool {
        self.slots.busy & self.context.kinds.mask(slot) != 0
    }

    /// Whether nothing can start, since it is stunned or in no zone.
    #[inline]
    pub fn is_stunned(&self) -> bool {
        self.slots.held_until > self.tick()
    }

    /// Those of its [`intents`](Self::intents) that this brain has made.
    #[inline]
    pub fn own_intents(&self) -> impl Iterator<Item = (IntentHandle, Intent)> + use<'a> {
        let owner = self.author.owner;
        self.intents()
            .filter(move |(_, intent)| intent.owner == owner)
    }

    /// Whether its sleeping brain still waits for an intent. The last one's end wakes it.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        self.slots.awaited > 0
    }

    /// The worst that has happened to the intents of its sleeping brain since that last asked. Each
    /// setback wakes it.
    #[inline]
    pub fn take_setback(&mut self) -> Option<Setback> {
        self.slots.setback.take()
    }

    /// Queues an action or a [`Task`], which starts in this tick if it can have its slots. No
    /// `ActionEnded` is sent for it.
    #[inline]
    pub fn start(&mut self, task: impl Into<Task>) -> Result<IntentHandle, Failure> {
        let (task, kinds) = (task.into(), self.context.kinds);
        let slots = task.slots(kinds).map_err(|error| match error {
            OrderError::TooDeep => Failure::game("a task may nest 64 deep"),
            OrderError::UnknownCondition(_) => {
                Failure::game("the condition has not been added to the app")
            }
            _ => unknown_action(),
        })?;
        if task.replaces {
            self.cancel(|other| kinds.get(other.kind).slots & slots != 0);
        }
        self.request_task(&task, self.author)
    }

    /// Queues a copy of an action. Unlike [`start`](Self::start), it allocates nothing.
    #[inline]
    pub fn act<A: Action>(
        &mut self,
        action: &A,
        target: Option<Target>,
    ) -> Result<IntentHandle, Failure> {
        let intent = self.intent_of::<A>(target)?;
        self.request(intent, IntentData::Typed(action))
    }

    /// The same, but a sleeping brain waits for it only until it is [`ready`](Self::ready), as a
    /// reservation is once it has its place. It then runs until it is cancelled.
    pub fn hold<A: Action>(
        &mut self,
        action: &A,
        target: Option<Target>,
    ) -> Result<IntentHandle, Failure> {
        let intent = Intent {
            argument: 1,
            ..self.intent_of::<A>(target)?
        };
        self.request(intent, IntentData::Typed(action))
    }

    /// Cancels those of this brain's intents that `is_meant` picks, which is no setback.
    #[inline]
    pub fn cancel(&mut self, is_meant: impl Fn(&Intent) -> bool) {
        let (owner, setback) = (self.author.owner, self.slots.setback);
        self.end_where(Failure::Cancelled, |intent| {
            intent.owner == owner && is_meant(intent)
        });
        self.slots.setback = setback;
    }

    /// Aims one of its intents at a cell. An agent that stands turns to it, and a move bends to it
    /// and keeps its turn for a long route. A move to the nearest of several stays as it is.
    pub fn aim(&mut self, handle: IntentHandle, cell: Cell) {
        if let Some((_, intent)) = self.intents().find(|own| own.0 == handle)
            && !(intent.is_move() && intent.target_kind == TargetKind::None)
        {
            self.shift_aim(handle, &intent.aimed_at(Some(Target::Cell(cell))));
        }
    }

    /// Replaces one of the brain's moves by one to another target, with the same timeout.
    pub fn redirect(
        &mut self,
        handle: IntentHandle,
        target: Target,
    ) -> Result<IntentHandle, Failure> {
        let found = self
            .own_intents()
            .find(|own| own.0 == handle && own.1.is_move());
        let (_, old) = found.ok_or(Failure::Cancelled)?;
        let setback = self.slots.setback;
        self.end(handle, Err(Failure::Cancelled));
        self.slots.setback = setback;
        self.request(old.aimed_at(Some(target)), IntentData::None)
    }

    #[inline]
    fn intent_of<A: Action>(&self, target: Option<Target>) -> Result<Intent, Failure> {
        let kind = self.context.kinds.of_type(TypeId::of::<A>());
        let kind = kind.ok_or_else(unknown_action)?;
        Ok(Intent::new(kind, self.author.owner, self.author.priority).aimed_at(target))
    }
}

#[cold]
fn unknown_action() -> Failure {
    Failure::game("the action has not been added to the app")
}
