//! A scene, as a cluster and its clients need it.

use bevy_app::App;
use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};
use bevy_throng::{IdRange, prelude::*, spatial::Faction, travel::Entourage, zone::ZoneName};
use bevy_throng_net::{Audience, ClientOrder, ShowAppExt, WatchPlugin};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use throng_cluster::{Game, Resident};
use throng_scenes::{Adventurer, Health, HeroCommand, Realm, Role, command_guest, spawn_guest};

/// How long a player without a client stays in play. It covers a change of servers.
const LINGER_SECONDS: u32 = 10;

/// A scene that a server runs.
pub struct SceneGame {
    /// The scene and its zones.
    pub realm: Realm,
    /// Whether new players begin anywhere, and not all at the first portal.
    pub scatters: bool,
}

impl Game for SceneGame {
    fn name(&self) -> String {
        self.realm.description()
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
            .add_systems(
                ThrongTick,
                (freeze_absent, obey)
                    .chain()
                    .in_set(ThrongSystems::Commands),
            );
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

/// Takes the players who have no client out of play, with their companions, until they are back.
fn freeze_absent(
    players: Query<(Entity, Option<&Entourage>, Has<Disabled>), With<Resident>>,
    (audience, clock): (Res<Audience>, Res<TickClock>),
    mut last_seen: Local<EntityHashMap<u32>>,
    mut commands: Commands,
) {
    let now = clock.tick();
    last_seen.retain(|&player, _| players.contains(player));
    last_seen.extend(audience.seats().map(|(_, avatar)| (avatar, now)));
    for (player, entourage, is_frozen) in &players {
        if !is_frozen {
            last_seen.entry(player).or_insert(now);
        }
        let is_absent = last_seen
            .get(&player)
            .is_none_or(|since| now - since >= LINGER_SECONDS * clock.rate());
        let party = entourage
            .into_iter()
            .flat_map(Entourage::iter)
            .chain([player]);
        for member in party.filter(|_| is_absent != is_frozen) {
            match is_absent {
                true => commands.entity(member).try_insert(Disabled),
                false => commands.entity(member).try_remove::<Disabled>(),
            };
        }
    }
}
