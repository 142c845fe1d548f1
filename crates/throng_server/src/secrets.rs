//! What comes from the environment, and is never printed.

use crate::Fault;
use bevy_throng_net::TokenKey;
use throng_cluster::Storage;

/// An empty variable is most often a secret that failed to arrive, so it does not count as none.
fn read<T, E: std::fmt::Display>(
    name: &str,
    parse: fn(&str) -> Result<T, E>,
) -> Result<Option<T>, Fault> {
    let Some(value) = std::env::var_os(name) else {
        return Ok(None);
    };
    let text = value
        .to_str()
        .ok_or_else(|| format!("{name} is not UTF-8"))?;
    if text.trim().is_empty() {
        return Err(format!("{name} is empty: give it a value, or unset it").into());
    }
    Ok(Some(
        parse(text).map_err(|cause| format!("{name}: {cause}"))?,
    ))
}

/// The database that `THRONG_DATABASE_URL` names.
pub fn database() -> Result<Option<Storage>, Fault> {
    read("THRONG_DATABASE_URL", Storage::postgres)
}

/// The key in `THRONG_TOKEN_KEY`. It also accepts the tokens of one in `THRONG_OLD_TOKEN_KEY`.
pub fn token_key() -> Result<Option<TokenKey>, Fault> {
    let key = |name| read(name, |key| TokenKey::new(key.as_bytes()));
    match (key("THRONG_TOKEN_KEY")?, key("THRONG_OLD_TOKEN_KEY")?) {
        (Some(own), Some(old)) => Ok(Some(own.also_accepting(old))),
        (None, Some(_)) => Err("THRONG_OLD_TOKEN_KEY is set, and THRONG_TOKEN_KEY is not".into()),
        (own, None) => Ok(own),
    }
}
