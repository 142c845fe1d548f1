//! The invariants of the board, among them that no item is doubled or lost.

use super::{
    ItemKind, Items, Job, Stow, Worker,
    areas::rim,
    board::{Board, RequestStage},
    errand::Purpose,
    stack::Goods,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bevy_throng_core::{brain::IntentPool, ensure, zone::Zone};
use std::collections::BTreeMap;

/// For each stack, the items and the room that errands have been promised.
type Promises = HashMap<(Stow, Goods), (u32, u32)>;

pub(super) fn check(world: &World) -> Result<(), String> {
    if !world.resource::<Board>().is_used {
        return Ok(());
    }
    let (board, items) = (world.resource::<Board>(), world.resource::<Items>());
    check_jobs(world, board, items)?;
    check_items(world, board, items, check_workers(world, board)?)
}

fn check_jobs(world: &World, board: &Board, items: &Items) -> Result<(), String> {
    let (mut rim_cells, mut cells) = (0, 0);
    for (&entity, posting) in &board.postings {
        let job = world
            .get::<Job>(entity)
            .filter(|job| job.fingerprint() == posting.fingerprint);
        let job @ &Job { kind, .. } = job.ok_or("a job that is on the board is gone")?;
        ensure!(
            posting.workers.len() <= job.room.into(),
            "a job of the kind `{kind}` has too many workers"
        );
        let is_found =
            posting
                .place
                .zip(posting.listed.as_ref())
                .is_none_or(|((zone, site), terms)| {
                    rim_cells += rim(site).count();
                    let list = board.open.get(&zone).and_then(|lists| lists.get(terms));
                    list.is_some_and(|sites| {
                        rim(site).all(|cell| sites.contains(cell, (posting.id, entity)))
                    })
                });
        let is_filed = job.area().is_none_or(|(zone, site)| {
            cells += site.cells().count();
            site.cells()
                .all(|cell| board.jobs_at(zone, cell).contains(&entity))
        });
        ensure!(
            is_found
                && is_filed
                && posting.listed.as_deref() == posting.offer(entity, job, items).as_ref(),
            "a job of the kind `{kind}` is listed wrongly"
        );
        ensure!(
            posting
                .awaits
                .is_none_or(|other| board.postings.contains_key(&other)
                    && board.waiters.contains(&(other, entity))),
            "a job of the kind `{kind}` awaits one that is gone"
        );
        for &ticket in &posting.workers {
            let has_it = board
                .errand(ticket)
                .is_some_and(|errand| matches!(errand.purpose, Purpose::Job(job) if job == entity));
            ensure!(
                has_it,
                "agent {} has left a job that still counts on it",
                ticket.id
            );
        }
    }
    let listed: usize = board
        .open
        .values()
        .flat_map(BTreeMap::values)
        .map(|sites| sites.len())
        .sum();
    let open = board
        .postings
        .values()
        .filter(|posting| posting.listed.is_some())
        .count();
    ensure!(
        listed == rim_cells
            && open == board.open_count
            && cells == board.sites.values().map(|jobs| jobs.len()).sum::<usize>(),
        "{listed} cells of jobs are listed, and {open} jobs are open"
    );
    Ok(())
}

fn check_workers(world: &World, board: &Board) -> Result<Promises, String> {
    let (mut promises, mut waiting) = (Promises::new(), 0);
    let pool = world.resource::<IntentPool>();
    for (&agent, entry) in &board.workers {
        ensure!(
            world.get::<Worker>(agent).is_some(),
            "agent {} is on the board, and no worker",
            entry.id
        );
        for request in &entry.requests {
            ensure!(
                pool.resolve(request.handle).is_some(),
                "a request for work has outlived its action"
            );
            waiting += usize::from(matches!(request.stage, RequestStage::Waiting(_)));
            let Some(errand) = request.errand() else {
                continue;
            };
            for lot in &errand.lots {
                let promised = &mut promises.entry((lot.stow, lot.goods)).or_default().0;
                *promised = promised.saturating_add(lot.amount);
            }
            match errand.purpose {
                Purpose::Job(job) => ensure!(
                    board.postings.contains_key(&job),
                    "agent {} has a job that is gone",
                    entry.id
                ),
                Purpose::Store(room) => {
                    let kept = &mut promises.entry((room.stow, room.goods)).or_default().1;
                    *kept = kept.saturating_add(room.amount);
                }
                Purpose::Consume(_) => {}
            }
        }
    }
    let crews = board
        .crews
        .zones
        .values()
        .flat_map(|zone| zone.crews.values());
    let listed: usize = crews.map(|crew| crew.members.len()).sum();
    ensure!(
        listed == waiting,
        "{waiting} wait for work, and {listed} are listed"
    );
    Ok(promises)
}

fn check_items(
    world: &World,
    board: &Board,
    items: &Items,
    mut promises: Promises,
) -> Result<(), String> {
    let mut counted = BTreeMap::<ItemKind, u64>::new();
    for (&stow, pile) in &items.piles {
        let exists = match stow {
            Stow::Cell(zone, _) => world.get::<Zone>(zone).is_some(),
            Stow::Carried(agent) => world.get::<Worker>(agent).is_some(),
            Stow::In(entity) => {
                items.shelves.locate(stow).is_some() || board.postings.contains_key(&entity)
            }
        };
        ensure!(
            exists && !pile.stacks.is_empty(),
            "items are in {stow:?}, which is gone"
        );
        for stack in &pile.stacks {
            *counted.entry(stack.kind).or_default() += u64::from(stack.amount);
            let promised = promises.remove(&(stow, stack.goods())).unwrap_or_default();
            let is_right =
                promised == (stack.reserved, stack.incoming) && stack.reserved <= stack.amount;
            ensure!(
                is_right,
                "{stack:?} in {stow:?} should have {promised:?} reserved and incoming"
            );
        }
        if let Some(entry) = items.shelves.entry(stow, &pile.stacks) {
            let shelves = items.shelves.zones.get(&entry.zone);
            let has = |sites: Option<&bevy_throng_core::nav::Sites<_>>| {
                sites.is_some_and(|sites| sites.contains(entry.cell, entry.shelf))
            };
            let is_listed = entry.supplies.iter().all(|&(goods, level, _)| {
                has(shelves.and_then(|own| own.supplies.get(&(goods, level))))
            }) && entry
                .room
                .is_none_or(|(room, ..)| has(shelves.and_then(|own| own.rooms.get(&room))));
            ensure!(
                is_listed,
                "the items or the room in {stow:?} cannot be found"
            );
        }
    }
    ensure!(promises.is_empty(), "items are promised that do not exist");
    for &kind in items.totals.keys().chain(counted.keys()) {
        let (total, found) = (items.total(kind), counted.get(&kind).copied().unwrap_or(0));
        ensure!(
            total == found,
            "{total} `{kind}` have been made and not used up, and there are {found}"
        );
    }
    Ok(())
}
