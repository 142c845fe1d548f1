//! A database's address, with the parameters for TLS that `tokio_postgres` does not read.

use super::tls::{self, Options};
use crate::{ClusterError, ledger::Result};
use std::{fmt, net::IpAddr};
use tokio_postgres::{
    Config,
    config::{Host, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone)]
pub(crate) struct Address {
    pub(super) config: Config,
    tls: MakeRustlsConnect,
    options: Options,
    is_local: bool,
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
        // That is the end of a password which was not percent-encoded.
        if (hosts.iter()).any(|host| matches!(host, Host::Tcp(name) if name.contains('@'))) {
            return Err(ClusterError::Address);
        }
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
        Ok(Self {
            config,
            tls,
            options,
            is_local,
        })
    }

    /// With the files that the address names as they are now, since certificates are renewed.
    pub(super) fn connector(&mut self) -> MakeRustlsConnect {
        if self.options.names_files() {
            match tls::connector(&self.options, self.is_local) {
                Ok((_, tls)) => self.tls = tls,
                Err(cause) => {
                    tracing::warn!("{cause}; the database is dialled with the earlier files")
                }
            }
        }
        self.tls.clone()
    }

    /// The same, but passing over any host that is a standby.
    pub(super) fn primary(&self) -> Self {
        let mut primary = self.clone();
        let config = &mut primary.config;
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        primary
    }
}

/// The database's name and its hosts.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = &self.config;
        let name = config
            .get_dbname()
            .or(config.get_user())
            .unwrap_or_default();
        if config.get_dbname().is_some_and(|name| name.contains('@')) {
            // Its host and its name may be parts of a password.
            return f.write_str("whose address has a second @, which in a password must be %40");
        }
        let hosts = config.get_hosts().iter().map(|host| match host {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(path) => path.display().to_string(),
        });
        let ips = config.get_hostaddrs().iter().map(IpAddr::to_string);
        let hosts = match config.get_hosts().is_empty() {
            true => Vec::from_iter(ips),
            false => Vec::from_iter(hosts),
        };
        let ports = config.get_ports();
        let places = hosts.iter().enumerate().map(|(index, host)| {
            let port = ports.get(index).or(ports.first()).unwrap_or(&5432);
            format!("{host} port {port}")
        });
        write!(f, "`{name}` on {}", Vec::from_iter(places).join(" or "))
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
