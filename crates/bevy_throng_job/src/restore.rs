//! Putting jobs, workers and items back.

use super::{
    Items, Job, Storage, Stow, Worker,
    assigning::bind,
    board::{Backoff, Board, Posting, Reminder, Request, RequestStage, Want, WorkerEntry},
    changes::Changes,
    crews::WaitingSpot,
    errand::{Chore, Errand, Purpose},
    job::{Amounts, JobSite, add_to},
    record_v1::*,
    shelves::StorageEntry,
    stack::Lot,
    worker::Ticket,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    Agent, TickClock,
    action::Failure,
    nav::Area,
    state::{EntityRef, ModelId, Restore},
    zone::MapChanged,
};

pub(super) fn apply(restore: &mut Restore, record: Record) {
    if restore.is_whole() {
        restore.world.insert_resource(Board::default());
        restore.world.insert_resource(Items::default());
        restore.world.resource_mut::<Changes>().forget_entities();
        restore
            .world
            .resource_mut::<Messages<super::JobDone>>()
            .clear();
    }
    restore.attach(record.jobs.iter().map(|(at, saved)| (*at, saved)), job);
    restore.attach(
        record.storages.iter().map(|(at, saved)| (*at, saved)),
        storage,
    );
    let mut last = Worker::default();
    restore.attach(
        record.workers.iter().map(|(at, saved)| (*at, saved)),
        |_, saved| {
            let mut own = worker(saved);
            if own.talents == last.talents {
                own.talents = last.talents.clone();
            }
            last = own.clone();
            own
        },
    );
    let requests = record.workers.iter().flat_map(|(_, saved)| &saved.bids);
    let lost = requests
        .filter(|request| matches!(request.stage, StageRecord::LeftBehind))
        .filter_map(|request| restore.intent(request.intent));
    restore.end_intents(lost.map(|handle| (handle, Failure::Cancelled)).collect());
    last_of_all(restore, move |restore| {
        let mut board = std::mem::take(&mut *restore.world.resource_mut::<Board>());
        let mut items = std::mem::take(&mut *restore.world.resource_mut::<Items>());
        // What has been matched before the save is not matched again.
        let (gains, fresh) = (items.shelves.gains.len(), board.fresh.clone());
        board.is_used |= !(record.jobs.is_empty()
            && record.workers.is_empty()
            && record.storages.is_empty()
            && record.stacks.is_empty());
        restore_jobs_and_items(restore, &record, &mut board, &mut items);
        restore_workers(restore, &record, &mut board, &mut items);
        if restore.is_whole() {
            items.shelves.gains.truncate(gains);
            board.fresh = fresh;
        }
        board.fresh.extend(
            record
                .fresh
                .iter()
                .filter_map(|&saved| chore(restore, saved)),
        );
        let loaded = record
            .jobs
            .iter()
            .map(|row| row.0)
            .chain(record.storages.iter().map(|row| row.0));
        let loaded = loaded
            .chain(record.workers.iter().map(|row| row.0))
            .map(|at| restore.entity(at))
            .collect();
        restore.world.resource_mut::<Changes>().forget(&loaded);
        restore.world.insert_resource(board);
        restore.world.insert_resource(items);
        let cursor = restore
            .world
            .resource::<Messages<MapChanged>>()
            .get_cursor_current();
        restore.world.resource_mut::<Changes>().edits = cursor;
    });
}

/// `Disabled` is put back in the second round of finishers, and this runs in the third.
fn last_of_all(restore: &mut Restore, work: impl FnOnce(&mut Restore) + 'static) {
    restore.finally(|restore| restore.finally(|restore| restore.finally(work)));
}

fn job(restore: &mut Restore, saved: &JobRecord) -> Job {
    let amounts = |saved: &[_]| {
        saved
            .iter()
            .fold(Amounts::new(), |mut all, &(kind, amount)| {
                add_to(&mut all, kind, amount);
                all
            })
    };
    let entity = restore.entity(saved.site.0);
    Job {
        kind: saved.kind,
        priority: saved.priority,
        site: saved
            .site
            .1
            .map_or(JobSite::Agent(entity), |cell| JobSite::Cell(entity, cell)),
        millis: saved.millis,
        room: saved.room,
        skill: saved.skill,
        faction: saved.faction,
        owner: saved.owner.map(|owner| restore.entity(owner)),
        needs: amounts(&saved.needs),
        yields: amounts(&saved.yields),
        leaves: saved.leaves,
        repeats: saved.repeats,
    }
}

fn storage(restore: &mut Restore, saved: &StorageRecord) -> Storage {
    let (zone, [min, max]) = (restore.entity(saved.zone), saved.area);
    let shape = match saved.is_container {
        true => Storage::container(zone, min, saved.capacity),
        false => Storage::stockpile(zone, Area::new(min, max)).holding(saved.capacity),
    };
    Storage {
        filter: saved.filter.clone(),
        ..shape.with_priority(saved.priority)
    }
}

fn worker(saved: &WorkerRecord) -> Worker {
    let blank = if saved.does_only_those {
        Worker::specialist()
    } else {
        Worker::default()
    };
    let own = saved
        .priorities
        .iter()
        .fold(blank, |own, &(kind, priority)| {
            own.with_priority(kind, priority)
        });
    let own = saved
        .skills
        .iter()
        .fold(own, |own, &(skill, level)| own.with_skill(skill, level));
    let area = saved.area.map(|[min, max]| Area { min, max });
    Worker {
        area,
        carries: saved.carries,
        keeps_load: saved.keeps_load,
        ..own
    }
}

fn identify(restore: &Restore, at: EntityRef) -> Option<(ModelId, Entity)> {
    let entity = restore.entity(at);
    Some((*restore.world.get(entity)?, entity))
}

fn stow(restore: &Restore, saved: StowRecord) -> Stow {
    match saved {
        StowRecord::Cell(zone, cell) => Stow::Cell(restore.entity(zone), cell),
        StowRecord::Carried(agent) => Stow::Carried(restore.entity(agent)),
        StowRecord::In(entity) => Stow::In(restore.entity(entity)),
    }
}

fn chore(restore: &Restore, saved: ChoreRecord) -> Option<Chore> {
    Some(match saved {
        ChoreRecord::Job(job) => identify(restore, job).map(|(id, job)| Chore::Job(id, job))?,
        ChoreRecord::Haul(zone, cell, container, kind) => Chore::Haul(
            identify(restore, zone)?,
            cell,
            container.and_then(|container| identify(restore, container)),
            kind,
        ),
    })
}

fn restore_jobs_and_items(
    restore: &Restore,
    record: &Record,
    board: &mut Board,
    items: &mut Items,
) {
    for (id, entity) in record
        .storages
        .iter()
        .filter_map(|row| identify(restore, row.0))
    {
        if let Some(storage) = restore.world.get::<Storage>(entity).cloned() {
            items.set_storage(
                entity,
                &StorageEntry {
                    id,
                    storage,
                    is_frozen: restore.world.get::<Disabled>(entity).is_some(),
                },
                true,
            );
        }
    }
    for &(saved, kind, amount, is_forbidden) in &record.stacks {
        let stow = stow(restore, saved);
        items.make(stow, kind, amount);
        if is_forbidden {
            items.change(stow, |pile| pile.stack(kind).is_forbidden = true);
        }
    }
    board.postings.reserve(record.jobs.len());
    for (at, saved) in &record.jobs {
        let Some(((id, entity), job)) =
            identify(restore, *at).zip(restore.world.get::<Job>(restore.entity(*at)))
        else {
            continue;
        };
        let mut posting = Posting::new(id, job.clone());
        posting.is_frozen = restore.world.get::<Disabled>(entity).is_some();
        posting.place = posting
            .place
            .or(saved.seen.map(|(zone, cell)| (restore.entity(zone), cell)));
        (posting.progress, posting.paused_until) = (
            saved.progress,
            saved.paused_until.map(|tick| restore.future(tick)),
        );
        board.reminders.extend(
            posting
                .paused_until
                .map(|until| (until, Reminder::PauseEnds(id, entity))),
        );
        board.post(entity, items, posting);
    }
}

fn restore_workers(restore: &Restore, record: &Record, board: &mut Board, items: &mut Items) {
    let (now, mut errands) = (restore.world.resource::<TickClock>().tick(), Vec::new());
    for (at, saved) in &record.workers {
        let agent = restore.entity(*at);
        let Some((id, worker)) = restore
            .world
            .get(agent)
            .and_then(Agent::id)
            .zip(restore.world.get::<Worker>(agent))
        else {
            continue;
        };
        let mut entry = WorkerEntry::new(id);
        let backoffs = saved.shuns.iter().filter_map(|&(saved, until, strikes)| {
            Some(Backoff {
                chore: chore(restore, saved)?,
                until: restore.future(until),
                strikes,
            })
        });
        entry.backoffs = backoffs.collect();
        let ends = entry.backoffs.iter().filter(|backoff| backoff.until > now);
        board
            .reminders
            .extend(ends.map(|backoff| (backoff.until, Reminder::BackoffEnds(id, agent))));
        entry.forced = saved.forced.map(|job| restore.entity(job));
        entry.forced = entry.forced.filter(|&job| {
            board
                .amend(job, items, |posting| posting.forced_on = Some(agent))
                .is_some()
        });
        board.workers.insert(agent, entry);
        for request in saved
            .bids
            .iter()
            .filter(|request| !matches!(request.stage, StageRecord::LeftBehind))
        {
            let ticket = Ticket {
                id,
                number: request.number,
                agent,
            };
            let Some(handle) = restore
                .intent(request.intent)
                .filter(|_| board.request(ticket).is_none())
            else {
                continue;
            };
            let want = match request.wish {
                WishRecord::Job(only) => Want::Job(only),
                WishRecord::Items(kind, amount, ticks) => Want::Items {
                    kind,
                    amount,
                    ticks,
                },
            };
            let own = Request {
                handle,
                number: request.number,
                want,
                stage: RequestStage::Asking,
            };
            if let Some(entry) = board.workers.get_mut(&agent) {
                entry.requests.push(own);
            }
            match &request.stage {
                StageRecord::PassedOver | StageRecord::LeftBehind => {}
                &StageRecord::Waiting(zone, cell, class, side) => {
                    board.start_waiting(
                        ticket,
                        WaitingSpot {
                            zone: restore.entity(zone),
                            cell,
                            class: class.with_side(side),
                            worker: worker.clone(),
                        },
                    );
                }
                StageRecord::Asking => board.ask_again(ticket),
                StageRecord::Busy(saved) => {
                    let place = if let PurposeRecord::Job(_, place) = saved.purpose {
                        place
                    } else {
                        0
                    };
                    errands.push((place, ticket, errand(restore, saved)));
                }
            }
        }
    }
    errands.sort_by_key(|own| own.0);
    for (_, ticket, errand) in errands {
        let mut needs = std::collections::HashMap::<_, u64>::new();
        errand.lots.iter().for_each(|lot| {
            *needs.entry((lot.stow, lot.kind)).or_default() += u64::from(lot.amount)
        });
        match needs.into_iter().all(|((stow, kind), amount)| {
            items
                .stack(stow, kind)
                .is_some_and(|stack| amount <= (stack.amount - stack.reserved).into())
        }) {
            true => bind(board, items, ticket, errand),
            false => board.ask_again(ticket),
        }
    }
}

fn errand(restore: &Restore, saved: &ErrandRecord) -> Errand {
    let lot = |&(saved, kind, amount): &LotRecord| Lot {
        stow: stow(restore, saved),
        kind,
        amount,
    };
    Errand {
        purpose: match &saved.purpose {
            PurposeRecord::Job(job, _) => Purpose::Job(restore.entity(*job)),
            PurposeRecord::Store(room) => Purpose::Store(lot(room)),
            PurposeRecord::Consume(ticks) => Purpose::Consume(*ticks),
        },
        chore: saved.chore.and_then(|saved| chore(restore, saved)),
        lots: saved.lots.iter().map(lot).collect(),
        carries: saved.carries.max(1),
        way_out: saved.way_out,
        work: saved.shift.and_then(|work| restore.intent(work)),
        failures: saved.failures,
    }
}
