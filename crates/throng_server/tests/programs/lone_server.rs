//! One server and its folder.

use crate::{BOT, KEY, Running, SERVER, assert_fails, command, json};
use std::{
    io::{Read, Write},
    net::TcpStream,
};
use tempfile::tempdir;

#[test]
fn a_server_takes_bots_shows_its_figures_and_goes_on_after_a_stop() {
    let folder = tempdir().unwrap();
    let run = |program, arguments: &str| command(program, folder.path(), arguments);
    let mut ticks = Vec::new();
    for _ in 0..2 {
        let server = Running::start(
            run(SERVER, "wander --agents 400 --zones 2 --name first").env("THRONG_TOKEN_KEY", KEY),
        );
        let bots = format!("{} --bots 3 --seconds 3 --json", server.address);
        let report = json(run(BOT, &bots).env("THRONG_TOKEN_KEY", KEY));
        assert!(
            report["connected"] == 3 && report["agents_seen"].as_f64() > Some(5.0),
            "{report}"
        );
        assert_fails(&mut run(BOT, &bots), "refused the token");
        assert_fails(
            &mut run(SERVER, "wander --agents 400 --zones 2 --listen 127.0.0.1:0"),
            "another server is using",
        );
        assert_eq!(
            json(&mut run(SERVER, "census --json"))["zones"][1]["owner"],
            "first"
        );

        let (mut stream, mut page) = (TcpStream::connect(&server.metrics).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut page).unwrap();
        assert!(
            page.contains("throng_zone_agents{zone=\"wander 2\"} 200\n"),
            "{page}"
        );

        server.stop();
        let census = json(&mut run(SERVER, "census --json"));
        assert!(
            census["agents"] == 403
                && census["doubled"] == 0
                && census["zones"][0]["owner"].is_null(),
            "{census}"
        );
        ticks.push(census["zones"][1]["tick"].as_u64().unwrap());
    }
    assert!(ticks[0] > 5 && ticks[1] > ticks[0] + 5, "{ticks:?}");
    assert_fails(
        &mut run(SERVER, "village --listen 127.0.0.1:0"),
        "the storage holds `wander with 400 agents",
    );
}

#[test]
fn a_bad_command_line_or_environment_is_named_and_no_secret_shown() {
    let folder = tempdir().unwrap();
    let run = |arguments| command(SERVER, folder.path(), arguments);
    for (arguments, cause) in [
        ("nowhere", "is no scene"),
        ("wander --zones 0", "1 to 16384 zones"),
        ("wander --listen 0.0.0.0:0", "set THRONG_TOKEN_KEY"),
        ("wander --listen 127.0.0.1:0 --lease 0", "a lease must last"),
        (
            "wander --listen 127.0.0.1:0 --map lost.map --data other",
            "lost.map",
        ),
        ("census", "no world is stored"),
        ("token ada", "THRONG_TOKEN_KEY is not set"),
    ] {
        assert_fails(&mut run(arguments), cause);
    }
    assert_fails(
        run("token ada").env("THRONG_TOKEN_KEY", "hunter2"),
        "32 bytes",
    );
    assert_fails(
        run("census").env("THRONG_DATABASE_URL", "mysql:hunter2"),
        "THRONG_DATABASE_URL",
    );
}

#[test]
fn a_command_works_on_one_world_and_says_where_it_has_looked() {
    let folder = tempdir().unwrap();
    let run = |arguments: &str| command(SERVER, folder.path(), arguments);
    let socket = folder.path().display();
    let database = format!("host={socket} dbname=moor password=hunter2");
    let whole = folder.path().canonicalize().unwrap().join("lost");
    for verb in [
        "census",
        "players",
        "backup file",
        "ban ada",
        "rotate-key --none",
    ] {
        let mut command = run(&format!("{verb} --data lost"));
        assert_fails(
            &mut command,
            &format!("no world is stored in the folder {}", whole.display()),
        );
        assert_fails(
            command.env("THRONG_DATABASE_URL", &database),
            "--data and THRONG_DATABASE_URL",
        );
    }
    let server = "wander --agents 1 --listen 127.0.0.1:0";
    assert_fails(
        run(&format!("{server} --data lost")).env("THRONG_DATABASE_URL", &database),
        "both --data and THRONG_DATABASE_URL name a world",
    );
    assert_fails(
        run(server).env("THRONG_DATABASE_URL", &database),
        &format!("(the database `moor` on {socket} port 5432)"),
    );
    assert_fails(
        run("census").env(
            "THRONG_DATABASE_URL",
            "postgresql://throng:p@hunter2@127.0.0.1/moor",
        ),
        "percent-encoded",
    );
}
