//! Finding the routes of moves in one parallel pass, which leaves the hard ones to
//! [`requests`](super::requests).

use super::{
    MoveArgument,
    motion::MotionFlags,
    steering::stage::is_traffic,
    walkers::{Ground, Legs, Walkers},
};
use crate::{
    action::{
        Failure, IntentHandle,
        actor::Actor,
        intent::{Intent, TargetKind},
        kind_id::KindId,
        passes::Select,
        slots::SlotFlags,
    },
    tick::{
        SUBTICKS,
        due::{Due, Wanted},
        prefetch::{prefetch, staggered},
    },
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::task::Poll;
use throng_nav::{Goal, Maps, RouteQuery};

/// A goal up to this far is searched for in the parallel pass, for up to this much work.
pub(super) const NEAR: u16 = 48;
pub(super) const NEAR_WORK: u64 = 6_000;
/// Up to this far, a pose walks a straight line whatever the order of the steps.
const STRAIGHT_AS_IT_IS: u16 = 10;

impl Ground<'_> {
    /// What a move searches for. A list of goals is the caller's to add.
    #[inline]
    pub(super) fn query(
        &self,
        intent: &Intent,
        legs: &Legs,
        goal: Goal,
    ) -> Result<RouteQuery, Failure> {
        let (argument, from) = (MoveArgument::unpack(intent.argument), legs.position.spot);
        // Two that are solid can only meet side by side.
        let meets = legs.motion.is_solid() && intent.target_kind == TargetKind::Agent;
        let mut goal = goal.within(argument.range.max(meets.into()));
        if argument.needs_sight {
            goal = goal.in_sight();
        }
        if argument.or_closest {
            goal = goal.or_closest();
        }
        match intent.target_kind {
            TargetKind::Zone => {
                let map = self.zones.map(intent.target).ok_or(Failure::ZoneGone)?;
                // A search that cannot leave its map is not restarted by edits to others.
                let own = self.zones.atlas().grid(from.map);
                if map != from.map || own.is_none_or(|grid| grid.portals().next().is_some()) {
                    goal = goal.on_map(map);
                }
            }
            TargetKind::Agent if intent.aim.map != from.map => match argument.stays_in_zone {
                true => return Err(Failure::Unreachable),
                false => goal = goal.on_map(intent.aim.map),
            },
            TargetKind::Agent if !argument.stays_in_zone && self.may_need_portal(legs, intent) => {
                goal = goal.on_map(from.map);
            }
            _ => {}
        }
        Ok(RouteQuery::new(from, goal).class(legs.motion.class))
    }

    /// For a target on the same map. A search that takes no portal is cheaper, and can be shared.
    fn may_need_portal(&self, legs: &Legs, intent: &Intent) -> bool {
        let from = legs.position.spot;
        self.zones
            .view(from.map, legs.motion.class)
            .is_some_and(|view| {
                let mut exits = view.grid().portals().map(|(_, exit)| exit.map).peekable();
                exits.peek().is_some()
                    && (exits.any(|map| map == from.map)
                        || !view.connected(from.cell, intent.aim.cell))
            })
    }

    /// Sets off along the route that the agent now has, or fails its move.
    #[inline]
    pub(super) fn set_off(
        &mut self,
        actor: &mut Actor,
        legs: &mut Legs,
        own: Option<(IntentHandle, Intent)>,
        found: Result<(), Failure>,
    ) {
        legs.motion.flags.set(MotionFlags::AWAITING, false);
        match found {
            Ok(()) => {
                self.scratch.routes.routes += 1;
                self.scratch.routes.note(*actor.entity, &legs.motion.route);
                actor.wake_pose();
                self.announce_step(*actor.entity, legs);
                if !self.awaits_steering(actor, legs)
                    && !own.is_some_and(|own| self.hangs_back(actor, legs, own))
                {
                    self.walk(actor, legs);
                }
            }
            Err(failure) if self.outlast(actor, legs, failure) => legs.motion.route.clear(),
            Err(failure) => self.fail(actor, legs, failure),
        }
    }

    /// Has a new route looked over later in the tick, if it may need that. Returns whether the agent
    /// waits for it, since it would take its first step into danger before.
    #[inline]
    fn awaits_steering(&mut self, actor: &mut Actor, legs: &Legs) -> bool {
        let (motion, has_danger) = (&*legs.motion, self.layers.has_danger(legs.position));
        let gates = &self.layers.gates;
        if has_danger
            || motion.is_solid() && is_traffic(&motion.route)
            || !gates.is_empty() && gates.bars(legs.position.spot, &motion.route, legs.passer())
        {
            self.scratch.rerouted.push(*actor.entity);
        }
        let waits = has_danger
            && !motion.is_solid()
            && motion.step_end() + SUBTICKS <= self.now
            && (motion.route.next_step())
                .is_some_and(|step| self.layers.is_step_into_danger(legs.position, step));
        if waits {
            actor.move_due.0 = Due::at(self.tick() + 1);
        }
        waits
    }

    pub(super) fn fail(&mut self, actor: &mut Actor, legs: &mut Legs, failure: Failure) {
        legs.motion.flags.remove(MotionFlags::AWAITING);
        legs.motion.nook = 0;
        self.scratch.routes.routes += 1;
        self.scratch.routes.recycle(&mut legs.motion.route);
        actor.end_move(Err(failure));
        actor.move_due.0 = Due::NEVER;
        legs.solid.iter_mut().for_each(|solid| solid.give_up_trip());
    }

    #[inline]
    fn route(&mut self, actor: &mut Actor, legs: &mut Legs) {
        let is_new = actor.slots.flags.contains(SlotFlags::NEW_MOVE);
        actor.slots.flags.set(SlotFlags::NEW_MOVE, false);
        actor.move_due.0 = Due::NEVER;
        let flags = &mut legs.motion.flags;
        if flags.contains(MotionFlags::STEERED) {
            self.scratch.rerouted.push(*actor.entity);
        }
        if flags.contains(MotionFlags::AWAITING) {
            if !is_new {
                // Asking again each time that a far target moves would never get an answer.
                flags.set(MotionFlags::STALE, true);
                return self.walk(actor, legs);
            }
            self.scratch.routes.restless.push(*actor.entity);
        }
        flags.set(MotionFlags::AWAITING | MotionFlags::STALE, false);
        let (claims, own) = (flags.contains(MotionFlags::CLAIMS), actor.active_move());
        if let Some(solid) = legs.solid.as_mut().filter(|_| is_new) {
            solid.begin_trip(own.as_ref().map(|(_, intent)| intent));
        }
        let Some((_, intent)) = own else {
            // One that is stopped on the way stands in the middle of its cell.
            legs.motion.nook *= u8::from(legs.motion.route.is_empty());
            self.scratch.routes.recycle(&mut legs.motion.route);
            let claimant = claims.then_some((actor.agent.id, *actor.entity, is_new));
            return self.scratch.routes.deferred.extend(claimant);
        };
        let MoveArgument {
            runs,
            speed_limit,
            is_march,
            tag,
            ..
        } = MoveArgument::unpack(intent.argument);
        flags.set(MotionFlags::RUNNING, runs);
        legs.motion.nook = tag as u8 * u8::from(intent.kind == KindId::GO_TO && !is_march);
        legs.motion.pace = legs
            .motion
            .speed
            .limited_to(speed_limit)
            .pace(runs, self.tick_rate);
        if legs.solid.is_some() && !legs.motion.is_solid() {
            // There was no room for it, and there may be by its next move.
            self.scratch.solids.unplaced.push(*actor.entity);
            return self.fail(actor, legs, Failure::Stuck);
        }
        if !claims && intent.target_kind != TargetKind::None {
            let query = match self.query(&intent, legs, Goal::cell(intent.aim.cell)) {
                Ok(query) => query,
                Err(failure) => return self.fail(actor, legs, failure),
            };
            let distance = legs.position.cell().distance(intent.aim.cell);
            let budget = if distance <= NEAR { NEAR_WORK } else { 0 };
            let bow = self.bow(actor, legs, distance);
            let routes = &mut self.scratch.routes;
            let search = &mut routes.searcher;
            if let Poll::Ready(found) =
                search.start(self.zones.atlas(), &query, budget, &mut routes.found)
            {
                if let Some(bow) = bow {
                    routes
                        .found
                        .straighten(self.zones.atlas(), query.class, query.from, bow);
                }
                routes.hand_over(&mut legs.motion.route);
                return self.set_off(actor, legs, own, found.map_err(Failure::from));
            }
        }
        (self.scratch.routes.deferred).push((actor.agent.id, *actor.entity, is_new));
    }
}

impl Ground<'_> {
    /// How a route to a goal so far away is [straightened](throng_nav::Route::straighten), if at all.
    #[inline]
    pub(super) fn bow(&self, actor: &Actor, legs: &Legs, distance: u16) -> Option<i8> {
        if legs.motion.is_solid() {
            return Some((actor.agent.id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as i8);
        }
        let heights = || self.zones.atlas().grid(legs.position.spot.map)?.heights();
        (distance > STRAIGHT_AS_IT_IS && (self.straight_routes || heights().is_some())).then_some(0)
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
                    prefetch(&chunk.columns.entities[row]);
                }
                second.inspect(|&row| chunk.prefetch_first_intent(row));
                if let Some(row) = third {
                    chunk.prefetch_second_intent(row);
                    let (from, class) = (legs.positions[row].spot, legs.motions[row].class);
                    let aim = chunk.columns.slots[row]
                        .head
                        .map(|head| chunk.context.pool.aim(head));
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
