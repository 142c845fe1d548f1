//! The board's turns in a tick.

use super::{
    Items, Stow,
    areas::point,
    board::{Board, Reminder, RequestStage, Want},
    changes::Changes,
    dispatcher::Dispatcher,
    job::{JobQuery, JobSite},
    rematching::{lift_barriers, sweep},
    saving,
    stack::Lot,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    Agent, Position,
    brain::{PerThread, Turn},
    diagnostics::Counters,
    movement::Motion,
    nav::SiteSearcher,
    zone::Zones,
};

/// When it does its work, within a stage.
pub const TURN: Turn = Turn::WORK.then("jobs");

/// A tick matches so many workers and chores, or one for each so many workers if that is more. The rest wait.
const MATCHED_PER_TICK: usize = 2_048;
const WORKERS_PER_MATCH: usize = 50;

pub(super) fn has_work(world: &World) -> bool {
    let (board, items) = (world.resource::<Board>(), world.resource::<Items>());
    world.resource::<Changes>().has_any(world, board.is_used)
        || board.has_matching_to_do()
        || !board.released.is_empty()
        || !items.shelves.gains.is_empty()
        || !items.shelves.unverified.is_empty()
}

pub(super) fn take_in(world: &mut World) {
    if has_work(world) {
        let _span = tracing::info_span!("jobs").entered();
        let _ = world.run_system_cached(super::intake::answer);
        if world.resource::<Board>().has_matching_to_do() {
            let _ = world.run_system_cached(follow_movers);
            let _ = world.run_system_cached(match_up);
        }
    }
}

fn match_up(mut dispatcher: Dispatcher, mut searchers: Local<PerThread<SiteSearcher>>) {
    dispatcher.match_up(&mut searchers);
}

/// Matching waits until minds have asked, so that one who has just finished a job is in the running
/// for what that has made.
pub(super) fn open_board(world: &mut World) {
    let count = |workers: Query<(), With<super::Worker>>| workers.count();
    let workers = world.run_system_cached(count).unwrap_or(0);
    let mut board = world.resource_mut::<Board>();
    board.allowance = MATCHED_PER_TICK.max(workers / WORKERS_PER_MATCH);
    board.census = Default::default();
    let _ = world.run_system_cached(keep_dates);
    let _ = world.run_system_cached(follow_movers);
    let _ = world.run_system_cached(follow_targets);
}

fn keep_dates(mut dispatcher: Dispatcher) {
    let (now, rate) = (dispatcher.world.clock.tick(), dispatcher.world.clock.rate());
    while let Some(&(_, reminder)) = dispatcher
        .board
        .reminders
        .first()
        .filter(|first| first.0 <= now)
    {
        dispatcher.board.reminders.pop_first();
        match reminder {
            Reminder::BackoffEnds(_, agent) => dispatcher.board.ask_all_again(agent),
            Reminder::PauseEnds(_, job) => {
                dispatcher.amend(job, |posting| posting.paused_until = None)
            }
            Reminder::Review(_, job) => _ = saving::review(&mut dispatcher, job),
        }
    }
    if dispatcher.board.sweep_at.take_if(|at| *at <= now).is_some() {
        sweep(&mut dispatcher.board);
    }
    if now.is_multiple_of(rate) {
        lift_barriers(&mut dispatcher, |barrier, bodies| {
            !barrier.still_stands(bodies)
        });
        share_loads(&mut dispatcher);
    }
}

/// One who looks for work has stored what it could. It puts down the rest if a job lacks that, and so do the dead.
fn share_loads(dispatcher: &mut Dispatcher) {
    let (board, items) = (&*dispatcher.board, &*dispatcher.items);
    if items.laden.is_empty() {
        return;
    }
    let lists = board.open.values().flat_map(|lists| lists.keys());
    let lacked: HashSet<_> = lists
        .flat_map(|terms| terms.missing.iter().map(|need| need.0))
        .collect();
    let mut loads = Vec::new();
    for &agent in items.laden.iter().take_while(|_| !lacked.is_empty()) {
        let stow = Stow::Carried(agent);
        let mut requests = board
            .workers
            .get(&agent)
            .into_iter()
            .flat_map(|entry| &entry.requests);
        if let Ok(at) = dispatcher.positions.get(agent)
            && (requests.any(|own| matches!(own.want, Want::Job(_)))
                || !dispatcher.bodies.all.contains(agent))
        {
            for stack in items
                .at(stow)
                .iter()
                .filter(|stack| stack.free() > 0 && lacked.contains(&stack.kind))
            {
                let lot = Lot {
                    stow,
                    goods: stack.goods(),
                    amount: stack.free(),
                };
                loads.push((
                    dispatcher.actors.id(agent),
                    lot,
                    Stow::Cell(at.zone(), at.cell()),
                ));
            }
        }
    }
    loads.sort_by_key(|load| load.0);
    loads
        .into_iter()
        .for_each(|(_, lot, ground)| dispatcher.items.transfer(lot, ground, lot.goods));
}

pub(super) fn close_board(
    mut board: ResMut<Board>,
    mut counters: ResMut<Counters>,
    mut commands: Commands,
) {
    (board.allowance, board.census) = Default::default();
    board
        .finished
        .drain(..)
        .for_each(|job| commands.entity(job).try_despawn());
    counters.set("jobs_open", board.open_count as u64);
    counters.set("workers_waiting", board.crews.agents.len() as u64);
}

/// Files waiting workers where they have walked to. One who has jumped, or changed its class, asks anew.
fn follow_movers(
    mut board: ResMut<Board>,
    movers: Query<(Entity, &Position, &Motion), (With<super::Worker>, Changed<Position>)>,
    zones: Res<Zones>,
) {
    let (Board { crews, workers, .. }, mut jumped) = (&mut *board, Vec::new());
    if crews.agents.is_empty() {
        return;
    }
    for (agent, position, motion) in &movers {
        let Some(entry) = crews
            .agents
            .contains_key(&agent)
            .then(|| workers.get_mut(&agent))
            .flatten()
        else {
            continue;
        };
        for (ticket, request) in entry.tickets(agent).into_iter().zip(&mut entry.requests) {
            let (RequestStage::Waiting(spot), cell) = (&mut request.stage, position.cell()) else {
                continue;
            };
            let view = zones.view(position.spot().map, spot.class);
            let has_walked = || view.is_some_and(|view| view.connected(spot.cell, cell));
            match (spot.zone, spot.class) == (position.zone(), motion.class()) {
                true if spot.cell == cell => {}
                true if has_walked() => crews.follow(ticket, spot, cell),
                _ => jumped.push(ticket),
            }
        }
    }
    jumped
        .into_iter()
        .for_each(|ticket| board.ask_again(ticket));
}

/// Files the jobs that are at agents where those are now.
fn follow_targets(
    (mut board, items): (ResMut<Board>, Res<Items>),
    jobs: JobQuery,
    targets: Query<(&Position, Has<Disabled>), With<Agent>>,
    mut commands: Commands,
) {
    for (_, job) in Vec::from_iter(board.roaming.iter().copied()) {
        let old = board.postings.get(&job).map(|posting| posting.place);
        let Some((JobSite::Agent(agent), old)) = jobs.get(job).ok().map(|job| job.site).zip(old)
        else {
            continue;
        };
        let target = targets
            .get(agent)
            .inspect_err(|_| commands.entity(job).try_despawn());
        let place = target
            .ok()
            .filter(|target| !target.1)
            .map(|(position, _)| (position.zone(), point(position.cell())));
        if place != old {
            board.amend(job, (&items, &jobs), |posting| posting.place = place);
        }
    }
}
