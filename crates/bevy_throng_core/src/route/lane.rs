//! One queue of route requests, worked off a slice at a time. The zones take turns.

use super::RouteTicket;
use bevy_ecs::prelude::*;
use std::{collections::BTreeMap, task::Poll};
use throng_nav::{Atlas, MapId, Route, RouteError, RouteQuery, SearchStats, Searcher};

/// After so many edits have made a paused search start again, it may run to its end.
const MOST_RESTARTS: u8 = 2;
/// A zone's turn ends with the search that passes so much work.
const WORK_PER_TURN: u64 = 30_000;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) ticket: RouteTicket,
    /// The tick of asking, moved forward by the priority. A zone's lowest is served first.
    pub(super) rank: i64,
    pub(super) is_urgent: bool,
    pub(super) agent: Option<Entity>,
    pub(super) query: RouteQuery,
}

type QueueKey = (MapId, i64, RouteTicket);

impl Request {
    fn key(&self) -> QueueKey {
        (self.query.from.map, self.rank, self.ticket)
    }
}

pub(super) struct Paused {
    pub(super) request: Request,
    /// Of the maps when it began.
    pub(super) revision: u64,
    /// An edit since then concerns it.
    pub(super) is_stale: bool,
    /// Done since it began, which stands for its state in the hash.
    pub(super) work: u64,
    pub(super) restarts: u8,
}

pub(super) type Answer = (Request, Result<Route, RouteError>);

/// What a lane may do in one go.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// Of the maps now.
    pub(super) revision: u64,
    pub(super) work: u64,
    /// The paused search runs to its end, whatever that takes.
    pub(super) finishes_paused: bool,
}

#[derive(Default)]
pub(super) struct Lane {
    pub(super) queue: BTreeMap<QueueKey, Request>,
    /// The map whose turn it is, and the work that it has had in it.
    pub(super) turn: (MapId, u64),
    pub(super) paused: Option<Paused>,
    pub(super) answers: Vec<Answer>,
    pub(super) searcher: Searcher,
    pub(super) counted: SearchStats,
}

impl Lane {
    pub(super) fn has_work(&self) -> bool {
        !self.queue.is_empty() || self.paused.is_some()
    }

    pub(super) fn push(&mut self, request: Request) {
        self.queue.insert(request.key(), request);
    }

    pub(super) fn remove(&mut self, request: &Request) {
        self.queue.remove(&request.key());
        self.paused
            .take_if(|paused| paused.request.ticket == request.ticket);
    }

    /// The paused search, if edits keep it from ever ending.
    pub(super) fn starving(&self) -> Option<RouteTicket> {
        let paused = self.paused.as_ref()?;
        let restarts = paused.restarts.saturating_add(paused.is_stale.into());
        (restarts >= MOST_RESTARTS).then_some(paused.request.ticket)
    }

    fn next_request(&mut self) -> Option<Request> {
        let (MapId(map), work) = self.turn;
        let first = MapId(map.wrapping_add((work >= WORK_PER_TURN).into()));
        let onward = self.queue.range((first, i64::MIN, RouteTicket(0))..);
        let (&key, _) = onward.chain(&self.queue).next()?;
        if key.0 != self.turn.0 || work >= WORK_PER_TURN {
            self.turn = (key.0, 0);
        }
        self.queue.remove(&key)
    }

    pub(super) fn work(&mut self, atlas: &Atlas, mut allowance: Allowance) {
        let limit = self.searcher.stats().work.saturating_add(allowance.work);
        while self.searcher.stats().work < limit {
            let (mut route, began) = (Route::default(), self.searcher.stats().work);
            let (mut search, mut poll) = match self.paused.take() {
                Some(paused) if !paused.is_stale => (paused, Poll::Pending),
                stale => {
                    let restarts = stale
                        .as_ref()
                        .map_or(0, |stale| stale.restarts.saturating_add(1));
                    let again = stale.map(|stale| stale.request);
                    let Some(request) = again.or_else(|| self.next_request()) else {
                        return;
                    };
                    let poll = self.searcher.start(atlas, &request.query, 0, &mut route);
                    let search = Paused {
                        request,
                        revision: allowance.revision,
                        is_stale: false,
                        work: 0,
                        restarts,
                    };
                    (search, poll)
                }
            };
            let is_unbounded = std::mem::take(&mut allowance.finishes_paused);
            if poll.is_pending() {
                let before = self.searcher.stats().work;
                let budget = if is_unbounded {
                    u64::MAX
                } else {
                    limit.saturating_sub(before)
                };
                poll = self.searcher.resume(atlas, budget, &mut route);
                search.work = search
                    .work
                    .saturating_add(self.searcher.stats().work - before);
            }
            self.turn.1 = self
                .turn
                .1
                .saturating_add(self.searcher.stats().work - began);
            match poll {
                Poll::Ready(found) => self.answers.push((search.request, found.map(|()| route))),
                Poll::Pending => self.paused = Some(search),
            }
        }
    }
}
