//! The record of the zones.

use super::{Zone, Zones};
use crate::state::{Capture, ModelId, Rows, Store, ensure};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use throng_nav::{Cell, Grid, MapId, Terrain, TerrainTable};

pub(super) struct ZoneStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) zones: Rows<ZoneRecord>,
    /// Out of these zones and into them, sorted.
    pub(super) portals: Vec<Portal>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ZoneRecord {
    pub(super) map: Option<MapId>,
    pub(super) reports_steps: bool,
    pub(super) grid: Option<GridRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GridRecord {
    pub(super) size: [u16; 3],
    pub(super) table: TerrainTable,
    /// Runs of equal cells. They are short, so that a small file cannot ask for a vast map.
    pub(super) terrain: Vec<(Terrain, u8)>,
    pub(super) links: Vec<(Cell, Cell)>,
}

/// By lasting ids, since the zone at one end may be streamed out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Portal {
    pub(super) entrance: (ModelId, Cell),
    pub(super) exit: (ModelId, Cell),
}

impl GridRecord {
    fn new(grid: &Grid) -> Self {
        let (size, runs) = (grid.size(), grid.terrains().chunk_by(Terrain::eq));
        let runs = runs.flat_map(|run| run.chunks(u8::MAX.into()));
        Self {
            size: [size.width(), size.height(), size.levels()],
            table: grid.table().clone(),
            terrain: runs.map(|run| (run[0], run.len() as u8)).collect(),
            links: grid.links().collect(),
        }
    }
}

impl Store for ZoneStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "zones".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, zones) = (capture.world, capture.world.resource::<Zones>());
        let id = |zone| world.get::<ModelId>(zone).copied();
        let mut own = Vec::new();
        let records = capture.rows(|_, entity, zone: &Zone| {
            own.extend(id(entity));
            ZoneRecord {
                map: zones.map(entity),
                reports_steps: zone.reports_steps,
                grid: zones.grid(entity).map(GridRecord::new),
            }
        });
        let open = zones.iter().flat_map(|(zone, grid)| {
            grid.portals().filter_map(move |(entrance, exit)| {
                Some(Portal {
                    entrance: (id(zone)?, entrance),
                    exit: (id(zones.zone(exit.map)?)?, exit.cell),
                })
            })
        });
        own.sort_unstable();
        let is_own = |(zone, _)| own.binary_search(&zone).is_ok();
        let portals = open.chain(zones.dormant_portals.iter().copied());
        let mut portals: Vec<_> = portals
            .filter(|portal| is_own(portal.entrance) || is_own(portal.exit))
            .collect();
        portals.sort_unstable();
        Record {
            zones: records,
            portals,
        }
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
