//! Settlements whose colonists chop, mine, haul, build, farm, cook, and fight off wolves.

mod advice;
mod commands;
mod health;
mod labour;
mod map;
mod marks;
mod news;
mod overseer;
mod raids;
mod refusal;
mod snag;
mod survey;
mod verdict;

pub use advice::Advice;
pub use commands::ColonyCommand;
pub(crate) use commands::obey;
pub use marks::{GOODS, Labour, Mark, Marks, TRADES};
pub use news::{ColonyNews, News, colonist_name, counted};
pub use refusal::{Estimate, Refusal};
pub use snag::Snag;
pub use survey::{Holdup, Survey, Surveyor};
pub use verdict::{Fate, Standing};

use crate::{Role, SceneConfig};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    job::{ItemKind, Items, JobOrders, Stow, Worker},
    mob::AlwaysAwake,
    prelude::*,
    spatial::{Faction, Provokes},
};
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, ops::Range};

/// In each settlement, and the default for the scene.
pub(crate) const COLONISTS: u64 = 12;
const SECONDS_PER_HOUR: u32 = 20;
const FIRST_HOUR: u32 = 7;
/// Each settlement is looked after once in so many ticks.
const TICKS_PER_ROUND: u32 = 50;

/// How hungry a colonist is, from 0 to 100.
pub const HUNGER: Fact<i32> = Fact::new("hunger");
const COMPANY: Fact<i32> = Fact::new("company");
const CAMP: Fact<Option<Target>> = Fact::new("camp");
const EVENING: Fact<bool> = Fact::new("evening");
const NIGHT: Fact<bool> = Fact::new("night");

/// The settlements and their clock. It exists while that scene runs.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Colony {
    zone: Entity,
    /// Since the start.
    ticks: u32,
    tick_rate: u32,
    /// The player's is the first.
    settlements: Vec<Settlement>,
    /// Sown fields, with the ticks in which they ripen.
    crops: VecDeque<(u32, Entity)>,
    /// Felled trees, with the ticks in which they stand again and their settlements.
    saplings: VecDeque<(u32, Cell, u32)>,
    /// The settlements that have wolves.
    raided: Vec<u32>,
    standing: Standing,
    rng: ThrongRng,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Settlement {
    camp: Cell,
    area: Area,
    colonists: Vec<Entity>,
    has_overseer: bool,
    /// Those that the overseer has yet to mark, the next first.
    trees: VecDeque<Cell>,
    rocks: VecDeque<Cell>,
    houses_planned: u8,
    wolves: Vec<Entity>,
    /// When the next raid comes, or while there are wolves when they give up.
    raid_at: u32,
    raids: u8,
}

impl Saved for Colony {
    const NAME: &'static str = "colony";
}

impl Colony {
    /// The time of day, from 0 to 24. An hour takes 20 seconds.
    pub fn hour(&self) -> f32 {
        let ticks_per_hour = self.ticks_in(SECONDS_PER_HOUR).max(1);
        (f64::from(self.ticks) / f64::from(ticks_per_hour) + f64::from(FIRST_HOUR)).rem_euclid(24.0)
            as f32
    }

    /// Its one zone.
    pub fn zone(&self) -> Entity {
        self.zone
    }

    /// The fire of the player's settlement.
    pub fn camp(&self) -> Option<Cell> {
        Some(self.settlements.first()?.camp)
    }

    /// The player's colonists.
    pub fn colonists(&self) -> &[Entity] {
        self.settlements.first().map_or(&[], |home| &home.colonists)
    }

    /// How many of these goods the player's settlement has.
    pub fn stock(&self, good: &str, items: &Items, marks: &Marks) -> u64 {
        let [home, _, ..] = &self.settlements[..] else {
            return items.total(good);
        };
        let on_land = home.area.cells().flat_map(|cell| {
            let site = marks.at(cell).map(|mark| Stow::In(mark.0));
            [Stow::Cell(self.zone, cell)].into_iter().chain(site)
        });
        let (stows, kind) = (
            on_land.chain(home.colonists.iter().copied().map(Stow::Carried)),
            ItemKind::from(good),
        );
        stows.map(|stow| u64::from(items.amount(stow, kind))).sum()
    }

    /// Whether the player's settlement plays itself.
    pub fn has_overseer(&self) -> bool {
        self.settlements
            .first()
            .is_some_and(|home| home.has_overseer)
    }

    /// The seconds until wolves come for the player, or `None` while they are there.
    pub fn seconds_to_raid(&self) -> Option<u32> {
        let home = self
            .settlements
            .first()
            .filter(|home| home.wolves.is_empty())?;
        Some(home.raid_at.saturating_sub(self.ticks) / self.tick_rate.max(1))
    }

    /// How the player is doing.
    pub fn standing(&self) -> Standing {
        self.standing
    }

    fn ticks_in(&self, seconds: u32) -> u32 {
        seconds.saturating_mul(self.tick_rate)
    }

    fn after(&self, seconds: u32) -> u32 {
        self.ticks.saturating_add(self.ticks_in(seconds))
    }

    /// The settlements that are looked after in this tick.
    fn due(&self) -> impl Iterator<Item = usize> + use<> {
        ((self.ticks % TICKS_PER_ROUND) as usize..self.settlements.len())
            .step_by(TICKS_PER_ROUND as usize)
    }
}

pub(crate) fn build(app: &mut App) {
    let domain = Domain::from_ron(
        "colonist.domain.ron",
        include_bytes!("../../data/colonist.domain.ron"),
    );
    domain
        .and_then(|domain| app.add_domain(domain))
        .expect("the built-in domain is valid");
    app.add_species(SpeciesList::new([raids::wolf()]))
        .expect("the built-in species is valid");
    marks::build(app);
    let runs = resource_exists::<Colony>;
    let sense = (
        labour::finish,
        labour::grow,
        raids::muster,
        raids::fight,
        health::tend,
        verdict::judge,
    );
    app.init_resource::<ColonyNews>().add_observer(news::forget);
    app.save_resource::<Colony>().add_systems(
        ThrongTick,
        (
            pass_time
                .in_set(ThrongSystems::Commands)
                .after(crate::village::pass_time),
            sense.chain().in_set(ThrongSystems::Sense),
            raids::deal_damage
                .in_set(ThrongSystems::FirstStep)
                .after(crate::dungeon::clear_loot),
        )
            .distributive_run_if(runs),
    );
}

pub(crate) fn start(
    world: &mut World,
    config: &SceneConfig,
    map: Option<Grid>,
    rng: &mut ThrongRng,
) {
    let count = config.agents.div_ceil(COLONISTS).max(1) as usize;
    let (grid, mut settlements) = match map {
        Some(grid) => map::settle(grid, count, rng),
        None => map::wilderness(count, rng),
    };
    let tick_rate = world.resource::<TickClock>().rate();
    let zone = world.spawn((Zone::new(grid.clone()), AlwaysAwake)).id();
    for (number, own) in (0..).zip(&mut settlements) {
        own.raid_at = tick_rate
            * if number == 0 {
                200
            } else {
                rng.between(60, 300)
            };
        let worker = if count > 1 {
            Worker::default().within(own.area)
        } else {
            Worker::default()
        };
        let colonists =
            (number * COLONISTS..config.agents.min((number + 1) * COLONISTS)).map(|_| {
                let near = rng.cell_where(Area::around(own.camp, 4), |cell| {
                    grid.is_open(MoveClass::WALKER, cell)
                });
                let speed = Speed::new(rng.between(200, 260) as f32 / 100.0).unwrap_or_default();
                let mind = Mind::new("colonist").with(CAMP, Some(own.camp.into()));
                let mind = mind
                    .with(HUNGER, rng.below(55) as i32)
                    .with(COMPANY, rng.below(70) as i32);
                let agent = Agent::at(near.unwrap_or(own.camp))
                    .in_zone(zone)
                    .speed(speed);
                (
                    agent,
                    mind,
                    worker.clone(),
                    Ties::default(),
                    Faction::PLAYERS,
                    Provokes,
                    Role::Colonist.with_health(),
                )
            });
        own.colonists = world.spawn_batch(colonists).collect();
    }
    let (rng, standing) = (
        ThrongRng::new(rng.below(u32::MAX).into(), 0),
        Standing::default(),
    );
    let (crops, saplings, raided) = Default::default();
    world.insert_resource(Colony {
        zone,
        ticks: 0,
        tick_rate,
        settlements,
        crops,
        saplings,
        raided,
        standing,
        rng,
    });
    // A few at a time, since Bevy's queues of commands keep the size that they have grown to.
    for first in (0..count).step_by(64) {
        let _ = world.run_system_cached_with(found, (&grid, first..count.min(first + 64)));
    }
}

/// Lights each fire, and gives each settlement its provisions and its first orders.
fn found(
    (InRef(grid), In(numbers)): (InRef<Grid>, In<Range<usize>>),
    mut office: marks::Office,
    mut orders: Orders,
) {
    for number in numbers {
        let (zone, camp) = (office.colony.zone, office.colony.settlements[number].camp);
        for (item, amount, right) in [("meal", 20, -1), ("grain", 12, 0), ("stone", 16, 1)] {
            let cell = camp
                .offset(right, 2)
                .filter(|&cell| grid.is_open(MoveClass::WALKER, cell));
            orders.add_items(Stow::Cell(zone, cell.unwrap_or(camp)), item, amount);
        }
        office.post(Labour::Cook, camp, number);
        office.oversee(grid, number);
    }
}

fn pass_time(mut colony: ResMut<Colony>, minds: Minds, mut orders: Orders) {
    colony.ticks = colony.ticks.saturating_add(1);
    let hour = colony.hour();
    for (fact, value) in [
        (EVENING, (21.0..23.0).contains(&hour)),
        (NIGHT, !(4.0..23.0).contains(&hour)),
    ] {
        if minds.of_zone(colony.zone, fact) != Some(value) {
            orders.set_zone_fact(colony.zone, fact, value);
        }
    }
}
