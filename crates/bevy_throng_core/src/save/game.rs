//! A game's own components and resources.

use super::coverage::{Rebuilt, near_end};
use crate::{
    state::{
        Apply, Capture, GameBytes, Incoming, LoadError, OldData, Remap, Rows, Store, StoreAppExt,
        StoreCopy,
    },
    tick::Turn,
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::marker::PhantomData;

/// A component or resource that goes into saves. Register it with [`SaveAppExt`].
///
/// Its fields and variants are matched by name, and the entities, handles and ids in it mean the
/// same after a load. Saving a value that uses `flatten`, `untagged`, `tag` or
/// `skip_serializing_if` is an error.
pub trait Saved: Component + Clone + Serialize + DeserializeOwned {
    /// The stable name in saves.
    const NAME: &'static str;
    /// Raise it when a saved field or variant is gone or has another meaning, and read the earlier
    /// ones in [`migrate`](Self::migrate).
    const VERSION: u32 = 1;
    /// Whether the state hash covers it. Turn it off for what frames or the camera change.
    const IS_HASHED: bool = true;

    /// Reads it from a save of an earlier version. By default that save is refused.
    fn migrate(old: OldData) -> Result<Self, String> {
        old.refuse()
    }

    /// Shows each tick in the data to `remap`. Entities, handles and ids are found without it. By
    /// default it shows the fields that are marked `#[entities]`.
    fn remap(&mut self, remap: &mut Remap) {
        Self::map_entities(self, remap);
    }
}

/// Adds a game's own data to saves, before or after the plugin is added.
pub trait SaveAppExt {
    /// Saves this component on agents, and on entities that have a
    /// [`ModelId`](crate::state::ModelId).
    fn save_component<C: Saved>(&mut self) -> &mut Self;

    /// Saves this resource with the whole world. Loading removes it if it did not exist then, and
    /// leaves it alone if the game did not save it then.
    fn save_resource<R: Saved + Resource>(&mut self) -> &mut Self;

    /// Says that the game makes this component, or each of a tuple, again after a load, so that a
    /// save may leave it out. The same then holds for what it requires on that entity, and for any child that has
    /// it, with that child's descendants. `Children` stands for all children without a `ModelId`.
    fn declare_rebuilt<B: Bundle>(&mut self) -> &mut Self;

    /// The same for every component of a crate, such as that of a physics plugin.
    fn declare_crate_rebuilt(&mut self, name: &str) -> &mut Self;
}

impl SaveAppExt for App {
    fn save_component<C: Saved>(&mut self) -> &mut Self {
        self.watch_component::<C>().add_store::<ComponentStore<C>>()
    }

    fn save_resource<R: Saved + Resource>(&mut self) -> &mut Self {
        self.watch_resource::<R>().add_store::<ResourceStore<R>>()
    }

    fn declare_rebuilt<B: Bundle>(&mut self) -> &mut Self {
        let bundle = self.world_mut().register_bundle::<B>();
        let components = bundle.explicit_components().to_vec();
        let mut rebuilt = self.world_mut().get_resource_or_init::<Rebuilt>();
        rebuilt.components.extend(components);
        self
    }

    fn declare_crate_rebuilt(&mut self, name: &str) -> &mut Self {
        let mut rebuilt = self.world_mut().get_resource_or_init::<Rebuilt>();
        rebuilt.crates.push(name.replace('-', "_"));
        self
    }
}

fn read<T: Saved>(bytes: &[u8], incoming: &Incoming) -> Result<T, LoadError> {
    incoming
        .game_data(T::NAME, bytes)
        .read_as((T::NAME, T::VERSION), T::migrate)
}

/// Inserting the far end of a relationship would undo the near one.
fn is_far_end<C: Component>(world: &World) -> bool {
    world
        .component_id::<C>()
        .is_some_and(|id| near_end(world, id).is_some())
}

struct ComponentStore<C>(PhantomData<C>);

impl<C: Saved> Store for ComponentStore<C> {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const VERSION: u32 = C::VERSION;
    const IS_HASHED: bool = C::IS_HASHED;
    const TURN: Turn = Turn::LAST;
    type Record = Rows<GameBytes>;

    fn name() -> String {
        format!("component/{}", C::NAME)
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        if is_far_end::<C>(capture.world) {
            return Vec::new();
        }
        capture.rows(|capture, _, value: &C| capture.game_data(C::NAME, value, C::remap))
    }

    /// The version is that of the values, which are migrated one by one.
    fn migrate(old: OldData) -> Result<Self::Record, String> {
        old.read()
    }

    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        let rows = if is_far_end::<C>(capture.world) {
            Vec::new()
        } else {
            capture.rows(|_, _, value: &C| value.clone())
        };
        Some(StoreCopy::new(size_of_val(&rows[..]), move |restore| {
            let rows = rows.iter().map(|(at, value)| (*at, value));
            restore.attach(rows, |restore, value| {
                restore.with_successors(value, C::remap)
            });
        }))
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        let rows = record
            .into_iter()
            .map(|(at, bytes)| Ok((at, read(&bytes, incoming)?)));
        let rows = rows.collect::<Result<Rows<C>, _>>()?;
        Ok(Box::new(|restore| {
            restore.attach(rows, |restore, value| restore.remapped(value, C::remap));
        }))
    }
}

struct ResourceStore<R>(PhantomData<R>);

#[derive(Default, Serialize, serde::Deserialize)]
enum ResourceRecord {
    #[default]
    NotSaved,
    Absent,
    Present(GameBytes),
}

impl<R: Saved + Resource> Store for ResourceStore<R> {
    const IS_STORED_BY_POSITION: bool = true;
    const VERSION: u32 = R::VERSION;
    const IS_HASHED: bool = R::IS_HASHED;
    const TURN: Turn = Turn::LAST;
    type Record = ResourceRecord;

    fn name() -> String {
        format!("resource/{}", R::NAME)
    }

    fn capture(capture: &mut Capture) -> ResourceRecord {
        match capture.world.get_resource::<R>() {
            _ if !capture.is_whole() => ResourceRecord::NotSaved,
            None => ResourceRecord::Absent,
            Some(value) => ResourceRecord::Present(capture.game_data(R::NAME, value, R::remap)),
        }
    }

    /// The version is that of the values, which are migrated one by one.
    fn migrate(old: OldData) -> Result<Self::Record, String> {
        old.read()
    }

    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        let value = capture.world.get_resource::<R>().cloned();
        Some(StoreCopy::new(
            size_of::<R>(),
            move |restore| match &value {
                Some(value) => {
                    let value = restore.with_successors(value, R::remap);
                    restore.finally(|restore| restore.world.insert_resource(value));
                }
                None => drop(restore.world.remove_resource::<R>()),
            },
        ))
    }

    fn prepare(record: ResourceRecord, incoming: &Incoming) -> Result<Apply, LoadError> {
        Ok(match record {
            ResourceRecord::Absent if incoming.is_whole() => {
                Box::new(|restore| drop(restore.world.remove_resource::<R>()))
            }
            ResourceRecord::Present(bytes) if incoming.is_whole() => {
                let value: R = read(&bytes, incoming)?;
                Box::new(|restore| {
                    let value = restore.remapped(value, R::remap);
                    restore.finally(|restore| restore.world.insert_resource(value));
                })
            }
            _ => Box::new(|_| {}),
        })
    }
}
