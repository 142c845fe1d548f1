//! Who may join, and for how long.

mod name;
mod token;

pub use name::{StoredNames, plain_name};
pub use token::{Claim, TokenError, TokenKey};

use crate::{Dismiss, Dismissal};
use bevy_ecs::{prelude::*, system::SystemParam};
use std::{
    collections::BTreeMap,
    fmt,
    time::{SystemTime, UNIX_EPOCH},
};

/// Who may join. Insert another to change the keys: sessions whose tokens it refuses are ended.
#[derive(Resource, Clone, Debug, Default)]
#[component(immutable)]
#[non_exhaustive]
pub enum Admission {
    /// Whoever gives a name as its token. [`listen`](crate::websocket::listen) then keeps to this
    /// machine.
    #[default]
    Anyone,
    /// Whoever has a token of this key.
    Tokens(TokenKey),
}

/// The players and the tokens that a server refuses. A change ends the sessions that it covers.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct Bans {
    reasons: BTreeMap<String, String>,
    revocations: BTreeMap<String, SystemTime>,
}

impl Bans {
    /// Refuses a player, who is told the reason.
    pub fn ban(&mut self, name: impl Into<String>, reason: impl Into<String>) {
        self.reasons.insert(name.into(), reason.into());
    }

    /// Ends a ban.
    pub fn unban(&mut self, name: &str) {
        self.reasons.remove(name);
    }

    /// Refuses the tokens of a player that were issued until this time. Later ones are good.
    pub fn revoke(&mut self, name: impl Into<String>, issued_until: SystemTime) {
        let until = self.revocations.entry(name.into()).or_insert(UNIX_EPOCH);
        *until = issued_until.max(*until);
    }
}

/// On a `ConnectedClient`, from when it has been admitted.
#[derive(Component)]
pub struct Session {
    name: String,
    token: String,
    expires: Option<SystemTime>,
}

impl Session {
    /// The player. No other session of this server has it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// When its token ends, and the session with it.
    pub fn expires(&self) -> Option<SystemTime> {
        self.expires
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Session").field(&self.name).finish()
    }
}

#[derive(SystemParam)]
pub(crate) struct Gate<'w> {
    admission: Res<'w, Admission>,
    bans: Res<'w, Bans>,
    names: Res<'w, StoredNames>,
}

impl Gate<'_> {
    pub(crate) fn admit(&self, token: &str) -> Result<Session, Dismissal> {
        let (name, claim) = match &*self.admission {
            Admission::Anyone => name::check_length(token).map(|name| (name, None)),
            Admission::Tokens(key) => key.read(token).map(|claim| (claim.name, Some(claim))),
        }
        .map_err(Dismissal::Token)?;
        self.names.check(name).map_err(Dismissal::Token)?;
        if let Some(reason) = self.bans.reasons.get(name) {
            return Err(Dismissal::Banned(reason.clone()));
        }
        let revocation = claim.zip(self.bans.revocations.get(name));
        if revocation.is_some_and(|(claim, &until)| claim.issued <= until) {
            return Err(Dismissal::Token(TokenError::Revoked));
        }
        Ok(Session {
            name: name.into(),
            token: token.into(),
            expires: claim.map(|claim| claim.expires),
        })
    }
}

/// Ends the sessions that would not be admitted now.
pub(crate) fn review(
    sessions: Query<(Entity, &Session)>,
    gate: Gate,
    mut dismissals: MessageWriter<Dismiss>,
) {
    let has_changed = gate.admission.is_changed() || gate.bans.is_changed();
    let now = token::now();
    for (client, session) in &sessions {
        if (has_changed || session.expires.is_some_and(|expires| expires <= now))
            && let Err(reason) = gate.admit(&session.token)
        {
            dismissals.write(Dismiss(client, reason));
        }
    }
}
