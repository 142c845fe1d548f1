//! Putting zones back.

use super::{
    MapChanged, Zone, Zones,
    record_v1::{GridRecord, Portal, Record},
};
use crate::{
    agent::Position,
    state::{Apply, Capture, EntityRef, Incoming, LoadError, ModelId, Restore, Rows},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use std::collections::{BTreeMap, BTreeSet};
use throng_nav::{Area, Grid, GridSize};

impl GridRecord {
    fn build(self) -> Result<Grid, LoadError> {
        let malformed = |error: throng_nav::GridError| LoadError::malformed(error.to_string());
        let [width, height, levels] = self.size.map(u64::from);
        let size = GridSize::new(width, height, levels).map_err(malformed)?;
        let runs = || {
            self.terrain
                .iter()
                .map(|&(kind, run)| (kind, usize::from(run)))
        };
        let count: usize = runs().map(|(_, run)| run).sum();
        LoadError::unless(count == size.cell_count(), "a map's cells do not fill it")?;
        let mut cells = Vec::with_capacity(count);
        runs().for_each(|(kind, run)| cells.resize(cells.len() + run, kind));
        let mut cells = cells.into_iter();
        let grid = Grid::from_fn(size, |_| cells.next().unwrap_or_default());
        let mut grid = grid.with_table(self.table);
        for (a, b) in self.links {
            grid.link(a, b).map_err(malformed)?;
        }
        Ok(grid)
    }
}

/// What `record` has to say of each zone's grid, for a section beside `zones`.
pub(super) fn grid_rows<T>(capture: &mut Capture, record: impl Fn(&Grid) -> Option<T>) -> Rows<T> {
    let zones = capture.world.resource::<Zones>();
    let rows =
        capture.rows(|_, entity, zone: &Zone| record(zones.grid(entity).or(zone.grid.as_ref())?));
    (rows
        .into_iter()
        .filter_map(|(zone, row)| Some((zone, row?))))
    .collect()
}

/// Changes the grid of a zone that is being loaded, whether or not it has joined the model.
pub(super) fn edit_grid(
    restore: &mut Restore,
    zone: EntityRef,
    edit: impl FnOnce(&mut Grid) + 'static,
) {
    let zone = restore.entity(zone);
    let mut zones = restore.world.resource_mut::<Zones>();
    match zones.map(zone).and_then(|map| zones.grid_mut(map)) {
        Some(grid) => {
            edit(grid);
            zones.grid(zone).inspect(|grid| zones.prepare(grid));
        }
        None => restore.finally(move |restore| {
            let waiting = restore.world.get_mut::<Zone>(zone);
            if let Some(grid) = waiting.and_then(|zone| zone.into_inner().grid.as_mut()) {
                edit(grid);
            }
        }),
    }
}

pub(super) fn prepare(mut record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    incoming.expect_members(&record.zones)?;
    let (mut maps, mut taken) = (record.zones.iter(), BTreeSet::from([Position::NO_MAP]));
    let are_apart = maps.all(|(_, zone)| zone.map.is_none_or(|map| taken.insert(map)));
    LoadError::unless(are_apart, "two zones have one id")?;
    let is_adding = !incoming.is_whole() && !record.zones.is_empty();
    if is_adding && incoming.world.resource::<Zones>().is_full() {
        return Err(LoadError::TooManyZones);
    }
    let grids = record.zones.iter_mut().map(|(_, zone)| zone.grid.take());
    let grids = grids.map(|grid| grid.map(GridRecord::build).transpose());
    let grids = grids.collect::<Result<_, _>>()?;
    Ok(Box::new(|restore| apply(restore, record, grids)))
}

fn apply(restore: &mut Restore, record: Record, mut grids: Vec<Option<Grid>>) {
    let is_whole = restore.is_whole();
    for ((zone, saved), grid) in record.zones.iter().zip(&mut grids) {
        let zone = restore.entity(*zone);
        let mut zones = restore.world.resource_mut::<Zones>();
        match saved.map {
            Some(map) if is_whole => zones.register_as(map, zone, saved.reports_steps),
            Some(_) => zones.register(zone, saved.reports_steps),
            None => continue,
        }
        if grid.take().is_some_and(|grid| zones.set_grid(zone, grid)) {
            restore.world.write_message(MapChanged { zone, area: None });
        }
    }
    if is_whole {
        restore
            .world
            .resource_mut::<Zones>()
            .dormant_portals
            .clear();
    } else if record.zones.is_empty() {
        return;
    }
    let mut grids = grids.into_iter();
    restore.attach(record.zones, |_, saved| Zone {
        grid: grids.next().flatten(),
        reports_steps: saved.reports_steps,
        ..Zone::default()
    });
    restore.finally(|restore| open_portals(restore, record.portals));
}

/// Opens the portals whose two zones are here, and keeps the others for a later load.
fn open_portals(restore: &mut Restore, saved: Vec<Portal>) {
    let end = |(zone, cell)| Some((restore.model_id(zone)?, cell));
    let portals = saved.into_iter().filter_map(|portal| {
        Some(Portal {
            entrance: end(portal.entrance)?,
            exit: end(portal.exit)?,
        })
    });
    let mut portals: BTreeSet<_> = portals.collect();
    let mut by_id = restore
        .world
        .query_filtered::<(&ModelId, Entity), (With<Zone>, Allow<Disabled>)>();
    let by_id = by_id.iter(restore.world).map(|(&id, zone)| (id, zone));
    let by_id: BTreeMap<_, _> = by_id.collect();
    let (mut zones, mut changes) = (restore.world.resource_mut::<Zones>(), Vec::new());
    portals.extend(std::mem::take(&mut zones.dormant_portals));
    for portal in portals {
        let [from, to] = [portal.entrance, portal.exit].map(|(id, cell)| {
            let zone = *by_id.get(&id)?;
            Some((zone, zones.spot(zone, cell)?))
        });
        match (from, to) {
            (Some((zone, from)), Some((_, exit))) => {
                // One that the game has opened on that cell meanwhile stays.
                if let Some(grid) = zones.grid_mut(from.map)
                    && grid.portal(from.cell).is_none()
                    && grid.open_portal(from.cell, exit).is_ok()
                {
                    zones.log.open_passage(from.map, from.cell);
                    let area = Some(Area::around(from.cell, 0));
                    changes.push(MapChanged { zone, area });
                }
            }
            (None, None) => {}
            _ => zones.dormant_portals.push(portal),
        }
    }
    restore.world.write_message_batch(changes);
}
