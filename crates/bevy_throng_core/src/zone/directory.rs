//! Zones by name, and the portals that lead to a name. While that zone is in the world, such a portal
//! is also an ordinary one of the grid.

use super::{Address, MapChanged, Zone, ZoneName, Zones};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, ModelId, Rows, Store, StoreCopy},
    text::unknown::{NameKind, UnknownNames},
    tick::Turn,
};
use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use std::collections::BTreeMap;
use throng_nav::{Area, Cell, Grid};

#[derive(Default)]
pub(super) struct Directory {
    zones: BTreeMap<ZoneName, Entity>,
    pub(super) portals: EntityHashMap<BTreeMap<Cell, Address>>,
    /// A zone or a name has come or gone.
    pub(super) is_outdated: bool,
}

impl Zones {
    /// The zone of this name, if it is in this world.
    pub fn named(&self, name: &ZoneName) -> Option<Entity> {
        self.directory.zones.get(name).copied()
    }

    /// The portals of a zone that lead to an [`Address`], in order of cell.
    pub fn named_portals(&self, zone: Entity) -> impl Iterator<Item = (Cell, &Address)> {
        let portals = self.directory.portals.get(&zone).into_iter().flatten();
        portals.map(|(&entrance, exit)| (entrance, exit))
    }

    /// Where the portal on a cell leads, if that is to an [`Address`].
    pub fn named_portal(&self, zone: Entity, entrance: Cell) -> Option<&Address> {
        self.directory.portals.get(&zone)?.get(&entrance)
    }

    /// Makes the grid's portal on a cell agree with the named one, and says whether that changed it.
    pub(super) fn bind_portal(&mut self, zone: Entity, entrance: Cell) -> bool {
        let exit = self.named_portal(zone, entrance).and_then(|exit| {
            let there = self.named(&exit.zone)?;
            let is_on_map = self.grid(there)?.size().contains(exit.cell);
            self.spot(there, exit.cell).filter(|_| is_on_map)
        });
        let old = self.grid(zone).and_then(|grid| grid.portal(entrance));
        let Some(map) = self.map(zone).filter(|_| old != exit) else {
            return false;
        };
        if old.is_some() {
            self.damage.touch(map, Area::around(entrance, 0));
        }
        match exit {
            Some(_) => self.log.open_passage(map, entrance),
            None => self.log.touch(map, entrance),
        }
        self.grid_mut(map).is_some_and(|grid| match exit {
            Some(exit) => grid.open_portal(entrance, exit).is_ok(),
            None => grid.close_portal(entrance).is_some(),
        })
    }

    pub(super) fn forget_named_portal(&mut self, zone: Entity, entrance: Cell) {
        if let Some(portals) = self.directory.portals.get_mut(&zone) {
            portals.remove(&entrance);
        }
    }
}

pub(super) fn bind_portals(
    mut zones: ResMut<Zones>,
    names: Query<(&ModelId, &ZoneName, Entity), (With<Zone>, Allow<Disabled>)>,
    mut changed: MessageWriter<MapChanged>,
) {
    if !zones.directory.is_outdated {
        return;
    }
    let mut names = Vec::from_iter(&names);
    names.sort_unstable();
    let names = names
        .into_iter()
        .rev()
        .filter(|&(.., zone)| zones.map(zone).is_some());
    zones.directory.zones = names.map(|(_, name, zone)| (name.clone(), zone)).collect();
    zones.directory.is_outdated = false;
    let sources = zones.directory.portals.iter();
    let entrances = sources.flat_map(|(&zone, own)| own.keys().map(move |&cell| (zone, cell)));
    let mut entrances: Vec<_> = entrances.collect();
    entrances.sort_unstable_by_key(|&(zone, cell)| (zones.map(zone), cell));
    for (zone, entrance) in entrances {
        if zones.bind_portal(zone, entrance) {
            let area = Some(Area::around(entrance, 0));
            changed.write(MapChanged { zone, area });
        }
    }
}

/// A world of one zone is a server's share, whose portals all lead elsewhere.
pub(super) fn check_names(
    zones: Res<Zones>,
    mut names: ResMut<UnknownNames>,
    mut seen: Local<(u64, usize)>,
) {
    let Directory {
        zones: known,
        portals,
        ..
    } = &zones.directory;
    let count = known.len() + portals.values().map(BTreeMap::len).sum::<usize>();
    let state = (zones.layout_revision(), count);
    if known.len() > 1 && std::mem::replace(&mut *seen, state) != state {
        names.set_known(&NameKind::ZONE, known.keys().map(ZoneName::as_str));
        for exit in portals.values().flat_map(BTreeMap::values) {
            names.mention(&NameKind::ZONE, exit.zone.as_str());
        }
    }
}

/// Version 1, which saves hold: a zone's name, and for each portal its entrance and where it leads.
type Listing = (Option<ZoneName>, Vec<(Cell, Address)>);

pub(super) struct DirectoryStore;

impl Store for DirectoryStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::ZONES.then("zone names");
    type Record = Rows<Listing>;

    fn name() -> String {
        "zone_names".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let (world, zones) = (capture.world, capture.world.resource::<Zones>());
        let mut rows = capture.rows(|capture, zone, _: &Zone| {
            let mut portals = zones
                .directory
                .portals
                .get(&zone)
                .cloned()
                .unwrap_or_default();
            // A zone that is saved alone may be loaded where only names mean anything.
            let grid = zones.grid(zone).filter(|_| !capture.is_whole());
            portals.extend(grid.into_iter().flat_map(Grid::portals).filter_map(
                |(entrance, exit)| {
                    let there = zones.zone(exit.map).filter(|&there| there != zone)?;
                    let (zone, cell) = (world.get::<ZoneName>(there)?.clone(), exit.cell);
                    Some((entrance, Address { zone, cell }))
                },
            ));
            (
                world.get::<ZoneName>(zone).cloned(),
                Vec::from_iter(portals),
            )
        });
        rows.retain(|(_, (name, portals))| name.is_some() || !portals.is_empty());
        rows
    }

    fn copy(_: &mut Capture) -> Option<StoreCopy> {
        Some(StoreCopy::nothing())
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            let mut names = Vec::new();
            for (at, (name, portals)) in record {
                let zone = restore.entity(at);
                let mut zones = restore.world.resource_mut::<Zones>();
                let is_zone = zones.map(zone).is_some();
                // A copy of a zone has no name.
                let name = name.filter(|name| zones.named(name).is_none());
                names.extend(name.map(|name| (at, name)));
                if is_zone {
                    zones
                        .directory
                        .portals
                        .insert(zone, portals.into_iter().collect());
                    zones.directory.is_outdated = true;
                }
            }
            restore.attach(names, |_, name| name);
        }))
    }
}
