//! A client's link, over a socket of the system's.

use super::{
    socket::{Socket, receive, send, tolerate},
    url_of,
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
use tungstenite::{client::IntoClientRequest, protocol::WebSocketConfig};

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

    pub(super) fn dial(address: String) -> Self {
        let dial = move || connect(&address).map_err(|error| format!("{address}: {error}"));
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
        take: impl FnMut(usize, Bytes),
    ) -> Result<(), String> {
        self.socket.as_mut().map_or(Ok(()), |socket| {
            receive(socket, channels, MOST_MESSAGES, take)
        })
    }

    /// The next read finds any failure, after whatever the server has said last.
    pub(super) fn send(&mut self, mut messages: impl Iterator<Item = (usize, Bytes)>) {
        if let Some(socket) = &mut self.socket {
            let _ = messages.try_for_each(|(channel, bytes)| send(socket, channel, &bytes));
            let _ = tolerate(socket.flush());
        }
    }
}

fn connect(address: &str) -> Result<Socket, Box<dyn Error>> {
    let request = url_of(address).into_client_request()?;
    let uri = request.uri();
    let host = uri.host().filter(|_| uri.scheme_str() == Some("ws"));
    let host = host.ok_or("the address must be HOST:PORT, or begin with ws://")?;
    let mut stream = Err(std::io::ErrorKind::NotFound.into());
    for address in format!("{host}:{}", uri.port_u16().unwrap_or(80)).to_socket_addrs()? {
        stream = stream.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    let stream = stream?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    let config = WebSocketConfig::default()
        .read_buffer_size(4096)
        .write_buffer_size(4096)
        .max_write_buffer_size(1 << 20);
    let (socket, _) = tungstenite::client::client_with_config(request, stream, Some(config))?;
    socket.get_ref().set_nonblocking(true)?;
    Ok(socket)
}
