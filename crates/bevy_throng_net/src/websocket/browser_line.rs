//! A client's link, over a browser's WebSocket.

use super::{CLOSED, DialSettings, address::url_of, join_channel, split_channel};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_replicon::bytes::Bytes;
use js_sys::{ArrayBuffer, Uint8Array};
use std::{cell::RefCell, rc::Rc, time::Duration};
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, MessageEvent, WebSocket};
use web_time::Instant;

/// A page that has drawn no frame for so long is taken to be hidden.
const HIDDEN_AFTER: Duration = Duration::from_secs(2);

pub(super) type LineMut<'w> = NonSendMut<'w, Line>;

#[derive(Default)]
pub(super) struct Line(Option<Result<Call, String>>);

struct Call {
    socket: WebSocket,
    inbox: Rc<RefCell<Inbox>>,
    _listener: Closure<dyn FnMut(MessageEvent)>,
}

struct Inbox {
    /// A server sends a hidden page a few bytes a second.
    messages: Vec<Vec<u8>>,
    /// When a frame last looked, or the server was last told that none does.
    attended_at: Instant,
}

impl Call {
    fn new(socket: WebSocket) -> Self {
        let inbox = Rc::new(RefCell::new(Inbox {
            messages: Vec::new(),
            attended_at: Instant::now(),
        }));
        let (shared, replier) = (inbox.clone(), socket.clone());
        // A hidden page gets no frames and hardly any timers, but it still gets these events.
        let _listener = Closure::<dyn FnMut(_)>::new(move |event: MessageEvent| {
            let bytes = event.data().dyn_into::<ArrayBuffer>();
            let bytes = bytes.map(|bytes| Uint8Array::new(&bytes).to_vec());
            let mut inbox = shared.borrow_mut();
            inbox.messages.push(bytes.unwrap_or_default());
            if inbox.attended_at.elapsed() >= HIDDEN_AFTER {
                inbox.attended_at = Instant::now();
                let _ = replier.send_with_u8_array(&[]);
            }
        });
        socket.set_binary_type(BinaryType::Arraybuffer);
        socket.set_onmessage(Some(_listener.as_ref().unchecked_ref()));
        Self {
            socket,
            inbox,
            _listener,
        }
    }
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

    pub(super) fn dial(address: String, settings: &DialSettings) -> Self {
        let refusal = |_| "the browser refuses this address; a page on https needs wss://";
        let socket = url_of(&address, settings.allows_cleartext)
            .and_then(|url| WebSocket::new(&url).map_err(refusal))
            .map_err(|cause| format!("{address}: {cause}"));
        Self(Some(socket.map(Call::new)))
    }

    pub(super) fn is_open(&mut self) -> Result<bool, String> {
        match &self.0 {
            // A full server has said so and hung up.
            Some(Ok(call)) if !call.inbox.borrow().messages.is_empty() => Ok(true),
            Some(Ok(Call { socket, .. })) => match socket.ready_state() {
                // A browser does not tell a page why.
                WebSocket::CLOSED => Err(format!(
                    "{}: no server is there, its certificate is wrong, or it refuses this page",
                    socket.url()
                )),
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
        for bytes in call.inbox.borrow_mut().messages.drain(..) {
            split_channel(bytes.into(), channels).map(|(channel, rest)| take(channel, rest))?;
        }
        match call.socket.ready_state() {
            WebSocket::OPEN => Ok(()),
            _ => Err(CLOSED.into()),
        }
    }

    pub(super) fn send(&mut self, messages: impl Iterator<Item = (usize, Bytes)>) {
        if let Some(Ok(Call { socket, inbox, .. })) = &self.0
            && socket.ready_state() == WebSocket::OPEN
        {
            inbox.borrow_mut().attended_at = Instant::now();
            for bytes in messages.flat_map(|(channel, bytes)| join_channel(channel, &bytes)) {
                let _ = socket.send_with_u8_array(&bytes);
            }
        }
    }
}
