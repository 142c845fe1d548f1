//! What makes a component a brain.

use super::{Prefetch, thinker::Workspaces};
use crate::{
    action::{
        Disowned, Slots,
        alarm::Alarm,
        kinds::ActionKinds,
        owner::{Author, OwnerId},
        slots::SlotFlags,
    },
    state::{Apply, Capture, Incoming, LoadError, Loading, Store, StoreAppExt, ensure},
};
use bevy_app::App;
use bevy_ecs::{
    archetype::Archetype,
    component::{ComponentId, Mutable},
    entity_disabling::Disabled,
    prelude::*,
};
use std::marker::PhantomData;

/// Something that decides for agents, and owns the intents that it makes: a component on each agent
/// that it drives, or a resource that drives any. Removing or replacing the component cancels them.
pub trait Brain: Component<Mutability = Mutable> {
    /// The stable name in saves and in the inspector.
    const NAME: &'static str;
    /// The priority of its tasks, unless they name one. A game's orders have 0.
    const PRIORITY: i8 = -10;
    /// Whether it sleeps until its intents have ended, and thinks with
    /// [`think_due`](super::Thinkers::think_due). An agent has one alarm, and so at most one brain
    /// that sleeps; a `Mind` is one. Any number of others can [pick](super::Thinkers::think_picked)
    /// whom to think for.
    const SLEEPS: bool = true;
    /// Whether it is also woken when an order of the game comes or goes, unless it sleeps with no
    /// alarm and no intent to wait for.
    const HEEDS_ORDERS: bool = false;
    /// Whether it goes on thinking for an agent that is [`Dead`](crate::life::Dead).
    const THINKS_WHEN_DEAD: bool = false;
    /// What a think hands on to [`Decisions`](super::Decisions), or `()`.
    type Decision: Send + Sync;
    /// What each thread keeps between thinks, such as buffers and counts, or `()`. No result may
    /// depend on what an earlier think has left in it.
    type Scratch: Default + Send + Sync;

    /// A chance to ask for what the component points to, a few thinks before its own.
    #[inline]
    fn prefetch(&self, prefetch: Prefetch) {
        let _ = prefetch;
    }
}

/// Adds [`Brain`]s to an app.
pub trait BrainAppExt {
    /// Registers a brain, before or after the plugin is added. A second of the same name, or a 63rd,
    /// is logged as an error, and its intents then count as the game's orders.
    fn add_brain<B: Brain>(&mut self) -> &mut Self;
}

impl BrainAppExt for App {
    fn add_brain<B: Brain>(&mut self) -> &mut Self {
        let world = self.world_mut();
        if world.contains_resource::<Authorship<B>>() {
            return self;
        }
        let owner = world
            .get_resource_or_init::<ActionKinds>()
            .owners
            .add(B::NAME, B::SLEEPS);
        let logged =
            |cause: &&str| tracing::error!("the brain `{}` cannot be added: {cause}", B::NAME);
        let owner = owner.inspect_err(logged).unwrap_or(OwnerId::ORDER);
        let author = Author {
            owner,
            priority: B::PRIORITY,
        };
        if B::SLEEPS {
            let sleeper = (world.register_component::<B>(), B::NAME);
            world.get_resource_or_init::<Sleepers>().0.push(sleeper);
            self.add_observer(wake::<B>).add_store::<Sleepers>();
        }
        if B::SLEEPS && B::HEEDS_ORDERS {
            self.add_observer(heed::<Insert, (B, Slots), B, true>)
                .add_observer(heed::<Remove, B, B, false>);
        }
        self.insert_resource(Authorship::<B>(author, PhantomData))
            .insert_resource(Workspaces::<B>(None))
            .init_resource::<Disowned>()
            .add_observer(disown::<B>)
    }
}

#[derive(Resource)]
pub(super) struct Authorship<B: Brain>(pub(super) Author, PhantomData<B>);

fn wake<B: Brain>(
    inserted: On<Insert, B>,
    mut agents: Query<(&mut Alarm, &Archetype), Allow<Disabled>>,
    sleepers: Res<Sleepers>,
    mut has_complained: Local<bool>,
) {
    let Ok((mut alarm, archetype)) = agents.get_mut(inserted.entity) else {
        return;
    };
    alarm.ring();
    let is_rival = |&&(id, name): &&(_, &str)| name != B::NAME && archetype.contains(id);
    if let Some((_, rival)) = sleepers.0.iter().find(is_rival)
        && !std::mem::replace(&mut *has_complained, true)
    {
        tracing::error!(
            "entity {} has the sleeping brains `{rival}` and `{}`, and only one alarm. Set `SLEEPS` \
             to false on one of them",
            inserted.entity,
            B::NAME
        );
    }
}

fn heed<E: EntityEvent, Of: Bundle, B: Brain, const ON: bool>(
    change: On<E, Of>,
    mut agents: Query<&mut Slots, (With<B>, Allow<Disabled>)>,
) {
    if let Ok(mut slots) = agents.get_mut(change.event_target()) {
        slots.flags.set(SlotFlags::HEEDS_ORDERS, ON);
    }
}

fn disown<B: Brain>(
    discarded: On<Discard, B>,
    agents: Query<&Slots, Allow<Disabled>>,
    authorship: Res<Authorship<B>>,
    mut disowned: ResMut<Disowned>,
    loading: Option<Res<Loading>>,
) {
    // The brain that is put back owns the intents that are.
    if loading.is_none()
        && agents
            .get(discarded.entity)
            .is_ok_and(|slots| !slots.is_idle())
    {
        disowned.0.push((discarded.entity, authorship.0.owner));
    }
}

/// The brains that sleep. As a store it has only an invariant.
#[derive(Resource, Default)]
struct Sleepers(Vec<(ComponentId, &'static str)>);

impl Store for Sleepers {
    const IS_STORED_BY_POSITION: bool = true;
    type Record = ();

    fn name() -> String {
        "brains".into()
    }

    fn capture(_: &mut Capture) {}

    fn prepare((): (), _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(|_| {}))
    }

    fn check(world: &mut World) -> Result<(), String> {
        for archetype in world.archetypes().iter().filter(|one| !one.is_empty()) {
            let sleepers = world.resource::<Self>().0.iter();
            let own = sleepers.filter(|sleeper| archetype.contains(sleeper.0));
            let names: Vec<_> = own.map(|sleeper| sleeper.1).collect();
            ensure!(
                names.len() < 2,
                "an agent has one alarm, and one has the sleeping brains {names:?}"
            );
        }
        Ok(())
    }
}
