//! What a cluster needs to know of a game.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{IdRange, prelude::*, zone::ZoneName};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The rules and the zones of a game. Every server of a cluster has the same.
pub trait Game: Send + Sync + 'static {
    /// Storage that was made under one name is refused under another.
    fn name(&self) -> String;

    /// Further values on which all servers must agree, by name, such as a map's checksum; none by default.
    /// A world that was begun with another value is refused, and a new name is added.
    fn terms(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    /// Every zone, each with a range of ids of its own. A later version may list more, and those are
    /// added; it must not give a zone another range.
    fn zones(&self) -> Vec<(ZoneName, IdRange)>;

    /// Adds `ThrongPlugins` with these settings, and the rules. The settings may be changed, but for
    /// `ids` and `schedule`. It is called on a thread of the node's whenever the zone comes to a server.
    /// The app is updated once after each tick.
    fn build(&self, zone: &ZoneName, settings: ThrongSettings, app: &mut App);

    /// Fills a zone that has never been stored, and returns the entity of its `Zone`.
    fn populate(&self, zone: &ZoneName, world: &mut World) -> Result<Entity>;

    /// Where a new player begins. By default, and if it is none of the zones, that is the first.
    fn first_zone(&self, player: &str) -> Option<ZoneName> {
        let _ = player;
        None
    }

    /// Spawns the agent of a new player, which then gets its [`Resident`]. By default it is a plain one
    /// on the first open cell.
    fn spawn_player(&self, player: &str, zone: Entity, world: &mut World) -> Entity {
        let _ = player;
        let open = |grid: &Grid| {
            grid.size()
                .cells()
                .find(|&cell| grid.is_open(MoveClass::WALKER, cell))
        };
        let cell = world.resource::<Zones>().grid(zone).and_then(open);
        world
            .spawn(Agent::at(cell.unwrap_or_default()).in_zone(zone))
            .id()
    }
}

/// On the agent of a player, whom [`Node::find_player`](crate::Node::find_player) finds on any server.
/// Once that agent is despawned, the name is a new player's again.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(immutable, clone_behavior = Ignore)]
pub struct Resident(pub(crate) String);

impl Resident {
    /// The player's name.
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl Saved for Resident {
    const NAME: &'static str = "cluster.resident";
}
