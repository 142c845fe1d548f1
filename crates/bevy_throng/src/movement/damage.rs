//! What becomes of agents and their routes when the map changes under them.

use super::{
    hits::Hits,
    long_routes::{LongRoutes, SHORT},
    walk::{Ground, Legs, Walkers},
};
use crate::{
    action::{Failure, actor::Actor, passes::Select},
    agent::{AgentId, Position},
    diagnostics::Counters,
    route::RouteService,
    tick::{parallel, prefetch::prefetch},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Cell, Spot};

/// How far an agent is moved to find an open cell.
const FURTHEST_NUDGE: u16 = 8;
const ROUTES_PER_JOB: usize = 64;

/// An agent was built over, or spawned on a closed cell, and now stands on the nearest open one
/// within 8 cells. Its actions go on.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Displaced {
    /// Who.
    pub agent: Entity,
    /// The closed cell.
    pub from: Cell,
    /// The open cell.
    pub to: Cell,
}

/// An agent cannot move until the game teleports it, opens its cell or despawns it.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stranded {
    /// Who.
    pub agent: Entity,
    /// [`Failure::Stuck`] or [`Failure::NoSuchClass`], after which its moves fail; or
    /// [`Failure::ZoneGone`], after which it starts no action at all.
    pub reason: Failure,
}

/// A [`Displaced`] or [`Stranded`] that is yet to be sent.
pub(super) type Unhoused = (AgentId, Result<Displaced, Stranded>);

/// Moves an agent off a closed cell, or reports that it cannot be.
pub(crate) fn settle_on_open_cell(ground: &mut Ground, actor: &mut Actor, legs: &mut Legs) {
    let (agent, Position { zone, spot }) = (*actor.entity, *legs.position);
    let open_cell = if ground.zones.zone(spot.map) != Some(zone) {
        actor.end_where(Failure::ZoneGone, |_| true);
        let map = Position::NO_MAP;
        ground.relocate(actor, legs, zone, Spot { map, ..spot });
        Err(Failure::ZoneGone)
    } else if let Some(view) = ground.zones.view(spot.map, legs.motion.class) {
        if view.is_open(spot.cell) {
            return;
        }
        let level = view.grid().size().area(spot.cell.level);
        let mut near = (1..=FURTHEST_NUDGE).filter_map(|distance| {
            let open = level
                .ring(spot.cell, distance)
                .filter(|&cell| view.is_open(cell));
            open.min_by_key(|cell| cell.x.abs_diff(spot.cell.x) + cell.y.abs_diff(spot.cell.y))
        });
        near.next().ok_or(Failure::Stuck)
    } else {
        Err(Failure::NoSuchClass)
    };
    let news = match open_cell {
        Ok(cell) => {
            ground.relocate(actor, legs, zone, Spot { cell, ..spot });
            let (from, to) = (spot.cell, cell);
            Ok(Displaced { agent, from, to })
        }
        Err(reason) => {
            drop_route(actor, legs);
            Err(Stranded { agent, reason })
        }
    };
    ground.scratch.unhoused.push((actor.agent.id, news));
}

fn drop_route(actor: &mut Actor, legs: &mut Legs) {
    legs.motion.route.clear();
    actor.void_route();
}

/// Finds by their positions those who stand on the damage, or walk a short way near it.
fn check_neighbours(walkers: &mut Walkers, zones: &Zones, hits: &Hits) {
    walkers.visit(zones, Select::Chunks, |chunk, legs, _, ground| {
        let rows = 0..legs.positions.len();
        let near: Vec<_> = rows
            .filter(|&row| hits.is_near(legs.positions[row].spot))
            .collect();
        near.iter().for_each(|&row| prefetch(&legs.motions[row]));
        ground.scratch.checked += near.len() as u64;
        for row in near {
            let legs = &mut legs.row(row);
            let (from, class) = (legs.position.spot, legs.motion.class);
            if hits.covers(from, class) {
                settle_on_open_cell(ground, &mut chunk.actor(row), legs);
            }
            let route = &legs.motion.route;
            let is_ours = hits.is_upheaved(from) || route.is_walk_within(SHORT);
            if is_ours && hits.spoils(route, from, class) {
                drop_route(&mut chunk.actor(row), legs);
            }
        }
    });
}

fn check_long_routes(walkers: &mut Walkers, zones: &Zones, hits: &Hits, suspects: &[Entity]) {
    let query = &walkers.query;
    let spoilt = parallel::map(suspects.chunks(ROUTES_PER_JOB).collect(), |agents| {
        let spoilt = query.iter_many(agents).filter(|(_, motion, position)| {
            hits.spoils(&motion.route, position.spot, motion.class)
        });
        Vec::from_iter(spoilt.map(|((agent, ..), ..)| agent))
    });
    for agent in Vec::from_iter(spoilt.flatten()) {
        walkers.with(zones, agent, |actor, legs, _| drop_route(actor, legs));
    }
}

pub(super) fn check_agents(
    mut walkers: Walkers,
    mut zones: ResMut<Zones>,
    (mut service, long_routes): (ResMut<RouteService>, Res<LongRoutes>),
    mut counters: ResMut<Counters>,
    mut displaced: MessageWriter<Displaced>,
    mut stranded: MessageWriter<Stranded>,
) {
    if zones.has_damage() {
        let _span = tracing::info_span!("map_damage").entered();
        let damage = std::mem::take(&mut zones.damage);
        let (hits, suspects) = (Hits::new(&damage, &zones), long_routes.suspects(&damage));
        check_neighbours(&mut walkers, &zones, &hits);
        check_long_routes(&mut walkers, &zones, &hits, &suspects);
        let found = service.agent_routes();
        let spoilt = found.filter(|(_, query, route)| hits.spoils(route, query.from, query.class));
        for agent in Vec::from_iter(spoilt.map(|(agent, ..)| agent)) {
            service.withdraw(agent);
            walkers.with(&zones, agent, |actor, legs, _| {
                legs.motion.forget_request();
                actor.void_route();
            });
        }
        let threads = walkers.walks.threads.iter_mut();
        let neighbours: u64 = threads.map(|own| std::mem::take(&mut own.checked)).sum();
        counters.add("checked_after_edits", neighbours + suspects.len() as u64);
    }
    let mut news = Vec::new();
    for scratch in walkers.walks.threads.iter_mut() {
        news.append(&mut scratch.unhoused);
    }
    news.sort_by_key(|&(id, _)| id);
    for (_, message) in news {
        match message {
            Ok(message) => drop(displaced.write(message)),
            Err(message) => drop(stranded.write(message)),
        }
    }
}
