//! Blows in flight.

use super::{
    Blow, Missile,
    impact::{Impact, Impacts, Strike},
};
use crate::geometry::{body_of, line, offset};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    Position, TickClock,
    brain::{Turn, par_for_each},
    elapsed,
    movement::Motion,
    nav::{Area, Cell, Grid, MapId},
    spatial::{Dead, Enmity, Faction, Nearby},
    state::{Apply, Capture, EntityRef, Incoming, LoadError, Store},
    zone::{CellsMoved, Zones},
};
use serde::{Deserialize, Serialize};

/// Every projectile that is in flight. They are no entities, and are saved.
#[derive(Resource, Default)]
pub struct Projectiles(pub(super) Vec<Projectile>);

impl Projectiles {
    /// Oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Projectile> {
        self.0.iter()
    }
}

pub(super) fn follow_cells(moved: On<CellsMoved>, mut all: ResMut<Projectiles>) {
    for own in all.0.iter_mut().filter(|own| own.zone() == moved.zone) {
        (own.strike.from, own.to) = (moved.cell(own.strike.from), moved.cell(own.to));
    }
}

/// One blow in flight.
#[derive(Clone, Copy)]
pub struct Projectile {
    strike: Strike,
    to: Cell,
    target: Option<Entity>,
    is_lobbed: bool,
    launched: u32,
    ticks: u32,
    /// Within the pass: its flight is over.
    end: Option<End>,
}

#[derive(Clone, Copy)]
enum End {
    /// With the cell, and whom it has met there.
    Lands(Cell, Option<Entity>),
    Vanishes,
}

impl Projectile {
    pub(super) fn new(
        strike: Strike,
        (to, target): (Cell, Option<Entity>),
        missile: Missile,
        (launched, ticks): (u32, u32),
    ) -> Self {
        Self {
            strike,
            to,
            target,
            is_lobbed: missile.is_lobbed,
            launched,
            ticks,
            end: None,
        }
    }

    /// Its zone.
    pub fn zone(&self) -> Entity {
        self.strike.zone
    }

    /// The cell that it has left, and the one that it makes for.
    pub fn path(&self) -> (Cell, Cell) {
        (self.strike.from, self.to)
    }

    /// Whether it flies over everything.
    pub fn is_lobbed(&self) -> bool {
        self.is_lobbed
    }

    /// The tick in which it was shot.
    pub fn launched(&self) -> u32 {
        self.launched
    }

    /// How many ticks its whole flight takes.
    pub fn ticks(&self) -> u32 {
        self.ticks
    }

    /// Flies this tick's stretch.
    fn fly(&self, (map, grid): (MapId, &Grid), sky: &Sky, now: u32) -> Option<End> {
        let (from, age) = (
            self.strike.from,
            elapsed(self.launched, now).min(self.ticks),
        );
        let is_over = age == self.ticks;
        // A shot from one level to another has been aimed along a clear line.
        if self.is_lobbed || from == self.to || from.level != self.to.level {
            return is_over.then(|| self.land_on(self.to, sky.first_body(self, map, &[self.to])));
        }
        let reach = |age: u32| {
            (u64::from(from.distance(self.to)) * u64::from(age) / u64::from(self.ticks.max(1)))
                as u16
        };
        let (flown, due) = (reach(age.saturating_sub(1)), reach(age));
        let is_wall = |cell| {
            grid.terrain(cell)
                .is_none_or(|terrain| grid.table().blocks_sight(terrain))
        };
        // Bodies are looked up once for each so many cells.
        let (mut stretch, mut count, mut last) = ([from; 8], 0, from);
        let mut wall = None;
        for ((x, y), is_through_corner) in line(offset(from, self.to)) {
            let Some(cell) = from.offset(x, y).filter(|cell| cell.distance(from) <= due) else {
                break;
            };
            let before = std::mem::replace(&mut last, cell);
            // The cell that it was in is looked at again, since somebody may have stepped there.
            if cell.distance(from) < flown {
                continue;
            }
            let is_shut = is_through_corner
                && is_wall(Cell {
                    x: cell.x,
                    ..before
                })
                && is_wall(Cell {
                    y: cell.y,
                    ..before
                });
            if is_shut || cell != self.to && is_wall(cell) {
                wall = Some(before);
                break;
            }
            (stretch[count], count) = (cell, count + 1);
            if count == stretch.len()
                && let Some(met) = sky.first_body(self, map, &stretch[..std::mem::take(&mut count)])
            {
                return Some(End::Lands(met.0, Some(met.1)));
            }
        }
        let met = sky.first_body(self, map, &stretch[..count]);
        let end = wall.or((is_over || met.is_some()).then_some(self.to));
        end.map(|cell| self.land_on(cell, met))
    }

    fn land_on(&self, cell: Cell, met: Option<(Cell, Entity)>) -> End {
        match met {
            Some((cell, victim)) => End::Lands(cell, Some(victim)),
            None if self.strike.breaks || self.strike.blow.radius > 0 => End::Lands(cell, None),
            None => End::Vanishes,
        }
    }
}

#[derive(bevy_ecs::system::SystemParam)]
pub(super) struct Sky<'w, 's> {
    nearby: Nearby<'w, 's>,
    enmity: Res<'w, Enmity>,
    living: Query<'w, 's, (&'static Position, &'static Motion), Without<Dead>>,
}

impl Sky<'_, '_> {
    /// The first whom it can hit on some cells of its line. In one cell its target comes first, and then the lowest id.
    fn first_body(
        &self,
        projectile: &Projectile,
        map: MapId,
        cells: &[Cell],
    ) -> Option<(Cell, Entity)> {
        let (strike, area) = (
            &projectile.strike,
            Area::new(*cells.first()?, *cells.last()?),
        );
        let place = |body: Area| cells.iter().position(|&cell| body.contains(cell));
        let target = projectile.target.and_then(|target| {
            let (position, motion) = self
                .living
                .get(target)
                .ok()
                .filter(|own| own.0.spot().map == map)?;
            Some((place(body_of(position, motion))?, None, target))
        });
        let first = match target {
            Some((0, ..)) => target,
            _ => {
                let others = self
                    .nearby
                    .members(map, area, |faction| strike.hurts(faction, &self.enmity));
                let others = others.filter(|one| {
                    strike
                        .attacker
                        .is_none_or(|(attacker, _)| attacker != one.entity)
                });
                others
                    .filter_map(|one| Some((place(one.footprint())?, Some(one.id), one.entity)))
                    .chain(target)
                    .min()
            }
        };
        first.map(|(place, _, victim)| (cells[place], victim))
    }
}

pub(super) fn fly(
    mut projectiles: ResMut<Projectiles>,
    mut impacts: ResMut<Impacts>,
    (sky, zones, clock): (Sky, Res<Zones>, Res<TickClock>),
) {
    par_for_each(&mut projectiles.0, 128, |projectile| {
        let zone = projectile.strike.zone;
        projectile.end = match zones.map(zone).zip(zones.grid(zone)) {
            Some(ground) => projectile.fly(ground, &sky, clock.tick()),
            None => Some(End::Vanishes),
        };
    });
    projectiles.0.retain(|&Projectile { strike, end, .. }| {
        if let Some(End::Lands(cell, victim)) = end {
            impacts.0.push(Impact {
                strike,
                cell,
                victim,
            });
        }
        end.is_none()
    });
}

pub(super) struct ProjectileStore;

/// Version 1.
#[derive(Serialize, Deserialize)]
pub(super) struct ProjectileRecord {
    zone: EntityRef,
    path: (Cell, Cell),
    attacker: Option<(EntityRef, Faction)>,
    target: Option<EntityRef>,
    blow: Blow,
    breaks: bool,
    is_lobbed: bool,
    launched: u32,
    ticks: u32,
}

impl Store for ProjectileStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Vec<ProjectileRecord>;

    fn name() -> String {
        "projectiles".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let all = capture.world.resource::<Projectiles>().iter();
        let records = all.filter_map(|own| {
            Some(ProjectileRecord {
                zone: capture.member(own.strike.zone)?,
                path: own.path(),
                attacker: own
                    .strike
                    .attacker
                    .map(|(agent, faction)| (capture.entity(agent), faction)),
                target: own.target.map(|target| capture.entity(target)),
                blow: own.strike.blow,
                breaks: own.strike.breaks,
                is_lobbed: own.is_lobbed,
                launched: own.launched,
                ticks: own.ticks,
            })
        });
        records.collect()
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(|restore| {
            let loaded = Vec::from_iter(record.into_iter().map(|own| {
                Projectile {
                    strike: Strike {
                        zone: restore.entity(own.zone),
                        from: own.path.0,
                        attacker: own
                            .attacker
                            .map(|(agent, faction)| (restore.entity(agent), faction)),
                        blow: own.blow,
                        breaks: own.breaks,
                    },
                    to: own.path.1,
                    target: own.target.map(|target| restore.entity(target)),
                    is_lobbed: own.is_lobbed,
                    launched: restore.past(own.launched),
                    ticks: own.ticks,
                    end: None,
                }
            }));
            match restore.is_whole() {
                true => restore.world.resource_mut::<Projectiles>().0 = loaded,
                false => restore.world.resource_mut::<Projectiles>().0.extend(loaded),
            }
        }))
    }

    fn bytes(world: &World) -> usize {
        world.resource::<Projectiles>().0.capacity() * size_of::<Projectile>()
    }
}
