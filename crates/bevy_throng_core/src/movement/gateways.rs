//! Cells that some factions cannot step on, though the map shows them open.

use super::scratch::Walks;
use crate::{
    agent::{AgentId, Enmity, Faction},
    tick::Turn,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_platform::collections::HashMap;
use throng_nav::{Area, MapId, MoveClass, Route, RouteStep, Spot};

/// Cells that an agent keeps shut to the enemies of a faction, solid or not, unless they fly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gateway {
    /// Who keeps them, and is named by [`Failure::Blocked`](crate::action::Failure::Blocked).
    pub keeper: (Entity, AgentId),
    /// Whose enemies are kept out.
    pub faction: Faction,
    /// Their map.
    pub map: MapId,
    /// The cells.
    pub area: Area,
}

/// Tells movement of every [`Gateway`], as the component `Gate` does. No save holds them, so set them in an
/// intake, from components that one does hold.
#[derive(SystemParam)]
pub struct Gateways<'w> {
    walks: ResMut<'w, Walks>,
    enmity: Res<'w, Enmity>,
}

impl Gateways<'_> {
    /// A turn of the intake that comes before its orders, one of which may throw an agent against a gateway.
    pub const TURN: Turn = Turn::AGENTS.then("gateways");

    /// Replaces them all, and reads who are enemies. Where two overlap, the later counts.
    pub fn set(&mut self, gateways: &[Gateway]) {
        let cells = gateways.iter().flat_map(|&gateway| {
            let map = gateway.map;
            (gateway.area.cells()).map(move |cell| (Spot { map, cell }, gateway))
        });
        self.walks.layers.gates = GateCells {
            cells: cells.collect(),
            enmity: self.enmity.clone(),
        };
    }
}

#[derive(Default)]
pub(crate) struct GateCells {
    cells: HashMap<Spot, Gateway>,
    enmity: Enmity,
}

/// Who steps.
pub(crate) type Passer = (MoveClass, Faction);

impl GateCells {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The gateway that keeps one from standing on a spot.
    #[inline]
    pub(crate) fn at(&self, spot: Spot, passer: Passer) -> Option<&Gateway> {
        (!self.is_empty()).then(|| self.covered(spot, passer, None))?
    }

    /// The gateway that keeps one from taking a step. One who stands in it can leave.
    #[inline(always)]
    pub(crate) fn against(&self, from: Spot, step: RouteStep, passer: Passer) -> Option<&Gateway> {
        (!self.is_empty()).then(|| self.on_step(from, step, passer))?
    }

    /// Whether a gateway keeps one from walking a route to its end.
    #[inline]
    pub(crate) fn bars(&self, from: Spot, route: &Route, passer: Passer) -> bool {
        !self.is_empty()
            && route
                .spots(from)
                .any(|spot| self.at(spot, passer).is_some())
    }

    #[inline(never)]
    fn on_step(&self, from: Spot, step: RouteStep, passer: Passer) -> Option<&Gateway> {
        let to = step.destination(from);
        let own = (to.map == from.map).then(|| passer.0.footprint(from.cell));
        self.covered(to, passer, own).or_else(|| match step {
            RouteStep::Walk(way) if way.is_diagonal() => {
                let flank = |turn| RouteStep::Walk(way.turned(turn)).destination(from);
                self.covered(flank(1), passer, own)?;
                self.covered(flank(7), passer, own)
            }
            _ => None,
        })
    }

    fn covered(&self, spot: Spot, (class, faction): Passer, own: Option<Area>) -> Option<&Gateway> {
        class.footprint(spot.cell).cells().find_map(|cell| {
            self.cells.get(&Spot { cell, ..spot }).filter(|gateway| {
                self.enmity.are_enemies(gateway.faction, faction)
                    && class.with_side(1) != MoveClass::FLYER
                    && own.is_none_or(|own| !own.contains(cell))
            })
        })
    }
}
