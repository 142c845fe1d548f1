//! Those who wait for a job, grouped so that a job looks only at those whose area it lies in.

use super::{Worker, areas::everywhere, worker::Ticket};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use bevy_throng_core::{
    nav::{Area, Cell, MoveClass, Sites},
    spatial::Faction,
};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};

/// A crew of up to so many is matched as a whole when items come free. For a larger one, the nearest
/// chores are.
pub(super) const SMALL_CREW: usize = 64;
const SQUARE: u16 = 64;
/// An area that touches more squares is looked at for every cell.
const MOST_SQUARES: usize = 64;

/// How a waiting worker is filed.
#[derive(Clone)]
pub(super) struct WaitingSpot {
    pub(super) zone: Entity,
    pub(super) cell: Cell,
    pub(super) class: MoveClass,
    pub(super) faction: Option<Faction>,
    pub(super) worker: Worker,
}

/// What the members of a crew have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct CrewKey {
    pub(super) class: MoveClass,
    pub(super) faction: Option<Faction>,
    /// The corners of their area.
    corners: Option<[Cell; 2]>,
}

impl CrewKey {
    pub(super) fn area(self) -> Option<Area> {
        self.corners.map(|[min, max]| Area { min, max })
    }
}

#[derive(Default)]
pub(super) struct Crew {
    pub(super) members: Sites<Ticket>,
    /// How often each priority occurs among them.
    pub(super) levels: BTreeMap<i8, u32>,
}

#[derive(Default)]
pub(super) struct ZoneCrews {
    pub(super) crews: HashMap<CrewKey, Crew>,
    /// `None` stands for all squares.
    by_square: HashMap<Option<Cell>, SmallVec<[CrewKey; 2]>>,
    /// Those who are outside their own area.
    pub(super) astray: BTreeSet<(Ticket, Cell)>,
}

#[derive(Default)]
pub(super) struct Crews {
    pub(super) zones: EntityHashMap<ZoneCrews>,
    /// How many requests each waiting agent has here.
    pub(super) agents: EntityHashMap<u8>,
    /// The crews that have no area, and so take portals, with the number of zones in which they wait.
    pub(super) roaming: BTreeMap<CrewKey, u32>,
}

impl WaitingSpot {
    fn key(&self) -> CrewKey {
        let Area { min, max } = self.worker.bounds();
        let corners = self.worker.area.map(|_| [min, max]);
        CrewKey {
            class: self.class,
            faction: self.faction,
            corners,
        }
    }

    fn is_astray(&self) -> bool {
        !self.worker.bounds().contains(self.cell.on_level(0))
    }
}

impl Crews {
    pub(super) fn join(&mut self, ticket: Ticket, spot: &WaitingSpot) {
        *self.agents.entry(ticket.agent).or_default() += 1;
        let (zone, key) = (self.zones.entry(spot.zone).or_default(), spot.key());
        let crew = zone.crews.entry(key).or_insert_with(|| {
            squares(spot.worker.bounds())
                .for_each(|square| zone.by_square.entry(square).or_default().push(key));
            if key.corners.is_none() {
                *self.roaming.entry(key).or_default() += 1;
            }
            Crew::default()
        });
        crew.members
            .insert_tagged(spot.cell, ticket, spot.worker.tags());
        spot.worker
            .levels()
            .for_each(|level| *crew.levels.entry(level).or_default() += 1);
        zone.astray
            .extend(spot.is_astray().then_some((ticket, spot.cell)));
    }

    pub(super) fn leave(&mut self, ticket: Ticket, spot: &WaitingSpot) {
        if self.agents.get_mut(&ticket.agent).is_some_and(count_down) {
            self.agents.remove(&ticket.agent);
        }
        let (Some(zone), key) = (self.zones.get_mut(&spot.zone), spot.key()) else {
            return;
        };
        zone.astray.remove(&(ticket, spot.cell));
        let Some(crew) = zone.crews.get_mut(&key) else {
            return;
        };
        crew.members.remove(spot.cell, ticket);
        for level in spot.worker.levels() {
            if crew.levels.get_mut(&level).is_some_and(count_down) {
                crew.levels.remove(&level);
            }
        }
        if crew.members.is_empty() {
            zone.crews.remove(&key);
            if self.roaming.get_mut(&key).is_some_and(count_down) {
                self.roaming.remove(&key);
            }
            for square in squares(spot.worker.bounds()) {
                let keys = zone.by_square.entry(square).or_default();
                keys.retain(|known| *known != key);
                if keys.is_empty() {
                    zone.by_square.remove(&square);
                }
            }
        }
        if zone.crews.is_empty() {
            self.zones.remove(&spot.zone);
        }
    }

    /// Files one that has walked on.
    pub(super) fn follow(&mut self, ticket: Ticket, spot: &mut WaitingSpot, to: Cell) {
        let Some(zone) = self.zones.get_mut(&spot.zone) else {
            return;
        };
        let from = std::mem::replace(&mut spot.cell, to);
        zone.astray.remove(&(ticket, from));
        zone.astray.extend(spot.is_astray().then_some((ticket, to)));
        if let Some(crew) = zone.crews.get_mut(&spot.key()) {
            crew.members.insert_tagged(to, ticket, spot.worker.tags());
            crew.members.remove(from, ticket);
        }
    }

    pub(super) fn may_serve(&self, zone: Entity, area: Area) -> bool {
        !self.roaming.is_empty() || !self.touching(zone, area).is_empty()
    }

    pub(super) fn get(&self, zone: Entity, key: CrewKey) -> Option<&Crew> {
        self.zones.get(&zone)?.crews.get(&key)
    }

    /// Those whose area meets this one, in order.
    pub(super) fn touching(&self, zone: Entity, area: Area) -> SmallVec<[(CrewKey, &Crew); 4]> {
        let (Some(zone), area) = (
            self.zones.get(&zone),
            Area::new(area.min.on_level(0), area.max),
        ) else {
            return SmallVec::new();
        };
        let mut keys = SmallVec::<[CrewKey; 4]>::new();
        for square in squares(area) {
            match square {
                None => keys.extend(zone.crews.keys().copied()),
                near => keys.extend(
                    [near, None]
                        .iter()
                        .flat_map(|square| zone.by_square.get(square))
                        .flatten()
                        .copied(),
                ),
            }
        }
        keys.retain(|key| {
            key.area()
                .is_none_or(|own| own.intersection(area).is_some())
        });
        keys.sort_unstable();
        keys.dedup();
        keys.into_iter()
            .filter_map(|key| Some((key, zone.crews.get(&key)?)))
            .collect()
    }
}

impl Crew {
    pub(super) fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.members.in_area(everywhere()).map(|member| member.1)
    }
}

/// Returns whether it has reached zero.
fn count_down<N: Copy + PartialEq + From<u8> + std::ops::SubAssign>(count: &mut N) -> bool {
    *count -= 1.into();
    *count == 0.into()
}

fn squares(Area { min, max }: Area) -> impl Iterator<Item = Option<Cell>> {
    let [min, max] = [min, max].map(|cell| Cell::new(cell.x / SQUARE, cell.y / SQUARE));
    let count = usize::from(max.x - min.x + 1) * usize::from(max.y - min.y + 1);
    let is_vast = count > MOST_SQUARES;
    let all = Area { min, max }
        .cells()
        .take(if is_vast { 1 } else { count });
    all.map(move |square| (!is_vast).then_some(square))
}
