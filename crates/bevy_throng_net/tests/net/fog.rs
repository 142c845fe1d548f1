//! What a client is told in a zone that has fog.

use crate::lab::*;
use bevy_ecs::prelude::*;
use bevy_throng::{
    prelude::*,
    sense::{Fog, Seen},
    spatial::Faction,
};
use bevy_throng_net::Audience;
use std::collections::BTreeMap;
use throng_scenes::{Rules, Siege, spawn_guest};

#[test]
fn a_client_knows_its_own_side_and_whom_that_sees_and_nobody_else() {
    let mut lab = Lab::scene(Rules::Siege, 600, true);
    let zone = lab.world().resource::<Siege>().zone();
    let avatar = spawn_guest(lab.world(), zone, false);
    lab.draws = false;
    let (client, mut counts) = (lab.seat("ada", avatar, 200), [0; 2]);
    for _ in 0..60 {
        lab.ticks(2);
        let known = BTreeMap::from_iter(
            lab.clients[client]
                .replica()
                .agents()
                .map(|seen| (seen.id(), seen.cell())),
        );
        let (world, mut expected) = (lab.world(), BTreeMap::new());
        for (agent, at, &faction) in world.query::<(&Agent, &Position, &Faction)>().iter(world) {
            let is_seen = world
                .resource::<Fog>()
                .seen(zone, Faction::PLAYERS, at.cell())
                == Seen::Now;
            counts[usize::from(is_seen)] += u32::from(faction == Faction::MOBS);
            expected.extend(
                agent
                    .id()
                    .filter(|_| is_seen || faction == Faction::PLAYERS)
                    .map(|id| (id, at.cell())),
            );
        }
        assert_eq!(known, expected);
    }
    assert!(counts[0] > 1_000 && counts[1] > 50, "{counts:?}");
}

#[test]
fn no_route_is_sent_under_fog() {
    let bytes_of_order = |has_fog: bool, goal: Cell| {
        let mut lab = Lab::field(bevy_throng_net::Admission::Anyone, 64);
        let zone = lab
            .world()
            .query_filtered::<Entity, With<Zone>>()
            .single(lab.server.world())
            .unwrap();
        if has_fog {
            lab.world()
                .entity_mut(zone)
                .insert(bevy_throng::sense::FogOfWar::default());
        }
        let avatar = lab
            .world()
            .spawn((
                Agent::at(Cell::new(5, 5)),
                Faction::PLAYERS,
                bevy_throng::sense::Sight::new(9),
            ))
            .id();
        let foe = lab
            .world()
            .spawn((Agent::at(Cell::new(7, 7)), Faction::MOBS))
            .id();
        let client = lab.seat("ada", avatar, 30);
        let before = lab.clients[client].bytes;
        lab.order(|orders| _ = orders.go_to(foe, goal));
        lab.ticks(2);
        assert_eq!(lab.clients[client].replica().agents().count(), 2);
        lab.clients[client].bytes - before
    };
    // Both begin with the same step.
    let [near, far] = [Cell::new(9, 9), Cell::new(60, 45)];
    assert!(bytes_of_order(false, near) < bytes_of_order(false, far));
    assert_eq!(bytes_of_order(true, near), bytes_of_order(true, far));
}

#[test]
fn things_out_of_sight_are_not_sent_and_stay_as_they_were_last_seen() {
    use bevy_throng::{
        mob::Loot,
        sense::{FogOfWar, Sight},
    };
    let mut lab = Lab::new(bevy_throng_net::Admission::Anyone);
    let zone = lab
        .world()
        .spawn(Zone::new(Grid::open(64, 64).unwrap()))
        .id();
    let [near, far] = [Cell::new(6, 5), Cell::new(14, 5)];
    let loot = [near, far].map(|cell| lab.world().spawn(Loot::new(zone, cell)).id());
    let avatar = lab
        .world()
        .spawn((Agent::at(near), Faction::PLAYERS, Sight::new(4)))
        .id();
    let client = lab.seat("ada", avatar, 30);
    let known = |lab: &mut Lab| {
        lab.ticks(3);
        let mut cells = Vec::from_iter(
            lab.clients[client]
                .replica()
                .things()
                .map(|thing| thing.cell),
        );
        cells.sort();
        cells
    };
    assert_eq!(known(&mut lab), [near, far]);
    lab.world().entity_mut(zone).insert(FogOfWar::default());
    assert_eq!(known(&mut lab), [near]);
    lab.order(|orders| orders.teleport(avatar, far));
    assert_eq!(known(&mut lab), [near, far]);
    lab.world().despawn(loot[0]);
    assert_eq!(known(&mut lab), [near, far]);
    // The memory is the faction's: it outlasts a seat, and a walk beyond the range of view.
    let link = lab.clients[client].link;
    lab.world().resource_mut::<Audience>().seat(link, avatar, 8);
    for (cell, things) in [(Cell::new(60, 60), &[][..]), (far, &[near, far])] {
        lab.order(|orders| orders.teleport(avatar, cell));
        assert_eq!(known(&mut lab), things);
    }
    lab.order(|orders| orders.teleport(avatar, near));
    assert_eq!(known(&mut lab), [far]);
}
