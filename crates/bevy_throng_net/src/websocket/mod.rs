//! A back end for `bevy_replicon` over WebSocket, which a browser can reach, with TLS by `rustls`.
//!
//! Each binary message is a channel's number in one byte, and then replicon's bytes. An empty one from a
//! client says that its page is hidden. Sockets never block, and every buffer has a bound.

mod address;
mod client;
#[cfg_attr(target_family = "wasm", path = "browser_line.rs")]
mod line;
#[cfg(not(target_family = "wasm"))]
mod server;
#[cfg(not(target_family = "wasm"))]
mod socket;
#[cfg(not(target_family = "wasm"))]
mod tls;

pub use address::is_local;
pub use client::{DialPlugin, DialSettings};
#[cfg(not(target_family = "wasm"))]
pub use {
    server::{ListenError, ListenSettings, Occupancy, listen},
    tls::{Authorities, Certificate, TlsError},
};

use bevy_replicon::bytes::Bytes;

const CLOSED: &str = "the other side has closed the connection";
const FOREIGN: &str = "the other side does not speak this protocol";

/// The host that a native client has dialled. Unlike `Host`, proxies leave it as it is.
#[cfg(not(target_family = "wasm"))]
const DIALLED_HOST: &str = "throng-host";

fn split_channel(bytes: Bytes, channels: usize) -> Result<(usize, Bytes), &'static str> {
    let channel = bytes
        .first()
        .map(|&first| usize::from(first))
        .filter(|&own| own < channels);
    Ok((channel.ok_or(FOREIGN)?, bytes.slice(1..)))
}

fn join_channel(channel: usize, bytes: &[u8]) -> Result<Vec<u8>, &'static str> {
    let channel = u8::try_from(channel).map_err(|_| "there are over 256 channels")?;
    Ok([&[channel], bytes].concat())
}
