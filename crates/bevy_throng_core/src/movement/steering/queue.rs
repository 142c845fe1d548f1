//! Whose route is looked over next.

use super::{
    layers::{Booking, CostLayers},
    read::{Detour, DetourCause},
};
use crate::{
    agent::AgentId,
    movement::{Motion, motion::MotionFlags},
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Why a route is to be looked over.
// Saves hold it by position, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Occasion {
    /// It leads into danger. These do not wait for their tick, in which the walker would get there.
    Danger,
    /// Its walker does not get on.
    HeldUp,
    /// It is new, or its booking is running out.
    New,
    /// The traffic may have changed.
    Again,
    /// It was held up, and is only booked whole again. A search for each of a jam would starve new routes.
    Freed,
}

/// An agent whose route is steered.
pub(super) struct SteeredRoute {
    pub(super) id: AgentId,
    pub(super) occasion: Occasion,
    pub(super) due: u32,
    /// It is not looked over for being held up before this tick.
    pub(super) calm_until: u32,
    /// How often it has been changed.
    pub(super) changes: u8,
    pub(super) booking: Booking,
    pub(super) detour: Option<Detour>,
}

impl SteeredRoute {
    pub(super) fn has_met_bodies(&self) -> bool {
        self.detour
            .is_some_and(|detour| detour.cause == DetourCause::Bodies)
    }
}

#[derive(Resource, Default)]
pub(crate) struct Steering {
    pub(super) routes: EntityHashMap<SteeredRoute>,
    /// By occasion. Each route is in one, unless it is being looked over.
    pub(super) queues: [BTreeMap<(u32, AgentId), Entity>; 5],
}

impl Steering {
    pub(super) fn insert(&mut self, agent: Entity, route: SteeredRoute) {
        self.queues[route.occasion as usize].insert((route.due, route.id), agent);
        self.routes.insert(agent, route);
    }

    /// Forgets an agent's route, and returns the booking that is to be taken out of the traffic.
    #[must_use]
    pub(crate) fn forget(&mut self, agent: Entity) -> Option<Booking> {
        let route = self.routes.remove(&agent)?;
        self.queues[route.occasion as usize].remove(&(route.due, route.id));
        Some(route.booking)
    }

    /// Takes the next of a queue, whose booking is then out of the traffic.
    pub(super) fn pop(
        &mut self,
        occasion: Occasion,
        now: u32,
        layers: &mut CostLayers,
    ) -> Option<(Entity, SteeredRoute)> {
        let first = self.queues[occasion as usize].first_entry()?;
        let agent =
            (first.key().0 <= now || occasion == Occasion::Danger).then(|| first.remove())?;
        let route = self.routes.remove(&agent)?;
        layers.book(&route.booking, -1);
        Some((agent, route))
    }

    pub(super) fn enrol(&mut self, who: (Entity, AgentId), motion: &mut Motion, now: u32) {
        self.requeue(who, motion, Occasion::New, now);
    }

    /// Notes that an agent's route leads into danger in this tick.
    pub(super) fn warn(&mut self, who: (Entity, AgentId), motion: &mut Motion, deadline: u32) {
        self.requeue(who, motion, Occasion::Danger, deadline);
    }

    /// Notes that an agent does not get on.
    pub(crate) fn hold_up(&mut self, who: (Entity, AgentId), motion: &mut Motion, now: u32) {
        let is_calm = |own: &SteeredRoute| {
            now < own.calm_until || matches!(own.occasion, Occasion::Danger | Occasion::HeldUp)
        };
        if !self.routes.get(&who.0).is_some_and(is_calm) {
            self.requeue(who, motion, Occasion::HeldUp, now);
        }
    }

    /// Notes why an agent has gone another way than the one that was booked.
    pub(crate) fn turn_aside(
        &mut self,
        who: (Entity, AgentId),
        motion: &mut Motion,
        (detour, now): (Detour, u32),
    ) {
        self.enrol(who, motion, now);
        self.routes
            .entry(who.0)
            .and_modify(|own| own.detour = Some(detour));
    }

    fn requeue(
        &mut self,
        (agent, id): (Entity, AgentId),
        motion: &mut Motion,
        occasion: Occasion,
        due: u32,
    ) {
        motion.flags.insert(MotionFlags::STEERED);
        let own = self.routes.entry(agent).or_insert_with(|| SteeredRoute {
            id,
            occasion,
            due,
            calm_until: 0,
            changes: 0,
            booking: Booking::default(),
            detour: None,
        });
        self.queues[own.occasion as usize].remove(&(own.due, own.id));
        (own.occasion, own.due) = (occasion, due);
        self.queues[occasion as usize].insert((due, own.id), agent);
    }
}
