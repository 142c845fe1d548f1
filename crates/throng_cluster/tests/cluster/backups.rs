//! Backups of a running world.

use crate::{assert_whole, brisk, meadows::*, start, start_with, stop, summon, tick_until};
use std::fs;
use tempfile::tempdir;
use throng_cluster::*;

in_folder_and_database!(
    twenty_backups_of_a_busy_world_restore_whole,
    a_restore_that_is_refused_changes_nothing,
);

fn unowned(mut census: Census) -> Census {
    census.zones.iter_mut().for_each(|zone| zone.owner = None);
    census
}

fn twenty_backups_of_a_busy_world_restore_whole(storage: &Storage) {
    let (game, files) = (Meadows::new(3, true), tempdir().unwrap());
    let file = |number: usize| files.path().join(number.to_string());
    let mut node = start_with(game.clone(), storage, brisk("a"));
    let (zone, _, id) = summon(&mut node, "ada");
    assert!(node.zone(&zone).unwrap().set_aside("ada"));
    tick_until(&mut node, "she is stored", |_| {
        storage.census().unwrap().absent == 1
    });
    let mut taken = Vec::<Census>::new();
    while taken.len() < 20 {
        let census = std::thread::scope(|scope| {
            let backup = scope.spawn(|| storage.backup(file(taken.len())).unwrap());
            tick_until(&mut node, "it is backed up", |_| backup.is_finished());
            backup.join().unwrap()
        });
        tick_until(&mut node, "the world has changed", |_| {
            storage.census().unwrap().zones != census.zones
        });
        taken.push(unowned(census));
    }
    stop(node);
    assert!(taken.iter().any(|census| census.in_transit > 0));
    for (number, census) in taken.iter().enumerate() {
        let folder = tempdir().unwrap();
        let fresh = Storage::folder(folder.path());
        let restored = [storage, &fresh][number % 2];
        restored.restore(file(number), true).unwrap();
        assert_eq!(restored.census().unwrap(), *census);
        if number % 5 == 0 {
            let mut node = start(game.clone(), restored);
            assert_eq!(summon(&mut node, "ada").2, id);
            stop(node);
        }
        assert_whole(restored, 3 * AGENTS_PER_ZONE + 1);
    }
}

fn a_restore_that_is_refused_changes_nothing(storage: &Storage) {
    let files = tempdir().unwrap();
    let [file, bad] = ["good", "bad"].map(|name| files.path().join(name));
    assert_eq!(storage.backup(&file), Err(ClusterError::Empty));
    let mut node = start(Meadows::new(1, false), storage);
    storage.backup(&file).unwrap();
    let refusal = |file, replaces| storage.restore(file, replaces).unwrap_err().to_string();
    assert!(
        storage
            .backup(&file)
            .unwrap_err()
            .to_string()
            .contains("exists already")
    );
    assert!(refusal(&file, true).contains("server"));
    summon(&mut node, "ada");
    stop(node);
    let ban = |sanctions: &mut Sanctions| _ = sanctions.bans.insert("eve".into(), "rude".into());
    storage.change_sanctions(ban).unwrap();
    assert!(refusal(&file, false).contains("stored there already"));
    let good = fs::read(&file).unwrap();
    for place in [0, 30, 200, good.len() - 20] {
        let mut flipped = good.clone();
        flipped[place] ^= 1;
        for bytes in [&flipped, &good[..place]] {
            fs::write(&bad, bytes).unwrap();
            assert!(matches!(
                storage.restore(&bad, true),
                Err(ClusterError::File(..))
            ));
        }
    }
    assert_whole(storage, AGENTS_PER_ZONE + 1);
    storage.restore(&file, true).unwrap();
    assert_whole(storage, AGENTS_PER_ZONE);
    assert_eq!(storage.sanctions().unwrap().bans["eve"], "rude");
}
