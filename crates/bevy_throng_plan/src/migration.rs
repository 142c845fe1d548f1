//! Facts that have been renamed, or have changed their type or meaning, since a save.

use super::{
    Fact, FactValue,
    fact::{FactName, FactValueType},
    store::FactVersions,
    stored_fact::StoredFact,
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng_core::state::LoadError;
use std::{cell::Cell, collections::BTreeMap, sync::Arc};

/// The facts of one mind or one zone, as they were saved. A zone's are all numbers.
pub struct OldFacts<'a> {
    version: u32,
    facts: &'a [StoredFact],
    /// Of the first fact that was read, so that a need keeps what it has risen since.
    since: Cell<Option<u32>>,
}

impl OldFacts<'_> {
    /// The version that the migrated fact was saved with; 1 if the game had named none.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Any saved fact, by the name and the type that it had.
    pub fn get<T: FactValueType>(&self, fact: Fact<T>) -> Option<T> {
        let stored = self
            .facts
            .iter()
            .find(|stored| stored.name.name() == fact.name)?;
        self.since.set(self.since.get().or(Some(stored.since)));
        T::unwrap(stored.value)
    }
}

/// Adds migrations of facts to an app. Facts are saved by name, so adding, removing and reordering
/// them needs none.
pub trait FactAppExt {
    /// Gives a fact a version above 1. For each mind and zone in a save of an earlier one, `migrate`
    /// gives the fact's value, or `None` to leave it as it is.
    ///
    /// ```
    /// # use bevy_throng::{plan::FactAppExt, prelude::*};
    /// # let mut app = bevy_app::App::new();
    /// const HUNGER: Fact<i32> = Fact::new("hunger");
    /// app.migrate_fact(HUNGER, 2, |old| Some(100 - old.get(Fact::<i32>::new("fullness"))?));
    /// ```
    fn migrate_fact<T: FactValueType>(
        &mut self,
        fact: Fact<T>,
        version: u32,
        migrate: fn(&OldFacts) -> Option<T>,
    ) -> &mut Self;
}

impl FactAppExt for App {
    fn migrate_fact<T: FactValueType>(
        &mut self,
        fact: Fact<T>,
        version: u32,
        migrate: fn(&OldFacts) -> Option<T>,
    ) -> &mut Self {
        let (world, name) = (self.world_mut(), fact.name);
        world
            .get_resource_or_init::<FactVersions>()
            .0
            .insert(name.into(), version);
        let migrate = Arc::new(move |old: &OldFacts| migrate(old).map(T::wrap));
        world
            .get_resource_or_init::<Migrators>()
            .0
            .insert(name, migrate);
        self
    }
}

type Migrator = Arc<dyn Fn(&OldFacts) -> Option<FactValue> + Send + Sync>;

#[derive(Resource, Default)]
struct Migrators(BTreeMap<&'static str, Migrator>);

/// The migrations that one save needs, each with the version that it found.
pub(super) struct Migrations(Vec<(FactName, u32, Migrator)>);

impl Migrations {
    pub(super) fn new(world: &World, saved: &BTreeMap<String, u32>) -> Result<Self, LoadError> {
        let versions = world.get_resource::<FactVersions>();
        let newest = |name: &str| versions.and_then(|all| all.0.get(name)).copied();
        for (name, &found) in saved {
            if let Some(newest) = newest(name).filter(|&newest| found > newest) {
                let name = name.clone();
                return Err(LoadError::Newer {
                    name,
                    found,
                    newest,
                });
            }
        }
        let all = world
            .get_resource::<Migrators>()
            .into_iter()
            .flat_map(|all| &all.0);
        let needed = all.filter_map(|(&name, migrate)| {
            let found = saved.get(name).copied().unwrap_or(1);
            (found < newest(name)?).then(|| (FactName::new(name), found, migrate.clone()))
        });
        Ok(Self(needed.collect()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The facts to store in place of the saved ones.
    pub(super) fn of(&self, facts: &[StoredFact]) -> Vec<StoredFact> {
        let migrated = self.0.iter().filter_map(|&(name, version, ref migrate)| {
            let old = OldFacts {
                version,
                facts,
                since: Cell::new(None),
            };
            let (value, since) = (migrate(&old)?, old.since.get().unwrap_or(0));
            Some(StoredFact { name, value, since })
        });
        migrated.collect()
    }
}
