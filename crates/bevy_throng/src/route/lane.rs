//! One queue of route requests, worked off a slice at a time.

use super::RouteTicket;
use bevy_ecs::prelude::*;
use std::{collections::BTreeMap, task::Poll};
use throng_nav::{Atlas, Route, RouteError, RouteQuery, SearchStats, Searcher};

/// After so many edits have made a paused search start again, it runs to its end.
const MOST_RESTARTS: u8 = 2;

#[derive(Clone)]
pub(super) struct Request {
    pub(super) ticket: RouteTicket,
    /// The tick of asking, moved forward by the priority. The lowest is served first.
    pub(super) rank: i64,
    pub(super) agent: Option<Entity>,
    pub(super) query: RouteQuery,
}

pub(super) struct Paused {
    pub(super) request: Request,
    /// Of the maps when it began.
    pub(super) revision: u64,
    /// Done since it began, which stands for its state in the hash.
    pub(super) work: u64,
    pub(super) restarts: u8,
}

pub(super) type Answer = (Request, Result<Route, RouteError>);

#[derive(Default)]
pub(super) struct Lane {
    pub(super) queue: BTreeMap<(i64, RouteTicket), Request>,
    pub(super) paused: Option<Paused>,
    pub(super) answers: Vec<Answer>,
    pub(super) searcher: Searcher,
    pub(super) counted: SearchStats,
}

impl Lane {
    pub(super) fn len(&self) -> usize {
        self.queue.len() + usize::from(self.paused.is_some())
    }

    pub(super) fn push(&mut self, request: Request) {
        self.queue.insert((request.rank, request.ticket), request);
    }

    pub(super) fn retain(&mut self, is_wanted: impl Fn(&Request) -> bool) {
        self.queue.retain(|_, request| is_wanted(request));
        self.paused.take_if(|paused| !is_wanted(&paused.request));
    }

    pub(super) fn work(&mut self, atlas: &Atlas, revision: u64, budget: u64) {
        let limit = self.searcher.stats().work.saturating_add(budget);
        while self.searcher.stats().work < limit {
            let mut route = Route::default();
            let (mut search, mut poll) = match self.paused.take() {
                Some(paused) if paused.revision == revision => (paused, Poll::Pending),
                stale => {
                    let restarts = stale
                        .as_ref()
                        .map_or(0, |stale| stale.restarts.saturating_add(1));
                    let next = || self.queue.pop_first().map(|(_, request)| request);
                    let Some(request) = stale.map(|stale| stale.request).or_else(next) else {
                        return;
                    };
                    let poll = self.searcher.start(atlas, &request.query, 0, &mut route);
                    let search = Paused {
                        request,
                        revision,
                        work: 0,
                        restarts,
                    };
                    (search, poll)
                }
            };
            if poll.is_pending() {
                let before = self.searcher.stats().work;
                let budget = match search.restarts < MOST_RESTARTS {
                    true => limit.saturating_sub(before),
                    false => u64::MAX,
                };
                poll = self.searcher.resume(atlas, budget, &mut route);
                search.work = search
                    .work
                    .saturating_add(self.searcher.stats().work - before);
            }
            match poll {
                Poll::Ready(found) => self.answers.push((search.request, found.map(|()| route))),
                Poll::Pending => self.paused = Some(search),
            }
        }
    }
}
