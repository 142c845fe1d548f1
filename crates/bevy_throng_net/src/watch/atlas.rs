//! The maps that clients watch, packed once for all who know the same of them.

use super::chart::Chart;
use crate::crowd::{
    map::{Patch, WayChanges, Ways, patches},
    piece::Piece,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bevy_throng::{prelude::*, sense::Fog, spatial::Faction};

/// Beyond so many in a tick, edits are sent as the pieces that they have touched.
const MOST_PATCHES: usize = 512;

/// A zone, and under fog the faction that looks at it.
pub(super) type SheetKey = (Entity, Option<Faction>);

#[derive(Resource, Default)]
pub(super) struct Atlas(HashMap<SheetKey, Sheet>);

#[derive(Default)]
pub(super) struct Sheet {
    /// Under fog, what is sent in place of the zone's map.
    chart: Option<Chart>,
    /// As the clients know them.
    pub(super) ways: Ways,
    /// Each until its next edit.
    packed: HashMap<Piece, Box<[u8]>>,
    /// This tick's edits.
    pub(super) patches: Vec<Patch>,
    /// What this tick has changed beyond those.
    pub(super) outdated: Vec<Piece>,
    pub(super) way_changes: Option<WayChanges>,
    /// Whether a client that has this map must get it again.
    pub(super) is_new: bool,
    is_watched: bool,
}

impl Atlas {
    pub(super) fn sheet(&mut self, key: SheetKey, maps: (&Zones, &Fog), grid: &Grid) -> &mut Sheet {
        let new = || Sheet::new(key, maps, grid, None);
        let sheet = self.0.entry(key).or_insert_with(new);
        sheet.is_watched = true;
        sheet
    }
}

impl Sheet {
    fn new(
        (zone, faction): SheetKey,
        (zones, fog): (&Zones, &Fog),
        grid: &Grid,
        former: Option<Chart>,
    ) -> Self {
        let mut sheet = Self {
            ways: Ways::of(zones, zone, grid),
            is_new: true,
            ..Self::default()
        };
        if let Some(fog) = faction.and_then(|faction| fog.view(zone, faction)) {
            let mut chart = Chart::new(grid, sheet.ways, fog, former);
            chart.look(grid, fog);
            (sheet.ways, sheet.chart) = (chart.ways.clone(), Some(chart));
        }
        sheet
    }

    pub(super) fn packed(&mut self, piece: Piece, grid: &Grid) -> &[u8] {
        let grid = self.chart.as_ref().map_or(grid, |chart| &chart.grid);
        self.packed.entry(piece).or_insert_with(|| piece.pack(grid))
    }

    /// Lets these cells through the fog.
    pub(super) fn uncover(&mut self, grid: &Grid, cells: impl Iterator<Item = Cell>) {
        if let Some(chart) = &mut self.chart {
            cells.for_each(|cell| chart.uncover(grid, cell));
        }
        self.follow_chart();
    }

    /// Counts what the chart has learnt as edits.
    fn follow_chart(&mut self) {
        if let Some(mut chart) = self.chart.take() {
            (chart.changes.drain(..)).for_each(|area| self.note_edit(&chart.grid, area));
            self.chart = Some(chart);
        }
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

    /// An edit that has no area has replaced the map.
    fn follow(&mut self, key: SheetKey, (zones, fog): (&Zones, &Fog), edits: &[Option<Area>]) {
        let (zone, faction) = key;
        let Some(grid) = zones.grid(zone) else { return };
        if edits.contains(&None) {
            return *self = Self::new(key, (zones, fog), grid, self.chart.take());
        }
        for &area in edits.iter().flatten() {
            match &mut self.chart {
                Some(chart) => chart.doubt(area),
                None => self.note_edit(grid, area),
            }
        }
        let edited = (!edits.is_empty()).then(|| Ways::of(zones, zone, grid));
        let fog = faction.and_then(|faction| fog.view(zone, faction));
        let ways = match self.chart.as_mut().zip(fog) {
            Some((chart, fog)) => {
                edited.into_iter().for_each(|ways| chart.true_ways = ways);
                chart.look(grid, fog);
                Some(&chart.ways)
            }
            None => edited.as_ref(),
        };
        if let Some(ways) = ways.filter(|&ways| *ways != self.ways) {
            self.way_changes = Some([self.ways.without(ways), ways.without(&self.ways)]);
            self.ways.clone_from(ways);
        }
        self.follow_chart();
    }
}

pub(super) fn follow_edits(
    mut atlas: ResMut<Atlas>,
    mut edits: MessageReader<MapChanged>,
    (zones, fog): (Res<Zones>, Res<Fog>),
) {
    atlas.0.retain(|&(zone, faction), sheet| {
        sheet.patches.clear();
        sheet.outdated.clear();
        (sheet.way_changes, sheet.is_new) = (None, false);
        let is_needed = match faction {
            Some(faction) => fog.view(zone, faction).is_some(),
            None => std::mem::take(&mut sheet.is_watched),
        };
        is_needed && zones.grid(zone).is_some()
    });
    let mut areas = HashMap::<Entity, Vec<Option<Area>>>::new();
    for edit in edits.read().filter(|_| !atlas.0.is_empty()) {
        areas.entry(edit.zone).or_default().push(edit.area);
    }
    for (&key, sheet) in &mut atlas.0 {
        let edits = areas.get(&key.0).map_or(&[][..], |edits| edits);
        sheet.follow(key, (&zones, &fog), edits);
    }
    // A chart is kept with clients or without, or connecting would show what has been built out of sight.
    for (zone, faction) in fog.sides() {
        if let Some(grid) = zones.grid(zone) {
            atlas.sheet((zone, Some(faction)), (&zones, &fog), grid);
        }
    }
}
