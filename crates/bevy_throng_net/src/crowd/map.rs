//! What travels of a map besides its pieces: its ways, and its edits.

use bevy_ecs::entity::Entity;
use bevy_throng::{nav::LinkKind, prelude::*};
use serde::{Deserialize, Serialize};

/// The links of a map, and the entrances of its portals. Both are sorted.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ways {
    pub(crate) links: Vec<(Cell, Cell, LinkKind)>,
    pub(crate) portals: Vec<Cell>,
}

/// The ways that have gone, and those that have come.
pub(crate) type WayChanges = [Ways; 2];

impl Ways {
    pub(crate) fn of(zones: &Zones, zone: Entity, grid: &Grid) -> Self {
        let named = zones.named_portals(zone).map(|(entrance, _)| entrance);
        let mut portals: Vec<_> = grid
            .portals()
            .map(|(entrance, _)| entrance)
            .chain(named)
            .collect();
        portals.sort_unstable();
        portals.dedup();
        let is_walked = |&(a, b): &(Cell, Cell)| grid.link_kind(a, b) == Some(LinkKind::Walk);
        let walked = grid
            .links()
            .filter(is_walked)
            .map(|(a, b)| (a, b, LinkKind::Walk));
        let mut links = Vec::from_iter(walked.chain(grid.link_kinds()));
        links.sort_unstable();
        Self { links, portals }
    }

    /// Those with an end among some cells.
    pub(crate) fn touching(&self, is_among: impl Fn(Cell) -> bool) -> Self {
        let links = (self.links.iter().copied()).filter(|&(a, b, _)| is_among(a) || is_among(b));
        let portals = self.portals.iter().copied().filter(|&cell| is_among(cell));
        Self {
            links: links.collect(),
            portals: portals.collect(),
        }
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        fn rest<T: Copy + Ord>(own: &[T], other: &[T]) -> Vec<T> {
            let is_missing = |way: &T| other.binary_search(way).is_err();
            own.iter().copied().filter(is_missing).collect()
        }
        Self {
            links: rest(&self.links, &other.links),
            portals: rest(&self.portals, &other.portals),
        }
    }

    pub(crate) fn change(&mut self, [gone, come]: &WayChanges) {
        *self = self.without(gone);
        self.links.extend(&come.links);
        self.links.sort();
        self.portals.extend(&come.portals);
        self.portals.sort();
    }
}

/// A rectangle of one terrain.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Patch(pub(crate) Area, pub(crate) Terrain);

/// Covers an area: all of it with its commonest terrain, and then what differs.
pub(crate) fn patches(grid: &Grid, area: Area, patches: &mut Vec<Patch>) {
    let Some(area @ Area { min, max }) = grid.size().clip(area) else {
        return;
    };
    let rows = (min.y..=max.y).filter_map(|y| {
        let first = Cell::new(min.x, y).on_level(min.level);
        let start = grid.size().index_of(first)?;
        Some((
            first,
            &grid.terrains()[start..][..=usize::from(max.x - min.x)],
        ))
    });
    let mut counts = [(0_u32, Terrain::GROUND); 256];
    for &terrain in rows.clone().flat_map(|(_, row)| row) {
        let count = &mut counts[usize::from(terrain.index())];
        *count = (count.0 + 1, terrain);
    }
    let (_, commonest) = counts.into_iter().max().unwrap_or_default();
    patches.push(Patch(area, commonest));
    // The patches that reach down to the last row and to this one, from left to right.
    let (mut above, mut here) = (Vec::<usize>::new(), Vec::new());
    for (mut first, row) in rows {
        for run in row.chunk_by(|one, next| one == next) {
            let mut last = first;
            last.x += run.len() as u16 - 1;
            let over = above.binary_search_by_key(&first.x, |&number| patches[number].0.min.x);
            let same = over.ok().map(|place| above[place]).filter(|&number| {
                let Patch(area, terrain) = patches[number];
                area.max.x == last.x && terrain == run[0]
            });
            if let Some(number) = same {
                patches[number].0.max = last;
                here.push(number);
            } else if run[0] != commonest {
                here.push(patches.len());
                patches.push(Patch(Area::new(first, last), run[0]));
            }
            first.x = last.x + 1;
        }
        above = std::mem::take(&mut here);
    }
}
