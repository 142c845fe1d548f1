//! What is stored, and the few things that are done to it. Each is atomic, and safe to repeat.

mod charter;
mod contents;
pub(crate) mod folder;
mod member;
mod parcel;
pub(crate) mod postgres;

pub use charter::Sanctions;
pub(crate) use charter::{Charter, Kick};
pub(crate) use contents::{
    Contents, Repair, StoredPlayer, StoredSnapshot, StoredZone, pack, unpack,
};
pub(crate) use member::Member;
pub(crate) use parcel::Parcel;

use crate::ClusterError;
use bevy_throng::{IdRange, zone::ZoneName};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub(crate) type Result<T> = std::result::Result<T, ClusterError>;

/// One run of a server. One that starts later has a greater number.
pub(crate) type ServerId = i64;

pub(crate) struct Joined {
    pub(crate) id: ServerId,
    /// `None` where nobody else could take a zone.
    pub(crate) lease: Option<Duration>,
    pub(crate) charter: Arc<Charter>,
    /// One for each thread.
    pub(crate) ledgers: [Box<dyn Ledger>; 3],
}

/// The right to run a zone and to store it, until someone claims it at a higher epoch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Tenure {
    pub(crate) zone: ZoneName,
    pub(crate) epoch: i64,
}

/// The cluster at one moment.
pub(crate) struct Roll {
    /// Those whose lease holds.
    pub(crate) servers: Vec<ServerRow>,
    pub(crate) zones: Vec<ZoneRow>,
    /// The zones whose leases have just been renewed.
    pub(crate) renewed: Vec<ZoneName>,
    /// The players whose agents are to be removed.
    pub(crate) deleted: Vec<String>,
    pub(crate) charter: Arc<Charter>,
}

pub(crate) struct ServerRow {
    pub(crate) id: ServerId,
    pub(crate) name: String,
    pub(crate) address: String,
    pub(crate) lease: Duration,
    pub(crate) wants_zones: bool,
}

pub(crate) struct ZoneRow {
    pub(crate) name: ZoneName,
    pub(crate) ids: IdRange,
    /// `None` if it was released, or has never run.
    pub(crate) owner: Option<ServerId>,
    pub(crate) epoch: i64,
    pub(crate) revision: i64,
    /// Since its lease ended; `None` while that holds.
    pub(crate) idle_for: Option<Duration>,
    pub(crate) agents: u64,
    /// The last server that tried could not load it.
    pub(crate) is_faulty: bool,
}

/// What has become of a player that a zone had.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Fate<B = Vec<u8>> {
    /// It is on its way there.
    Moved(ZoneName),
    /// It was a double of the one there. That may have moved on, and then nothing changes.
    Doubled(ZoneName),
    /// It waits in storage, as this parcel.
    Absent(B),
    /// Its agent is no more.
    Gone,
}

/// What has passed a zone's borders since its last snapshot. It is stored with the next or not at all.
#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) sent: Vec<(ZoneName, Vec<u8>)>,
    pub(crate) consumed: Vec<i64>,
    pub(crate) players: BTreeMap<String, Fate>,
}

pub(crate) struct Commit {
    pub(crate) tenure: Tenure,
    /// Counts from 1 in each tenure, so that a repeat is known for one.
    pub(crate) revision: i64,
    /// [Packed](pack).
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

/// Where storage has a player.
pub(crate) enum Location {
    /// With that server's address.
    On(ServerId, String),
    /// In a zone that nobody runs.
    Away(ZoneName),
    /// With the cause.
    Refused(String),
}

impl Location {
    fn deleted() -> Self {
        Self::Refused("the player is being deleted".into())
    }
}

/// The fault of a zone whose snapshot has agents that are not its own.
pub(crate) const FOREIGN_SNAPSHOT: &str = "its snapshot is that of another zone";

/// What a server does.
pub(crate) trait Ledger: Send {
    /// Renews this server's lease and those of the tenures that still stand, and then reads all.
    fn renew(&mut self, held: &[Tenure], wants_zones: bool) -> Result<Roll>;

    /// Takes a zone whose epoch is still the one seen, unless another's lease on it holds.
    fn claim(&mut self, zone: &ZoneRow) -> Result<Option<Tenure>>;

    /// Releases a zone that cannot be loaded, and notes why.
    fn abandon(&mut self, tenure: &Tenure, fault: &str) -> Result<()>;

    /// Ends every server's tenures, since storage has forgotten some of this one. It does nothing if
    /// this one has been ended already.
    fn go_back(&mut self, tenure: &Tenure) -> Result<()>;

    /// The newest snapshot, which is packed, and what must be done to it.
    fn snapshot(&mut self, zone: &ZoneName) -> Result<(Option<Vec<u8>>, Option<Repair>)>;

    /// Renews the zone's lease too. Returns `false`, with nothing stored, if the tenure is over.
    fn commit(&mut self, commit: &Commit) -> Result<bool>;

    /// In the order in which they were sent. It may leave some that are not `known`, which is
    /// sorted, for the next call.
    fn waiting(&mut self, zones: &[&str], known: &[i64]) -> Result<Vec<Waiting>>;

    /// A new player is sent to the zone beside its name as a [`Parcel::Newcomer`], and an absent one
    /// to the zone that it left.
    fn locate(&mut self, players: &[(String, ZoneName)]) -> Result<Vec<(String, Location)>>;

    fn leave(&mut self) -> Result<()>;
}

/// What replaces a zone.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mending<B = Vec<u8>> {
    pub(crate) zone: ZoneName,
    pub(crate) snapshots: Vec<StoredSnapshot<B>>,
    pub(crate) repair: Repair,
    /// Parcels that it gets once more.
    pub(crate) resent: Vec<B>,
    /// The places among the hand-overs, in order, of those to it that cannot be read.
    pub(crate) discarded: Vec<usize>,
}

/// What an operator does, while servers run or not.
pub(crate) trait Office {
    /// All of it, as of one moment. Bytes that cannot be read are left empty.
    fn read(&mut self, with_previous: bool) -> Result<Contents>;

    /// Absent players have an empty party.
    fn players(&mut self) -> Result<BTreeMap<String, StoredPlayer>>;

    /// With the game's name.
    fn charter(&mut self) -> Result<(String, Charter)>;

    fn amend(&mut self, change: &dyn Fn(&mut Charter)) -> Result<()>;

    /// [`Charter::set_key`], while no server can join.
    fn set_key(&mut self, key: Option<&str>, may_stop: bool) -> Result<Vec<String>>;

    /// Deletes an absent player, and marks any other for its server to delete.
    fn delete_player(&mut self, name: &str) -> Result<()>;

    /// Takes a zone from its server, and replaces it by what `plan` makes of all that is stored then.
    fn mend(&mut self, zone: &ZoneName, plan: &dyn Fn(&Contents) -> Result<Mending>) -> Result<()>;

    /// Refuses while a server runs.
    fn restore(&mut self, contents: Contents, replaces: bool) -> Result<()>;
}
