//! Reading the traffic and the danger on a map, and why a route goes round.

use super::{flow::Flow, queue::Steering};
use crate::{agent::Faction, movement::scratch::Walks, zone::Zones};
use bevy_ecs::{prelude::*, system::SystemParam};
use serde::{Deserialize, Serialize};
use std::fmt;
use throng_nav::Cell;

/// Why an agent's route is longer than the shortest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detour {
    /// What it goes round.
    pub cause: DetourCause,
    /// Where that was worst on the way that it has left.
    pub near: Cell,
    /// About how many steps longer that has made it.
    pub extra_steps: u16,
}

/// What a [`Detour`] goes round.
// Saves hold it by position, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DetourCause {
    /// Other solid agents who come the other way, cross it or queue.
    Traffic,
    /// A [`DangerMap`](super::DangerMap).
    Danger,
    /// Enemies who stand, or friends who hold their ground, work or are stunned.
    Bodies,
}

impl fmt::Display for Detour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self.cause {
            DetourCause::Traffic => "traffic",
            DetourCause::Danger => "danger",
            DetourCause::Bodies => "those who stand",
        };
        let (steps, near) = (self.extra_steps, self.near);
        let plural = if steps == 1 { "" } else { "s" };
        write!(f, "{steps} step{plural} round {cause} at {near}")
    }
}

/// Reads what steers routes off the shortest way.
#[derive(SystemParam)]
pub struct Traffic<'w> {
    walks: Res<'w, Walks>,
    steering: Res<'w, Steering>,
    zones: Res<'w, Zones>,
}

impl Traffic<'_> {
    /// The traffic that the routes of solid agents bring to a cell.
    pub fn flow(&self, zone: Entity, cell: Cell) -> Flow {
        let sheet = self
            .zones
            .map(zone)
            .and_then(|map| self.walks.layers.flows.get(&map));
        sheet.map(|sheet| sheet.at(cell)).unwrap_or_default()
    }

    /// The danger of a cell to a faction: what is set for everybody, and its own.
    pub fn danger(&self, zone: Entity, cell: Cell, faction: Faction) -> u16 {
        let zone = self.walks.layers.dangers.get(&zone);
        let of = |whose| Some(u16::from(zone?.sheets.get(&whose)?.at(cell)));
        of(None).unwrap_or(0) + of(Some(faction)).unwrap_or(0)
    }

    /// Why an agent's present route goes round, if it does.
    pub fn detour(&self, agent: Entity) -> Option<Detour> {
        self.steering.routes.get(&agent)?.detour
    }
}
