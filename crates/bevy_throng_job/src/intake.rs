//! Taking in what has been spawned, despawned, started, stopped or edited.

use super::{
    Consume, DoJob, Items, Job, Stack, Storage, Stow, TakeJob, Worker,
    board::{Request, RequestStage, Want, WorkerEntry},
    changes::Changes,
    dispatcher::Dispatcher,
    hold_ups::note_failure,
    posting::Posting,
    prefetch::BATCH,
    rematching::{spread_edits, spread_gains},
    shelves::StorageEntry,
    stack::{Goods, Lot},
    worker::Ticket,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*, system::SystemParam};
use bevy_throng_core::{
    NameKind, UnknownNames,
    action::{Action, Failure, IntentHandle, Running, Started, Stopped},
    nav::Cell,
    state::ModelId,
    zone::{MapChanged, Zone},
};
use std::time::Duration;

#[derive(SystemParam)]
pub(super) struct ActionMessages<'w, A: Action> {
    started: Res<'w, Messages<Started<A>>>,
    stopped: Res<'w, Messages<Stopped<A>>>,
}

pub(super) fn note_switch<E: EntityEvent>(
    event: On<E>,
    parts: Query<(Has<Job>, Has<Storage>, Has<Worker>, Has<Disabled>)>,
    mut changes: ResMut<Changes>,
) {
    let entity = event.event_target();
    if let Ok((is_job, is_storage, is_worker, is_frozen)) = parts.get(entity) {
        changes.jobs.extend(is_job.then_some(entity));
        changes.storages.extend(is_storage.then_some(entity));
        changes
            .workers
            .extend((is_worker && !is_frozen).then_some(entity));
    }
}

/// For a component that changes what a worker may do.
pub(super) fn note_standing<E: EntityEvent, C: Component>(
    event: On<E, C>,
    workers: Query<(), With<Worker>>,
    mut changes: ResMut<Changes>,
) {
    let agent = event.event_target();
    changes
        .workers
        .extend(workers.contains(agent).then_some(agent));
}

pub(super) fn note_lost_zone(gone: On<Remove, Zone>, mut items: ResMut<Items>) {
    if items.shelves.zones.contains_key(&gone.entity) {
        items.shelves.unverified.push(gone.entity);
    }
}

/// A save sends some messages a second time, so each of these is harmless if it is repeated.
pub(super) fn answer(
    mut dispatcher: Dispatcher,
    mut changes: ResMut<Changes>,
    (takes, meals, works): (
        ActionMessages<TakeJob>,
        ActionMessages<Consume>,
        ActionMessages<DoJob>,
    ),
    (edits, mut running): (Res<Messages<MapChanged>>, Running<DoJob>),
    jobs: Query<(&Job, &ModelId, Has<Disabled>)>,
    storages: Query<(&Storage, &ModelId, Has<Disabled>)>,
    names: Res<UnknownNames>,
) {
    let changes = &mut *changes;
    dispatcher.board.is_used = true;
    dispatcher.edits.clear();
    for (agent, place) in changes.leavers.drain(..) {
        dispatcher.dismiss(agent, place);
    }
    for entity in changes.storages.drain(..) {
        let listed = storages
            .get(entity)
            .ok()
            .map(|(storage, &id, is_frozen)| StorageEntry {
                id,
                storage: storage.clone(),
                is_frozen,
            });
        dispatcher.replace_storage(entity, listed);
    }
    dispatcher.board.postings.reserve(changes.jobs.len());
    for entity in changes.jobs.drain(..) {
        dispatcher.replace_job(entity, jobs.get(entity).ok());
    }
    for agent in changes.workers.drain(..) {
        match dispatcher.positions.get(agent) {
            Ok(at) if !dispatcher.bodies.all.contains(agent) => {
                dispatcher.dismiss(agent, Some((at.zone(), at.cell())))
            }
            _ => dispatcher.board.ask_all_again(agent),
        }
    }
    dispatcher.batched(|dispatcher| {
        for stops in Vec::from_iter(changes.works.stopped.read(&works.stopped)).chunks(BATCH) {
            dispatcher.prefetch_workers(stops.iter().map(|stop| stop.agent));
            stops.iter().for_each(|stop| _ = dispatcher.end_work(stop));
        }
    });
    for stop in changes.takes.stopped.read(&takes.stopped) {
        dispatcher.end_request(stop.agent, stop.handle);
    }
    for stop in changes.meals.stopped.read(&meals.stopped) {
        dispatcher.end_request(stop.agent, stop.handle);
    }
    for start in changes.takes.started.read(&takes.started) {
        if let Some(kind) = start.action.kind {
            names.mention(&NameKind::JOB, kind.name());
        }
        dispatcher.begin_request(start.agent, start.handle, Want::Job(start.action.kind));
    }
    for start in changes.meals.started.read(&meals.started) {
        let Consume {
            item: kind,
            amount,
            seconds,
        } = start.action;
        names.mention(&NameKind::ITEM, kind.name());
        let ticks = dispatcher
            .world
            .clock
            .ticks_in(Duration::try_from_secs_f32(seconds).unwrap_or_default());
        dispatcher.begin_request(
            start.agent,
            start.handle,
            Want::Items {
                kind,
                amount,
                ticks,
            },
        );
    }
    for starts in Vec::from_iter(changes.works.started.read(&works.started)).chunks(BATCH) {
        dispatcher.prefetch_workers(starts.iter().map(|start| start.agent));
        for start in starts {
            if let Some(ticks) = dispatcher.begin_work(start.agent, start.handle)
                && let Some(mut action) = running.get_mut(start.handle)
            {
                *action = DoJob { ticks, done: 0 };
            }
        }
    }
    dispatcher.verify_zones();
    spread_edits(
        &mut dispatcher,
        &Vec::from_iter(changes.edits.read(&edits).copied()),
    );
    spread_gains(&mut dispatcher);
}

impl Dispatcher<'_, '_> {
    fn begin_request(&mut self, agent: Entity, handle: IntentHandle, want: Want) {
        let (Some(_), Some(id)) = (self.actors.intent(handle), self.actors.id(agent)) else {
            return;
        };
        let is_known = self.board.workers.get(&agent).is_some_and(|entry| {
            entry
                .requests
                .iter()
                .any(|request| request.handle == handle)
        });
        if is_known {
            return;
        } else if !self.world.staff.contains(agent) {
            return self.end(handle, Err(Failure::game("the agent is no `Worker`")));
        }
        let entry = self
            .board
            .workers
            .entry(agent)
            .or_insert_with(|| WorkerEntry::new(id));
        let number = (0..=u8::MAX)
            .find(|&number| {
                entry
                    .requests
                    .iter()
                    .all(|request| request.number != number)
            })
            .unwrap_or_default();
        entry.requests.push(Request {
            handle,
            number,
            want,
            stage: RequestStage::Asking,
        });
        self.board.asking.insert(Ticket { id, number, agent });
    }

    /// Its action has ended from outside.
    fn end_request(&mut self, agent: Entity, handle: IntentHandle) {
        let Some(entry) = self.board.workers.get(&agent) else {
            return;
        };
        let Some(request) = entry
            .requests
            .iter()
            .find(|request| request.handle == handle)
        else {
            return;
        };
        let ticket = Ticket {
            id: entry.id,
            number: request.number,
            agent,
        };
        if let Some(errand) = request.errand()
            && let failures @ 1.. = self.failures_in_a_row(agent)
            && (failures != errand.failures || failures == u8::MAX)
        {
            note_failure(self, ticket);
        }
        self.close_request(ticket, Ok(()));
    }

    /// One that is dead, or no worker any more.
    fn dismiss(&mut self, agent: Entity, place: Option<(Entity, Cell)>) {
        self.unforce(agent);
        for ticket in self.board.tickets(agent) {
            self.call_off(ticket);
        }
        self.board.workers.remove(&agent);
        self.drop_items(Stow::Carried(agent), place);
    }

    fn replace_job(&mut self, entity: Entity, new: Option<(&Job, &ModelId, bool)>) {
        let old = self.board.postings.get(&entity).map(|old| old.fingerprint);
        let keeps = old.is_some() && old == new.map(|(job, ..)| job.fingerprint());
        if !keeps || new.is_some_and(|(.., is_frozen)| is_frozen) {
            self.call_off_workers(entity);
        }
        if let Some((.., is_frozen)) = new.filter(|_| keeps) {
            return self.amend(entity, |own| own.is_frozen = is_frozen);
        }
        if let Some(old) = old.and_then(|_| self.withdraw(entity)) {
            self.drop_items(
                Stow::In(entity),
                old.place.map(|(zone, site)| (zone, site.min)),
            );
        }
        if let Some((job, &id, is_frozen)) = new {
            let posting = Posting {
                is_frozen,
                ..Posting::new(id, job, &self.world.clock)
            };
            self.board
                .post(entity, job, (&self.items, &self.world.jobs), posting);
        }
    }

    /// Drops what a worker or a job has held, where that was last seen.
    fn drop_items(&mut self, from: Stow, place: Option<(Entity, Cell)>) {
        let (zone, cell) = place.unwrap_or((Entity::PLACEHOLDER, Cell::default()));
        self.items.spill(from, Stow::Cell(zone, cell));
    }

    fn replace_storage(&mut self, entity: Entity, new: Option<StorageEntry>) {
        let old = self.items.shelves.storages.get(&entity).cloned();
        if old == new {
            return;
        }
        for stow in old
            .iter()
            .chain(&new)
            .flat_map(|listed| listed.storage.stows(entity))
        {
            // Those who only fetch from the ground are not concerned.
            if matches!(stow, Stow::In(_))
                || self.items.at(stow).iter().any(|stack| stack.incoming > 0)
            {
                self.call_off_users(stow);
            }
        }
        if let Some(old) = &old {
            if !new.as_ref().is_some_and(|new| new.storage.is_container) {
                self.items.spill(
                    Stow::In(entity),
                    Stow::Cell(old.storage.zone, old.storage.area.min),
                );
            }
            self.items.set_storage(entity, old, false);
        }
        new.as_ref()
            .inspect(|new| self.items.set_storage(entity, new, true));
        let former = old
            .as_ref()
            .filter(|_| new.is_some())
            .and_then(|old| old.storage.owner);
        for stow in old
            .iter()
            .chain(&new)
            .flat_map(|listed| listed.storage.stows(entity))
        {
            if let Some(owner @ Some(_)) = self
                .items
                .shelves
                .storage(stow)
                .map(|storage| storage.owner)
            {
                let is_claimed = |goods: Goods| goods.owner.is_none() || goods.owner == former;
                self.relabel(stow, |goods| {
                    if is_claimed(goods) {
                        Goods { owner, ..goods }
                    } else {
                        goods
                    }
                });
            }
        }
    }

    /// Changes the owner of stacks, or whether they are forbidden. Those who were on their way give up.
    pub(super) fn relabel(&mut self, stow: Stow, change: impl Fn(Goods) -> Goods) {
        let changes = |stack: &&Stack| change(stack.goods()) != stack.goods();
        if self
            .items
            .at(stow)
            .iter()
            .filter(changes)
            .any(|stack| stack.reserved > 0)
        {
            self.call_off_users(stow);
        }
        for stack in Vec::from_iter(self.items.at(stow).iter().filter(changes).copied()) {
            let (goods, amount) = (stack.goods(), stack.amount);
            self.items.transfer(
                Lot {
                    stow,
                    goods,
                    amount,
                },
                stow,
                change(goods),
            );
        }
    }

    /// Writes off what lies on the ground of zones that do not exist.
    fn verify_zones(&mut self) {
        for zone in std::mem::take(&mut self.items.shelves.unverified) {
            if self.zone_entities.contains(zone) {
                continue;
            }
            let cells = self.items.piles.keys().filter_map(|&stow| match stow {
                Stow::Cell(own, cell) if own == zone => Some(cell),
                _ => None,
            });
            let mut cells: Vec<_> = cells.collect();
            cells.sort_unstable();
            cells
                .iter()
                .for_each(|&cell| self.call_off_users(Stow::Cell(zone, cell)));
            let lost = self
                .items
                .iter()
                .filter(|(stow, _)| matches!(*stow, Stow::Cell(own, _) if own == zone));
            for (stow, stack) in Vec::from_iter(lost.map(|(stow, stack)| (stow, *stack))) {
                self.items.use_up(stow, stack.kind, stack.amount);
            }
            if self
                .items
                .shelves
                .zones
                .get(&zone)
                .is_some_and(|own| own.rooms.is_empty() && own.supplies.is_empty())
            {
                self.items.shelves.zones.remove(&zone);
            }
            self.items.shelves.unverified.retain(|&other| other != zone);
        }
    }
}
