//! The maps that clients watch, packed once for all of them.

use crate::crowd::{
    map::{Patch, Ways, patches},
    piece::Piece,
};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_platform::collections::HashMap;
use bevy_throng::prelude::*;

/// Beyond so many in a tick, edits are sent as the pieces that they have touched.
const MOST_PATCHES: usize = 512;

#[derive(Resource, Default)]
pub(super) struct Atlas(EntityHashMap<Sheet>);

#[derive(Default)]
pub(super) struct Sheet {
    pub(super) ways: Ways,
    /// Each until its next edit.
    packed: HashMap<Piece, Box<[u8]>>,
    /// This tick's edits.
    pub(super) patches: Vec<Patch>,
    /// What this tick has changed beyond those.
    pub(super) outdated: Vec<Piece>,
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
    pub(super) fn packed(&mut self, piece: Piece, grid: &Grid) -> &[u8] {
        self.packed.entry(piece).or_insert_with(|| piece.pack(grid))
    }

    fn note_edit(&mut self, grid: &Grid, area: Area) {
        let Some(area) = grid.size().clip(area) else {
            return;
        };
        Piece::covering(area).for_each(|piece| _ = self.packed.remove(&piece));
        if grid.heights().is_some() {
            return self.outdated.extend(Piece::covering(area));
        }
        let before = self.patches.len();
        patches(grid, area, &mut self.patches);
        if self.patches.len() > MOST_PATCHES {
            self.patches.truncate(before);
            self.outdated.extend(Piece::covering(area));
        }
    }
}

pub(super) fn follow_edits(
    mut atlas: ResMut<Atlas>,
    mut edits: MessageReader<MapChanged>,
    zones: Res<Zones>,
) {
    atlas.0.retain(|_, sheet| {
        sheet.patches.clear();
        sheet.outdated.clear();
        (sheet.has_new_ways, sheet.is_new) = (false, false);
        std::mem::take(&mut sheet.is_watched)
    });
    for edit in edits.read() {
        match (
            edit.area.zip(zones.grid(edit.zone)),
            atlas.0.get_mut(&edit.zone),
        ) {
            (Some((area, grid)), Some(sheet)) => sheet.note_edit(grid, area),
            _ => _ = atlas.0.remove(&edit.zone),
        }
    }
    for (&zone, sheet) in atlas
        .0
        .iter_mut()
        .filter(|(_, sheet)| !(sheet.patches.is_empty() && sheet.outdated.is_empty()))
    {
        let ways = zones
            .grid(zone)
            .map(|grid| Ways::of(&zones, zone, grid))
            .unwrap_or_default();
        sheet.has_new_ways = ways != sheet.ways;
        sheet.ways = ways;
    }
}
