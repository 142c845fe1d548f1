//! Putting route requests back.

use super::{
    RouteService, RouteTicket,
    lane::{Paused, Request},
    record_v1::ProgressRecord,
    record_v3::Record,
};
use crate::{
    state::{Apply, Incoming, LoadError, Restore},
    tick::TickClock,
    zone::Zones,
};
use throng_nav::{Route, RouteQuery};

pub(super) fn prepare(record: Record, _: &Incoming) -> Result<Apply, LoadError> {
    let is_given = |ticket: u64| ticket < record.next_ticket;
    let are_given = record
        .requests
        .iter()
        .all(|(saved, _)| is_given(saved.ticket));
    LoadError::unless(
        are_given && record.next_ticket < 1 << 62,
        "a ticket is impossible",
    )?;
    Ok(Box::new(|restore| {
        if restore.is_whole() {
            // After the portals, which a search must see.
            restore.finally(|restore| apply(restore, record));
        }
    }))
}

fn apply(restore: &mut Restore, record: Record) {
    let zones = restore.world.resource::<Zones>();
    let mut service = RouteService::new(restore.world.resource::<TickClock>().rate());
    service.next_ticket = record.next_ticket;
    for (lane, turn) in service.lanes.iter_mut().zip(record.turns) {
        lane.turn = turn;
    }
    for (saved, particulars) in record.requests {
        let mut query = RouteQuery::from(saved.query);
        query.class = query.class.with_side(particulars.side);
        if particulars.needs_sight {
            query.goal = query.goal.in_sight();
        }
        let request = Request {
            ticket: RouteTicket(saved.ticket),
            rank: saved.rank,
            is_urgent: particulars.is_urgent,
            agent: saved.agent.map(|agent| restore.entity(agent)),
            query,
        };
        service.want(&request);
        let lane = &mut service.lanes[request.lane()];
        match saved.progress {
            ProgressRecord::Answered(route) => {
                service.answers.push((request, route.map(Into::into)))
            }
            ProgressRecord::Paused {
                work,
                restarts,
                is_stale,
            } if lane.paused.is_none() => {
                // However a search is sliced, the same work brings it to the same state.
                let (search, atlas, route) =
                    (&mut lane.searcher, zones.atlas(), &mut Route::default());
                let is_resumed = !is_stale
                    && search.start(atlas, &request.query, 0, route).is_pending()
                    && search.resume(atlas, work, route).is_pending();
                lane.counted = lane.searcher.stats();
                lane.paused = Some(Paused {
                    request,
                    revision: zones.revision,
                    is_stale: !is_resumed,
                    work,
                    restarts,
                });
            }
            _ => lane.push(request),
        }
    }
    restore.world.insert_resource(service);
}
