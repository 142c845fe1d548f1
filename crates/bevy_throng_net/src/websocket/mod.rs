//! A back end for `bevy_replicon` over WebSocket, which a browser can reach.
//!
//! Each binary message is a channel's number in one byte, and then replicon's bytes. Sockets never block,
//! and every buffer has a bound. It speaks no TLS: put a proxy in front of a public server.

mod client;
#[cfg_attr(target_family = "wasm", path = "browser_line.rs")]
mod line;
#[cfg(not(target_family = "wasm"))]
mod server;
#[cfg(not(target_family = "wasm"))]
mod socket;

pub use client::DialPlugin;
#[cfg(not(target_family = "wasm"))]
pub use server::{ListenError, listen};

use bevy_replicon::bytes::Bytes;

const CLOSED: &str = "the other side has closed the connection";
const FOREIGN: &str = "the other side does not speak this protocol";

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

fn url_of(address: &str) -> String {
    match address.contains("://") {
        true => address.into(),
        false => format!("ws://{address}"),
    }
}
