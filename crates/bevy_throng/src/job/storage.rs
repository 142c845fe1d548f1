//! Where items belong.

use super::{ItemKind, changes, names::tag};
use crate::{
    nav::{Area, Cell},
    state::ModelId,
};
use bevy_ecs::prelude::*;

/// The longest side of a stockpile.
pub(super) const LONGEST_SIDE: u16 = 256;

/// An entity that is a stockpile or a container. Workers haul an item to it from the ground, and
/// from any storage that has a lower priority or no longer accepts the item.
///
/// Insert another to change it. A container that is despawned spills what it holds. Nothing is brought
/// to one that is `Disabled`, and nothing is taken out of such a container.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[component(immutable, on_insert = changes::note_storage, on_remove = changes::note_storage)]
#[require(ModelId)]
#[must_use]
pub struct Storage {
    /// The highest that has room is filled first; 0.
    pub priority: i8,
    pub(super) zone: Entity,
    pub(super) area: Area,
    pub(super) capacity: u32,
    pub(super) is_container: bool,
    /// `None` for all kinds.
    pub(super) filter: Option<Vec<ItemKind>>,
}

impl Storage {
    /// An area of which each open cell takes up to 50 items of one kind. It is cut to 256 cells a
    /// side. Where two overlap, the newer counts.
    pub fn stockpile(zone: Entity, area: Area) -> Self {
        let Area { min, max } = Area::new(area.min, area.max);
        let max = Area::around(min, LONGEST_SIDE - 1).nearest_to(max);
        Self {
            priority: 0,
            zone,
            area: Area { min, max },
            capacity: 50,
            is_container: false,
            filter: None,
        }
    }

    /// A chest for so many items of any kinds, which are then [`Stow::In`](super::Stow::In) it. Its
    /// cell may be closed.
    pub fn container(zone: Entity, cell: Cell, capacity: u32) -> Self {
        Self {
            is_container: true,
            ..Self::stockpile(zone, Area::around(cell, 0)).holding(capacity)
        }
    }

    /// Each cell takes so many.
    pub fn holding(self, capacity: u32) -> Self {
        Self { capacity, ..self }
    }

    /// It takes only these kinds.
    pub fn accepting(self, kinds: impl IntoIterator<Item: Into<ItemKind>>) -> Self {
        let filter = Some(kinds.into_iter().map(Into::into).collect());
        Self { filter, ..self }
    }

    /// Sets its [`priority`](Self::priority).
    pub fn with_priority(self, priority: i8) -> Self {
        Self { priority, ..self }
    }

    /// Its zone.
    pub fn zone(&self) -> Entity {
        self.zone
    }

    /// Its cells.
    pub fn area(&self) -> Area {
        self.area
    }

    /// Whether it takes a kind.
    #[inline]
    pub fn accepts(&self, kind: ItemKind) -> bool {
        self.filter
            .as_ref()
            .is_none_or(|kinds| kinds.contains(&kind))
    }

    pub(super) fn tags(&self) -> u64 {
        let kinds = self.filter.as_ref();
        kinds.map_or(u64::MAX, |kinds| {
            kinds
                .iter()
                .fold(0, |tags, kind| tags | tag(kind.name(), 0))
        })
    }
}
