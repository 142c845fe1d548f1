//! A mob's answer to an enemy who bars its way.

use super::{
    Mob, TargetChanged,
    component::{MobState, MobTarget, Mood},
    species::SpeciesTable,
    think::fresh_leash,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{Position, movement::Standoffs};

/// A mob that is after somebody turns on whoever keeps it from them.
pub(super) fn turn_on_blockers(
    standoffs: Res<Standoffs>,
    mut mobs: Query<(&mut Mob, &mut MobState, &mut MobTarget)>,
    (positions, species_table): (Query<&Position>, Res<SpeciesTable>),
    mut changes: MessageWriter<TargetChanged>,
) {
    for (entity, blocker) in standoffs.iter() {
        if let Ok((mut mob, mut state, mut mob_target)) = mobs.get_mut(entity)
            && mob_target.0.is_some_and(|target| target != blocker)
            && let Some(traits) = species_table.get(mob.species)
            && let Ok([own, other]) = positions.get_many([entity, blocker])
            && let Some(distance) = own.distance(other)
        {
            (state.memo.leash, state.memo.last_cell) =
                (fresh_leash(&traits.species, distance), own.cell());
            (mob.mood, mob_target.0) = (Mood::Busy, Some(blocker));
            changes.write(TargetChanged {
                mob: entity,
                target: Some(blocker),
            });
        }
    }
}
