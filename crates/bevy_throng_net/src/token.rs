//! Tokens, by which a server knows who a client is.

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use std::{
    fmt,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// The secret that a game's login service and its servers share.
///
/// A token is `NAME.EXPIRY.SIGNATURE`: the expiry in seconds since 1970, and the signature the
/// HMAC-SHA256 of `NAME.EXPIRY` in hexadecimal. So any language can issue one.
#[derive(Clone)]
pub struct TokenKey(Hmac<Sha256>);

/// Why a key, a name or a token is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// A key of under 32 bytes could be guessed.
    #[error("a token key must have 32 bytes or more")]
    ShortKey,
    /// The name is empty, too long, or has a control character.
    #[error("a player's name must have 1 to 64 bytes, and no control character")]
    Name,
    /// It is no token, or was not signed with this key.
    #[error("it was not signed with this server's key")]
    Signature,
    /// Its time has passed.
    #[error("it has expired")]
    Expired,
}

impl TokenKey {
    /// A key of 32 bytes or more.
    pub fn new(secret: &[u8]) -> Result<Self, TokenError> {
        let key = Hmac::new_from_slice(secret)
            .ok()
            .filter(|_| secret.len() >= 32);
        key.map(Self).ok_or(TokenError::ShortKey)
    }

    /// A token with which the player of this name can join until then. A client joins anew each time
    /// that it changes servers, so let it last a whole sitting.
    pub fn issue(&self, name: &str, expires: SystemTime) -> Result<String, TokenError> {
        let seconds = expires
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        let claim = format!("{}.{seconds}", check_name(name)?);
        let signature = self.0.clone().chain_update(&claim).finalize().into_bytes();
        Ok(format!("{claim}.{}", hex::encode(signature)))
    }

    /// The name in a token, if it is good now.
    pub fn check<'a>(&self, token: &'a str) -> Result<&'a str, TokenError> {
        let read = || {
            let (claim, signature) = token.rsplit_once('.')?;
            let expected = self.0.clone().chain_update(claim);
            expected.verify_slice(&hex::decode(signature).ok()?).ok()?;
            let (name, seconds) = claim.rsplit_once('.')?;
            Some((name, Duration::from_secs(seconds.parse().ok()?)))
        };
        let (name, expires) = read().ok_or(TokenError::Signature)?;
        match web_time::UNIX_EPOCH
            .elapsed()
            .is_ok_and(|now| now < expires)
        {
            true => check_name(name),
            false => Err(TokenError::Expired),
        }
    }
}

pub(crate) fn check_name(name: &str) -> Result<&str, TokenError> {
    let is_valid = (1..=64).contains(&name.len()) && !name.contains(char::is_control);
    is_valid.then_some(name).ok_or(TokenError::Name)
}

impl fmt::Debug for TokenKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TokenKey(..)")
    }
}
