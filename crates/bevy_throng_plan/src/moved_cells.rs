//! Facts keep their aim when a bake gives floors other cells.

use super::{FactValue, Mind};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{Position, action::Target, zone::CellsMoved};

pub(super) fn follow(
    moved: On<CellsMoved>,
    mut minds: Query<(&mut Mind, &Position), Allow<Disabled>>,
) {
    for (mut mind, position) in &mut minds {
        for packed in mind.memory.iter_mut().flat_map(|own| &mut own.facts) {
            let mut fact = packed.unpack();
            let cell = match &mut fact.value {
                FactValue::Target(Some(Target::Cell(cell))) if position.zone() == moved.zone => {
                    cell
                }
                FactValue::Target(Some(Target::InZone(zone, cell))) if *zone == moved.zone => cell,
                _ => continue,
            };
            *cell = moved.cell(*cell);
            *packed = fact.pack();
        }
    }
}
