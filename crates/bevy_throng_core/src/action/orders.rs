//! The write facade. Each subsystem adds its own methods to it.

use super::{
    kinds::ActionKinds,
    pool::IntentPool,
    refusal::{LoggedRefusals, OrderError, OrderRefused, Refusals},
};
use crate::tick::{IntakeAgain, TickAppExt, TickClock, Turn};
use bevy_app::App;
use bevy_ecs::{
    prelude::*,
    system::{SystemIn, SystemParam},
};
use std::{
    any::{Any, TypeId},
    collections::VecDeque,
};

/// Changes the model. It is the only way to, besides spawning and despawning.
///
/// Orders take effect in the order given: from outside a tick at the start of the next one, and
/// from inside before the next of its `CleanUp`, `Think`, `Start` and `FirstStep` stages. What can be
/// checked at once is a `Result`; the rest is reported by [`OrderRefused`].
#[derive(SystemParam)]
pub struct Orders<'w> {
    queue: ResMut<'w, OrderQueue>,
    pub(crate) pool: Res<'w, IntentPool>,
    pub(crate) kinds: Res<'w, ActionKinds>,
    pub(crate) clock: Res<'w, TickClock>,
}

/// The orders of one system, with inputs of type `I`.
struct Backlog<I, S> {
    inputs: VecDeque<I>,
    /// With the buffer of its inputs. It is taken out while it runs, since it may give orders.
    runner: Option<(S, Vec<I>)>,
}

type CarryOut = fn(&mut World, backlog: usize, count: usize);

#[derive(Resource, Default)]
struct OrderQueue {
    backlogs: Vec<(TypeId, Box<dyn Any + Send + Sync>, CarryOut)>,
    /// Each stretch of orders for one system: its backlog, and how many they are.
    stretches: Vec<(u32, u32)>,
}

impl OrderQueue {
    /// The type of what `make` makes tells the systems apart.
    #[inline]
    fn push<I: Send + Sync + 'static, R: FnMut(&mut World, &mut Vec<I>) + Send + Sync + 'static>(
        &mut self,
        make: impl FnOnce() -> R,
        input: I,
    ) {
        let known = self
            .backlogs
            .iter()
            .position(|own| own.0 == TypeId::of::<R>());
        let backlog = known.unwrap_or_else(|| {
            let (inputs, runner) = (VecDeque::<I>::new(), Some((make(), Vec::new())));
            let backlog = Box::new(Backlog { inputs, runner });
            self.backlogs
                .push((TypeId::of::<R>(), backlog, carry_out_stretch::<I, R>));
            self.backlogs.len() - 1
        });
        if let Some(own) = self.backlogs[backlog].1.downcast_mut::<Backlog<I, R>>() {
            own.inputs.push_back(input);
        }
        match self.stretches.last_mut() {
            Some((last, count)) if *last as usize == backlog && *count < LONGEST_STRETCH => {
                *count += 1
            }
            _ => self.stretches.push((backlog as u32, 1)),
        }
    }
}

/// What a stretch needs for itself then stays in the cache, and its memory is used again.
const LONGEST_STRETCH: u32 = 1 << 14;

fn carry_out_stretch<I: 'static, R: FnMut(&mut World, &mut Vec<I>) + 'static>(
    world: &mut World,
    backlog: usize,
    count: usize,
) {
    fn own<I: 'static, R: 'static>(world: &mut World, at: usize) -> Option<&mut Backlog<I, R>> {
        world.resource_mut::<OrderQueue>().into_inner().backlogs[at]
            .1
            .downcast_mut()
    }
    let taken = own::<I, R>(world, backlog).and_then(|own| {
        let (run, mut inputs) = own.runner.take()?;
        inputs.extend(own.inputs.drain(..count));
        if own.inputs.is_empty() {
            own.inputs.shrink_to(LONGEST_STRETCH as usize);
        }
        Some((run, inputs))
    });
    if let Some((mut run, mut inputs)) = taken {
        run(world, &mut inputs);
        inputs.clear();
        if let Some(own) = own(world, backlog) {
            own.runner = Some((run, inputs));
        }
    }
}

/// A system that is set up when it first runs.
struct OrderSystem<S>(S, bool);

impl<S: System> OrderSystem<S> {
    fn new<M, F: IntoSystem<S::In, S::Out, M, System = S>>(system: F) -> Self {
        const {
            assert!(
                size_of::<F>() == 0,
                "the system of an order must capture nothing"
            )
        };
        Self(IntoSystem::into_system(system), false)
    }

    fn run(&mut self, world: &mut World, input: SystemIn<'_, S>) -> Option<S::Out> {
        if !std::mem::replace(&mut self.1, true) {
            self.0.initialize(world);
        }
        self.0.run(input, world).ok()
    }
}

impl Orders<'_> {
    /// Queues an order of your own among the others: a run of `system`, which must capture nothing.
    pub fn push<I: Send + Sync + 'static, M: 'static>(
        &mut self,
        system: impl IntoSystem<In<I>, (), M> + Send + Sync + 'static,
        input: I,
    ) {
        let make = || {
            let mut system = OrderSystem::new(system);
            move |world: &mut World, inputs: &mut Vec<I>| {
                inputs
                    .drain(..)
                    .for_each(|input| _ = system.run(world, input));
            }
        };
        self.queue.push(make, input);
    }

    /// The same for one that can fail. Its error is sent as [`OrderRefused`], about `entity`.
    pub fn push_fallible<I: Send + Sync + 'static, M: 'static>(
        &mut self,
        entity: Entity,
        system: impl IntoSystem<In<I>, Result<(), OrderError>, M> + Send + Sync + 'static,
        input: I,
    ) {
        let make = || {
            let mut system = OrderSystem::new(system);
            move |world: &mut World, inputs: &mut Vec<(Entity, I)>| {
                for (entity, input) in inputs.drain(..) {
                    if let Some(Err(error)) = system.run(world, input) {
                        let _ = world.run_system_cached_with(refuse, (entity, error));
                    }
                }
            }
        };
        self.queue.push(make, (entity, input));
    }

    /// The same for an order that a whole crowd may get. `system` runs once for all those of its own
    /// that were given in a row, and reports what fails to [`Refusals`].
    #[inline]
    pub fn push_bulk<I: Send + Sync + 'static, M: 'static>(
        &mut self,
        system: impl IntoSystem<InMut<'static, Vec<I>>, (), M> + Send + Sync + 'static,
        input: I,
    ) {
        let make = || {
            let mut system = OrderSystem::new(system);
            move |world: &mut World, inputs: &mut Vec<I>| _ = system.run(world, inputs)
        };
        self.queue.push(make, input);
    }

    /// The kinds of action that the app has.
    pub fn kinds(&self) -> &ActionKinds {
        &self.kinds
    }

    /// The clock of the model.
    pub fn clock(&self) -> &TickClock {
        &self.clock
    }
}

fn refuse(In((entity, error)): In<(Entity, OrderError)>, mut refusals: Refusals) {
    refusals.report(entity, Err(error));
}

fn has_orders(world: &World) -> bool {
    !world.resource::<OrderQueue>().stretches.is_empty()
}

fn carry_out(world: &mut World) {
    for (backlog, count) in std::mem::take(&mut world.resource_mut::<OrderQueue>().stretches) {
        let carry_out = world.resource::<OrderQueue>().backlogs[backlog as usize].2;
        carry_out(world, backlog as usize, count as usize);
    }
}

/// For the orders that the intake itself has given.
fn ask_again(queue: Res<OrderQueue>, mut again: ResMut<IntakeAgain>) {
    if !queue.stretches.is_empty() {
        again.request();
    }
}

pub(super) fn build(app: &mut App) {
    app.init_resource::<OrderQueue>()
        .init_resource::<LoggedRefusals>()
        .add_model_message::<OrderRefused>()
        .add_intake(Turn::ORDERS, has_orders, carry_out)
        .add_intake(Turn::NAMES, has_orders, ask_again);
}
