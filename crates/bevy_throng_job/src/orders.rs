//! The orders that make, remove, forbid and hand over items, and that force a job.

use super::{
    ItemKind, Stow, Worker,
    board::WorkerEntry,
    dispatcher::Dispatcher,
    errand::Purpose,
    stack::{Goods, as_owner},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{NameKind, OrderError, Orders, UnknownNames, spatial::Faction};

/// Adds to [`Orders`]. What cannot be carried out is sent as [`OrderRefused`](bevy_throng_core::OrderRefused).
pub trait JobOrders {
    /// Makes items, whatever room there is. They are nobody's, unless a faction's storage is there. A stack holds `u32::MAX` at most.
    fn add_items(&mut self, stow: Stow, kind: impl Into<ItemKind>, amount: u32);

    /// Removes so many items, or all that are there. If too few are left for the workers that they were
    /// promised to, those give up their errands.
    fn remove_items(&mut self, stow: Stow, kind: impl Into<ItemKind>, amount: u32);

    /// Has workers leave alone the items of a kind that are there now, or no longer. Those who were on their
    /// way give up.
    fn forbid(&mut self, stow: Stow, kind: impl Into<ItemKind>, is_forbidden: bool);

    /// Gives the items of a kind that are there now to a faction, or with `None` to whoever takes them.
    fn set_owner(&mut self, stow: Stow, kind: impl Into<ItemKind>, owner: Option<Faction>);

    /// Has a worker drop its job for this one, whatever its priorities, skills and area. If the job is
    /// full, its newest worker leaves. It is kept until the worker next asks for [any](super::TakeJob::any)
    /// job, and let go if the way or the items are lacking then.
    fn force_job(&mut self, worker: Entity, job: Entity);
}

enum StackEdit {
    Add(u32),
    Remove(u32),
    Forbid(bool),
    GiveTo(Option<Faction>),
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

    fn set_owner(&mut self, stow: Stow, kind: impl Into<ItemKind>, owner: Option<Faction>) {
        push_edit(self, stow, kind.into(), StackEdit::GiveTo(as_owner(owner)));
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
                .world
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
    match edit {
        StackEdit::Add(amount) => dispatcher.items.make(stow, Goods::new(kind, None), amount),
        StackEdit::Remove(amount) => remove(&mut dispatcher, stow, kind, amount),
        StackEdit::Forbid(is_forbidden) => dispatcher.relabel(stow, |goods| {
            if goods.kind == kind {
                Goods {
                    is_forbidden,
                    ..goods
                }
            } else {
                goods
            }
        }),
        StackEdit::GiveTo(owner) => dispatcher.relabel(stow, |goods| {
            if goods.kind == kind {
                Goods { owner, ..goods }
            } else {
                goods
            }
        }),
    }
    dispatcher.amend(holder(stow), |_| ());
    if let Stow::Carried(agent) = stow {
        dispatcher.board.ask_all_again(agent);
    }
    Ok(())
}

fn remove(dispatcher: &mut Dispatcher, stow: Stow, kind: ItemKind, amount: u32) {
    let before = dispatcher.items.amount(stow, kind);
    let reserved = dispatcher
        .items
        .of_kind(stow, kind)
        .map(|stack| stack.reserved);
    if before.saturating_sub(amount) < reserved.fold(0, u32::saturating_add) {
        dispatcher.call_off_users(stow);
    }
    if before > 0 {
        dispatcher.call_off_workers(holder(stow));
    }
    // A carrier that has been called off may have dropped them.
    let there = dispatcher.items.amount(stow, kind);
    let on_ground = amount
        .saturating_sub(there)
        .min(before.saturating_sub(there));
    dispatcher.items.use_up(stow, kind, amount);
    if let (Ok(at), 1..) = (dispatcher.positions.get(holder(stow)), on_ground) {
        dispatcher
            .items
            .use_up(Stow::Cell(at.zone(), at.cell()), kind, on_ground);
    }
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
        .filter(|_| dispatcher.world.staff.contains(agent))
        .ok_or_else(no_worker)?;
    let (posting, own) = dispatcher
        .board_view()
        .posted(job)
        .ok_or_else(|| OrderError::Game("the entity is no job".into()))?;
    if posting.workers.iter().any(|ticket| ticket.agent == agent) {
        return Ok(());
    }
    let is_full = !posting.has_room(own, &posting.terms(job, own, &dispatcher.items));
    let (rival, newest) = (
        posting.forced_on,
        posting.workers.last().copied().filter(|_| is_full),
    );
    for worker in rival.into_iter().chain([agent]) {
        dispatcher.unforce(worker);
    }
    dispatcher.amend(job, |posting| posting.forced_on = Some(agent));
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
