//! Keys, TLS and the limit of open files.

use crate::*;
use bevy_throng_net::Status;
use std::{fs, net::TcpStream};
use tempfile::tempdir;

const WORLD: &str = "wander --agents 100 --zones 1";

/// Writes `NAME.pem` and `NAME.key`.
fn write_certificate(folder: &Path, name: &str) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    fs::write(folder.join(format!("{name}.pem")), made.cert.pem()).unwrap();
    fs::write(
        folder.join(format!("{name}.key")),
        made.signing_key.serialize_pem(),
    )
    .unwrap();
}

/// The server, after `ulimit` with these arguments.
fn limited(folder: &Path, limit: &str, arguments: &str) -> Command {
    let mut shell = command("sh", folder, "-c");
    shell.arg(format!("ulimit {limit} && exec \"$0\" \"$@\""));
    shell.arg(SERVER).args(arguments.split(' '));
    shell
}

#[test]
fn a_server_that_would_let_anyone_in_or_hear_tokens_in_clear_does_not_start() {
    let folder = tempdir().unwrap();
    let run = |more: &str| command(SERVER, folder.path(), &format!("{WORLD} {more}"));
    ["own", "other"]
        .into_iter()
        .for_each(|name| write_certificate(folder.path(), name));
    let local = "--listen 127.0.0.1:0";
    for key in ["", " \n"] {
        assert_fails(
            run(local).env("THRONG_TOKEN_KEY", key),
            "THRONG_TOKEN_KEY is empty",
        );
    }
    assert_fails(
        run(local).env("THRONG_OLD_TOKEN_KEY", KEY),
        "THRONG_TOKEN_KEY is not",
    );
    for (more, cause) in [
        ("--advertise wss://game.example.org", "set THRONG_TOKEN_KEY"),
        ("--advertise game.example.org:7400", "set THRONG_TOKEN_KEY"),
        ("--origin game.example.org", "is no origin"),
        ("--certificate own.pem", "--private-key"),
        ("--certificate lost.pem --private-key own.key", "lost.pem: "),
        (
            "--certificate own.pem --private-key other.key",
            "other.key: the private key is not",
        ),
    ] {
        assert_fails(&mut run(&format!("{local} {more}")), cause);
    }
    assert_fails(
        run("--listen 0.0.0.0:0").env("THRONG_TOKEN_KEY", KEY),
        "give --certificate",
    );
    assert!(!folder.path().join("throng_data").exists());
}

#[test]
fn bots_play_over_tls_with_the_old_key_and_refuse_a_wrong_certificate() {
    let folder = tempdir().unwrap();
    ["own", "other"]
        .into_iter()
        .for_each(|name| write_certificate(folder.path(), name));
    let arguments = format!("{WORLD} --certificate own.pem --private-key own.key");
    let server = Running::start(
        command(SERVER, folder.path(), &arguments)
            .env("THRONG_TOKEN_KEY", KEY.to_uppercase())
            .env("THRONG_OLD_TOKEN_KEY", KEY),
    );
    let bots = |trusted: &str, seconds| {
        let arguments = format!(
            "wss://{} --bots 2 --seconds {seconds} --json",
            server.address
        );
        let mut bots = command(BOT, folder.path(), &arguments);
        (bots.env("THRONG_TOKEN_KEY", KEY))
            .env("SSL_CERT_FILE", trusted)
            .env_remove("SSL_CERT_DIR");
        bots
    };
    let report = json(&mut bots("own.pem", 3));
    assert!(
        report["connected"] == 2 && report["agents_seen"].as_f64() > Some(1.0),
        "{report}"
    );
    assert_fails(&mut bots("other.pem", 2), "invalid peer certificate");
    server.stop();
}

/// Connects so many bots, until each either plays or has been told that the server is full.
fn crowd(server: &Running, count: u64) -> (Vec<Bot>, usize) {
    let new = |number| Bot::new(&server.address, &format!("bot {number}"), number);
    let mut bots = Vec::from_iter((0..count).map(new));
    let full = Status::Connecting(Some("the server is full".into()));
    let plays = |bot: &Bot| bot.replica().avatar().is_some();
    let began = Instant::now();
    let mut are_answered = vec![false; bots.len()];
    while are_answered.contains(&false) {
        assert!(began.elapsed() < Duration::from_secs(90));
        for (bot, is_answered) in bots.iter_mut().zip(&mut are_answered) {
            bot.listen();
            *is_answered |= plays(bot) || *bot.connection().status() == full;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let playing = bots.iter().filter(|bot| plays(bot)).count();
    (bots, playing)
}

/// Waits, while the bots play, until a snapshot is stored that is newer than what they see now.
fn assert_stores(folder: &Path, bots: &mut [Bot]) {
    let seen = bots.iter().map(|bot| bot.replica().tick()).max().unwrap();
    let stored =
        || json(&mut command(SERVER, folder, "census --json"))["zones"][0]["tick"].as_u64();
    let began = Instant::now();
    while stored() <= Some(seen.into()) {
        assert!(began.elapsed() < Duration::from_secs(90));
        bots.iter_mut().for_each(Bot::listen);
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn more_bots_play_than_the_soft_limit_has_files_while_snapshots_go_on() {
    let (folder, arguments) = (
        tempdir().unwrap(),
        format!("{WORLD} --snapshot-every 1 --view 2"),
    );
    let server = Running::start(&mut limited(folder.path(), "-Sn 64", &arguments));
    let (mut bots, playing) = crowd(&server, 100);
    assert_eq!(playing, 100);
    assert_stores(folder.path(), &mut bots);
    server.stop();
}

#[test]
fn under_a_hard_limit_players_are_turned_away_with_the_reason_and_storing_goes_on() {
    let (folder, arguments) = (
        tempdir().unwrap(),
        format!("{WORLD} --snapshot-every 1 --view 2"),
    );
    let server = Running::start(&mut limited(folder.path(), "-n 110", &arguments));
    let (mut bots, playing) = crowd(&server, 110);
    assert!((15..46).contains(&playing), "{playing}");
    let idle = [&server.address, &server.metrics]
        .map(|address| Vec::from_iter((0..110).map(|_| TcpStream::connect(address).unwrap())));
    assert_stores(folder.path(), &mut bots);
    let read = |name| monitoring::figure(&server.metrics, name).unwrap();
    assert!(read("throng_clients_turned_away_total") > 60.0 && read("throng_clients_limit") < 46.0);
    assert_eq!(read("throng_storage_errors_total"), 0.0);
    drop(idle);
    server.stop();
    assert_fails(
        &mut limited(
            folder.path(),
            "-n 50",
            &format!("{WORLD} --listen 127.0.0.1:0"),
        ),
        "leaves no room for clients",
    );
}
