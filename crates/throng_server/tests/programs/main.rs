//! The two binaries, as a user runs them.

#![cfg(unix)]

mod certificates;
mod cluster;
mod database;
mod entrance;
mod lone_server;
mod monitoring;
mod operator;

use serde_json::Value;
use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};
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

struct Database<'a>(&'a Path);

impl<'a> Database<'a> {
    /// With its address.
    fn start(folder: &'a Path) -> (Self, String) {
        let database = Self(folder);
        let address = database.script("start").output().unwrap().stdout;
        (database, String::from_utf8(address).unwrap())
    }

    fn script(&self, verb: &str) -> Command {
        let mut script = Command::new("../../scripts/postgres");
        script.arg(verb).arg(self.0);
        script
    }
}

impl Drop for Database<'_> {
    fn drop(&mut self) {
        let _ = self.script("crash").status();
    }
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
