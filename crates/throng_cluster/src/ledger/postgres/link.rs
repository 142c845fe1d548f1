//! One connection, on which every call has a deadline.
//!
//! Nothing outlasts a transaction: there is no prepared statement and no setting of the session, so a
//! pooler may give each transaction another connection.

use super::Address;
use crate::{ClusterError, ledger::Result};
use std::{error::Error as _, time::Duration};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{
    Client, Error, Row,
    config::LoadBalanceHosts,
    error::SqlState,
    types::{ToSql, Type},
};

/// Each deadline that is missed doubles the next, so that a database that is only slow still gets there.
const MOST_DOUBLINGS: u32 = 4;

/// A value for a statement that has not been prepared.
pub(super) trait Value: ToSql + Sync {
    fn kind(&self) -> Type;
}

macro_rules! values {
    ($($rust:ty => $kind:ident,)*) => {$(
        impl Value for $rust {
            fn kind(&self) -> Type {
                Type::$kind
            }
        }
    )*};
}

values! {
    bool => BOOL,
    i32 => INT4,
    i64 => INT8,
    f64 => FLOAT8,
    &str => TEXT,
    &[u8] => BYTEA,
    Option<&[u8]> => BYTEA,
    Vec<bool> => BOOL_ARRAY,
    Vec<i32> => INT4_ARRAY,
    &[i64] => INT8_ARRAY,
    Vec<&str> => TEXT_ARRAY,
    Vec<Option<&str>> => TEXT_ARRAY,
    Vec<&[u8]> => BYTEA_ARRAY,
    Vec<Option<&[u8]>> => BYTEA_ARRAY,
}

pub(super) struct Link {
    address: Address,
    /// Dropped after any failure, and made again for the next transaction.
    session: Option<Session>,
    is_in_transaction: bool,
    patience: Duration,
    doublings: u32,
    /// What the call sent that last missed its deadline. A far smaller one that succeeds proves nothing.
    missed_bytes: usize,
    /// The first two characters of the SQLSTATE with which the last call was refused.
    refusal_class: Option<String>,
}

struct Session {
    client: Client,
    runtime: Engine,
}

/// A runtime whose end does not wait for the look-up of a name.
struct Engine(Option<Runtime>);

impl Engine {
    /// `None` if the time ran out.
    fn finish<T>(&self, deadline: Duration, work: impl Future<Output = T>) -> Option<T> {
        let timed = async { tokio::time::timeout(deadline, work).await };
        self.0.as_ref()?.block_on(timed).ok()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // A connection whose client is gone says goodbye, or the database would log it as broken.
        self.finish(Duration::ZERO, tokio::task::yield_now());
        self.0
            .take()
            .into_iter()
            .for_each(Runtime::shutdown_background);
    }
}

impl From<Error> for ClusterError {
    fn from(error: Error) -> Self {
        Self::Database(match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => refusal.message().into(),
            (None, Some(cause)) if cause.to_string() == "server does not support TLS" => {
                "it speaks no TLS; `sslmode=disable` would send the password and the world in clear"
                    .into()
            }
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}

impl Link {
    pub(super) fn new(address: &Address, patience: Duration) -> Self {
        Self {
            address: address.clone(),
            session: None,
            is_in_transaction: false,
            patience,
            doublings: 0,
            missed_bytes: 0,
            refusal_class: None,
        }
    }

    /// Whether the last call failed for a value in it, and would again.
    pub(super) fn was_bad_value(&self) -> bool {
        matches!(
            self.refusal_class.as_deref(),
            Some("22" | "23" | "54" | "P0")
        )
    }

    /// Whether the last call met data that is damaged on the database's disk.
    pub(super) fn was_damage(&self) -> bool {
        self.refusal_class.as_deref() == Some("XX")
    }

    /// In the open transaction, or else in one of its own.
    pub(super) fn query(&mut self, sql: &str, values: &[&dyn Value]) -> Result<Vec<Row>> {
        self.query_large(sql, values, 0)
    }

    /// The same, with more time for sending so many bytes.
    pub(super) fn query_large(
        &mut self,
        sql: &str,
        values: &[&dyn Value],
        bytes: usize,
    ) -> Result<Vec<Row>> {
        let typed = values.iter();
        let typed: Vec<_> = typed
            .map(|&value| (value as &(dyn ToSql + Sync), value.kind()))
            .collect();
        if self.is_in_transaction {
            return self.call(bytes, async |client| client.query_typed(sql, &typed).await);
        }
        let opening = opening("READ COMMITTED", self.deadline(bytes));
        self.call(bytes, async |client| {
            // All three are sent at once, so no lock is held while a server is asked to go on.
            let (began, rows, committed) = futures_util::future::join3(
                client.batch_execute(&opening),
                client.query_typed(sql, &typed),
                client.batch_execute("COMMIT"),
            )
            .await;
            began.and(rows).and_then(|rows| committed.map(|()| rows))
        })
    }

    pub(super) fn query_one(&mut self, sql: &str, values: &[&dyn Value]) -> Result<Row> {
        self.query(sql, values)?.pop().ok_or(ClusterError::Empty)
    }

    pub(super) fn batch(&mut self, sql: &str) -> Result<()> {
        self.call(0, async |client| client.batch_execute(sql).await)
    }

    /// After a failure, a transaction can only be rolled back to a savepoint, or dropped with its link.
    pub(super) fn begin(&mut self, isolation: &str) -> Result<()> {
        self.batch(&opening(isolation, self.deadline(0)))?;
        self.is_in_transaction = true;
        Ok(())
    }

    /// With `COMMIT` or `ROLLBACK`.
    pub(super) fn end(&mut self, how: &str) -> Result<()> {
        let ended = self.batch(how);
        self.is_in_transaction = false;
        ended
    }

    fn deadline(&self, bytes: usize) -> Duration {
        const BYTES_PER_SECOND: f64 = 2e6;
        let sending = Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
        (self.patience + sending) * (1 << self.doublings)
    }

    fn call<T>(
        &mut self,
        bytes: usize,
        work: impl AsyncFnOnce(&Client) -> std::result::Result<T, Error>,
    ) -> Result<T> {
        self.refusal_class = None;
        let session = match self.session.take() {
            Some(session) => session,
            None if self.is_in_transaction => {
                return Err(ClusterError::Database("the connection was lost".into()));
            }
            None => self.connect()?,
        };
        let deadline = self.deadline(bytes);
        let answer = session.runtime.finish(deadline, work(&session.client));
        let answer = answer.ok_or_else(|| self.miss(deadline, bytes))?;
        let code = answer.as_ref().err().and_then(Error::code);
        self.refusal_class = code.and_then(|code| Some(code.code().get(..2)?.into()));
        if code == Some(&SqlState::QUERY_CANCELED) {
            // The database has kept the deadline itself.
            self.miss(deadline, bytes);
        } else if answer.is_ok() && bytes >= self.missed_bytes / 2 {
            self.doublings = 0;
        }
        if answer.is_ok() || (self.is_in_transaction && code.is_some()) {
            self.session = Some(session);
        }
        Ok(answer?)
    }

    fn miss(&mut self, deadline: Duration, bytes: usize) -> ClusterError {
        self.missed_bytes = bytes;
        self.doublings = (self.doublings + 1).min(MOST_DOUBLINGS);
        ClusterError::Database(format!("it has not answered within {deadline:.1?}"))
    }

    fn connect(&mut self) -> Result<Session> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| ClusterError::Database(cause.to_string()))?;
        let runtime = Engine(Some(runtime));
        let mut config = self.address.config.clone();
        let hosts = config.get_hosts().len().max(1) as u32;
        // However long the outage, its end must be noticed soon.
        let each = self.patience * (1 << self.doublings.min(2));
        config.connect_timeout(each);
        if self.doublings > 0 {
            // The first host may take connections, and never answer.
            config.load_balance_hosts(LoadBalanceHosts::Random);
        }
        let deadline = each * hosts;
        let tls = self.address.connector();
        let connected = runtime.finish(deadline, async {
            let (client, connection) = config.connect(tls).await?;
            tokio::spawn(connection);
            Ok::<_, Error>(client)
        });
        let client = connected
            .ok_or_else(|| self.miss(deadline, 0))
            .and_then(|client| Ok(client?))
            .map_err(|error| match error {
                ClusterError::Database(cause) => {
                    ClusterError::Database(format!("{cause} (the database {})", self.address))
                }
                error => error,
            })?;
        Ok(Session { client, runtime })
    }
}

/// The fence relies on a blocked update looking at its row again, and a hand-over on durability. The
/// database keeps the deadline too, so that what a server has given up on holds no lock.
fn opening(isolation: &str, deadline: Duration) -> String {
    let millis = deadline.as_millis();
    format!(
        "BEGIN ISOLATION LEVEL {isolation};
         SET LOCAL statement_timeout = {millis}; SET LOCAL idle_in_transaction_session_timeout = {millis};
         SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
    )
}
