//! A mob's answer to an enemy who bars its way.

use super::{
    Mob, TargetChanged,
    component::{Mood, Quarry, Temper},
    species::Bestiary,
    think::fresh_leash,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{Position, movement::Standoffs};

/// A mob that is after somebody turns on whoever keeps it from them.
pub(super) fn turn_on_blockers(
    standoffs: Res<Standoffs>,
    mut mobs: Query<(&mut Mob, &mut Temper, &mut Quarry)>,
    (positions, bestiary): (Query<&Position>, Res<Bestiary>),
    mut changes: MessageWriter<TargetChanged>,
) {
    for (entity, blocker) in standoffs.iter() {
        if let Ok((mut mob, mut temper, mut quarry)) = mobs.get_mut(entity)
            && quarry.0.is_some_and(|target| target != blocker)
            && let Some(traits) = bestiary.get(mob.species)
            && let Ok([own, other]) = positions.get_many([entity, blocker])
            && let Some(distance) = own.distance(other)
        {
            (temper.memo.leash, temper.memo.last_cell) =
                (fresh_leash(&traits.species, distance), own.cell());
            (mob.mood, quarry.0) = (Mood::Busy, Some(blocker));
            changes.write(TargetChanged {
                mob: entity,
                target: Some(blocker),
            });
        }
    }
}
