//! All items of the world, and what of them is promised.

use super::{
    ItemKind, Stack, Stow,
    shelves::{Shelves, StorageEntry},
    stack::Lot,
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Pile {
    /// Sorted by kind.
    pub(super) stacks: SmallVec<[Stack; 1]>,
    /// Once for each promise of items or of room.
    pub(super) users: SmallVec<[Ticket; 1]>,
}

impl Pile {
    pub(super) fn stack(&mut self, kind: ItemKind) -> &mut Stack {
        let place = self
            .stacks
            .binary_search_by_key(&kind, |stack| stack.kind)
            .unwrap_or_else(|place| {
                let empty = Stack {
                    kind,
                    amount: 0,
                    reserved: 0,
                    incoming: 0,
                    is_forbidden: false,
                };
                self.stacks.insert(place, empty);
                place
            });
        &mut self.stacks[place]
    }

    fn forget(&mut self, user: Ticket) {
        if let Some(place) = self.users.iter().position(|&known| known == user) {
            self.users.swap_remove(place);
        }
    }
}

/// Reads every item of the world. [`JobOrders`](super::JobOrders) makes and removes them, and so do
/// jobs. Otherwise they only move, unless their zone is despawned.
#[derive(Resource, Default)]
pub struct Items {
    pub(super) piles: HashMap<Stow, Pile>,
    /// Made less used up. It is kept apart from the piles, which are checked against it.
    pub(super) totals: BTreeMap<ItemKind, u64>,
    pub(super) shelves: Shelves,
    /// Their holders have been despawned, and have taken these along in a save.
    pub(super) taken_along: HashSet<Stow>,
}

impl Items {
    /// The stacks in one place, in order of name. One may be empty, with items on their way to it.
    #[inline]
    pub fn at(&self, stow: Stow) -> &[Stack] {
        self.piles.get(&stow).map_or(&[], |pile| &pile.stacks)
    }

    /// How many of a kind are in one place.
    pub fn amount(&self, stow: Stow, kind: impl Into<ItemKind>) -> u32 {
        self.stack(stow, kind.into())
            .map_or(0, |stack| stack.amount)
    }

    /// How many of a kind there are in the world.
    pub fn total(&self, kind: impl Into<ItemKind>) -> u64 {
        self.totals.get(&kind.into()).copied().unwrap_or(0)
    }

    /// Each kind that there has been, in order of name, with how many there are.
    pub fn totals(&self) -> impl Iterator<Item = (ItemKind, u64)> {
        self.totals.iter().map(|(&kind, &total)| (kind, total))
    }

    /// Every stack, in an order that differs between runs.
    pub fn iter(&self) -> impl Iterator<Item = (Stow, &Stack)> {
        self.piles
            .iter()
            .flat_map(|(&stow, pile)| pile.stacks.iter().map(move |stack| (stow, stack)))
    }

    #[inline]
    pub(super) fn stack(&self, stow: Stow, kind: ItemKind) -> Option<&Stack> {
        self.at(stow).iter().find(|stack| stack.kind == kind)
    }

    #[inline]
    pub(super) fn free(&self, stow: Stow, kind: ItemKind) -> u32 {
        self.stack(stow, kind).map_or(0, Stack::free)
    }

    /// How many more of a kind the storage there would take.
    pub(super) fn room(&self, stow: Stow, kind: ItemKind) -> u32 {
        self.shelves
            .storage(stow)
            .map_or(0, |storage| storage.room(self.at(stow), kind))
    }

    /// The only way to change a pile, so that the shelves follow.
    pub(super) fn change<R>(&mut self, stow: Stow, change: impl FnOnce(&mut Pile) -> R) -> R {
        let pile = self.piles.entry(stow).or_default();
        let listing = self.shelves.listing(stow);
        let before = listing.map(|listing| listing.entry(&pile.stacks));
        let result = change(pile);
        pile.stacks
            .retain(|stack| stack.amount > 0 || stack.incoming > 0);
        let after = listing.map(|listing| listing.entry(&pile.stacks));
        if pile.stacks.is_empty() && pile.users.is_empty() {
            self.piles.remove(&stow);
        }
        self.shelves.refile(before, after);
        result
    }

    /// Makes as many as the stack has room for.
    pub(super) fn make(&mut self, stow: Stow, kind: ItemKind, amount: u32) {
        let made = self.change(stow, |pile| put(pile, kind, amount));
        *self.totals.entry(kind).or_default() += u64::from(made);
    }

    /// Uses up so many, or all that there are.
    pub(super) fn use_up(&mut self, stow: Stow, kind: ItemKind, amount: u32) {
        let used = self.change(stow, |pile| take(pile, kind, amount));
        self.write_off(kind, used);
    }

    /// Moves so many, or all that there are. What a stack of four billion cannot take is written off.
    pub(super) fn transfer(&mut self, from: Stow, to: Stow, kind: ItemKind, amount: u32) {
        let taken = self.change(from, |pile| take(pile, kind, amount));
        let placed = self.change(to, |pile| put(pile, kind, taken));
        self.write_off(kind, taken - placed);
    }

    /// Moves all, and keeps what is forbidden so.
    pub(super) fn spill(&mut self, from: Stow, to: Stow) {
        let is_taken_along = self.taken_along.remove(&from);
        for stack in SmallVec::<[Stack; 2]>::from_slice(self.at(from)) {
            if is_taken_along {
                self.use_up(from, stack.kind, stack.amount);
                continue;
            }
            self.transfer(from, to, stack.kind, stack.amount);
            if stack.is_forbidden
                && self
                    .piles
                    .get(&to)
                    .is_some_and(|pile| pile.users.is_empty())
            {
                self.change(to, |pile| pile.stack(stack.kind).is_forbidden = true);
            }
        }
    }

    pub(super) fn reserve(&mut self, Lot { stow, kind, amount }: Lot, user: Ticket) {
        self.change(stow, |pile| {
            pile.stack(kind).reserved += amount;
            pile.users.push(user);
        });
    }

    /// Gives up a promise of items, and takes so many of them out in the same change.
    pub(super) fn take_reserved(&mut self, lot: Lot, user: Ticket, taken: u32) -> u32 {
        self.change(lot.stow, |pile| {
            let stack = pile.stack(lot.kind);
            stack.reserved = stack.reserved.saturating_sub(lot.amount);
            pile.forget(user);
            take(pile, lot.kind, taken)
        })
    }

    /// Moves promised items to the arms of the worker, where they are still its own. The rest of the
    /// promise stands.
    pub(super) fn pick_up(&mut self, lot: Lot, user: Ticket, is_last: bool) {
        let Lot { stow, kind, amount } = lot;
        let taken = self.change(stow, |pile| {
            let stack = pile.stack(kind);
            stack.reserved = stack.reserved.saturating_sub(amount);
            if is_last {
                pile.forget(user);
            }
            take(pile, kind, amount)
        });
        let placed = self.change(Stow::Carried(user.agent), |pile| {
            let placed = put(pile, kind, taken);
            pile.stack(kind).reserved += placed;
            pile.users.push(user);
            placed
        });
        self.write_off(kind, taken - placed);
    }

    pub(super) fn keep_room(&mut self, Lot { stow, kind, amount }: Lot, user: Ticket) {
        self.change(stow, |pile| {
            let stack = pile.stack(kind);
            stack.incoming = stack.incoming.saturating_add(amount);
            pile.users.push(user);
        });
    }

    /// Puts down items that have been [taken](Self::take_reserved), and gives up the room kept for them.
    pub(super) fn put_down(
        &mut self,
        stow: Stow,
        kind: ItemKind,
        amount: u32,
        kept: Option<(u32, Ticket)>,
    ) {
        let placed = self.change(stow, |pile| {
            if let Some((room, user)) = kept {
                let stack = pile.stack(kind);
                stack.incoming = stack.incoming.saturating_sub(room);
                pile.forget(user);
            }
            put(pile, kind, amount)
        });
        self.write_off(kind, amount - placed);
    }

    pub(super) fn write_off(&mut self, kind: ItemKind, amount: u32) {
        if let Some(total) = self.totals.get_mut(&kind).filter(|_| amount > 0) {
            *total = total.saturating_sub(amount.into());
        }
    }

    /// Adds or takes away a storage.
    pub(super) fn set_storage(&mut self, entity: Entity, listed: &StorageEntry, exists: bool) {
        let Self { piles, shelves, .. } = self;
        let stacks = |stow| piles.get(&stow).map_or(&[][..], |pile| &pile.stacks);
        let before: Vec<_> = listed
            .storage
            .stows(entity)
            .map(|stow| shelves.entry(stow, stacks(stow)))
            .collect();
        match exists {
            true => shelves.storages.insert(entity, listed.clone()),
            false => shelves.storages.remove(&entity),
        };
        for (stow, before) in listed.storage.stows(entity).zip(before) {
            if let Stow::Cell(zone, cell) = stow {
                let layers = shelves.floors.entry((zone, cell)).or_default();
                layers.retain(|layer| layer.1 != entity);
                layers.extend((exists && !listed.is_frozen).then_some((listed.id, entity)));
                layers.sort_unstable();
                if layers.is_empty() {
                    shelves.floors.remove(&(zone, cell));
                }
            }
            let after = shelves.entry(stow, stacks(stow));
            shelves.refile(before, after);
        }
    }

    /// In order of id.
    pub(super) fn users(&self, stow: Stow) -> SmallVec<[Ticket; 1]> {
        let mut users = self
            .piles
            .get(&stow)
            .map(|pile| pile.users.clone())
            .unwrap_or_default();
        users.sort_unstable();
        users.dedup();
        users
    }
}

fn put(pile: &mut Pile, kind: ItemKind, amount: u32) -> u32 {
    let stack = pile.stack(kind);
    let placed = amount.min(u32::MAX - stack.amount);
    stack.amount += placed;
    placed
}

fn take(pile: &mut Pile, kind: ItemKind, amount: u32) -> u32 {
    let stack = pile.stack(kind);
    let taken = amount.min(stack.amount);
    stack.amount -= taken;
    stack.is_forbidden &= stack.amount > 0;
    taken
}
