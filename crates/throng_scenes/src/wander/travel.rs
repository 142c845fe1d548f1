//! Wanderers who walk from level to level.

use crate::ActiveScene;
use bevy_ecs::prelude::*;
use bevy_throng::{ThrongRng, nav::Spot, prelude::*};
use std::collections::BTreeMap;

/// How far from its way in, or from where it stands, a traveller's goal may be.
const RANGE: u16 = 10;
/// Each traveller is looked at once in so many ticks, by when its last order has begun.
const TURNS: u64 = 4;

/// Sends each idle traveller to a level next door, or if it can reach none, about its own.
pub(super) fn set_out(
    travellers: Query<(Entity, &Agent, &Position), Without<Mind>>,
    (scene, zones, clock): (Res<ActiveScene>, Res<Zones>, Res<TickClock>),
    agents: Agents,
    mut orders: Orders,
) {
    let now = u64::from(clock.tick());
    let due = travellers.iter().filter_map(|(entity, agent, at)| {
        let id = agent.id().filter(|id| (id.0 + now) % TURNS == 0)?;
        (!agents.is_busy(entity, Slot::LEGS)).then_some((id, (entity, at)))
    });
    for (id, (entity, at)) in due.collect::<BTreeMap<_, _>>() {
        let mut rng = ThrongRng::new(scene.config.seed ^ (now << 32), id.0);
        if let Some(goal) = goal(&zones, at, &mut rng) {
            let _ = orders.start(entity, GoTo::new(goal));
        }
    }
}

fn goal(zones: &Zones, at: &Position, rng: &mut ThrongRng) -> Option<Target> {
    let view = |zone| zones.grid(zone)?.view(MoveClass::WALKER);
    let here = view(at.zone())?;
    let ways = here.grid().portals();
    let ways = ways.filter(|&(entrance, _)| here.connected(at.cell(), entrance));
    let exits: Vec<Spot> = ways.map(|(_, exit)| exit).collect();
    let (zone, start) = match exits.get(rng.below(exits.len() as u32) as usize) {
        Some(exit) => (zones.zone(exit.map)?, exit.cell),
        None => (at.zone(), at.cell()),
    };
    let there = view(zone)?;
    let area = there.grid().size().clip(Area::around(start, RANGE))?;
    let cell = rng.cell_where(area, |cell| there.connected(start, cell))?;
    Some(match zone == at.zone() {
        true => Target::Cell(cell),
        false => Target::InZone(zone, cell),
    })
}
