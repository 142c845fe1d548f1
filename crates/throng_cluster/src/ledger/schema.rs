//! The versions of the database's tables.

use super::Result;
use crate::ClusterError;
use postgres::{GenericClient, Transaction};

/// Each brings the version before it to its own, from 1.
const MIGRATIONS: &[&str] = &[include_str!("1.sql")];

/// An advisory lock, so that servers that start together migrate one after the other.
const LOCK: i64 = 0x7468_726f_6e67;

/// 0 for a database that has no tables of ours.
pub(super) fn version(client: &mut impl GenericClient) -> Result<u32> {
    if !client
        .query_one("SELECT to_regclass('throng_schema') IS NOT NULL", &[])?
        .try_get::<_, bool>(0)?
    {
        return Ok(0);
    }
    let found: i32 = client
        .query_one("SELECT coalesce(max(version), 0) FROM throng_schema", &[])?
        .try_get(0)?;
    let (found, newest) = (found.unsigned_abs(), MIGRATIONS.len() as u32);
    match found <= newest {
        true => Ok(found),
        false => Err(ClusterError::Newer { found, newest }),
    }
}

pub(super) fn migrate(transaction: &mut Transaction) -> Result<()> {
    transaction.execute("SELECT pg_advisory_xact_lock($1)", &[&LOCK])?;
    transaction
        .batch_execute("CREATE TABLE IF NOT EXISTS throng_schema (version integer PRIMARY KEY)")?;
    let done = version(transaction)? as usize;
    for (number, migration) in (1_i32..).zip(MIGRATIONS).skip(done) {
        transaction.batch_execute(migration)?;
        transaction.execute("INSERT INTO throng_schema VALUES ($1)", &[&number])?;
    }
    Ok(())
}
