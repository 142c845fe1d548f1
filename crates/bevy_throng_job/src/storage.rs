//! Where items belong.

use super::{ItemKind, changes, names::tag, stack::as_owner};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    nav::{Area, Cell},
    spatial::Faction,
    state::ModelId,
};

/// A stockpile has at most as many cells as a square of this side.
const LARGEST_SIDE: u16 = 256;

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
    pub(super) owner: Option<Faction>,
}

impl Storage {
    /// An area of which each open cell takes up to 50 items of one kind. Where two overlap, the newer
    /// counts. More than 65,536 cells are logged as an error, and cut to 256 a side.
    pub fn stockpile(zone: Entity, area: Area) -> Self {
        Self {
            priority: 0,
            zone,
            area: within_limit(area),
            capacity: 50,
            is_container: false,
            filter: None,
            owner: None,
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

    /// The same on other cells. A container takes the top left one.
    pub fn covering(self, area: Area) -> Self {
        let area = match self.is_container {
            true => Area::around(area.min, 0),
            false => within_limit(area),
        };
        Self { area, ..self }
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

    /// Only this faction's workers bring items to it, and what is in it and nobody's becomes theirs. If
    /// it is given to another faction, so are the first one's items in it.
    pub fn for_faction(self, faction: Faction) -> Self {
        let owner = as_owner(Some(faction));
        Self { owner, ..self }
    }

    /// The faction that it is for, if it is not for all.
    pub fn owner(&self) -> Option<Faction> {
        self.owner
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

fn within_limit(area: Area) -> Area {
    let area @ Area { min, max } = Area::new(area.min, area.max);
    let cells = (u64::from(max.x - min.x) + 1) * (u64::from(max.y - min.y) + 1);
    if cells <= u64::from(LARGEST_SIDE).pow(2) {
        return area;
    }
    tracing::error!(
        "the stockpile from {min} to {max} has over 65,536 cells, and is cut to 256 a side"
    );
    Area::new(min, Area::around(min, LARGEST_SIDE - 1).nearest_to(max))
}
