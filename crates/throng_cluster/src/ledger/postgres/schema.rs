//! The versions of the database's tables.

use super::link::Link;
use crate::{ClusterError, ledger::Result};

/// Each brings the version before it to its own, from 1.
const MIGRATIONS: &[&str] = &[include_str!("1.sql"), include_str!("2.sql")];

pub(super) const NEWEST: u32 = MIGRATIONS.len() as u32;

/// An advisory lock, so that servers and operators change the world's shape one after the other.
const LOCK: i64 = 0x7468_726f_6e67;

/// 0 for a database that has no tables of ours.
pub(super) fn version(link: &mut Link) -> Result<u32> {
    // Unlike `to_regclass`, this sees a table that was made while the transaction waited for its lock.
    let exists =
        "SELECT FROM pg_class WHERE relname = 'throng_schema' AND pg_table_is_visible(oid)";
    if link.query(exists, &[])?.is_empty() {
        return Ok(0);
    }
    let found: i32 = link
        .query_one("SELECT coalesce(max(version), 0) FROM throng_schema", &[])?
        .try_get(0)?;
    match found.unsigned_abs() {
        found @ ..=NEWEST => Ok(found),
        found => Err(ClusterError::Newer {
            found,
            newest: NEWEST,
        }),
    }
}

/// Begins a transaction that has the lock, and returns the version.
pub(super) fn lock(link: &mut Link) -> Result<u32> {
    link.begin("READ COMMITTED")?;
    link.query("SELECT FROM pg_advisory_xact_lock($1)", &[&LOCK])?;
    version(link)
}

/// Within the transaction that has the lock.
pub(super) fn migrate(link: &mut Link, version: u32) -> Result<()> {
    if version == 0 {
        link.batch("CREATE TABLE IF NOT EXISTS throng_schema (version integer PRIMARY KEY)")?;
    }
    for (number, migration) in (1_i32..).zip(MIGRATIONS).skip(version as usize) {
        link.batch(migration)?;
        link.query("INSERT INTO throng_schema VALUES ($1)", &[&number])?;
    }
    Ok(())
}
