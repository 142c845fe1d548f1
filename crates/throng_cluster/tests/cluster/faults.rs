//! Three servers and a database, with agents crossing all the time, under seeded faults. Each server is
//! this very test in a process of its own. `THRONG_FAULTS=200` makes the run longer.

use crate::{database::Database, meadows::*, wait_until};
use bevy_throng::ThrongRng;
use std::{
    fmt::{Debug, Write as _},
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::Mutex,
    time::{Duration, Instant},
};
use throng_cluster::*;
use tracing::{Event, Subscriber, field::Field};
use tracing_subscriber::{Layer, layer::Context, prelude::*};

const ZONES: u16 = 6;
const LEASE: Duration = Duration::from_millis(1_500);
/// Each is a step that a node logs, and what it must not say then.
const STEPS: [(&str, &str); 8] = [
    ("left", "?"),
    ("committing", "sent=0"),
    ("committed", "sent=0"),
    ("fetched", "?"),
    ("arrived", "?"),
    ("committing", "consumed=0"),
    ("committed", "consumed=0"),
    ("claimed", "?"),
];

static FATAL_STEP: Mutex<Option<usize>> = Mutex::new(None);

struct Saboteur;

impl<S: Subscriber> Layer<S> for Saboteur {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut line = String::new();
        event
            .record(&mut |field: &Field, value: &dyn Debug| _ = write!(line, "{field}={value:?} "));
        let fatal = FATAL_STEP.lock().unwrap().map(|number| STEPS[number]);
        if fatal.is_some_and(|(step, unless)| {
            line.contains(&format!("step={step:?}")) && !line.contains(unless)
        }) {
            std::process::exit(9);
        }
    }
}

/// Answers each line with the zones that it runs. A number in it is the step at which to die.
fn serve(name: String) -> ! {
    tracing_subscriber::registry().with(Saboteur).init();
    let (asker, questions) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        std::io::stdin()
            .lines()
            .map_while(Result::ok)
            .for_each(|line| _ = asker.send(line));
        std::process::exit(0);
    });
    let mut settings = NodeSettings::default();
    (settings.name, settings.lease) = (name, LEASE);
    let storage = Storage::postgres(&std::env::var("THRONG_TEST_DATABASE").unwrap()).unwrap();
    let mut node = Node::start(Meadows::new(ZONES, true), &storage, settings).unwrap();
    loop {
        for line in questions.try_iter() {
            line.parse()
                .into_iter()
                .for_each(|step| *FATAL_STEP.lock().unwrap() = Some(step));
            println!(
                "\nzones:{}",
                String::from_iter(node.zones().map(|zone| format!("{},", zone.name())))
            );
        }
        node.tick();
        std::thread::sleep(Duration::from_millis(25));
    }
}

struct Server {
    name: String,
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn start(name: String, database: &Database) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--ignored", "--nocapture", "every_agent_exists_once"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command
            .env("THRONG_TEST_SERVER", &name)
            .env("THRONG_TEST_DATABASE", &database.address)
            .spawn()
            .unwrap();
        Self {
            name,
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
        }
    }

    fn ask(&mut self, line: &str) -> Vec<String> {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
        let mut lines = (&mut self.answers).lines().map(Result::unwrap);
        let zones = lines.find_map(|line| {
            Some(
                line.strip_prefix("zones:")?
                    .split_terminator(',')
                    .map(Into::into)
                    .collect(),
            )
        });
        zones.expect("a server has died by itself")
    }

    fn signal(&self, signal: &str) {
        let kill = Command::new("sh")
            .args([
                "-c",
                "kill \"$@\"",
                "kill",
                signal,
                &self.process.id().to_string(),
            ])
            .status();
        assert!(kill.unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

/// It holds at every moment, and not only once things have settled.
fn sound_census(storage: &Storage) -> Census {
    let census = storage.census().unwrap();
    assert_eq!(
        (census.agents, census.doubled),
        (u64::from(ZONES) * AGENTS_PER_ZONE, 0),
        "{census:?}"
    );
    std::thread::sleep(Duration::from_millis(20));
    census
}

/// Returns how long it took until every zone of a lost server had been stored by another.
fn await_heirs(storage: &Storage, lost: &str) -> Duration {
    let (began, before) = (Instant::now(), sound_census(storage));
    wait_until("its zones run again", || {
        let mut pairs = sound_census(storage).zones.into_iter().zip(&before.zones);
        pairs.all(|(now, old)| {
            old.owner.as_deref().is_some_and(|owner| owner != lost)
                || (now.owner.is_some_and(|owner| owner != lost) && now.tick > old.tick)
        })
    });
    began.elapsed()
}

fn await_calm(storage: &Storage, servers: &mut [Server]) {
    wait_until("each zone runs on the one server that owns it", || {
        let owned = sound_census(storage)
            .zones
            .into_iter()
            .map(|zone| (zone.name.to_string(), zone.owner));
        let mut running = Vec::new();
        for server in &mut *servers {
            let zones = server.ask("");
            running.extend(
                zones
                    .iter()
                    .map(|zone| (zone.clone(), Some(server.name.clone()))),
            );
        }
        running.sort();
        running.into_iter().eq(owned)
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn after_any_fault_every_agent_exists_once_and_every_zone_has_one_owner() {
    if let Ok(name) = std::env::var("THRONG_TEST_SERVER") {
        serve(name);
    }
    let faults = std::env::var("THRONG_FAULTS").map_or(12, |faults| faults.parse().unwrap());
    let (database, mut rng) = (Database::start(), ThrongRng::new(20, 0));
    let (storage, mut slowest) = (database.storage(), Duration::ZERO);
    let mut servers = ["a", "b", "c"].map(|name| Server::start(name.into(), &database));
    wait_until("all is stored", || {
        storage
            .census()
            .is_ok_and(|census| census.zones.iter().all(|zone| zone.tick.is_some()))
    });
    for fault in 0..faults {
        std::thread::sleep(Duration::from_millis(rng.below(400).into()));
        let (kind, victim) = (
            fault % (STEPS.len() + 4),
            &mut servers[rng.below(3) as usize],
        );
        let is_claim = STEPS.get(kind).is_some_and(|step| step.0 == "claimed");
        if is_claim {
            *victim = Server::start(format!("server {fault} before"), &database);
        } else {
            wait_until("the load is evened out", || !victim.ask("").is_empty());
        }
        match kind.checked_sub(STEPS.len()) {
            None | Some(0) => {
                match kind < STEPS.len() {
                    true => _ = victim.ask(&kind.to_string()),
                    false => victim.process.kill().unwrap(),
                }
                wait_until("it dies", || victim.process.try_wait().unwrap().is_some());
                slowest = slowest.max(await_heirs(&storage, &victim.name));
                *victim = Server::start(format!("server {fault}"), &database);
            }
            Some(1) => {
                victim.signal("-STOP");
                slowest = slowest.max(await_heirs(&storage, &victim.name));
                victim.signal("-CONT");
            }
            Some(2) => {
                database.control("crash");
                std::thread::sleep(LEASE * rng.below(20) / 10);
                database.control("start");
            }
            Some(_) => {
                for _ in 0..20 {
                    database.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()");
                    std::thread::sleep(Duration::from_millis(rng.below(80).into()));
                }
            }
        }
        await_calm(&storage, &mut servers);
    }
    wait_until("agents still cross", || {
        sound_census(&storage).in_transit > 0
    });
    println!(
        "{faults} faults; the slowest take-over took {:.2} leases",
        slowest.div_duration_f32(LEASE)
    );
}
