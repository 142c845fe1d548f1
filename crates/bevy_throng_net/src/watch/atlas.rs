//! The maps that clients watch, packed once for all of them.

use crate::crowd::map::{Patch, Ways, pack, patches};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_throng::prelude::*;

#[derive(Resource, Default)]
pub(super) struct Atlas(EntityHashMap<Sheet>);

#[derive(Default)]
pub(super) struct Sheet {
    pub(super) ways: Ways,
    /// Until the next edit.
    packed: Option<Vec<u8>>,
    /// This tick's edits.
    pub(super) patches: Vec<Patch>,
    pub(super) has_new_ways: bool,
    /// Whether a client that has this map must get it again.
    pub(super) is_new: bool,
    is_watched: bool,
}

impl Atlas {
    pub(super) fn sheet(&mut self, zones: &Zones, zone: Entity, grid: &Grid) -> &mut Sheet {
        let sheet = self.0.entry(zone).or_insert_with(|| Sheet {
            ways: Ways::of(zones, zone, grid),
            is_new: true,
            ..Sheet::default()
        });
        sheet.is_watched = true;
        sheet
    }
}

impl Sheet {
    pub(super) fn packed(&mut self, grid: &Grid) -> &[u8] {
        self.packed.get_or_insert_with(|| pack(grid, &self.ways))
    }
}

pub(super) fn follow_edits(
    mut atlas: ResMut<Atlas>,
    mut edits: MessageReader<MapChanged>,
    zones: Res<Zones>,
) {
    atlas.0.retain(|_, sheet| {
        sheet.patches.clear();
        (sheet.has_new_ways, sheet.is_new) = (false, false);
        std::mem::take(&mut sheet.is_watched)
    });
    for edit in edits.read() {
        match (
            edit.area.zip(zones.grid(edit.zone)),
            atlas.0.get_mut(&edit.zone),
        ) {
            (Some((area, grid)), Some(sheet)) => patches(grid, area, &mut sheet.patches),
            _ => _ = atlas.0.remove(&edit.zone),
        }
    }
    for (&zone, sheet) in atlas
        .0
        .iter_mut()
        .filter(|(_, sheet)| !sheet.patches.is_empty())
    {
        let ways = zones
            .grid(zone)
            .map(|grid| Ways::of(&zones, zone, grid))
            .unwrap_or_default();
        (sheet.has_new_ways, sheet.packed) = (ways != sheet.ways, None);
        sheet.ways = ways;
    }
}
