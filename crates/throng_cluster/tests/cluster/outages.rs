//! A database that stalls, refuses writes or goes back in time.

use crate::{
    assert_whole, brisk, clock,
    database::{Database, Stall},
    lazy,
    meadows::*,
    send_on, start_with, stop, summon, tick_until, wait_until,
};
use throng_cluster::*;

fn stored_tick(storage: &Storage, zone: usize) -> u32 {
    storage.census().unwrap().zones[zone].tick.unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn connections_that_stall_are_replaced_and_nothing_is_lost() {
    let database = Database::start();
    let storage = database.storage();
    let mut node = start_with(
        Meadows::new(1, false),
        &database.storage_for("a"),
        brisk("a"),
    );
    // One that is stopped in a transaction keeps its locks, which no client can help.
    let _stall = loop {
        let backends = database.backends("a", "true");
        let stall = Stall::of(backends.clone());
        if database.backends("a", "state = 'idle'") == backends {
            break stall;
        }
    };
    let (.., id) = summon(&mut node, "ada");
    let mut tick = 0;
    tick_until(&mut node, "it runs", |node| {
        tick = node.zone(&meadow(0)).map_or(0, |zone| clock(zone));
        tick > 0
    });
    tick_until(&mut node, "it is stored", |_| {
        stored_tick(&storage, 0) > tick
    });
    assert!(node.health().storage_errors >= 2);
    assert_eq!(summon(&mut node, "ada").2, id);
    stop(node);
    assert_whole(&storage, AGENTS_PER_ZONE + 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_zone_that_cannot_be_stored_stands_still_and_goes_to_a_server_that_can() {
    let (database, game) = (Database::start(), Meadows::new(2, false));
    let storage = database.storage();
    let mut first = start_with(game.clone(), &database.storage_for("a"), brisk("a"));
    let ada = summon(&mut first, "ada");

    database.fail_snapshots("new.zone = 'meadow 0'");
    tick_until(&mut first, "it gives up its lease", |_| {
        storage.census().unwrap().zones[0].owner.is_none()
    });
    let health = first.health();
    assert!(health.is_failing && health.storage_errors > 0, "{health:?}");
    assert!(health.standing_still.contains(&meadow(0)));
    assert_eq!(first.find_player("ada"), Whereabouts::Away(meadow(0)));
    let ticks = (
        clock(first.standing_zone(&meadow(0)).unwrap()),
        stored_tick(&storage, 1),
    );
    tick_until(&mut first, "the other is stored", |_| {
        stored_tick(&storage, 1) > ticks.1
    });
    assert_eq!(clock(first.standing_zone(&meadow(0)).unwrap()), ticks.0);

    database.fail_snapshots("false");
    assert_eq!(summon(&mut first, "ada"), ada);
    assert!(stored_tick(&storage, 0) >= ticks.0);
    tick_until(&mut first, "all is well", |node| !node.health().is_failing);

    database.fail_snapshots("current_setting('application_name') = 'a'");
    let mut second = start_with(game, &storage, brisk("b"));
    tick_until(&mut second, "it has both", |node| {
        first.tick();
        node.zones().count() == 2
    });
    assert_eq!(summon(&mut second, "ada").2, ada.2);
    stop(first);
    stop(second);
    assert_whole(&storage, 2 * AGENTS_PER_ZONE + 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn when_a_lagging_standby_is_promoted_all_servers_go_back_together() {
    let (database, game) = (Database::start(), Meadows::new(2, false));
    let storage = database.storage();
    for outlives in [true, false] {
        let mut nodes = Vec::from([(); 2].map(|()| start_with(game.clone(), &storage, lazy())));
        wait_until("each has a zone", || {
            nodes.iter_mut().for_each(Node::tick);
            (nodes.iter_mut()).all(|node| node.zones().count() == 1 && node.is_ready())
        });
        if nodes[0].zone(&meadow(0)).is_none() {
            nodes.reverse();
        }
        let (mut target, mut source) = (nodes.remove(1), nodes.remove(0));
        let player = format!("ada {outlives}");
        let (.., id) = summon(&mut source, &player);
        database.control("standby");
        send_on(&mut source, &player);
        wait_until("she has crossed", || {
            source.tick();
            target.tick();
            matches!(target.find_player(&player), Whereabouts::Here(..))
        });
        // Without the source, only the target's own next snapshot can show what is amiss.
        let source = outlives.then_some(source);
        database.control("promote");
        if let Some(mut source) = source {
            wait_until("both have gone back", || {
                source.tick();
                target.tick();
                matches!(
                    source.find_player(&player),
                    Whereabouts::On(_) | Whereabouts::Here(..)
                ) && (target.zone(&meadow(1))).is_none_or(|zone| zone.residents().count() == 0)
                    && source.health().standing_still.is_empty()
            });
            stop(source);
        }
        stop(target);
        let mut node = start_with(game.clone(), &storage, lazy());
        let (zone, _, found) = summon(&mut node, &player);
        assert_eq!((zone, found), (meadow(0), id));
        stop(node);
        assert_whole(&storage, 2 * AGENTS_PER_ZONE + 2 - u64::from(outlives));
    }
}
