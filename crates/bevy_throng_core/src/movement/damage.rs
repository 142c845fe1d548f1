//! What becomes of agents and their routes when the map changes under them.

use super::{
    backlog::RouteBacklog,
    displacing::{settle_by, settle_on_open_cell},
    hits::{Hits, SHORT},
    long_routes::LongRoutes,
    motion::MotionFlags,
    walkers::{Legs, Walkers},
};
use crate::{
    action::{actor::Actor, intent::TargetKind, passes::Select},
    agent::AgentId,
    diagnostics::Counters,
    route::RouteService,
    tick::{
        due::Due,
        parallel::{self, lock},
        prefetch::prefetch,
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::sync::Mutex;
use throng_nav::{MapId, MoveClass, Spot};

const ROUTES_PER_JOB: usize = 64;
/// If more long routes are hit at once, their agents take turns to find new ones.
const MOST_REROUTED_AT_ONCE: usize = 256;

/// An agent whose long route has been hit.
struct HitRoute {
    /// How many steps it can still take.
    sound_steps: u32,
    id: AgentId,
    agent: Entity,
    /// A guess at the length of its next route, if it is to wait for its turn.
    next_steps: Option<u16>,
}

impl HitRoute {
    fn new(sound_steps: u32, id: AgentId, agent: Entity) -> Self {
        Self {
            sound_steps,
            id,
            agent,
            next_steps: None,
        }
    }
}

fn drop_route(actor: &mut Actor, legs: &mut Legs) {
    legs.motion.route.clear();
    actor.void_route();
}

/// Keeps the cells that an agent aims at on the same floors, in a grid that has been baked again whole.
fn move_goals(actor: &Actor, hits: &Hits, (zone, map): (Entity, MapId), class: MoveClass) {
    let pool = actor.context.pool;
    for (handle, intent) in pool.list(actor.slots.head) {
        let (TargetKind::Cell | TargetKind::Zone, cell) = (intent.target_kind, intent.aim.cell)
        else {
            continue;
        };
        if (intent.target_kind == TargetKind::Cell || intent.target == zone)
            && let Some(cell) = hits.same_floor(Spot { map, cell }, class)
        {
            pool.update(handle.index(), |own| own.aim.cell = cell);
        }
    }
}

/// Finds by their positions those who stand on the damage, or walk near it.
fn check_neighbours(walkers: &mut Walkers, zones: &Zones, hits: &Hits) -> Vec<HitRoute> {
    let all_hit = Mutex::new(Vec::new());
    walkers.visit(zones, Select::Chunks, |chunk, legs, _, ground| {
        let rows = 0..legs.positions.len();
        let near: Vec<_> = rows
            .filter(|&row| hits.is_near(legs.positions[row].spot))
            .collect();
        near.iter().for_each(|&row| prefetch(&legs.motions[row]));
        ground.scratch.checked += near.len() as u64;
        let mut hit = Vec::new();
        for row in near {
            let legs = &mut legs.row(row);
            let (mut from, class) = (legs.position.spot, legs.motion.class);
            if let Some(cell) = hits.same_floor(from, class) {
                let (actor, zone) = (&mut chunk.actor(row), legs.position.zone);
                actor.wake_pose();
                if hits.is_upheaved(from) {
                    move_goals(actor, hits, (zone, from.map), class);
                }
                if std::mem::replace(&mut from.cell, cell) != cell {
                    ground.relocate(actor, legs, zone, from);
                }
            }
            if hits.is_upheaved(from) {
                let agent = chunk.columns.entities[row];
                ground.lift(agent, legs);
                ground.place_later(agent, legs);
                settle_on_open_cell(ground, &mut chunk.actor(row), legs);
            } else if hits.covers(from, class) {
                let was_open = |cell| hits.was_open(Spot { cell, ..from }, class);
                settle_by(ground, &mut chunk.actor(row), legs, Some(was_open));
            }
            let (route, flags) = (&legs.motion.route, legs.motion.flags);
            let is_short = route.is_walk_within(SHORT);
            // The index does not follow the front of a solid agent's route, which bends.
            let is_ours = hits.is_upheaved(from) || legs.solid.is_some() || is_short;
            match is_ours
                .then(|| hits.steps_to_damage(route, from, class))
                .flatten()
            {
                Some(_) if is_short && !flags.contains(MotionFlags::STALE) => {
                    drop_route(&mut chunk.actor(row), legs)
                }
                Some(steps) => {
                    let columns = &chunk.columns;
                    hit.push(HitRoute::new(
                        steps,
                        columns.agents[row].id,
                        columns.entities[row],
                    ));
                }
                None => {}
            }
        }
        if !hit.is_empty() {
            lock(&all_hit).append(&mut hit);
        }
    });
    std::mem::take(&mut *lock(&all_hit))
}

fn check_long_routes(walkers: &Walkers, hits: &Hits, suspects: &[Entity]) -> Vec<HitRoute> {
    let query = &walkers.query;
    let hit = parallel::map(suspects.chunks(ROUTES_PER_JOB).collect(), |agents| {
        let hit = query
            .iter_many(agents)
            .filter_map(|(actor, _, motion, position)| {
                let steps = hits.steps_to_damage(&motion.route, position.spot, motion.class)?;
                Some(HitRoute::new(steps, actor.1.id, actor.0))
            });
        Vec::from_iter(hit)
    });
    hit.flatten().collect()
}

/// A few find new routes at once. Many walk on along the sound start of theirs, and those nearest to
/// the damage have their turns first.
fn reroute(
    walkers: &mut Walkers,
    zones: &Zones,
    mut hit: Vec<HitRoute>,
    backlog: &mut RouteBacklog,
) {
    hit.sort_unstable_by_key(|one| (one.sound_steps, one.id));
    hit.dedup_by_key(|one| one.id);
    let are_few = hit.len() <= MOST_REROUTED_AT_ONCE;
    walkers.for_each(
        zones,
        &mut hit,
        |one| one.agent,
        |actor, legs, ground, one| {
            let Some((_, intent)) = actor.active_move().filter(|_| !are_few) else {
                return drop_route(actor, legs);
            };
            let (motion, from) = (&mut *legs.motion, legs.position.cell());
            motion
                .route
                .truncate(one.sound_steps.min(SHORT.into()) as usize);
            ground.scratch.routes.note(one.agent, &motion.route);
            if !motion.is_awaiting_route() && actor.move_due.0 != Due::NOW {
                motion.flags.insert(MotionFlags::STALE);
                one.next_steps = Some(from.distance(intent.aim.cell));
            }
        },
    );
    for one in hit {
        if let Some(steps) = one.next_steps {
            backlog.push(one.agent, steps.into(), walkers.passes.clock.tick());
        }
    }
}

pub(super) fn check_agents(
    mut walkers: Walkers,
    mut zones: ResMut<Zones>,
    (mut service, long_routes): (ResMut<RouteService>, Res<LongRoutes>),
    mut backlog: ResMut<RouteBacklog>,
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
        let mut hit = check_neighbours(&mut walkers, &zones, &hits);
        hit.extend(check_long_routes(&walkers, &hits, &suspects));
        reroute(&mut walkers, &zones, hit, &mut backlog);
        let spoilt = service.agent_routes().filter(|(_, query, route)| {
            hits.steps_to_damage(route, query.from, query.class)
                .is_some()
        });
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
