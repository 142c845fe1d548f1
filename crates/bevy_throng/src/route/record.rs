//! The record of routes that have been asked for and not yet handed over.

use super::{RouteService, RouteTicket, lane::Request};
use crate::{
    state::{Capture, EntityRef, Store, ensure},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use throng_nav::{Route, RouteError, RouteQuery};

pub(super) struct RouteStore;

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    next_ticket: u64,
    requests: Vec<RequestRecord>,
}

#[derive(Serialize, Deserialize)]
struct RequestRecord {
    ticket: RouteTicket,
    rank: i64,
    agent: Option<EntityRef>,
    query: RouteQuery,
    progress: Progress,
}

#[derive(Serialize, Deserialize)]
enum Progress {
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
    let queued = queued
        .chain(&service.incoming)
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
    const NAME: &'static str = "routes";
    type Record = Record;

    fn capture(world: &World, capture: &mut Capture) -> Record {
        let service = world.resource::<RouteService>();
        let wanted = requests(world).filter(|(request, _)| service.is_wanted(request));
        let records = wanted.map(|(request, progress)| RequestRecord {
            ticket: request.ticket,
            rank: request.rank,
            agent: request.agent.map(|agent| capture.entity(world, agent)),
            query: request.query.clone(),
            progress,
        });
        Record {
            next_ticket: service.next_ticket,
            requests: records.collect(),
        }
    }

    fn check(world: &mut World) -> Result<(), String> {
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
