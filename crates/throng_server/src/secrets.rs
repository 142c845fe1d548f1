//! What comes from the environment, and is never printed.

use crate::Fault;
use bevy_throng_net::TokenKey;
use throng_cluster::Storage;

/// An empty variable counts as none.
fn read<T, E: std::fmt::Display>(
    name: &str,
    parse: fn(&str) -> Result<T, E>,
) -> Result<Option<T>, Fault> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let text = value
        .to_str()
        .ok_or_else(|| format!("{name} is not UTF-8"))?;
    Ok(Some(
        parse(text).map_err(|cause| format!("{name}: {cause}"))?,
    ))
}

/// The database that `THRONG_DATABASE_URL` names.
pub fn database() -> Result<Option<Storage>, Fault> {
    read("THRONG_DATABASE_URL", Storage::postgres)
}

/// The key in `THRONG_TOKEN_KEY`.
pub fn token_key() -> Result<Option<TokenKey>, Fault> {
    read("THRONG_TOKEN_KEY", |key| TokenKey::new(key.as_bytes()))
}
