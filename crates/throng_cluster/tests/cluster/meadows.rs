//! A game of small zones in a ring.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    IdRange,
    mob::Player,
    prelude::*,
    state::state_hash,
    travel::{Entourage, Leave, TravelsWith},
    zone::{Address, ZoneName},
};
use serde::{Deserialize, Serialize, Serializer};
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};
use throng_cluster::Game;

pub const GATE: Cell = Cell::new(9, 3);
pub const AGENTS_PER_ZONE: u64 = 41;

#[derive(Clone)]
pub struct Meadows {
    pub zones: u16,
    /// Whether those who have a pet keep leaving for the next zone.
    pub migrates: bool,
    pub terms: BTreeMap<String, String>,
    /// The first zone's hash, each time that it has reached tick 1,000.
    pub hashes: Arc<Mutex<Vec<u64>>>,
}

/// One that is cursed cannot be saved.
#[derive(Component, Clone, Deserialize)]
pub struct Charm {
    pub is_cursed: bool,
}

impl Serialize for Charm {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.is_cursed {
            true => Err(serde::ser::Error::custom("it is cursed")),
            false => serializer.serialize_bool(false),
        }
    }
}

impl Saved for Charm {
    const NAME: &'static str = "charm";
}

pub fn meadow(number: u16) -> ZoneName {
    ZoneName::new(&format!("meadow {number}")).unwrap()
}

impl Meadows {
    pub fn new(zones: u16, migrates: bool) -> Self {
        Self {
            zones,
            migrates,
            terms: BTreeMap::new(),
            hashes: Arc::default(),
        }
    }
}

fn migrate(agents: Agents, leaders: Query<(), With<Entourage>>, mut orders: Orders) {
    let idle = agents
        .iter()
        .filter(|one| leaders.contains(one.entity) && agents.intents(one.entity).count() == 0);
    idle.for_each(|leader| _ = orders.start(leader.entity, Leave::by(GATE)));
}

impl Game for Meadows {
    fn name(&self) -> String {
        "meadows".into()
    }

    fn terms(&self) -> BTreeMap<String, String> {
        self.terms.clone()
    }

    fn zones(&self) -> Vec<(ZoneName, IdRange)> {
        (0..self.zones)
            .map(|number| (meadow(number), IdRange::new(number).unwrap()))
            .collect()
    }

    fn build(&self, zone: &ZoneName, settings: ThrongSettings, app: &mut App) {
        let mut wolf = Species::new("wolf");
        wolf.aggressive = true;
        app.add_plugins(ThrongPlugins::new(settings))
            .add_species(SpeciesList::new([wolf]))
            .unwrap();
        app.save_component::<Charm>();
        if self.migrates {
            app.add_systems(ThrongTick, migrate.in_set(ThrongSystems::Commands));
        }
        let (hashes, is_first) = (self.hashes.clone(), *zone == meadow(0));
        app.add_systems(AfterTick, move |world: &mut World| {
            if is_first && world.resource::<TickClock>().tick() == 1_000 {
                hashes.lock().unwrap().push(state_hash(world).value());
            }
        });
    }

    fn populate(&self, _: &ZoneName, world: &mut World) -> Result<Entity> {
        let mut grid = Grid::open(24, 24)?;
        grid.fill(
            Area::new(Cell::new(12, 4), Cell::new(12, 19)),
            Terrain::WALL,
        )?;
        let zone = world.spawn(Zone::new(grid)).id();
        world.spawn((Agent::at(Cell::new(15, 15)), Player, Mind::wander()));
        for row in 0..10 {
            let leader = world.spawn(Agent::at(Cell::new(row, 2 * row))).id();
            world.spawn((
                Agent::at(Cell::new(1, row)),
                TravelsWith(leader),
                Mind::wander(),
            ));
            world.spawn((
                Agent::at(Cell::new(20, row)),
                Solid::default(),
                Mind::wander(),
            ));
            world.spawn((Agent::at(Cell::new(22, row)), Mob::new("wolf")));
        }
        // The way out is in a wall, so that each arrival must be moved aside.
        let next = world.resource::<ThrongSettings>().ids.number() + 1;
        let exit = Address {
            zone: meadow(if self.migrates { next % self.zones } else { 1 }),
            cell: Cell::new(12, 12),
        };
        let open = |In((zone, exit)), mut orders: Orders| {
            orders.edit(zone, MapEdit::OpenNamedPortal(GATE, exit))
        };
        world.run_system_cached_with(open, (zone, exit))?;
        Ok(zone)
    }
}
