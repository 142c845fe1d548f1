//! A PostgreSQL for one test, and what only a database can get wrong.

use crate::{
    assert_whole, folder::assert_fixture_goes_on, meadows::*, start, stop, summon, tick_until,
};
use postgres::{Client, NoTls};
use std::process::Command;
use tempfile::TempDir;
use throng_cluster::*;

pub struct Database {
    folder: TempDir,
    port: u16,
    pub address: String,
}

impl Database {
    pub fn start() -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), 5432)
    }

    fn in_latin_1() -> Self {
        let mut database = Self::start();
        database.execute("CREATE DATABASE old ENCODING 'LATIN1' TEMPLATE template0");
        database.address += " dbname=old";
        database
    }

    /// The port matters only if the folder has a certificate.
    pub fn start_in(folder: TempDir, port: u16) -> Self {
        let mut database = Self {
            folder,
            port,
            address: String::new(),
        };
        database.address = database.control("start");
        database
    }

    pub fn control(&self, verb: &str) -> String {
        let output = Command::new("../../scripts/postgres")
            .env("PGPORT", self.port.to_string())
            .arg(verb)
            .arg(self.folder.path())
            .output()
            .unwrap();
        assert!(
            output.status.success() || std::thread::panicking(),
            "{output:?}"
        );
        String::from_utf8_lossy(&output.stdout).into()
    }

    pub fn storage(&self) -> Storage {
        Storage::postgres(&self.address).unwrap()
    }

    /// For a server whose connections can then be told from the others.
    pub fn address_for(&self, server: &str) -> String {
        format!("{} application_name='{server}'", self.address)
    }

    pub fn storage_for(&self, server: &str) -> Storage {
        Storage::postgres(&self.address_for(server)).unwrap()
    }

    /// Makes every snapshot fail of which this is true, as on a full disk.
    pub fn fail_snapshots(&self, condition: &str) {
        self.execute(&format!(
            "CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF {condition} THEN RAISE 'no space left on device' USING ERRCODE = 'disk_full'; END IF;
                RETURN new;
             END $$;
             CREATE OR REPLACE TRIGGER refuse BEFORE INSERT ON throng_snapshots
             FOR EACH ROW EXECUTE FUNCTION refuse()"
        ));
    }

    /// The processes that serve a server's connections, where this is true of them.
    pub fn backends(&self, server: &str, condition: &str) -> Vec<i32> {
        let sql = format!(
            "SELECT pid FROM pg_stat_activity WHERE application_name = $1 AND {condition} ORDER BY pid"
        );
        let rows = Client::connect(&self.address, NoTls)
            .unwrap()
            .query(&sql, &[&server]);
        rows.unwrap().iter().map(|row| row.get(0)).collect()
    }

    pub fn execute(&self, sql: &str) {
        Client::connect(&self.address, NoTls)
            .unwrap()
            .batch_execute(sql)
            .unwrap();
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.control("crash");
    }
}

/// Processes of the test's own, stopped until this is dropped.
pub struct Stall(Vec<i32>);

impl Stall {
    pub fn of(processes: Vec<i32>) -> Self {
        let stall = Self(processes);
        stall.signal("-STOP");
        stall
    }

    fn signal(&self, signal: &str) {
        let mut kill = Command::new("sh");
        kill.args(["-c", "kill \"$@\" 2>/dev/null", "kill", signal]);
        kill.args(self.0.iter().map(i32::to_string))
            .status()
            .unwrap();
    }
}

impl Drop for Stall {
    fn drop(&mut self) {
        self.signal("-CONT");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_database_of_format_2_opens_and_so_does_a_backup_of_it() {
    let database = Database::in_latin_1();
    database.execute(&std::fs::read_to_string("../../tests/format_2/database.sql").unwrap());
    database.execute("INSERT INTO throng_players VALUES ('Zoë', 'meadow 1')");
    let (storage, file) = (database.storage(), database.folder.path().join("backup"));
    storage.backup(&file).unwrap();
    // A backup has not migrated it, and neither does a server while one of that release runs.
    let renew = "UPDATE throng_servers SET lease_ends = now() + interval '2 seconds'; SELECT snapshot FROM throng_zones";
    database.execute(renew);
    std::thread::scope(|scope| {
        let start = || Node::start(Meadows::new(2, false), &storage, NodeSettings::default()).err();
        let starting = scope.spawn(start);
        while !starting.is_finished() {
            database.execute(renew);
        }
        let refusal = starting.join().unwrap().unwrap().to_string();
        assert!(refusal.contains("earlier release"), "{refusal}");
    });
    for _ in 0..2 {
        assert_fixture_goes_on(&storage);
        assert_eq!(storage.players().unwrap()[0].name, "Zoë");
        storage.restore(&file, true).unwrap();
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_name_plays_on_latin_1_and_a_bad_row_stops_nothing_else() {
    let database = Database::in_latin_1();
    let storage = database.storage();
    let mut node = start(Meadows::new(2, false), &storage);
    database.execute(
        "ALTER TABLE throng_players ADD CHECK (name <> 'Mallory');
         INSERT INTO throng_zones (name, ids) VALUES ('', 99);
         INSERT INTO throng_handovers (zone, parcel) VALUES ('meadow 0', 'rubbish')",
    );
    tick_until(&mut node, "one is refused", |node| {
        let found = ["Ada", "Łucja", "Mallory"].map(|player| node.find_player(player));
        matches!(found[2], Whereabouts::Refused(_))
    });
    crate::send_on(&mut node, "Łucja");
    assert_eq!(summon(&mut node, "Łucja").0, meadow(1));
    assert_eq!(summon(&mut node, "Ada").0, meadow(0));
    stop(node);
    let names = Vec::from_iter(storage.players().unwrap().into_iter().map(|one| one.name));
    assert_eq!(names, ["Ada", "Łucja"]);
    let census = storage.census().unwrap();
    assert_eq!(
        (census.agents, census.damaged),
        (2 * AGENTS_PER_ZONE + 2, 1)
    );
    assert_eq!(census.zones[0].damaged_parties, 1);
    storage.mend(&meadow(0), &Remedy::RemoveDoubles).unwrap();
    assert_whole(&storage, 2 * AGENTS_PER_ZONE + 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_damaged_snapshot_is_named_left_as_it_is_and_put_back() {
    let database = Database::start();
    crate::remedies::assert_damage_is_mended(&database.storage(), || {
        database.execute(
            "UPDATE throng_snapshots SET save = substr(save, 1, 100)
             WHERE id = (SELECT max(id) FROM throng_snapshots WHERE zone = 'meadow 1')",
        );
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_player_that_exists_twice_is_removed_from_the_zone_that_is_named() {
    let (database, game) = (Database::start(), Meadows::new(2, false));
    let storage = database.storage();
    let mut node = start(game.clone(), &storage);
    let (.., id) = summon(&mut node, "ada");
    stop(node);
    database.execute("CREATE TABLE earlier AS SELECT save FROM throng_snapshots WHERE zone = 'meadow 0' ORDER BY id DESC LIMIT 1");
    let mut node = start(game.clone(), &storage);
    crate::send_on(&mut node, "ada");
    summon(&mut node, "ada");
    stop(node);
    // What a promoted standby did to release 0.2.
    database.execute(
        "UPDATE throng_snapshots SET save = (TABLE earlier) WHERE zone = 'meadow 0';
         UPDATE throng_players SET zone = 'meadow 0'",
    );
    let census = storage.census().unwrap();
    assert_eq!((census.doubled, census.zones[0].doubled), (1, 1));
    storage.mend(&meadow(0), &Remedy::RemoveDoubles).unwrap();
    assert_whole(&storage, 2 * AGENTS_PER_ZONE + 1);
    let mut node = start(game, &storage);
    let (zone, _, found) = summon(&mut node, "ada");
    assert_eq!((zone, found), (meadow(1), id));
    stop(node);
    assert_whole(&storage, 2 * AGENTS_PER_ZONE + 1);
    assert_eq!(storage.players().unwrap()[0].zone, meadow(1));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_of_another_game_or_a_later_release_is_refused() {
    let database = Database::start();
    let refusal = || {
        Node::start(
            Meadows::new(1, false),
            &database.storage(),
            NodeSettings::default(),
        )
        .err()
    };
    assert_eq!(database.storage().census(), Err(ClusterError::Empty));
    stop(start(Meadows::new(1, false), &database.storage()));
    database.execute("UPDATE throng_world SET game = 'moors'");
    assert!(matches!(refusal(), Some(ClusterError::OtherGame { .. })));
    database.execute("INSERT INTO throng_schema VALUES (99)");
    assert!(matches!(
        refusal(),
        Some(ClusterError::Newer { found: 99, .. })
    ));
}

#[test]
fn no_error_shows_the_password() {
    let folder = tempfile::tempdir().unwrap();
    for address in [
        "postgresql://ada:hunter2@:x",
        "postgresql://ada:p@hunter2@127.0.0.1/moor",
        &format!("host={} user=ada password=hunter2", folder.path().display()),
    ] {
        let storage = Storage::postgres(address);
        let said = format!(
            "{storage:?} {}",
            storage
                .clone()
                .and_then(|storage| storage.census())
                .unwrap_err()
        );
        assert!(
            !said.contains("hunter2") && said.contains("database"),
            "{said}"
        );
    }
}
