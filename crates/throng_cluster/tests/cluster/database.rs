//! A PostgreSQL for one test, and what only a database can get wrong.

use crate::{folder::assert_fixture_goes_on, meadows::Meadows, start, stop};
use postgres::{Client, NoTls};
use std::process::Command;
use tempfile::TempDir;
use throng_cluster::*;

pub struct Database {
    folder: TempDir,
    pub address: String,
}

impl Database {
    pub fn start() -> Self {
        let mut database = Self {
            folder: tempfile::tempdir().unwrap(),
            address: String::new(),
        };
        database.address = database.control("start");
        database
    }

    pub fn control(&self, verb: &str) -> String {
        let output = Command::new("../../scripts/postgres")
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

#[test]
#[ignore = "needs PostgreSQL"]
fn the_database_of_format_2_opens() {
    let database = Database::start();
    database.execute(&std::fs::read_to_string("../../tests/format_2/database.sql").unwrap());
    assert_fixture_goes_on(&database.storage());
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
