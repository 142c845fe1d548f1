//! The commands that work on a stored world, or issue a token.

use crate::options::Data;
use bevy_throng_net::StoredNames;
use clap::{ArgGroup, Args, Subcommand};
use std::{
    fmt::Write,
    path::PathBuf,
    time::{Duration, SystemTime},
};
use throng_cluster::{Census, ClusterError, Remedy, Storage};
use throng_server::{Fault, token_key};

#[derive(Subcommand)]
pub enum Errand {
    /// Counts what is stored, and names what is damaged
    Census(Report),
    /// Writes the whole world to a new file, while servers run or not
    Backup {
        file: PathBuf,
        #[command(flatten)]
        data: Data,
    },
    /// Stores the world of a backup, while no server runs
    Restore {
        file: PathBuf,
        /// Also in place of a world that is stored there
        #[arg(long)]
        replace: bool,
        #[command(flatten)]
        data: Data,
    },
    /// Replaces one zone, and removes from it the agents that are somewhere else too
    Mend(Mend),
    /// Lists the players, and those who are banned
    Players(Report),
    /// Ends a player's session; it may come back
    Kick(Verdict),
    /// Ends a player's session, and keeps it out
    Ban(Verdict),
    /// Ends a ban
    Unban(Player),
    /// Refuses all tokens that a player has been issued so far
    Revoke(Player),
    /// Deletes a player's agent and its party; the name is then a new player's
    Delete(Player),
    /// Makes THRONG_TOKEN_KEY the key that all servers must accept, if those that run do
    RotateKey {
        /// Lets servers run that have no key
        #[arg(long)]
        none: bool,
        /// Stops the servers that do not accept it, as when the old key has leaked
        #[arg(long, conflicts_with = "none")]
        stop_servers: bool,
        #[command(flatten)]
        data: Data,
    },
    /// Prints a token of THRONG_TOKEN_KEY, for a client's THRONG_TOKEN
    Token {
        /// The player
        name: String,
        /// How long it lasts
        #[arg(long, value_name = "N", default_value_t = 24)]
        hours: u16,
    },
}

#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    data: Data,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Player {
    /// The player
    name: String,
    #[command(flatten)]
    data: Data,
}

#[derive(Args)]
pub struct Verdict {
    #[command(flatten)]
    player: Player,
    /// What the player is told
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    reason: String,
}

#[derive(Args)]
#[command(group = ArgGroup::new("remedy").required(true))]
pub struct Mend {
    /// Its name in the census
    zone: String,
    /// By its snapshot before the newest
    #[arg(long, group = "remedy")]
    previous: bool,
    /// By its snapshot in this backup; those who have arrived since are lost
    #[arg(long, value_name = "FILE", group = "remedy")]
    from: Option<PathBuf>,
    /// By a new zone; all who are in it are lost
    #[arg(long, group = "remedy")]
    reset: bool,
    /// By its newest snapshot
    #[arg(long, group = "remedy")]
    remove_doubles: bool,
    #[command(flatten)]
    data: Data,
}

impl Errand {
    /// Returns what to print.
    pub fn run(self) -> Result<String, Fault> {
        match self {
            Self::Census(Report { data, json }) => data.work(|storage| match json {
                true => Ok(serde_json::to_string(&storage.census()?)? + "\n"),
                false => describe(&storage.census()?),
            }),
            Self::Backup { file, data } => data.work(|storage| Ok(summary(&storage.backup(file)?))),
            Self::Restore {
                file,
                replace,
                data,
            } => data.work(|storage| Ok(summary(&storage.restore(file, replace)?))),
            Self::Mend(mend) => mend.run(),
            Self::Players(Report { data, json }) => {
                data.work(|storage| list_players(storage, json))
            }
            Self::Kick(Verdict { player, reason }) => player.work(|storage, name| {
                storage.kick(name, &reason)?;
                Ok(format!("{name:?} is kicked\n"))
            }),
            Self::Ban(Verdict { player, reason }) => player.work(|storage, name| {
                let note = vet(storage, name)?;
                storage.change_sanctions(|all| _ = all.bans.insert(name.into(), reason.clone()))?;
                Ok(format!("{name:?} is banned{note}\n"))
            }),
            Self::Unban(player) => player.work(|storage, name| {
                if !storage.sanctions()?.bans.contains_key(name) {
                    return Err(format!("{name:?} is not banned").into());
                }
                storage.change_sanctions(|all| _ = all.bans.remove(name))?;
                Ok(format!("{name:?} is no longer banned\n"))
            }),
            Self::Revoke(player) => player.work(|storage, name| {
                let note = vet(storage, name)?;
                let now = SystemTime::now();
                storage.change_sanctions(|all| _ = all.revocations.insert(name.into(), now))?;
                Ok(format!("the tokens of {name:?} are revoked{note}\n"))
            }),
            Self::Delete(player) => player.work(|storage, name| {
                storage.delete_player(name)?;
                Ok(format!("{name:?} is deleted\n"))
            }),
            Self::RotateKey {
                none: true, data, ..
            } => data.work(|storage| {
                storage.set_key(None)?;
                Ok("the world has no key, until a server starts with one\n".into())
            }),
            Self::RotateKey {
                stop_servers, data, ..
            } => data.work(|storage| rotate_key(storage, stop_servers)),
            Self::Token { name, hours } => {
                let expiry = SystemTime::now() + Duration::from_hours(hours.into());
                Ok(token_key()?.ok_or(NO_KEY)?.issue(&name, expiry)? + "\n")
            }
        }
    }
}

const NO_KEY: &str = "THRONG_TOKEN_KEY is not set";

impl Player {
    fn work(
        &self,
        work: impl FnOnce(&Storage, &str) -> Result<String, Fault>,
    ) -> Result<String, Fault> {
        self.data.work(|storage| work(storage, &self.name))
    }
}

impl Mend {
    fn run(self) -> Result<String, Fault> {
        let remedy = match self.from {
            Some(file) => Remedy::Backup(file),
            None if self.previous => Remedy::Previous,
            None if self.reset => Remedy::Reset,
            None => Remedy::RemoveDoubles,
        };
        self.data.work(|storage| {
            storage.mend(&self.zone.try_into()?, &remedy)?;
            Ok(summary(&storage.census()?))
        })
    }
}

fn rotate_key(storage: &Storage, stops_servers: bool) -> Result<String, Fault> {
    let key = token_key()?.and_then(|key| key.fingerprints().next());
    let key = key.ok_or(NO_KEY)?;
    let outcome = match stops_servers {
        true => storage.force_key(&key),
        false => storage.set_key(Some(&key)).map(|()| Vec::new()),
    };
    let done = "THRONG_TOKEN_KEY is now the world's key";
    match outcome {
        Ok(stopping) if stopping.is_empty() => Ok(format!("{done}\n")),
        Ok(stopping) => Ok(format!(
            "{done}, and these servers stop: {}\n",
            stopping.join(", ")
        )),
        Err(error @ ClusterError::KeyNotAccepted(_)) => Err(format!(
            "{error}. Check THRONG_TOKEN_KEY and restart them with it first, \
             or give --stop-servers if the old key has leaked"
        )
        .into()),
        Err(error) => Err(error.into()),
    }
}

/// Refuses a name that could never log in. For one that has yet to, it returns a note, since a slip of
/// the hand should be seen.
fn vet(storage: &Storage, name: &str) -> Result<&'static str, Fault> {
    let players = storage.players()?;
    if players.iter().any(|player| player.name == name) {
        return Ok("");
    }
    StoredNames::new(players.iter().map(|player| &player.name))
        .check(name)
        .map_err(|cause| format!("nobody can log in as {name:?}: {cause}"))?;
    Ok(", though no such player has been here yet")
}

fn summary(census: &Census) -> String {
    format!(
        "{} agents, {} in transit, {} absent, {} doubled; {} zones or parties damaged\n",
        census.agents, census.in_transit, census.absent, census.doubled, census.damaged
    )
}

fn describe(census: &Census) -> Result<String, Fault> {
    let mut text = summary(census);
    for zone in &census.zones {
        let (name, agents, tick) = (&zone.name, zone.agents, zone.tick.unwrap_or(0));
        let owner = zone.owner.as_deref().unwrap_or("no server");
        write!(text, "{name}: {agents} agents at tick {tick}, on {owner}")?;
        if zone.doubled > 0 {
            write!(text, "; {} doubled", zone.doubled)?;
        }
        if zone.damaged_parties > 0 {
            write!(text, "; {} parties damaged", zone.damaged_parties)?;
        }
        if let Some(fault) = &zone.fault {
            write!(text, "; {fault}")?;
        }
        text.push('\n');
    }
    Ok(text)
}

fn list_players(storage: &Storage, json: bool) -> Result<String, Fault> {
    let (players, bans) = (storage.players()?, storage.sanctions()?.bans);
    if json {
        return Ok(serde_json::json!({ "players": players, "banned": bans }).to_string() + "\n");
    }
    // In quotes, since names of release 0.2 may differ only by what cannot be seen.
    let mut text = String::new();
    for player in players {
        let state = if player.is_absent {
            "absent from"
        } else {
            "in"
        };
        writeln!(text, "{:?}: {state} {}", player.name, player.zone)?;
    }
    for (name, reason) in bans {
        writeln!(text, "{name:?}: banned, {reason:?}")?;
    }
    Ok(text)
}
