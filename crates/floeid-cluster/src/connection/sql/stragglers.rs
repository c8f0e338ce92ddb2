//! Requests that may still be running on the server, after their connection broke or their caller's time ran out.
//!
//! A server's session that waits, say for a stopped standby, outlives its client. If each new call opened a new
//! connection and got stuck too, a stall would use up all the connections that the server allows. So while there is a
//! straggler, one connection asks the server about it, and nothing else is sent until it has ended. If the server
//! doesn't know the request, as after a failover, calls go on at once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use floeid::store::StoreErrorKind;

use super::connection::Connection;
use super::{Cause, Dialect, Failure, Table};

/// Only so many are remembered, so that a long outage doesn't make the question grow.
const MOST: usize = 16;

/// The markers of their connections, oldest first.
#[derive(Default)]
pub(super) struct Stragglers(Mutex<Vec<String>>);

/// Part of each connection. If that is dropped in mid-request, the request becomes a straggler.
pub(super) struct Marker {
    /// Starts each request, so that another connection can find the request on the server.
    pub(super) comment: String,
    pub(super) is_unanswered: bool,
    stragglers: Arc<Stragglers>,
}

impl Marker {
    pub(super) fn new(stragglers: Arc<Stragglers>) -> Self {
        Self { comment: format!("/* floeid {:016x} */", crate::connection::random()), is_unanswered: false, stragglers }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        let mut markers = self.stragglers.markers();
        // The oldest are kept: they are the statements, and the later ones only questions about them.
        if self.is_unanswered && markers.len() < MOST {
            markers.push(std::mem::take(&mut self.comment));
        }
    }
}

impl Stragglers {
    pub(super) fn are_none(&self) -> bool {
        self.markers().is_empty()
    }

    /// Forgets them if all have ended. Otherwise the failure says what they wait for.
    pub(super) async fn check(
        &self,
        connection: &mut Connection,
        dialect: Dialect,
        table: &Table,
    ) -> Result<(), Failure> {
        let markers = self.markers().clone();
        let starts_with_one = |column: &str| {
            Vec::from_iter(markers.iter().map(|marker| format!("{column} LIKE '{marker}%'"))).join(" OR ")
        };
        // Every user may see their own sessions.
        let question = match dialect {
            _ if markers.is_empty() => return Ok(()),
            Dialect::Postgres => Some(format!(
                "SELECT concat_ws(' ', wait_event_type, wait_event) FROM pg_stat_activity \
                 WHERE state = 'active' AND ({})",
                starts_with_one("query")
            )),
            Dialect::MySql => {
                Some(format!("SELECT state FROM information_schema.processlist WHERE {}", starts_with_one("info")))
            }
            Dialect::Sqlite => None,
        };
        let running = match question {
            Some(question) => match connection.send(table, &question).await {
                Ok(mut answers) => answers.pop().and_then(|mut answer| answer.rows.pop()),
                Err(failure) if matches!(failure.cause, Cause::Unsupported | Cause::MissingTable) => None,
                Err(failure) => return Err(failure),
            },
            None => None,
        };
        let Some(mut row) = running else {
            self.markers().retain(|marker| !markers.contains(marker));
            return Ok(());
        };
        let state = row.pop().flatten().unwrap_or_default();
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
