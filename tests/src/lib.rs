//! A harness that steps an app by hand, and checks the invariants after every tick.

pub mod fuzz;
pub mod fuzz_saves;
pub mod heap;

use bevy_app::prelude::*;
use bevy_ecs::{message::MessageCursor, prelude::*, system::RunSystemOnce};
use bevy_throng::{
    ThrongRng,
    action::Outcome,
    diagnostics::Counters,
    prelude::*,
    run_tick,
    state::{StateHash, check_invariants, state_hash},
};
use proptest::test_runner::{Config, RngSeed};
use std::{num::NonZeroUsize, time::Duration};
use throng_scenes::{
    Rules, SceneCommand, SceneCommands, SceneConfig, empty_app, headless_app, task_pools,
};

const THREADS: NonZeroUsize = NonZeroUsize::new(2).unwrap();

/// An app with one zone.
pub struct Sim {
    /// The app.
    pub app: App,
    /// Its first zone.
    pub zone: Entity,
}

/// Every message of one type so far, with its tick.
#[derive(Resource)]
struct Heard<M: Message>(Vec<(u32, M)>, MessageCursor<M>);

/// A cell on level 0.
pub fn at(x: u16, y: u16) -> Cell {
    Cell::new(x, y)
}

/// So many seconds.
pub fn secs(seconds: f32) -> Duration {
    Duration::from_secs_f32(seconds)
}

/// A grid from its picture.
pub fn ascii(text: &str) -> Grid {
    MapReader::default().ascii(text).unwrap()
}

/// Seeded, so that CI repeats itself. `PROPTEST_CASES` makes a run longer.
pub fn seeded(cases: u32) -> Config {
    let asked = std::env::var("PROPTEST_CASES").ok();
    Config {
        cases: asked.map_or(cases, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A built-in scene.
pub fn config(rules: Rules, agents: u64, seed: u64) -> SceneConfig {
    let mut config = SceneConfig::new(rules);
    (config.agents, config.seed) = (agents, seed);
    config
}

impl Sim {
    /// An open square.
    pub fn open(side: u16) -> Self {
        Self::new(Grid::open(side, side).unwrap())
    }

    /// With the default settings.
    pub fn new(grid: Grid) -> Self {
        Self::with(App::new(), grid, ThrongSettings::default())
    }

    /// Adds the plugins to an app that may have others.
    pub fn with(mut app: App, grid: Grid, settings: ThrongSettings) -> Self {
        app.add_plugins((task_pools(THREADS), ThrongPlugins::new(settings)));
        let zone = app.world_mut().spawn(Zone::new(grid)).id();
        let mut sim = Self { app, zone };
        sim.listen::<ActionEnded>();
        sim
    }

    /// A scene before its first tick.
    pub fn scene(config: &SceneConfig) -> Self {
        let mut app = headless_app(config, THREADS).unwrap();
        let mut zones = app.world_mut().query_filtered::<Entity, With<Zone>>();
        let zone = zones.iter(app.world()).next().unwrap();
        Self { app, zone }
    }

    /// An app for scenes, before any has been started.
    pub fn empty() -> Self {
        Self::empty_seeded(0)
    }

    /// The same with another seed.
    pub fn empty_seeded(seed: u64) -> Self {
        let (app, zone) = (empty_app(seed, THREADS), Entity::PLACEHOLDER);
        Self { app, zone }
    }

    /// The world.
    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    /// Spawns an agent in the first zone, with more components.
    pub fn spawn(&mut self, cell: Cell, more: impl Bundle) -> Entity {
        let agent = Agent::at(cell).in_zone(self.zone);
        self.world().spawn((agent, more)).id()
    }

    /// Gives orders.
    pub fn order<R>(&mut self, give: impl FnOnce(&mut Orders) -> R) -> R {
        let mut state = bevy_ecs::system::SystemState::<Orders>::new(self.world());
        give(&mut state.get_mut(self.world()).unwrap())
    }

    /// Orders an action or a task.
    pub fn start(&mut self, agent: Entity, task: impl Into<Task>) -> IntentHandle {
        self.order(|orders| orders.start(agent, task)).unwrap()
    }

    /// Edits the first zone.
    pub fn edit(&mut self, edit: MapEdit) {
        let zone = self.zone;
        self.order(|orders| orders.edit(zone, edit));
    }

    /// Gives a scene a player's command.
    pub fn command(&mut self, command: SceneCommand) {
        self.world().resource_mut::<SceneCommands>().push(command);
    }

    /// Runs a system once.
    pub fn read<R: 'static, M>(&mut self, system: impl IntoSystem<(), R, M>) -> R {
        self.world().run_system_once(system).unwrap()
    }

    /// Runs so many ticks.
    pub fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            run_tick(self.world());
            self.check();
        }
    }

    /// Checks the invariants.
    pub fn check(&mut self) {
        let tick = self.tick();
        check_invariants(self.world()).unwrap_or_else(|error| panic!("tick {tick}: {error}"));
    }

    /// Runs so many ticks without checking each.
    pub fn hurry(&mut self, ticks: u32) {
        (1..ticks).for_each(|_| run_tick(self.world()));
        self.run(ticks.min(1));
    }

    /// The last tick.
    pub fn tick(&self) -> u32 {
        self.app.world().resource::<TickClock>().tick()
    }

    /// An agent's position.
    pub fn position(&self, agent: Entity) -> Position {
        *self.app.world().get::<Position>(agent).unwrap()
    }

    /// An agent's model cell.
    pub fn cell(&self, agent: Entity) -> Cell {
        self.position(agent).cell()
    }

    /// The names of an agent's running actions.
    pub fn doing(&mut self, agent: Entity) -> Vec<&'static str> {
        self.read(move |agents: Agents| {
            let running = agents
                .intents(agent)
                .filter(|intent| intent.state.is_running());
            running.map(|intent| intent.action).collect::<Vec<_>>()
        })
    }

    /// Every agent, in order of id.
    pub fn agents(&mut self) -> Vec<Entity> {
        self.read(|agents: Agents| agents.iter().map(|agent| agent.entity).collect::<Vec<_>>())
    }

    /// Despawns one of these entities.
    pub fn despawn_any(&mut self, entities: &[Entity], rng: &mut ThrongRng) {
        if let Some(&entity) = entities.get(rng.below(entities.len() as u32) as usize) {
            self.world().despawn(entity);
        }
    }

    /// A counter or gauge.
    pub fn count(&self, name: &str) -> u64 {
        self.app.world().resource::<Counters>().get(name)
    }

    /// The state hash.
    pub fn hash(&mut self) -> StateHash {
        state_hash(self.world())
    }

    /// A save of the world that has been through its bytes.
    pub fn save(&mut self) -> Save {
        Save::from_bytes(Save::of_world(self.world()).unwrap().into_bytes()).unwrap()
    }

    /// Loads a world, and returns its agents.
    pub fn load(&mut self, save: &Save) -> Vec<Entity> {
        let loaded = save.load_world(self.world()).unwrap();
        self.zone = self.zones().first().copied().unwrap_or(Entity::PLACEHOLDER);
        loaded.agents
    }

    /// Every zone that has a grid, in order of map id.
    pub fn zones(&self) -> Vec<Entity> {
        let zones = self.app.world().resource::<Zones>().iter();
        zones.map(|(zone, _)| zone).collect()
    }

    /// Fails, and names the stores, unless both have one state.
    #[track_caller]
    pub fn assert_same(&mut self, other: &mut Self) {
        let (own, others) = (self.hash(), other.hash());
        let differing: Vec<_> = own.differences(&others).collect();
        assert!(
            differing.is_empty(),
            "tick {}: {differing:?} differ",
            self.tick()
        );
    }

    /// Keeps the messages of a type from now on.
    pub fn listen<M: Message + Clone>(&mut self) {
        let keep =
            |mut heard: ResMut<Heard<M>>, messages: Res<Messages<M>>, clock: Res<TickClock>| {
                let Heard(kept, cursor) = &mut *heard;
                kept.extend(
                    cursor
                        .read(&messages)
                        .map(|message| (clock.tick(), message.clone())),
                );
            };
        self.app
            .insert_resource(Heard::<M>(Vec::new(), MessageCursor::default()));
        self.app
            .add_systems(ThrongTick, keep.in_set(ThrongSystems::FirstStep));
    }

    /// The messages that were kept, with their ticks.
    pub fn heard<M: Message + Clone>(&self) -> Vec<(u32, M)> {
        self.app.world().resource::<Heard<M>>().0.clone()
    }

    /// When and how an order ended. It must not have ended twice.
    pub fn ended(&self, handle: IntentHandle) -> Option<(u32, Outcome)> {
        let heard = &self.app.world().resource::<Heard<ActionEnded>>().0;
        let mut ends = heard.iter().filter(|(_, end)| end.handle == handle);
        let first = ends.next().map(|(tick, end)| (*tick, end.outcome));
        assert!(ends.next().is_none(), "{handle:?} ended twice");
        first
    }

    /// Runs until an order ends.
    pub fn finish(&mut self, handle: IntentHandle) -> Outcome {
        for _ in 0..5_000 {
            if let Some((_, outcome)) = self.ended(handle) {
                return outcome;
            }
            self.run(1);
        }
        panic!("{handle:?} never ended");
    }
}
