//! The store of the zones.

use super::{
    Zone, Zones,
    record_v1::{GridRecord, Portal, Record, ZoneRecord},
};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, ModelId, Store, StoreCopy, ensure},
    tick::Turn,
};
use bevy_ecs::prelude::*;
use throng_nav::{Grid, Maps, Terrain};

pub(super) struct ZoneStore;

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
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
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
                grid: zones
                    .grid(entity)
                    .or(zone.grid.as_ref())
                    .map(GridRecord::new),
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

    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        Some(super::copy::copy(capture))
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn bytes(world: &World) -> usize {
        let grids = world.resource::<Zones>().atlas().grids();
        grids.map(|(_, grid)| grid.memory()).sum()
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
