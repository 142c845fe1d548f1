//! What a unit keeps.

use crate::{UnitOrder, trail::Trail};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_throng_ability::sense::Sight;
use bevy_throng_core::{nav::Cell, spatial::Faction};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::sync::Arc;

/// Makes an agent a unit. It is a brain that sleeps, so the agent cannot also have a `Mind`. A game's own
/// orders to the agent outrank it. One that is a `Building` only strikes what is in reach, and one without a
/// `Weapon` strikes nobody.
#[derive(Component, Clone, Debug, Default, Reflect)]
#[reflect(opaque, Component, Debug)]
#[component(clone_behavior = Custom(|_, clone| clone.write_target_component(Unit::default())))]
#[require(Sight, Faction::PLAYERS)]
pub struct Unit {
    pub(crate) duties: SmallVec<[Duty; 1]>,
    pub(crate) foe: Option<Entity>,
    pub(crate) state: UnitState,
}

impl Unit {
    /// The most orders that a unit can have.
    pub const MAX_ORDERS: usize = 64;

    /// Its orders, the present one first.
    pub fn orders(&self) -> impl ExactSizeIterator<Item = UnitOrder> {
        self.duties.iter().map(|duty| duty.order)
    }

    /// Whom it fights.
    pub fn foe(&self) -> Option<Entity> {
        self.foe
    }

    /// Forgets how the last order stood.
    pub(crate) fn begin_next(&mut self) {
        self.foe = None;
        self.state = UnitState {
            holds_ground: self.state.holds_ground,
            ..UnitState::default()
        };
    }
}

/// One order of a unit's queue.
#[derive(Clone, Debug)]
pub(crate) struct Duty {
    pub(crate) order: UnitOrder,
    /// It leads a patrol back to where that began.
    pub(crate) is_way_back: bool,
    /// Its place is only as near as it can get to where it was sent.
    pub(crate) is_cut_off: bool,
    pub(crate) trail: Option<Arc<Trail>>,
}

impl From<UnitOrder> for Duty {
    fn from(order: UnitOrder) -> Self {
        Self {
            order,
            is_way_back: false,
            is_cut_off: false,
            trail: None,
        }
    }
}

/// The part of a unit that names no entity. Saves hold it by position.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct UnitState {
    pub(crate) walk: Walk,
    /// Where it left its place or its way to fight.
    pub(crate) anchor: Option<Cell>,
    /// Where a foe was, whom it has yet to look for.
    pub(crate) last_seen: Option<Cell>,
    /// The tick from which it counts as left in peace.
    pub(crate) calm_at: u32,
    /// The tick in which it set out on its trail, or 0.
    pub(crate) set_out: u32,
    /// How many halts of that trail it has passed. A storm has one, where it meets the crowd at its goal.
    pub(crate) halts: u16,
    /// How often in a row it has got nowhere.
    pub(crate) setbacks: u8,
    pub(crate) holds_ground: bool,
}

/// What its latest move is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Walk {
    #[default]
    None,
    /// Its order, or the way back to its place.
    Errand,
    Chase,
    /// To where a foe was last seen.
    Search,
}
