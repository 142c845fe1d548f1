//! A crowd in which everyone walks to one random cell after another.

mod map;

use crate::{SceneConfig, maps::OpenCells};
use bevy_ecs::prelude::*;
use bevy_throng::{AgentBundle, MAX_AGENTS, ThrongRng, prelude::*};

pub(crate) fn start(
    world: &mut World,
    config: &SceneConfig,
    map: Option<Grid>,
    rng: &mut ThrongRng,
) {
    let grid = map.unwrap_or_else(|| map::parkland(config.agents, rng));
    let cells = places(&grid, config.agents as usize, rng);
    let zone = world.spawn(Zone::new(grid)).id();
    world.spawn_batch(cells.into_iter().map(|cell| wanderer(zone, cell)));
}

/// Despawns the youngest wanderers, or spawns more.
pub(crate) fn resize(
    In((count, seed)): In<(u64, u64)>,
    agents: Agents,
    zones: Res<Zones>,
    mut commands: Commands,
) {
    let count = count.min(MAX_AGENTS as u64) as usize;
    let surplus = agents.iter().rev().take(agents.len().saturating_sub(count));
    let surplus: Vec<_> = surplus.map(|agent| agent.entity).collect();
    commands.queue(|world: &mut World| {
        surplus
            .into_iter()
            .for_each(|agent| _ = world.try_despawn(agent))
    });
    if let Some((zone, grid)) = zones.iter().next() {
        let cells = places(
            grid,
            count.saturating_sub(agents.len()),
            &mut ThrongRng::new(seed, 0),
        );
        commands.spawn_batch(cells.into_iter().map(move |cell| wanderer(zone, cell)));
    }
}

fn places(grid: &Grid, count: usize, rng: &mut ThrongRng) -> Vec<Cell> {
    let open = OpenCells::new(grid);
    (0..count).map_while(|_| open.draw(rng)).collect()
}

fn wanderer(zone: Entity, cell: Cell) -> (AgentBundle, Mind) {
    (Agent::at(cell).in_zone(zone), Mind::wander())
}
