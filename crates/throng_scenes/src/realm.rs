//! A scene as a ring of zones that stand alone, each in a world of its own, for a server.

use crate::{
    ActiveScene, Adventurer, Dungeon, HeroCommand, Role, Rules, SceneConfig, SceneError,
    ScenesPlugin, Siege, dungeon, maps::OpenCells, wander,
};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng::{
    IdRange, ThrongRng,
    pose::PosePlugin,
    prelude::*,
    sense::Sight,
    spatial::Faction,
    state::ModelId,
    travel::Leave,
    zone::{Address, ZoneName},
};

/// A zone is copied for its snapshot within one tick, so it should not be much larger.
const AGENTS_PER_ZONE: u64 = 25_000;

/// A scene, cut into zones.
#[derive(Clone, Debug)]
pub struct Realm {
    config: SceneConfig,
    zones: u16,
}

/// Which of how many zones a world holds.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub(crate) number: u64,
    pub(crate) of: u64,
}

impl Share {
    pub(crate) fn part_of(self, all: u64) -> u64 {
        (all + self.number) / self.of
    }
}

impl Realm {
    /// By default a zone has 25,000 agents at most, and a dungeon has four zones at least.
    pub fn new(config: SceneConfig, zones: Option<u16>) -> Result<Self, SceneError> {
        config.check()?;
        let fewest = if config.rules == Rules::Dungeon {
            dungeon::ZONES
        } else {
            1
        };
        let zones = zones.unwrap_or(config.agents.div_ceil(AGENTS_PER_ZONE).max(fewest) as u16);
        match (1..=IdRange::COUNT).contains(&zones) {
            true => Ok(Self { config, zones }),
            false => Err(SceneError::Setting(format!(
                "there must be 1 to {} zones",
                IdRange::COUNT
            ))),
        }
    }

    /// All that decides how it begins.
    pub fn description(&self) -> String {
        let SceneConfig {
            rules,
            agents,
            seed,
            ..
        } = &self.config;
        format!(
            "{rules:?} with {agents} agents, seed {seed}, in {} zones",
            self.zones
        )
        .to_lowercase()
    }

    /// Each zone's name and range of ids.
    pub fn zones(&self) -> Vec<(ZoneName, IdRange)> {
        (0..self.zones)
            .filter_map(|number| Some((self.name(number.into()), IdRange::new(number)?)))
            .collect()
    }

    /// Adds the plugins of one zone's world.
    pub fn build(&self, mut settings: ThrongSettings, app: &mut App) {
        settings.seed = self.seed(settings.ids);
        app.add_plugins((
            ThrongPlugins::new(settings).build().disable::<PosePlugin>(),
            ScenesPlugin,
        ));
        // Before a load, whose plans hold only with their domain.
        wander::set_range(app.world_mut(), self.config.range);
    }

    /// Fills the world of the zone whose range of ids it has, and returns that zone.
    pub fn populate(&self, world: &mut World) -> Result<Entity, SceneError> {
        let ids = world.resource::<ThrongSettings>().ids;
        let share = Share {
            number: ids.number().into(),
            of: self.zones.into(),
        };
        let mut config = self.config.clone();
        (config.agents, config.seed) = (share.part_of(config.agents), self.seed(ids));
        let players = self
            .config
            .players
            .unwrap_or((self.config.agents / 1000).max(share.of));
        config.players = Some(share.part_of(players));
        let mut gates = Vec::new();
        crate::set_up_with(world, &config, |world, map, rng| {
            gates = dungeon::start_floor(world, &config, share.number + 1 == share.of, map, rng);
        })?;
        let mut zones = world.query_filtered::<(&ModelId, Entity), With<Zone>>();
        let (_, zone) = zones
            .iter(world)
            .min()
            .ok_or(SceneError::Setting("the scene has no zone".into()))?;
        let next = self.name((share.number + 1) % share.of);
        if self.zones > 1 {
            let order = |In(input): In<_>, mut orders: Orders| orders.push(open_gates, input);
            let _ = world.run_system_cached_with(order, (zone, gates, next));
        }
        Ok(zone)
    }

    fn name(&self, number: u64) -> ZoneName {
        let name = format!("{:?} {}", self.config.rules, number + 1).to_lowercase();
        ZoneName::new(&name).expect("a word and a number are a name")
    }

    fn seed(&self, ids: IdRange) -> u64 {
        self.config.seed ^ u64::from(ids.number()) << 48
    }
}

/// The zones are much alike, so one arrives in the next where one would in this. A scene without gates
/// gets one near its middle.
fn open_gates(
    In((zone, mut gates, next)): In<(Entity, Vec<(Cell, Cell)>, ZoneName)>,
    zones: Res<Zones>,
    mut orders: Orders,
) {
    if gates.is_empty() {
        gates.extend(zones.grid(zone).and_then(middle).map(|cell| {
            (
                cell,
                Cell {
                    y: cell.y + 3,
                    ..cell
                },
            )
        }));
    }
    for (entrance, cell) in gates {
        orders.edit(
            zone,
            MapEdit::OpenNamedPortal(
                entrance,
                Address {
                    zone: next.clone(),
                    cell,
                },
            ),
        );
    }
}

fn middle(grid: &Grid) -> Option<Cell> {
    let middle = Cell::new(grid.size().width() / 2, grid.size().height() / 2);
    grid.view(MoveClass::WALKER)?.closest(middle, None)
}

/// Spawns the agent of a player on a client, with a companion in the dungeon. It begins near the zone's
/// first portal, or if it is scattered anywhere.
pub fn spawn_guest(world: &mut World, zone: Entity, is_scattered: bool) -> Entity {
    let seed = world
        .get_resource_mut::<ActiveScene>()
        .map_or(0, |mut scene| scene.rng.below(u32::MAX));
    let (zones, rng) = (
        world.resource::<Zones>(),
        &mut ThrongRng::new(seed.into(), 0),
    );
    let cell = zones.grid(zone).and_then(|grid| {
        let gate = zones
            .named_portals(zone)
            .next()
            .map(|(entrance, _)| entrance)
            .or_else(|| middle(grid));
        let view = grid.view(MoveClass::WALKER)?;
        let is_beside =
            |gate: Cell, cell: Cell| cell.distance(gate) > 1 && view.connected(gate, cell);
        let near = gate
            .filter(|_| !is_scattered)
            .and_then(|gate| rng.cell_where(Area::around(gate, 4), |cell| is_beside(gate, cell)));
        near.or_else(|| OpenCells::new(grid).draw(rng))
    });
    match world.contains_resource::<Dungeon>() {
        true => dungeon::spawn_guest(world, zone, cell.unwrap_or_default(), rng),
        false => {
            let is_besieged = world.contains_resource::<Siege>();
            let mut guest = world.spawn((
                Agent::at(cell.unwrap_or_default()).in_zone(zone),
                Role::Player,
            ));
            if is_besieged {
                guest.insert((Faction::PLAYERS, Sight::default()));
            }
            guest.id()
        }
    }
}

/// Has an agent carry out a client's order. One that is no adventurer only moves.
pub fn command_guest(
    In((agent, command)): In<(Entity, HeroCommand)>,
    agents: Query<(&Position, Has<Adventurer>)>,
    zones: Res<Zones>,
    (mut orders, mut commands): (Orders, Commands),
) {
    let task = match (agents.get(agent), command) {
        (Ok((_, true)), _) => {
            return commands.run_system_cached_with(dungeon::steer_one, (agent, command));
        }
        (Ok(_), HeroCommand::Stand) => return orders.stop(agent),
        (Ok(_), HeroCommand::MoveTo(cell)) => {
            Some(Task::new(GoTo::new(cell).or_closest().running()).replacing())
        }
        (Ok((at, _)), HeroCommand::TakePortal | HeroCommand::TakePortalAt(_)) => {
            way_out(&zones, at)
        }
        _ => None,
    };
    task.into_iter()
        .for_each(|task| _ = orders.start(agent, task));
}

/// The run through the nearest portal to another world.
pub(crate) fn way_out(zones: &Zones, at: &Position) -> Option<Task> {
    let portals = zones.named_portals(at.zone()).map(|(entrance, _)| entrance);
    let entrance = portals.min_by_key(|entrance| entrance.distance(at.cell()))?;
    Some(Task::sequence([GoTo::new(entrance).within(1).running().into(), Leave.into()]).replacing())
}
