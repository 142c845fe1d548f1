//! Putting jobs, workers and items back.

use super::{
    Items, Job, Storage, Stow, Worker,
    areas::point,
    assigning::bind,
    backoff::Backoff,
    barrier::Barrier,
    board::{Board, Reminder, Request, RequestStage, Want, WorkerEntry},
    changes::Changes,
    crews::WaitingSpot,
    errand::{Chore, Errand, Purpose},
    job::{Amounts, JobSite, add_to},
    posting::Posting,
    record_v1 as v1,
    record_v2::*,
    saving::Saving,
    shelves::StorageEntry,
    stack::{Goods, Lot, as_owner},
    worker::Ticket,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    Agent, TickClock,
    action::Failure,
    nav::Area,
    spatial::Faction,
    state::{EntityRef, ModelId, Restore},
    zone::MapChanged,
};
use std::sync::Arc;

pub(super) fn apply(restore: &mut Restore, mut record: Record) {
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
    let areas = record
        .areas
        .drain(..)
        .map(|cells| Worker::default().within_cells(cells).cells);
    let areas: Vec<Option<Arc<_>>> = areas.collect();
    restore.attach(
        record.workers.iter().map(|(at, saved)| (*at, saved)),
        |_, saved| {
            let mut own = worker(saved);
            own.cells = saved
                .cells
                .and_then(|number| areas.get(number as usize)?.clone());
            if own.talents == last.talents {
                own.talents = last.talents.clone();
            }
            last = own.clone();
            own
        },
    );
    let requests = record.workers.iter().flat_map(|(_, saved)| &saved.requests);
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
            board.released.clear();
            board.fresh = fresh;
            board.barriers.extend(
                record
                    .barriers
                    .iter()
                    .filter_map(|saved| barrier(restore, saved)),
            );
        }
        board.sweep_at = board
            .sweep_at
            .or(record.sweep_at.map(|tick| restore.future(tick)));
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

fn job(
    restore: &mut Restore,
    JobRecord {
        job: saved, corner, ..
    }: &JobRecord,
) -> Job {
    let amounts = |saved: &[_]| {
        saved
            .iter()
            .fold(Amounts::new(), |mut all, &(kind, amount)| {
                add_to(&mut all, kind, amount);
                all
            })
    };
    let entity = restore.entity(saved.site.0);
    let job = Job {
        kind: saved.kind,
        priority: saved.priority,
        site: saved.site.1.map_or(JobSite::Agent(entity), |cell| {
            JobSite::Cells(entity, point(cell))
        }),
        millis: saved.millis,
        room: saved.room,
        skill: saved.skill,
        faction: saved.faction,
        owner: saved.owner.map(|owner| restore.entity(owner)),
        needs: amounts(&saved.needs),
        yields: amounts(&saved.yields),
        leaves: saved.leaves,
        repeats: saved.repeats,
    };
    match saved.site.1.zip(*corner) {
        Some((min, max)) => job.covering(Area::new(min, max)),
        None => job,
    }
}

fn barrier(restore: &Restore, saved: &BarrierRecord) -> Option<Barrier> {
    let whom = (
        restore.entity(saved.zone),
        saved.class.0.with_side(saved.class.1),
        saved.faction,
    );
    let bodies = saved
        .bodies
        .iter()
        .map(|&(body, cell)| (restore.entity(body), cell));
    let barrier = Barrier::new(
        whom,
        bodies.collect(),
        saved.denied.clone(),
        saved.pocket.clone(),
    );
    barrier.filter(|own| !own.bodies.is_empty())
}

fn storage(
    restore: &mut Restore,
    (saved, owner): &(v1::StorageRecord, Option<Faction>),
) -> Storage {
    let (zone, [min, max]) = (restore.entity(saved.zone), saved.area);
    let shape = match saved.is_container {
        true => Storage::container(zone, min, saved.capacity),
        false => Storage::stockpile(zone, Area::new(min, max)).holding(saved.capacity),
    };
    Storage {
        filter: saved.filter.clone(),
        owner: as_owner(*owner),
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
        employer: saved.employer,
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
    for &((saved, kind, owner, amount), is_forbidden) in &record.stacks {
        items.make(
            stow(restore, saved),
            Goods {
                is_forbidden,
                ..Goods::new(kind, owner)
            },
            amount,
        );
    }
    board.postings.reserve(record.jobs.len());
    for (at, saved) in &record.jobs {
        let Some(((id, entity), job)) =
            identify(restore, *at).zip(restore.world.get::<Job>(restore.entity(*at)))
        else {
            continue;
        };
        let (new, (is_yielding, doublings, supply)) = (
            Posting::new(id, job, restore.world.resource()),
            saved.saving,
        );
        let seen = saved
            .job
            .seen
            .map(|(zone, cell)| (restore.entity(zone), point(cell)));
        let posting = Posting {
            is_frozen: restore.world.get::<Disabled>(entity).is_some(),
            place: new.place.or(seen),
            progress: saved.job.progress,
            paused_until: saved.job.paused_until.map(|tick| restore.future(tick)),
            awaits: saved
                .awaits
                .map(|job| restore.entity(job))
                .filter(|&job| restore.world.get::<Job>(job).is_some()),
            has_had_turn: saved.has_had_turn,
            saving: Saving {
                is_yielding,
                doublings,
                supply,
            },
            review_at: saved
                .review_at
                .map(|tick| restore.future(tick))
                .or(new.review_at),
            ..new
        };
        board.post(entity, job, (items, &*restore.world), posting);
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
        let backoffs = saved
            .backoffs
            .iter()
            .filter_map(|&(saved, until, strikes)| {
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
                .amend(job, (items, &*restore.world), |posting| {
                    posting.forced_on = Some(agent)
                })
                .is_some()
        });
        board.workers.insert(agent, entry);
        for request in saved
            .requests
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
                            faction: worker.faction(restore.world.get(agent)),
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
            *needs.entry((lot.stow, lot.goods)).or_default() += u64::from(lot.amount)
        });
        match needs
            .into_iter()
            .all(|((stow, goods), amount)| amount <= items.free(stow, goods).into())
        {
            true => bind(board, (items, &*restore.world), ticket, errand),
            false => board.ask_again(ticket),
        }
    }
}

fn errand(restore: &Restore, saved: &ErrandRecord) -> Errand {
    let lot = |&(saved, kind, owner, amount): &LotRecord| Lot {
        stow: stow(restore, saved),
        goods: Goods::new(kind, owner),
        amount,
    };
    Errand {
        purpose: match &saved.purpose {
            PurposeRecord::Job(job, _) => Purpose::Job(restore.entity(*job)),
            PurposeRecord::Store(room) => Purpose::Store(lot(room)),
            PurposeRecord::Consume(ticks) => Purpose::Consume(*ticks),
        },
        lots: saved.lots.iter().map(lot).collect(),
        carries: saved.carries.max(1),
        exits: saved.exits,
        work: saved.work.and_then(|work| restore.intent(work)),
        failures: saved.failures,
    }
}
