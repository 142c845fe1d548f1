//! What becomes of agents and their routes when the map changes under them.

use super::{
    displacing::{settle_by, settle_on_open_cell},
    hits::{Hits, SHORT},
    long_routes::LongRoutes,
    walkers::{Legs, Walkers},
};
use crate::{
    action::{actor::Actor, passes::Select},
    diagnostics::Counters,
    route::RouteService,
    tick::{parallel, prefetch::prefetch},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::Spot;

const ROUTES_PER_JOB: usize = 64;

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
            if hits.is_upheaved(from) {
                let agent = chunk.columns.entities[row];
                ground.lift(agent, legs);
                ground.place_later(agent, legs);
                settle_on_open_cell(ground, &mut chunk.actor(row), legs);
            } else if hits.covers(from, class) {
                let was_open = |cell| hits.was_open(Spot { cell, ..from }, class);
                settle_by(ground, &mut chunk.actor(row), legs, Some(was_open));
            }
            let route = &legs.motion.route;
            // The index does not follow the front of a solid agent's route, which bends.
            let is_ours =
                hits.is_upheaved(from) || legs.solid.is_some() || route.is_walk_within(SHORT);
            if is_ours && hits.spoils(route, from, class) {
                drop_route(&mut chunk.actor(row), legs);
            }
        }
    });
}

fn check_long_routes(walkers: &mut Walkers, zones: &Zones, hits: &Hits, suspects: &[Entity]) {
    let query = &walkers.query;
    let spoilt = parallel::map(suspects.chunks(ROUTES_PER_JOB).collect(), |agents| {
        let spoilt = query.iter_many(agents).filter(|(.., motion, position)| {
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
) {
    if zones.has_damage() {
        let _span = tracing::info_span!("map_damage").entered();
        let damage = std::mem::take(&mut zones.damage);
        damage
            .upheavals
            .iter()
            .for_each(|&map| walkers.walks.floors.remove(map));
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
}
