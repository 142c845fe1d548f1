//! What the lists cannot tell about an errand: that bodies bar its way, or that its job has to wait for
//! another, or for somebody to leave.

use super::{
    Stow,
    areas::point,
    backoff::back_off,
    barrier::{Barrier, MOST_BARRIERS},
    census::Bodies,
    closure::{Closure, ComingEdits, closes},
    dispatcher::{Dispatcher, Notice},
    errand::{Chore, Errand, Purpose, Stop},
    view::BoardView,
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    action::{Slot, Target, Task},
    movement::GoTo,
    nav::{Area, Cell},
};
use std::time::Duration;

/// A job that would shut somebody in is offered again after so long.
const OCCUPIED_MILLIS: u32 = 3_000;
/// One that awaits another is offered when that is over, or after so long, since it may never be.
const AWAITING_MILLIS: u32 = 30_000;
/// A builder gives up when it has been sent out so often.
const MOST_EXITS: u8 = 4;
const LONGEST_LEAVING: Duration = Duration::from_secs(60);

enum HoldUp {
    Awaits(Entity),
    Occupied {
        /// See [`Closure::exits`].
        builder: Option<(Cell, Vec<Cell>)>,
        /// Each with where it is asked to go.
        others: Vec<(Entity, Option<Cell>)>,
    },
}

fn stops(errand: &Errand) -> impl Iterator<Item = Stop> {
    let fetches = (0..errand.lots.len()).filter(|&lot| !errand.lots[lot].is_in_hand());
    fetches.map(Stop::Fetch).chain([Stop::Destination])
}

/// One that has only to be finished is not walked to in vain.
fn is_worked(view: BoardView, job: Entity) -> bool {
    view.posted(job).is_some_and(|(posting, job)| {
        posting.progress >= view.world.clock.ticks_in_millis(job.millis).max(1)
    })
}

/// Whether [`vet`] would find nothing while there are no barriers. It changes nothing, so any thread can ask.
pub(super) fn is_plain(view: BoardView, bodies: &Bodies, agent: Entity, errand: &Errand) -> bool {
    let Ok((_, at, motion, _)) = view.world.staff.get(agent) else {
        return false;
    };
    let is_near_holder = |(zone, site): (Entity, Area)| {
        zone == at.zone()
            && view
                .board
                .census
                .has_holder_near(bodies, zone, site.union(point(at.cell())))
    };
    let may_wait = |job| {
        let edits = ComingEdits::default();
        closure_of(view, bodies, &edits, job).is_some_and(|closure| {
            is_worked(view, job)
                || view
                    .worker(agent)
                    .is_none_or(|own| closure.awaited(&own, bodies).is_some())
        })
    };
    let mut sites = stops(errand).filter_map(|stop| view.site(errand, stop));
    !(motion.is_solid() && sites.any(is_near_holder)
        || matches!(errand.purpose, Purpose::Job(job) if may_wait(job)))
}

/// Whether an errand that is about to be given must not be. The board then knows why, and offers it no more.
pub(super) fn vet(dispatcher: &mut Dispatcher, agent: Entity, errand: &Errand) -> bool {
    let is_solid = dispatcher
        .world
        .staff
        .get(agent)
        .is_ok_and(|own| own.2.is_solid());
    if is_solid
        && stops(errand).any(|stop| {
            let site = dispatcher.board_view().site(errand, stop);
            site.is_some_and(|site| is_barred(dispatcher, agent, site, false) == Some(true))
        })
    {
        return true;
    }
    let Purpose::Job(job) = errand.purpose else {
        return false;
    };
    match hold_up(
        dispatcher,
        agent,
        job,
        is_worked(dispatcher.board_view(), job),
    ) {
        Some(HoldUp::Awaits(other)) => await_job(dispatcher, job, other),
        Some(HoldUp::Occupied { builder, others })
            if !others.is_empty() || builder.as_ref().is_some_and(|own| own.1.is_empty()) =>
        {
            await_leaving(dispatcher, job, others)
        }
        _ => return false,
    }
    true
}

/// Whether a job whose work is done cannot be finished yet. That is then seen to.
pub(super) fn holds_up_finishing(dispatcher: &mut Dispatcher, ticket: Ticket, job: Entity) -> bool {
    match hold_up(dispatcher, ticket.agent, job, true) {
        None => return false,
        Some(HoldUp::Awaits(other)) => await_job(dispatcher, job, other),
        Some(HoldUp::Occupied {
            builder: Some(exits),
            others,
        }) => {
            ask_to_leave(dispatcher, others);
            if exits.1.is_empty() {
                await_leaving(dispatcher, job, Vec::new());
            } else if send_out(dispatcher, ticket, exits).is_none() {
                let id = dispatcher.board.postings.get(&job).map(|own| own.id);
                id.and_then(|id| back_off(dispatcher, ticket, Chore::Job(id, job)));
                await_leaving(dispatcher, job, Vec::new());
            }
        }
        Some(HoldUp::Occupied { others, .. }) => await_leaving(dispatcher, job, others),
    }
    true
}

/// Keeps a worker whose move or work has failed from trying the same again.
pub(super) fn note_failure(dispatcher: &mut Dispatcher, ticket: Ticket) -> Option<()> {
    let (view, errand) = (dispatcher.board_view(), dispatcher.board.errand(ticket)?);
    let (stop, site) = (errand.stop(), view.site(errand, errand.stop())?);
    let chore = match (stop, errand.purpose) {
        (Stop::Destination, Purpose::Job(job)) => {
            Chore::Job(view.board.postings.get(&job)?.id, job)
        }
        (Stop::Destination, Purpose::Store(lot)) => {
            view.haul(view.items.shelves.locate(lot.stow)?, lot.goods.kind)?
        }
        (Stop::Fetch(lot), _) => view.haul(
            view.items.shelves.locate(errand.lots[lot].stow)?,
            errand.lots[lot].goods.kind,
        )?,
        (Stop::Destination, Purpose::Consume(_)) => return None,
    };
    dispatcher.counters.add("jobs_failed", 1);
    step_off_crossing(dispatcher, ticket.agent);
    match is_barred(dispatcher, ticket.agent, site, true) {
        Some(true) => Some(()),
        _ => back_off(dispatcher, ticket, chore),
    }
}

/// Two rivals who have met at stairs or a portal would each stand where the other has to arrive.
fn step_off_crossing(dispatcher: &mut Dispatcher, agent: Entity) -> Option<()> {
    let (_, at, motion, _) = dispatcher.world.staff.get(agent).ok()?;
    let view = dispatcher.world.zones.view(at.spot().map, motion.class())?;
    let is_crossing =
        |cell| view.grid().portal(cell).is_some() || !view.grid().links_from(cell).is_empty();
    (motion.is_solid() && is_crossing(at.cell())).then_some(())?;
    let near = Area::around(at.cell(), motion.class().side().into()).cells();
    let aside =
        Vec::from_iter(near.filter(|&cell| !is_crossing(cell) && view.connected(at.cell(), cell)));
    let leave = Task::new(GoTo::nearest_of(aside)).timeout(LONGEST_LEAVING);
    dispatcher
        .actors
        .with(agent, |actor| actor.start(leave))?
        .ok()
        .map(drop)
}

/// A new barrier is looked for after a failure, and else only near one who holds its ground.
fn is_barred(
    dispatcher: &mut Dispatcher,
    agent: Entity,
    place @ (zone, site): (Entity, Area),
    has_failed: bool,
) -> Option<bool> {
    let (_, at, motion, faction) = dispatcher.world.staff.get(agent).ok()?;
    let (board, bodies) = (&*dispatcher.board, &dispatcher.bodies);
    let looks = motion.is_solid()
        && zone == at.zone()
        && board.barriers.len() < MOST_BARRIERS
        && (has_failed
            || board
                .census
                .has_holder_near(bodies, zone, site.union(point(at.cell()))));
    (looks || !board.barriers.is_empty()).then_some(())?;
    let own = dispatcher.board_view().worker_bounded(agent, false)?;
    let cell = own.nearest_of(place);
    let reach = own.reach_to(zone, cell)?;
    if own.is_barred(reach, cell) {
        return Some(true);
    }
    (looks && reach.cost == 0).then_some(())?;
    let barrier = Barrier::between(
        reach,
        cell,
        faction.copied().unwrap_or_default(),
        agent,
        bodies,
    )?;
    drop(own);
    dispatcher.board.barriers.push(barrier);
    Some(true)
}

fn closure_of<'a, 'w, 's>(
    view: BoardView<'a, 'w, 's>,
    bodies: &Bodies,
    edits: &'a ComingEdits,
    job: Entity,
) -> Option<Closure<'a, 'w, 's>> {
    let (terrain, place) = (
        view.world.jobs.get(job).ok()?.leaves?,
        view.board.postings.get(&job)?.place?,
    );
    let grid = view.world.zones.grid(place.0)?;
    grid.table()
        .classes()
        .find(|&class| closes(grid, class, terrain))?;
    Closure::of(
        view,
        edits,
        (job, place),
        view.board.census.classes(bodies, place.0),
    )
}

fn hold_up(
    dispatcher: &Dispatcher,
    builder: Entity,
    job: Entity,
    heeds_bodies: bool,
) -> Option<HoldUp> {
    let (view, bodies, actors) = (
        dispatcher.board_view(),
        &dispatcher.bodies,
        &dispatcher.actors,
    );
    let (closure, own) = (
        closure_of(view, bodies, &dispatcher.edits, job)?,
        view.worker(builder)?,
    );
    if let Some(other) = closure.awaited(&own, bodies) {
        return Some(HoldUp::Awaits(other));
    } else if !heeds_bodies {
        return None;
    }
    let faction = bodies
        .all
        .get(builder)
        .ok()?
        .faction
        .copied()
        .unwrap_or_default();
    let (mut occupants, mut taken) = (closure.occupants((builder, faction), bodies), Vec::new());
    // One who stands where the builder has to would only trade places with it.
    let class = own.view.class();
    let holders = |cell| {
        let others = class
            .footprint(cell)
            .cells()
            .filter_map(|cell| bodies.crowd.occupant(closure.zone, cell));
        Vec::from_iter(others.filter(|&other| other != builder))
    };
    let stays = |&other: &Entity| bodies.post_against(other, faction).is_some();
    let exits = closure.exits(&own, |cell| holders(cell).iter().any(stays));
    let in_the_way = exits
        .iter()
        .flat_map(|exits| &exits.1)
        .map(|&cell| holders(cell))
        .min_by_key(Vec::len)
        .unwrap_or_default();
    occupants.extend(&in_the_way);
    occupants.sort_unstable_by_key(|&agent| actors.id(agent));
    occupants.dedup();
    let others = bodies.all.iter_many(occupants).map(|body| {
        // Any other may have been put there on purpose, as cattle are in a pen.
        let may_be_asked = (body.worker.is_some()
            || closure.is_on_site(&body)
            || in_the_way.contains(&body.entity))
            && !(body.is_drafted
                || body.is_frozen
                || body.solid.is_some_and(|solid| solid.holds_ground()))
            && ![Slot::LEGS, Slot::HANDS]
                .into_iter()
                .any(|slot| actors.is_busy(body.entity, slot));
        // One who could not get to the last may have been kept from it by the others.
        let is_hemmed_in = dispatcher.failures_in_a_row(body.entity) % 2 == 1;
        let refuge = may_be_asked
            .then(|| closure.refuge(&body, (&taken, is_hemmed_in), bodies))
            .flatten();
        taken.extend(refuge.map(|cell| body.motion.class().footprint(cell)));
        (body.entity, refuge)
    });
    let (builder, others) = (exits, Vec::from_iter(others));
    (builder.is_some() || !others.is_empty()).then_some(HoldUp::Occupied { builder, others })
}

fn await_job(dispatcher: &mut Dispatcher, job: Entity, other: Entity) {
    let until = dispatcher.after(AWAITING_MILLIS);
    dispatcher.reschedule(job, |posting| {
        (posting.paused_until, posting.awaits) = (Some(until), Some(other))
    });
    if dispatcher.board.awaits(other, job) {
        dispatcher.reschedule(other, |posting| posting.paused_until = None);
    }
    dispatcher.call_off_workers(job);
    // What has been brought to it may be what the other lacks.
    let needs = dispatcher
        .world
        .jobs
        .get(other)
        .into_iter()
        .flat_map(|other| &other.needs);
    if needs
        .into_iter()
        .any(|need| dispatcher.items.amount(Stow::In(job), need.0) > 0)
        && let Some((zone, site)) = dispatcher
            .board
            .postings
            .get(&job)
            .and_then(|own| own.place)
    {
        dispatcher
            .items
            .spill(Stow::In(job), Stow::Cell(zone, site.min));
    }
}

fn await_leaving(dispatcher: &mut Dispatcher, job: Entity, others: Vec<(Entity, Option<Cell>)>) {
    let until = dispatcher.after(OCCUPIED_MILLIS);
    dispatcher.reschedule(job, |posting| {
        (posting.paused_until, posting.awaits) = (Some(until), None)
    });
    dispatcher.call_off_workers(job);
    ask_to_leave(dispatcher, others);
}

fn ask_to_leave(dispatcher: &mut Dispatcher, others: Vec<(Entity, Option<Cell>)>) {
    for (agent, refuge) in others
        .into_iter()
        .filter_map(|(agent, refuge)| Some((agent, refuge?)))
    {
        let leave = Task::new(GoTo::new(refuge))
            .timeout(LONGEST_LEAVING)
            .replacing();
        dispatcher.actors.with(agent, |actor| actor.start(leave));
    }
}

/// The board walks the builder out itself, since a move to within a cell of the job could end inside.
/// The builder's own next move waits behind that one.
fn send_out(
    dispatcher: &mut Dispatcher,
    ticket: Ticket,
    (edge, exits): (Cell, Vec<Cell>),
) -> Option<()> {
    let handle = dispatcher.board.request(ticket)?.handle;
    let errand = dispatcher
        .board
        .errand_mut(ticket)
        .filter(|own| own.exits < MOST_EXITS)?;
    errand.exits += 1;
    let priority = dispatcher.actors.intent(handle)?.priority();
    let leave = Task::new(GoTo::nearest_of(exits))
        .priority(priority)
        .timeout(LONGEST_LEAVING);
    dispatcher
        .actors
        .with(ticket.agent, |actor| actor.start(leave))?
        .ok()?;
    dispatcher.tell(ticket.agent, handle, Notice::Ready(Target::Cell(edge)));
    Some(())
}
