//! What an agent's attacks do.

use super::{
    Attack, Projectile, Projectiles,
    impact::{Impact, Impacts, Strike},
};
use crate::{
    geometry::{body_of, facing_cells, is_within, offset},
    kept::kept_as_it_is,
    sense::{Noise, noise::Noises},
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Position, SUBTICKS, ThrongRng, TickClock,
    diagnostics::Counters,
    movement::{Motion, step_time},
    nav::{Area, Cell, Grid, RouteStep},
    spatial::Faction,
    zone::Zones,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// What happens where a weapon lands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Blow {
    pub(super) damage: u32,
    pub(super) radius: u8,
    pub(super) knock_back: u8,
    pub(super) hurts_friends: bool,
}

impl Blow {
    /// One that hurts whom it lands on.
    pub const fn new(damage: u32) -> Self {
        Self {
            damage,
            radius: 0,
            knock_back: 0,
            hurts_friends: false,
        }
    }

    /// It also hits every enemy within a round range of where it lands, unless a wall shields that one.
    pub const fn area(self, radius: u8) -> Self {
        Self { radius, ..self }
    }

    /// It throws those who outlive it back by so many cells, as far as walls and bodies let them go.
    pub const fn knocking_back(self, cells: u8) -> Self {
        Self {
            knock_back: cells,
            ..self
        }
    }

    /// Its area and its flight spare nobody.
    pub const fn hurting_friends(self) -> Self {
        Self {
            hurts_friends: true,
            ..self
        }
    }
}

/// How a blow flies. A flat shot ends at the first wall or enemy on its line, and passes friends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Missile {
    speed: u8,
    accuracy: u8,
    pub(super) is_lobbed: bool,
}

impl Missile {
    /// A flat shot of so many cells a second, at least 1. It is aimed at where its target's route will have
    /// taken that, so it misses one who turns or stops.
    pub const fn new(speed: u8) -> Self {
        Self {
            speed,
            accuracy: 100,
            is_lobbed: false,
        }
    }

    /// Only so many in 100 go where they are aimed. The others go up to a cell wide, and one more for every 8
    /// of the way.
    pub const fn accuracy(self, percent: u8) -> Self {
        Self {
            accuracy: percent,
            ..self
        }
    }

    /// It flies over everything, and hits only where it lands.
    pub const fn lobbed(self) -> Self {
        Self {
            is_lobbed: true,
            ..self
        }
    }

    pub(super) fn ticks(self, from: Cell, to: Cell, clock: &TickClock) -> u32 {
        let way = (from.squared_distance(to) * u64::from(clock.rate()).pow(2)).isqrt();
        (way as u32).div_ceil(self.speed.max(1).into()).max(1)
    }
}

/// Gives each [`Attack`] of an agent an effect. The default deals 1 to a neighbour, once a second.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Component, Debug)]
#[must_use]
pub struct Weapon {
    blow: Blow,
    millis: u32,
    range: u8,
    missile: Option<Missile>,
    loudness: u8,
}

kept_as_it_is!(Weapon, "weapons");

impl Default for Weapon {
    fn default() -> Self {
        Self::new(Blow::new(1), Duration::from_secs(1))
    }
}

impl Weapon {
    /// One that reaches a neighbour, and whose blow lands at once.
    pub fn new(blow: Blow, interval: Duration) -> Self {
        let millis = u32::try_from(interval.as_millis()).unwrap_or(u32::MAX);
        Self {
            blow,
            millis,
            range: 1,
            missile: None,
            loudness: 0,
        }
    }

    /// It reaches so far, as the crow flies and from edge to edge.
    pub fn reaching(self, range: u8) -> Self {
        Self {
            range: range.max(1),
            ..self
        }
    }

    /// Its blow flies as a [`Projectile`].
    pub fn shooting(self, missile: Missile) -> Self {
        Self {
            missile: Some(missile),
            ..self
        }
    }

    /// Each attack makes a [`Noise`] that the attacker's enemies hear so far.
    pub fn loud(self, loudness: u8) -> Self {
        Self { loudness, ..self }
    }

    /// How far it reaches.
    #[inline]
    pub fn range(&self) -> u8 {
        self.range
    }

    /// The action of using it once.
    #[inline]
    pub fn attack(&self) -> Attack {
        Attack::new(self.range.into(), Duration::from_millis(self.millis.into()))
    }

    /// Whether one who covers an area has another within its round range, and a clear line to it.
    #[inline]
    pub fn reaches(&self, grid: &Grid, own: Area, other: Area) -> bool {
        let (from, to) = facing_cells(own, other);
        is_within(from.squared_distance(to), self.range)
            && grid
                .distance(from, to)
                .is_some_and(|apart| apart <= self.range.into())
            && grid.line_of_sight(from, to)
    }
}

/// What an attack is aimed at.
#[derive(Clone, Copy)]
pub(super) struct Mark<'a> {
    pub(super) zone: Entity,
    pub(super) body: Area,
    agent: Option<(Entity, &'a Motion)>,
}

impl<'a> Mark<'a> {
    pub(super) fn agent(agent: Entity, (position, motion): (&Position, &'a Motion)) -> Self {
        Self {
            zone: position.zone(),
            body: body_of(position, motion),
            agent: Some((agent, motion)),
        }
    }

    pub(super) fn cell(zone: Entity, cell: Cell) -> Self {
        Self {
            zone,
            body: Area::around(cell, 0),
            agent: None,
        }
    }

    /// How far its route will have taken it after so many more ticks.
    fn drift(self, grid: &Grid, now: u32, ticks: u32) -> Option<(i32, i32)> {
        let (_, motion) = self.agent?;
        let view = grid.view(motion.class())?;
        let mut time = motion
            .step_end()
            .max(u64::from(now.saturating_sub(1)) * SUBTICKS);
        let mut cell = self.body.min;
        for step in motion.route().steps() {
            let RouteStep::Walk(way) = step else { break };
            if time > (u64::from(now) + u64::from(ticks)) * SUBTICKS {
                break;
            }
            time += u64::from(step_time(
                motion.pace(),
                cell,
                step,
                view.step_time(cell.toward(way, 1)),
            ));
            cell = cell.toward(way, 1);
        }
        Some(offset(self.body.min, cell))
    }
}

#[derive(SystemParam)]
pub(super) struct Armoury<'w, 's> {
    weapons: Query<'w, 's, (&'static Weapon, Option<&'static Faction>)>,
    zones: Res<'w, Zones>,
    clock: Res<'w, TickClock>,
    impacts: ResMut<'w, Impacts>,
    projectiles: ResMut<'w, Projectiles>,
    noises: ResMut<'w, Noises>,
    pub(super) counters: ResMut<'w, Counters>,
}

impl Armoury<'_, '_> {
    /// Uses the attacker's weapon, if it has one.
    pub(super) fn wield(
        &mut self,
        (attacker, body): (Entity, Area),
        mark: Mark,
        rng: &mut ThrongRng,
    ) {
        let Some(((weapon, faction), grid)) = self
            .weapons
            .get(attacker)
            .ok()
            .zip(self.zones.grid(mark.zone))
        else {
            return;
        };
        let ((from, to), faction) = (
            facing_cells(body, mark.body),
            faction.copied().unwrap_or_default(),
        );
        if weapon.loudness > 0 {
            self.noises.made.push((
                mark.zone,
                Noise::new(from, weapon.loudness).made_by(faction),
            ));
        }
        let target = mark.agent.map(|(agent, _)| agent);
        let strike = Strike {
            zone: mark.zone,
            from,
            attacker: Some((attacker, faction)),
            blow: weapon.blow,
            breaks: target.is_none(),
        };
        let Some(missile) = weapon.missile else {
            return self.impacts.0.push(Impact {
                strike,
                cell: to,
                victim: target,
            });
        };
        let (now, ticks) = (self.clock.tick(), missile.ticks(from, to, &self.clock));
        let (mut x, mut y) = mark.drift(grid, now, ticks).unwrap_or_default();
        if missile.accuracy < 100 && rng.below(100) >= missile.accuracy.into() {
            let spread = 1 + u32::from(from.distance(to)) / 8;
            let side = 2 * spread + 1;
            // Any cell of that square but its middle.
            let drawn = (side * side / 2 + 1 + rng.below(side * side - 1)) % (side * side);
            x += (drawn % side) as i32 - spread as i32;
            y += (drawn / side) as i32 - spread as i32;
        }
        let aim = grid
            .size()
            .area(to.level)
            .nearest_to(to.offset(x, y).unwrap_or(to));
        self.projectiles.0.push(Projectile::new(
            strike,
            (aim, target),
            missile,
            (now, ticks),
        ));
        self.counters.add("projectiles", 1);
    }
}
