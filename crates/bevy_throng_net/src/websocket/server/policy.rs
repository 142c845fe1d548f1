//! Which requests may become WebSockets.

use crate::websocket::{DIALLED_HOST, is_local};
use std::sync::Arc;
use tungstenite::{
    handshake::server::{Callback, ErrorResponse, Request, Response},
    http::StatusCode,
};

/// What proxies add to a request.
const PROXY_HEADERS: [&str; 6] = [
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
];

#[derive(Clone)]
pub(super) struct Policy {
    pub(super) is_keyless: bool,
    pub(super) origins: Arc<[String]>,
}

/// As a browser writes it.
fn usual_form(origin: &str) -> String {
    let origin = origin.trim().trim_end_matches('/').to_ascii_lowercase();
    let usual_port = match origin.starts_with("https://") {
        true => ":443",
        false => ":80",
    };
    origin.strip_suffix(usual_port).unwrap_or(&origin).into()
}

pub(super) fn is_origin(text: &str) -> bool {
    usual_form(text)
        .split_once("://")
        .is_some_and(|(scheme, host)| {
            !scheme.is_empty() && !host.is_empty() && !host.contains(['/', '*', ' ', '?', '#'])
        })
}

impl Policy {
    fn check(&self, request: &Request) -> Result<(), &'static str> {
        let values = |name: &str| {
            let all = request.headers().get_all(name).into_iter();
            all.map(|value| value.to_str().unwrap_or_default())
        };
        let is_from_afar = PROXY_HEADERS.iter().any(|name| values(name).count() > 0)
            || !values("host").chain(values(DIALLED_HOST)).all(is_local);
        if self.is_keyless && is_from_afar {
            return Err("a server without a token key takes no connection through a proxy");
        }
        let is_welcome = |origin: &str| match self.origins.is_empty() {
            // A page cannot play without a token, which no browser adds by itself.
            true => !self.is_keyless || is_local(origin),
            false => (self.origins.iter()).any(|known| usual_form(known) == usual_form(origin)),
        };
        match values("origin").all(is_welcome) {
            true => Ok(()),
            false => Err("this server takes no connection from pages of that origin"),
        }
    }
}

impl Callback for Policy {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        self.check(request).map(|()| response).map_err(|cause| {
            let origin = request.headers().get("origin");
            tracing::info!("a connection is refused: {cause} (origin: {origin:?})");
            let mut refusal = ErrorResponse::new(Some(cause.into()));
            *refusal.status_mut() = StatusCode::FORBIDDEN;
            (refusal.headers_mut()).insert("content-length", cause.len().into());
            refusal
        })
    }
}
