//! Agents that need a new route, and take turns to ask for it. Each is marked as stale meanwhile, so
//! one that comes to the end of what it has asks by itself.

use super::{motion::MotionFlags, walkers::Walkers};
use crate::{
    diagnostics::Counters,
    state::{Apply, Capture, EntityRef, Incoming, LoadError, Store},
    tick::{TickClock, Turn, due::Due, elapsed},
    zone::Zones,
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use std::collections::VecDeque;

/// How many ask in one tick at most, and how far they have to go between them.
const AGENTS_PER_TICK: usize = 2_048;
const STEPS_PER_TICK: u64 = 1_000_000;
/// After so long an agent waits for no field, which edits may keep from ever reaching it.
const PATIENCE_SECONDS: u32 = 4;

#[derive(Clone, Copy)]
struct Waiter {
    agent: Entity,
    steps: u32,
    since: u32,
}

#[derive(Resource, Default)]
pub(crate) struct RouteBacklog {
    queue: VecDeque<Waiter>,
    /// Since when those have waited whose turn is in this tick.
    woken: EntityHashMap<u32>,
}

impl RouteBacklog {
    /// `steps` is a guess at the length of the route that it will need.
    pub(super) fn push(&mut self, agent: Entity, steps: u64, since: u32) {
        let steps = steps.min(STEPS_PER_TICK) as u32;
        (self.queue).push_back(Waiter {
            agent,
            steps,
            since,
        });
    }

    /// Has an agent that has asked in vain ask again, unless it has waited too long.
    pub(super) fn retry(&mut self, agent: Entity, steps: u64, clock: &TickClock) -> bool {
        let since = self.woken.remove(&agent);
        if since.is_some_and(|since| elapsed(since, clock.tick()) > PATIENCE_SECONDS * clock.rate())
        {
            return false;
        }
        self.push(agent, steps, since.unwrap_or(clock.tick()));
        // It keeps its place at the front.
        self.queue.rotate_right(usize::from(since.is_some()));
        true
    }
}

/// Has those whose turn it is ask in this tick.
pub(super) fn wake(
    mut backlog: ResMut<RouteBacklog>,
    mut walkers: Walkers,
    zones: Res<Zones>,
    mut counters: ResMut<Counters>,
) {
    let RouteBacklog { queue, woken } = &mut *backlog;
    woken.clear();
    if queue.is_empty() && counters.get("route_backlog") == 0 {
        return;
    }
    counters.set("route_backlog", queue.len() as u64);
    let mut steps = 0;
    while woken.len() < AGENTS_PER_TICK
        && steps < STEPS_PER_TICK
        && let Some(waiter) = queue.pop_front()
    {
        walkers.with(&zones, waiter.agent, |actor, legs, _| {
            let flags = legs.motion.flags;
            if flags.contains(MotionFlags::STALE) && !flags.contains(MotionFlags::AWAITING) {
                actor.move_due.0 = Due::NOW;
                woken.entry(waiter.agent).or_insert(waiter.since);
                steps += u64::from(waiter.steps);
            }
        });
    }
    if queue.is_empty() {
        queue.shrink_to_fit();
    }
}

pub(super) struct BacklogStore;

impl Store for BacklogStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::MOVEMENT.then("backlog");
    /// Version 1, which saves hold: an agent, its steps, and the tick since which it has waited.
    type Record = Vec<(EntityRef, u32, u32)>;

    fn name() -> String {
        "route_backlog".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let queue = capture.world.resource::<RouteBacklog>().queue.iter();
        let waiters = queue.filter(|_| capture.is_whole());
        let records =
            waiters.filter_map(|one| Some((capture.member(one.agent)?, one.steps, one.since)));
        records.collect()
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(|restore| {
            if restore.is_whole() {
                let mut backlog = RouteBacklog::default();
                for (agent, steps, since) in record {
                    backlog.push(restore.entity(agent), steps.into(), since);
                }
                restore.world.insert_resource(backlog);
            }
        }))
    }

    fn bytes(world: &World) -> usize {
        world.resource::<RouteBacklog>().queue.capacity() * size_of::<Waiter>()
    }
}
