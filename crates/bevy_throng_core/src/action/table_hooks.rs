//! How code that does not know an action's type reaches its table.

use super::{
    Action, IntentHandle,
    codec::Codec,
    table::{ActionTable, Delivery, Queued, Verdict, take_out},
    task::Payload,
};
use crate::tick::parallel::lock;
use bevy_ecs::prelude::*;
use std::{
    any::{Any, TypeId},
    time::Duration,
};

/// What the untyped code can ask of an [`ActionTable`].
#[derive(Clone, Copy)]
pub(crate) struct TableHooks {
    pub(super) type_id: TypeId,
    pub(super) new_batch: fn() -> Box<dyn Any + Send + Sync>,
    /// Adds a copy of an action to a batch.
    pub(super) pack: fn(&mut dyn Any, IntentHandle, &dyn Any),
    pub(super) duration: fn(&dyn Any) -> Option<Duration>,
    pub(super) unpack: fn(&mut World, &mut dyn Any),
    pub(super) take_out: fn(&mut World) -> Box<dyn Delivery>,
    pub(super) take_verdicts: fn(&World, &mut Vec<Verdict>),
    /// Reads the data as a text file gives it.
    pub(crate) parse: fn(&str) -> Result<Payload, String>,
    pub(super) codec: Codec,
}

impl TableHooks {
    pub(super) fn of<A: Action>() -> Self {
        Self {
            type_id: TypeId::of::<A>(),
            new_batch: || Box::new(Queued::<A>::new()),
            pack: |batch, handle, action| {
                if let Some((batch, action)) = batch
                    .downcast_mut::<Queued<A>>()
                    .zip(action.downcast_ref::<A>())
                {
                    batch.push((handle, action.clone()));
                }
            },
            duration: |action| action.downcast_ref::<A>()?.duration(),
            unpack: |world, batch| {
                if let Some(batch) = batch.downcast_mut() {
                    ActionTable::<A>::add(world, batch, Vec::new());
                }
            },
            take_out: take_out::<A>,
            take_verdicts: |world, all| {
                all.append(&mut lock(&world.resource::<ActionTable<A>>().verdicts));
            },
            parse: |text| match throng_text::ron_text::options().from_str::<A>(text) {
                Ok(action) => Ok(std::sync::Arc::new(action)),
                Err(error) => Err(error.code.to_string()),
            },
            codec: Codec::of::<A>(),
        }
    }
}
