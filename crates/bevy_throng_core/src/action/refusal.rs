//! Orders that are not carried out.

use bevy_ecs::{prelude::*, system::SystemParam};
use std::{
    collections::HashSet,
    mem::{Discriminant, discriminant},
};
use throng_nav::{Cell, GridError};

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
    /// The entity is no solid agent.
    #[error("the entity is no solid agent")]
    NotSolid,
    /// An agent cannot be so many cells wide.
    #[error("an agent cannot be {0} cells wide: it must be 1 to 4")]
    NoSuchSide(u8),
    /// An order of a brain or of a game has this reason.
    #[error("{0}")]
    Game(String),
    /// The condition of this name has not been added to the app.
    #[error("the condition `{0}` has not been added to the app")]
    UnknownCondition(&'static str),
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

/// Only the first of each kind is a warning, since a player may repeat an order without end.
#[derive(Resource, Default)]
pub(super) struct LoggedRefusals(HashSet<Discriminant<OrderError>>);

/// Reports the orders that the system of [`Orders::push_bulk`](super::Orders::push_bulk) cannot carry out.
#[derive(SystemParam)]
pub struct Refusals<'w> {
    messages: MessageWriter<'w, OrderRefused>,
    logged: ResMut<'w, LoggedRefusals>,
}

impl Refusals<'_> {
    /// Sends an [`OrderRefused`] about an entity, if the result is an error.
    #[inline]
    pub fn report(&mut self, entity: Entity, result: Result<(), OrderError>) {
        let Err(error) = result else { return };
        let is_race = matches!(error, OrderError::NoSuchAgent | OrderError::StaleHandle);
        match !is_race && self.logged.0.insert(discriminant(&error)) {
            true => tracing::warn!("an order for {entity} was refused: {error}"),
            false => tracing::debug!("an order for {entity} was refused: {error}"),
        }
        self.messages.write(OrderRefused { entity, error });
    }
}
