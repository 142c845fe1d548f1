//! What an action is aimed at.

use super::TargetRecord;
use crate::state::{Capture, Restore};
use bevy_ecs::{entity::MapEntities, prelude::*};
use bevy_reflect::Reflect;
use serde::{Deserialize, Serialize};
use throng_nav::Cell;

/// What an action is aimed at.
// Saves of the first format hold its variants by position, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect, Serialize, Deserialize)]
#[type_path = "bevy_throng::action::task"]
#[non_exhaustive]
pub enum Target {
    /// A cell of the agent's own zone. A move to it takes no portal.
    Cell(Cell),
    /// A cell of a zone. A move to it takes portals where they are shorter.
    InZone(Entity, Cell),
    /// Another agent. If that is despawned, the action fails with
    /// [`TargetGone`](super::Failure::TargetGone).
    Agent(Entity),
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Cell(cell) => cell.fmt(f),
            Self::InZone(zone, cell) => write!(f, "{cell} of zone {zone}"),
            Self::Agent(agent) => write!(f, "entity {agent}"),
        }
    }
}

impl MapEntities for Target {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Self::InZone(entity, _) | Self::Agent(entity) = self {
            *entity = mapper.get_mapped(*entity);
        }
    }
}

impl From<Cell> for Target {
    fn from(cell: Cell) -> Self {
        Self::Cell(cell)
    }
}

impl From<Entity> for Target {
    fn from(agent: Entity) -> Self {
        Self::Agent(agent)
    }
}

impl Capture<'_> {
    /// A target, for a record.
    pub fn target(&mut self, target: Target) -> TargetRecord {
        match target {
            Target::Cell(cell) => TargetRecord::Cell(cell),
            Target::InZone(zone, cell) => TargetRecord::InZone(self.entity(zone), cell),
            Target::Agent(agent) => TargetRecord::Agent(self.entity(agent)),
        }
    }
}

impl Restore<'_> {
    /// A target of a record, in this world.
    pub fn target(&self, target: TargetRecord) -> Target {
        match target {
            TargetRecord::Cell(cell) => Target::Cell(cell),
            TargetRecord::InZone(zone, cell) => Target::InZone(self.entity(zone), cell),
            TargetRecord::Agent(agent) => Target::Agent(self.entity(agent)),
        }
    }
}
