//! The commands that work on a stored world, or issue a token.

use crate::options::Data;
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
    /// Makes THRONG_TOKEN_KEY the key that all servers must accept; those that do not, stop
    RotateKey {
        /// Lets servers run that have no key
        #[arg(long)]
        none: bool,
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
        Ok(match self {
            Self::Census(Report { data, json }) => match (data.storage()?.census()?, json) {
                (census, true) => serde_json::to_string(&census)? + "\n",
                (census, false) => describe(&census)?,
            },
            Self::Backup { file, data } => summary(&data.sole_storage()?.backup(file)?),
            Self::Restore {
                file,
                replace,
                data,
            } => match data.sole_storage()?.restore(file, replace) {
                Err(error @ ClusterError::NotEmpty) => {
                    return Err(format!("{error}: --replace would delete it").into());
                }
                census => summary(&census?),
            },
            Self::Mend(mend) => mend.run()?,
            Self::Players(Report { data, json }) => list_players(&data.storage()?, json)?,
            Self::Kick(Verdict { player, reason }) => {
                player.data.sole_storage()?.kick(&player.name, &reason)?;
                String::new()
            }
            Self::Ban(Verdict { player, reason }) => {
                let (storage, name) = (player.data.sole_storage()?, player.name);
                storage
                    .change_sanctions(|all| _ = all.bans.insert(name.clone(), reason.clone()))?;
                note_if_unknown(&storage, &name)?
            }
            Self::Unban(Player { name, data }) => {
                let storage = data.sole_storage()?;
                if !storage.sanctions()?.bans.contains_key(&name) {
                    return Err(format!("{name:?} is not banned").into());
                }
                storage.change_sanctions(|all| _ = all.bans.remove(&name))?;
                String::new()
            }
            Self::Revoke(Player { name, data }) => {
                let (storage, now) = (data.sole_storage()?, SystemTime::now());
                storage.change_sanctions(|all| _ = all.revocations.insert(name.clone(), now))?;
                note_if_unknown(&storage, &name)?
            }
            Self::Delete(Player { name, data }) => {
                data.sole_storage()?.delete_player(&name)?;
                String::new()
            }
            Self::RotateKey { none, data } => {
                let key = match none {
                    true => None,
                    false => token_key()?.ok_or(NO_KEY)?.fingerprints().next(),
                };
                data.sole_storage()?.set_key(key.as_deref())?;
                String::new()
            }
            Self::Token { name, hours } => {
                let expiry = SystemTime::now() + Duration::from_hours(hours.into());
                token_key()?.ok_or(NO_KEY)?.issue(&name, expiry)? + "\n"
            }
        })
    }
}

const NO_KEY: &str = "THRONG_TOKEN_KEY is not set";

impl Mend {
    fn run(self) -> Result<String, Fault> {
        let remedy = match self.from {
            Some(file) => Remedy::Backup(file),
            None if self.previous => Remedy::Previous,
            None if self.reset => Remedy::Reset,
            None => Remedy::RemoveDoubles,
        };
        let storage = self.data.sole_storage()?;
        storage.mend(&self.zone.try_into()?, &remedy)?;
        Ok(summary(&storage.census()?))
    }
}

/// It holds all the same, but a slip of the hand should be seen.
fn note_if_unknown(storage: &Storage, name: &str) -> Result<String, Fault> {
    let is_known = storage.players()?.iter().any(|player| player.name == name);
    Ok(match is_known {
        true => String::new(),
        false => format!("done, though no player {name:?} has been here yet\n"),
    })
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
