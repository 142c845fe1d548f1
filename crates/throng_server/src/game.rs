//! A scene, as a cluster and its clients need it.

use crate::Fault;
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{IdRange, prelude::*, spatial::Faction, zone::ZoneName};
use bevy_throng_net::{ClientOrder, ShowAppExt, WatchPlugin};
use std::{
    collections::BTreeMap,
    fs::File,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::{self, BufRead, BufReader},
    path::Path,
};
use throng_cluster::{Game, Resident};
use throng_scenes::{
    Adventurer, Health, HeroCommand, Realm, Role, SceneConfig, command_guest, spawn_guest,
};
use xxhash_rust::xxh3::Xxh3;

/// A scene that a server runs.
pub struct SceneGame {
    realm: Realm,
    terms: BTreeMap<String, String>,
    scatters: bool,
}

impl SceneGame {
    /// The scene in so many zones. If it scatters, new players begin anywhere, and not all at the first
    /// portal.
    pub fn new(config: SceneConfig, zones: Option<u16>, scatters: bool) -> Result<Self, Fault> {
        let map = match &config.map {
            Some(path) => {
                let sum = checksum(path).map_err(|cause| format!("{}: {cause}", path.display()))?;
                format!("a file of checksum {sum:016x}")
            }
            None => "the scene's own".into(),
        };
        // The map counts by what is in it, wherever it lies.
        let mut values = config.clone();
        values.map = None;
        let values: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(values)?)?;
        let values = values.into_iter().filter(|(key, _)| key != "version");
        let mut terms = BTreeMap::from_iter(values.map(|(key, value)| match value.is_null() {
            true => (key, "the default".into()),
            false => (key, value.to_string()),
        }));
        terms.insert("map".into(), map);
        Ok(Self {
            realm: Realm::new(config, zones)?,
            terms,
            scatters,
        })
    }
}

/// It is the same with the line ends of any platform.
fn checksum(path: &Path) -> io::Result<u64> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut sum = Xxh3::new();
    for piece in BufReader::new(File::open(path)?).split(b'\r') {
        sum.update(&piece?);
    }
    Ok(sum.digest())
}

impl Game for SceneGame {
    fn name(&self) -> String {
        self.realm.description()
    }

    fn terms(&self) -> BTreeMap<String, String> {
        self.terms.clone()
    }

    fn zones(&self) -> Vec<(ZoneName, IdRange)> {
        self.realm.zones()
    }

    fn build(&self, _: &ZoneName, settings: ThrongSettings, app: &mut App) {
        self.realm.build(settings, app);
        app.add_plugins(WatchPlugin::<HeroCommand>::default())
            .show::<Resident>("player")
            .show::<Role>("role")
            .show::<Health>("health")
            .show::<Faction>("faction")
            .show::<Adventurer>("adventurer")
            .add_systems(ThrongTick, obey.in_set(ThrongSystems::Commands));
    }

    fn populate(&self, _: &ZoneName, world: &mut World) -> Result<Entity> {
        Ok(self.realm.populate(world)?)
    }

    fn first_zone(&self, player: &str) -> Option<ZoneName> {
        let (mut zones, dice) = (
            self.realm.zones(),
            BuildHasherDefault::<DefaultHasher>::default().hash_one(player),
        );
        self.scatters
            .then(|| zones.swap_remove(dice as usize % zones.len()).0)
    }

    fn spawn_player(&self, _: &str, zone: Entity, world: &mut World) -> Entity {
        spawn_guest(world, zone, self.scatters)
    }
}

fn obey(mut given: MessageReader<ClientOrder<HeroCommand>>, mut commands: Commands) {
    for given in given.read() {
        commands.run_system_cached_with(command_guest, (given.agent, given.order));
    }
}
