//! A walled town, and a horde that sleeps round it until waves and noise rouse it.

mod commands;
mod horde;
mod map;
mod steward;
mod troops;

pub(crate) use commands::obey;
pub use commands::{SiegeCommand, SquadOrder, Work};

use crate::{Role, SceneConfig};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    brain::Turn,
    combat::{Breached, Breakable, Wall},
    life::{Dead, Died},
    prelude::*,
    sense::FogOfWar,
    spatial::Faction,
};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const TURN: Turn = Turn::GAME.then("siege");

/// The default size of the horde.
pub(crate) const HORDE: u64 = 10_000;
const RAMPART_STRENGTH: u32 = 140;
const CORPSE_SECONDS: u32 = 4;
const FIRST_GOLD: u32 = 300;
/// The town has held when all waves have come, and no more than one in so many of the horde lives.
const STRAGGLERS: u32 = 50;

/// How the siege has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SiegeEnd {
    /// The horde is beaten.
    Held,
    /// The keep is destroyed.
    Fallen,
}

/// How the siege stands. It exists while that scene runs.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Siege {
    zone: Entity,
    keep: Entity,
    /// With its rampart.
    town: Area,
    rampart: Terrain,
    /// Since the start.
    ticks: u32,
    tick_rate: u32,
    horde: u32,
    /// The horde's ids follow each other from this one, wave by wave.
    first_sleeper: Option<AgentId>,
    /// How many of those the waves have called.
    called: u32,
    slain: u32,
    gold: u32,
    has_steward: bool,
    /// The cells of the rampart that are broken, oldest first, and how many of the last have had no answer.
    breaches: VecDeque<Cell>,
    unanswered: u32,
    /// With the ticks in which they vanish.
    corpses: VecDeque<(u32, Entity)>,
    end: Option<SiegeEnd>,
    rng: ThrongRng,
}

impl Saved for Siege {
    const NAME: &'static str = "siege";
}

impl Siege {
    /// How many waves come.
    pub const WAVES: u32 = 5;

    /// Its one zone.
    pub fn zone(&self) -> Entity {
        self.zone
    }

    /// The building whose fall loses the game.
    pub fn keep(&self) -> Entity {
        self.keep
    }

    /// The cells within the first rampart, and that.
    pub fn town(&self) -> Area {
        self.town
    }

    /// The middle of the town.
    pub fn middle(&self) -> Cell {
        map::middle(self.town)
    }

    /// How many of the horde live.
    pub fn horde_left(&self) -> u32 {
        self.horde.saturating_sub(self.slain)
    }

    /// How many there were.
    pub fn horde(&self) -> u32 {
        self.horde
    }

    /// What the player can spend. Each of the horde that falls gives one.
    pub fn gold(&self) -> u32 {
        self.gold
    }

    /// Whether the town plays itself.
    pub fn has_steward(&self) -> bool {
        self.has_steward
    }

    /// The cells of the rampart that are broken.
    pub fn breaches(&self) -> impl ExactSizeIterator<Item = Cell> {
        self.breaches.iter().copied()
    }

    /// `None` until the game is decided.
    pub fn end(&self) -> Option<SiegeEnd> {
        self.end
    }
}

pub(crate) fn build(app: &mut App) {
    let runs = resource_exists::<Siege>;
    app.save_resource::<Siege>()
        .add_turn(
            ThrongSystems::Sense,
            TURN,
            (horde::rouse, steward::rule).run_if(runs),
        )
        .add_turn(ThrongSystems::FirstStep, TURN, take_stock.run_if(runs));
}

pub(crate) fn start(
    world: &mut World,
    config: &SceneConfig,
    map: Option<Grid>,
    rng: &mut ThrongRng,
) {
    let horde = config.agents as u32;
    let site = map::Site::new(map, horde, rng);
    let walls = Breakable::new([Wall::new(site.rampart, RAMPART_STRENGTH).leaving(site.rubble)]);
    let zone = world
        .spawn((
            Zone::new(site.grid.clone()),
            walls,
            FogOfWar::only([Faction::PLAYERS]),
        ))
        .id();
    let keep = troops::man_the_town(world, zone, &site, horde);
    horde::scatter(world, (zone, &site), config, rng);
    world.insert_resource(Siege {
        zone,
        keep,
        town: site.town,
        rampart: site.rampart,
        ticks: 0,
        tick_rate: world.resource::<TickClock>().rate(),
        horde,
        first_sleeper: None,
        called: 0,
        slain: 0,
        gold: FIRST_GOLD,
        has_steward: true,
        breaches: VecDeque::new(),
        unanswered: 0,
        corpses: VecDeque::new(),
        end: None,
        rng: ThrongRng::new(rng.below(u32::MAX).into(), 0),
    });
}

/// Counts the fallen and the breaches, clears the corpses away, and says who has won.
fn take_stock(
    mut siege: ResMut<Siege>,
    (mut deaths, mut breaches): (MessageReader<Died>, MessageReader<Breached>),
    (roles, living): (Query<&Role>, Query<(), (With<Agent>, Without<Dead>)>),
    mut commands: Commands,
) {
    siege.ticks = siege.ticks.saturating_add(1);
    let (now, zone) = (siege.ticks, siege.zone);
    for death in deaths.read().filter(|death| death.position.zone() == zone) {
        let is_foe = u32::from(matches!(
            roles.get(death.agent),
            Ok(Role::Ghoul | Role::Brute)
        ));
        (siege.slain, siege.gold) = (
            siege.slain.saturating_add(is_foe),
            siege.gold.saturating_add(is_foe),
        );
        let vanishes = now.saturating_add(CORPSE_SECONDS * siege.tick_rate);
        siege.corpses.push_back((vanishes, death.agent));
    }
    while let Some((_, corpse)) = siege.corpses.pop_front_if(|own| own.0 <= now) {
        commands.entity(corpse).try_despawn();
    }
    for breach in breaches.read().filter(|breach| breach.zone == zone) {
        siege.breaches.push_back(breach.cell);
        siege.unanswered = siege.unanswered.saturating_add(1);
    }
    let has_held = siege.called == siege.horde && siege.horde_left() <= siege.horde / STRAGGLERS;
    let end = if living.contains(siege.keep) {
        has_held.then_some(SiegeEnd::Held)
    } else {
        Some(SiegeEnd::Fallen)
    };
    siege.end = siege.end.or(end);
}
