//! What each faction sees of a zone, and has seen.

use super::{
    fog_upkeep::Viewers,
    shadows::{MIDDLE, Walls, ones},
};
use bevy_ecs::{entity::EntityHashMap, lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    nav::{Cell, GridSize},
    spatial::Faction,
};
use serde::{Deserialize, Serialize};

/// On a zone: each faction sees of it only what its agents with [`Sight`](super::Sight) do. [`Fog`] tells
/// what that is, and a server shows its clients nobody else. It takes 4 bytes a cell for each faction.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Component, Debug)]
#[component(immutable, on_insert = note_change, on_discard = note_change)]
pub struct FogOfWar(Option<Vec<Faction>>);

impl FogOfWar {
    /// Fog for these factions alone. The others, such as a horde that no player leads, cost nothing.
    pub fn only(factions: impl IntoIterator<Item = Faction>) -> Self {
        Self(Some(factions.into_iter().collect()))
    }

    pub(super) fn is_for(&self, faction: Faction) -> bool {
        self.0.as_ref().is_none_or(|all| all.contains(&faction))
    }
}

fn note_change(mut world: DeferredWorld, _: HookContext) {
    if let Some(mut fog) = world.get_resource_mut::<Fog>() {
        fog.is_outdated = true;
    }
}

/// What a faction knows of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Seen {
    /// Nobody has ever seen it.
    Never,
    /// Somebody has, and nobody does.
    Before,
    /// Somebody sees it.
    Now,
}

/// The fog of every zone that has [`FogOfWar`]. It follows the viewers once a tick, after their last steps, and
/// edits at once.
#[derive(Resource, Default)]
pub struct Fog {
    pub(super) zones: EntityHashMap<ZoneFog>,
    pub(super) viewers: Viewers,
    /// A zone has got or lost its fog.
    pub(super) is_outdated: bool,
}

impl Fog {
    /// What a faction knows of a cell. Where it has no fog, it sees everything.
    pub fn seen(&self, zone: Entity, faction: Faction, cell: Cell) -> Seen {
        self.view(zone, faction)
            .map_or(Seen::Now, |view| view.seen(cell))
    }

    /// The fog of one faction in one zone, to ask about many cells; `None` if it has none there.
    pub fn view(&self, zone: Entity, faction: Faction) -> Option<FogView<'_>> {
        let fog = self
            .zones
            .get(&zone)
            .filter(|fog| fog.setting.is_for(faction))?;
        Some(FogView(
            fog.sheets.iter().find(|sheet| sheet.faction == faction),
        ))
    }
}

/// The fog of one faction in one zone.
#[derive(Clone, Copy)]
pub struct FogView<'a>(Option<&'a Sheet>);

impl FogView<'_> {
    /// What the faction knows of a cell.
    #[inline]
    pub fn seen(self, cell: Cell) -> Seen {
        match self
            .0
            .and_then(|sheet| Some((sheet, sheet.size.index_of(cell)?)))
        {
            Some((sheet, index)) if sheet.viewers[index] > 0 => Seen::Now,
            Some((sheet, index)) if sheet.explored[index / 64] >> (index % 64) & 1 == 1 => {
                Seen::Before
            }
            _ => Seen::Never,
        }
    }
}

pub(super) struct ZoneFog {
    pub(super) setting: FogOfWar,
    pub(super) walls: Walls,
    /// In order of faction, for those that have had a viewer here.
    pub(super) sheets: Vec<Sheet>,
}

impl ZoneFog {
    pub(super) fn sheet(&mut self, faction: Faction) -> &mut Sheet {
        let place = self
            .sheets
            .binary_search_by_key(&faction, |sheet| sheet.faction)
            .unwrap_or_else(|place| {
                self.sheets
                    .insert(place, Sheet::new(faction, self.walls.size));
                place
            });
        &mut self.sheets[place]
    }
}

pub(super) struct Sheet {
    pub(super) faction: Faction,
    size: GridSize,
    /// By cell: how many see it.
    pub(super) viewers: Vec<u32>,
    /// A bit for each cell.
    pub(super) explored: Vec<u64>,
}

/// What is seen from one cell: its rows from the top, as [`Walls::view`] gives them.
pub(super) type View<'a> = (Cell, &'a [u64]);

impl Sheet {
    pub(super) fn new(faction: Faction, size: GridSize) -> Self {
        let cells = size.cell_count();
        Self {
            faction,
            size,
            viewers: vec![0; cells],
            explored: vec![0; cells.div_ceil(64)],
        }
    }

    /// Counts a view in, or out.
    pub(super) fn count(&mut self, (from, rows): View, is_added: bool) {
        for (y, &row) in (i32::from(from.y) - rows.len() as i32 / 2..).zip(rows) {
            self.change(
                self.row_start(from, y),
                if is_added { [0, row] } else { [row, 0] },
            );
        }
    }

    /// Puts one view in place of another. After a step it touches only the cells in which they differ.
    pub(super) fn replace(&mut self, old: View, new: View) {
        if old.0.distance(new.0) > 1 || old.0.level != new.0.level || old.1.len() != new.1.len() {
            self.count(old, false);
            return self.count(new, true);
        }
        let (range, left) = (
            old.1.len() as i32 / 2,
            Cell {
                x: old.0.x.min(new.0.x),
                ..old.0
            },
        );
        for y in i32::from(old.0.y.min(new.0.y)) - range..=i32::from(old.0.y.max(new.0.y)) + range {
            let rows = [old, new].map(|(from, rows)| {
                let row = rows.get((y + range - i32::from(from.y)) as usize);
                row.map_or(0, |row| row << (from.x - left.x))
            });
            self.change(self.row_start(left, y), rows);
        }
    }

    /// The index of the lowest bit of a row that has this cell's column in the middle. It may lie off the map.
    #[inline]
    fn row_start(&self, from: Cell, y: i32) -> isize {
        let row = from.level as isize * self.size.height() as isize + y as isize;
        row * self.size.width() as isize + from.x as isize - MIDDLE as isize
    }

    #[inline]
    fn change(&mut self, start: isize, [old, new]: [u64; 2]) {
        for index in ones(old & !new).map(|bit| bit.wrapping_add_signed(start)) {
            self.viewers[index] -= 1;
        }
        for index in ones(new & !old).map(|bit| bit.wrapping_add_signed(start)) {
            self.viewers[index] += 1;
            self.explored[index / 64] |= 1 << (index % 64);
        }
    }
}
