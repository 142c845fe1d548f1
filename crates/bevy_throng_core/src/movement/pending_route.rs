//! A route that the parallel pass has left to be found.

use crate::{route::Haste, zone::Zones};
use bevy_ecs::prelude::*;
use std::task::Poll;
use throng_nav::{Route, RouteError, RouteQuery};

pub(super) struct PendingRoute {
    pub(super) agent: Entity,
    pub(super) query: RouteQuery,
    pub(super) haste: Haste,
    /// It is more than that the target has moved.
    pub(super) is_new: bool,
    /// The tag of its march, or 0.
    pub(super) march: u16,
    pub(super) bow: Option<i8>,
    /// It is near, and the parallel pass has not tried it.
    pub(super) is_worth_a_try: bool,
    pub(super) found: Poll<Result<Route, RouteError>>,
}

impl PendingRoute {
    pub(super) fn answer(&mut self, mut found: Result<Route, RouteError>, zones: &Zones) {
        if let (Ok(route), Some(bow)) = (&mut found, self.bow) {
            route.straighten(zones.atlas(), self.query.class, self.query.from, bow);
        }
        self.found = Poll::Ready(found);
    }
}
