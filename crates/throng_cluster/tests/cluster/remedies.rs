//! Putting back and resetting a zone.

use crate::{assert_whole, lazy, meadows::*, send_on, start, start_with, stop, summon, tick_until};
use bevy_ecs::prelude::*;
use throng_cluster::*;

in_folder_and_database!(a_zone_that_is_reset_or_taken_from_a_backup_doubles_nobody);

#[derive(Resource)]
struct Unmended;

/// `damage` spoils the newest snapshot of the second meadow, in which a player has just arrived.
pub fn assert_damage_is_mended(storage: &Storage, damage: impl FnOnce()) {
    let game = Meadows::new(2, false);
    let mut node = start_with(game.clone(), storage, lazy());
    send_on(&mut node, "ada");
    let (.., id) = summon(&mut node, "ada");
    stop(node);
    damage();

    let mut node = start(game, storage);
    assert!(
        matches!(&node.take_failures()[..], [ClusterError::Zone(zone, _)] if *zone == meadow(1))
    );
    tick_until(&mut node, "she is told", |node| {
        node.find_player("ada") == Whereabouts::Away(meadow(1))
    });
    summon(&mut node, "bob");
    let census = storage.census().unwrap();
    assert_eq!(
        census.zones[1].fault.as_deref(),
        Some("its snapshot is damaged")
    );
    assert!(census.damaged == 1 && census.zones[0].agents >= AGENTS_PER_ZONE);
    assert!(storage.mend(&meadow(1), &Remedy::RemoveDoubles).is_err());

    storage.mend(&meadow(1), &Remedy::Previous).unwrap();
    let (zone, _, found) = summon(&mut node, "ada");
    assert_eq!((zone, found), (meadow(1), id));
    stop(node);
    assert_whole(storage, 2 * AGENTS_PER_ZONE + 2);
}

fn a_zone_that_is_reset_or_taken_from_a_backup_doubles_nobody(storage: &Storage) {
    let files = tempfile::tempdir().unwrap();
    let (game, file) = (Meadows::new(2, false), files.path().join("backup"));
    let mut node = start(game.clone(), storage);
    let [ada, bob] = ["ada", "bob"].map(|player| summon(&mut node, player).2);
    stop(node);
    storage.backup(&file).unwrap();
    let mut node = start_with(game.clone(), storage, lazy());
    let cy = summon(&mut node, "cy").2;
    for player in ["ada", "cy"] {
        send_on(&mut node, player);
        summon(&mut node, player);
    }
    let refusal = storage.mend(&meadow(7), &Remedy::Reset).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "zone `meadow 7`: there is no such zone"
    );

    // The backup has Ada, who has left since, and would give Cy's id to the next player.
    for (remedy, agents) in [(Remedy::Backup(file), 3), (Remedy::Reset, 2)] {
        let world = node.zone(&meadow(0)).unwrap().world_mut();
        world.insert_resource(Unmended);
        storage.mend(&meadow(0), &remedy).unwrap();
        assert_eq!(storage.census().unwrap().doubled, 0);
        tick_until(&mut node, "the zone is loaded anew", |node| {
            let zone = node.zone(&meadow(0));
            zone.is_some_and(|zone| !zone.world().contains_resource::<Unmended>())
                && node.is_ready()
        });
        assert_whole(storage, 2 * AGENTS_PER_ZONE + agents);
        assert!(summon(&mut node, "dee").2 > cy);
        assert_eq!(summon(&mut node, "bob").2 == bob, remedy != Remedy::Reset);
        assert_eq!(summon(&mut node, "ada").2, ada);
        stop(node);
        node = start(game.clone(), storage);
    }
    stop(node);
    assert_whole(storage, 2 * AGENTS_PER_ZONE + 4);
}
