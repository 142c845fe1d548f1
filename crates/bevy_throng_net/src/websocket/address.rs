//! Which addresses are on this machine, and which of the others a token may go to.

use std::net::IpAddr;

/// Whether an address, with or without a scheme and a port, names this machine: as `localhost`, or by
/// a loopback IP address. No name is looked up.
pub fn is_local(address: &str) -> bool {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or_default();
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|digit| digit.is_ascii_digit()) => host,
        _ => authority,
    };
    let is_loopback = |ip: IpAddr| ip.to_canonical().is_loopback();
    host.eq_ignore_ascii_case("localhost") || unbracketed(host).parse().is_ok_and(is_loopback)
}

pub(super) fn unbracketed(host: &str) -> &str {
    let inner = host
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    inner.unwrap_or(host)
}

/// The URL to dial, or why not.
pub(super) fn url_of(address: &str, allows_cleartext: bool) -> Result<String, &'static str> {
    let (scheme, rest) = match address.split_once("://") {
        Some((scheme, rest)) => (scheme.to_ascii_lowercase(), rest),
        None if is_local(address) || allows_cleartext => ("ws".into(), address),
        None => ("wss".into(), address),
    };
    let url = format!("{scheme}://{rest}");
    match scheme.as_str() {
        "ws" if !allows_cleartext && !is_local(&url) => {
            Err("the token would leave this machine in clear: use wss://")
        }
        "ws" | "wss" => Ok(url),
        _ => Err("the address must be HOST:PORT, or begin with wss:// or ws://"),
    }
}
