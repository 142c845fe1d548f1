//! What the player can do in the siege.

use super::{Siege, troops};
use crate::Role;
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng::{
    prelude::*,
    sense::{Fog, Seen},
    spatial::{Faction, Nearby},
    unit::{GroupOrder, UnitOrder},
};
use serde::{Deserialize, Serialize};

/// Nothing is built with an enemy this near.
const BUILDING_RANGE: u16 = 2;

/// What the player can build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Work {
    /// A cell of rampart, which also mends a breach.
    Wall,
    /// A cell of gate, on open ground or in a rampart.
    Gate,
    /// A tower of 2 × 2 cells, which sees far and throws stones.
    Tower,
}

impl Work {
    /// In gold.
    pub fn price(self) -> u32 {
        match self {
            Self::Wall => 8,
            Self::Gate => 25,
            Self::Tower => 200,
        }
    }

    /// The cells that it covers when it is built on one.
    pub fn footprint(self, cell: Cell) -> Area {
        MoveClass::WALKER
            .with_side(if self == Self::Tower {
                troops::TOWER_SIDE
            } else {
                1
            })
            .footprint(cell)
    }
}

/// A [`UnitOrder`] that names agents by id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SquadOrder {
    /// Walk there.
    Move(Cell),
    /// Walk there and fight on the way.
    AttackMove(Cell),
    /// The same to and fro.
    Patrol(Cell),
    /// Stand fast.
    Hold,
    /// Stay near this agent.
    Guard(AgentId),
    /// Go after this agent.
    Attack(AgentId),
    /// Run from foes.
    Flee,
}

/// One thing that the player does in the siege. Any but the last dismisses the steward.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum SiegeCommand {
    /// Builds on each of these cells that is in sight and has no enemy near, while the gold lasts.
    Build(Work, Vec<Cell>),
    /// Gives these defenders an order.
    Order {
        /// Who.
        squad: Vec<AgentId>,
        /// What.
        order: SquadOrder,
        /// In which shape.
        formation: Formation,
        /// Whether it comes after their other orders.
        is_queued: bool,
    },
    /// Sets whether the town plays itself.
    Steward(bool),
}

#[derive(SystemParam)]
pub(crate) struct Builders<'w, 's> {
    pub(super) siege: ResMut<'w, Siege>,
    pub(super) nearby: Nearby<'w, 's>,
    pub(super) orders: Orders<'w>,
    pub(super) roles: Query<'w, 's, &'static Role>,
    zones: Res<'w, Zones>,
    fog: Res<'w, Fog>,
    commands: Commands<'w, 's>,
}

impl Builders<'_, '_> {
    /// Builds on each cell on which that is allowed, and returns how many those are.
    pub(super) fn build(&mut self, work: Work, cells: impl IntoIterator<Item = Cell>) -> usize {
        let (zone, mut built) = (self.siege.zone, Vec::<Area>::new());
        for cell in cells {
            let area = work.footprint(cell);
            if self.siege.gold < work.price() {
                break;
            } else if !self.has_room(work, area)
                || built.iter().any(|other| other.intersection(area).is_some())
            {
                continue;
            }
            match work {
                Work::Wall => self
                    .orders
                    .edit(zone, MapEdit::Set(cell, self.siege.rampart)),
                Work::Tower => _ = self.commands.spawn(troops::tower(zone, cell)),
                Work::Gate => {
                    self.orders.edit(zone, MapEdit::Set(cell, Terrain::FLOOR));
                    // Behind the edit, or the rampart would displace it.
                    let spawn = |In((zone, cell)), mut commands: Commands| {
                        _ = commands.spawn(troops::gate(zone, cell))
                    };
                    self.orders.push(spawn, (zone, cell));
                }
            }
            self.siege.gold -= work.price();
            self.siege.breaches.retain(|&breach| !area.contains(breach));
            built.push(area);
        }
        built.len()
    }

    fn has_room(&self, work: Work, area: Area) -> bool {
        let zone = self.siege.zone;
        let Some((map, grid)) = self.zones.map(zone).zip(self.zones.grid(zone)) else {
            return false;
        };
        let is_site = |cell| {
            let is_rampart = grid.terrain(cell) == Some(self.siege.rampart);
            (grid.is_open(MoveClass::WALKER, cell) || is_rampart && work == Work::Gate)
                && self.fog.seen(zone, Faction::PLAYERS, cell) == Seen::Now
        };
        let around = area.widened(BUILDING_RANGE);
        area.cells().all(is_site)
            && self
                .nearby
                .members(map, around, |faction| faction == Faction::MOBS)
                .next()
                .is_none()
            && self
                .nearby
                .members(map, area, |_| true)
                .all(|one| !matches!(self.roles.get(one.entity), Ok(Role::Gate)))
    }
}

pub(crate) fn obey(In(command): In<SiegeCommand>, mut builders: Builders, agents: Agents) {
    builders.siege.has_steward = command == SiegeCommand::Steward(true);
    match command {
        SiegeCommand::Build(work, cells) => _ = builders.build(work, cells),
        SiegeCommand::Order {
            squad,
            order,
            formation,
            is_queued,
        } => {
            let entity = |id| Some(agents.by_id(id)?.entity);
            let order = match order {
                SquadOrder::Move(cell) => Some(UnitOrder::Move(cell)),
                SquadOrder::AttackMove(cell) => Some(UnitOrder::AttackMove(cell)),
                SquadOrder::Patrol(cell) => Some(UnitOrder::Patrol(cell)),
                SquadOrder::Hold => Some(UnitOrder::Hold),
                SquadOrder::Guard(ward) => entity(ward).map(UnitOrder::Guard),
                SquadOrder::Attack(target) => entity(target).map(UnitOrder::Attack),
                SquadOrder::Flee => Some(UnitOrder::Flee),
            };
            let is_own = |&agent: &Entity| {
                matches!(
                    builders.roles.get(agent),
                    Ok(Role::Archer | Role::Swordsman | Role::Tower)
                )
            };
            let squad = Vec::from_iter(squad.into_iter().filter_map(entity).filter(is_own));
            if let Some(order) = order.map(|order| GroupOrder::from(order).formation(formation)) {
                builders
                    .orders
                    .command(squad, if is_queued { order.queued() } else { order });
            }
        }
        SiegeCommand::Steward(_) => {}
    }
}
