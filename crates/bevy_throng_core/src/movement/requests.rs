//! The routes that the parallel pass has left: those to a list of cells or to a claimed one, and the
//! long ones, which the route service finds within this tick if its budget allows.

use super::{
    backlog::RouteBacklog,
    claims::Claims,
    fields::{FieldBudget, FieldCache, FieldSharing},
    long_routes::LongRoutes,
    motion::MotionFlags,
    pending_route::PendingRoute,
    routing::{NEAR, NEAR_WORK},
    scratch::Walks,
    splice,
    walkers::{Ground, Legs, Walkers},
};
use crate::{
    action::{Failure, actor::Actor, goals::GoalLists, intent::TargetKind, slots::SlotFlags},
    diagnostics::Counters,
    route::{RouteService, count_searches},
    tick::{ThrongSettings, TickClock, due::Due},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::task::Poll;
use throng_nav::{Cell, Route};

const REQUESTS_PER_JOB: usize = 16;

/// In order of agent, which decides who gets a cell that several would claim.
fn gather_requests(
    walkers: &mut Walkers,
    zones: &Zones,
    lists: &GoalLists,
    claims: &mut Claims,
) -> Vec<PendingRoute> {
    let mut deferred = Vec::new();
    for scratch in walkers.walks.threads.iter_mut() {
        deferred.append(&mut scratch.routes.deferred);
    }
    deferred.sort_unstable_by_key(|&(id, ..)| id);
    let mut request = |actor: &mut Actor, legs: &mut Legs, ground: &mut Ground, is_new| {
        let agent = *actor.entity;
        let Some(own @ (_, intent)) = actor.active_move() else {
            claims.stand(agent, legs.position.spot);
            return None;
        };
        let request = PendingRoute::new((actor, legs, ground), own, lists);
        let mut request = request.map_err(|why| ground.fail(actor, legs, why)).ok()?;
        let (query, is_claiming) = (
            &mut request.query,
            legs.motion.flags.contains(MotionFlags::CLAIMS),
        );
        if is_claiming {
            claims.choose_cell(agent, zones, query);
        }
        let is_near = |cell: &Cell| cell.distance(query.from.cell) <= NEAR;
        let is_untried = is_claiming || intent.target_kind == TargetKind::None;
        request.is_worth_a_try = is_untried && query.goal.cells().iter().any(is_near);
        request.is_new = is_new;
        Some(request)
    };
    let requests = deferred.into_iter().filter_map(|(_, agent, is_new)| {
        walkers.with(zones, agent, |actor, legs, ground| {
            request(actor, legs, ground, is_new)
        })?
    });
    requests.collect()
}

fn try_near_ones(walkers: &mut Walkers, zones: &Zones, requests: &mut [PendingRoute]) {
    let mut near: Vec<_> = requests
        .iter_mut()
        .filter(|request| request.is_worth_a_try)
        .collect();
    let threads = &mut walkers.walks.threads;
    threads.for_each(&mut near, REQUESTS_PER_JOB, |request, scratch| {
        let (searcher, mut route) = (&mut scratch.routes.searcher, Route::default());
        let found = searcher.start(zones.atlas(), &request.query, NEAR_WORK, &mut route);
        if let Poll::Ready(found) = found {
            request.answer(found.map(|()| route), zones);
        }
    });
}

/// Returns whether the agent has a route to walk meanwhile.
fn ask(
    service: &mut RouteService,
    request: PendingRoute,
    legs: &mut Legs,
    ground: &mut Ground,
    tick: u32,
) -> bool {
    let (
        PendingRoute {
            agent,
            query,
            haste,
            is_new,
            ..
        },
        motion,
    ) = (request, &mut *legs.motion);
    if is_new && !splice::leads_towards(&query, motion.route.end(query.from)) {
        ground.scratch.routes.recycle(&mut motion.route);
    }
    let is_on_its_way = !motion.route.is_empty();
    let earlier = service.request_of(agent).filter(|&(earlier, is_urgent)| {
        (is_on_its_way || earlier.from == query.from)
            && is_urgent == haste.is_urgent
            && splice::is_much_the_same(earlier, &query)
    });
    motion.flags.insert(MotionFlags::AWAITING);
    match earlier {
        // An order that is given again and again would otherwise never get an answer.
        Some((earlier, _)) => motion
            .flags
            .set(MotionFlags::STALE, earlier.goal != query.goal),
        None => _ = service.ask(Some(agent), query, haste, tick),
    }
    is_on_its_way
}

/// Has one who is in the backlog walk on, or stand.
fn await_turn(actor: &mut Actor, legs: &mut Legs, ground: &mut Ground) {
    legs.motion.flags.insert(MotionFlags::STALE);
    match legs.motion.route.is_empty() {
        true => actor.move_due.0 = Due::at(ground.tick() + Due::SPOKES - 1),
        false => ground.walk(actor, legs),
    }
}

pub(super) fn find_other_routes(
    mut walkers: Walkers,
    (zones, lists, settings): (Res<Zones>, Res<GoalLists>, Res<ThrongSettings>),
    mut claims: ResMut<Claims>,
    (mut service, mut backlog): (ResMut<RouteService>, ResMut<RouteBacklog>),
    (mut cache, clock): (ResMut<FieldCache>, Res<TickClock>),
) {
    let _span = tracing::info_span!("far_routes").entered();
    let (tick, mut on_their_way) = (clock.tick(), Vec::new());
    let mut requests = gather_requests(&mut walkers, &zones, &lists, &mut claims);
    try_near_ones(&mut walkers, &zones, &mut requests);
    let mut sharing = FieldSharing {
        cache: &mut cache,
        zones: &zones,
        clock: &clock,
        threads: &mut walkers.walks.threads,
    };
    for (is_new, mut budget) in [
        (true, FieldBudget::FOR_NEW_MOVES),
        (false, FieldBudget::FOR_WALKERS),
    ] {
        let alike = requests.iter_mut().filter(|one| one.is_new == is_new);
        sharing.answer(alike, &mut budget);
    }
    for request in requests {
        walkers.with(&zones, request.agent, |actor, legs, ground| {
            match request.found {
                Poll::Ready(found) => {
                    let found = found.map(|route| legs.motion.route = route);
                    ground.set_off(
                        actor,
                        legs,
                        actor.active_move(),
                        found.map_err(Failure::from),
                    );
                }
                Poll::Pending
                    if request.awaits_field
                        && !request.is_new
                        && backlog.retry(request.agent, request.distance(&zones), &clock) =>
                {
                    await_turn(actor, legs, ground)
                }
                Poll::Pending => {
                    let is_on_its_way = ask(&mut service, request, legs, ground, tick);
                    on_their_way.extend(is_on_its_way.then_some(*actor.entity));
                }
            }
        });
    }
    let threads = walkers.walks.threads.iter_mut();
    for agent in threads.flat_map(|scratch| scratch.routes.restless.drain(..)) {
        let motion = walkers.query.get(agent);
        if !motion.is_ok_and(|(.., motion, _)| motion.is_awaiting_route()) {
            service.withdraw(agent);
        }
    }
    service.work_in_tick(&zones, settings.route_budget, tick);
    hand_over(&mut walkers, &zones, &mut service);
    for agent in on_their_way {
        walkers.with(&zones, agent, |actor, legs, ground| {
            if legs.motion.is_awaiting_route() {
                actor.wake_pose();
                ground.walk(actor, legs);
            }
        });
    }
}

/// Gives agents the routes that the service has found for them.
fn hand_over(walkers: &mut Walkers, zones: &Zones, service: &mut RouteService) {
    for (agent, asked, found) in service.take_agent_routes() {
        walkers.with(zones, agent, |actor, legs, ground| {
            let bow = ground.bow(actor, legs, u16::MAX);
            let (routes, motion) = (&mut ground.scratch.routes, &mut *legs.motion);
            if asked.class != motion.class {
                motion.forget_request();
                return actor.void_route();
            }
            let is_outdated = actor.slots.flags.contains(SlotFlags::NEW_MOVE)
                || actor.move_due.0 == Due::NOW
                || motion.flags.contains(MotionFlags::STALE);
            let (tools, here) = ((zones, &mut routes.searcher), legs.position.spot);
            let joined =
                found.map(|route| splice::join(tools, (&asked, route), (here, &motion.route)));
            match joined {
                Err(error) if !is_outdated => {
                    return ground.set_off(actor, legs, None, Err(error.into()));
                }
                Ok(Some(mut route)) if !is_outdated => {
                    bow.inspect(|&bow| route.straighten(zones.atlas(), asked.class, here, bow));
                    motion.route = route;
                    return ground.set_off(actor, legs, actor.active_move(), Ok(()));
                }
                // It will do for a start, if the move still leads that way.
                Ok(Some(route)) => {
                    routes.note(agent, &route);
                    motion.route = route;
                    actor.wake_pose();
                }
                Ok(None) => motion.route.clear(),
                Err(_) => {}
            }
            motion.forget_request();
            actor.move_due.0 = Due::NOW;
        });
    }
}

pub(super) fn take_found_routes(
    mut walkers: Walkers,
    zones: Res<Zones>,
    mut service: ResMut<RouteService>,
) {
    hand_over(&mut walkers, &zones, &mut service);
}

/// Takes stock of the routes that have just been given out.
pub(super) fn take_stock(
    mut walks: ResMut<Walks>,
    mut long_routes: ResMut<LongRoutes>,
    mut counters: ResMut<Counters>,
) {
    for routes in walks.threads.iter_mut().map(|scratch| &mut scratch.routes) {
        counters.add("routes", std::mem::take(&mut routes.routes));
        count_searches(&mut counters, routes.searcher.stats(), &mut routes.counted);
        routes
            .long
            .drain(..)
            .for_each(|agent| long_routes.note(agent));
    }
}
