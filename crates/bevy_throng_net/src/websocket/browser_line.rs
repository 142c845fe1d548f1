//! A client's link, over a browser's WebSocket.

use super::{CLOSED, join_channel, split_channel, url_of};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_replicon::bytes::Bytes;
use js_sys::Uint8Array;
use std::sync::mpsc::{Receiver, channel};
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, MessageEvent, WebSocket};

pub(super) type LineMut<'w> = NonSendMut<'w, Line>;

#[derive(Default)]
pub(super) struct Line(Option<Result<Call, String>>);

struct Call {
    socket: WebSocket,
    /// A server drops a client that does not read, which bounds this.
    inbox: Receiver<Vec<u8>>,
    _listener: Closure<dyn FnMut(MessageEvent)>,
}

impl Drop for Call {
    fn drop(&mut self) {
        self.socket.set_onmessage(None);
        let _ = self.socket.close();
    }
}

impl Line {
    pub(super) fn install(app: &mut App) {
        app.init_non_send::<Self>();
    }

    pub(super) fn dial(address: String) -> Self {
        let refusal = |_| {
            format!("{address}: the browser refuses this address; a page on https needs wss://")
        };
        let call = WebSocket::new(&url_of(&address))
            .map_err(refusal)
            .map(|socket| {
                let (sender, inbox) = channel();
                let _listener = Closure::<dyn FnMut(_)>::new(move |event: MessageEvent| {
                    let bytes = event.data().dyn_into::<js_sys::ArrayBuffer>();
                    let _ = sender.send(
                        bytes
                            .map(|bytes| Uint8Array::new(&bytes).to_vec())
                            .unwrap_or_default(),
                    );
                });
                socket.set_binary_type(BinaryType::Arraybuffer);
                socket.set_onmessage(Some(_listener.as_ref().unchecked_ref()));
                Call {
                    socket,
                    inbox,
                    _listener,
                }
            });
        Self(Some(call))
    }

    pub(super) fn is_open(&mut self) -> Result<bool, String> {
        match &self.0 {
            Some(Ok(Call { socket, .. })) => match socket.ready_state() {
                WebSocket::CLOSED => Err(format!("{}: cannot connect", socket.url())),
                state => Ok(state == WebSocket::OPEN),
            },
            Some(Err(cause)) => Err(cause.clone()),
            None => Ok(false),
        }
    }

    pub(super) fn receive(
        &mut self,
        channels: usize,
        mut take: impl FnMut(usize, Bytes),
    ) -> Result<(), String> {
        let Some(Ok(call)) = &self.0 else {
            return Ok(());
        };
        for bytes in call.inbox.try_iter() {
            split_channel(bytes.into(), channels).map(|(channel, rest)| take(channel, rest))?;
        }
        match call.socket.ready_state() {
            WebSocket::OPEN => Ok(()),
            _ => Err(CLOSED.into()),
        }
    }

    pub(super) fn send(&mut self, messages: impl Iterator<Item = (usize, Bytes)>) {
        if let Some(Ok(Call { socket, .. })) = &self.0
            && socket.ready_state() == WebSocket::OPEN
        {
            for bytes in messages.flat_map(|(channel, bytes)| join_channel(channel, &bytes)) {
                let _ = socket.send_with_u8_array(&bytes);
            }
        }
    }
}
