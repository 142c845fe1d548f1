//! Figures for Prometheus.

use crate::Fault;
use bevy_throng::{TickClock, diagnostics::Counters};
use bevy_throng_net::Audience;
use prometheus::{
    CounterVec, Encoder, GaugeVec, Histogram, HistogramOpts, Opts, Registry, TextEncoder,
};
use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};
use throng_cluster::{Node, RunningZone};
use tiny_http::{Header, Response};

type Figure = (&'static str, &'static str, fn(&RunningZone) -> f64);

const GAUGES: [Figure; 4] = [
    ("agents", "Agents in the zone", |zone| {
        zone.stats().agents as f64
    }),
    ("clients", "Clients that watch the zone", |zone| {
        zone.world().resource::<Audience>().seats().len() as f64
    }),
    ("tick", "The zone's clock", |zone| {
        zone.world().resource::<TickClock>().tick().into()
    }),
    (
        "snapshot_age_seconds",
        "Since the zone was last stored",
        |zone| {
            zone.stats()
                .stored_at
                .map_or(f64::NAN, |at| at.elapsed().as_secs_f64())
        },
    ),
];

const COUNTERS: [Figure; 7] = [
    ("ticks_total", "Ticks run on this server", |zone| {
        zone.stats().ticks as f64
    }),
    ("tick_seconds_total", "Time in those ticks", |zone| {
        zone.stats().tick_time.as_secs_f64()
    }),
    ("snapshots_total", "Snapshots stored", |zone| {
        zone.stats().snapshots as f64
    }),
    ("snapshot_bytes_total", "Their size in storage", |zone| {
        zone.stats().snapshot_bytes as f64
    }),
    (
        "snapshot_copy_seconds_total",
        "Time that ticks spent on them",
        |zone| zone.stats().copy_time.as_secs_f64(),
    ),
    ("departures_total", "Parties that have left", |zone| {
        zone.stats().departures as f64
    }),
    (
        "arrivals_total",
        "Parties and new players that have come",
        |zone| zone.stats().arrivals as f64,
    ),
];

/// Answers every HTTP request with the figures of the last [`update`](Self::update).
pub struct Metrics {
    /// Where it listens.
    pub address: SocketAddr,
    ticks: Histogram,
    page: Arc<Mutex<Vec<u8>>>,
}

impl Metrics {
    /// Starts the thread that answers.
    pub fn serve(address: SocketAddr) -> Result<Self, Fault> {
        let server = tiny_http::Server::http(address)
            .map_err(|cause| format!("cannot listen on {address}: {cause}"))?;
        let buckets = prometheus::exponential_buckets(0.1 / 256.0, 2.0, 12)?;
        let ticks = HistogramOpts::new(
            "throng_tick_seconds",
            "A whole tick, with its snapshots and its clients",
        );
        let (ticks, page) = (
            Histogram::with_opts(ticks.buckets(buckets))?,
            Arc::new(Mutex::new(Vec::new())),
        );
        let metrics = Self {
            address: server.server_addr().to_ip().unwrap_or(address),
            ticks,
            page: page.clone(),
        };
        let format = Header::from_bytes("Content-Type", prometheus::TEXT_FORMAT)
            .map_err(|()| "a header is not ASCII")?;
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let page = page.lock().map(|page| page.clone()).unwrap_or_default();
                let _ = request.respond(Response::from_data(page).with_header(format.clone()));
            }
        });
        Ok(metrics)
    }

    /// Counts a tick.
    pub fn note_tick(&self, time: Duration) {
        self.ticks.observe(time.as_secs_f64());
    }

    /// Writes the page anew, so that a zone that has moved away is not on it.
    pub fn update(&self, node: &mut Node) -> Result<(), Fault> {
        let (registry, zones) = (Registry::new(), Vec::from_iter(node.zones()));
        let options = |name: &str, help: &str| Opts::new(format!("throng_zone_{name}"), help);
        for (name, help, read) in GAUGES {
            let gauges = GaugeVec::new(options(name, help), &["zone"])?;
            zones.iter().for_each(|zone| {
                gauges
                    .with_label_values(&[zone.name().as_str()])
                    .set(read(zone))
            });
            registry.register(Box::new(gauges))?;
        }
        for (name, help, read) in COUNTERS {
            let counters = CounterVec::new(options(name, help), &["zone"])?;
            zones.iter().for_each(|zone| {
                counters
                    .with_label_values(&[zone.name().as_str()])
                    .inc_by(read(zone))
            });
            registry.register(Box::new(counters))?;
        }
        let events = CounterVec::new(
            options("events_total", "The plugin's counters"),
            &["zone", "event"],
        )?;
        for zone in &zones {
            for (name, figure) in zone
                .world()
                .resource::<Counters>()
                .iter()
                .filter(|(_, figure)| !figure.is_gauge)
            {
                events
                    .with_label_values(&[zone.name().as_str(), name])
                    .inc_by(figure.value as f64);
            }
        }
        registry.register(Box::new(events))?;
        registry.register(Box::new(self.ticks.clone()))?;
        let mut page = Vec::new();
        TextEncoder::new().encode(&registry.gather(), &mut page)?;
        self.page
            .lock()
            .into_iter()
            .for_each(|mut shown| *shown = std::mem::take(&mut page));
        Ok(())
    }
}
