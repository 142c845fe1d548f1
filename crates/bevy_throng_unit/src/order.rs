//! What units can be told.

use bevy_ecs::prelude::*;
use bevy_throng_core::{action::Outcome, movement::Formation, nav::Cell, state::SavedMessage};
use serde::{Deserialize, Serialize};

/// An order to units. Its cell is one of their own zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum UnitOrder {
    /// Walk there, whoever attacks.
    Move(Cell),
    /// Walk there, and fight every foe that is seen on the way.
    AttackMove(Cell),
    /// The same to and fro, from where the unit is. Further patrols that are queued make it a round.
    Patrol(Cell),
    /// Stand, give way to nobody, and strike only what is in reach.
    Hold,
    /// Stay near this agent and fight round it, until it is dead or gone.
    Guard(Entity),
    /// Go after this agent alone, until it is dead or gone.
    Attack(Entity),
    /// Run from the nearest foe, until none has been seen for two seconds.
    Flee,
    /// Make for this cell as a horde, through `Breakable` walls where that is quicker, and fight on the way. It ends
    /// there, or in the crowd that stands there.
    Storm(Cell),
    /// Nothing, which in place of earlier orders stops the unit.
    Stop,
}

impl UnitOrder {
    /// After the orders that a unit has, and not in their place.
    pub fn queued(self) -> GroupOrder {
        GroupOrder::from(self).queued()
    }

    /// See [`GroupOrder::formation`].
    pub fn formation(self, formation: Formation) -> GroupOrder {
        GroupOrder::from(self).formation(formation)
    }

    /// The cell of an order in which each member gets a place of its own.
    pub(crate) fn place(self) -> Option<Cell> {
        match self {
            Self::Move(cell) | Self::AttackMove(cell) | Self::Patrol(cell) => Some(cell),
            _ => None,
        }
    }

    pub(crate) fn with_place(self, cell: Cell) -> Self {
        match self {
            Self::Move(_) => Self::Move(cell),
            Self::AttackMove(_) => Self::AttackMove(cell),
            Self::Patrol(_) => Self::Patrol(cell),
            other => other,
        }
    }
}

/// A [`UnitOrder`], and how a group takes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct GroupOrder {
    pub(crate) order: UnitOrder,
    pub(crate) is_queued: bool,
    pub(crate) formation: Formation,
    pub(crate) facing: Option<(i32, i32)>,
}

impl From<UnitOrder> for GroupOrder {
    fn from(order: UnitOrder) -> Self {
        Self {
            order,
            is_queued: false,
            formation: Formation::Blob,
            facing: None,
        }
    }
}

impl GroupOrder {
    /// After the orders that a unit has, and not in their place.
    pub fn queued(self) -> Self {
        Self {
            is_queued: true,
            ..self
        }
    }

    /// The group ends in this shape. For a move or an attack-move, a line or a box forms up first and keeps its
    /// shape on the way, at the pace of its slowest. It narrows where walls leave no room.
    pub fn formation(self, formation: Formation) -> Self {
        Self { formation, ..self }
    }

    /// The formation faces this way, in columns and rows, and not the way that the group comes.
    pub fn facing(self, columns: i32, rows: i32) -> Self {
        Self {
            facing: Some((columns, rows)),
            ..self
        }
    }
}

/// A unit has carried out an order, or has given it up. None is sent for an order that another has replaced.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UnitOrderEnded {
    /// Who.
    pub unit: Entity,
    /// The order, with the unit's own place in its formation.
    pub order: UnitOrder,
    /// How it ended.
    pub outcome: Outcome,
}

impl SavedMessage for UnitOrderEnded {
    const NAME: &'static str = "unit.order_ended";
}
