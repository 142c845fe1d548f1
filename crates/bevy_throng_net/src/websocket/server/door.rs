//! The sockets that are not yet a client's, and those that are no longer.

use super::{ListenSettings, policy::Policy};
use crate::websocket::{socket::Socket, tls::Stream};
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use std::{
    collections::VecDeque,
    io::{self, ErrorKind, Read},
    net::{Shutdown, TcpListener, TcpStream},
    time::Duration,
};
use tungstenite::{
    HandshakeError, ServerHandshake, handshake::MidHandshake, protocol::WebSocketConfig,
};

const LONGEST_MESSAGE: usize = 16 << 10;

/// What may wait for one client to read it.
const LONGEST_BACKLOG: usize = 8 << 20;

/// For a handshake, and for a dismissed client to read why.
const GRACE: Duration = Duration::from_secs(5);

/// For each of the two while others wait, so that idle sockets cannot shut players out.
const LEAST_GRACE: [Duration; 2] = [Duration::from_secs(1), Duration::from_millis(200)];

/// For the handshakes of one frame, since those of TLS cost time that the ticks need. A server with long
/// frames gives them a quarter of each.
const HANDSHAKE_TIME: Duration = Duration::from_millis(10);

type Handshake = MidHandshake<ServerHandshake<Stream, Policy>>;

#[derive(Resource)]
pub(super) struct Door {
    listener: TcpListener,
    /// For `opening` and `closing` together. Further connections wait in the kernel.
    room: usize,
    opening: VecDeque<(Instant, Handshake)>,
    closing: Vec<(Instant, Socket)>,
    attended_at: Instant,
}

impl Door {
    pub(super) fn new(listener: TcpListener, room: usize) -> Self {
        Self {
            listener,
            room,
            opening: VecDeque::new(),
            closing: Vec::new(),
            attended_at: Instant::now(),
        }
    }

    /// Takes new connections, and returns the sockets whose handshakes have ended.
    pub(super) fn let_in(&mut self, settings: &ListenSettings, is_keyless: bool) -> Vec<Socket> {
        let is_crowded = self.opening.len() + self.closing.len() >= self.room;
        let [to_open, to_close] = if is_crowded { LEAST_GRACE } else { [GRACE; 2] };
        // However long a frame is, each has had a few.
        let frame = self.attended_at.elapsed();
        self.opening
            .retain(|(since, _)| since.elapsed() < to_open.max(3 * frame));
        self.closing
            .retain_mut(|(since, socket)| since.elapsed() < to_close && is_closing(socket));
        let mut policy = None;
        while self.opening.len() + self.closing.len() < self.room
            && let Ok((tcp, _)) = self.listener.accept()
        {
            let policy = policy.get_or_insert_with(|| Policy {
                is_keyless,
                origins: settings.origins.as_slice().into(),
            });
            let handshake = begin(tcp, settings, policy.clone());
            self.opening
                .extend(handshake.map(|handshake| (Instant::now(), handshake)));
        }
        let (began, mut sockets) = (Instant::now(), Vec::new());
        for _ in 0..self.opening.len() {
            let in_time = |_: &mut _| began.elapsed() < HANDSHAKE_TIME.max(frame / 3);
            let Some((since, handshake)) = self.opening.pop_front_if(in_time) else {
                break;
            };
            match handshake.handshake() {
                Ok(socket) => sockets.push(socket),
                Err(HandshakeError::Interrupted(half)) => self.opening.push_back((since, half)),
                Err(HandshakeError::Failure(error)) => {
                    tracing::debug!("a handshake failed: {error}");
                }
            }
        }
        self.attended_at = Instant::now();
        sockets
    }

    /// Closing with unread bytes would reset the connection, and the client might miss the reason.
    pub(super) fn see_out(&mut self, mut socket: Socket) {
        let _ = socket.close(None);
        // With no room, it could take a file that storage needs.
        if is_closing(&mut socket) && self.opening.len() + self.closing.len() < self.room {
            self.closing.push((Instant::now(), socket));
        }
    }
}

fn begin(tcp: TcpStream, settings: &ListenSettings, policy: Policy) -> io::Result<Handshake> {
    let config = WebSocketConfig::default()
        .read_buffer_size(1024)
        .write_buffer_size(4096)
        .max_write_buffer_size(LONGEST_BACKLOG)
        .max_message_size(Some(LONGEST_MESSAGE))
        .max_frame_size(Some(LONGEST_MESSAGE));
    tcp.set_nonblocking(true).and(tcp.set_nodelay(true))?;
    let stream = match &settings.certificate {
        Some(certificate) => certificate.accept(tcp)?,
        None => Stream::clear(tcp),
    };
    Ok(ServerHandshake::start(stream, policy, Some(config)))
}

/// Sends what is left, and says whether the other side has yet to hang up.
fn is_closing(socket: &mut Socket) -> bool {
    if socket.flush().is_ok() {
        let _ = socket.get_ref().tcp.shutdown(Shutdown::Write);
    }
    match socket.get_mut().tcp.read(&mut [0; 4096]) {
        Ok(count) => count > 0,
        Err(error) => error.kind() == ErrorKind::WouldBlock,
    }
}
