//! What the pool holds of an intent.

use super::{
    Target,
    handle::PoolIndex,
    kinds::{ActionKinds, KindId},
};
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
    /// Running in the background of a plan, which has gone on to its next step.
    Held,
}

impl IntentState {
    /// Whether the action has started.
    #[inline]
    pub fn is_running(self) -> bool {
        matches!(self, Self::Active | Self::Held)
    }
}

/// Who made an intent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Owner {
    /// The game, through [`Orders`](crate::Orders).
    Order,
    /// A task of several actions.
    Task,
    /// The agent's plan.
    Plan,
    /// A conversation.
    Social,
    /// The agent's mob behaviour.
    Mob,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum TargetKind {
    None,
    Cell,
    Zone,
    Agent,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Intent {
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
    /// A built-in action's one parameter. In a plan's held action, its place in the plan.
    pub(crate) argument: u32,
    pub(crate) kind: KindId,
    pub(crate) priority: i8,
    pub(crate) state: IntentState,
    pub(crate) owner: Owner,
    pub(crate) target_kind: TargetKind,
}

impl Intent {
    #[inline]
    pub(crate) fn new(kind: KindId, owner: Owner, priority: i8) -> Self {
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

    #[inline]
    pub(crate) fn target(&self) -> Option<Target> {
        match self.target_kind {
            TargetKind::None => None,
            TargetKind::Cell => Some(Target::Cell(self.aim.cell)),
            TargetKind::Zone => Some(Target::InZone(self.target, self.aim.cell)),
            TargetKind::Agent => Some(Target::Agent(self.target)),
        }
    }

    /// Whether anything follows its changes. The moves and waits of a plan or a mob go unheard.
    #[inline]
    pub(super) fn is_heard_of(&self, kinds: &ActionKinds) -> bool {
        matches!(self.owner, Owner::Order | Owner::Task | Owner::Social)
            || kinds.get(self.kind).store.is_some()
    }

    /// How near a move must come, which its argument holds in the low half.
    #[inline]
    pub(crate) fn range(&self) -> u16 {
        self.argument as u16
    }
}
