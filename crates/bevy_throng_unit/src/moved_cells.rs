//! Orders keep their aim when a bake gives floors other cells.

use super::{Unit, UnitOrder};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{Position, zone::CellsMoved};

pub(super) fn follow(
    moved: On<CellsMoved>,
    mut units: Query<(&mut Unit, &Position), Allow<Disabled>>,
) {
    for (mut unit, _) in units.iter_mut().filter(|own| own.1.zone() == moved.zone) {
        let Unit { duties, state, .. } = &mut *unit;
        for cell in [&mut state.anchor, &mut state.last_seen]
            .into_iter()
            .flatten()
        {
            *cell = moved.cell(*cell);
        }
        for duty in duties {
            let order = match (duty.order, duty.order.place()) {
                (UnitOrder::Storm(cell), _) => UnitOrder::Storm(moved.cell(cell)),
                (order, Some(cell)) => order.with_place(moved.cell(cell)),
                (order, None) => order,
            };
            if std::mem::replace(&mut duty.order, order) != order {
                // Each finds its own way from here, and they form up at the goal.
                duty.trail = None;
            }
        }
    }
}
