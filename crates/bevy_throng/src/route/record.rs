//! The record of routes that have been asked for and not yet handed over.

use super::{RouteService, RouteTicket, lane::Request};
use crate::{
    state::{Capture, EntityRef, Store, ensure},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, collections::BTreeSet};
use throng_nav::{Route, RouteError, RouteQuery};

pub(super) struct RouteStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) next_ticket: u64,
    pub(super) requests: Vec<RequestRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RequestRecord {
    pub(super) ticket: RouteTicket,
    pub(super) rank: i64,
    pub(super) agent: Option<EntityRef>,
    pub(super) query: RouteQuery,
    pub(super) progress: Progress,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Progress {
    Queued,
    Paused {
        work: u64,
        restarts: u8,
        is_stale: bool,
    },
    Answered(Result<Route, RouteError>),
}

fn requests(world: &World) -> impl Iterator<Item = (&Request, Progress)> {
    let (service, revision) = (
        world.resource::<RouteService>(),
        world.resource::<Zones>().revision,
    );
    let queued = service.lanes.iter().flat_map(|lane| lane.queue.values());
    let mut queued: Vec<_> = queued.chain(&service.incoming).collect();
    queued.sort_unstable_by_key(|request| request.ticket);
    let queued = queued
        .into_iter()
        .map(|request| (request, Progress::Queued));
    let paused = service.lanes.iter().filter_map(move |lane| {
        let paused = lane.paused.as_ref()?;
        let (work, restarts, is_stale) =
            (paused.work, paused.restarts, paused.revision != revision);
        Some((
            &paused.request,
            Progress::Paused {
                work,
                restarts,
                is_stale,
            },
        ))
    });
    let answers = service.answers.iter();
    let answered = answers.map(|(request, route)| (request, Progress::Answered(route.clone())));
    queued.chain(paused).chain(answered)
}

impl Store for RouteStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "routes".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        // The walkers of a zone or an agent ask again.
        if !capture.is_whole() {
            return Record::default();
        }
        let (world, service) = (capture.world, capture.world.resource::<RouteService>());
        let wanted = requests(world).filter(|(request, _)| service.is_wanted(request));
        let records = wanted.map(|(request, progress)| RequestRecord {
            ticket: request.ticket,
            rank: request.rank,
            agent: request.agent.map(|agent| capture.entity(agent)),
            query: request.query.clone(),
            progress,
        });
        Record {
            next_ticket: service.next_ticket,
            requests: records.collect(),
        }
    }

    fn check(world: &mut World) -> Result<(), String> {
        world.resource_mut::<RouteService>().join();
        let service = world.resource::<RouteService>();
        let known: BTreeSet<_> = requests(world).map(|(request, _)| request.ticket).collect();
        for ticket in service.agent_tickets.values().chain(&service.game_tickets) {
            ensure!(
                known.contains(ticket),
                "{ticket:?} is wanted and in no queue"
            );
        }
        Ok(())
    }
}
