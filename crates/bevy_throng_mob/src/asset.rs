//! Species and spawn files as Bevy assets, with hot reload.

use super::{MobOrders, SpawnList, SpawnsRefused, SpeciesList, species::SpeciesTable};
use bevy_app::App;
use bevy_asset::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Orders,
    ThrongSystems::Commands,
    TickAppExt, UnknownNames,
    assets::{AssetLink, Fresh, Resumed, add_ron_asset, keep_link},
    zone::Zones,
};

/// Gives a zone its spawn areas from an asset, and again whenever the file changes.
#[derive(Component, Clone, Debug, Reflect)]
#[type_path = "bevy_throng::mob::asset"]
#[reflect(Component)]
pub struct ZoneSpawns(pub Handle<SpawnList>);

impl AssetLink for ZoneSpawns {
    const NAME: &'static str = "spawn_files";
    type Asset = SpawnList;

    fn new(handle: Handle<SpawnList>) -> Self {
        Self(handle)
    }

    fn handle(&self) -> &Handle<SpawnList> {
        &self.0
    }

    fn is_applied(world: &World, zone: Entity) -> bool {
        world
            .resource::<super::spawns::Spawns>()
            .areas
            .values()
            .any(|area| area.0 == zone)
    }
}

fn install_species(
    mut loaded: ResMut<Fresh<SpeciesList>>,
    assets: Res<Assets<SpeciesList>>,
    mut orders: Orders,
) {
    for list in loaded.take_from(&assets) {
        if let Err(error) = orders.set_species(list) {
            tracing::error!("{error}");
        }
    }
}

/// Waits for the zone's map, and for species, which may load later than the areas.
fn install_spawns(
    mut loaded: ResMut<Fresh<SpawnList>>,
    (assets, zones, species_table): (Res<Assets<SpawnList>>, Res<Zones>, Res<SpeciesTable>),
    sources: Query<(Entity, Ref<ZoneSpawns>, Option<&Resumed<SpawnList>>), Allow<Disabled>>,
    (mut refusals, names): (MessageReader<SpawnsRefused>, Res<UnknownNames>),
    (mut waiting, mut refused): (Local<Vec<Entity>>, Local<Vec<Entity>>),
    mut orders: Orders,
) {
    refused.extend(refusals.read().map(|refusal| refusal.zone));
    if species_table.is_changed() {
        waiting.append(&mut refused);
    }
    let loaded = loaded.take();
    let fresh = sources
        .iter()
        .filter(|(_, source, resumed)| loaded.is_due(source.0.id(), source.is_changed(), *resumed));
    waiting.extend(fresh.map(|(zone, ..)| zone));
    waiting.sort_by_key(|&zone| (zones.map(zone), zone));
    waiting.dedup();
    waiting.retain(|&zone| {
        let Some(list) = sources
            .get(zone)
            .ok()
            .and_then(|(_, source, _)| assets.get(&source.0))
        else {
            return false;
        };
        list.mention_species(&names);
        let is_ready = zones.grid(zone).is_some() && species_table.names().next().is_some();
        if is_ready {
            refused.retain(|&other| other != zone);
            orders.set_spawns(zone, list.clone());
        }
        !is_ready
    });
}

pub(super) fn build(app: &mut App) {
    keep_link::<ZoneSpawns>(app);
    if add_ron_asset(app, &["species.ron", "SPECIES.RON"], |path, bytes| {
        SpeciesList::from_ron(path, bytes)
    }) {
        app.add_turn(Commands, super::TURN, install_species);
    }
    if add_ron_asset(app, &["spawns.ron", "SPAWNS.RON"], |path, bytes| {
        SpawnList::from_ron(path, bytes)
    }) {
        app.add_turn(
            Commands,
            const { super::TURN.then("spawns") },
            install_spawns,
        );
    }
}
