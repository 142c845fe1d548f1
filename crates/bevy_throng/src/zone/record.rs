//! The record of the zones.

use super::Zones;
use crate::state::{Capture, EntityRef, Store, ensure};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use throng_nav::{Cell, Grid, MapId, Spot, Terrain, TerrainTable};

pub(super) struct ZoneStore;

#[derive(Serialize, Deserialize)]
pub(super) struct ZoneRecord {
    zone: EntityRef,
    map: MapId,
    size: [u16; 3],
    table: TerrainTable,
    /// Runs of equal cells.
    terrain: Vec<(Terrain, u32)>,
    links: Vec<(Cell, Cell)>,
    portals: Vec<(Cell, Spot)>,
}

impl ZoneRecord {
    fn new(zone: EntityRef, map: MapId, grid: &Grid) -> Self {
        let (size, runs) = (grid.size(), grid.terrains().chunk_by(Terrain::eq));
        Self {
            zone,
            map,
            size: [size.width(), size.height(), size.levels()],
            table: grid.table().clone(),
            terrain: runs.map(|run| (run[0], run.len() as u32)).collect(),
            links: grid.links().collect(),
            portals: grid.portals().collect(),
        }
    }
}

impl Store for ZoneStore {
    const NAME: &'static str = "zones";
    type Record = Vec<ZoneRecord>;

    fn capture(world: &World, capture: &mut Capture) -> Self::Record {
        let zones = world.resource::<Zones>();
        let record = |(zone, grid)| {
            Some(ZoneRecord::new(
                capture.entity(world, zone),
                zones.map(zone)?,
                grid,
            ))
        };
        zones.iter().filter_map(record).collect()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let zones = world.resource::<Zones>();
        for (zone, grid) in zones.iter() {
            ensure!(
                world.get::<super::Zone>(zone).is_some(),
                "the grid of {zone} outlived it"
            );
            for (entrance, exit) in grid.portals() {
                ensure!(
                    zones.zone(exit.map).is_some(),
                    "the portal at {entrance} leads nowhere"
                );
            }
        }
        Ok(())
    }
}
