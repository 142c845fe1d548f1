//! Which servers a world takes.

use crate::{meadows::Meadows, start_with, stop, tick_until};
use throng_cluster::*;

in_folder_and_database!(a_server_must_have_the_worlds_terms_and_key);

fn keyed(keys: &[&str]) -> NodeSettings {
    let mut settings = NodeSettings::default();
    settings.keys = keys.iter().map(|&key| key.into()).collect();
    settings
}

fn a_server_must_have_the_worlds_terms_and_key(storage: &Storage) {
    let on = |map: &str| {
        let mut game = Meadows::new(1, false);
        game.terms.insert("map".into(), map.into());
        game
    };
    let refusal = |map, keys| Node::start(on(map), storage, keyed(keys)).err();
    stop(start_with(Meadows::new(1, false), storage, keyed(&[])));
    stop(start_with(on("hills"), storage, keyed(&["old"])));
    assert_eq!(
        refusal("dales", &["old"]).unwrap().to_string(),
        "the stored world was begun with `map` as hills, and this server has dales"
    );
    assert_eq!(refusal("hills", &[]), Some(ClusterError::NoKey));
    assert_eq!(refusal("hills", &["new"]), Some(ClusterError::OtherKey));

    let mut node = start_with(on("hills"), storage, keyed(&["new", "old"]));
    storage.set_key(Some("new")).unwrap();
    storage
        .change_sanctions(|sanctions| _ = sanctions.bans.insert("eve".into(), String::new()))
        .unwrap();
    tick_until(&mut node, "it has read the charter", |node| {
        node.take_sanctions()
            .is_some_and(|new| !new.bans.is_empty())
    });
    assert_eq!(node.expulsion(), None);
    let Err(ClusterError::KeyNotAccepted(servers)) = storage.set_key(Some("third")) else {
        panic!("a key that the node lacks was taken");
    };
    assert_eq!(servers.len(), 1);
    assert_eq!(
        storage.set_key(Some("third")),
        Err(ClusterError::KeyNotAccepted(servers.clone()))
    );
    assert_eq!(storage.force_key("third"), Ok(servers));
    tick_until(&mut node, "it has stopped by itself", |node| {
        node.has_stopped()
    });
    assert_eq!(node.expulsion(), Some(&ClusterError::OtherKey));
    drop(node);
    assert_eq!(
        refusal("hills", &["new", "old"]),
        Some(ClusterError::OtherKey)
    );
    stop(start_with(on("hills"), storage, keyed(&["third"])));
    assert_eq!(storage.set_key(Some("fourth")), Ok(()));
}

#[test]
#[cfg(unix)]
#[ignore = "needs PostgreSQL"]
fn a_server_that_clashes_with_a_running_one_is_refused_and_a_crashed_one_is_waited_out() {
    let (database, game) = (crate::database::Database::start(), Meadows::new(1, false));
    let storage = database.storage();
    let at = |address: &str| {
        let mut settings = crate::brisk("first");
        settings.address = address.into();
        settings
    };
    let first = start_with(game.clone(), &storage, at("one:7400"));
    let (mut slower, mut with_key) = (at("two:7400"), at("two:7400"));
    slower.lease *= 2;
    with_key.keys.push("key".into());
    for (settings, cause) in [
        (at("one:7400"), "`first` advertises one:7400 too"),
        (at("wss://ONE:7400/"), "`first` advertises"),
        (slower, "`first` has a lease of 1.5s, and this one of 3s"),
        (with_key, "`first` has no token key"),
    ] {
        let refusal = Node::start(game.clone(), &storage, settings).err().unwrap();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
    drop(first);
    let mut again = start_with(game, &storage, at("one:7400"));
    tick_until(&mut again, "it has the zone", |node| {
        node.zones().count() == 1
    });

    // As if another had taken its address while it was frozen.
    database.execute(
        "INSERT INTO throng_servers SELECT id + 1, 'later', address, now() + interval '1 hour', false, lease
         FROM throng_servers ORDER BY id DESC LIMIT 1",
    );
    tick_until(&mut again, "it has made way", |node| node.has_stopped());
    assert!(
        matches!(again.expulsion(), Some(ClusterError::OtherServer(name, _)) if name == "later")
    );
}
