//! One store for each component that is saved as a row of its own.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    brain::Turn,
    state::{
        Apply, Capture, Incoming, LoadError, Restore, Rows, Store, StoreAppExt, component_bytes,
    },
};
use serde::{Serialize, de::DeserializeOwned};
use std::marker::PhantomData;

/// Its record is stored by position, so any change to that needs a new version of the store.
pub(crate) trait Kept: Component + Sized {
    const NAME: &'static str;
    type Record: Serialize + DeserializeOwned + Send + 'static;

    fn capture(&self, capture: &mut Capture) -> Self::Record;
    fn restore(record: Self::Record, restore: &Restore) -> Self;

    /// See [`Store::forget`].
    fn forget(_: &mut World) {}
}

/// For a component that names no entity and no tick, and is its own record.
macro_rules! kept_as_it_is {
    ($component:ty, $name:literal $(, forgets $resource:ty)?) => {
        impl $crate::kept::Kept for $component {
            const NAME: &'static str = $name;
            type Record = Self;

            fn capture(&self, _: &mut bevy_throng_core::state::Capture) -> Self {
                self.clone()
            }

            fn restore(record: Self, _: &bevy_throng_core::state::Restore) -> Self {
                record
            }

            $(fn forget(world: &mut World) {
                *world.resource_mut() = <$resource>::default();
            })?
        }
    };
}
pub(crate) use kept_as_it_is;

pub(crate) fn keep<C: Kept>(app: &mut App) {
    app.watch_component::<C>().add_store::<KeptStore<C>>();
}

struct KeptStore<C>(PhantomData<C>);

impl<C: Kept> Store for KeptStore<C> {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = crate::sense::TURN;
    type Record = Rows<C::Record>;

    fn name() -> String {
        C::NAME.into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        capture.rows(|capture, _, own: &C| own.capture(capture))
    }

    fn forget(world: &mut World) {
        C::forget(world);
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            restore.attach(record, |restore, row| C::restore(row, restore))
        }))
    }

    fn bytes(world: &World) -> usize {
        component_bytes::<C>(world, |_| 0)
    }
}
