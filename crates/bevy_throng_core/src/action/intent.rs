//! What the pool holds of an intent.

use super::{Target, handle::PoolIndex, kind_id::KindId, owner::OwnerId};
use crate::agent::Position;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::{Cell, Spot};

/// Where an intent is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum IntentState {
    /// Ordered, and not yet taken in by a tick.
    Ordered,
    /// Waiting for its slots.
    Queued,
    /// Running.
    Active,
    /// Running in the background of a brain, which no longer waits for it.
    Held,
}

impl IntentState {
    /// Whether the action has started.
    #[inline]
    pub fn is_running(self) -> bool {
        matches!(self, Self::Active | Self::Held)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TargetKind {
    None,
    Cell,
    Zone,
    Agent,
}

/// A copy of one queued or running intent, as a brain sees it.
#[derive(Clone, Copy, Debug)]
pub struct Intent {
    pub(crate) agent: Entity,
    /// The zone or agent that is aimed at.
    pub(crate) target: Entity,
    /// The cell that is aimed at; for an agent, where it was last seen.
    pub(crate) aim: Spot,
    /// The agent's next intent, by priority and then by age.
    pub(crate) next: Option<PoolIndex>,
    /// The tick in which it was queued.
    pub(crate) since: u32,
    /// The tick in which it times out, or `u32::MAX`.
    pub(crate) deadline: u32,
    /// A built-in action's one parameter. In a typed one, its [`Hold`](super::hold::Hold).
    pub(crate) argument: u32,
    pub(crate) kind: KindId,
    pub(crate) priority: i8,
    pub(crate) state: IntentState,
    pub(crate) owner: OwnerId,
    pub(crate) target_kind: TargetKind,
}

impl Intent {
    #[inline]
    pub(crate) fn new(kind: KindId, owner: OwnerId, priority: i8) -> Self {
        Self {
            agent: Entity::PLACEHOLDER,
            target: Entity::PLACEHOLDER,
            aim: Spot {
                map: Position::NO_MAP,
                cell: Cell::default(),
            },
            next: None,
            since: 0,
            deadline: u32::MAX,
            argument: 0,
            kind,
            priority,
            state: IntentState::Ordered,
            owner,
            target_kind: TargetKind::None,
        }
    }

    #[inline]
    pub(crate) fn aimed_at(mut self, target: Option<Target>) -> Self {
        (self.target_kind, self.target, self.aim.cell) = match target {
            None => (TargetKind::None, Entity::PLACEHOLDER, Cell::default()),
            Some(Target::Cell(cell)) => (TargetKind::Cell, Entity::PLACEHOLDER, cell),
            Some(Target::InZone(zone, cell)) => (TargetKind::Zone, zone, cell),
            Some(Target::Agent(agent)) => (TargetKind::Agent, agent, Cell::default()),
        };
        self
    }

    /// Whose it is.
    #[inline]
    pub fn agent(&self) -> Entity {
        self.agent
    }

    /// Whether it waits or runs.
    #[inline]
    pub fn state(&self) -> IntentState {
        self.state
    }

    /// Whether the game has ordered it, or a task of which it is a part.
    #[inline]
    pub fn is_order(&self) -> bool {
        self.owner.is_game()
    }

    /// Its priority.
    #[inline]
    pub fn priority(&self) -> i8 {
        self.priority
    }

    /// The tick in which it was queued.
    #[inline]
    pub fn since(&self) -> u32 {
        self.since
    }

    /// Whether it is a `GoTo` or a `Follow`.
    #[inline]
    pub fn is_move(&self) -> bool {
        self.kind.is_move()
    }

    /// The cell that it is aimed at, or where its target agent was last seen.
    #[inline]
    pub fn cell(&self) -> Option<Cell> {
        (self.target_kind != TargetKind::None).then_some(self.aim.cell)
    }

    /// What it is aimed at.
    #[inline]
    pub fn target(&self) -> Option<Target> {
        match self.target_kind {
            TargetKind::None => None,
            TargetKind::Cell => Some(Target::Cell(self.aim.cell)),
            TargetKind::Zone => Some(Target::InZone(self.target, self.aim.cell)),
            TargetKind::Agent => Some(Target::Agent(self.target)),
        }
    }

    /// Whether anything follows its changes. A brain's plain moves and waits go unheard.
    #[inline]
    pub(super) fn is_heard_of(&self) -> bool {
        self.owner.is_game()
            || self.kind.is_typed()
            || self.kind == KindId::GROUP
            || self.kind.is_move() && self.target_kind == TargetKind::None
    }

    /// How near it must come, if it is a move and no march.
    #[inline]
    pub fn range(&self) -> u16 {
        self.argument as u16
    }
}
