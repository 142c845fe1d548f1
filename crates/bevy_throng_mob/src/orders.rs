//! The orders for mobs.

use super::{SpawnList, SpeciesList, life, spawns, species};
use bevy_ecs::prelude::*;
use bevy_throng_core::{Orders, nav::formats::FileError};

/// The orders for mobs.
pub trait MobOrders {
    /// Tells a mob that it has been hit, so that it may turn on the attacker in its next think.
    fn hit(&mut self, victim: Entity, attacker: Entity);

    /// Checks species and adds them, in place of any of the same names. Living mobs change too.
    fn set_species(&mut self, list: &SpeciesList) -> Result<(), FileError>;

    /// Gives a zone its spawn areas. Any that it had are removed, and their mobs despawned.
    fn set_spawns(&mut self, zone: Entity, list: SpawnList);
}

impl MobOrders for Orders<'_> {
    fn hit(&mut self, victim: Entity, attacker: Entity) {
        self.push(life::hit, (victim, attacker));
    }

    fn set_species(&mut self, list: &SpeciesList) -> Result<(), FileError> {
        self.push(species::install, list.compile(self.clock())?);
        Ok(())
    }

    fn set_spawns(&mut self, zone: Entity, list: SpawnList) {
        self.push(spawns::install, (zone, list));
    }
}
