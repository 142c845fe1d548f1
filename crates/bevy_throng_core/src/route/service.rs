//! The queue of long routes.
//!
//! Requests are dealt to a fixed number of lanes, whatever the number of threads. Each lane does a
//! counted amount of work within the tick, and another between two ticks on Bevy's async pool. The
//! next tick completes that, so which routes are ready never depends on the clock.

use super::{
    RouteFound, RouteTicket,
    background::Shift,
    count_searches,
    lane::{Allowance, Answer, Lane, Request},
};
use crate::{diagnostics::Counters, tick::parallel, zone::Zones};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use throng_nav::{Route, RouteError, RouteQuery};

/// The lane of urgent requests, which comes after the others.
const URGENT: usize = 8;
pub(super) const LANES: usize = URGENT + 1;

/// An agent has one request at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Asker {
    Agent(Entity),
    Game(RouteTicket),
}

impl Request {
    fn asker(&self) -> Asker {
        self.agent.map_or(Asker::Game(self.ticket), Asker::Agent)
    }

    pub(super) fn lane(&self) -> usize {
        if self.is_urgent {
            URGENT
        } else {
            self.ticket.0 as usize % URGENT
        }
    }
}

/// How soon a route is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Haste {
    pub(crate) priority: i8,
    pub(crate) is_urgent: bool,
}

/// The answer to an agent's request.
pub(crate) type AgentRoute = (Entity, RouteQuery, Result<Route, RouteError>);

#[derive(Resource)]
pub(crate) struct RouteService {
    /// Empty while they work in the background.
    pub(super) lanes: Vec<Lane>,
    working: Vec<Shift>,
    /// Not yet dealt to a lane, and not yet taken out of one.
    pub(super) incoming: Vec<Request>,
    withdrawn: Vec<Request>,
    pub(super) answers: Vec<Answer>,
    pub(super) wanted: HashMap<Asker, Request>,
    pub(super) next_ticket: u64,
    ticks_per_priority: i64,
    last_worked: u32,
    found_in_background: u64,
}

impl RouteService {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self {
            lanes: (0..LANES).map(|_| Lane::default()).collect(),
            working: Vec::new(),
            incoming: Vec::new(),
            withdrawn: Vec::new(),
            answers: Vec::new(),
            wanted: HashMap::new(),
            next_ticket: 0,
            ticks_per_priority: tick_rate.div_ceil(2).into(),
            last_worked: 0,
            found_in_background: 0,
        }
    }

    /// Replaces any request that the agent has.
    pub(crate) fn ask(
        &mut self,
        agent: Option<Entity>,
        query: RouteQuery,
        haste: Haste,
        tick: u32,
    ) -> RouteTicket {
        let ticket = RouteTicket(self.next_ticket);
        self.next_ticket += 1;
        let request = Request {
            ticket,
            rank: i64::from(tick) - i64::from(haste.priority) * self.ticks_per_priority,
            is_urgent: haste.is_urgent,
            agent,
            query,
        };
        self.want(&request);
        self.incoming.push(request);
        ticket
    }

    pub(super) fn want(&mut self, request: &Request) {
        let replaced = self.wanted.insert(request.asker(), request.clone());
        self.withdrawn.extend(replaced);
    }

    pub(super) fn is_wanted(&self, request: &Request) -> bool {
        let wanted = self.wanted.get(&request.asker());
        wanted.is_some_and(|wanted| wanted.ticket == request.ticket)
    }

    /// What an agent has asked for, and whether urgently.
    pub(crate) fn request_of(&self, agent: Entity) -> Option<(&RouteQuery, bool)> {
        let request = self.wanted.get(&Asker::Agent(agent))?;
        Some((&request.query, request.is_urgent))
    }

    pub(super) fn cancel(&mut self, asker: Asker) -> bool {
        let request = self.wanted.remove(&asker);
        request
            .map(|request| self.withdrawn.push(request))
            .is_some()
    }

    pub(crate) fn withdraw(&mut self, agent: Entity) {
        self.cancel(Asker::Agent(agent));
    }

    /// Does the tick's share of work. Later calls in the same tick do an eighth of it.
    pub(crate) fn work_in_tick(&mut self, zones: &Zones, budget: u64, tick: u32) {
        let is_again = std::mem::replace(&mut self.last_worked, tick) == tick;
        self.deal(zones);
        let allowances = self.allowances(zones, budget >> (3 * u32::from(is_again)), 1);
        let jobs = self.lanes.iter_mut().zip(allowances);
        let jobs = jobs.filter(|(lane, _)| lane.has_work()).collect();
        parallel::share(jobs, 0..parallel::threads(), |(lane, allowance), _| {
            lane.work(zones.atlas(), allowance);
        });
        self.gather();
    }

    pub(super) fn work_in_background(&mut self, zones: &Zones, budget: u64) {
        self.deal(zones);
        if !self.lanes.iter().any(Lane::has_work) {
            return;
        }
        // A lane gets no more than half, so that one long search cannot hold up the next tick. Of
        // those that edits would restart for ever, one at a time may.
        let mut allowances = self.allowances(zones, budget.max(1), 2);
        let starving = self.lanes.iter().map(Lane::starving).zip(0..);
        if let Some((_, lane)) = starving.filter(|(ticket, _)| ticket.is_some()).min() {
            allowances[lane].finishes_paused = true;
        }
        let begin = |(lane, allowance)| Shift::begin(lane, &zones.atlas, allowance);
        self.working
            .extend(self.lanes.drain(..).zip(allowances).map(begin));
    }

    /// Shares out a budget, into so many parts at least. Urgent requests get half of it or more.
    fn allowances(&self, zones: &Zones, budget: u64, fewest_parts: u64) -> [Allowance; LANES] {
        let is_busy = |lane: &Lane| u64::from(lane.has_work());
        let ordinary: u64 = self.lanes.iter().take(URGENT).map(is_busy).sum();
        let urgent = self.lanes.get(URGENT).map_or(0, is_busy);
        std::array::from_fn(|lane| {
            let parts = if lane == URGENT {
                1 + ordinary.min(1)
            } else {
                ordinary << urgent
            };
            Allowance {
                revision: zones.revision,
                work: budget.div_ceil(parts.max(fewest_parts)),
                finishes_paused: false,
            }
        })
    }

    /// Ends the background work.
    pub(crate) fn join(&mut self) {
        self.lanes.extend(Shift::end_all(&mut self.working));
        self.found_in_background += self.gather() as u64;
    }

    /// The routes that have been found for agents and not yet handed over.
    pub(crate) fn agent_routes(&self) -> impl Iterator<Item = (Entity, &RouteQuery, &Route)> {
        let wanted = self
            .answers
            .iter()
            .filter(|answer| self.is_wanted(&answer.0));
        wanted.filter_map(|(request, route)| {
            Some((request.agent?, &request.query, route.as_ref().ok()?))
        })
    }

    pub(crate) fn take_agent_routes(&mut self) -> Vec<AgentRoute> {
        let answers = self.take_answers(|request| request.agent.is_some());
        let routes =
            answers.filter_map(|(request, route)| Some((request.agent?, request.query, route)));
        routes.collect()
    }

    pub(super) fn take_game_routes(&mut self) -> impl Iterator<Item = RouteFound> {
        let answers = self.take_answers(|request| request.agent.is_none());
        answers.map(|(Request { ticket, .. }, route)| RouteFound { ticket, route })
    }

    fn take_answers(&mut self, is_meant: fn(&Request) -> bool) -> impl Iterator<Item = Answer> {
        let mut answers = Vec::from_iter(self.answers.extract_if(.., |answer| is_meant(&answer.0)));
        answers.retain(|(request, _)| {
            self.is_wanted(request) && self.wanted.remove(&request.asker()).is_some()
        });
        answers.into_iter()
    }

    pub(super) fn count(&mut self, counters: &mut Counters) {
        for lane in &mut self.lanes {
            count_searches(counters, lane.searcher.stats(), &mut lane.counted);
        }
        let in_background = std::mem::take(&mut self.found_in_background);
        counters.add("routes_background", in_background);
        counters.set("route_queue", self.wanted.len() as u64);
    }

    /// Brings the lanes up to date.
    fn deal(&mut self, zones: &Zones) {
        for request in std::mem::take(&mut self.incoming) {
            self.lanes[request.lane()].push(request);
        }
        for request in std::mem::take(&mut self.withdrawn) {
            self.lanes[request.lane()].remove(&request);
        }
        for paused in self
            .lanes
            .iter_mut()
            .filter_map(|lane| lane.paused.as_mut())
        {
            paused.is_stale |= zones.is_outdated(&paused.request.query, paused.revision);
        }
        if self.wanted.is_empty() {
            self.wanted.shrink_to(1024);
        }
    }

    fn gather(&mut self) -> usize {
        let before = self.answers.len();
        for lane in &mut self.lanes {
            self.answers.append(&mut lane.answers);
        }
        self.answers.len() - before
    }
}
