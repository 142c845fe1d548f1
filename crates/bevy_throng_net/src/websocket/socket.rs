//! Reading and writing a socket that never blocks.

use super::{CLOSED, FOREIGN, join_channel, tls::Stream};
use bevy_replicon::bytes::Bytes;
use std::io::ErrorKind;
use tungstenite::{Error, Message, WebSocket};

pub(super) type Socket = WebSocket<Stream>;

pub(super) const SILENT: &str = "the server does not answer";

fn is_pending(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock)
}

/// Passes on up to `most` messages, and says why the link has ended if it has.
pub(super) fn receive(
    socket: &mut Socket,
    most: usize,
    mut take: impl FnMut(Bytes) -> Result<(), &'static str>,
) -> Result<(), String> {
    for _ in 0..most {
        match socket.read() {
            Ok(Message::Binary(bytes)) => take(bytes)?,
            Ok(Message::Ping(_) | Message::Pong(_)) => {}
            Ok(Message::Close(_)) => return Err(CLOSED.into()),
            Ok(_) => return Err(FOREIGN.into()),
            Err(error) if is_pending(&error) => break,
            Err(error) => return Err(error.to_string()),
        }
    }
    Ok(())
}

/// What the socket cannot take yet stays in its buffer.
pub(super) fn tolerate(written: Result<(), Error>) -> Result<(), String> {
    written.or_else(|error| match error {
        Error::WriteBufferFull(_) => Err("the other side does not read what it is sent".into()),
        _ if is_pending(&error) => Ok(()),
        _ => Err(error.to_string()),
    })
}

pub(super) fn send(socket: &mut Socket, channel: usize, bytes: &[u8]) -> Result<(), String> {
    tolerate(socket.write(Message::binary(join_channel(channel, bytes)?)))
}
