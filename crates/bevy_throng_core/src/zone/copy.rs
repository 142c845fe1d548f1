//! The zones in a checkpoint. A map that has not been edited is neither copied again nor put back.

use super::{Address, MapChanged, Zone, ZoneName, Zones, record_v1::Portal};
use crate::{
    state::{Capture, EntityRef, Restore, StoreCopy},
    tick::parallel::lock,
};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, Weak},
};
use throng_nav::{Cell, Grid, MapId, Maps};

/// By map: the latest copy, and the revision that it is of.
#[derive(Default)]
pub(super) struct GridCopies(Mutex<BTreeMap<MapId, (u64, Weak<Grid>)>>);

struct ZoneCopy {
    /// `None` until it has joined the model.
    map: Option<MapId>,
    grid: Option<Arc<Grid>>,
    reports_steps: bool,
    level_height: f32,
    name: Option<ZoneName>,
    named_portals: Option<BTreeMap<Cell, Address>>,
}

impl Zones {
    /// The copy of a map as it is, if a checkpoint holds one.
    fn copy_of(&self, map: MapId) -> Option<Arc<Grid>> {
        let copies = lock(&self.copies.0);
        let (revision, grid) = copies.get(&map)?;
        grid.upgrade()
            .filter(|_| *revision == self.revision_of(map))
    }

    fn note_copy(&self, map: MapId, grid: &Arc<Grid>) {
        lock(&self.copies.0).insert(map, (self.revision_of(map), Arc::downgrade(grid)));
    }
}

pub(super) fn copy(capture: &mut Capture) -> StoreCopy {
    let (world, zones, mut bytes) = (capture.world, capture.world.resource::<Zones>(), 0);
    capture.covers::<ZoneName>();
    let rows = capture.rows(|_, entity, zone: &Zone| {
        let map = zones.map(entity);
        let grid = map.and_then(|map| zones.copy_of(map)).or_else(|| {
            let grid = Arc::new(zones.grid(entity).or(zone.grid.as_ref())?.unprepared());
            bytes += grid.memory();
            map.inspect(|&map| zones.note_copy(map, &grid));
            Some(grid)
        });
        ZoneCopy {
            map,
            grid,
            reports_steps: zone.reports_steps,
            level_height: zone.level_height,
            name: world.get(entity).cloned(),
            named_portals: zones.directory.portals.get(&entity).cloned(),
        }
    });
    let dormant = zones.dormant_portals.clone();
    StoreCopy::new(bytes, move |restore| put_back(restore, &rows, &dormant))
}

fn put_back(restore: &mut Restore, rows: &[(EntityRef, ZoneCopy)], dormant: &[Portal]) {
    let entities = Vec::from_iter(rows.iter().map(|(at, _)| restore.entity(*at)));
    let (mut zones, mut changes) = (restore.world.resource_mut::<Zones>(), Vec::new());
    let all = || {
        entities
            .iter()
            .copied()
            .zip(rows.iter().map(|(_, copy)| copy))
    };
    // Those that have joined since go first, since another may have had their ids.
    for (zone, copy) in all() {
        if zones.map(zone) != copy.map || zones.grid(zone).is_some() && copy.grid.is_none() {
            zones.remove(zone);
        }
    }
    for (zone, copy) in all() {
        let Some(map) = copy.map else { continue };
        zones.register_as(map, zone, copy.reports_steps);
        match &copy.named_portals {
            Some(portals) => zones.directory.portals.insert(zone, portals.clone()),
            None => zones.directory.portals.remove(&zone),
        };
        let Some(grid) = &copy.grid else { continue };
        if zones
            .copy_of(map)
            .is_some_and(|own| Arc::ptr_eq(&own, grid))
        {
            continue;
        }
        if zones.atlas.grid(map).is_none() {
            zones.set_grid(zone, grid.unprepared());
            changes.push(MapChanged { zone, area: None });
        } else if let Some(areas) = zones.grid_mut(map).and_then(|own| own.edit_to_match(grid)) {
            changes.extend(areas.into_iter().map(|area| MapChanged {
                zone,
                area: Some(area),
            }));
        } else {
            zones.layout_revision += 1;
            changes.push(MapChanged { zone, area: None });
        }
        zones.note_copy(map, grid);
    }
    // Putting the maps back is no edit of them.
    (zones.damage, zones.log) = Default::default();
    (zones.dormant_portals, zones.directory.is_outdated) = (dormant.to_vec(), true);
    restore.world.write_message_batch(changes);

    let names = rows
        .iter()
        .filter_map(|(at, copy)| Some((*at, copy.name.clone()?)));
    restore.attach(names, |_, name| name);
    restore.attach(rows.iter().map(|(at, copy)| (*at, copy)), |_, copy| Zone {
        grid: copy
            .grid
            .as_ref()
            .filter(|_| copy.map.is_none())
            .map(|grid| grid.unprepared()),
        reports_steps: copy.reports_steps,
        level_height: copy.level_height,
    });
}
