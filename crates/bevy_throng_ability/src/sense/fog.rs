//! What each faction sees of a zone, and has seen.

use super::{fog_sheet::Sheet, fog_upkeep::Viewers, shadows::Walls};
use bevy_ecs::{entity::EntityHashMap, lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use bevy_throng_core::{nav::Cell, spatial::Faction};
use serde::{Deserialize, Serialize};

/// On a zone: each faction sees of it only what its agents with [`Sight`](super::Sight) do. [`Fog`] tells
/// what that is, and a server shows its clients nothing else. It takes about a byte a cell for each faction.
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

    /// Each zone that has fog, with each faction that has looked into it, in no fixed order.
    pub fn sides(&self) -> impl Iterator<Item = (Entity, Faction)> {
        let zones = self.zones.iter();
        zones.flat_map(|(&zone, fog)| fog.sheets.iter().map(move |sheet| (zone, sheet.faction)))
    }
}

/// The fog of one faction in one zone.
#[derive(Clone, Copy)]
pub struct FogView<'a>(Option<&'a Sheet>);

impl FogView<'_> {
    /// What the faction knows of a cell.
    #[inline]
    pub fn seen(self, cell: Cell) -> Seen {
        self.0.map_or(Seen::Never, |sheet| sheet.seen(cell))
    }

    /// Which of 64 cells in a row are known at least as well as `least`. Bit 0 stands for the last
    /// column up to that of `cell` that is a multiple of 64.
    #[inline]
    pub fn seen_run(self, cell: Cell, least: Seen) -> u64 {
        let [explored, in_sight] = self.0.map_or([0; 2], |sheet| sheet.run_of(cell));
        match least {
            Seen::Never => u64::MAX,
            Seen::Before => explored,
            Seen::Now => in_sight,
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
