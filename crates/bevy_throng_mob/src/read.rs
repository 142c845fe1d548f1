//! Reading mobs.

use super::{
    Mob, Servant, Species,
    component::{MobState, MobTarget},
    species::SpeciesTable,
    wakefulness::Wakefulness,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::Position;

/// What a mob is after.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MobInfo<'a> {
    /// Its species, with its ranges and modes.
    pub species: &'a Species,
    /// Whom it chases or attacks.
    pub target: Option<Entity>,
    /// How far the target can get away before it is dropped.
    pub leash: u16,
    /// The item that it is going for.
    pub item: Option<Entity>,
    /// Whether it thinks hard, and not lazily.
    pub thinks_hard: bool,
}

/// Reads mobs. It can share a system with [`Orders`](bevy_throng_core::Orders).
#[derive(SystemParam)]
pub struct Mobs<'w, 's> {
    mobs: Query<
        'w,
        's,
        (
            &'static Mob,
            &'static MobState,
            &'static MobTarget,
            &'static Position,
            Option<&'static Servant>,
        ),
    >,
    species_table: Res<'w, SpeciesTable>,
    wakefulness: Res<'w, Wakefulness>,
}

impl Mobs<'_, '_> {
    /// A mob whose species has been added.
    pub fn get(&self, mob: Entity) -> Option<MobInfo<'_>> {
        let (mob, state, mob_target, position, servant) = self.mobs.get(mob).ok()?;
        Some(MobInfo {
            species: &self.species_table.get(mob.species)?.species,
            target: mob_target.0,
            leash: state.memo.leash,
            item: state.item,
            thinks_hard: matches!(servant, Some(Servant::Summon(_)))
                || self.wakefulness.is_awake(position.spot()),
        })
    }
}
