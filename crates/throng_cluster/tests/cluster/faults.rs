//! Three servers and a database, with agents crossing all the time, under seeded faults. Each server is
//! this very test in a process of its own. `THRONG_FAULTS=200` makes the run longer, and
//! `THRONG_SEED` another.

use crate::{
    clock,
    database::{Database, Stall},
    meadows::*,
    wait_until,
};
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
const PERIOD: Duration = Duration::from_millis(500);
/// A server's ticks are at least so far apart.
const TICK: Duration = Duration::from_millis(25);
const MOST_LOST_TICKS: u32 =
    ((LEASE.as_millis() + PERIOD.as_millis()) / TICK.as_millis()) as u32 + 1;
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

#[derive(Clone, Copy, Debug)]
enum Fault {
    DeathAt(usize),
    Kill,
    Freeze,
    DatabaseCrash,
    DroppedConnections,
    StalledConnections,
    FailingWrites,
    FullDisk,
    LaggingStandby,
}

fn every_fault() -> impl Iterator<Item = Fault> + Clone {
    (0..STEPS.len()).map(Fault::DeathAt).chain([
        Fault::Kill,
        Fault::Freeze,
        Fault::DatabaseCrash,
        Fault::DroppedConnections,
        Fault::StalledConnections,
        Fault::FailingWrites,
        Fault::FullDisk,
        Fault::LaggingStandby,
    ])
}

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

/// Answers each line with the zones that it runs, and their ticks. A number in it is the step at which to die.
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
    (settings.name, settings.lease, settings.snapshot_period) = (name, LEASE, PERIOD);
    let storage = Storage::postgres(&std::env::var("THRONG_TEST_DATABASE").unwrap()).unwrap();
    let mut node = Node::start(Meadows::new(ZONES, true), &storage, settings).unwrap();
    loop {
        for line in questions.try_iter() {
            line.parse()
                .into_iter()
                .for_each(|step| *FATAL_STEP.lock().unwrap() = Some(step));
            println!(
                "\nzones:{}",
                String::from_iter(node.zones().map(|zone| format!(
                    "{}@{},",
                    zone.name(),
                    clock(zone)
                )))
            );
        }
        node.tick();
        std::thread::sleep(TICK);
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
            .env("THRONG_TEST_DATABASE", database.address_for(&name))
            .spawn()
            .unwrap();
        Self {
            name,
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
        }
    }

    fn ask(&mut self, line: &str) -> Vec<(String, u32)> {
        writeln!(self.process.stdin.as_ref().unwrap(), "{line}").unwrap();
        let mut lines = (&mut self.answers).lines().map(Result::unwrap);
        let zones = lines.find_map(|line| {
            Some(
                line.strip_prefix("zones:")?
                    .split_terminator(',')
                    .filter_map(|zone| zone.split_once('@'))
                    .map(|(zone, tick)| (zone.into(), tick.parse().unwrap()))
                    .collect(),
            )
        });
        zones.expect("a server has died by itself")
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

/// For so long, no zone runs further beyond its stored snapshot than the bound. Returns the furthest.
fn watch_loss(storage: &Storage, servers: &mut [Server], time: Duration) -> u32 {
    let (began, mut most) = (Instant::now(), 0);
    loop {
        let running = Vec::from_iter(servers.iter_mut().flat_map(|server| server.ask("")));
        let census = sound_census(storage);
        for (zone, tick) in running {
            let stored = census.zones.iter().find(|one| one.name.as_str() == zone);
            most = most.max(tick.saturating_sub(stored.unwrap().tick.unwrap()));
        }
        assert!(most <= MOST_LOST_TICKS, "{most} ticks would be lost");
        if began.elapsed() >= time {
            return most;
        }
    }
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
                    .map(|(zone, _)| (zone.clone(), Some(server.name.clone()))),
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
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let faults = number("THRONG_FAULTS", every_fault().count());
    let rng = &mut ThrongRng::new(number("THRONG_SEED", 20) as u64, 0);
    let database = Database::start();
    let (storage, mut slowest, mut most_lost) = (database.storage(), Duration::ZERO, 0);
    let mut servers = ["a", "b", "c"].map(|name| Server::start(name.into(), &database));
    wait_until("all is stored", || {
        storage
            .census()
            .is_ok_and(|census| census.zones.iter().all(|zone| zone.tick.is_some()))
    });
    for (number, fault) in every_fault().cycle().take(faults).enumerate() {
        std::thread::sleep(Duration::from_millis(rng.below(400).into()));
        println!("fault {number}: {fault:?}");
        let victim = &mut servers[rng.below(3) as usize];
        if matches!(fault, Fault::DeathAt(step) if STEPS[step].0 == "claimed") {
            *victim = Server::start(format!("server {number} before"), &database);
        } else {
            wait_until("the load is evened out", || !victim.ask("").is_empty());
        }
        let (name, before) = (victim.name.clone(), sound_census(&storage));
        let outage = (LEASE + PERIOD) * (10 + rng.below(10)) / 10;
        match fault {
            Fault::DeathAt(_) | Fault::Kill => {
                match fault {
                    Fault::DeathAt(step) => _ = victim.ask(&step.to_string()),
                    _ => victim.process.kill().unwrap(),
                }
                wait_until("it dies", || victim.process.try_wait().unwrap().is_some());
                slowest = slowest.max(await_heirs(&storage, &name));
                *victim = Server::start(format!("server {number}"), &database);
            }
            Fault::Freeze => {
                let _frozen = Stall::of(vec![victim.process.id() as i32]);
                slowest = slowest.max(await_heirs(&storage, &name));
            }
            Fault::DatabaseCrash => {
                database.control("crash");
                std::thread::sleep(LEASE * rng.below(20) / 10);
                database.control("start");
            }
            Fault::DroppedConnections => {
                for _ in 0..20 {
                    database.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()");
                    std::thread::sleep(Duration::from_millis(rng.below(80).into()));
                }
            }
            Fault::StalledConnections => {
                let mut backends = database.backends(&name, "true");
                backends.retain(|_| rng.below(4) > 0);
                let stall = Stall::of(backends);
                // One may hold a lock of PostgreSQL's own, which the census would wait for.
                let watched = std::thread::scope(|scope| {
                    scope.spawn(move || {
                        std::thread::sleep(outage);
                        drop(stall);
                    });
                    watch_loss(&storage, &mut servers, outage)
                });
                most_lost = most_lost.max(watched);
            }
            Fault::FailingWrites => {
                database.fail_snapshots(&format!("current_setting('application_name') = '{name}'"));
                most_lost = most_lost.max(watch_loss(&storage, &mut servers, outage));
                await_heirs(&storage, &name);
                database.fail_snapshots("false");
            }
            Fault::FullDisk => {
                database.fail_snapshots("true");
                most_lost = most_lost.max(watch_loss(&storage, &mut servers, outage));
                database.fail_snapshots("false");
            }
            Fault::LaggingStandby => {
                database.control("standby");
                std::thread::sleep(Duration::from_millis(rng.below(1_500).into()));
                database.control("promote");
            }
        }
        // The standby had all that was stored before it was made.
        wait_until("every zone is stored again", || {
            let after = sound_census(&storage);
            let ticks = || after.zones.iter().zip(&before.zones);
            assert!(ticks().all(|(now, old)| now.tick >= old.tick), "{after:?}");
            ticks().all(|(now, old)| now.tick > old.tick)
        });
        await_calm(&storage, &mut servers);
    }
    wait_until("agents still cross", || {
        sound_census(&storage).in_transit > 0
    });
    println!(
        "{faults} faults; the slowest take-over took {:.2} leases; {most_lost} ticks were at stake, of {MOST_LOST_TICKS} allowed",
        slowest.div_duration_f32(LEASE)
    );
}
