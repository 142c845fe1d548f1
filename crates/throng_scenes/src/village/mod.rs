//! Villagers who work, trade, eat, talk and sleep, and run home when the bell rings.

mod actions;
mod map;

pub(crate) use map::Layout;

use crate::{Role, SceneConfig, maps::OpenCells};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::{ThrongRng, prelude::*};
use serde::{Deserialize, Serialize};
use std::num::NonZeroU16;

const SECONDS_PER_HOUR: u32 = 30;
const ALARM_SECONDS: u32 = 25;
/// The bell rings by itself once a day.
const ALARM_HOUR: u32 = 16;

const NEEDS: [Fact<i32>; 3] = [
    Fact::new("hunger"),
    Fact::new("bladder"),
    Fact::new("company"),
];
const SLEEP: Fact<i32> = Fact::new("sleep");
const HOME: Fact<Option<Target>> = Fact::new("home");
const SQUARE: Fact<Option<Target>> = Fact::new("square");
const ALARM: Fact<bool> = Fact::new("alarm");
const NIGHT: Fact<bool> = Fact::new("night");
const EVENING: Fact<bool> = Fact::new("evening");

/// The village's clock and bell. It exists while that scene runs.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Village {
    /// Since the midnight before the start.
    ticks: u32,
    ticks_per_hour: NonZeroU16,
    alarm_ticks_left: u32,
}

impl Saved for Village {
    const NAME: &'static str = "village";
}

impl Village {
    /// The time of day, from 0 to 24. An hour takes 30 seconds.
    pub fn hour(&self) -> f32 {
        (self.ticks % self.ticks_in(24)) as f32 / self.ticks_in(1) as f32
    }

    /// Whether the bell is ringing.
    pub fn is_alarmed(&self) -> bool {
        self.alarm_ticks_left > 0
    }

    pub(crate) fn ring(&mut self, rings: bool) {
        self.alarm_ticks_left = u32::from(rings) * self.ticks_in(ALARM_SECONDS) / SECONDS_PER_HOUR;
    }

    fn ticks_in(&self, hours: u32) -> u32 {
        hours * u32::from(self.ticks_per_hour.get())
    }
}

/// The kinds of [`Place`] in the village.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Furniture {
    /// To sleep in.
    Bed,
    /// To sit on.
    Seat,
    /// To trade at.
    Stall,
    /// To work at.
    Workbench,
    /// To relieve oneself in.
    Privy,
}

impl Furniture {
    pub(crate) fn place(self, zone: Entity, cell: Cell) -> Place {
        let (kind, capacity) = match self {
            Self::Bed => ("bed", 3),
            Self::Seat => ("seat", 2),
            Self::Stall => ("stall", 5),
            Self::Workbench => ("workbench", 3),
            Self::Privy => ("privy", 2),
        };
        Place::new(kind, zone, cell, capacity)
    }
}

pub(crate) fn build(app: &mut App) {
    actions::build(app);
    let domain = Domain::from_ron(
        "villager.domain.ron",
        include_bytes!("../../data/villager.domain.ron"),
    );
    domain
        .and_then(|domain| app.add_domain(domain))
        .expect("the built-in domain is valid");
    let pass_time = pass_time.run_if(resource_exists::<Village>);
    app.save_resource::<Village>().add_systems(
        ThrongTick,
        pass_time
            .in_set(ThrongSystems::Commands)
            .after(crate::command::carry_out),
    );
}

pub(crate) fn start(
    world: &mut World,
    config: &SceneConfig,
    map: Option<Grid>,
    rng: &mut ThrongRng,
) {
    let layout = match map {
        Some(grid) => map::furnish(grid, config.agents, rng),
        None => map::hamlets(config.agents, rng),
    };
    settle(world, config, layout, rng);
}

/// Spawns a village's zone, furniture and people.
pub(crate) fn settle(world: &mut World, config: &SceneConfig, layout: Layout, rng: &mut ThrongRng) {
    let open = OpenCells::new(&layout.grid);
    let homes = layout.homes.iter().cycle().take(config.agents as usize);
    let villagers = homes.map(|&(home, square)| {
        let cell = match layout
            .grid
            .heights()
            .and(layout.grid.view(MoveClass::WALKER))
        {
            // Such a map has floors that nobody can get to, inside walls and on roofs.
            Some(view) => {
                let cell =
                    rng.cell_where(Area::around(home, 12), |cell| view.connected(home, cell));
                Some(cell.unwrap_or(square))
            }
            None => (0..8)
                .map(|_| rng.cell_in(Area::around(square, 14)))
                .find(|&cell| layout.grid.is_open(MoveClass::WALKER, cell)),
        };
        let cell = cell.or_else(|| open.draw(rng)).unwrap_or(square);
        let mind = Mind::new("villager")
            .with(HOME, Some(home.into()))
            .with(SQUARE, Some(square.into()));
        let mind = NEEDS
            .iter()
            .fold(mind, |mind, &need| mind.with(need, rng.below(90) as i32));
        let speed = Speed::new(rng.between(180, 260) as f32 / 100.0).unwrap_or_default();
        (cell, speed, mind.with(SLEEP, rng.below(25) as i32))
    });
    let villagers: Vec<_> = villagers.collect();
    let zone = world.spawn(Zone::new(layout.grid)).id();
    world.spawn_batch(
        layout
            .furniture
            .into_iter()
            .map(|(kind, cell)| kind.place(zone, cell)),
    );
    world.spawn_batch(villagers.into_iter().map(|(cell, speed, mind)| {
        (
            Agent::at(cell).in_zone(zone).speed(speed),
            mind,
            Ties::default(),
            Role::Villager,
        )
    }));
    let ticks_per_hour = world.resource::<TickClock>().rate() * SECONDS_PER_HOUR;
    world.insert_resource(Village {
        ticks: u32::from(config.hour) * ticks_per_hour,
        ticks_per_hour: NonZeroU16::new(ticks_per_hour as u16).unwrap_or(NonZeroU16::MIN),
        alarm_ticks_left: 0,
    });
}

pub(crate) fn pass_time(
    mut village: ResMut<Village>,
    zones: Query<Entity, With<Zone>>,
    minds: Minds,
    mut orders: Orders,
) {
    village.ticks = village.ticks.wrapping_add(1) % village.ticks_in(24);
    village.alarm_ticks_left = village.alarm_ticks_left.saturating_sub(1);
    if village.ticks == village.ticks_in(ALARM_HOUR) {
        village.ring(true);
    }
    let hour = village.ticks / village.ticks_in(1);
    let facts = [
        (NIGHT, !(6..22).contains(&hour)),
        (EVENING, (18..22).contains(&hour)),
        (ALARM, village.is_alarmed()),
    ];
    for zone in &zones {
        for (fact, value) in facts {
            if minds.of_zone(zone, fact) != Some(value) {
                orders.set_zone_fact(zone, fact, value);
            }
        }
    }
}

/// Whoever wakes is rested, however the sleep ended.
pub(crate) fn wake_rested(mut woken: MessageReader<Stopped<actions::Sleep>>, mut orders: Orders) {
    for sleep in woken.read().filter(|sleep| sleep.had_started) {
        orders.set_fact(sleep.agent, SLEEP, 0);
    }
}
