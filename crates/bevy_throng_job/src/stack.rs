//! A stack of items, and the places that one can be in.

use super::ItemKind;
use bevy_ecs::prelude::*;
use bevy_throng_core::nav::Cell;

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

/// A part of a stack that is promised to an errand.
#[derive(Clone, Copy)]
pub(super) struct Lot {
    pub(super) stow: Stow,
    pub(super) kind: ItemKind,
    pub(super) amount: u32,
}

impl Lot {
    pub(super) fn is_in_hand(&self) -> bool {
        matches!(self.stow, Stow::Carried(_))
    }
}
