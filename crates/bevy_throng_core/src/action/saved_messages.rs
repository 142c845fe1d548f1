//! The messages about actions that a save carries over.

use super::{
    Action, ActionEnded, IntentHandle, Outcome, Started, Stopped, TargetRecord, kinds::ActionKinds,
};
use crate::state::{Capture, EntityRef, GameBytes, Incoming, LoadError, Revive, StoredMessage};

fn read<A: Action>(bytes: &[u8], incoming: &Incoming) -> Result<A, LoadError> {
    incoming
        .game_data(A::NAME, bytes)
        .read_as((A::NAME, A::VERSION), A::migrate)
}

impl StoredMessage for ActionEnded {
    type Record = (EntityRef, IntentHandle, String, Outcome);

    fn name() -> String {
        "action_ended".into()
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        let (agent, handle) = (capture.entity(self.agent), capture.handle(self.handle));
        (agent, handle, self.action.into(), self.outcome)
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Revive<Self>, LoadError> {
        let (agent, handle, name, outcome) = record;
        let kinds = incoming.world.resource::<ActionKinds>();
        let kind = kinds.find(&name).ok_or(LoadError::UnknownAction(name))?;
        let action = kinds.get(kind).name;
        Ok(Box::new(move |restore| Self {
            agent: restore.entity(agent),
            handle: restore.handle(handle),
            action,
            outcome,
        }))
    }
}

impl<A: Action> StoredMessage for Started<A> {
    const VERSION: u32 = A::VERSION;
    type Record = (EntityRef, IntentHandle, GameBytes, Option<TargetRecord>);

    fn name() -> String {
        format!("started/{}", A::NAME)
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        let (agent, handle) = (capture.entity(self.agent), capture.handle(self.handle));
        let target = self.target.map(|target| capture.target(target));
        (
            agent,
            handle,
            capture.game_data(A::NAME, &self.action, A::remap),
            target,
        )
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Revive<Self>, LoadError> {
        let (agent, handle, bytes, target) = record;
        let action = read::<A>(&bytes, incoming)?;
        Ok(Box::new(move |restore| Self {
            agent: restore.entity(agent),
            handle: restore.handle(handle),
            action: restore.remapped(action, A::remap),
            target: target.map(|target| restore.target(target)),
        }))
    }
}

impl<A: Action> StoredMessage for Stopped<A> {
    const VERSION: u32 = A::VERSION;
    type Record = (EntityRef, IntentHandle, GameBytes, Outcome, bool);

    fn name() -> String {
        format!("stopped/{}", A::NAME)
    }

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        let (agent, handle) = (capture.entity(self.agent), capture.handle(self.handle));
        let action = capture.game_data(A::NAME, &self.action, A::remap);
        (agent, handle, action, self.outcome, self.had_started)
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Revive<Self>, LoadError> {
        let (agent, handle, bytes, outcome, had_started) = record;
        let action = read::<A>(&bytes, incoming)?;
        Ok(Box::new(move |restore| Self {
            agent: restore.entity(agent),
            handle: restore.handle(handle),
            action: restore.remapped(action, A::remap),
            outcome,
            had_started,
        }))
    }
}
