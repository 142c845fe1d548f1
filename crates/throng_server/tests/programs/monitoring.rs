//! The port for metrics and probes.

use crate::*;
use bevy_throng_net::Admission;
use std::{
    io::{Read, Write},
    net::TcpStream,
    time::UNIX_EPOCH,
};
use tempfile::tempdir;
use throng_cluster::{NodeSettings, Storage};
use throng_scenes::{Rules, SceneConfig};
use throng_server::{Metrics, SceneGame, Server};

const RUNNING: &str = "throng_zone_running{zone=\"wander 1\"}";
const STORED_AT: &str = "throng_zone_last_snapshot_timestamp_seconds{zone=\"wander 1\"}";

fn send(address: &str, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).unwrap();
    let _ = stream.write_all(request.as_bytes());
    stream
}

/// The status and the body.
pub fn get(address: &str, path: &str) -> (u16, String) {
    let (request, mut answer) = (
        format!("GET {path} HTTP/1.1\r\nHost: here\r\n\r\n"),
        String::new(),
    );
    send(address, &request).read_to_string(&mut answer).unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), body.into())
}

pub fn figure(address: &str, series: &str) -> Option<f64> {
    let (_, page) = get(address, "/metrics");
    (page.lines()).find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(90));
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn fails_with(address: &str, path: &str, cause: &str) -> bool {
    let (status, body) = get(address, path);
    status == 503 && body.contains(cause)
}

#[test]
fn no_request_harms_the_port_or_holds_up_a_scrape() {
    let (folder, began) = (
        tempdir().unwrap(),
        UNIX_EPOCH.elapsed().unwrap().as_secs_f64(),
    );
    let server = Running::start(&mut command(
        SERVER,
        folder.path(),
        "wander --agents 10 --zones 1",
    ));
    let start = "GET /metrics HTTP/1.1\r\nHost: here\r\n";
    let mut held = Vec::new();
    for rest in [
        "Content-Length: 99999999999999\r\n\r\n",
        "Content-Length: 99999999999999999999999\r\n\r\n",
        "Content-Length: 2000\r\n\r\nand no more",
        "Content-Length: 5\r\nExpect: 100-continue\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\nffffffffffff\r\n",
        "Unfinished: ",
        "\0\u{ff}\r\n\r\n",
        &format!("Long: {}\r\n\r\n", "x".repeat(40_000)),
    ] {
        held.extend((0..20).map(|_| send(&server.metrics, &format!("{start}{rest}"))));
        assert_eq!(figure(&server.metrics, RUNNING), Some(1.0), "{rest:.40}");
    }
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    assert!((began..now).contains(&figure(&server.metrics, STORED_AT).unwrap()));
    wait_until(|| get(&server.metrics, "/readyz") == (200, "ok\n".into()));
    assert_eq!(
        ["/livez", "/other"].map(|path| get(&server.metrics, path).0),
        [200, 404]
    );
    server.stop();
}

#[test]
fn both_probes_fail_while_the_tick_hangs() {
    let (folder, mut config) = (tempdir().unwrap(), SceneConfig::new(Rules::Wander));
    config.agents = 10;
    let mut metrics =
        Metrics::serve("127.0.0.1:0".parse().unwrap(), Duration::from_secs(2)).unwrap();
    let address = metrics.address.to_string();
    assert!(fails_with(&address, "/readyz", "starting"));
    let mut server = Server::start(
        SceneGame::new(config, Some(1), false).unwrap(),
        &Storage::folder(folder.path()),
        "127.0.0.1:0".parse().unwrap(),
        Admission::Anyone,
        NodeSettings::default(),
    )
    .unwrap();
    let mut tick_until_well = || {
        wait_until(|| {
            server.tick();
            metrics.note_tick(&mut server, Duration::ZERO, false);
            ["/livez", "/readyz"].map(|path| get(&address, path).0) == [200; 2]
        });
    };
    tick_until_well();
    wait_until(|| fails_with(&address, "/livez", "no tick has ended"));
    assert!(fails_with(&address, "/readyz", "no tick has ended"));
    tick_until_well();
    metrics.note_tick(&mut server, Duration::ZERO, true);
    assert!(fails_with(&address, "/readyz", "stopping"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn storage_that_hangs_fails_the_probes_is_counted_and_leaves_the_zones_figures() {
    let folder = tempdir().unwrap();
    let (_database, url) = Database::start(folder.path());
    let arguments = "wander --agents 10 --zones 1 --lease 2 --snapshot-every 1 --hang-after 0.3";
    let server =
        Running::start(command(SERVER, folder.path(), arguments).env("THRONG_DATABASE_URL", &url));
    let (port, errors) = (&server.metrics, "throng_storage_errors_total");
    let before = figure(port, errors).unwrap();

    let mut client = postgres::Client::connect(url.trim(), postgres::NoTls).unwrap();
    client
        .batch_execute("BEGIN; LOCK TABLE throng_zones")
        .unwrap();
    wait_until(|| fails_with(port, "/livez", "a call to storage has taken"));
    wait_until(|| figure(port, RUNNING) == Some(0.0) && figure(port, errors) > Some(before));
    assert!(fails_with(port, "/readyz", "storage"));
    let stored_at = figure(port, STORED_AT);
    assert!(stored_at > Some(0.0));
    assert!(figure(port, "throng_zone_ticks_total{zone=\"wander 1\"}") > Some(0.0));

    drop(client);
    wait_until(|| get(port, "/readyz").0 == 200 && figure(port, STORED_AT) > stored_at);
    server.stop();
}
