//! Reading and writing what both servers and operators need.

use super::link::Link;
use crate::{
    ClusterError,
    ledger::{Charter, Result, ServerRow},
};
use bevy_throng::zone::ZoneName;
use serde::Serialize;
use std::time::Duration;
use tokio_postgres::Row;

/// Those whose lease holds, each with when that ends.
pub(super) fn servers(link: &mut Link, version: u32) -> Result<Vec<(ServerRow, f64)>> {
    let lease = match version {
        0 => return Ok(Vec::new()),
        1 => "0::float8",
        _ => "lease",
    };
    let sql = format!(
        "SELECT id, name, address, {lease}, wants_zones, extract(epoch FROM lease_ends)::float8
         FROM throng_servers WHERE lease_ends > clock_timestamp() ORDER BY id"
    );
    let rows = link.query(&sql, &[])?.into_iter();
    rows.map(|row| {
        let server = ServerRow {
            id: row.try_get(0)?,
            name: row.try_get(1)?,
            address: row.try_get(2)?,
            lease: Duration::try_from_secs_f64(row.try_get(3)?).unwrap_or_default(),
            wants_zones: row.try_get(4)?,
        };
        Ok((server, row.try_get(5)?))
    })
    .collect()
}

pub(super) fn charter(link: &mut Link, locking: &str) -> Result<Charter> {
    let sql = format!("SELECT charter FROM throng_world {locking}");
    let row = link.query_one(&sql, &[])?;
    parse_charter(row.try_get(0)?)
}

pub(super) fn parse_charter(json: &[u8]) -> Result<Charter> {
    serde_json::from_slice(json).map_err(|cause| {
        ClusterError::Database(format!("the charter in `throng_world` is damaged: {cause}"))
    })
}

pub(super) fn write_charter(link: &mut Link, charter: &Charter) -> Result<()> {
    let sql = "UPDATE throng_world SET charter = $1, stamp = greatest(stamp + 1, throng_clock())";
    link.query(sql, &[&json(charter)?.as_slice()]).map(drop)
}

pub(super) fn json(value: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(value).map_err(|cause| ClusterError::Setting(cause.to_string()))
}

/// `None` for a row that no server has written, which is passed over.
pub(super) fn zone_name(row: &Row, column: usize) -> Option<ZoneName> {
    ZoneName::new(row.try_get(column).ok()?).ok()
}

/// Of a `bytea`.
pub(super) fn text(row: &Row, column: usize) -> Option<String> {
    String::from_utf8(row.try_get(column).ok()?).ok()
}
