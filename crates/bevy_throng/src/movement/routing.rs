//! Finding routes for moves. Near ones are found in one parallel pass, and the others by the
//! route service, within this tick if its budget allows.

use super::{
    MoveArgument,
    claims::Claims,
    motion::MotionFlags,
    walk::{Ground, Legs, Walkers},
};
use crate::{
    action::{
        Failure,
        actor::Actor,
        goals::GoalLists,
        intent::{Intent, TargetKind},
        passes::Select,
        slot::SlotFlags,
    },
    agent::AgentId,
    diagnostics::Counters,
    movement::Motion,
    route::{RouteService, count_searches},
    tick::{
        ThrongSettings,
        due::{Due, Wanted},
        prefetch::{prefetch, staggered},
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::task::Poll;
use throng_nav::{Goal, Route, RouteQuery, SearchStats, Searcher};

/// A goal up to this far is searched for in the parallel pass, for up to this much work.
const NEAR: u16 = 48;
const NEAR_WORK: u64 = 6_000;

#[derive(Default)]
pub(crate) struct RouteScratch {
    searcher: Searcher,
    counted: SearchStats,
    found: Route,
    /// The memory of long routes that have been walked.
    spare: Vec<Route>,
    /// Agents that need more than the parallel pass can do.
    deferred: Vec<(AgentId, Entity)>,
    routes: u64,
}

impl RouteScratch {
    const MOST_SPARE: usize = 1024;

    /// Empties a route, and keeps its memory for another agent.
    #[inline]
    pub(super) fn recycle(&mut self, route: &mut Route) {
        route.clear();
        if route.heap_bytes() > 0 {
            let roomy = std::mem::take(route);
            self.spare
                .extend((self.spare.len() < Self::MOST_SPARE).then_some(roomy));
        }
    }

    #[inline]
    fn hand_over(&mut self, route: &mut Route) {
        if !self.found.fits_inline() && route.heap_bytes() == 0 {
            *route = self.spare.pop().unwrap_or_default();
        }
        route.copy_from(&self.found);
    }
}

impl Ground<'_> {
    /// What a move searches for. A list of goals is the caller's to add.
    #[inline]
    fn query(&self, intent: &Intent, legs: &Legs, goal: Goal) -> Result<RouteQuery, Failure> {
        let (argument, from) = (MoveArgument::unpack(intent.argument), legs.position.spot);
        let mut goal = goal.within(argument.range);
        if argument.or_closest {
            goal = goal.or_closest();
        }
        match intent.target_kind {
            TargetKind::Zone => {
                goal = goal.on_map(self.zones.map(intent.target).ok_or(Failure::ZoneGone)?);
            }
            TargetKind::Agent if intent.aim.map != from.map => match argument.stays_in_zone {
                true => return Err(Failure::Unreachable),
                false => goal = goal.on_map(intent.aim.map),
            },
            _ => {}
        }
        Ok(RouteQuery::new(from, goal).class(legs.motion.class))
    }

    /// Sets off along the route that the agent now has, or fails its move.
    #[inline]
    fn set_off(&mut self, actor: &mut Actor, legs: &mut Legs, found: Result<(), Failure>) {
        legs.motion.flags.set(MotionFlags::AWAITING, false);
        self.scratch.routes.routes += 1;
        match found {
            Ok(()) => {
                actor.wake_pose();
                self.walk(actor, legs);
            }
            Err(failure) => {
                self.scratch.routes.recycle(&mut legs.motion.route);
                actor.end_move(Err(failure));
                actor.move_due.0 = Due::NEVER;
            }
        }
    }

    #[inline]
    fn route(&mut self, actor: &mut Actor, legs: &mut Legs) {
        let is_new = actor.slots.flags.contains(SlotFlags::NEW_MOVE);
        actor.slots.flags.set(SlotFlags::NEW_MOVE, false);
        actor.move_due.0 = Due::NEVER;
        let flags = &mut legs.motion.flags;
        if flags.contains(MotionFlags::AWAITING) && !is_new {
            // Asking again each time that a far target moves would never get an answer.
            return flags.set(MotionFlags::STALE, true);
        }
        flags.set(MotionFlags::AWAITING | MotionFlags::STALE, false);
        let claims = flags.contains(MotionFlags::CLAIMS);
        let Some((_, intent)) = actor.active_move() else {
            self.scratch.routes.recycle(&mut legs.motion.route);
            let claimant = claims.then_some((actor.agent.id, *actor.entity));
            return self.scratch.routes.deferred.extend(claimant);
        };
        let runs = MoveArgument::unpack(intent.argument).runs;
        flags.set(MotionFlags::RUNNING, runs);
        legs.motion.pace = legs.motion.speed.pace(runs, self.tick_rate);
        if !claims && intent.target_kind != TargetKind::None {
            let query = match self.query(&intent, legs, Goal::cell(intent.aim.cell)) {
                Ok(query) => query,
                Err(failure) => return self.set_off(actor, legs, Err(failure)),
            };
            let is_near = legs.position.cell().distance(intent.aim.cell) <= NEAR;
            let budget = if is_near { NEAR_WORK } else { 0 };
            let routes = &mut self.scratch.routes;
            let search = &mut routes.searcher;
            if let Poll::Ready(found) =
                search.start(self.zones.atlas(), &query, budget, &mut routes.found)
            {
                routes.hand_over(&mut legs.motion.route);
                return self.set_off(actor, legs, found.map_err(Failure::from));
            }
        }
        self.scratch.routes.recycle(&mut legs.motion.route);
        (self.scratch.routes.deferred).push((actor.agent.id, *actor.entity));
    }
}

pub(super) fn find_near_routes(mut walkers: Walkers, zones: Res<Zones>) {
    let _span = tracing::info_span!("near_routes").entered();
    walkers.visit(
        &zones,
        Select::Move(Wanted::NOW),
        |chunk, legs, rows, ground| {
            for [first, second, third, last] in staggered(rows) {
                if let Some(row) = first {
                    legs.prefetch(row);
                    chunk.prefetch_slots(row);
                }
                second.inspect(|&row| chunk.prefetch_first_intent(row));
                if let Some(row) = third {
                    chunk.prefetch_second_intent(row);
                    let (from, class) = (legs.positions[row].spot, legs.motions[row].class);
                    let aim = chunk.columns.slots[row]
                        .head
                        .map(|head| chunk.registers.pool.aim(head));
                    if let Some((aim, (view, _))) = aim.zip(ground.surface(from.map, class)) {
                        view.bytes_on_the_way(from.cell, aim.cell)
                            .for_each(prefetch);
                    }
                }
                if let Some(row) = last {
                    ground.route(&mut chunk.actor(row), &mut legs.row(row));
                }
            }
        },
    );
}

pub(super) fn find_other_routes(
    mut walkers: Walkers,
    zones: Res<Zones>,
    lists: Res<GoalLists>,
    settings: Res<ThrongSettings>,
    mut claims: ResMut<Claims>,
    mut service: ResMut<RouteService>,
    mut counters: ResMut<Counters>,
    mut deferred: Local<Vec<(AgentId, Entity)>>,
) {
    let _span = tracing::info_span!("far_routes").entered();
    for scratch in walkers.walks.threads.iter_mut() {
        let routes = &mut scratch.routes;
        deferred.append(&mut routes.deferred);
        count_searches(&mut counters, routes.searcher.stats(), &mut routes.counted);
    }
    deferred.sort_unstable_by_key(|&(id, _)| id);
    let tick = walkers.passes.clock.tick();
    for (_, agent) in deferred.drain(..) {
        walkers.with(&zones, agent, |actor, legs, ground| {
            let Some((handle, intent)) = actor.active_move() else {
                return claims.stand(agent, legs.position.spot);
            };
            let list = lists.0.get(&handle);
            let goal = list.map_or(Goal::cell(intent.aim.cell), |cells| {
                Goal::nearest_of(cells.iter().copied())
            });
            match ground.query(&intent, legs, goal) {
                Err(failure) => ground.set_off(actor, legs, Err(failure)),
                Ok(mut query) => {
                    if legs.motion.flags.contains(MotionFlags::CLAIMS) {
                        claims.choose_cell(agent, &zones, &mut query);
                    }
                    legs.motion.flags.set(MotionFlags::AWAITING, true);
                    service.ask_for_agent(agent, query, intent.priority, tick);
                }
            }
        });
    }
    service.work_in_tick(&zones, settings.route_budget, tick);
}

/// Gives agents the routes that the service has found for them.
pub(super) fn take_found_routes(
    mut walkers: Walkers,
    zones: Res<Zones>,
    mut service: ResMut<RouteService>,
    mut counters: ResMut<Counters>,
) {
    for (agent, found) in service.take_agent_routes() {
        walkers.with(&zones, agent, |actor, legs, ground| {
            if legs.motion.is_awaiting_route() && !actor.slots.flags.contains(SlotFlags::NEW_MOVE) {
                let found = found.map(|route| legs.motion.route = route);
                ground.set_off(actor, legs, found.map_err(Failure::from));
            }
        });
    }
    for scratch in walkers.walks.threads.iter_mut() {
        counters.add("routes", std::mem::take(&mut scratch.routes.routes));
    }
}

/// Withdraws the requests of agents that have stopped or gone.
pub(super) fn drop_void_requests(mut service: ResMut<RouteService>, motions: Query<&Motion>) {
    service.retain_agents(|agent| motions.get(agent).is_ok_and(Motion::is_awaiting_route));
}
