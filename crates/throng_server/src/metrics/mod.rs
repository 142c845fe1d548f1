//! Figures for Prometheus, and answers for whatever restarts a server or sends it players.

mod figures;
mod http;
mod probes;

use crate::{Fault, Server};
use figures::Figures;
use hyper::StatusCode;
use probes::Pulse;
use std::{
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

/// How often the figures are written anew.
const PERIOD: Duration = Duration::from_secs(1);

/// Answers `/metrics`, `/livez` and `/readyz` on a thread of its own, from what it was last
/// [told](Self::note_tick).
pub struct Metrics {
    /// Where it listens.
    pub address: SocketAddr,
    figures: Figures,
    written_at: Option<Instant>,
    board: Arc<Mutex<Board>>,
}

struct Board {
    page: String,
    pulse: Pulse,
}

fn lock(board: &Mutex<Board>) -> MutexGuard<'_, Board> {
    board.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Metrics {
    /// Starts the thread that answers. A tick or a call to storage that takes `hang` counts as hung.
    pub fn serve(address: SocketAddr, hang: Duration) -> Result<Self, Fault> {
        let board = Arc::new(Mutex::new(Board {
            page: String::new(),
            pulse: Pulse::starting(),
        }));
        let shared = board.clone();
        let pages = move |path: &str| {
            let board = lock(&shared);
            let verdict = match path {
                "/" | "/metrics" => return (StatusCode::OK, board.page.clone()),
                "/livez" => board.pulse.liveness(hang),
                "/readyz" => board.pulse.readiness(hang),
                _ => {
                    return (
                        StatusCode::NOT_FOUND,
                        "see /metrics, /livez and /readyz\n".into(),
                    );
                }
            };
            match verdict {
                Ok(()) => (StatusCode::OK, "ok\n".into()),
                Err(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("{cause}\n")),
            }
        };
        Ok(Self {
            address: http::serve(address, Arc::new(pages))
                .map_err(|cause| format!("cannot listen on {address}: {cause}"))?,
            figures: Figures::new()?,
            written_at: None,
            board,
        })
    }

    /// Call it after each tick, with the time that it took.
    pub fn note_tick(&mut self, server: &mut Server, time: Duration, is_stopping: bool) {
        self.figures.note_tick(time);
        let (health, is_ready) = (server.node.health(), server.node.is_ready());
        let is_starting = lock(&self.board).pulse.is_starting();
        if is_starting || self.written_at.is_none_or(|at| at.elapsed() >= PERIOD) {
            self.written_at = Some(Instant::now());
            match self.figures.page(server) {
                Ok(page) => lock(&self.board).page = page,
                Err(cause) => tracing::error!("the metrics cannot be written: {cause}"),
            }
        }
        let pulse = &mut lock(&self.board).pulse;
        pulse.certificate_expires = server.certificate_expires();
        pulse.beat(&health, is_ready, is_stopping);
    }
}
