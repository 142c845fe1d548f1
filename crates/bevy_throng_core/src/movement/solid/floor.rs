//! Who stands where: four bytes for each cell of a map that has had a solid agent.

use crate::{tick::SUBTICKS, zone::Zones};
use bevy_ecs::{entity::Entities, prelude::*};
use std::sync::{
    OnceLock,
    atomic::{AtomicU32, Ordering::Relaxed},
};
use throng_nav::{Cell, Direction, GridSize, MapId, Maps, MoveClass, Spot};

const HELD: u32 = 1 << 31;
const BEAT_SHIFT: u32 = 28;
const INDEX: u32 = (1 << BEAT_SHIFT) - 1;
const ASKED: u32 = 1;
const CONTESTED: u32 = 2;
const HEADING_SHIFT: u32 = 2;
const TRAIL_SHIFT: u32 = 5;
/// A trail holds so much of its tick, and old ones are swept away before that comes round again.
pub(super) const TRAIL_TICKS: u32 = (1 << 26) - 1;
/// No trail lasts so long.
pub(super) const LONGEST_TRAIL: u32 = 1 << 10;

/// What a cell holds: the index of an entity and its *beat*, which is the low three bits of the tick
/// in which its step ends; or else whether it is asked for, and a *trail*, which is the tick in which
/// the last to leave it is out, and which way that went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Occupancy(u32);

impl Occupancy {
    pub(super) const FREE: Self = Self(0);

    #[inline]
    pub(super) fn of(agent: Entity, beat: u8) -> Self {
        Self(HELD | u32::from(beat % 8) << BEAT_SHIFT | agent.index_u32() & INDEX)
    }

    #[inline]
    pub(super) fn is_of(self, agent: Entity) -> bool {
        self.0 & (HELD | INDEX) == Self::of(agent, 0).0
    }

    #[inline]
    pub(super) fn beat(self) -> u8 {
        (self.0 >> BEAT_SHIFT) as u8 % 8
    }

    #[inline]
    pub(super) fn trail(tick: u32, heading: Direction) -> Self {
        Self((tick & TRAIL_TICKS) << TRAIL_SHIFT | (heading as u32) << HEADING_SHIFT)
    }

    #[inline]
    pub(super) fn heading(self) -> Direction {
        Direction::East.turned((self.0 >> HEADING_SHIFT) as u8)
    }

    #[inline]
    pub(crate) fn is_held(self) -> bool {
        self.0 & HELD != 0
    }

    #[inline]
    pub(crate) fn holder(self, entities: &Entities) -> Option<Entity> {
        let index = Entity::from_raw_u32(self.0 & INDEX).filter(|_| self.is_held())?;
        Some(entities.resolve_from_index(index.index()))
    }

    /// For how many ticks after this one the trail lasts, if there is one.
    #[inline]
    pub(super) fn trail_left(self, now: u32) -> Option<u32> {
        let left = (self.0 >> TRAIL_SHIFT).wrapping_sub(now) & TRAIL_TICKS;
        (!self.is_held() && self.0 >> HEADING_SHIFT != 0 && left < LONGEST_TRAIL).then_some(left)
    }

    #[inline]
    pub(super) fn is_clear(self, now: u32) -> bool {
        !self.is_held() && self.trail_left(now).is_none()
    }

    pub(super) fn is_asked_for(self) -> bool {
        self.0 & (ASKED | CONTESTED) != 0
    }

    #[inline]
    pub(super) fn is_contested(self) -> bool {
        self.0 & CONTESTED != 0
    }
}

/// One map's cells. Threads that write at once do so to different cells, or ask for one.
pub(crate) struct Floor {
    pub(super) size: GridSize,
    cells: Box<[AtomicU32]>,
}

impl Floor {
    #[inline]
    pub(super) fn word(&self, cell: Cell) -> Option<&AtomicU32> {
        self.cells.get(self.size.index_of(cell)?)
    }

    #[inline]
    pub(crate) fn at(&self, cell: Cell) -> Occupancy {
        self.word(cell)
            .map_or(Occupancy::FREE, |word| Occupancy(word.load(Relaxed)))
    }

    #[inline]
    pub(super) fn set(&self, cell: Cell, Occupancy(value): Occupancy) {
        self.word(cell).inspect(|word| word.store(value, Relaxed));
    }

    /// Sets every cell that one of this class covers.
    #[inline]
    pub(super) fn cover(&self, cell: Cell, class: MoveClass, occupancy: Occupancy) {
        match class.side() {
            1 => self.set(cell, occupancy),
            _ => class
                .footprint(cell)
                .cells()
                .for_each(|cell| self.set(cell, occupancy)),
        }
    }

    /// Puts an agent on a cell, with the beat of a step that ends in this subtick.
    #[inline]
    pub(super) fn hold(&self, agent: Entity, cell: Cell, class: MoveClass, step_end: u64) {
        let beat = step_end.div_ceil(SUBTICKS) as u8;
        self.cover(cell, class, Occupancy::of(agent, beat));
    }

    /// Whether nobody else holds a cell that an agent would cover.
    #[inline]
    pub(super) fn has_room(&self, agent: Entity, cell: Cell, class: MoveClass) -> bool {
        match class.side() {
            1 => !self.at(cell).is_held(),
            _ => class.footprint(cell).cells().all(|cell| {
                let occupancy = self.at(cell);
                !occupancy.is_held() || occupancy.is_of(agent)
            }),
        }
    }

    /// Whether a diagonal step would pass between two bodies, or across another's step.
    #[inline]
    pub(super) fn is_squeeze(
        &self,
        from: Cell,
        direction: Direction,
        class: MoveClass,
        now: u32,
    ) -> bool {
        direction.is_diagonal() && {
            let [left, right] = flanks(from, direction, class).map(|cell| self.at(cell));
            let crosses = |flank: Occupancy, turn| {
                flank.trail_left(now).is_some() && flank.heading() == direction.turned(turn)
            };
            left.is_held() && right.is_held() || crosses(left, 2) || crosses(right, 6)
        }
    }

    /// Asks for a cell that is not held. Returns whether this is the second to ask.
    #[inline]
    pub(super) fn ask_for(&self, cell: Cell) -> bool {
        self.word(cell).is_some_and(|word| {
            word.fetch_or(ASKED, Relaxed) & ASKED != 0
                && word.fetch_or(CONTESTED, Relaxed) & CONTESTED == 0
        })
    }

    pub(super) fn forget_asking(&self, cell: Cell) {
        self.set(cell, Occupancy(self.at(cell).0 & !(ASKED | CONTESTED)));
    }

    pub(super) fn sweep(&self, now: u32) {
        let stale = self
            .marked()
            .filter(|(_, occupancy)| occupancy.is_clear(now));
        stale.for_each(|(cell, _)| self.set(cell, Occupancy::FREE));
    }

    /// Every cell that is not plainly free.
    pub(super) fn marked(&self) -> impl Iterator<Item = (Cell, Occupancy)> {
        let occupancies = self.cells.iter().map(|word| Occupancy(word.load(Relaxed)));
        self.size
            .cells()
            .zip(occupancies)
            .filter(|&(_, occupancy)| occupancy != Occupancy::FREE)
    }
}

/// The two cells that a diagonal step brushes, in the order left, right.
#[inline]
pub(super) fn flanks(from: Cell, direction: Direction, class: MoveClass) -> [Cell; 2] {
    let far = u16::from(class.side()) - 1;
    [7, 1].map(|turn| {
        let (way, other) = (direction.turned(turn), direction.turned(8 - turn));
        let ((ax, ay), (bx, by)) = (way.offset(), other.offset());
        let x = from.x.wrapping_add(far * u16::from(ax - bx > 0));
        let y = from.y.wrapping_add(far * u16::from(ay - by > 0));
        Cell { x, y, ..from }.toward(way, 1)
    })
}

/// By map id.
#[derive(Default)]
pub(crate) struct Floors(Vec<OnceLock<Floor>>);

impl Floors {
    #[inline]
    pub(crate) fn get(&self, map: MapId) -> Option<&Floor> {
        self.0.get(usize::from(map.0))?.get()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (MapId, &Floor)> {
        let numbered = (0..=u16::MAX).map(MapId).zip(&self.0);
        numbered.filter_map(|(map, floor)| Some((map, floor.get()?)))
    }

    pub(super) fn bytes(&self) -> usize {
        self.iter()
            .map(|(_, floor)| size_of_val(&*floor.cells))
            .sum()
    }

    /// Makes room for the floors of so many maps.
    pub(super) fn expect(&mut self, maps: usize) {
        self.0.resize_with(self.0.len().max(maps), OnceLock::new);
    }

    /// The floor of a map that is [expected](Self::expect), which is made if there is none.
    pub(super) fn lay(&self, map: MapId, zones: &Zones) -> Option<&Floor> {
        let size = zones.atlas().grid(map)?.size();
        Some(self.0.get(usize::from(map.0))?.get_or_init(|| Floor {
            size,
            cells: (0..size.cell_count()).map(|_| AtomicU32::new(0)).collect(),
        }))
    }

    pub(crate) fn remove(&mut self, map: MapId) {
        self.0.get_mut(usize::from(map.0)).map(OnceLock::take);
    }

    /// Frees the cells that an agent holds at a spot.
    pub(crate) fn lift(&self, agent: Entity, spot: Spot, class: MoveClass) {
        if let Some(floor) = self.get(spot.map) {
            let cells = class.footprint(spot.cell).cells();
            let own = cells.filter(|&cell| floor.at(cell).is_of(agent));
            own.for_each(|cell| floor.set(cell, Occupancy::FREE));
        }
    }
}
