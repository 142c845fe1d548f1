//! Homes, spawn areas and loot stay on their floors when a bake gives those other cells.

use super::{Loot, component::MobState, spawns::Spawns};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::zone::CellsMoved;

pub(super) fn follow(
    moved: On<CellsMoved>,
    mut mobs: Query<&mut MobState, Allow<Disabled>>,
    loot: Query<(Entity, &Loot), Allow<Disabled>>,
    mut spawns: ResMut<Spawns>,
    mut commands: Commands,
) {
    for mut state in &mut mobs {
        if state.home_zone == Some(moved.zone) {
            state.memo.home = moved.cell(state.memo.home);
        }
    }
    for (_, rule, _) in spawns.areas.values_mut().filter(|own| own.0 == moved.zone) {
        rule.area = moved.area(rule.area);
    }
    for (entity, &Loot { zone, cell }) in &loot {
        if zone == moved.zone && moved.cell(cell) != cell {
            (commands.entity(entity)).insert(Loot::new(zone, moved.cell(cell)));
        }
    }
}
