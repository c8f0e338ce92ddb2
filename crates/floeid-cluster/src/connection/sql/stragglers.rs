//! Keeps track of *stragglers*: requests that may still be running on the server, after their connection broke or their
//! caller's time ran out.
//!
//! A session that is waiting on the server, say for a stopped standby, stays there when its client has gone. If each
//! new call opened a new connection and got stuck too, a stall would use up all the connections that the server allows.
//! So while there is a straggler, one connection asks the server about it, and nothing else is sent until it has ended.
//! If the server doesn't know the request, as after a failover, calls go on at once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use floeid::store::StoreErrorKind;

use super::connection::Connection;
use super::{Cause, Dialect, Failure, Table};

/// The most stragglers that are remembered. Without a limit, the query about them would grow throughout an outage.
const MOST: usize = 16;

/// The [`Marker::comment`] of each straggler, oldest first.
#[derive(Default)]
pub(super) struct Stragglers(Mutex<Vec<String>>);

/// Each connection owns a marker. If the connection is dropped during a request, the marker reports a straggler.
pub(super) struct Marker {
    /// A random SQL comment that starts each request, so that another connection can find the request on the server.
    pub(super) comment: String,
    /// Whether a request has been sent, and its answer hasn't come.
    pub(super) is_unanswered: bool,
    stragglers: Arc<Stragglers>,
}

impl Marker {
    pub(super) fn new(stragglers: Arc<Stragglers>) -> Self {
        let comment = format!("/* floeid {:016x} */", crate::connection::random());
        Self { comment, is_unanswered: false, stragglers }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        let mut markers = self.stragglers.markers();
        // At the limit the oldest are kept. They are the real statements, and the later ones only queries about them.
        if self.is_unanswered && markers.len() < MOST {
            markers.push(std::mem::take(&mut self.comment));
        }
    }
}

impl Stragglers {
    pub(super) fn are_none(&self) -> bool {
        self.markers().is_empty()
    }

    /// Asks the server about the stragglers, and forgets them if all have ended. Otherwise it fails, and the message
    /// says what one of them is waiting for.
    pub(super) async fn check(
        &self,
        connection: &mut Connection,
        dialect: Dialect,
        table: &Table,
    ) -> Result<(), Failure> {
        let markers = self.markers().clone();
        if markers.is_empty() {
            return Ok(());
        }
        let Some(state) = state_of_any(&markers, connection, dialect, table).await? else {
            // A straggler that was added during the query stays.
            self.markers().retain(|marker| !markers.contains(marker));
            return Ok(());
        };
        let cure = match state.to_lowercase() {
            state if state.contains("sync") => "It waits for a synchronous standby or the disk: check those",
            state if state.contains("lock") => "Another session holds a lock: look for a long transaction",
            _ => "Check the server's load, locks and disk",
        };
        let message = format!("an earlier statement is still running on the server ({state}). {cure}");
        Err(Failure::new(Cause::Busy, StoreErrorKind::Unavailable, message))
    }

    fn markers(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the server says that one of these requests is doing. `None` if none is running, or if the server can't tell.
async fn state_of_any(
    markers: &[String],
    connection: &mut Connection,
    dialect: Dialect,
    table: &Table,
) -> Result<Option<String>, Failure> {
    let has_a_marker = |column: &str| {
        let conditions: Vec<_> = markers.iter().map(|marker| format!("{column} LIKE '{marker}%'")).collect();
        conditions.join(" OR ")
    };
    // These need no special right, as every user may see their own sessions.
    let question = match dialect {
        Dialect::Postgres => format!(
            "SELECT concat_ws(' ', wait_event_type, wait_event) FROM pg_stat_activity WHERE state = 'active' AND ({})",
            has_a_marker("query")
        ),
        Dialect::MySql => format!("SELECT state FROM information_schema.processlist WHERE {}", has_a_marker("info")),
        Dialect::Sqlite => return Ok(None),
    };
    let mut answer = match connection.send(table, &question).await {
        Ok(mut answers) => answers.pop().unwrap_or_default(),
        Err(failure) if matches!(failure.cause, Cause::Unsupported | Cause::MissingTable) => return Ok(None),
        Err(failure) => return Err(failure),
    };
    let Some(mut row) = answer.rows.pop() else { return Ok(None) };
    Ok(Some(row.pop().flatten().unwrap_or_default()))
}
