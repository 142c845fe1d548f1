//! Areas that keep a number of mobs alive.

use super::{
    Mob,
    component::MobState,
    life::Lives,
    species::{LONGEST_SECONDS, SpeciesName, SpeciesTable},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::TypePath;
use bevy_throng_core::{
    Agent, MAX_AGENTS, NameKind, OrderError, ThrongRng, ThrongSettings, TickClock, UnknownNames,
    nav::{Area, Cell, Grid, MoveClass, formats::FileError},
    zone::Zones,
};
use serde::Deserialize;
use std::{cell::LazyCell, collections::BTreeMap, path::Path, time::Duration};
use throng_text::{
    ron_text::{first_version, read_versioned},
    symbol::{SourceFile, Symbol},
    unknown,
};

/// Over the areas of one zone, each of which may have to be searched for an open cell.
const MAX_AREA_CELLS: u64 = 1 << 30;

/// Keeps `count` mobs of a species in an area.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SpawnArea {
    species: Symbol,
    /// How many.
    pub count: u32,
    /// One corner, as column and row.
    pub from: (u16, u16),
    /// The opposite corner.
    pub to: (u16, u16),
    /// The level; 0.
    #[serde(default)]
    pub level: u16,
    /// Seconds from a death to its replacement, in place of the species' own.
    #[serde(default)]
    pub respawn_delay: Option<f32>,
}

impl SpawnArea {
    /// So many of a species in an area.
    #[track_caller]
    pub fn new(species: &str, count: u32, Area { min, max }: Area) -> Self {
        Self {
            species: species.into(),
            count,
            from: (min.x, min.y),
            to: (max.x, max.y),
            level: min.level,
            respawn_delay: None,
        }
    }
}

/// The spawn areas of one zone.
#[cfg_attr(feature = "asset", derive(bevy_asset::Asset))]
#[derive(TypePath, Clone, Debug, Deserialize)]
#[type_path = "bevy_throng::mob::spawns"]
#[serde(deny_unknown_fields)]
pub struct SpawnList {
    #[serde(default = "first_version")]
    version: u32,
    areas: Vec<SpawnArea>,
    #[serde(skip)]
    source: SourceFile,
}

impl SpawnList {
    /// A list of these.
    pub fn new(areas: impl IntoIterator<Item = SpawnArea>) -> Self {
        Self {
            version: first_version(),
            areas: areas.into_iter().collect(),
            source: SourceFile::default(),
        }
    }

    /// Reads and checks the bytes of a RON file. `path` names it in errors.
    pub fn from_ron(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, FileError> {
        let (list, source) = read_versioned(path.as_ref(), bytes, 1, |list: &Self| list.version)?;
        let list = Self { source, ..list };
        list.check_numbers()?;
        Ok(list)
    }

    pub(super) fn mention_species(&self, names: &UnknownNames) {
        for area in &self.areas {
            names.mention(&NameKind::SPECIES, &area.species.text);
        }
    }

    /// What can be checked without a zone.
    fn check_numbers(&self) -> Result<(), FileError> {
        let mut total = 0;
        for spawn in &self.areas {
            total += u64::from(spawn.count);
            let cause = if total > MAX_AGENTS as u64 {
                format!("the areas hold more than {} mobs", MAX_AGENTS)
            } else if !(0.0..=LONGEST_SECONDS).contains(&spawn.respawn_delay.unwrap_or(0.0)) {
                "the `respawn_delay` must be from 0 to a million seconds".into()
            } else {
                continue;
            };
            return Err(self.source.error(&spawn.species, cause));
        }
        Ok(())
    }

    fn check(
        &self,
        grid: &Grid,
        species_table: &SpeciesTable,
        clock: &TickClock,
    ) -> Result<Vec<SpawnRule>, FileError> {
        self.check_numbers()?;
        let (known, mut total, mut cells) = (species_table.by_text(), 0, 0);
        let rules = self.areas.iter().map(|spawn| {
            let fail = |cause: String| self.source.error(&spawn.species, cause);
            let species = *known.get(spawn.species.text.as_str()).ok_or_else(|| {
                fail(unknown(
                    "species",
                    &spawn.species.text,
                    species_table.names(),
                ))
            })?;
            let slaves = species_table.get(species).and_then(|traits| traits.slaves);
            total += u64::from(spawn.count) * (1 + slaves.map_or(0, |(_, count)| u64::from(count)));
            if total > MAX_AGENTS as u64 {
                let limit = MAX_AGENTS;
                return Err(fail(format!(
                    "with their slaves, the areas hold more than {limit} mobs"
                )));
            }
            let [from, to] =
                [spawn.from, spawn.to].map(|(x, y)| Cell::new(x, y).on_level(spawn.level));
            let has_room = |area: &Area| {
                area.cells()
                    .any(|cell| grid.is_open(MoveClass::WALKER, cell))
            };
            let area = grid.size().clip(Area::new(from, to));
            let side = |min: u16, max: u16| u64::from(max - min) + 1;
            cells += area.map_or(0, |Area { min, max }| {
                side(min.x, max.x) * side(min.y, max.y)
            });
            if cells > MAX_AREA_CELLS {
                return Err(fail(format!(
                    "the areas cover more than {MAX_AREA_CELLS} cells in all"
                )));
            }
            let area = area.filter(has_room).ok_or_else(|| {
                fail(format!(
                    "the spawn area from {from} to {to} has no open cell"
                ))
            })?;
            let delay = spawn.respawn_delay.map(Duration::from_secs_f32);
            Ok(SpawnRule {
                species,
                area,
                count: spawn.count,
                delay: delay.map(|delay| clock.ticks_in(delay)),
            })
        });
        rules.collect()
    }
}

/// Sent, and logged, when spawn areas do not fit their zone or name an unknown species. The
/// areas that were there stay.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpawnsRefused {
    /// The zone.
    pub zone: Entity,
    /// The file, the line and the cause.
    pub error: FileError,
}

#[derive(Clone, Copy)]
pub(super) struct SpawnRule {
    pub(super) species: SpeciesName,
    pub(super) area: Area,
    pub(super) count: u32,
    pub(super) delay: Option<u32>,
}

#[derive(Resource, Default)]
pub(super) struct Spawns {
    pub(super) areas: BTreeMap<u32, (Entity, SpawnRule, ThrongRng)>,
    /// How many mobs are owed, by tick and area.
    pub(super) owed: BTreeMap<(u32, u32), u32>,
    pub(super) next_key: u32,
}

pub(super) fn install(
    In((zone, list)): In<(Entity, SpawnList)>,
    mut spawns: ResMut<Spawns>,
    (zones, species_table, clock, settings): (
        Res<Zones>,
        Res<SpeciesTable>,
        Res<TickClock>,
        Res<ThrongSettings>,
    ),
    mobs: Query<(Entity, &MobState), Allow<Disabled>>,
    (mut refusals, names): (MessageWriter<SpawnsRefused>, Res<UnknownNames>),
    mut commands: Commands,
) {
    list.mention_species(&names);
    let grid = zones
        .grid(zone)
        .ok_or_else(|| FileError::new(OrderError::NoSuchZone));
    let rules = match grid.and_then(|grid| list.check(grid, &species_table, &clock)) {
        Ok(rules) => rules,
        Err(error) => {
            tracing::error!("{error}");
            refusals.write(SpawnsRefused { zone, error });
            return;
        }
    };
    spawns.areas.retain(|_, area| area.0 != zone);
    for (mob, state) in &mobs {
        if state
            .memo
            .origin
            .is_some_and(|key| !spawns.areas.contains_key(&key))
        {
            commands.entity(mob).try_despawn();
        }
    }
    for rule in rules {
        let key = spawns.next_key;
        spawns.next_key += 1;
        let rng = ThrongRng::new(!settings.seed, key.into());
        spawns.areas.insert(key, (zone, rule, rng));
        spawns.owed.insert((0, key), rule.count);
    }
}

/// Starts the respawn timers of mobs that have died or been despawned.
pub(super) fn note_losses(
    mut lives: ResMut<Lives>,
    mut spawns: ResMut<Spawns>,
    species_table: Res<SpeciesTable>,
    clock: Res<TickClock>,
) {
    for key in lives.lost.drain(..) {
        if let Some(&(_, rule, _)) = spawns.areas.get(&key) {
            let delay = rule.delay.or(species_table
                .get(rule.species)
                .map(|traits| traits.respawn_ticks));
            *spawns
                .owed
                .entry((clock.tick().saturating_add(delay.unwrap_or(0)), key))
                .or_default() += 1;
        }
    }
}

pub(super) fn respawn(
    mut spawns: ResMut<Spawns>,
    zones: Res<Zones>,
    clock: Res<TickClock>,
    mut commands: Commands,
) {
    let (Spawns { areas, owed, .. }, mut born) = (&mut *spawns, Vec::new());
    if zones.is_changed() {
        areas.retain(|_, area| zones.map(area.0).is_some());
    }
    while let Some(due) = owed.first_entry().filter(|due| due.key().0 <= clock.tick()) {
        let ((_, key), count) = due.remove_entry();
        let Some((zone, rule, rng)) = areas.get_mut(&key) else {
            continue;
        };
        let Some(grid) = zones.grid(*zone) else {
            continue;
        };
        let is_open = |cell| grid.is_open(MoveClass::WALKER, cell);
        // Listed once, or a nearly closed area would be searched again for each mob.
        let cells = || {
            grid.size()
                .clip(rule.area)
                .into_iter()
                .flat_map(Area::cells)
        };
        let open = LazyCell::new(|| Vec::from_iter(cells().filter(|&cell| is_open(cell))));
        for left in (1..=count).rev() {
            let guess = rng.guess_cell(rule.area, is_open);
            let Some(cell) =
                guess.or_else(|| open.get(rng.below(open.len() as u32) as usize).copied())
            else {
                // The area has been built over. It may be opened again.
                *owed
                    .entry((clock.tick().saturating_add(10 * clock.rate()), key))
                    .or_default() += left;
                break;
            };
            born.push((cell, *zone, rule.species, key));
        }
    }
    // A few at a time, or the table that they pass through until a game has dressed them would grow as
    // large as the one in which they stay.
    for batch in born.chunks(4_096) {
        commands.spawn_batch(
            Vec::from(batch)
                .into_iter()
                .map(|(cell, zone, species, key)| {
                    let mut state = MobState::default();
                    state.memo.origin = Some(key);
                    (Agent::at(cell).in_zone(zone), Mob::of(species), state)
                }),
        );
    }
}
