//! The store of jobs, workers and items.

use super::{
    Items, Job, Storage, Stow, Worker,
    barrier::Barrier,
    board::{Board, Request, RequestStage, Want},
    errand::{Chore, Errand, Purpose},
    job::JobSite,
    record_v1 as v1,
    record_v2::*,
    stack::Lot,
    worker::Ticket,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    brain::Turn,
    nav::Cell,
    state::{Apply, Capture, Incoming, LoadError, OldData, Scope, Store, component_bytes},
};
use std::collections::BTreeMap;

pub(super) struct JobStore;

/// Numbers the sets of cells that workers have as areas.
#[derive(Default)]
struct AreaTable<'w> {
    numbers: BTreeMap<&'w [Cell], u32>,
    /// Workers mostly share their set with the one before.
    last: Option<(&'w [Cell], u32)>,
    areas: Vec<Vec<Cell>>,
}

impl<'w> AreaTable<'w> {
    fn number(&mut self, cells: &'w [Cell]) -> u32 {
        let known = self
            .last
            .filter(|last| std::ptr::eq(last.0, cells))
            .map(|last| last.1);
        let number = known.unwrap_or_else(|| {
            *self.numbers.entry(cells).or_insert_with(|| {
                self.areas.push(cells.to_vec());
                self.areas.len() as u32 - 1
            })
        });
        self.last = Some((cells, number));
        number
    }
}

impl Store for JobStore {
    const VERSION: u32 = 2;
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
        "jobs".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (board, items): (&Board, &Items) = (capture.world.resource(), capture.world.resource());
        if !board.is_used {
            return Record::default();
        }
        let has_rest = capture.is_first_stretch();
        let stacks = items
            .iter()
            .take_while(|_| has_rest)
            .filter(|(_, stack)| stack.amount > 0);
        let stacks = stacks.filter_map(|(stow, stack)| {
            let lot = (
                member_stow(capture, stow)?,
                stack.kind,
                stack.owner,
                stack.amount,
            );
            Some((lot, stack.is_forbidden))
        });
        let mut stacks: Vec<_> = stacks.collect();
        stacks.sort_unstable();
        let (world, mut table) = (capture.world, AreaTable::default());
        Record {
            jobs: capture
                .rows(|capture, entity, job: &Job| job_record(capture, board, entity, job)),
            storages: capture.rows(|capture, _, storage: &Storage| {
                let record = v1::StorageRecord {
                    priority: storage.priority,
                    zone: capture.entity(storage.zone),
                    area: [storage.area.min, storage.area.max],
                    capacity: storage.capacity,
                    is_container: storage.is_container,
                    filter: storage.filter.clone(),
                };
                (record, storage.owner)
            }),
            workers: capture.rows(|capture, agent, worker: &Worker| {
                let cells = worker
                    .cells
                    .as_ref()
                    .and_then(|_| world.get::<Worker>(agent)?.cells.as_deref());
                WorkerRecord {
                    cells: cells.map(|cells| table.number(cells)),
                    ..worker_record(capture, board, agent, worker)
                }
            }),
            areas: table.areas,
            barriers: (board.barriers.iter().take_while(|_| has_rest))
                .filter_map(|barrier| barrier_record(capture, barrier))
                .collect(),
            sweep_at: board.sweep_at.filter(|_| has_rest),
            stacks,
            fresh: board
                .fresh
                .iter()
                .take_while(|_| has_rest)
                .filter_map(|&chore| chore_record(capture, chore))
                .collect(),
        }
    }

    fn migrate(old: OldData) -> Result<Record, String> {
        old.read::<v1::Record>().map(Record::from)
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record.jobs)?;
        incoming.expect_members(&record.storages)?;
        incoming.expect_members(&record.workers)?;
        let has_area = |own: &WorkerRecord| {
            own.cells
                .is_none_or(|number| (number as usize) < record.areas.len())
        };
        LoadError::unless(
            record.workers.iter().all(|row| has_area(&row.1)),
            "a worker's area is missing",
        )?;
        Ok(Box::new(|restore| super::restore::apply(restore, record)))
    }

    /// The lists that searches use are left out.
    fn bytes(world: &World) -> usize {
        let (board, items): (&Board, &Items) = (world.resource(), world.resource());
        component_bytes::<Job>(world, |_| 0)
            + component_bytes::<Storage>(world, |_| 0)
            + component_bytes::<Worker>(world, |_| 0)
            + board.postings.allocation_size()
            + board.postings.len() * size_of::<super::posting::Posting>()
            + board.sites.allocation_size()
            + board.workers.allocation_size()
            + items.piles.allocation_size()
            + items.shelves.storages.allocation_size()
            + items.shelves.floors.allocation_size()
    }

    fn check(world: &mut World) -> Result<(), String> {
        super::check::check(world)
    }

    fn let_go(world: &mut World, leaving: &[Entity]) {
        let mut items = world.resource_mut::<Items>();
        for stow in leaving
            .iter()
            .flat_map(|&one| [Stow::Carried(one), Stow::In(one)])
        {
            if !items.at(stow).is_empty() {
                items.taken_along.insert(stow);
            }
        }
    }

    fn belongings(world: &mut World, scope: Scope, subject: Entity) -> Vec<Entity> {
        let mut jobs = world.query_filtered::<(Entity, &Job), Allow<Disabled>>();
        let mut storages = world.query_filtered::<(Entity, &Storage), Allow<Disabled>>();
        let is_with = |job: &Job| match job.site {
            JobSite::Cells(zone, _) => zone == subject,
            JobSite::Agent(agent) if scope == Scope::Agent => agent == subject,
            JobSite::Agent(agent) => world
                .get::<bevy_throng_core::Position>(agent)
                .is_some_and(|at| at.zone() == subject),
        };
        let jobs = jobs
            .iter(world)
            .filter(|job| is_with(job.1))
            .map(|job| job.0);
        jobs.chain(
            storages
                .iter(world)
                .filter(|own| own.1.zone == subject)
                .map(|own| own.0),
        )
        .collect()
    }
}

fn job_record(capture: &mut Capture, board: &Board, entity: Entity, job: &Job) -> JobRecord {
    let posting = board.postings.get(&entity);
    let seen = posting
        .and_then(|posting| posting.place)
        .filter(|_| job.cell().is_none());
    let record = v1::JobRecord {
        kind: job.kind,
        priority: job.priority,
        site: match job.site {
            JobSite::Cells(zone, area) => (capture.entity(zone), Some(area.min)),
            JobSite::Agent(agent) => (capture.entity(agent), None),
        },
        millis: job.millis,
        room: job.room,
        skill: job.skill,
        faction: job.faction,
        owner: job.owner.map(|owner| capture.entity(owner)),
        needs: job.needs.to_vec(),
        yields: job.yields.to_vec(),
        leaves: job.leaves,
        repeats: job.repeats,
        seen: seen.map(|(zone, area)| (capture.entity(zone), area.min)),
        progress: posting.map_or(0, |posting| posting.progress),
        paused_until: posting.and_then(|posting| posting.paused_until),
    };
    let saving = posting.map(|posting| posting.saving).unwrap_or_default();
    JobRecord {
        job: record,
        corner: job
            .area()
            .and_then(|(_, area)| (area.min != area.max).then_some(area.max)),
        awaits: posting.and_then(|posting| capture.member(posting.awaits?)),
        has_had_turn: posting.is_some_and(|posting| posting.has_had_turn),
        saving: (saving.is_yielding, saving.doublings, saving.supply),
        review_at: posting.and_then(|posting| posting.review_at),
    }
}

/// A part of the world finds its barriers again.
fn barrier_record(capture: &mut Capture, barrier: &Barrier) -> Option<BarrierRecord> {
    Some(BarrierRecord {
        zone: capture
            .member(barrier.zone)
            .filter(|_| capture.is_whole())?,
        class: (barrier.class.with_side(1), barrier.class.side()),
        faction: barrier.faction,
        bodies: barrier
            .bodies
            .iter()
            .map(|&(body, cell)| (capture.entity(body), cell))
            .collect(),
        denied: barrier.denied.clone(),
        pocket: barrier.pocket.clone(),
    })
}

fn worker_record(
    capture: &mut Capture,
    board: &Board,
    agent: Entity,
    worker: &Worker,
) -> WorkerRecord {
    let entry = board.workers.get(&agent);
    let requests = entry
        .into_iter()
        .flat_map(|entry| entry.tickets(agent).into_iter().zip(&entry.requests));
    let backoffs = entry.into_iter().flat_map(|entry| entry.backoffs.iter());
    WorkerRecord {
        area: worker.area.map(|area| [area.min, area.max]),
        cells: None,
        employer: worker.employer,
        carries: worker.carries,
        keeps_load: worker.keeps_load,
        priorities: worker.talents.priorities.clone(),
        does_only_those: worker.talents.does_only_those,
        skills: worker.talents.skills.clone(),
        requests: requests
            .filter_map(|(ticket, request)| request_record(capture, board, ticket, request))
            .collect(),
        backoffs: backoffs
            .filter_map(|backoff| {
                Some((
                    chore_record(capture, backoff.chore)?,
                    backoff.until,
                    backoff.strikes,
                ))
            })
            .collect(),
        forced: entry.and_then(|entry| capture.member(entry.forced?)),
    }
}

/// An errand that leads outside the save is given up, when it is loaded.
fn request_record(
    capture: &mut Capture,
    board: &Board,
    ticket: Ticket,
    request: &Request,
) -> Option<RequestRecord> {
    Some(RequestRecord {
        intent: capture.intent(request.handle)?,
        number: request.number,
        wish: match request.want {
            Want::Job(only) => WishRecord::Job(only),
            Want::Items {
                kind,
                amount,
                ticks,
            } => WishRecord::Items(kind, amount, ticks),
        },
        stage: match &request.stage {
            RequestStage::Asking if board.asking.contains(&ticket) => Some(StageRecord::Asking),
            RequestStage::Asking => Some(StageRecord::PassedOver),
            RequestStage::Waiting(spot) => {
                let (class, side) = (spot.class.with_side(1), spot.class.side());
                Some(
                    capture
                        .member(spot.zone)
                        .map_or(StageRecord::Asking, |zone| {
                            StageRecord::Waiting(zone, spot.cell, class, side)
                        }),
                )
            }
            RequestStage::Busy(errand) => {
                errand_record(capture, board, ticket, errand).map(StageRecord::Busy)
            }
        }
        .unwrap_or(StageRecord::LeftBehind),
    })
}

fn errand_record(
    capture: &Capture,
    board: &Board,
    ticket: Ticket,
    errand: &Errand,
) -> Option<ErrandRecord> {
    let lot_record = |lot: &Lot| {
        Some((
            member_stow(capture, lot.stow)?,
            lot.goods.kind,
            lot.goods.owner,
            lot.amount,
        ))
    };
    Some(ErrandRecord {
        purpose: match errand.purpose {
            Purpose::Job(job) => {
                let place = board
                    .postings
                    .get(&job)?
                    .workers
                    .iter()
                    .position(|&other| other == ticket)?;
                PurposeRecord::Job(capture.member(job)?, place as u16)
            }
            Purpose::Store(room) => PurposeRecord::Store(lot_record(&room)?),
            Purpose::Consume(ticks) => PurposeRecord::Consume(ticks),
        },
        lots: errand.lots.iter().map(lot_record).collect::<Option<_>>()?,
        carries: errand.carries,
        exits: errand.exits,
        work: errand.work.and_then(|work| capture.intent(work)),
        failures: errand.failures,
    })
}

fn member_stow(capture: &Capture, stow: Stow) -> Option<StowRecord> {
    Some(match stow {
        Stow::Cell(zone, cell) => StowRecord::Cell(capture.member(zone)?, cell),
        Stow::Carried(agent) => StowRecord::Carried(capture.member(agent)?),
        Stow::In(entity) => StowRecord::In(capture.member(entity)?),
    })
}

fn chore_record(capture: &Capture, chore: Chore) -> Option<ChoreRecord> {
    Some(match chore {
        Chore::Job(_, job) => ChoreRecord::Job(capture.member(job)?),
        Chore::Haul((_, zone), cell, shelf, kind) => {
            let container = match shelf {
                Some((_, container)) => Some(capture.member(container)?),
                None => None,
            };
            ChoreRecord::Haul(capture.member(zone)?, cell, container, kind)
        }
    })
}
