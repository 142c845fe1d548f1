//! The two binaries, as a user runs them.

#![cfg(unix)]

use bevy_throng_net::Status;
use serde_json::Value;
use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};
use tempfile::tempdir;
use throng_scenes::{HeroCommand, Role};
use throng_server::Bot;

const SERVER: &str = env!("CARGO_BIN_EXE_throng_server");
const BOT: &str = env!("CARGO_BIN_EXE_throng_bot");
const KEY: &str = "a key that has the thirty-two bytes";

fn command(program: &str, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments.split(' '))
        .current_dir(folder)
        .env_remove("THRONG_DATABASE_URL")
        .env_remove("THRONG_TOKEN_KEY");
    command
}

fn json(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        matches!(output.status.code(), Some(1 | 2))
            && said.contains(cause)
            && !said.contains("hunter2"),
        "{said}"
    );
}

struct Running {
    process: Child,
    address: String,
    metrics: String,
}

impl Running {
    fn start(command: &mut Command) -> Self {
        command.args(["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]);
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let [address, metrics] = ["listening on ", "metrics on "].map(|start| {
            lines
                .next()
                .unwrap()
                .unwrap()
                .strip_prefix(start)
                .unwrap()
                .into()
        });
        Self {
            process,
            address,
            metrics,
        }
    }

    fn stop(mut self) {
        Command::new("sh")
            .args(["-c", "kill $0", &self.process.id().to_string()])
            .status()
            .unwrap();
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[track_caller]
fn listen_until(bot: &mut Bot, holds: impl Fn(&Bot) -> bool) {
    let began = Instant::now();
    while !holds(bot) {
        assert!(
            began.elapsed() < Duration::from_secs(90),
            "{:?}",
            bot.connection().status()
        );
        bot.listen();
        std::thread::sleep(Duration::from_millis(10));
    }
}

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
#[ignore = "needs PostgreSQL"]
fn a_player_and_its_pet_cross_to_another_server_and_outlive_it() {
    struct Database<'a>(&'a Path);
    impl Drop for Database<'_> {
        fn drop(&mut self) {
            let _ = Command::new("../../scripts/postgres")
                .arg("crash")
                .arg(self.0)
                .status();
        }
    }
    let folder = tempdir().unwrap();
    let database = Database(folder.path());
    let address = Command::new("../../scripts/postgres")
        .arg("start")
        .arg(database.0)
        .output()
        .unwrap()
        .stdout;
    let address = String::from_utf8(address).unwrap();
    let run = |arguments| {
        let mut command = command(SERVER, folder.path(), arguments);
        command.env("THRONG_DATABASE_URL", &address);
        command
    };
    let mut servers = Vec::from([(); 2].map(|()| {
        Running::start(&mut run(
            "dungeon --agents 0 --zones 2 --set players=0 --lease 2",
        ))
    }));
    let mut bot = Bot::new(&servers[0].address, "ada", 1);
    let pet = |bot: &Bot| {
        bot.replica()
            .agents()
            .find(|seen| seen.get("role") == Some(Role::Companion))
            .map(|pet| pet.id())
    };
    listen_until(&mut bot, |bot| {
        let zones = &json(&mut run("census --json"))["zones"];
        let owners = [0, 1].map(|zone| zones[zone]["owner"].as_str());
        pet(bot).is_some()
            && owners[0] == Some(bot.connection().address())
            && owners[1].is_some()
            && owners[0] != owners[1]
    });
    listen_until(&mut bot, |bot| *bot.connection().status() == Status::Joined);
    let (party, first) = (
        (bot.replica().avatar(), pet(&bot)),
        bot.connection().address().to_owned(),
    );
    let tick = bot.replica().tick();
    listen_until(&mut bot, |bot| bot.replica().tick() > tick + 3);

    assert!(bot.order(HeroCommand::TakePortal));
    listen_until(&mut bot, |bot| {
        bot.replica().zone_name().unwrap().as_str() == "dungeon 2"
    });
    assert!((bot.replica().avatar(), pet(&bot)) == party && bot.connection().address() != first);

    servers.retain(|server| server.address == first);
    listen_until(&mut bot, |bot| bot.connection().address() == first);
    let bytes = bot.replica().bytes_received();
    listen_until(&mut bot, |bot| bot.replica().bytes_received() > bytes);
    assert_eq!((bot.replica().avatar(), pet(&bot)), party);
    servers.into_iter().for_each(Running::stop);
    assert_eq!(json(&mut run("census --json"))["agents"], 2);
}
