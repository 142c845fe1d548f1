//! A game's own actions.

use super::{
    Clip, Failure, IntentHandle, Outcome, Slot, Target,
    kinds::{ActionKinds, Kind},
    store::{Entry, Store, StoreHooks, Verdict, Verdicts},
};
use crate::{
    TickClock,
    state::{OldData, Remap},
    tick::{TickAppExt, elapsed},
};
use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemParam};
use serde::{Serialize, de::DeserializeOwned};

/// Something that an agent can do: a type with data, and the slots that it needs.
///
/// Add it with [`add_action`](ActionAppExt::add_action), and run it with ordinary systems in
/// [`ThrongSystems::Act`](crate::ThrongSystems::Act) that take [`Running`], and readers of
/// [`Started`] and [`Stopped`]. It is serialisable so that domain files can name it and so that
/// saves and the state hash cover it.
pub trait Action: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The stable name in domain files, saves and the inspector.
    const NAME: &'static str;
    /// It starts when it can have all of these.
    const SLOTS: &'static [Slot];
    /// The name of the [`Clip`] that a standing agent plays meanwhile.
    const CLIP: Option<&'static str> = None;
    /// Raise it when the fields change, and read the earlier ones in [`migrate`](Self::migrate).
    const VERSION: u32 = 1;

    /// Reads the action from a save of an earlier version. By default that save is refused.
    fn migrate(old: OldData) -> Result<Self, String> {
        old.refuse()
    }

    /// Shows each entity, handle, agent id and tick in the data to `remap`.
    fn remap(&mut self, remap: &mut Remap) {
        let _ = remap;
    }
}

/// Sent when an action of this type gets its slots.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Started<A: Action> {
    /// Who does it.
    pub agent: Entity,
    /// Its handle.
    pub handle: IntentHandle,
    /// Its data at the start.
    pub action: A,
    /// What it is aimed at.
    pub target: Option<Target>,
}

/// Sent exactly once for every intent of this type, however it ends.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Stopped<A: Action> {
    /// Who did it. The entity may be gone.
    pub agent: Entity,
    /// Its handle, which is now stale.
    pub handle: IntentHandle,
    /// Its data at the end.
    pub action: A,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether it got as far as [`Started`].
    pub had_started: bool,
}

/// The running actions of one type.
#[derive(SystemParam)]
pub struct Running<'w, A: Action> {
    store: ResMut<'w, Store<A>>,
    clock: Res<'w, TickClock>,
}

impl<A: Action> Running<'_, A> {
    /// Every one that has not been ended, in an order that is the same in every run.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = RunningAction<'_, A>> {
        let Store {
            running, verdicts, ..
        } = &mut *self.store;
        let (now, verdicts) = (self.clock.tick(), &*verdicts);
        let live = running.iter_mut().filter(|entry| !entry.is_decided);
        live.map(move |entry| RunningAction {
            entry,
            verdicts,
            now,
        })
    }

    /// The one with this handle, for actions that wait for an event and need no work each tick.
    pub fn get_mut(&mut self, handle: IntentHandle) -> Option<RunningAction<'_, A>> {
        let store = &mut *self.store;
        let entry = &mut store.running[*store.positions.get(&handle)?];
        (!entry.is_decided).then_some(RunningAction {
            entry,
            verdicts: &store.verdicts,
            now: self.clock.tick(),
        })
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.store.running.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.store.running.is_empty()
    }
}

/// One running action. It dereferences to the action's data.
pub struct RunningAction<'a, A> {
    entry: &'a mut Entry<A>,
    verdicts: &'a Verdicts,
    now: u32,
}

impl<A> RunningAction<'_, A> {
    /// Who does it. Despawning is noticed between stages, so the entity may just have gone.
    pub fn agent(&self) -> Entity {
        self.entry.agent
    }

    /// Its handle.
    pub fn handle(&self) -> IntentHandle {
        self.entry.handle
    }

    /// What it is aimed at.
    pub fn target(&self) -> Option<Target> {
        self.entry.target
    }

    /// Ticks since it started: 1 the first time that [`Act`](crate::ThrongSystems::Act) sees it.
    pub fn ticks(&self) -> u32 {
        elapsed(self.entry.started, self.now)
    }

    /// Ends it with success.
    pub fn succeed(self) {
        self.finish(Ok(()));
    }

    /// Ends it with a reason.
    pub fn fail(self, failure: Failure) {
        self.finish(Err(failure));
    }

    /// Aims it at what it has found. A plan that holds the action now goes on beside it, and its
    /// later steps can name that target.
    pub fn ready(&mut self, target: Option<Target>) {
        self.entry.target = target;
        self.decide(Verdict::Ready(target));
    }

    fn finish(self, outcome: Outcome) {
        self.entry.is_decided = true;
        self.decide(Verdict::End(outcome));
    }

    fn decide(&self, verdict: Verdict) {
        crate::tick::parallel::lock(self.verdicts).push((self.entry.handle, verdict));
    }
}

impl<A> std::ops::Deref for RunningAction<'_, A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.entry.action
    }
}

impl<A> std::ops::DerefMut for RunningAction<'_, A> {
    fn deref_mut(&mut self) -> &mut A {
        &mut self.entry.action
    }
}

/// Adds [`Action`]s to an app.
pub trait ActionAppExt {
    /// Registers an action type, before or after the plugin is added. A second action of the same
    /// name, or a 65th slot, is logged as an error, and ordering that action then fails.
    fn add_action<A: Action>(&mut self) -> &mut Self;
}

impl ActionAppExt for App {
    fn add_action<A: Action>(&mut self) -> &mut Self {
        if self.world().contains_resource::<Store<A>>() {
            return self;
        }
        #[cfg(feature = "save")]
        super::carried::add::<A>(self);
        self.add_own_action::<A>()
    }
}

pub(crate) trait OwnActionAppExt {
    /// Adds an action of the plugin's, which leaves none of its messages unread between ticks.
    fn add_own_action<A: Action>(&mut self) -> &mut Self;
}

impl OwnActionAppExt for App {
    fn add_own_action<A: Action>(&mut self) -> &mut Self {
        let kind = Kind {
            name: A::NAME,
            slots: 0,
            clip: A::CLIP.map(Clip::new),
            store: Some(StoreHooks::of::<A>()),
        };
        let mut kinds = self.world_mut().get_resource_or_init::<ActionKinds>();
        if let Err(cause) = kinds.add(kind, A::SLOTS) {
            tracing::error!("the action `{}` cannot be added: {cause}", A::NAME);
        }
        self.insert_resource(Store::<A>::new())
            .add_tick_message::<Started<A>>()
            .add_tick_message::<Stopped<A>>()
    }
}
