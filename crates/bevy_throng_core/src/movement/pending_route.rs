//! A route that the parallel pass has left to be found.

use super::{
    MoveArgument,
    walkers::{Ground, Legs},
};
use crate::{
    action::{
        Failure, IntentHandle,
        actor::Actor,
        goals::GoalLists,
        intent::{Intent, TargetKind},
    },
    route::Haste,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::task::Poll;
use throng_nav::{Goal, Maps, Route, RouteError, RouteQuery};

pub(super) struct PendingRoute {
    pub(super) agent: Entity,
    pub(super) query: RouteQuery,
    pub(super) haste: Haste,
    /// It is more than that the target has moved, or that the route has been cut.
    pub(super) is_new: bool,
    /// Its target is an agent.
    pub(super) chases: bool,
    /// The tag of its march, or 0.
    pub(super) march: u16,
    pub(super) pace: u32,
    pub(super) bow: Option<i8>,
    /// It is near, and the parallel pass has not tried it.
    pub(super) is_worth_a_try: bool,
    /// A field can answer it in a later tick.
    pub(super) awaits_field: bool,
    pub(super) found: Poll<Result<Route, RouteError>>,
}

impl PendingRoute {
    pub(super) fn new(
        (actor, legs, ground): (&Actor, &Legs, &Ground),
        (handle, intent): (IntentHandle, Intent),
        lists: &GoalLists,
    ) -> Result<Self, Failure> {
        let list = (intent.target_kind == TargetKind::None).then(|| lists.0.get(&handle));
        let goal = list.flatten().map_or(Goal::cell(intent.aim.cell), |cells| {
            Goal::nearest_of(cells.iter().copied())
        });
        let argument = MoveArgument::unpack(intent.argument);
        Ok(Self {
            agent: *actor.entity,
            query: ground.query(&intent, legs, goal)?,
            haste: Haste {
                priority: intent.priority,
                is_urgent: argument.is_urgent,
            },
            is_new: false,
            chases: intent.target_kind == TargetKind::Agent,
            march: argument.tag * u16::from(argument.is_march),
            pace: legs.motion.pace,
            bow: ground.bow(actor, legs, u16::MAX),
            is_worth_a_try: false,
            awaits_field: false,
            found: Poll::Pending,
        })
    }

    /// A guess at the steps of its route.
    pub(super) fn distance(&self, zones: &Zones) -> u64 {
        let RouteQuery { from, goal, .. } = &self.query;
        let side = |map| {
            let size = zones.atlas().grid(map).map(|grid| grid.size());
            size.map_or(0, |size| size.width().max(size.height()))
        };
        let steps = match goal.map().filter(|&map| map != from.map) {
            Some(map) => Some(side(from.map).midpoint(side(map))),
            None => goal
                .cells()
                .iter()
                .map(|cell| cell.distance(from.cell))
                .min(),
        };
        u64::from(steps.unwrap_or(0)) + 1
    }

    pub(super) fn answer(&mut self, mut found: Result<Route, RouteError>, zones: &Zones) {
        if let (Ok(route), Some(bow)) = (&mut found, self.bow) {
            route.straighten(zones.atlas(), self.query.class, self.query.from, bow);
        }
        self.found = Poll::Ready(found);
    }
}
