//! A client's link, over a socket of the system's.

use super::{
    Authorities, DIALLED_HOST, DialSettings,
    address::{unbracketed, url_of},
    socket::{SILENT, Socket, receive, send, tolerate},
    split_channel,
    tls::Stream,
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_replicon::bytes::Bytes;
use std::{
    error::Error,
    net::{TcpStream, ToSocketAddrs},
    thread::JoinHandle,
    time::Duration,
};
use tungstenite::{HandshakeError, client::IntoClientRequest, protocol::WebSocketConfig};

const TIMEOUT: Duration = Duration::from_secs(3);
/// In one frame, so that a flood cannot hold it up for ever.
const MOST_MESSAGES: usize = 4_096;

pub(super) type LineMut<'w> = ResMut<'w, Line>;

#[derive(Resource, Default)]
pub(super) struct Line {
    /// Looking up a name blocks, so a thread does all up to the handshake.
    dialling: Option<JoinHandle<Result<Socket, String>>>,
    socket: Option<Socket>,
}

impl Line {
    pub(super) fn install(app: &mut App) {
        app.init_resource::<Self>();
    }

    pub(super) fn dial(address: String, settings: &DialSettings) -> Self {
        let settings = settings.clone();
        let dial =
            move || connect(&address, &settings).map_err(|error| format!("{address}: {error}"));
        Self {
            dialling: std::thread::Builder::new().spawn(dial).ok(),
            socket: None,
        }
    }

    pub(super) fn is_open(&mut self) -> Result<bool, String> {
        if let Some(thread) = self.dialling.take_if(|thread| thread.is_finished()) {
            self.socket = Some(thread.join().map_err(|_| "connecting has failed")??);
        }
        Ok(self.socket.is_some())
    }

    pub(super) fn receive(
        &mut self,
        channels: usize,
        mut take: impl FnMut(usize, Bytes),
    ) -> Result<(), String> {
        let take =
            |bytes| split_channel(bytes, channels).map(|(channel, rest)| take(channel, rest));
        self.socket
            .as_mut()
            .map_or(Ok(()), |socket| receive(socket, MOST_MESSAGES, take))
    }

    /// The next read finds any failure, after whatever the server has said last.
    pub(super) fn send(&mut self, mut messages: impl Iterator<Item = (usize, Bytes)>) {
        if let Some(socket) = &mut self.socket {
            let _ = messages.try_for_each(|(channel, bytes)| send(socket, channel, &bytes));
            let _ = tolerate(socket.flush());
        }
    }
}

fn connect(address: &str, settings: &DialSettings) -> Result<Socket, Box<dyn Error>> {
    let mut request = url_of(address, settings.allows_cleartext)?.into_client_request()?;
    let uri = request.uri().clone();
    let host = uri.host().ok_or("the address names no host")?;
    request.headers_mut().insert(DIALLED_HOST, host.parse()?);
    let (host, is_secure) = (unbracketed(host), uri.scheme_str() == Some("wss"));
    let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
    let mut tcp = Err(std::io::ErrorKind::NotFound.into());
    for address in (host, port).to_socket_addrs()? {
        // A resolver may say that even `localhost` is elsewhere.
        if is_secure || settings.allows_cleartext || address.ip().to_canonical().is_loopback() {
            tcp = tcp.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
        }
    }
    let tcp = tcp?;
    tcp.set_nodelay(true)?;
    tcp.set_read_timeout(Some(TIMEOUT))?;
    let stream = match (is_secure, &settings.authorities) {
        (true, Some(authorities)) => authorities.connect(host, tcp)?,
        (true, None) => Authorities::system()?.connect(host, tcp)?,
        (false, _) => Stream::clear(tcp),
    };
    let config = WebSocketConfig::default()
        .read_buffer_size(4096)
        .write_buffer_size(4096)
        .max_write_buffer_size(1 << 20);
    let handshake = tungstenite::client::client_with_config(request, stream, Some(config));
    let (socket, _) = handshake.map_err(|failure| match failure {
        HandshakeError::Interrupted(_) => SILENT.into(),
        HandshakeError::Failure(tungstenite::Error::Http(answer)) => {
            let body = String::from_utf8_lossy(answer.body().as_deref().unwrap_or_default());
            let start = body.chars().take_while(|one| !one.is_control()).take(120);
            format!("{}: {}", answer.status(), String::from_iter(start))
        }
        HandshakeError::Failure(error) if is_secure => error.to_string(),
        HandshakeError::Failure(error) => format!("{error}; a server with TLS needs wss://"),
    })?;
    socket.get_ref().tcp.set_nonblocking(true)?;
    Ok(socket)
}
