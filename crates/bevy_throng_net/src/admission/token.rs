//! Tokens, by which a server knows who a client is.

use super::name::check_length;
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;
use std::{
    fmt,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// The secret that a game's login service and its servers share.
///
/// A token is `NAME.ISSUED-EXPIRY.SIGNATURE`: both times in milliseconds since 1970, and the signature
/// the HMAC-SHA256 of `NAME.ISSUED-EXPIRY` in hexadecimal. So any language can issue one. The shorter
/// `NAME.EXPIRY.SIGNATURE`, in seconds, counts as issued in 1970.
#[derive(Clone)]
pub struct TokenKey {
    own: Hmac<Sha256>,
    others: Vec<Hmac<Sha256>>,
}

/// What a good token says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim<'a> {
    /// The player.
    pub name: &'a str,
    /// When it was made.
    pub issued: SystemTime,
    /// When it ends.
    pub expires: SystemTime,
}

/// Why a key, a name or a token is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// A key of under 32 bytes could be guessed. Spaces at its ends do not count.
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
    /// It was issued before a [revocation](crate::Bans::revoke).
    #[error("it has been revoked")]
    Revoked,
    /// The name is not [plain](crate::plain_name).
    #[error(
        "a player's name must have single spaces between its words only, no invisible character, \
         and its accents composed (NFC)"
    )]
    HiddenCharacters,
    /// A [stored player](crate::StoredNames) has a name that looks the same.
    #[error("another player has a name that differs only by spaces or invisible characters")]
    NameTaken,
}

/// `SystemTime::now` panics in a browser.
pub(crate) fn now() -> SystemTime {
    UNIX_EPOCH + web_time::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn sign(key: &Hmac<Sha256>, text: &str) -> String {
    hex::encode(key.clone().chain_update(text).finalize().into_bytes())
}

impl TokenKey {
    /// A key of 32 bytes or more. If it is text, then white space at its ends and a byte order mark are no
    /// part of it, so a key from a file is the same key. Tokens that were signed with them are accepted too.
    pub fn new(secret: &[u8]) -> Result<Self, TokenError> {
        let bare = str::from_utf8(secret).map_or(secret, |text| {
            text.trim_start_matches('\u{feff}').trim_ascii().as_bytes()
        });
        let hmac = |bytes| Hmac::new_from_slice(bytes).ok();
        let own = hmac(bare).filter(|_| bare.len() >= 32);
        Ok(Self {
            own: own.ok_or(TokenError::ShortKey)?,
            others: Vec::from_iter(hmac(secret).filter(|_| bare != secret)),
        })
    }

    /// Accepts the tokens of another key too, while one replaces the other. It still issues with its own.
    #[must_use]
    pub fn also_accepting(mut self, other: Self) -> Self {
        self.others.extend(other.all().cloned());
        self
    }

    /// For each key that it accepts, its own first, 32 hexadecimal digits that tell it from other keys.
    /// They give away no more than a token does.
    pub fn fingerprints(&self) -> impl Iterator<Item = String> {
        // No claim lacks a dot, so this signs no token.
        self.all().map(|key| sign(key, "fingerprint")[..32].into())
    }

    /// A token with which the player of this name can play until then, so let it last a whole sitting.
    pub fn issue(&self, name: &str, expires: SystemTime) -> Result<String, TokenError> {
        let [issued, expires] = [now(), expires].map(|time| {
            let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
            u64::try_from(since.as_millis()).unwrap_or(u64::MAX)
        });
        let claim = format!("{}.{issued}-{expires}", check_length(name)?);
        Ok(format!("{claim}.{}", sign(&self.own, &claim)))
    }

    /// The name in a token, if it is good now.
    pub fn check<'a>(&self, token: &'a str) -> Result<&'a str, TokenError> {
        self.read(token).map(|claim| claim.name)
    }

    /// All that a token says, if it is good now.
    pub fn read<'a>(&self, token: &'a str) -> Result<Claim<'a>, TokenError> {
        let claim = self.verify(token).ok_or(TokenError::Signature)?;
        match now() < claim.expires {
            true => check_length(claim.name).map(|_| claim),
            false => Err(TokenError::Expired),
        }
    }

    fn all(&self) -> impl Iterator<Item = &Hmac<Sha256>> {
        std::iter::once(&self.own).chain(&self.others)
    }

    fn verify<'a>(&self, token: &'a str) -> Option<Claim<'a>> {
        let (claim, signature) = token.rsplit_once('.')?;
        let signature = hex::decode(signature).ok()?;
        self.all().find(|&key| {
            let expected = key.clone().chain_update(claim);
            expected.verify_slice(&signature).is_ok()
        })?;
        let time = |text: &str, unit: fn(u64) -> Duration| {
            UNIX_EPOCH.checked_add(unit(text.parse().ok()?))
        };
        let (name, times) = claim.rsplit_once('.')?;
        let (issued, expires) = match times.split_once('-') {
            Some((issued, expires)) => (
                time(issued, Duration::from_millis)?,
                time(expires, Duration::from_millis)?,
            ),
            None => (UNIX_EPOCH, time(times, Duration::from_secs)?),
        };
        Some(Claim {
            name,
            issued,
            expires,
        })
    }
}

impl fmt::Debug for TokenKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("TokenKey(..)")
    }
}
