//! Routes for the game's own use: at once, as a parallel batch, or in the background.
//!
//! All three use the search that moves agents, and give the same route. Agents need none of this:
//! a [`GoTo`](crate::movement::GoTo) finds its own.

mod background;
mod lane;
mod record_v1;
mod record_v2;
mod record_v3;
mod restore;
mod service;
mod store;

pub(crate) use record_v1::RouteRecord;
pub(crate) use service::{Haste, RouteService};

use crate::{
    diagnostics::Counters,
    state::StoreAppExt,
    tick::{
        CoreAppExt, ThrongSettings,
        ThrongSystems::Commands,
        TickAppExt, TickClock, Turn,
        parallel::{self, PerThread},
    },
    zone::Zones,
};
use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemParam};
use serde::{Deserialize, Serialize};
use throng_nav::{Route, RouteError, RouteQuery, SearchStats, Searcher};

const TURN: Turn = Turn::ROUTES;

/// Names a request for a route in the background.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct RouteTicket(u64);

crate::agent::reference::serialize_marked!(RouteTicket, OfRoute);

/// The answer to [`Routes::request`].
#[derive(Message, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RouteFound {
    /// The request.
    pub ticket: RouteTicket,
    /// The route on the maps as they were at the end of the last tick, or why there is none.
    pub route: Result<Route, RouteError>,
}

impl crate::state::SavedMessage for RouteFound {
    const NAME: &'static str = "route.found";
}

/// Finds routes. [`Zones::spot`] gives the start of a [`RouteQuery`].
#[derive(SystemParam)]
pub struct Routes<'w, 's> {
    zones: Res<'w, Zones>,
    clock: Res<'w, TickClock>,
    service: ResMut<'w, RouteService>,
    searchers: Local<'s, PerThread<Searcher>>,
}

impl Routes<'_, '_> {
    /// Finds one route now.
    pub fn find(&mut self, query: &RouteQuery) -> Result<Route, RouteError> {
        find(self.searchers.first(), &self.zones, query)
    }

    /// Finds many routes now, on every compute thread.
    pub fn find_all(&mut self, queries: &[RouteQuery]) -> Vec<Result<Route, RouteError>> {
        const PER_JOB: usize = 16;
        let mut routes = vec![Err(RouteError::Unreachable); queries.len()];
        let jobs = queries.chunks(PER_JOB).zip(routes.chunks_mut(PER_JOB));
        let zones = &*self.zones;
        parallel::share(
            jobs.collect(),
            self.searchers.iter_mut(),
            |(queries, routes), searcher| {
                for (query, route) in queries.iter().zip(routes) {
                    *route = find(searcher, zones, query);
                }
            },
        );
        routes
    }

    /// Asks for a route in the background. [`RouteFound`] comes in a tick that depends on the
    /// work counted and not on the clock.
    ///
    /// Zones take turns. Within one, requests are served by age, and each point of priority counts
    /// as half a second of it, so none starves.
    pub fn request(&mut self, query: RouteQuery, priority: i8) -> RouteTicket {
        let haste = Haste {
            priority,
            is_urgent: false,
        };
        self.service.ask(None, query, haste, self.clock.tick())
    }

    /// Withdraws a request, and says whether it was still unanswered.
    pub fn cancel(&mut self, ticket: RouteTicket) -> bool {
        self.service.cancel(service::Asker::Game(ticket))
    }
}

fn find(searcher: &mut Searcher, zones: &Zones, query: &RouteQuery) -> Result<Route, RouteError> {
    let mut route = Route::default();
    searcher
        .find(zones.atlas(), query, &mut route)
        .map(|()| route)
}

/// Adds what a searcher has done since `counted`.
pub(crate) fn count_searches(counters: &mut Counters, now: SearchStats, counted: &mut SearchStats) {
    counters.add("routes_direct", now.direct - counted.direct);
    counters.add("routes_searched", now.searched - counted.searched);
    counters.add("cells_expanded", now.expanded - counted.expanded);
    counters.add("search_work", now.work - counted.work);
    *counted = now;
}

/// Waits for the background work, whose results then keep until the next tick.
fn join(mut service: ResMut<RouteService>) {
    let _span = tracing::info_span!("await_background_routes").entered();
    service.join();
}

fn collect(mut service: ResMut<RouteService>, mut found: MessageWriter<RouteFound>) {
    found.write_batch(service.take_game_routes());
}

fn dispatch(
    mut service: ResMut<RouteService>,
    zones: Res<Zones>,
    settings: Res<ThrongSettings>,
    mut counters: ResMut<Counters>,
    mut ticks_to_wait: Local<usize>,
) {
    service.count(&mut counters);
    service.work_in_background(&zones, settings.background_route_budget);
    // Thousands of zones are summed less often.
    *ticks_to_wait = ticks_to_wait.checked_sub(1).unwrap_or_else(|| {
        let bytes: Vec<_> = zones.iter().map(|(_, grid)| grid.memory() as u64).collect();
        counters.set("bytes/zones", bytes.iter().sum());
        bytes.len() / 64
    });
}

pub(crate) fn build(app: &mut App) {
    let tick_rate = app.world().resource::<TickClock>().rate();
    app.insert_resource(RouteService::new(tick_rate))
        .save_message::<RouteFound>()
        .add_opening(Turn::FIRST, join)
        .add_turn(Commands, Turn::FIRST, collect)
        .add_closing(Turn::LAST, dispatch)
        .add_store::<store::RouteStore>();
}
