//! What an agent is spawned with.

use crate::{
    action::Slots,
    agent::{Agent, Position},
    movement::{Motion, Speed},
};
use bevy_ecs::prelude::*;
use throng_nav::{Cell, MoveClass, Spot};

/// The most agents that the plugin is made for: each can still have two intents.
pub const MAX_AGENTS: usize = 8_000_000;

/// Everything that makes an entity an agent. See [`Agent::at`].
#[derive(Bundle)]
pub struct AgentBundle {
    pub(crate) agent: Agent,
    pub(crate) position: Position,
    pub(crate) motion: Motion,
    pub(crate) slots: Slots,
}

impl Agent {
    /// An agent to spawn: a walker of default [`Speed`], in the first zone.
    pub fn at(cell: Cell) -> AgentBundle {
        let map = Position::NO_MAP;
        AgentBundle {
            agent: Self::unborn(),
            position: Position {
                zone: Entity::PLACEHOLDER,
                spot: Spot { map, cell },
            },
            motion: Motion::new(cell),
            slots: Slots::default(),
        }
    }
}

impl AgentBundle {
    /// In this zone.
    pub fn in_zone(mut self, zone: Entity) -> Self {
        self.position.zone = zone;
        self
    }

    /// With this speed.
    pub fn speed(mut self, speed: Speed) -> Self {
        self.motion.speed = speed;
        self
    }

    /// Of this movement class.
    pub fn class(mut self, class: MoveClass) -> Self {
        self.motion.class = class.with_side(class.side().max(self.motion.class.side()));
        self
    }

    /// A square of 1 to 4 cells a side, whose top left cell is its position. See
    /// [`MoveClass::with_side`].
    pub fn side(mut self, side: u8) -> Self {
        self.motion.class = self.motion.class.with_side(side);
        self
    }
}
