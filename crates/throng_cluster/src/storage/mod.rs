//! Where a world is kept, and what an operator does with it.

mod backup;
mod census;
mod mend;
mod players;

pub use census::{Census, ZoneCensus};
pub use mend::Remedy;
pub use players::PlayerEntry;

use crate::ledger::{
    Joined, Member, Office, Result,
    folder::{self, FolderOffice},
    postgres::{self, Address, DatabaseOffice},
};
use std::{fmt, path::PathBuf};

/// Where a world is kept.
///
/// Its methods wait for the disk or the database, so keep them out of a tick. All but
/// [`restore`](Self::restore) work while servers run, and those follow within a second.
#[derive(Clone)]
pub struct Storage(Place);

#[derive(Clone)]
enum Place {
    Folder(PathBuf),
    Postgres(Box<Address>),
}

impl Storage {
    /// A folder, which is made if need be. One node at a time can use it, and runs every zone. Any tool
    /// may copy it meanwhile.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self(Place::Folder(path.into()))
    }

    /// A PostgreSQL database, for any number of nodes. Each keeps three connections to it.
    ///
    /// The address is a URL or a list of `key=value`, and may have libpq's `sslmode`, `sslrootcert`,
    /// `sslcert` and `sslkey`. The mode is `verify-full` by default, unless the database is on this machine.
    pub fn postgres(address: &str) -> Result<Self> {
        let address = Address::parse(address.trim())?;
        Ok(Self(Place::Postgres(Box::new(address))))
    }

    pub(crate) fn join(&self, member: &Member) -> Result<Joined> {
        match &self.0 {
            Place::Folder(path) => folder::join(path, member),
            Place::Postgres(address) => postgres::join(address, member),
        }
    }

    fn office(&self) -> Box<dyn Office + '_> {
        match &self.0 {
            Place::Folder(path) => Box::new(FolderOffice(path)),
            Place::Postgres(address) => Box::new(DatabaseOffice(address)),
        }
    }
}

/// Where it is, such as `the folder /srv/world`, with no password.
impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Place::Folder(path) => {
                let whole = std::path::absolute(path);
                write!(f, "the folder {}", whole.as_ref().unwrap_or(path).display())
            }
            Place::Postgres(address) => write!(f, "the database {address}"),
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
