//! Gates, which let their own side through.

use crate::{
    geometry::{around, body_of},
    kept::kept_as_it_is,
};
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_throng_core::{
    Position, TickClock,
    movement::{Crowd, Motion, Solid},
    nav::Spot,
    spatial::{Dead, Enmity, Faction, Nearby},
};
use serde::{Deserialize, Serialize};

/// How near an enemy comes before a gate shuts.
const WARY_RANGE: u16 = 4;
/// A gate that opened as soon as an enemy had left would send that one to and fro between two gates for ever.
/// So it stays shut until a friend walks within this range.
const TRAFFIC_RANGE: u16 = 32;

/// Makes an agent a gate of its `Faction`. Spawn it in a gap of a wall. The map stays open there, so it needs
/// no movement class, and any number of factions can have gates.
///
/// While an enemy is near, it is shut: it is then [`Solid`] and holds its ground, so solid enemies go round,
/// fail with `Blocked`, or break it down. It opens for a friend who steps up to it, unless an enemy is right
/// beside it, and it cannot shut on anybody. Afterwards it stays shut until a friend walks within 32 cells.
#[derive(
    Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize,
)]
#[reflect(Component)]
#[require(Faction::PLAYERS)]
pub struct Gate;

kept_as_it_is!(Gate, "gates");

pub(super) fn open_and_shut(
    gates: Query<(Entity, &Position, &Motion, &Faction, Has<Solid>), (With<Gate>, Without<Dead>)>,
    walkers: Query<&Motion>,
    (nearby, crowd, enmity, clock): (Nearby, Crowd, Res<Enmity>, Res<TickClock>),
    mut commands: Commands,
) {
    for (gate, position, motion, &faction, is_shut) in &gates {
        let (map, body) = (position.spot().map, body_of(position, motion));
        let is_enemy = |other| enmity.are_enemies(faction, other);
        let has_enemy_within = |range| {
            nearby
                .members(map, around(body, range), is_enemy)
                .next()
                .is_some()
        };
        let has_caller = || {
            nearby
                .members(map, around(body, 2), |other| !is_enemy(other))
                .any(|friend| {
                    walkers.get(friend.entity).is_ok_and(|own| {
                        let mut ahead = own
                            .route()
                            .spots(Spot {
                                map,
                                cell: friend.cell,
                            })
                            .take(2);
                        ahead.any(|spot| {
                            own.class()
                                .footprint(spot.cell)
                                .intersection(body)
                                .is_some()
                        })
                    })
                })
        };
        let has_traffic = || {
            let mut friends =
                nearby.members(map, around(body, TRAFFIC_RANGE), |other| other == faction);
            let is_its_turn = clock
                .tick()
                .wrapping_add(u32::from(body.min.x) + u32::from(body.min.y))
                .is_multiple_of(clock.rate());
            is_its_turn
                && friends.any(|friend| {
                    walkers
                        .get(friend.entity)
                        .is_ok_and(|own| !own.route().is_empty())
                })
        };
        let should_be_shut = match has_enemy_within(WARY_RANGE) {
            true => !has_caller() || has_enemy_within(1),
            false => is_shut && !has_caller() && !has_traffic(),
        };
        if is_shut && !should_be_shut {
            commands.entity(gate).try_remove::<Solid>();
        } else if should_be_shut
            && !is_shut
            && !body.cells().any(|cell| crowd.is_taken(Spot { map, cell }))
        {
            commands.entity(gate).try_insert(Solid::holding_ground());
        }
    }
}
