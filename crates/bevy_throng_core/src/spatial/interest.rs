//! Everyone in many areas at once, for a server that tells its clients what they see.
//!
//! One pass over the positions, in the order in which they lie in memory, answers all areas. An index
//! would have to be kept for every agent, and would then read each position by itself.

use super::Blocks;
use crate::{
    agent::{Agent, Position},
    tick::parallel::{self, PerThread},
    zone::Zones,
};
use bevy_ecs::{prelude::*, system::SystemParam};
use throng_nav::{Area, Cell, MapId, Maps};

/// Rows per job. A row takes a nanosecond or two.
const ROWS_PER_JOB: usize = 16_384;

/// An agent that a [`Survey`] has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    /// Its entity.
    pub entity: Entity,
    /// Its model cell.
    pub cell: Cell,
}

/// Finds all agents in many areas: also the dead, whom
/// [`Nearby`](super::Nearby) leaves out, but not the frozen.
#[derive(SystemParam)]
pub struct Interest<'w, 's> {
    zones: Res<'w, Zones>,
    agents: Query<'w, 's, (Entity, &'static Position), With<Agent>>,
    survey: Local<'s, Survey>,
}

impl Interest<'_, '_> {
    /// Looks at these areas, each of a zone. Unless there is none, that reads every agent's position
    /// once, so ask for all of a tick's areas in one call.
    pub fn survey(&mut self, areas: impl IntoIterator<Item = (Entity, Area)>) -> &Survey {
        let survey = &mut *self.survey;
        survey.mark(&self.zones, areas);
        let tables = self.agents.contiguous_iter().into_iter().flatten();
        let jobs = tables.flat_map(|(entities, positions)| {
            entities
                .chunks(ROWS_PER_JOB)
                .zip(positions.chunks(ROWS_PER_JOB))
        });
        let jobs = jobs.take_while(|_| !survey.marked.is_empty()).collect();
        let maps = &survey.maps;
        survey.hits.iter_mut().for_each(Vec::clear);
        parallel::share(
            jobs,
            survey.hits.iter_mut(),
            |(entities, positions), hits| {
                gather(maps, entities, positions, hits);
            },
        );
        survey.file();
        survey
    }
}

/// The answer to [`Interest::survey`].
#[derive(Default)]
pub struct Survey {
    /// By map id: the bucket of each block that an area touches, and 0 for the others.
    maps: Vec<Option<(Blocks, Vec<u32>)>>,
    /// The map and the block of each bucket from 1 on. They are in order, so a row of blocks is one slice.
    marked: Vec<u64>,
    areas: Vec<Option<(MapId, Area)>>,
    hits: PerThread<Vec<(u32, Sighting)>>,
    /// Where each bucket ends in `sightings`.
    ends: Vec<u32>,
    sightings: Vec<Sighting>,
}

impl Survey {
    /// The agents in the area that was given in this place, from 0, in no fixed order.
    #[inline]
    pub fn within(&self, place: usize) -> impl Iterator<Item = Sighting> {
        let asked = self.areas.get(place).copied().flatten();
        let asked =
            asked.and_then(|(map, area)| Some((self.maps[usize::from(map.0)].as_ref()?, area)));
        asked
            .into_iter()
            .flat_map(move |((blocks, buckets), area)| {
                let near = blocks.rows_of(area).flat_map(|row| {
                    let bounds = [buckets[*row.start()] - 1, buckets[*row.end()]];
                    let [start, end] = bounds.map(|bucket| self.ends[bucket as usize] as usize);
                    &self.sightings[start..end]
                });
                near.copied().filter(move |one| area.contains(one.cell))
            })
    }

    fn mark(&mut self, zones: &Zones, areas: impl IntoIterator<Item = (Entity, Area)>) {
        self.number_buckets(|_| 0);
        self.marked.clear();
        self.areas.clear();
        self.maps
            .resize_with(self.maps.len().max(zones.id_count()), || None);
        for (zone, area) in areas {
            let found = zones.map(zone).and_then(|map| {
                let size = zones.atlas().grid(map)?.size();
                Some((map, Blocks::new(size), size.clip(area)?))
            });
            self.areas.push(found.map(|(map, _, area)| (map, area)));
            let Some((MapId(map), blocks, area)) = found else {
                continue;
            };
            let known = &mut self.maps[usize::from(map)];
            known.take_if(|known| known.0 != blocks);
            let (_, buckets) = known.get_or_insert_with(|| (blocks, vec![0; blocks.len()]));
            for block in blocks.rows_of(area).flatten() {
                if std::mem::replace(&mut buckets[block], 1) == 0 {
                    self.marked.push(u64::from(map) << 32 | block as u64);
                }
            }
        }
        self.marked.sort_unstable();
        self.number_buckets(|number| number);
    }

    fn number_buckets(&mut self, bucket: impl Fn(u32) -> u32) {
        for (number, &key) in (1..).zip(&self.marked) {
            if let Some((_, buckets)) = &mut self.maps[(key >> 32) as usize] {
                buckets[key as u32 as usize] = bucket(number);
            }
        }
    }

    /// A counting sort by bucket.
    fn file(&mut self) {
        let hits = || self.hits.iter().flatten();
        self.ends.clear();
        self.ends.resize(self.marked.len() + 1, 0);
        hits().for_each(|&(bucket, _)| self.ends[bucket as usize] += 1);
        let mut total = 0;
        for count in &mut self.ends {
            total += std::mem::replace(count, total);
        }
        self.sightings.resize(total as usize, NOBODY);
        for &(bucket, sighting) in hits() {
            let end = &mut self.ends[bucket as usize];
            self.sightings[*end as usize] = sighting;
            *end += 1;
        }
    }
}

const NOBODY: Sighting = Sighting {
    entity: Entity::PLACEHOLDER,
    cell: Cell::new(0, 0),
};

/// Whether a row is a hit cannot be predicted, so each is written and only the hits are kept.
fn gather(
    maps: &[Option<(Blocks, Vec<u32>)>],
    entities: &[Entity],
    positions: &[Position],
    hits: &mut Vec<(u32, Sighting)>,
) {
    const BATCH: usize = 256;
    let mut batch = [(0, NOBODY); BATCH];
    for (entities, positions) in entities.chunks(BATCH).zip(positions.chunks(BATCH)) {
        let mut kept = 0;
        for (&entity, position) in entities.iter().zip(positions) {
            let (map, cell) = (usize::from(position.spot.map.0), position.cell());
            if let Some(Some((blocks, buckets))) = maps.get(map)
                && let Some(block) = blocks.of(cell)
            {
                batch[kept % BATCH] = (buckets[block], Sighting { entity, cell });
                kept += usize::from(buckets[block] != 0);
            }
        }
        hits.extend_from_slice(&batch[..kept]);
    }
}
