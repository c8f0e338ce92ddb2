//! Runs statements over a bounded number of connections, each by a deadline.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use floeid::store::StoreErrorKind;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout_at};

use super::connection::{Connection, LOCK_WAIT};
use super::connections::Connections;
use super::fork_gate::NoFork;
use super::{Answer, Cause, Database, Dialect, Failure, Table, creation, inspection, is_true};
use crate::connection::runtime::no_answer;

/// Between two tries at a statement that found the database busy.
const BUSY_PAUSE: Duration = Duration::from_millis(200);

/// One more connection than `turns` can exist on the server: see [`stragglers`](super::stragglers).
pub(crate) struct Pool {
    database: Database,
    turns: Semaphore,
    connections: Connections,
    warnings: Mutex<Vec<String>>,
}

#[derive(Clone, Copy)]
enum Request<'a> {
    Read(&'a str),
    /// The first value of each row says whether the server is read-only.
    ReadFromPrimary(&'a str),
    Write(&'a str),
    Create,
    /// Gives one row if the table exists without its key.
    FindMissingKey,
}

impl Pool {
    /// For one caller, who sets its own pace.
    pub(crate) fn single(database: Database) -> Self {
        Self::new(database, 1, Duration::ZERO)
    }

    /// For any number of callers. Together they try a failing server 20 times a second at most.
    pub(crate) fn shared(database: Database) -> Self {
        Self::new(database, 4, Duration::from_millis(50))
    }

    fn new(database: Database, turns: usize, reconnect_pause: Duration) -> Self {
        let connections = Connections::new(reconnect_pause);
        Self { database, turns: Semaphore::new(turns), connections, warnings: Mutex::default() }
    }

    pub(crate) fn database(&self) -> &Database {
        &self.database
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    /// Runs a `SELECT`. A table that isn't there yet has no rows.
    pub(crate) async fn read(&self, table: &Table, sql: &str, deadline: Instant) -> Result<Answer, Failure> {
        match self.run(table, Request::Read(sql), deadline).await {
            Err(failure) if failure.cause == Cause::MissingTable => Ok(Answer::default()),
            outcome => outcome,
        }
    }

    /// Runs a `SELECT` whose first column is [`Dialect::is_read_only`]. A server for which that is true is left at once,
    /// as a new connection may reach the one that has taken over.
    pub(crate) async fn read_from_primary(
        &self,
        table: &Table,
        sql: &str,
        deadline: Instant,
    ) -> Result<Answer, Failure> {
        self.run(table, Request::ReadFromPrimary(sql), deadline).await
    }

    /// Runs a statement as a transaction of its own. One that meets a duplicate key has written no rows.
    ///
    /// It may be run twice: see [`Answer::earlier_error`].
    pub(crate) async fn write(&self, table: &Table, sql: &str, deadline: Instant) -> Result<Answer, Failure> {
        self.run(table, Request::Write(sql), deadline).await
    }

    /// As [`write`](Self::write). The table is created only if it is missing, so a user who may not do that can write.
    pub(crate) async fn insert(&self, table: &Table, sql: &str, deadline: Instant) -> Result<Answer, Failure> {
        match self.write(table, sql, deadline).await {
            Err(failure) if failure.cause == Cause::MissingTable => {}
            outcome => return outcome,
        }
        // Of racing creators all but one can fail, so a failure counts only if the table is still missing.
        let created = self.run(table, Request::Create, deadline).await;
        match (self.write(table, sql, deadline).await, created) {
            (Err(failure), Err(not_created)) if failure.cause == Cause::MissingTable => Err(not_created),
            (outcome, _) => outcome,
        }
    }

    /// Whether the table exists without a unique key on [`Table::key`].
    pub(crate) async fn lacks_key(&self, table: &Table, deadline: Instant) -> Result<bool, Failure> {
        match self.run(table, Request::FindMissingKey, deadline).await {
            Err(failure) if failure.cause == Cause::MissingTable => Ok(false),
            outcome => Ok(!outcome?.rows.is_empty()),
        }
    }

    pub(crate) async fn close(&self) {
        let _no_fork = self.keep_forks_off().await;
        self.connections.close().await;
    }

    async fn keep_forks_off(&self) -> Option<NoFork> {
        if self.dialect() == Dialect::Sqlite { Some(NoFork::begin().await) } else { None }
    }

    async fn run(&self, table: &Table, request: Request<'_>, deadline: Instant) -> Result<Answer, Failure> {
        let start = Instant::now();
        let (mut earlier_error, mut last_busy) = (None, None);
        let failure = loop {
            let mut was_kept = false;
            let attempt = timeout_at(deadline.into(), self.attempt(table, request, deadline, &mut was_kept)).await;
            match attempt {
                Ok(Ok(answer)) => return Ok(Answer { earlier_error, ..answer }),
                Ok(Err(failure)) => match failure.cause {
                    Cause::DuplicateKey => return Ok(Answer { earlier_error, ..Answer::default() }),
                    // Another try must have time to end by itself, or it would become a straggler.
                    Cause::Busy if Instant::now() + 2 * BUSY_PAUSE + LOCK_WAIT < deadline => {
                        last_busy = Some(failure);
                        sleep(BUSY_PAUSE).await;
                    }
                    // A kept connection may have died while idle, or lead to a server that is no longer the primary.
                    Cause::Broken | Cause::ReadOnly if was_kept && earlier_error.is_none() => {
                        earlier_error = Some(failure.error.at(self.database.place()));
                    }
                    _ => break failure,
                },
                Err(_) => break last_busy.unwrap_or_else(|| Failure { cause: Cause::Other, error: no_answer(start) }),
            }
        };
        Err(failure.at(self.database.place()))
    }

    async fn attempt(
        &self,
        table: &Table,
        request: Request<'_>,
        deadline: Instant,
        was_kept: &mut bool,
    ) -> Result<Answer, Failure> {
        if self.database.is_absent_file() && !matches!(request, Request::Create) {
            // Connecting would create the file.
            return Err(Failure::new(Cause::MissingTable, StoreErrorKind::Unavailable, "there is no such file"));
        }
        let asked = Instant::now();
        // Given up last, so that a straggler is on record before the next call has its turn.
        let _turn = self.turns.acquire().await;
        let _no_fork = self.keep_forks_off().await;
        // Boxed, so that the calls that wait for a turn are small.
        Box::pin(async {
            let mut connection = self.connections.take(&self.database, table, asked, deadline).await?;
            *was_kept = connection.was_used;
            let outcome = self.perform(&mut connection, table, request).await;
            self.connections.put_back(connection, outcome.as_ref().err());
            outcome
        })
        .await
    }

    async fn perform(
        &self,
        connection: &mut Connection,
        table: &Table,
        request: Request<'_>,
    ) -> Result<Answer, Failure> {
        let database = &self.database;
        // A table that is missing is inspected again each time, as another process may create it anywhere.
        if !connection.inspected.contains(&table.name) || matches!(request, Request::FindMissingKey) {
            let findings = inspection::inspect(connection, database, table).await?;
            connection.inspected.retain(|name| *name != table.name);
            connection.inspected.extend(findings.exists.then_some(table.name));
            findings.warning.into_iter().for_each(|warning| self.warn_once(warning));
            if matches!(request, Request::FindMissingKey) {
                return Ok(Answer { rows: Vec::from_iter(findings.lacks_key.then(Vec::new)), ..Answer::default() });
            }
        }
        let outcome = match request {
            Request::Read(sql) | Request::ReadFromPrimary(sql) => connection.read(database, table, sql).await,
            Request::Write(sql) => connection.write(database, table, sql).await,
            _ => creation::create(connection, database, table).await.map(|()| Answer::default()),
        };
        if outcome.as_ref().is_err_and(|failure| failure.cause == Cause::MissingTable) {
            connection.inspected.retain(|name| *name != table.name);
        }
        if matches!(request, Request::ReadFromPrimary(_)) {
            let says_so = outcome.as_ref().ok().and_then(|answer| answer.row().first()).map(is_true);
            // With no row to go by, what the inspection found stands. A standby may just lack the row.
            connection.is_read_only = says_so.unwrap_or(connection.is_read_only);
            if connection.is_read_only {
                return Err(Failure::read_only());
            }
        }
        outcome
    }

    fn warn_once(&self, warning: String) {
        let mut given = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if !given.contains(&warning) {
            tracing::warn!("{}: {warning}", self.database.place());
            given.push(warning);
        }
    }
}
