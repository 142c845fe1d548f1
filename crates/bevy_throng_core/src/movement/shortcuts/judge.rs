//! What edits could save a route, judged from the cells around them alone.

use super::{GREAT_GAIN, MapOpening};
use crate::zone::{damage::Patch, edit_log::EditLog};
use bevy_platform::collections::{HashMap, HashSet};
use std::collections::{BTreeSet, VecDeque};
use throng_nav::{Area, Atlas, Cell, Direction, Grid, MapId, Maps, MoveClass, Spot};

/// More new cells side by side are not judged, and neither is a longer way round them. Both
/// together stay within [`Seen`].
const MOST_NEW_CELLS: usize = 14;
const LONGEST_DETOUR: u32 = 16;
/// The cells that the ways round one intake's edits may cover. Further edits count as not quite great.
const CELLS_JUDGED: u32 = 16_000;

const STRAIGHT: [Direction; 4] = [
    Direction::East,
    Direction::South,
    Direction::West,
    Direction::North,
];

/// For these classes, in an order that does not depend on that of the edits to terrain.
pub(super) fn openings(
    log: &EditLog,
    atlas: &Atlas,
    classes: &BTreeSet<MoveClass>,
) -> Vec<MapOpening> {
    if classes.is_empty() {
        return Vec::new();
    }
    let passages = log
        .passages
        .iter()
        .map(|at| (at.map, Area::around(at.cell, 0)));
    let levels = log.replaced.iter().flat_map(|&map| {
        let sizes = atlas.grid(map).map(Grid::size).into_iter();
        sizes.flat_map(move |size| (0..size.levels()).map(move |level| (map, size.area(level))))
    });
    let gain = MapOpening::BOUNDLESS;
    let boundless = passages.chain(levels);
    let mut found = Vec::from_iter(boundless.map(|(map, area)| MapOpening { map, area, gain }));
    let mut eased = Vec::from_iter(&log.eased);
    eased.sort_unstable_by_key(|&(patch, _)| patch);
    let (mut cells_left, mut judged, mut exits) = (CELLS_JUDGED, HashSet::new(), HashMap::new());
    for (&patch, easing) in eased {
        let map = patch.corner().map;
        let Some(grid) = atlas.grid(map) else {
            continue;
        };
        let exits = &*exits.entry(map).or_insert_with(|| exits_on(atlas, map));
        for &class in classes.iter().filter(|&&class| easing.classes.has(class)) {
            let mut note = |area, gain| found.push(MapOpening { map, area, gain });
            let touching = |bits| cells_of(patch, bits).map(move |cell| touching(class, cell));
            if let Some(area) = touching(easing.cheaper).reduce(Area::union) {
                let crossed = u32::from(area.min.distance(area.max)) + 1;
                let crossed = crossed.min(easing.cheaper.count_ones() * u32::from(class.side()));
                note(area, crossed * u32::from(easing.saving));
            }
            if easing.opened.count_ones() as usize > MOST_NEW_CELLS {
                let area = touching(easing.opened).reduce(Area::union);
                area.into_iter()
                    .for_each(|area| note(area, MapOpening::BOUNDLESS));
                continue;
            }
            let ground = EditedGround {
                log,
                map,
                grid,
                class,
                exits,
            };
            for cell in touching(easing.opened).flat_map(Area::cells) {
                if grid.is_open(class, cell) && !judged.contains(&(class, map, cell)) {
                    let (new, gain) = ground.judge(cell, &mut cells_left);
                    judged.extend(new.iter().map(|&cell| (class, map, cell)));
                    let areas = new.into_iter().map(|cell| Area::around(cell, 0));
                    areas
                        .reduce(Area::union)
                        .into_iter()
                        .for_each(|area| note(area, gain));
                }
            }
        }
    }
    found
}

fn cells_of(patch: Patch, bits: u64) -> impl Iterator<Item = Cell> {
    let cells = patch.area().cells().zip(0..64 - bits.leading_zeros());
    cells.filter_map(move |(cell, bit)| (bits >> bit & 1 == 1).then_some(cell))
}

/// Where one of a class would cover a cell.
fn touching(class: MoveClass, max: Cell) -> Area {
    let min = Area::around(max, u16::from(class.side()) - 1).min;
    Area { min, max }
}

fn exits_on(atlas: &Atlas, map: MapId) -> HashSet<Cell> {
    let sources = atlas.maps_leading_to(map).filter_map(|id| atlas.grid(id));
    let exits = sources.flat_map(Grid::portals).map(|(_, exit)| exit);
    exits
        .filter_map(|exit| (exit.map == map).then_some(exit.cell))
        .collect()
}

/// A set of cells that are within 31 of one.
struct Seen(Cell, [u64; 64]);

impl Seen {
    fn insert(&mut self, cell: Cell) -> bool {
        let along = |own: u16, centre: u16| own.wrapping_sub(centre) % 64;
        let row = &mut self.1[usize::from(along(cell.y, self.0.y))];
        let bit = 1 << along(cell.x, self.0.x);
        std::mem::replace(row, *row | bit) & bit == 0
    }
}

/// One map for one class. It reads terrain, since the class may never have been prepared for.
struct EditedGround<'a> {
    log: &'a EditLog,
    map: MapId,
    grid: &'a Grid,
    class: MoveClass,
    exits: &'a HashSet<Cell>,
}

impl EditedGround<'_> {
    /// For a cell that is open.
    fn is_new(&self, cell: Cell) -> bool {
        let (map, mut cells) = (self.map, self.class.footprint(cell).cells());
        cells.any(|cell| self.log.is_opened(Spot { map, cell }))
    }

    fn price(&self, cell: Cell) -> u32 {
        let terrain = self.grid.terrain(cell).unwrap_or_default();
        let ground = self.grid.table().cost(self.class, terrain);
        u32::from(ground.0) + u32::from(self.grid.toll(self.class, cell).0)
    }

    /// The new cells that hang together with one, and what they gain.
    fn judge(&self, first: Cell, cells_left: &mut u32) -> (Vec<Cell>, u32) {
        let (mut new, mut beside, mut read) = (vec![first], Vec::new(), 0);
        while let Some(&cell) = new.get(read) {
            read += 1;
            let has_passage = !self.grid.links_from(cell).is_empty()
                || self.grid.portal(cell).is_some()
                || self.exits.contains(&cell);
            if has_passage || new.len() > MOST_NEW_CELLS {
                return (new, MapOpening::BOUNDLESS);
            }
            for next in STRAIGHT.map(|way| cell.toward(way, 1)) {
                if self.grid.is_open(self.class, next) {
                    let list = if self.is_new(next) {
                        &mut new
                    } else {
                        &mut beside
                    };
                    list.extend((!list.contains(&next)).then_some(next));
                }
            }
        }
        (new, self.detour(beside, cells_left))
    }

    /// What the old ways between some cells cost more than two steps.
    fn detour(&self, mut ends: Vec<Cell>, cells_left: &mut u32) -> u32 {
        let Some(first) = ends.pop().filter(|_| !ends.is_empty()) else {
            return 0;
        };
        let (mut seen, mut dearest) = (Seen(first, [0; 64]), 0);
        let mut open = VecDeque::from([(first, 0)]);
        seen.insert(first);
        while let Some((cell, steps)) = open.pop_front().filter(|next| next.1 < LONGEST_DETOUR) {
            let Some(left) = cells_left.checked_sub(1) else {
                return GREAT_GAIN - 1;
            };
            (*cells_left, dearest) = (left, self.price(cell).max(dearest));
            for next in STRAIGHT.map(|way| cell.toward(way, 1)) {
                if seen.insert(next) && self.grid.is_open(self.class, next) && !self.is_new(next) {
                    ends.retain(|&end| end != next);
                    open.push_back((next, steps + 1));
                }
            }
            if ends.is_empty() {
                return steps.saturating_sub(1) * dearest;
            }
        }
        MapOpening::BOUNDLESS
    }
}
