//! A stack of items, and the places that one can be in.

use super::ItemKind;
use bevy_ecs::prelude::*;
use bevy_throng_core::{nav::Cell, spatial::Faction};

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

/// The items in one [`Stow`] that have one kind and one owner, and are all forbidden or all not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// What they are.
    pub kind: ItemKind,
    /// The faction whose workers alone use them, or `None` if anybody may.
    pub owner: Option<Faction>,
    /// How many are there.
    pub amount: u32,
    /// How many of those are promised to workers.
    pub reserved: u32,
    /// For how many more room is kept.
    pub incoming: u32,
    /// Whether workers leave it alone.
    pub is_forbidden: bool,
}

/// What tells the stacks of one place apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Goods {
    pub(super) kind: ItemKind,
    pub(super) owner: Option<Faction>,
    pub(super) is_forbidden: bool,
}

impl Goods {
    pub(super) fn new(kind: ItemKind, owner: Option<Faction>) -> Self {
        Self {
            kind,
            owner: as_owner(owner),
            is_forbidden: false,
        }
    }
}

/// What is neutral is nobody's.
pub(super) fn as_owner(faction: Option<Faction>) -> Option<Faction> {
    faction.filter(|&faction| faction != Faction::NEUTRAL)
}

/// Whether a worker of a faction may use what has this owner.
#[inline]
pub(super) fn is_open_to(owner: Option<Faction>, faction: Option<Faction>) -> bool {
    owner.is_none() || owner == faction
}

impl Stack {
    #[inline]
    pub(super) fn goods(&self) -> Goods {
        Goods {
            kind: self.kind,
            owner: self.owner,
            is_forbidden: self.is_forbidden,
        }
    }

    #[inline]
    pub(super) fn free(&self) -> u32 {
        self.amount.saturating_sub(self.reserved) * u32::from(!self.is_forbidden)
    }
}

/// A part of a stack that is promised to an errand.
#[derive(Clone, Copy)]
pub(super) struct Lot {
    pub(super) stow: Stow,
    pub(super) goods: Goods,
    pub(super) amount: u32,
}

impl Lot {
    pub(super) fn is_in_hand(&self) -> bool {
        matches!(self.stow, Stow::Carried(_))
    }
}
