//! All items of the world, and what of them is promised.

use super::{
    ItemKind, Stack, Stow,
    shelves::{Shelves, StorageEntry},
    stack::{Goods, Lot, is_open_to},
    worker::Ticket,
};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_platform::collections::{HashMap, HashSet};
use bevy_throng_core::spatial::Faction;
use smallvec::SmallVec;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Pile {
    /// Sorted by their goods.
    pub(super) stacks: SmallVec<[Stack; 1]>,
    /// Once for each promise of items or of room.
    pub(super) users: SmallVec<[Ticket; 1]>,
}

impl Pile {
    fn stack(&mut self, goods: Goods) -> &mut Stack {
        let place = self.stacks.binary_search_by_key(&goods, Stack::goods);
        let place = place.unwrap_or_else(|place| {
            let Goods {
                kind,
                owner,
                is_forbidden,
            } = goods;
            self.stacks.insert(
                place,
                Stack {
                    kind,
                    owner,
                    amount: 0,
                    reserved: 0,
                    incoming: 0,
                    is_forbidden,
                },
            );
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
    /// The workers who carry items that no errand has.
    pub(super) laden: EntityHashSet,
}

impl Items {
    /// The stacks in one place, in order of name. One may be empty, with items on their way to it.
    #[inline]
    pub fn at(&self, stow: Stow) -> &[Stack] {
        self.piles.get(&stow).map_or(&[], |pile| &pile.stacks)
    }

    /// How many of a kind are in one place, whoever owns them.
    pub fn amount(&self, stow: Stow, kind: impl Into<ItemKind>) -> u32 {
        let stacks = self.of_kind(stow, kind.into());
        stacks.fold(0, |sum, stack| sum.saturating_add(stack.amount))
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
    pub(super) fn of_kind(
        &self,
        stow: Stow,
        kind: ItemKind,
    ) -> impl Iterator<Item = &Stack> + use<'_> {
        self.at(stow).iter().filter(move |stack| stack.kind == kind)
    }

    #[inline]
    pub(super) fn free(&self, stow: Stow, goods: Goods) -> u32 {
        let stack = self.at(stow).iter().find(|stack| stack.goods() == goods);
        stack.map_or(0, Stack::free)
    }

    /// What a worker of a faction could be promised of a kind in one place.
    #[inline]
    pub(super) fn usable(
        &self,
        stow: Stow,
        kind: ItemKind,
        faction: Option<Faction>,
    ) -> impl Iterator<Item = Lot> + use<'_> {
        let stacks = self.of_kind(stow, kind);
        let stacks =
            stacks.filter(move |stack| stack.free() > 0 && is_open_to(stack.owner, faction));
        stacks.map(move |stack| Lot {
            stow,
            goods: stack.goods(),
            amount: stack.free(),
        })
    }

    /// What goods become when they are put there.
    pub(super) fn as_stored(&self, stow: Stow, goods: Goods) -> Goods {
        let owner = goods.owner.or_else(|| self.shelves.storage(stow)?.owner);
        Goods { owner, ..goods }
    }

    /// How many more of a kind the storage there would take.
    pub(super) fn room(&self, stow: Stow, kind: ItemKind) -> u32 {
        self.shelves
            .storage(stow)
            .map_or(0, |storage| storage.room(self.at(stow), kind))
    }

    /// The only way to change a pile, so that the shelves follow.
    fn change<R>(&mut self, stow: Stow, change: impl FnOnce(&mut Pile) -> R) -> R {
        let pile = self.piles.entry(stow).or_default();
        let listing = self.shelves.listing(stow);
        let before = listing.map(|listing| listing.entry(&pile.stacks));
        let result = change(pile);
        pile.stacks
            .retain(|stack| stack.amount > 0 || stack.incoming > 0);
        let after = listing.map(|listing| listing.entry(&pile.stacks));
        if let Stow::Carried(agent) = stow {
            match pile.stacks.iter().any(|stack| stack.free() > 0) {
                true => self.laden.insert(agent),
                false => self.laden.remove(&agent),
            };
        }
        if pile.stacks.is_empty() && pile.users.is_empty() {
            self.piles.remove(&stow);
        }
        self.shelves.refile(before, after);
        result
    }

    /// Makes as many as the stack has room for.
    pub(super) fn make(&mut self, stow: Stow, goods: Goods, amount: u32) {
        let goods = self.as_stored(stow, goods);
        let made = self.change(stow, |pile| put(pile, goods, amount));
        *self.totals.entry(goods.kind).or_default() += u64::from(made);
    }

    /// Uses up so many, or all that are promised to nobody.
    pub(super) fn use_up(&mut self, stow: Stow, kind: ItemKind, amount: u32) {
        let used = self.change(stow, |pile| {
            let stacks = pile.stacks.iter_mut().filter(|stack| stack.kind == kind);
            stacks.fold(0, |used, stack| {
                let taken = (amount - used).min(stack.amount.saturating_sub(stack.reserved));
                stack.amount -= taken;
                used + taken
            })
        });
        self.write_off(kind, used);
    }

    /// Moves items that are promised to nobody. What a stack of four billion cannot take is written off.
    pub(super) fn transfer(&mut self, lot: Lot, to: Stow, becomes: Goods) {
        let taken = self.change(lot.stow, |pile| take(pile, lot.goods, lot.amount));
        self.put_down(to, becomes, taken, None);
    }

    /// Moves all, as it is.
    pub(super) fn spill(&mut self, stow: Stow, to: Stow) {
        let is_taken_along = self.taken_along.remove(&stow);
        for stack in SmallVec::<[Stack; 2]>::from_slice(self.at(stow)) {
            let (goods, amount) = (stack.goods(), stack.amount);
            match is_taken_along {
                true => self.use_up(stow, stack.kind, amount),
                false => self.transfer(
                    Lot {
                        stow,
                        goods,
                        amount,
                    },
                    to,
                    goods,
                ),
            }
        }
    }

    pub(super) fn reserve(&mut self, lot: Lot, user: Ticket) {
        let (stow, goods, amount) = (lot.stow, lot.goods, lot.amount);
        self.change(stow, |pile| {
            pile.stack(goods).reserved += amount;
            pile.users.push(user);
        });
    }

    /// Gives up a promise of items, and takes so many of them out in the same change.
    pub(super) fn take_reserved(&mut self, lot: Lot, user: Ticket, taken: u32) -> u32 {
        self.change(lot.stow, |pile| {
            let stack = pile.stack(lot.goods);
            stack.reserved = stack.reserved.saturating_sub(lot.amount);
            pile.forget(user);
            take(pile, lot.goods, taken)
        })
    }

    /// Moves promised items to the arms of the worker, where they are still its own. The rest of the
    /// promise stands.
    pub(super) fn pick_up(&mut self, lot: Lot, user: Ticket, is_last: bool) {
        let (stow, goods, amount) = (lot.stow, lot.goods, lot.amount);
        let taken = self.change(stow, |pile| {
            let stack = pile.stack(goods);
            stack.reserved = stack.reserved.saturating_sub(amount);
            if is_last {
                pile.forget(user);
            }
            take(pile, goods, amount)
        });
        let placed = self.change(Stow::Carried(user.agent), |pile| {
            let placed = put(pile, goods, taken);
            pile.stack(goods).reserved += placed;
            pile.users.push(user);
            placed
        });
        self.write_off(goods.kind, taken - placed);
    }

    pub(super) fn keep_room(&mut self, lot: Lot, user: Ticket) {
        let (stow, goods, amount) = (lot.stow, lot.goods, lot.amount);
        self.change(stow, |pile| {
            let stack = pile.stack(goods);
            stack.incoming = stack.incoming.saturating_add(amount);
            pile.users.push(user);
        });
    }

    /// Puts down items that have been [taken](Self::take_reserved), and gives up the room kept for them.
    pub(super) fn put_down(
        &mut self,
        stow: Stow,
        goods: Goods,
        amount: u32,
        kept: Option<(u32, Ticket)>,
    ) {
        let stored = self.as_stored(stow, goods);
        let placed = self.change(stow, |pile| {
            if let Some((room, user)) = kept {
                let stack = pile.stack(goods);
                stack.incoming = stack.incoming.saturating_sub(room);
                pile.forget(user);
            }
            put(pile, stored, amount)
        });
        self.write_off(goods.kind, amount - placed);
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

fn put(pile: &mut Pile, goods: Goods, amount: u32) -> u32 {
    let stack = pile.stack(goods);
    let placed = amount.min(u32::MAX - stack.amount);
    stack.amount += placed;
    placed
}

fn take(pile: &mut Pile, goods: Goods, amount: u32) -> u32 {
    let stack = pile.stack(goods);
    let taken = amount.min(stack.amount);
    stack.amount -= taken;
    taken
}
