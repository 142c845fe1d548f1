//! The stacks of items, and what of them is promised.

use super::{ItemKind, board::Ticket, shelves::Shelves};
use bevy_ecs::prelude::*;
use bevy_platform::collections::{HashMap, HashSet};
use bevy_throng_core::nav::Cell;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// Where items are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stow {
    /// On a cell of a zone, whether or not a stockpile is there.
    Cell(Entity, Cell),
    /// In the arms of a [`Worker`](super::Worker).
    Carried(Entity),
    /// In a [container](super::Storage::container), or brought to a [`Job`](super::Job).
    In(Entity),
}

/// The items of one kind in one [`Stow`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// What they are.
    pub kind: ItemKind,
    /// How many are there.
    pub amount: u32,
    /// How many of those are promised to workers.
    pub reserved: u32,
    /// For how many more room is kept.
    pub incoming: u32,
    /// Whether workers leave it alone.
    pub is_forbidden: bool,
}

impl Stack {
    #[inline]
    pub(super) fn free(&self) -> u32 {
        self.amount.saturating_sub(self.reserved) * u32::from(!self.is_forbidden)
    }
}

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

    pub(super) fn reserve(&mut self, stow: Stow, kind: ItemKind, amount: u32, user: Ticket) {
        self.change(stow, |pile| {
            pile.stack(kind).reserved += amount;
            pile.users.push(user);
        });
    }

    /// Gives up a promise of items, and takes so many of them out in the same change.
    pub(super) fn take_reserved(
        &mut self,
        (stow, kind, promised): (Stow, ItemKind, u32),
        user: Ticket,
        taken: u32,
    ) -> u32 {
        self.change(stow, |pile| {
            let stack = pile.stack(kind);
            stack.reserved = stack.reserved.saturating_sub(promised);
            pile.forget(user);
            take(pile, kind, taken)
        })
    }

    /// Moves promised items to the arms of the worker, where they are still its own. The rest of the
    /// promise stands.
    pub(super) fn pick_up(
        &mut self,
        from: Stow,
        kind: ItemKind,
        amount: u32,
        user: Ticket,
        is_last: bool,
    ) {
        let taken = self.change(from, |pile| {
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

    pub(super) fn keep_room(&mut self, stow: Stow, kind: ItemKind, amount: u32, user: Ticket) {
        self.change(stow, |pile| {
            let stack = pile.stack(kind);
            stack.incoming = stack.incoming.saturating_add(amount);
            pile.users.push(user);
        });
    }

    /// Puts down items that have been [redeemed](Self::take_reserved), and gives up the room kept for them.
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
