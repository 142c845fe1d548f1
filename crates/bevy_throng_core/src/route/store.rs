//! The store of routes that have been asked for and not yet handed over.

use super::{
    RouteService,
    lane::Request,
    record_v1::{self, ProgressRecord, QueryRecord, RequestRecord, RouteRecord},
    record_v2,
    record_v3::{Particulars, Record},
};
use crate::{
    state::{Apply, Capture, Few, Incoming, LoadError, OldData, Store, ensure},
    tick::Turn,
    zone::Zones,
};
use bevy_ecs::prelude::*;
use std::collections::BTreeSet;
use throng_nav::{Goal, Route, RouteQuery};

pub(super) struct RouteStore;

impl From<&Route> for RouteRecord {
    #[inline]
    fn from(route: &Route) -> Self {
        Self(Few(route.to_bytes()))
    }
}

impl From<RouteRecord> for Route {
    #[inline]
    fn from(RouteRecord(bytes): RouteRecord) -> Self {
        Self::from_bytes(bytes.0)
    }
}

impl From<&RouteQuery> for QueryRecord {
    fn from(query: &RouteQuery) -> Self {
        Self {
            from: query.from,
            cells: query.goal.cells().iter().copied().collect(),
            range: query.goal.range(),
            map: query.goal.map(),
            or_closest: query.goal.is_or_closest(),
            class: query.class.with_side(1),
        }
    }
}

impl From<QueryRecord> for RouteQuery {
    fn from(saved: QueryRecord) -> Self {
        let mut goal = Goal::nearest_of(saved.cells.0).within(saved.range);
        if let Some(map) = saved.map {
            goal = goal.on_map(map);
        }
        if saved.or_closest {
            goal = goal.or_closest();
        }
        Self::new(saved.from, goal).class(saved.class)
    }
}

fn requests(world: &World) -> impl Iterator<Item = (&Request, ProgressRecord)> {
    let (service, zones) = (world.resource::<RouteService>(), world.resource::<Zones>());
    let queued = service.lanes.iter().flat_map(|lane| lane.queue.values());
    let mut queued: Vec<_> = queued.chain(&service.incoming).collect();
    queued.sort_unstable_by_key(|request| request.ticket);
    let queued = queued
        .into_iter()
        .map(|request| (request, ProgressRecord::Queued));
    let paused = service.lanes.iter().filter_map(move |lane| {
        let paused = lane.paused.as_ref()?;
        let (work, restarts) = (paused.work, paused.restarts);
        let is_stale = paused.is_stale || zones.is_outdated(&paused.request.query, paused.revision);
        Some((
            &paused.request,
            ProgressRecord::Paused {
                work,
                restarts,
                is_stale,
            },
        ))
    });
    let answers = service.answers.iter();
    let answered = answers.map(|(request, route)| {
        (
            request,
            ProgressRecord::Answered(route.as_ref().map(Into::into).map_err(|&error| error)),
        )
    });
    queued.chain(paused).chain(answered)
}

impl Store for RouteStore {
    const IS_STORED_BY_POSITION: bool = true;
    const VERSION: u32 = 3;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
        "routes".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        // The walkers of a zone or an agent ask again.
        if !capture.is_whole() {
            return Record::default();
        }
        let (world, service) = (capture.world, capture.world.resource::<RouteService>());
        let wanted = requests(world).filter(|(request, _)| service.is_wanted(request));
        let records = wanted.map(|(request, progress)| {
            let record = RequestRecord {
                ticket: request.ticket.0,
                rank: request.rank,
                agent: request.agent.map(|agent| capture.entity(agent)),
                query: (&request.query).into(),
                progress,
            };
            let particulars = Particulars {
                is_urgent: request.is_urgent,
                needs_sight: request.query.goal.needs_sight(),
                side: request.query.class.side(),
            };
            (record, particulars)
        });
        let mut turns: Vec<_> = service.lanes.iter().map(|lane| lane.turn).collect();
        while turns.pop_if(|turn| *turn == Default::default()).is_some() {}
        Record {
            next_ticket: service.next_ticket,
            requests: records.collect(),
            turns,
        }
    }

    fn migrate(old: OldData) -> Result<Record, String> {
        match old.version() {
            1 => Ok(record_v2::Record::from(old.read::<record_v1::Record>()?).into()),
            2 => old.read::<record_v2::Record>().map(Record::from),
            _ => old.refuse(),
        }
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn check(world: &mut World) -> Result<(), String> {
        world.resource_mut::<RouteService>().join();
        let service = world.resource::<RouteService>();
        let known: BTreeSet<_> = requests(world).map(|(request, _)| request.ticket).collect();
        for Request { ticket, .. } in service.wanted.values() {
            ensure!(
                known.contains(ticket),
                "{ticket:?} is wanted and in no queue"
            );
        }
        Ok(())
    }
}
