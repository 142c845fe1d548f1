//! How the town plays itself: it plugs breaches, mends them, and spends what is left on towers.

use super::{Work, commands::Builders};
use crate::Role;
use bevy_ecs::prelude::*;
use bevy_throng::{
    life::Dead,
    prelude::*,
    spatial::Faction,
    unit::{Unit, UnitOrder},
};

/// In each second it answers so many breaches, each with a squad of those who are near, and tries to mend so many.
const ANSWERS: usize = 4;
const SQUAD: usize = 8;
const CALL_RANGE: u16 = 30;
const MENDS: usize = 64;
/// It keeps so much gold for walls.
const SAVINGS: u32 = 150;
/// It sends its archers too against foes that are so near to the keep.
const ALARM_RANGE: u16 = 14;

pub(super) fn rule(
    mut town: Builders,
    units: Query<(&Unit, &Role), Without<Dead>>,
    zones: Res<Zones>,
) {
    let siege = &mut *town.siege;
    let Some(map) = zones.map(siege.zone).filter(|_| {
        siege.has_steward
            && siege.end.is_none()
            && siege.ticks.is_multiple_of(siege.tick_rate.max(1))
    }) else {
        return;
    };
    let (middle, area) = (siege.middle(), siege.town);
    let fresh = std::mem::take(&mut siege.unanswered) as usize;
    let fresh = Vec::from_iter(
        siege
            .breaches
            .iter()
            .rev()
            .take(fresh.min(ANSWERS))
            .copied(),
    );
    let mut sent = Vec::new();
    let mut send = |town: &mut Builders,
                    goal: Cell,
                    (range, count): (u16, usize),
                    will_do: fn(&Role) -> bool| {
        let is_idle = |agent| {
            units.get(agent).is_ok_and(|(unit, role)| {
                will_do(role) && unit.orders().len() == 0 && unit.foe().is_none()
            })
        };
        let near = town
            .nearby
            .members(map, Area::around(goal, range), |faction| {
                faction == Faction::PLAYERS
            });
        let mut near =
            Vec::from_iter(near.filter(|one| is_idle(one.entity) && !sent.contains(&one.entity)));
        near.sort_unstable_by_key(|one| (one.cell.squared_distance(goal), one.id));
        let squad = Vec::from_iter(near.iter().take(count).map(|one| one.entity));
        sent.extend(&squad);
        town.orders.command(squad, UnitOrder::AttackMove(goal));
    };
    for &breach in &fresh {
        send(
            &mut town,
            inwards(breach, middle, 2),
            (CALL_RANGE, SQUAD),
            |role| *role == Role::Swordsman,
        );
    }
    let keep = (map, Area::around(middle, 0));
    if let Some(foe) = town.nearby.closest(
        keep,
        ALARM_RANGE,
        |faction| faction == Faction::MOBS,
        |_| true,
    ) {
        send(
            &mut town,
            foe.cell,
            (area.max.x - middle.x, 2 * SQUAD),
            |role| matches!(role, Role::Swordsman | Role::Archer),
        );
    }

    // Those that it could not mend come last the next time.
    let oldest = Vec::from_iter(town.siege.breaches.iter().take(MENDS).copied());
    let left = oldest.len() - town.build(Work::Wall, oldest);
    let left = left.min(town.siege.breaches.len());
    town.siege.breaches.rotate_left(left);
    if town.siege.gold >= Work::Tower.price() + SAVINGS {
        let anywhere = town.siege.rng.cell_in(area);
        let rampart = fresh
            .first()
            .copied()
            .unwrap_or_else(|| outwards(anywhere, area));
        let site = inwards(rampart, middle, town.siege.rng.between(5, 9) as u16);
        town.build(Work::Tower, [site]);
    }
}

fn inwards(cell: Cell, middle: Cell, steps: u16) -> Cell {
    Area::around(middle, cell.distance(middle).saturating_sub(steps)).nearest_to(cell)
}

/// The nearest cell of the town's edge.
fn outwards(cell: Cell, Area { min, max }: Area) -> Cell {
    let edges = [
        Cell { x: min.x, ..cell },
        Cell { x: max.x, ..cell },
        Cell { y: min.y, ..cell },
        Cell { y: max.y, ..cell },
    ];
    edges
        .into_iter()
        .min_by_key(|edge| edge.distance(cell))
        .unwrap_or(cell)
}
