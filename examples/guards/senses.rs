//! Turns what each guard sees and hears into facts for his plan.

use crate::{
    guard::{CLUE, Guard, QUARRY},
    thief::{Thief, noise_range},
};
use bevy::prelude::*;
use bevy_throng::prelude::*;

/// It is night, so ears reach further than eyes. They also reach through walls.
const SIGHT_RANGE: u16 = 4;

pub fn plugin(app: &mut App) {
    app.add_systems(ThrongTick, notice_thief.in_set(ThrongSystems::Sense));
}

fn notice_thief(
    thief: Single<(Entity, &Thief, &Position, &Motion)>,
    guards: Query<(Entity, &Position), With<Guard>>,
    zones: Res<Zones>,
    clock: Res<TickClock>,
    mut orders: Orders,
) {
    let (quarry, thief, position, motion) = *thief;
    let (Some(grid), there) = (zones.grid(position.zone()), position.cell()) else {
        return;
    };
    for (guard, position) in &guards {
        let here = position.cell();
        // The hideout is safe, or a guard beside it would arrest him over and over.
        let is_within = |range: u16| {
            there != thief.hideout && here.squared_distance(there) <= u64::from(range).pow(2)
        };
        let sees = is_within(SIGHT_RANGE) && grid.line_of_sight(here, there);
        let hears = is_within(noise_range(motion)) && motion.is_stepping(clock.tick());
        orders.set_fact(guard, QUARRY, sees.then_some(quarry.into()));
        if sees || hears {
            orders.set_fact(guard, CLUE, Some(there.into()));
        }
    }
}
