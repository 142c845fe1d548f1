//! Absent players, and what an operator does to players.

use crate::{
    assert_whole, brisk, clock, meadows::*, send_on, start, start_with, stop, summon, tick_until,
};
use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, travel::TravelsWith};
use throng_cluster::*;

in_folder_and_database!(
    an_absent_player_waits_in_storage_and_comes_back_with_its_pet,
    a_player_is_kicked_banned_and_deleted_while_its_server_runs,
);

fn give_pet(node: &mut Node, player: &str) {
    let (zone, agent, _) = summon(node, player);
    let world = node.zone(&zone).unwrap().world_mut();
    world.spawn((Agent::at(Cell::new(2, 2)), TravelsWith(agent)));
    node.tick();
}

fn set_aside(node: &mut Node, storage: &Storage, player: &str) {
    let (zone, ..) = summon(node, player);
    assert!(node.zone(&zone).unwrap().set_aside(player));
    tick_until(node, "it is stored so", |_| {
        let players = storage.players().unwrap();
        players
            .iter()
            .any(|one| one.name == player && one.is_absent)
    });
}

fn an_absent_player_waits_in_storage_and_comes_back_with_its_pet(storage: &Storage) {
    let game = Meadows::new(2, false);
    let mut node = start(game.clone(), storage);
    give_pet(&mut node, "ada");
    send_on(&mut node, "ada");
    let look = |node: &mut Node| {
        let (zone, agent, id) = summon(node, "ada");
        let world = node.zone(&zone).unwrap().world();
        (zone, id, world.get(agent).map(Position::cell))
    };
    let before = look(&mut node);
    // She is asked for before her leaving has been stored.
    assert!(node.zone(&meadow(1)).unwrap().set_aside("ada"));
    assert_eq!(look(&mut node), before);

    set_aside(&mut node, storage, "ada");
    let census = storage.census().unwrap();
    assert_eq!(
        (census.absent, census.zones[1].agents),
        (2, AGENTS_PER_ZONE)
    );
    stop(node);
    let mut node = start(game, storage);
    assert_eq!(look(&mut node), before);
    stop(node);
    assert_whole(storage, 2 * AGENTS_PER_ZONE + 2);
    assert_eq!(
        storage.census().unwrap().zones[1].agents,
        AGENTS_PER_ZONE + 2
    );
}

fn a_player_is_kicked_banned_and_deleted_while_its_server_runs(storage: &Storage) {
    let mut node = start(Meadows::new(1, false), storage);
    for player in ["ada", "bob", "cy"] {
        give_pet(&mut node, player);
    }
    let (.., id) = summon(&mut node, "ada");
    let nobody = Err(ClusterError::NoPlayer("dee".into()));
    assert_eq!(
        (&storage.kick("dee", ""), &storage.delete_player("dee")),
        (&nobody, &nobody)
    );

    storage.kick("ada", "afk").unwrap();
    tick_until(&mut node, "she is kicked", |node| {
        node.take_kicks() == [("ada".into(), "afk".into())]
    });
    let ban = |sanctions: &mut Sanctions| _ = sanctions.bans.insert("cy".into(), "rude".into());
    storage.change_sanctions(ban).unwrap();
    tick_until(&mut node, "he is banned", |node| {
        node.find_player("cy") == Whereabouts::Refused("rude".into())
    });
    assert_eq!(node.take_kicks(), []);

    set_aside(&mut node, storage, "bob");
    storage.delete_player("bob").unwrap();
    assert_whole(storage, AGENTS_PER_ZONE + 4);
    storage.delete_player("ada").unwrap();
    tick_until(&mut node, "she is gone", |_| {
        storage.census().unwrap().agents == AGENTS_PER_ZONE + 2
    });
    assert_eq!(node.take_kicks().len(), 1);
    assert_eq!(storage.players().unwrap().len(), 1);
    assert_ne!(summon(&mut node, "ada").2, id);
    stop(node);
    assert_whole(storage, AGENTS_PER_ZONE + 3);
}

#[test]
fn a_player_who_leads_another_is_not_set_aside_and_takes_nobody_along_when_deleted() {
    let folder = tempfile::tempdir().unwrap();
    let storage = Storage::folder(folder.path());
    let mut node = start(Meadows::new(1, false), &storage);
    let [ada, bob] = ["ada", "bob"].map(|player| summon(&mut node, player));
    let zone = node.zone(&meadow(0)).unwrap();
    zone.world_mut()
        .entity_mut(bob.1)
        .insert(TravelsWith(ada.1));
    assert!(!zone.set_aside("ada") && !zone.set_aside("nobody"));
    storage.delete_player("ada").unwrap();
    tick_until(&mut node, "she is gone", |node| {
        !node.take_kicks().is_empty()
    });
    assert_eq!(summon(&mut node, "bob"), bob);
    assert!(matches!(
        node.find_player(&"x".repeat(5_000)),
        Whereabouts::Refused(_)
    ));
}

#[test]
fn what_cannot_be_saved_is_reported_once_stays_and_stops_no_other_zone() {
    let folder = tempfile::tempdir().unwrap();
    let storage = Storage::folder(folder.path());
    let mut node = start_with(Meadows::new(2, false), &storage, brisk("a"));
    let (_, ada, id) = summon(&mut node, "ada");
    let world = node.zone(&meadow(0)).unwrap().world_mut();
    world.entity_mut(ada).insert(Charm { is_cursed: true });
    let leave = |In(agent), mut orders: Orders| {
        _ = orders.start(agent, bevy_throng::travel::Leave::by(GATE));
    };
    world.run_system_cached_with(leave, ada).unwrap();
    (0..100).for_each(|_| node.tick());
    let mut failures = Vec::new();
    tick_until(&mut node, "the zone stands still", |node| {
        failures.extend(node.take_failures());
        node.health().standing_still == [meadow(0)]
    });
    assert!(matches!(&failures[..], [one] if one.to_string().contains("`charm` cannot be saved")));
    assert_eq!(node.find_player("ada"), Whereabouts::Away(meadow(0)));
    let tick = node.zone(&meadow(1)).map(|zone| clock(zone));
    tick_until(&mut node, "the other goes on", |node| {
        node.zone(&meadow(1)).map(|zone| clock(zone)) > tick
    });

    let zone = node.standing_zone(&meadow(0)).unwrap();
    assert!(!zone.set_aside("ada"));
    zone.world_mut().entity_mut(ada).remove::<Charm>();
    assert_eq!(summon(&mut node, "ada"), (meadow(0), ada, id));
    assert_eq!(node.take_failures(), []);
    stop(node);
    assert_whole(&storage, 2 * AGENTS_PER_ZONE + 1);
}
