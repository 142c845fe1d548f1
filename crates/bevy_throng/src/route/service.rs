//! The queue of long routes.
//!
//! Requests are dealt to a fixed number of lanes, whatever the number of threads. Each lane does a
//! counted amount of work within the tick, and another between two ticks on Bevy's async pool. The
//! next tick completes that, so which routes are ready never depends on the clock.

use super::{
    RouteFound, RouteTicket,
    background::Shift,
    count_searches,
    lane::{Answer, Lane, Request},
};
use crate::{diagnostics::Counters, tick::parallel, zone::Zones};
use bevy_ecs::{entity::EntityHashMap, prelude::*};

use std::collections::BTreeSet;
use throng_nav::{Route, RouteError, RouteQuery};

pub(super) const LANES: usize = 8;

#[derive(Resource)]
pub(crate) struct RouteService {
    /// Empty while they work in the background.
    pub(super) lanes: Vec<Lane>,
    working: Vec<Shift>,
    /// Not yet dealt to a lane.
    pub(super) incoming: Vec<Request>,
    pub(super) answers: Vec<Answer>,
    /// The tickets that are still wanted.
    pub(super) agent_tickets: EntityHashMap<RouteTicket>,
    pub(super) game_tickets: BTreeSet<RouteTicket>,
    pub(super) next_ticket: u64,
    ticks_per_priority: i64,
    last_worked: u32,
    has_unwanted: bool,
    found_in_background: u64,
}

impl RouteService {
    pub(super) fn new(tick_rate: u32) -> Self {
        Self {
            lanes: (0..LANES).map(|_| Lane::default()).collect(),
            working: Vec::new(),
            incoming: Vec::new(),
            answers: Vec::new(),
            agent_tickets: EntityHashMap::new(),
            game_tickets: BTreeSet::new(),
            next_ticket: 0,
            ticks_per_priority: tick_rate.div_ceil(2).into(),
            last_worked: 0,
            has_unwanted: false,
            found_in_background: 0,
        }
    }

    pub(super) fn ask(
        &mut self,
        agent: Option<Entity>,
        query: RouteQuery,
        priority: i8,
        tick: u32,
    ) -> RouteTicket {
        let ticket = RouteTicket(self.next_ticket);
        self.next_ticket += 1;
        self.want(Request {
            ticket,
            rank: i64::from(tick) - i64::from(priority) * self.ticks_per_priority,
            agent,
            query,
        });
        ticket
    }

    fn want(&mut self, request: Request) {
        self.note_ticket(&request);
        self.incoming.push(request);
    }

    pub(super) fn note_ticket(&mut self, request: &Request) {
        match request.agent {
            Some(agent) => {
                self.has_unwanted |= self.agent_tickets.insert(agent, request.ticket).is_some()
            }
            None => drop(self.game_tickets.insert(request.ticket)),
        }
    }

    /// Replaces any request that the agent has.
    pub(crate) fn ask_for_agent(
        &mut self,
        agent: Entity,
        query: RouteQuery,
        priority: i8,
        tick: u32,
    ) {
        self.ask(Some(agent), query, priority, tick);
    }

    pub(super) fn is_wanted(&self, request: &Request) -> bool {
        match request.agent {
            Some(agent) => self.agent_tickets.get(&agent) == Some(&request.ticket),
            None => self.game_tickets.contains(&request.ticket),
        }
    }

    pub(crate) fn has_request_of(&self, agent: Entity) -> bool {
        self.agent_tickets.contains_key(&agent)
    }

    pub(super) fn cancel(&mut self, ticket: RouteTicket) -> bool {
        self.has_unwanted = true;
        self.game_tickets.remove(&ticket)
    }

    pub(crate) fn retain_agents(&mut self, is_waiting: impl Fn(Entity) -> bool) {
        let before = self.agent_tickets.len();
        if before > 0 {
            self.agent_tickets.retain(|&agent, _| is_waiting(agent));
            self.has_unwanted |= self.agent_tickets.len() < before;
        }
    }

    /// Does the tick's share of work. Later calls in the same tick do an eighth of it.
    pub(crate) fn work_in_tick(&mut self, zones: &Zones, budget: u64, tick: u32) {
        let is_again = std::mem::replace(&mut self.last_worked, tick) == tick;
        let busy = self.deal();
        let budget = (budget >> (3 * u32::from(is_again))).div_ceil(busy.max(1) as u64);
        let jobs = self.lanes.iter_mut().filter(|lane| lane.len() > 0);
        parallel::share(jobs.collect(), 0..parallel::threads(), |lane, _| {
            lane.work(zones.atlas(), zones.revision, budget);
        });
        self.gather();
    }

    pub(super) fn work_in_background(&mut self, zones: &Zones, budget: u64) {
        let busy = self.deal();
        if busy == 0 {
            return;
        }
        // A lane gets no more than half, so that one long search cannot hold up the next tick.
        let budget = budget.div_ceil(busy.max(2) as u64).max(1);
        let begin = |lane| Shift::begin(lane, &zones.atlas, zones.revision, budget);
        self.working.extend(self.lanes.drain(..).map(begin));
    }

    /// Ends the background work.
    pub(crate) fn join(&mut self) {
        self.lanes.extend(Shift::end_all(&mut self.working));
        self.found_in_background += self.gather() as u64;
    }

    /// The routes that have been found for agents and not yet handed over.
    pub(crate) fn agent_routes(&self) -> impl Iterator<Item = (Entity, &Route)> {
        let wanted = self
            .answers
            .iter()
            .filter(|answer| self.is_wanted(&answer.0));
        wanted.filter_map(|(request, route)| Some((request.agent?, route.as_ref().ok()?)))
    }

    pub(crate) fn take_agent_routes(&mut self) -> Vec<(Entity, Result<Route, RouteError>)> {
        let answers = self
            .answers
            .extract_if(.., |(request, _)| request.agent.is_some());
        let wanted = answers.filter_map(|(request, route)| {
            let agent = request.agent?;
            (self.agent_tickets.get(&agent) == Some(&request.ticket)).then_some(())?;
            self.agent_tickets.remove(&agent);
            Some((agent, route))
        });
        wanted.collect()
    }

    pub(super) fn take_game_routes(&mut self) -> impl Iterator<Item = RouteFound> {
        let answers = self
            .answers
            .extract_if(.., |(request, _)| request.agent.is_none());
        let found = answers.map(|(Request { ticket, .. }, route)| RouteFound { ticket, route });
        found.filter(|found| self.game_tickets.remove(&found.ticket))
    }

    pub(super) fn count(&mut self, counters: &mut Counters) {
        for lane in &mut self.lanes {
            count_searches(counters, lane.searcher.stats(), &mut lane.counted);
        }
        let in_background = std::mem::take(&mut self.found_in_background);
        counters.add("routes_background", in_background);
        let queued = self.agent_tickets.len() + self.game_tickets.len();
        counters.set("route_queue", queued as u64);
    }

    /// Brings the lanes up to date, and returns how many have work.
    fn deal(&mut self) -> usize {
        for request in self.incoming.drain(..) {
            self.lanes[request.ticket.0 as usize % LANES].push(request);
        }
        if std::mem::take(&mut self.has_unwanted) {
            let mut lanes = std::mem::take(&mut self.lanes);
            for lane in &mut lanes {
                lane.retain(|request| self.is_wanted(request));
            }
            self.lanes = lanes;
        }
        self.lanes.iter().filter(|lane| lane.len() > 0).count()
    }

    fn gather(&mut self) -> usize {
        let before = self.answers.len();
        for lane in &mut self.lanes {
            self.answers.append(&mut lane.answers);
        }
        self.answers.len() - before
    }
}
