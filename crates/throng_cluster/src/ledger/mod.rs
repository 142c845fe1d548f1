//! What is stored, and the few things that are done to it. Each is atomic, and safe to repeat.

mod folder;
mod parcel;
mod postgres;
mod schema;

pub(crate) use parcel::Parcel;

use crate::{Census, ClusterError, census::Counter};
use bevy_throng::{IdRange, zone::ZoneName};
use std::{collections::BTreeMap, fmt, path::PathBuf, time::Duration};

pub(crate) type Result<T> = std::result::Result<T, ClusterError>;

/// Where a world is kept.
#[derive(Clone)]
pub struct Storage(Place);

#[derive(Clone)]
enum Place {
    Folder(PathBuf),
    Postgres(Box<::postgres::Config>),
}

impl Storage {
    /// A folder, which is made if need be. One node at a time can use it, and runs every zone.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self(Place::Folder(path.into()))
    }

    /// A PostgreSQL database, for any number of nodes. Each keeps two connections to it, without TLS.
    pub fn postgres(address: &str) -> Result<Self> {
        let config = address.trim().parse().map_err(|_| ClusterError::Address)?;
        Ok(Self(Place::Postgres(Box::new(config))))
    }

    /// Counts what is stored, as of one moment. Servers may be running.
    pub fn census(&self) -> Result<Census> {
        let mut counter = Counter::default();
        match &self.0 {
            Place::Folder(path) => folder::count(path, &mut counter)?,
            Place::Postgres(config) => postgres::count(config, &mut counter)?,
        }
        Ok(counter.finish())
    }

    /// Two ledgers, for two threads.
    pub(crate) fn join(&self, member: &Member) -> Result<Joined> {
        match &self.0 {
            Place::Folder(path) => folder::join(path, member),
            Place::Postgres(config) => postgres::join(config, member),
        }
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Folder(path) => write!(f, "Storage::folder({path:?})"),
            Place::Postgres(_) => f.write_str("Storage::postgres(..)"),
        }
    }
}

/// One run of a server. A restarted one has another.
pub(crate) type ServerId = i64;

/// A server that is about to join.
#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) game: String,
    pub(crate) zones: Vec<(ZoneName, IdRange)>,
    pub(crate) name: String,
    pub(crate) address: String,
    pub(crate) lease: Duration,
}

impl Member {
    /// Refuses storage that is not this game's. `stored` has each zone's name and range.
    fn check(&self, game: &str, stored: &[(&str, u16)]) -> Result<()> {
        if game != self.game {
            return Err(ClusterError::OtherGame {
                stored: game.into(),
                own: self.game.clone(),
            });
        }
        let mut names = BTreeMap::from_iter(stored.iter().map(|&(name, ids)| (ids, name)));
        let mut ranges = BTreeMap::from_iter(stored.iter().copied());
        for (zone, ids) in &self.zones {
            let (name, ids) = (zone.as_str(), ids.number());
            let cause = match (
                *names.entry(ids).or_insert(name),
                *ranges.entry(name).or_insert(ids),
            ) {
                (other, _) if other != name => {
                    format!("its range of ids, {ids}, is that of `{other}`")
                }
                (_, other) if other != ids => {
                    format!("it has the range of ids {other}, and not {ids}")
                }
                _ => continue,
            };
            return Err(ClusterError::Zone(zone.clone(), cause));
        }
        Ok(())
    }
}

pub(crate) struct Joined {
    pub(crate) id: ServerId,
    /// `None` where nobody else could take a zone.
    pub(crate) lease: Option<Duration>,
    pub(crate) ledgers: [Box<dyn Ledger>; 2],
}

/// The right to run a zone and to store it, until someone claims it at a higher epoch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tenure {
    pub(crate) zone: ZoneName,
    pub(crate) epoch: i64,
}

/// The cluster at one moment.
#[derive(Clone, Default)]
pub(crate) struct Roll {
    /// Those whose lease holds.
    pub(crate) servers: Vec<ServerRow>,
    pub(crate) zones: Vec<ZoneRow>,
}

#[derive(Clone)]
pub(crate) struct ServerRow {
    pub(crate) id: ServerId,
    pub(crate) address: String,
    pub(crate) wants_zones: bool,
}

#[derive(Clone)]
pub(crate) struct ZoneRow {
    pub(crate) name: ZoneName,
    pub(crate) ids: IdRange,
    /// `None` if it was released, or has never run.
    pub(crate) owner: Option<ServerId>,
    pub(crate) epoch: i64,
    /// Since its lease ended; `None` while that holds.
    pub(crate) idle_for: Option<Duration>,
    pub(crate) agents: u64,
}

/// What has passed a zone's borders since its last snapshot. It is stored with the next or not at all.
#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) sent: Vec<(ZoneName, Vec<u8>)>,
    pub(crate) consumed: Vec<i64>,
    /// The zone that each player has gone to; `None` if its agent is no more.
    pub(crate) players: BTreeMap<String, Option<ZoneName>>,
}

pub(crate) struct Commit {
    pub(crate) tenure: Tenure,
    /// Counts from 1 in each tenure, so that a repeat is known for one.
    pub(crate) revision: i64,
    pub(crate) snapshot: Vec<u8>,
    pub(crate) agents: u64,
    pub(crate) traffic: Traffic,
    pub(crate) releases: bool,
}

/// A parcel that waits for a zone. Its bytes are left out if the caller has them.
pub(crate) struct Waiting {
    pub(crate) id: i64,
    pub(crate) zone: String,
    pub(crate) parcel: Option<Vec<u8>>,
}

pub(crate) trait Ledger: Send {
    /// Renews this server's lease and those of the tenures that still stand, and then reads all.
    fn renew(&mut self, held: &[Tenure], wants_zones: bool) -> Result<Roll>;

    /// Takes a zone whose epoch is still the one seen, unless another's lease on it holds.
    fn claim(&mut self, zone: &ZoneRow) -> Result<Option<Tenure>>;

    fn snapshot(&mut self, zone: &ZoneName) -> Result<Option<Vec<u8>>>;

    /// Returns how many bytes the snapshot takes; or `None`, with nothing done, if the tenure is over.
    fn commit(&mut self, commit: &Commit) -> Result<Option<u64>>;

    /// In order of id.
    fn waiting(&mut self, zones: &[&str], known: &[i64]) -> Result<Vec<Waiting>>;

    /// The server that runs each player's zone, with its address. A new player is sent to the zone
    /// beside its name as a [`Parcel::Newcomer`].
    fn locate(&mut self, players: &[(String, ZoneName)])
    -> Result<Vec<(String, ServerId, String)>>;

    fn leave(&mut self) -> Result<()>;
}
