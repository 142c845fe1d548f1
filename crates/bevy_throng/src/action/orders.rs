//! The write facade. Each subsystem adds its own methods to it.

use super::{kinds::ActionKinds, pool::IntentPool};
use crate::tick::{CoreAppExt, TickAppExt, TickClock, Turn};
use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemParam};
use std::{
    collections::HashSet,
    mem::{Discriminant, discriminant},
};
use throng_nav::{Cell, GridError};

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

/// Why an order was not accepted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// The entity is no agent.
    #[error("the entity is no agent")]
    NoSuchAgent,
    /// The entity is no zone, or its map has not loaded.
    #[error("the entity is no zone, or its map has not loaded")]
    NoSuchZone,
    /// The cell is off the map.
    #[error("cell {0} is off the map")]
    OffMap(Cell),
    /// The cell is closed to this agent.
    #[error("cell {0} is closed to this agent")]
    Closed(Cell),
    /// The grid has refused an edit.
    #[error(transparent)]
    Grid(GridError),
    /// The intent of this handle has ended.
    #[error("the intent of this handle has ended")]
    StaleHandle,
    /// The intent pool is full.
    #[error("the intent pool is full")]
    PoolFull,
    /// The action of this name has not been added to the app.
    #[error("the action `{0}` has not been added to the app")]
    UnknownAction(&'static str),
    /// The task nests more than 64 deep.
    #[error("a task may nest 64 deep")]
    TooDeep,
    /// The domain has no such fact, or it has another type or owner.
    #[error("{0}")]
    Fact(String),
    /// The entity is no solid agent.
    #[error("the entity is no solid agent")]
    NotSolid,
    /// An agent cannot be so many cells wide.
    #[error("an agent cannot be {0} cells wide: it must be 1 to 4")]
    NoSuchSide(u8),
    /// An order of a game's own, or of the job board, has this reason.
    #[error("{0}")]
    Game(String),
}

impl From<GridError> for OrderError {
    fn from(error: GridError) -> Self {
        match error {
            GridError::OffMap(cell) => Self::OffMap(cell),
            other => Self::Grid(other),
        }
    }
}

/// Sent for an order that could not be carried out when its turn came. The first of each kind is
/// also logged, unless it is that the agent is gone.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct OrderRefused {
    /// The agent or zone that the order was for.
    pub entity: Entity,
    /// Why.
    pub error: OrderError,
}

pub(super) const TURN: Turn = Turn(300);

#[derive(Resource, Default)]
struct OrderQueue(Vec<Box<dyn FnOnce(&mut World) + Send + Sync>>);

/// Only the first of each kind is a warning, since a player may repeat an order without end.
#[derive(Resource, Default)]
struct LoggedRefusals(HashSet<Discriminant<OrderError>>);

impl Orders<'_> {
    /// Queues an order of your own among the others: a run of `system`, which must capture nothing.
    pub fn push<I: Send + Sync + 'static, M>(
        &mut self,
        system: impl IntoSystem<In<I>, (), M> + Send + Sync + 'static,
        input: I,
    ) {
        self.queue.0.push(Box::new(move |world| {
            let _ = world.run_system_cached_with(system, input);
        }));
    }

    /// The same for one that can fail. Its error is sent as [`OrderRefused`], about `entity`.
    pub fn push_fallible<I: Send + Sync + 'static, M>(
        &mut self,
        entity: Entity,
        system: impl IntoSystem<In<I>, Result<(), OrderError>, M> + Send + Sync + 'static,
        input: I,
    ) {
        self.queue.0.push(Box::new(move |world| {
            if let Ok(Err(error)) = world.run_system_cached_with(system, input) {
                let is_race = matches!(error, OrderError::NoSuchAgent | OrderError::StaleHandle);
                let mut logged = world.get_resource_or_init::<LoggedRefusals>();
                match !is_race && logged.0.insert(discriminant(&error)) {
                    true => tracing::warn!("an order for {entity} was refused: {error}"),
                    false => tracing::debug!("an order for {entity} was refused: {error}"),
                }
                world.write_message(OrderRefused { entity, error });
            }
        }));
    }
}

fn carry_out(world: &mut World) {
    for order in std::mem::take(&mut world.resource_mut::<OrderQueue>().0) {
        order(world);
    }
}

pub(super) fn build(app: &mut App) {
    app.init_resource::<OrderQueue>()
        .add_own_message::<OrderRefused>()
        .add_intake(
            TURN,
            |world| !world.resource::<OrderQueue>().0.is_empty(),
            carry_out,
        );
}
