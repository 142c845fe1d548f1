//! Noise, which goes round walls. All that one faction has made in a zone spreads in one flood.

use super::{Clue, Notice, Noticed, notice::ClueRecord};
use crate::kept::Kept;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_throng_core::{
    OrderError, Orders, TickClock,
    brain::{Turn, par_for_each},
    diagnostics::Counters,
    elapsed,
    nav::{Area, Cell, Direction, Grid},
    spatial::{Enmity, Faction, Nearby},
    state::{Apply, Capture, EntityRef, Incoming, LoadError, Restore, Store},
    zone::Zones,
};
use serde::{Deserialize, Serialize};

/// What a noise loses in a straight step, and in a diagonal one.
const FADING: [u16; 2] = [5, 7];
/// Listeners are looked up by squares of this side.
const DISTRICT: u16 = 32;
/// After a flood, the next waits a tick for each so many cells and agents that it has met.
const WORK_PER_TICK: usize = 20_000;

/// A sound. It spreads round whatever blocks sight: over one level, or on a grid with heights wherever its floors lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Noise {
    cell: Cell,
    loudness: u8,
    faction: Option<Faction>,
}

impl Noise {
    /// One that carries for so many cells, and that everybody heeds.
    pub fn new(cell: Cell, loudness: u8) -> Self {
        Self {
            cell,
            loudness,
            faction: None,
        }
    }

    /// Only the enemies of this faction heed it.
    pub fn made_by(self, faction: Faction) -> Self {
        Self {
            faction: Some(faction),
            ..self
        }
    }
}

/// Has an agent hear [`Noise`], once a second at most. Each is [`Noticed`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(opaque, Component, Debug)]
#[require(Faction)]
pub struct Hearing {
    pub(super) last_heard: Option<Clue>,
    /// It hears nothing meanwhile. Unlike removing the component, this moves no agent to another table.
    pub is_off: bool,
}

impl Hearing {
    /// Where the last noise that it heard was made. Of several at once, it is the one that was loudest here.
    pub fn last_heard(&self) -> Option<Clue> {
        self.last_heard
    }
}

impl Kept for Hearing {
    const NAME: &'static str = "hearing";
    type Record = (Option<ClueRecord>, bool);

    fn capture(&self, capture: &mut Capture) -> Self::Record {
        (
            self.last_heard.map(|clue| clue.capture(capture)),
            self.is_off,
        )
    }

    fn restore((clue, is_off): Self::Record, restore: &Restore) -> Self {
        Self {
            last_heard: clue.map(|clue| Clue::restore(clue, restore)),
            is_off,
        }
    }
}

/// The orders for senses.
pub trait SenseOrders {
    /// Makes a noise, which is heard in the next stage `Sense`. In a din it can take some ticks more.
    fn make_noise(&mut self, zone: Entity, noise: Noise);
}

impl SenseOrders for Orders<'_> {
    fn make_noise(&mut self, zone: Entity, noise: Noise) {
        self.push_fallible(zone, make_noise, (zone, noise));
    }
}

fn make_noise(
    In((zone, noise)): In<(Entity, Noise)>,
    zones: Res<Zones>,
    mut noises: ResMut<Noises>,
) -> Result<(), OrderError> {
    let grid = zones.grid(zone).ok_or(OrderError::NoSuchZone)?;
    grid.terrain(noise.cell)
        .ok_or(OrderError::OffMap(noise.cell))?;
    noises.made.push((zone, noise));
    Ok(())
}

#[derive(Resource, Default)]
pub(crate) struct Noises {
    /// With their zones.
    pub(crate) made: Vec<(Entity, Noise)>,
    /// The ticks until the next flood.
    rest: u32,
}

#[derive(Default)]
pub(super) struct Flood {
    /// By cell: how much of the loudest noise is left there, plus one; and the cell in which that was made.
    levels: Vec<u16>,
    origins: Vec<Cell>,
    reached: Vec<Cell>,
    /// By level.
    rim: Vec<Vec<Cell>>,
}

impl Flood {
    fn run(&mut self, grid: &Grid, noises: impl Iterator<Item = Noise>) {
        let size = grid.size();
        if self.levels.len() < size.cell_count() {
            (self.levels, self.origins) = (
                vec![0; size.cell_count()],
                vec![Cell::default(); size.cell_count()],
            );
        }
        self.rim.resize_with(usize::from(FADING[0]) * 256, Vec::new);
        for Noise { cell, loudness, .. } in noises {
            self.offer(grid, cell, u16::from(loudness) * FADING[0] + 1, cell);
        }
        let is_wall = |cell| {
            grid.terrain(cell)
                .is_none_or(|terrain| grid.table().blocks_sight(terrain))
        };
        for level in (1..self.rim.len() as u16).rev() {
            while let Some(cell) = self.rim[usize::from(level)].pop() {
                let Some(index) = size
                    .index_of(cell)
                    .filter(|&index| self.levels[index] == level)
                else {
                    continue;
                };
                let origin = self.origins[index];
                if is_wall(cell) && origin != cell {
                    continue;
                }
                for &next in grid.heights().map_or(&[][..], |_| grid.links_from(cell)) {
                    let length = FADING[0].saturating_mul(cell.distance(next).max(1));
                    self.offer(grid, next, level.saturating_sub(length), origin);
                }
                for way in Direction::ALL {
                    let is_shut = way.is_diagonal()
                        && [1, 7]
                            .iter()
                            .all(|&turn| is_wall(cell.toward(way.turned(turn), 1)));
                    if !is_shut {
                        let left = level.saturating_sub(FADING[usize::from(way.is_diagonal())]);
                        self.offer(grid, cell.toward(way, 1), left, origin);
                    }
                }
            }
        }
    }

    #[inline]
    fn offer(&mut self, grid: &Grid, cell: Cell, level: u16, origin: Cell) {
        if let Some(index) = grid
            .size()
            .index_of(cell)
            .filter(|&index| self.levels[index] < level)
        {
            if self.levels[index] == 0 {
                self.reached.push(cell);
            }
            (self.levels[index], self.origins[index]) = (level, origin);
            self.rim[usize::from(level)].push(cell);
        }
    }

    fn origin(&self, grid: &Grid, cell: Cell) -> Option<Cell> {
        let index = grid
            .size()
            .index_of(cell)
            .filter(|&index| self.levels[index] > 0)?;
        Some(self.origins[index])
    }

    fn districts(&self) -> Vec<Area> {
        let corner = |cell: &Cell| {
            Cell::new(cell.x / DISTRICT * DISTRICT, cell.y / DISTRICT * DISTRICT)
                .on_level(cell.level)
        };
        let mut corners = Vec::from_iter(self.reached.iter().map(corner));
        corners.dedup();
        corners.sort_unstable();
        corners.dedup();
        let square = |min| Area {
            min,
            max: Area::around(min, DISTRICT - 1).max,
        };
        corners.into_iter().map(square).collect()
    }

    fn clear(&mut self, grid: &Grid) {
        let indices = self
            .reached
            .drain(..)
            .filter_map(|cell| grid.size().index_of(cell));
        indices.for_each(|index| self.levels[index] = 0);
    }
}

pub(super) fn spread(
    mut noises: ResMut<Noises>,
    mut listeners: Query<&mut Hearing>,
    (zones, nearby, enmity, clock): (Res<Zones>, Nearby, Res<Enmity>, Res<TickClock>),
    (mut notices, mut counters): (MessageWriter<Noticed>, ResMut<Counters>),
    mut flood: Local<Flood>,
) {
    noises.rest = noises.rest.saturating_sub(1);
    if noises.made.is_empty() || noises.rest > 0 {
        return;
    }
    let (mut made, mut work, tick) = (std::mem::take(&mut noises.made), 0, clock.tick());
    counters.add("noises", made.len() as u64);
    made.retain(|_| !listeners.is_empty());
    made.sort_by_cached_key(|&(zone, noise)| (zones.map(zone), noise.faction));
    for alike in made.chunk_by(|a, b| (a.0, a.1.faction) == (b.0, b.1.faction)) {
        let (zone, maker) = (alike[0].0, alike[0].1.faction);
        let Some((map, grid)) = zones.map(zone).zip(zones.grid(zone)) else {
            continue;
        };
        let heeds = |faction| maker.is_none_or(|maker| enmity.are_enemies(maker, faction));
        let may_be_heard = |noise: &Noise| {
            grid.heights().is_some()
                || nearby.may_find(map, Area::around(noise.cell, noise.loudness.into()), heeds)
        };
        flood.run(
            grid,
            alike.iter().map(|&(_, noise)| noise).filter(may_be_heard),
        );

        let mut districts = Vec::from_iter(
            flood
                .districts()
                .into_iter()
                .map(|area| (area, 0, Vec::new())),
        );
        let is_ready = |hearing: &Hearing| {
            !hearing.is_off
                && hearing
                    .last_heard
                    .is_none_or(|last| elapsed(last.tick, tick) >= clock.rate())
        };
        let (flooded, hearing) = (&*flood, listeners.as_readonly());
        par_for_each(&mut districts, 4, |(area, met, hearers)| {
            nearby
                .members(map, *area, heeds)
                .filter(|one| area.contains(one.cell))
                .for_each(|one| {
                    *met += 1;
                    if let Some(origin) = flooded.origin(grid, one.cell)
                        && hearing.get(one.entity).is_ok_and(is_ready)
                    {
                        hearers.push((one.id, one.entity, origin));
                    }
                });
            hearers.sort_unstable_by_key(|hearer| hearer.0);
        });
        for (_, met, hearers) in districts {
            work += met;
            for (_, agent, cell) in hearers {
                let clue = Clue { zone, cell, tick };
                listeners
                    .get_mut(agent)
                    .into_iter()
                    .for_each(|mut hearing| hearing.last_heard = Some(clue));
                notices.write(Noticed {
                    agent,
                    notice: Notice::Noise(clue),
                });
            }
        }
        work += flood.reached.len();
        flood.clear(grid);
    }
    noises.rest = ((work / WORK_PER_TICK) as u32).min(2 * clock.rate());
    counters.add("noise_work", work as u64);
}

pub(super) struct NoiseStore;

impl Store for NoiseStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = super::TURN;
    /// Version 1: those that have yet to spread, and the ticks until they do.
    type Record = (Vec<(EntityRef, Noise)>, u32);

    fn name() -> String {
        "noises".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let Noises { made, rest } = capture.world.resource();
        let made = made
            .iter()
            .filter_map(|&(zone, noise)| Some((capture.member(zone)?, noise)));
        (made.collect(), rest * u32::from(capture.is_whole()))
    }

    fn prepare((made, rest): Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        Ok(Box::new(move |restore| {
            let made = Vec::from_iter(
                made.into_iter()
                    .map(|(zone, noise)| (restore.entity(zone), noise)),
            );
            match restore.is_whole() {
                true => *restore.world.resource_mut() = Noises { made, rest },
                false => restore.world.resource_mut::<Noises>().made.extend(made),
            }
        }))
    }
}
