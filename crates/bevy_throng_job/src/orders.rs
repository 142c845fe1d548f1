//! The orders that make, remove and forbid items, and that force a job.

use super::{ItemKind, Stow, Worker, board::WorkerEntry, dispatcher::Dispatcher, errand::Purpose};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{NameKind, OrderError, Orders, UnknownNames};

/// Adds to [`Orders`]. What cannot be carried out is sent as [`OrderRefused`](bevy_throng_core::OrderRefused).
pub trait JobOrders {
    /// Makes items, whatever room there is. A stack holds `u32::MAX` at most.
    fn add_items(&mut self, stow: Stow, kind: impl Into<ItemKind>, amount: u32);

    /// Removes so many items, or all that are there. If too few are left for the workers that they were
    /// promised to, those give up their errands.
    fn remove_items(&mut self, stow: Stow, kind: impl Into<ItemKind>, amount: u32);

    /// Has workers leave a stack alone, or no longer. Those who were on their way give up.
    fn forbid(&mut self, stow: Stow, kind: impl Into<ItemKind>, is_forbidden: bool);

    /// Has a worker drop its job for this one, whatever its priorities, skills and area. If the job is
    /// full, its newest worker leaves. It is kept until the worker next asks for [any](super::TakeJob::any)
    /// job, and let go if the way or the items are lacking then.
    fn force_job(&mut self, worker: Entity, job: Entity);
}

enum StackEdit {
    Add(u32),
    Remove(u32),
    Forbid(bool),
}

impl JobOrders for Orders<'_> {
    fn add_items(&mut self, stow: Stow, kind: impl Into<ItemKind>, amount: u32) {
        push_edit(self, stow, kind.into(), StackEdit::Add(amount));
    }

    fn remove_items(&mut self, stow: Stow, kind: impl Into<ItemKind>, amount: u32) {
        push_edit(self, stow, kind.into(), StackEdit::Remove(amount));
    }

    fn forbid(&mut self, stow: Stow, kind: impl Into<ItemKind>, is_forbidden: bool) {
        push_edit(self, stow, kind.into(), StackEdit::Forbid(is_forbidden));
    }

    fn force_job(&mut self, worker: Entity, job: Entity) {
        self.push_fallible(worker, force, (worker, job));
    }
}

fn push_edit(orders: &mut Orders, stow: Stow, kind: ItemKind, edit: StackEdit) {
    orders.push_fallible(holder(stow), edit_stack, (stow, kind, edit));
}

fn holder(stow: Stow) -> Entity {
    let (Stow::Cell(entity, _) | Stow::Carried(entity) | Stow::In(entity)) = stow;
    entity
}

/// Orders come before the board's turn, so what has been spawned just before them is taken in first.
fn catch_up(world: &mut World) {
    if world
        .get_resource::<super::changes::Changes>()
        .is_some_and(|changes| changes.has_entities())
    {
        let _ = world.run_system_cached(super::intake::answer);
    }
}

fn lacks_plugin() -> OrderError {
    OrderError::Game("the app has no `JobPlugin`".into())
}

fn edit_stack(
    In(edit): In<(Stow, ItemKind, StackEdit)>,
    world: &mut World,
) -> Result<(), OrderError> {
    catch_up(world);
    world
        .run_system_cached_with(apply_edit, edit)
        .unwrap_or_else(|_| Err(lacks_plugin()))
}

fn apply_edit(
    In((stow, kind, edit)): In<(Stow, ItemKind, StackEdit)>,
    mut dispatcher: Dispatcher,
    workers: Query<(), (With<Worker>, Allow<Disabled>)>,
    mut names: ResMut<UnknownNames>,
) -> Result<(), OrderError> {
    match edit {
        StackEdit::Add(_) => names.declare(&NameKind::ITEM, kind.name()),
        _ => names.mention(&NameKind::ITEM, kind.name()),
    }
    match stow {
        Stow::Cell(zone, _) if !dispatcher.zone_entities.contains(zone) => {
            return Err(OrderError::NoSuchZone);
        }
        Stow::Cell(zone, cell)
            if dispatcher
                .zones
                .grid(zone)
                .is_some_and(|grid| !grid.size().contains(cell)) =>
        {
            return Err(OrderError::OffMap(cell));
        }
        Stow::Carried(agent) if !workers.contains(agent) => return Err(no_worker()),
        Stow::In(entity)
            if dispatcher.items.shelves.locate(stow).is_none()
                && !dispatcher.board.postings.contains_key(&entity) =>
        {
            return Err(OrderError::Game(
                "the entity is no container and no job".into(),
            ));
        }
        _ => dispatcher.board.is_used = true,
    }
    let stack = dispatcher.items.stack(stow, kind).copied();
    match edit {
        StackEdit::Add(amount) => dispatcher.items.make(stow, kind, amount),
        StackEdit::Remove(amount) => {
            if stack.is_some_and(|stack| stack.amount.saturating_sub(amount) < stack.reserved) {
                dispatcher.call_off_users(stow);
            }
            let posting = stack.and(dispatcher.board.postings.get(&holder(stow)));
            for ticket in posting.map(|own| own.workers.clone()).unwrap_or_default() {
                dispatcher.call_off(ticket);
            }
            // A carrier that has been called off may have dropped them.
            let there = dispatcher.items.amount(stow, kind);
            let dropped = stack.map_or(0, |stack| stack.amount).saturating_sub(there);
            let on_ground = amount.saturating_sub(there).min(dropped);
            dispatcher.items.use_up(stow, kind, amount);
            if let (Ok(at), 1..) = (dispatcher.positions.get(holder(stow)), on_ground) {
                dispatcher
                    .items
                    .use_up(Stow::Cell(at.zone(), at.cell()), kind, on_ground);
            }
        }
        StackEdit::Forbid(is_forbidden) => {
            if is_forbidden && stack.is_some_and(|stack| stack.reserved > 0) {
                dispatcher.call_off_users(stow);
            }
            dispatcher.items.change(stow, |pile| {
                let stack = pile.stack(kind);
                stack.is_forbidden = is_forbidden && stack.amount > 0;
            });
        }
    }
    dispatcher
        .board
        .amend(holder(stow), &dispatcher.items, |_| ());
    if let Stow::Carried(agent) = stow {
        dispatcher.board.ask_all_again(agent);
    }
    Ok(())
}

fn no_worker() -> OrderError {
    OrderError::Game("the entity is no worker".into())
}

fn force(In(pair): In<(Entity, Entity)>, world: &mut World) -> Result<(), OrderError> {
    catch_up(world);
    world
        .run_system_cached_with(apply_force, pair)
        .unwrap_or_else(|_| Err(lacks_plugin()))
}

fn apply_force(
    In((agent, job)): In<(Entity, Entity)>,
    mut dispatcher: Dispatcher,
) -> Result<(), OrderError> {
    let id = dispatcher
        .actors
        .id(agent)
        .filter(|_| dispatcher.staff.contains(agent))
        .ok_or_else(no_worker)?;
    let posting = dispatcher
        .board
        .postings
        .get(&job)
        .ok_or_else(|| OrderError::Game("the entity is no job".into()))?;
    if posting.workers.iter().any(|ticket| ticket.agent == agent) {
        return Ok(());
    }
    let is_full = !posting.has_room(&posting.missing(job, &dispatcher.items));
    let (rival, newest) = (
        posting.forced_on,
        posting.workers.last().copied().filter(|_| is_full),
    );
    for worker in rival.into_iter().chain([agent]) {
        dispatcher.board.unforce(worker, &dispatcher.items);
    }
    dispatcher.board.amend(job, &dispatcher.items, |posting| {
        posting.forced_on = Some(agent)
    });
    let entry = dispatcher
        .board
        .workers
        .entry(agent)
        .or_insert_with(|| WorkerEntry::new(id));
    entry.forced = Some(job);
    let mut working = entry.tickets(agent);
    working.retain(|ticket| {
        let errand = dispatcher.board.errand(*ticket);
        errand.is_some_and(|errand| !matches!(errand.purpose, Purpose::Consume(_)))
    });
    for ticket in working.into_iter().chain(newest) {
        dispatcher.call_off(ticket);
    }
    dispatcher.board.ask_all_again(agent);
    Ok(())
}
