//! The grids of all zones.

use super::{
    copy::GridCopies, damage::Damage, directory::Directory, edit_log::EditLog, record_v1::Portal,
};
use crate::{agent::Position, tick::parallel};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use std::sync::Arc;
use throng_nav::{
    Atlas, Cell, ClassView, Grid, GridSpace, MapId, Maps, MoveClass, RouteQuery, Spot,
};

/// Read access to every zone's grid. A zone is here from the tick after it was spawned.
#[derive(Resource, Default)]
pub struct Zones {
    /// Shared with background searches, which have ended by the time of any edit.
    pub(crate) atlas: Arc<Atlas>,
    /// By map id.
    entries: Vec<Option<Registration>>,
    maps: EntityHashMap<MapId>,
    /// Rises with every edit.
    pub(crate) revision: u64,
    /// The revision of each map's last edit, by map id.
    edited: Vec<u64>,
    pub(super) layout_revision: u64,
    pub(super) copies: GridCopies,
    /// No id under it is free.
    lowest_free: u16,
    prepared_classes: Vec<MoveClass>,
    pub(crate) damage: Damage,
    pub(crate) log: EditLog,
    /// Loaded portals whose other zone is streamed out.
    pub(super) dormant_portals: Vec<Portal>,
    pub(super) directory: Directory,
    /// Zones that have got a baked grid, with the space of the old one and of that.
    pub(super) unlaid: Vec<(Entity, Option<GridSpace>, GridSpace)>,
    pub(super) arrived: Vec<Entity>,
    pub(super) departed: Vec<Entity>,
}

#[derive(Clone, Copy)]
pub(crate) struct Registration {
    pub(crate) zone: Entity,
    pub(crate) reports_steps: bool,
}

impl Zones {
    /// The grid of a zone.
    pub fn grid(&self, zone: Entity) -> Option<&Grid> {
        self.atlas.grid(self.map(zone)?)
    }

    /// Every zone that has a grid.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &Grid)> {
        let grids = self.atlas.grids();
        grids.filter_map(|(map, grid)| Some((self.zone(map)?, grid)))
    }

    /// The zone's id in routes and portals, which is also the `zone` column of a trace.
    #[inline]
    pub fn map(&self, zone: Entity) -> Option<MapId> {
        self.maps.get(&zone).copied()
    }

    /// The zone that has this id.
    #[inline]
    pub fn zone(&self, map: MapId) -> Option<Entity> {
        self.entry(map).map(|entry| entry.zone)
    }

    /// All grids, for a [`Searcher`](throng_nav::Searcher) of the game's own.
    #[inline]
    pub fn atlas(&self) -> &Atlas {
        &self.atlas
    }

    /// A cell of a zone, in the terms of [`atlas`](Self::atlas).
    #[inline]
    pub fn spot(&self, zone: Entity, cell: Cell) -> Option<Spot> {
        self.map(zone).map(|map| Spot { map, cell })
    }

    #[inline]
    pub(crate) fn entry(&self, map: MapId) -> Option<Registration> {
        *self.entries.get(usize::from(map.0))?
    }

    /// Rises whenever a grid comes, goes or is replaced, which outdates an index of cells.
    pub fn layout_revision(&self) -> u64 {
        self.layout_revision
    }

    /// A map as one movement class sees it.
    #[inline]
    pub fn view(&self, map: MapId, class: MoveClass) -> Option<ClassView<'_>> {
        self.atlas.grid(map)?.view(class)
    }

    /// How many cells apart two agents of one zone are, by [`Grid::distance`]. Unlike
    /// [`Position::distance`], it reaches from level to level where the grid has heights.
    #[inline]
    pub fn distance(&self, a: &Position, b: &Position) -> Option<u16> {
        a.distance(b).or_else(|| {
            let grid = self.atlas.grid(a.spot.map).filter(|_| a.zone == b.zone)?;
            grid.distance(a.cell(), b.cell())
        })
    }

    pub(super) fn preparing(prepared_classes: Vec<MoveClass>) -> Self {
        Self {
            prepared_classes,
            ..Self::default()
        }
    }

    /// Whether an edit since that revision could change the search for a route.
    pub(crate) fn is_outdated(&self, query: &RouteQuery, revision: u64) -> bool {
        let own = self.edited.get(usize::from(query.from.map.0));
        let takes_portals = query.goal.map().is_some();
        *own.filter(|_| !takes_portals).unwrap_or(&self.revision) > revision
    }

    pub(super) fn revision_of(&self, map: MapId) -> u64 {
        self.edited.get(usize::from(map.0)).copied().unwrap_or(0)
    }

    pub(super) fn has_comings(&self) -> bool {
        !self.arrived.is_empty() || !self.departed.is_empty() || self.directory.is_outdated
    }

    pub(crate) fn has_damage(&self) -> bool {
        !self.damage.is_empty()
    }

    /// The zone of agents that name none.
    pub(crate) fn first(&self) -> Option<Entity> {
        self.entries.iter().flatten().next().map(|entry| entry.zone)
    }

    /// Every map id is under this.
    pub(crate) fn id_count(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn is_full(&self) -> bool {
        self.maps.len() >= Position::NO_MAP.0.into()
    }

    pub(crate) fn register(&mut self, zone: Entity, reports_steps: bool) {
        while self.entry(MapId(self.lowest_free)).is_some() {
            self.lowest_free += 1;
        }
        // An id is not reused until the agents of its last zone have been told.
        let is_free = |id: &MapId| self.entry(*id).is_none() && !self.damage.upheavals.contains(id);
        let free = || {
            (self.lowest_free..Position::NO_MAP.0)
                .map(MapId)
                .find(is_free)
        };
        match self.map(zone).or_else(free) {
            Some(map) => self.register_as(map, zone, reports_steps),
            None => tracing::error!("zone {zone} is ignored: a world holds 65,535 zones at most"),
        }
    }

    pub(crate) fn register_as(&mut self, map: MapId, zone: Entity, reports_steps: bool) {
        let index = usize::from(map.0);
        self.entries.resize(self.entries.len().max(index + 1), None);
        self.entries[index] = Some(Registration {
            zone,
            reports_steps,
        });
        self.maps.insert(zone, map);
    }

    /// Portals out of the old grid are kept where they still fit. Returns whether the zone exists.
    pub(crate) fn set_grid(&mut self, zone: Entity, mut grid: Grid) -> bool {
        let Some(map) = self.map(zone) else {
            return false;
        };
        if let Some(old) = self.atlas.grid(map) {
            for (entrance, exit) in old.portals() {
                let _ = grid.open_portal(entrance, exit);
            }
            self.damage.upheavals.insert(map);
            if let Some(heights) = old.heights().filter(|_| grid.heights().is_some()) {
                (self.damage.former_heights.entry(map)).or_insert_with(|| heights.clone());
            }
        }
        if let Some(new) = grid.heights() {
            let old = self.atlas.grid(map).and_then(Grid::heights);
            (self.unlaid).push((zone, old.map(|old| *old.space()), *new.space()));
        }
        self.log.renew(map, self.atlas.grid(map), Some(&grid));
        self.prepare(&grid);
        if let Some(portals) = self.directory.portals.get_mut(&zone) {
            portals.retain(|&entrance, _| grid.size().contains(entrance));
        }
        self.directory.is_outdated = true;
        self.layout_revision += 1;
        self.atlas_to_edit(map).insert(map, grid);
        true
    }

    pub(super) fn prepare(&self, grid: &Grid) {
        let classes = self.prepared_classes.clone();
        parallel::share(classes, 0..parallel::threads(), |class, _| {
            _ = grid.view(class)
        });
    }

    pub(super) fn remove(&mut self, zone: Entity) {
        if let Some(map) = self.maps.remove(&zone) {
            self.entries[usize::from(map.0)] = None;
            self.directory.portals.remove(&zone);
            self.directory.is_outdated = true;
            self.lowest_free = self.lowest_free.min(map.0);
            self.layout_revision += 1;
            let has_portal = |&source: &MapId| {
                let mut portals = self.atlas.grid(source).into_iter().flat_map(Grid::portals);
                portals.any(|(_, exit)| exit.map == map)
            };
            for source in Vec::from_iter(self.atlas.maps_leading_to(map).filter(has_portal)) {
                self.atlas_to_edit(source);
            }
            self.log.renew(map, self.atlas.grid(map), None);
            self.atlas_to_edit(map).remove(map);
            self.damage.upheavals.insert(map);
        }
    }

    pub(super) fn grid_mut(&mut self, map: MapId) -> Option<&mut Grid> {
        self.atlas_to_edit(map).grid_mut(map)
    }

    fn atlas_to_edit(&mut self, map: MapId) -> &mut Atlas {
        let index = usize::from(map.0);
        self.revision += 1;
        self.edited.resize(self.edited.len().max(index + 1), 0);
        self.edited[index] = self.revision;
        Arc::make_mut(&mut self.atlas)
    }
}
