//! Terrain that can be broken.

use crate::kept::kept_as_it_is;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_throng_core::{
    nav::{Cell, Grid, Terrain},
    state::{IntakeReader, SavedMessage},
    zone::{CellsMoved, MapChanged, Zones},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A kind of terrain that breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Wall {
    pub(super) terrain: Terrain,
    pub(super) leaves: Terrain,
    strength: u32,
    steps: u16,
}

impl Wall {
    /// How far a horde would walk to be spared a wall or a gate, unless the wall says otherwise.
    pub(super) const STEPS: u16 = 40;

    /// Each cell of this terrain takes so much damage, and is then ground.
    pub fn new(terrain: Terrain, strength: u32) -> Self {
        Self {
            terrain,
            leaves: Terrain::GROUND,
            strength: strength.max(1),
            steps: Self::STEPS,
        }
    }

    /// It is this terrain once it is broken, which may break in turn.
    pub fn leaving(self, leaves: Terrain) -> Self {
        Self { leaves, ..self }
    }

    /// A horde walks up to so many steps further to be spared one whole cell of it; 40, and 1,500 at most.
    pub fn worth(self, steps: u16) -> Self {
        Self { steps, ..self }
    }

    /// In tenths of a step.
    pub(super) fn cost(self, damage: u32) -> u32 {
        let left = u64::from(self.strength.saturating_sub(damage));
        (10 * u64::from(self.steps.min(1_500)) * left / u64::from(self.strength.max(1))) as u32
    }
}

/// On a zone: the terrain that breaks, and the damage that its cells have taken. A blow damages them if it is
/// aimed at a cell.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Component, Debug)]
pub struct Breakable {
    walls: Vec<Wall>,
    /// With what the cell was made of then.
    damage: BTreeMap<Cell, (Wall, u32)>,
}

kept_as_it_is!(Breakable, "breakable");

impl Breakable {
    /// Of two walls of one terrain, the first counts.
    pub fn new(walls: impl IntoIterator<Item = Wall>) -> Self {
        Self {
            walls: walls.into_iter().collect(),
            damage: BTreeMap::new(),
        }
    }

    /// How much more damage a cell of the zone's grid takes, if it can be broken.
    pub fn strength(&self, grid: &Grid, cell: Cell) -> Option<u32> {
        let damage = self.damage.get(&cell).map_or(0, |own| own.1);
        Some(self.wall_at(grid, cell)?.strength.saturating_sub(damage))
    }

    /// Each cell that has taken damage and stands, with how much.
    pub fn damaged(&self) -> impl Iterator<Item = (Cell, u32)> {
        self.damage
            .iter()
            .map(|(&cell, &(_, damage))| (cell, damage))
    }

    #[inline]
    pub(super) fn wall_of(&self, terrain: Terrain) -> Option<Wall> {
        self.walls
            .iter()
            .copied()
            .find(|wall| wall.terrain == terrain)
    }

    #[inline]
    pub(super) fn wall_at(&self, grid: &Grid, cell: Cell) -> Option<Wall> {
        self.wall_of(grid.terrain(cell)?)
    }

    /// Returns the wall if this has broken it. Further damage does nothing until the map has been edited.
    pub(super) fn damage(&mut self, grid: &Grid, cell: Cell, points: u32) -> Option<Wall> {
        let wall = self.wall_at(grid, cell).filter(|_| points > 0)?;
        let (_, damage) = self.damage.entry(cell).or_insert((wall, 0));
        let before = std::mem::replace(damage, damage.saturating_add(points));
        (before < wall.strength && *damage >= wall.strength).then_some(wall)
    }

    pub(super) fn mend(&mut self, cell: Cell, points: u32) {
        match self
            .damage
            .get_mut(&cell)
            .filter(|(wall, damage)| *damage < wall.strength)
        {
            Some((_, damage)) if *damage > points => *damage -= points,
            Some(_) => _ = self.damage.remove(&cell),
            None => {}
        }
    }
}

/// A cell of [`Breakable`] terrain has been broken.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breached {
    /// The zone.
    pub zone: Entity,
    /// The cell.
    pub cell: Cell,
    /// What it was made of.
    pub terrain: Terrain,
    /// Who dealt the last blow, and may be gone.
    pub attacker: Option<Entity>,
}

impl SavedMessage for Breached {
    const NAME: &'static str = "combat.breached";
}

pub(super) fn follow_cells(moved: On<CellsMoved>, mut walls: Query<&mut Breakable>) {
    if let Ok(mut walls) = walls.get_mut(moved.zone) {
        let all = std::mem::take(&mut walls.damage).into_iter();
        (walls.damage).extend(all.map(|(cell, damage)| (moved.cell(cell), damage)));
    }
}

/// Forgets the damage of cells that have been broken, or made into something else.
pub(super) fn follow_edits(
    mut changes: IntakeReader<MapChanged>,
    mut walls: Query<&mut Breakable>,
    zones: Res<Zones>,
) {
    for &MapChanged { zone, area, .. } in changes.read() {
        let Some((mut walls, grid)) = walls.get_mut(zone).ok().zip(zones.grid(zone)) else {
            continue;
        };
        let span = area.map_or((Cell::default(), Cell::new(u16::MAX, 0)), |area| {
            (area.min, area.max)
        });
        let is_over = |&cell: &Cell, (wall, damage): &mut (Wall, u32)| {
            grid.terrain(cell) != Some(wall.terrain)
                || *damage >= wall.strength && area.is_some_and(|area| area.contains(cell))
        };
        walls
            .damage
            .extract_if(span.0..=span.1, is_over)
            .for_each(drop);
    }
}
