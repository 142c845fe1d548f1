//! The horde: where it sleeps, and what rouses it.

use super::{
    Siege,
    map::{CLEARING, Site, middle},
    troops::defenders,
};
use crate::{Role, SceneConfig};
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    combat::{Blow, Health, Weapon},
    life::Dead,
    nav::Direction,
    prelude::*,
    sense::{Hearing, Notice, Noticed, Sight},
    spatial::Faction,
    unit::{Unit, UnitOrder},
};
use std::time::Duration;

const SECONDS_BETWEEN_WAVES: u32 = 30;
/// A wave rises over some ticks, so many in each.
const RISING_PER_TICK: u32 = 1_000;
const ONE_BRUTE_IN: u32 = 150;

/// How many of a horde the first so many waves call. Each is larger than the last by as many as the first has.
fn called_by(waves: u32, horde: u32) -> u32 {
    let share = |waves: u32| u64::from(waves * (waves + 1));
    (u64::from(horde) * share(waves) / share(Siege::WAVES)) as u32
}

impl Siege {
    /// The number of the wave that has come last, from 1.
    pub fn wave(&self) -> u32 {
        (self.ticks / self.ticks_between_waves() + 1).min(Self::WAVES)
    }

    /// The seconds until the next wave, if one is to come.
    pub fn seconds_to_wave(&self) -> Option<u32> {
        let left = self.ticks_between_waves() - self.ticks % self.ticks_between_waves();
        (self.wave() < Self::WAVES).then(|| left.div_ceil(self.tick_rate.max(1)))
    }

    fn ticks_between_waves(&self) -> u32 {
        SECONDS_BETWEEN_WAVES.saturating_mul(self.tick_rate.max(1))
    }
}

/// Spawns the horde, in the order in which the waves call it.
pub(super) fn scatter(
    world: &mut World,
    (zone, site): (Entity, &Site),
    config: &SceneConfig,
    rng: &mut ThrongRng,
) {
    let (count, centre) = (config.agents as u32, middle(site.town));
    let mut lairs = lairs(site, count, rng);
    // Each quarter of the compass has a head start of its own, so the first waves come from one side.
    let depth = u32::from(site.town.min.x) / 2;
    let first = rng.below(4);
    let quarter = |cell: Cell| {
        let (x, y) = (
            i32::from(cell.x) - i32::from(centre.x),
            i32::from(cell.y) - i32::from(centre.y),
        );
        Direction::from_signs(
            x * i32::from(x.abs() > y.abs()),
            y * i32::from(x.abs() <= y.abs()),
        ) as u32
            / 2
    };
    lairs.sort_by_cached_key(|&cell| {
        u32::from(cell.distance(centre)) + (quarter(cell) + first) % 4 * depth / 3
    });
    for wave in 0..Siege::WAVES {
        let members = called_by(wave, count) as usize..called_by(wave + 1, count) as usize;
        lairs[members].sort_unstable_by_key(|cell| (cell.y / 16, cell.x, cell.y));
    }
    // Where the defenders stand deeper, the horde is hardier.
    let depth = defenders(count) * 10 / (site.ring(0).count() as u32).max(1);
    let hit_points = 10 + depth * 5 / 6;
    let members = lairs.into_iter().map(|cell| {
        let (role, blow, hit_points) = match rng.below(ONE_BRUTE_IN) {
            0 => (
                Role::Brute,
                Blow::new(30).area(1).knocking_back(2),
                12 * hit_points,
            ),
            _ => (Role::Ghoul, Blow::new(6), hit_points),
        };
        let speed = Speed::new(rng.between(180, 260) as f32 / 100.0).unwrap_or_default();
        let arms = (
            Weapon::new(blow, Duration::from_secs(1)),
            Health::new(hit_points),
        );
        (
            Agent::at(cell).in_zone(zone).speed(speed),
            role,
            Faction::MOBS,
            Unit::default(),
            Sight::new(6),
            Hearing::default(),
            arms,
        )
    });
    match config.solid {
        true => _ = world.spawn_batch(members.map(|member| (member, Solid::default()))),
        false => _ = world.spawn_batch(members),
    }
}

/// So many cells of the wilds, spread evenly, from which the rampart can be reached.
fn lairs(site: &Site, count: u32, rng: &mut ThrongRng) -> Vec<Cell> {
    let (centre, view) = (middle(site.town), site.grid.view(MoveClass::WALKER));
    let reachable = || {
        site.grid
            .size()
            .area(0)
            .cells()
            .filter(|&cell| view.is_some_and(|view| view.connected(centre, cell)))
    };
    let reach = centre.x - site.town.min.x;
    // A small map has no room for a clearing.
    let beyond =
        |distance| Vec::from_iter(reachable().filter(|cell| cell.distance(centre) > distance));
    let mut cells = Some(beyond(reach + CLEARING))
        .filter(|cells| cells.len() >= count as usize)
        .unwrap_or_else(|| beyond(reach));
    let (mut wanted, mut left) = (count, cells.len() as u32 + 1);
    cells.retain(|_| {
        left -= 1;
        let is_drawn = rng.below(left) < wanted;
        wanted -= u32::from(is_drawn);
        is_drawn
    });
    cells.extend(cells.is_empty().then_some(Cell::default()));
    cells.into_iter().cycle().take(count as usize).collect()
}

/// Sends those whom a wave calls, and those who have heard the defenders, against the keep.
pub(super) fn rouse(
    mut siege: ResMut<Siege>,
    mut notices: MessageReader<Noticed>,
    (agents, mut horde): (
        Agents,
        Query<(&Agent, &mut Hearing), (With<Role>, Without<Dead>)>,
    ),
    mut orders: Orders,
) {
    if siege.ticks == 0 {
        siege.first_sleeper = horde.iter().filter_map(|(agent, _)| agent.id()).min();
    }
    let due =
        called_by(siege.wave(), siege.horde).min(siege.called.saturating_add(RISING_PER_TICK));
    let first = siege.first_sleeper.unwrap_or(AgentId::NOBODY).0;
    let called = (std::mem::replace(&mut siege.called, due)..due)
        .filter_map(|number| agents.by_id(AgentId(first.checked_add(number.into())?)));
    let hearers = notices
        .read()
        .filter(|noticed| matches!(noticed.notice, Notice::Noise(_)));
    let roused = called
        .map(|agent| agent.entity)
        .chain(hearers.map(|noticed| noticed.agent));
    // One who is awake has no more use for its ears.
    let wakes = |&agent: &Entity| {
        horde
            .get_mut(agent)
            .is_ok_and(|(_, mut hearing)| !std::mem::replace(&mut hearing.is_off, true))
    };
    let roused = Vec::from_iter(roused.filter(wakes));
    if !roused.is_empty() {
        orders.command(roused, UnitOrder::Storm(siege.middle()));
    }
}
