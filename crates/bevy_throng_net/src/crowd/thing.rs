//! What stands and lies about on a map. It travels by blocks, each whole.

use bevy_ecs::prelude::*;
use bevy_throng::{
    prelude::*,
    sense::{FogView, Seen},
};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

const BLOCK_SIDE: u16 = 16;

/// The number among an agent's components of what it carries, which no shown one has.
pub(crate) const LOAD: u8 = u8::MAX;

/// Loot, a place or a stack of items that a client sees. [`PuppetPlugin`](crate::PuppetPlugin) spawns an
/// entity with it for each, which also has the `Loot` or the `Place` that it is.
#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(immutable)]
#[non_exhaustive]
pub struct Thing {
    /// Where it is.
    pub cell: Cell,
    /// What it is.
    pub kind: ThingKind,
}

/// What a [`Thing`] is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ThingKind {
    /// A `Loot`.
    Loot,
    /// A `Place` of this kind, for so many agents.
    Place(Cow<'static, str>, u16),
    /// Items on the ground, in a container or at a job's site.
    Items(Goods),
}

/// So many items of one kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Goods {
    /// The name of their `ItemKind`.
    pub kind: Cow<'static, str>,
    /// How many there are.
    pub amount: u32,
}

/// On the puppet of a worker while it carries items.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Load(pub Vec<Goods>);

/// A square of one level. Its cell counts in blocks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Block(Cell);

impl Block {
    pub(crate) fn of(cell: Cell) -> Self {
        Self(Cell::new(cell.x / BLOCK_SIDE, cell.y / BLOCK_SIDE).on_level(cell.level))
    }

    pub(crate) fn is_in_sight(self, fog: FogView) -> bool {
        let [x, y] = [self.0.x, self.0.y].map(|count| count * BLOCK_SIDE);
        let columns = ((1 << BLOCK_SIDE) - 1) << (x % 64);
        let mut rows = (y..y + BLOCK_SIDE).map(|y| Cell::new(x, y).on_level(self.0.level));
        rows.any(|first| fog.seen_run(first, Seen::Now) & columns != 0)
    }
}

/// The blocks that a view touches, on the levels that it shows.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Window(Block, Block);

impl Window {
    pub(crate) fn around(eye: Cell, range: u16, levels: std::ops::RangeInclusive<u16>) -> Self {
        let Area { min, max } = Area::around(eye, range);
        Self(
            Block::of(min.on_level(*levels.start())),
            Block::of(max.on_level(*levels.end())),
        )
    }

    pub(crate) fn contains(self, Block(block): Block) -> bool {
        let Self(Block(min), Block(max)) = self;
        (min.x..=max.x).contains(&block.x)
            && (min.y..=max.y).contains(&block.y)
            && (min.level..=max.level).contains(&block.level)
    }

    pub(crate) fn blocks(self) -> impl Iterator<Item = Block> {
        let Self(Block(min), Block(max)) = self;
        (min.level..=max.level)
            .flat_map(move |level| Area::new(min.on_level(level), max.on_level(level)).cells())
            .map(Block)
    }
}
