//! The page that Prometheus reads.

use crate::Server;
use bevy_throng::{TickClock, diagnostics::Counters, zone::ZoneName};
use bevy_throng_net::{Audience, websocket::Occupancy};
use prometheus::{
    Counter, CounterVec, Gauge, GaugeVec, Histogram, HistogramOpts, Opts, Registry, Result,
    TextEncoder,
};
use std::{
    collections::BTreeMap,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};
use throng_cluster::{RunningZone, ZoneStats};

/// What was last seen of a zone.
#[derive(Default)]
struct Reading {
    is_running: bool,
    stats: ZoneStats,
    clients: usize,
    tick: u32,
    stored_at: f64,
    events: Vec<(String, u64)>,
}

type Figure = (&'static str, &'static str, fn(&Reading) -> f64);

const GAUGES: [Figure; 5] = [
    ("running", "1 while the zone ticks on this server", |zone| {
        zone.is_running.into()
    }),
    (
        "agents",
        "Agents that this server runs in the zone",
        |zone| zone.stats.agents as f64,
    ),
    ("clients", "Clients that watch the zone", |zone| {
        zone.clients as f64
    }),
    ("tick", "The zone's clock", |zone| zone.tick.into()),
    (
        "last_snapshot_timestamp_seconds",
        "When this server last stored the zone, or 0",
        |zone| zone.stored_at,
    ),
];

const COUNTERS: [Figure; 7] = [
    ("ticks_total", "Ticks run on this server", |zone| {
        zone.stats.ticks as f64
    }),
    ("tick_seconds_total", "Time in those ticks", |zone| {
        zone.stats.tick_time.as_secs_f64()
    }),
    ("snapshots_total", "Snapshots stored", |zone| {
        zone.stats.snapshots as f64
    }),
    ("snapshot_bytes_total", "Their size in storage", |zone| {
        zone.stats.snapshot_bytes as f64
    }),
    (
        "snapshot_copy_seconds_total",
        "Time that ticks spent on them",
        |zone| zone.stats.copy_time.as_secs_f64(),
    ),
    ("departures_total", "Parties that have left", |zone| {
        zone.stats.departures as f64
    }),
    (
        "arrivals_total",
        "Parties and new players that have come",
        |zone| zone.stats.arrivals as f64,
    ),
];

fn timestamp(time: Instant) -> f64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    (now.unwrap_or_default().saturating_sub(time.elapsed())).as_secs_f64()
}

impl Reading {
    fn update(&mut self, zone: &RunningZone) {
        let (world, stats) = (zone.world(), zone.stats());
        let counters = world.resource::<Counters>().iter();
        let events = counters.filter(|(_, figure)| !figure.is_gauge);
        let news = stats
            .stored_at
            .filter(|_| stats.stored_at != self.stats.stored_at);
        *self = Self {
            is_running: true,
            stats,
            clients: world.resource::<Audience>().seats().len(),
            tick: world.resource::<TickClock>().tick(),
            stored_at: news.map_or(self.stored_at, timestamp),
            events: events
                .map(|(name, figure)| (name.into(), figure.value))
                .collect(),
        };
    }
}

pub(super) struct Figures {
    ticks: Histogram,
    /// All that have run here. If a series ended with its zone, so would the alerts on it.
    zones: BTreeMap<ZoneName, Reading>,
}

impl Figures {
    pub(super) fn new() -> Result<Self> {
        let ticks = HistogramOpts::new(
            "throng_tick_seconds",
            "A whole tick, with its snapshots and its clients",
        );
        let buckets = prometheus::exponential_buckets(0.1 / 256.0, 2.0, 12)?;
        Ok(Self {
            ticks: Histogram::with_opts(ticks.buckets(buckets))?,
            zones: BTreeMap::new(),
        })
    }

    pub(super) fn note_tick(&self, time: Duration) {
        self.ticks.observe(time.as_secs_f64());
    }

    pub(super) fn page(&mut self, server: &mut Server) -> Result<String> {
        // So that sums over servers count no agent twice.
        for zone in self.zones.values_mut() {
            (zone.is_running, zone.stats.agents, zone.clients) = (false, 0, 0);
        }
        for zone in server.node.zones() {
            self.zones
                .entry(zone.name().clone())
                .or_default()
                .update(zone);
        }
        let registry = Registry::new();
        registry.register(Box::new(self.ticks.clone()))?;
        add_server(
            &registry,
            server.node.health().storage_errors,
            server.occupancy(),
        )?;
        if let Some(end) = server.certificate_expires() {
            let gauge = Gauge::new(
                "throng_certificate_expiry_timestamp_seconds",
                "When the certificate that clients are shown ends",
            )?;
            gauge.set(
                end.duration_since(UNIX_EPOCH)
                    .unwrap_or_default()
                    .as_secs_f64(),
            );
            registry.register(Box::new(gauge))?;
        }
        self.add_zones(&registry)?;
        TextEncoder::new().encode_to_string(&registry.gather())
    }

    fn add_zones(&self, registry: &Registry) -> Result<()> {
        let options = |name: &str, help: &str| Opts::new(format!("throng_zone_{name}"), help);
        for (name, help, read) in GAUGES {
            let gauges = GaugeVec::new(options(name, help), &["zone"])?;
            for (zone, reading) in &self.zones {
                gauges
                    .with_label_values(&[zone.as_str()])
                    .set(read(reading));
            }
            registry.register(Box::new(gauges))?;
        }
        for (name, help, read) in COUNTERS {
            let counters = CounterVec::new(options(name, help), &["zone"])?;
            for (zone, reading) in &self.zones {
                counters
                    .with_label_values(&[zone.as_str()])
                    .inc_by(read(reading));
            }
            registry.register(Box::new(counters))?;
        }
        let events = options("events_total", "The plugin's counters");
        let events = CounterVec::new(events, &["zone", "event"])?;
        for (zone, reading) in &self.zones {
            for (name, count) in &reading.events {
                events
                    .with_label_values(&[zone.as_str(), name])
                    .inc_by(*count as f64);
            }
        }
        registry.register(Box::new(events))
    }
}

fn add_server(registry: &Registry, storage_errors: u64, occupancy: Occupancy) -> Result<()> {
    for (name, help, value) in [
        (
            "throng_clients",
            "Clients that are connected",
            occupancy.clients as f64,
        ),
        (
            "throng_clients_limit",
            "Clients that there is room for",
            occupancy.most_clients as f64,
        ),
        (
            "throng_last_tick_timestamp_seconds",
            "When a tick last wrote this page",
            timestamp(Instant::now()),
        ),
    ] {
        let gauge = Gauge::new(name, help)?;
        gauge.set(value);
        registry.register(Box::new(gauge))?;
    }
    for (name, help, value) in [
        (
            "throng_clients_turned_away_total",
            "Connections that were told that the server is full",
            occupancy.turned_away,
        ),
        (
            "throng_storage_errors_total",
            "Calls to storage that failed or ran out of time",
            storage_errors,
        ),
    ] {
        let counter = Counter::new(name, help)?;
        counter.inc_by(value as f64);
        registry.register(Box::new(counter))?;
    }
    Ok(())
}
