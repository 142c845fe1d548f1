//! Who defends the town, and with what.

use super::map::{Site, middle};
use crate::Role;
use bevy_ecs::{bundle::NoBundleEffect, prelude::*};
use bevy_platform::collections::HashSet;
use bevy_throng::{
    combat::{Blow, Building, Gate, Health, Missile, Weapon},
    prelude::*,
    sense::Sight,
    spatial::Faction,
    unit::Unit,
};
use std::time::Duration;

/// There is one defender for so many of the horde.
const ODDS: u32 = 25;
const FEWEST_DEFENDERS: u32 = 24;
pub(super) const TOWER_SIDE: u8 = 2;
const TOWER_SPACING: usize = 20;
const KEEP_SIDE: u8 = 4;

pub(super) fn defenders(horde: u32) -> u32 {
    (horde / ODDS).max(FEWEST_DEFENDERS)
}

fn archer(zone: Entity, cell: Cell) -> impl Bundle<Effect: NoBundleEffect> {
    let bow = Weapon::new(Blow::new(10), Duration::from_millis(1_500))
        .reaching(12)
        .shooting(Missile::new(22).accuracy(75))
        .loud(24);
    (
        Agent::at(cell).in_zone(zone),
        Role::Archer,
        Unit::default(),
        Sight::new(12),
        bow,
        Health::new(40),
    )
}

fn swordsman(zone: Entity, cell: Cell) -> impl Bundle<Effect: NoBundleEffect> {
    let sword = Weapon::new(Blow::new(15).knocking_back(1), Duration::from_millis(900));
    (
        Agent::at(cell).in_zone(zone),
        Role::Swordsman,
        Unit::default(),
        Sight::new(9),
        sword,
        Health::new(160),
    )
}

pub(super) fn tower(zone: Entity, cell: Cell) -> impl Bundle<Effect: NoBundleEffect> {
    let stone = Blow::new(16).area(2).knocking_back(1);
    let catapult = Weapon::new(stone, Duration::from_secs(3))
        .reaching(17)
        .shooting(Missile::new(12).lobbed().accuracy(60))
        .loud(34);
    (
        Agent::at(cell).in_zone(zone).side(TOWER_SIDE),
        Role::Tower,
        Building,
        Unit::default(),
        Sight::new(22),
        catapult,
        Health::new(500),
    )
}

pub(super) fn gate(zone: Entity, cell: Cell) -> impl Bundle<Effect: NoBundleEffect> {
    (
        Agent::at(cell).in_zone(zone),
        Role::Gate,
        Gate,
        Health::new(300),
    )
}

/// Returns the keep.
pub(super) fn man_the_town(world: &mut World, zone: Entity, site: &Site, horde: u32) -> Entity {
    let corner = Area::around(middle(site.town), 1).min;
    let keep = (
        Agent::at(corner).in_zone(zone).side(KEEP_SIDE),
        Role::Keep,
        Building,
        Faction::PLAYERS,
        Sight::new(Sight::MAX_RANGE),
    );
    let keep = world.spawn((keep, Health::new(3_000))).id();
    world.spawn_batch(site.gates.iter().map(|&cell| gate(zone, cell)));

    let body = |cell, side| MoveClass::WALKER.with_side(side).footprint(cell).cells();
    let mut taken = HashSet::<Cell>::from_iter(body(corner, KEEP_SIDE));
    let mut take = |cell, side| {
        let is_free = body(cell, side)
            .all(|cell| site.grid.terrain(cell) == Some(Terrain::GROUND) && !taken.contains(&cell));
        taken.extend(body(cell, side).filter(|_| is_free));
        is_free
    };
    let all = defenders(horde) as usize;
    let towers = Vec::from_iter(
        site.ring(2)
            .step_by(TOWER_SPACING)
            .take(all / 2)
            .filter(|&cell| take(cell, TOWER_SIDE)),
    );
    // Ring by ring from the rampart inwards, the last one spread evenly.
    let mut inset = 1;
    let mut line_up = |count: usize, one_in: usize| {
        let mut posts = Vec::new();
        while posts.len() < count
            && let ring = Vec::from_iter(site.ring(inset))
            && !ring.is_empty()
        {
            let wanted = (count - posts.len()).min(ring.len().div_ceil(one_in));
            posts.extend(
                (0..wanted)
                    .map(|number| ring[number * ring.len() / wanted])
                    .filter(|&cell| take(cell, 1)),
            );
            inset += 1;
        }
        posts
    };
    let archers = line_up((all - towers.len()) * 3 / 4, 1);
    let swordsmen = line_up(all - towers.len() - archers.len(), 2);
    world.spawn_batch(towers.into_iter().map(|cell| tower(zone, cell)));
    world.spawn_batch(archers.into_iter().map(|cell| archer(zone, cell)));
    world.spawn_batch(swordsmen.into_iter().map(|cell| swordsman(zone, cell)));
    keep
}
