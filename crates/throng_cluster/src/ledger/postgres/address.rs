//! A database's address, with the parameters for TLS that `tokio_postgres` does not read.

use super::tls::{self, Options};
use crate::{ClusterError, ledger::Result};
use std::net::IpAddr;
use tokio_postgres::{
    Config,
    config::{Host, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone)]
pub(crate) struct Address {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
}

impl Address {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut options = Options::default();
        let rest = match text.starts_with("postgres://") || text.starts_with("postgresql://") {
            true => sift_url(text, &mut options),
            false => sift_pairs(text, &mut options),
        };
        let config = rest.and_then(|rest| rest.parse::<Config>().ok());
        let mut config = config.ok_or(ClusterError::Address)?;
        let is_socket = |host: &Host| !matches!(host, Host::Tcp(_));
        let is_loopback = |host: &Host| {
            matches!(host, Host::Tcp(name) if name == "localhost"
                || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
        };
        let (hosts, ips) = (config.get_hosts(), config.get_hostaddrs());
        let is_local = ips.iter().all(IpAddr::is_loopback)
            && (hosts.iter()).all(|host| is_socket(host) || is_loopback(host));
        if ips.is_empty() && hosts.iter().all(is_socket) {
            // PostgreSQL speaks no TLS there, and libpq passes over these too.
            options = Options::default();
        }
        let (mode, tls) = tls::connector(&options, is_local)?;
        config.ssl_mode(mode);
        if config.get_application_name().is_none() {
            config.application_name("throng");
        }
        Ok(Self { config, tls })
    }

    /// The same, but passing over any host that is a standby.
    pub(super) fn primary(&self) -> Self {
        let mut primary = self.clone();
        let config = &mut primary.config;
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        primary
    }
}

/// Returns the URL without the options.
fn sift_url(url: &str, options: &mut Options) -> Option<String> {
    // A password may have a question mark.
    let host = url.find('@').unwrap_or(0);
    let Some(mark) = url[host..].find('?') else {
        return Some(url.into());
    };
    let (start, query) = url.split_at(host + mark + 1);
    let mut kept = Vec::new();
    for pair in query.split_terminator('&') {
        let (key, value) = pair.split_once('=')?;
        match options.slot(key) {
            Some(slot) => {
                let bytes = percent_encoding::percent_decode_str(value).collect();
                *slot = Some(String::from_utf8(bytes).ok()?);
            }
            None => kept.push(pair),
        }
    }
    Some(format!("{start}{}", kept.join("&")))
}

/// The same for a list of `key=value`, where a value may be in single quotes and have backslashes.
fn sift_pairs(mut text: &str, options: &mut Options) -> Option<String> {
    let mut kept = String::new();
    while !text.trim().is_empty() {
        let (key, rest) = text.split_once('=')?;
        let is_quoted = rest.trim_start().starts_with('\'');
        let mut letters = rest.trim_start()[usize::from(is_quoted)..].chars();
        let mut value = String::new();
        loop {
            match letters.next() {
                None if is_quoted => return None,
                None => break,
                Some('\'') if is_quoted => break,
                Some(letter) if letter.is_whitespace() && !is_quoted => break,
                Some('\\') => value.extend(letters.next()),
                Some(letter) => value.push(letter),
            }
        }
        let pair;
        (pair, text) = text.split_at(text.len() - letters.as_str().len());
        match options.slot(key.trim()) {
            Some(slot) => *slot = Some(value),
            None => kept.extend([pair, " "]),
        }
    }
    Some(kept)
}
