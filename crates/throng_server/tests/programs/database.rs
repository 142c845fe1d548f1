//! A server whose database demands TLS, or was written earlier.

use crate::{Database, KEY, Running, SERVER, assert_fails, command, json, listen_until, operator};
use bevy_throng_net::websocket::{Authorities, DialSettings};
use std::{fs, net::TcpListener};
use tempfile::tempdir;
use throng_server::Bot;

fn execute(address: &str, sql: &str) {
    let mut client = postgres::Client::connect(address, postgres::NoTls).unwrap();
    client.batch_execute(sql).unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_client_plays_over_tls_on_a_server_whose_database_demands_it() {
    let folder = tempdir().unwrap();
    for name in ["server", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let file = folder.path().join(name);
        fs::write(file.with_extension("crt"), made.cert.pem()).unwrap();
        fs::write(file.with_extension("key"), made.signing_key.serialize_pem()).unwrap();
    }
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
    let port = free.unwrap().port();
    let database = Database(folder.path());
    let started = database
        .script("start")
        .env("PGPORT", port.to_string())
        .output();
    let socket = String::from_utf8(started.unwrap().stdout).unwrap();
    execute(&socket, "ALTER ROLE throng PASSWORD 'hunter2'");
    let run = |arguments: &str, trusted: &str| {
        let url =
            format!("postgresql://throng:hunter2@127.0.0.1:{port}/postgres?sslrootcert={trusted}");
        let mut command = command(SERVER, folder.path(), arguments);
        (command.env("THRONG_DATABASE_URL", url)).env("THRONG_TOKEN_KEY", KEY);
        command
    };
    let world = "wander --agents 50 --certificate server.crt --private-key server.key";
    let server = Running::start(&mut run(world, "server.crt"));
    let mut settings = DialSettings::default();
    let certificate = fs::read(folder.path().join("server.crt")).unwrap();
    settings.authorities = Some(Authorities::from_pem(&certificate).unwrap());
    let token = operator::output(&mut run("token ada", "server.crt"));
    let mut bot = Bot::new(&format!("wss://{}", server.address), &token, 1).dialling_by(settings);
    listen_until(&mut bot, |bot| bot.replica().avatar().is_some());
    let second = format!("{world} --listen 127.0.0.1:0");
    assert_fails(&mut run(&second, "other.crt"), "invalid peer certificate");
    assert_fails(
        run(&second, "server.crt").env_remove("THRONG_TOKEN_KEY"),
        "this server has none",
    );
    server.stop();
    assert_eq!(json(&mut run("census --json", "server.crt"))["agents"], 51);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_database_of_format_3_opens() {
    let folder = tempdir().unwrap();
    let (_database, address) = Database::start(folder.path());
    execute(
        &address,
        &fs::read_to_string("../../tests/format_3/database.sql").unwrap(),
    );
    operator::assert_format_3_goes_on(|arguments| {
        let mut command = command(SERVER, folder.path(), arguments);
        command.env("THRONG_DATABASE_URL", &address);
        command
    });
}
