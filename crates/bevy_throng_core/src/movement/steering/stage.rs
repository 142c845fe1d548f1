//! The tick's share of steering: as many routes are looked over as its budget allows.

use super::{
    layers::{Booking, route_of, walking_steps},
    queue::{Occasion, Steering},
    review::{HORIZON, Reviewer, RouteReview, SteeredData},
};
use crate::{
    action::{Slot, kinds::ActionKinds},
    agent::Enmity,
    diagnostics::Counters,
    movement::{motion::MotionFlags, scratch::Walks},
    tick::{ThrongSettings, TickClock, parallel::PerThread},
    zone::Zones,
};
use bevy_ecs::{entity::Entities, prelude::*, system::SystemParam};
use throng_nav::{Route, Steerer};

/// A solid agent's walk of up to so many steps is no traffic, unless it is held up.
const SHORT_WALK: u16 = 12;
/// One who is held up books only so many steps. That loads them more, and shows the jam to others.
const HELD_UP_BOOKING: usize = 32;
/// Those of one batch do not see each other, so it is a small part of the crowd.
const ROUTES_PER_BATCH_MEMBER: usize = 16;
const LARGEST_BATCH: usize = 32;
/// How long a route is left alone, at least. It is up to twice that, by the agent's id.
const REST_SECONDS: u32 = 2;

/// Whether a route that an agent has just been given needs steering, danger aside.
#[inline]
pub(crate) fn is_traffic(route: &Route) -> bool {
    route.steps().nth(SHORT_WALK.into()).is_some()
}

#[derive(SystemParam)]
pub(super) struct SteeringStage<'w, 's> {
    steering: ResMut<'w, Steering>,
    walks: ResMut<'w, Walks>,
    agents: Query<'w, 's, SteeredData>,
    entities: &'w Entities,
    zones: Res<'w, Zones>,
    enmity: Res<'w, Enmity>,
    kinds: Res<'w, ActionKinds>,
    clock: Res<'w, TickClock>,
    counters: ResMut<'w, Counters>,
    steerers: Local<'s, PerThread<Steerer>>,
}

pub(super) fn steer(mut stage: SteeringStage, settings: Res<ThrongSettings>) {
    stage.take_in_routes();
    if stage.steering.routes.is_empty() {
        return stage.walks.layers.flows.clear();
    }
    let _span = tracing::info_span!("steering").entered();
    let budget = settings.steering_budget.max(4);
    let mut work = stage.serve(Occasion::HeldUp, budget / 4);
    work += stage.serve(Occasion::Freed, budget / 8);
    work += stage.serve(Occasion::New, budget.saturating_sub(work).max(budget / 4));
    work += stage.serve(Occasion::Again, (budget / 2).saturating_sub(work));
    work += stage.serve(Occasion::Danger, 2 * budget);
    stage.counters.add("steering_work", work);
}

/// For the steps of solid agents, which come after the stage.
pub(super) fn take_in_routes(mut stage: SteeringStage) {
    stage.take_in_routes();
}

impl SteeringStage<'_, '_> {
    /// Follows the routes that have been given or given up in this tick.
    fn take_in_routes(&mut self) {
        let Walks {
            threads, layers, ..
        } = &mut *self.walks;
        for agent in threads.iter_mut().flat_map(|own| own.rerouted.drain(..)) {
            self.steering
                .forget(agent)
                .inspect(|old| layers.book(old, -1));
            if let Ok((own, position, mut motion, .., faction)) = self.agents.get_mut(agent) {
                let motion = motion.bypass_change_detection();
                let passer = (motion.class, faction.copied().unwrap_or_default());
                motion.flags.remove(MotionFlags::STEERED);
                if motion.is_solid() && is_traffic(&motion.route)
                    || layers.has_danger(position) && !motion.route.is_empty()
                    || layers.gates.bars(position.spot, &motion.route, passer)
                {
                    self.steering
                        .enrol((agent, own.id), motion, self.clock.tick());
                }
            }
        }
    }

    /// Returns the work that it has done.
    fn serve(&mut self, occasion: Occasion, budget: u64) -> u64 {
        let (mut work, mut batch) = (0, Vec::new());
        while work < budget {
            self.fill(&mut batch, occasion, budget - work);
            if batch.is_empty() {
                break;
            }
            let reviewer = Reviewer {
                agents: &self.agents,
                entities: self.entities,
                zones: &self.zones,
                floors: &self.walks.floors,
                layers: &self.walks.layers,
                enmity: &self.enmity,
                hands: self.kinds.mask(Slot::HANDS),
                now: self.clock.tick(),
            };
            self.steerers.for_each(&mut batch, 1, |review, steerer| {
                _ = reviewer.review(review, steerer)
            });
            for review in batch.drain(..) {
                work += review.work;
                self.carry_out(review);
            }
        }
        work
    }

    /// Takes routes whose searches are likely to need about so much work.
    fn fill(&mut self, batch: &mut Vec<RouteReview>, occasion: Occasion, work: u64) {
        let size = (2 + self.steering.routes.len() / ROUTES_PER_BATCH_MEMBER).min(LARGEST_BATCH);
        let (now, mut likely) = (self.clock.tick(), 0);
        while (likely < work || batch.len() % 2 == 1)
            && batch.len() < size
            && let Some((agent, steered)) = self.steering.pop(occasion, now, &mut self.walks.layers)
        {
            if let Ok((_, _, motion, ..)) = self.agents.get(agent) {
                likely += (walking_steps(&motion.route).take(HORIZON).count() as u64).pow(2) / 8;
            }
            batch.push(RouteReview {
                agent,
                steered,
                steps: Vec::new(),
                replaced: None,
                danger_in: None,
                work: 32,
            });
        }
    }

    fn carry_out(&mut self, review: RouteReview) {
        let RouteReview {
            agent,
            mut steered,
            mut steps,
            ..
        } = review;
        let Ok((_, position, mut motion, solid, ..)) = self.agents.get_mut(agent) else {
            return;
        };
        let motion = motion.bypass_change_detection();
        if let Some(replaced) = review.replaced {
            (0..replaced).for_each(|_| _ = motion.route.pop_step());
            motion.route.begin_with(&route_of(&steps));
            self.walks.threads.first().routes.long.push(agent);
            solid
                .into_iter()
                .for_each(|mut solid| solid.bypass_change_detection().take_new_way());
            self.counters.add("routes_steered", 1);
        }
        let (now, rest) = (self.clock.tick(), REST_SECONDS * self.clock.rate());
        if steered.occasion == Occasion::HeldUp {
            steps.truncate(HELD_UP_BOOKING);
            steered.calm_until = now.saturating_add(rest);
        }
        let goes_on = motion.route.steps().nth(steps.len()).is_some();
        if motion.route.is_empty()
            || !motion.is_solid()
                && !goes_on
                && steered.detour.is_none()
                && review.danger_in.is_none()
        {
            return motion.flags.remove(MotionFlags::STEERED);
        }
        let (occasion, ticks) = match review.danger_in {
            Some(steps) => (Occasion::Danger, motion.ticks_for(steps)),
            None if goes_on => {
                let was_held_up = steered.occasion == Occasion::HeldUp;
                let next = if was_held_up {
                    Occasion::Freed
                } else {
                    Occasion::New
                };
                (next, motion.ticks_for(steps.len() / 2).max(rest))
            }
            None => (
                Occasion::Again,
                rest + (steered.id.0 % u64::from(rest)) as u32,
            ),
        };
        (steered.occasion, steered.due) = (occasion, now.saturating_add(ticks));
        steered.booking = Booking {
            from: position.spot,
            route: route_of(if motion.is_solid() { &steps } else { &[] }),
            side: motion.class.side(),
        };
        self.walks.layers.book(&steered.booking, 1);
        self.steering.insert(agent, steered);
    }
}
