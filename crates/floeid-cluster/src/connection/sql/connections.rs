//! Keeps idle connections, and opens new ones one at a time, so that an outage never meets a storm of them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::connection::Connection;
use super::stragglers::Stragglers;
use super::url::Server;
use super::{Cause, Database, Failure, Table, is_true};
use crate::connection::runtime::no_answer;

pub(super) struct Connections {
    idle: Mutex<Vec<Connection>>,
    stragglers: Arc<Stragglers>,
    /// Which of the URL's hosts to try first. Locked while a connection is opened, or asks about stragglers.
    next_host: tokio::sync::Mutex<usize>,
    /// The last failure to get a usable connection. It also answers every call that was made before its `Instant`.
    refusal: Mutex<Option<(Instant, Failure)>>,
    reconnect_pause: Duration,
}

impl Connections {
    pub(super) fn new(reconnect_pause: Duration) -> Self {
        let (idle, stragglers, next_host, refusal) = Default::default();
        Self { idle, stragglers, next_host, refusal, reconnect_pause }
    }

    /// A kept or a new connection for a call that was made at `asked`, once no straggler is in the way.
    pub(super) async fn take(
        &self,
        database: &Database,
        table: &Table,
        asked: Instant,
        deadline: Instant,
    ) -> Result<Connection, Failure> {
        if self.stragglers.are_none()
            && let Some(connection) = self.take_idle()
        {
            return Ok(connection);
        }
        let mut next_host = self.next_host.lock().await;
        if let Some((_, failure)) = lock(&self.refusal).as_ref().filter(|(until, _)| asked < *until) {
            return Err(failure.clone());
        }
        while let Some(mut kept) = self.take_idle() {
            match self.stragglers.check(&mut kept, database.dialect(), table).await {
                // It died while idle.
                Err(failure) if failure.cause == Cause::Broken => {}
                checked => return self.pass(kept, checked),
            }
        }
        let opened = self.open_any(database, table, &mut next_host, deadline).await;
        let mut opened = opened.inspect_err(|failure| self.remember(failure))?;
        let checked = self.stragglers.check(&mut opened, database.dialect(), table).await;
        self.pass(opened, checked)
    }

    /// Keeps the connection, unless `failure` shows that it is of no more use.
    pub(super) fn put_back(&self, mut connection: Connection, failure: Option<&Failure>) {
        match failure.filter(|failure| matches!(failure.cause, Cause::Broken | Cause::ReadOnly)) {
            Some(failure) if !connection.was_used => self.remember(failure),
            // The other idle ones are as old, and lead to the same server.
            Some(_) => lock(&self.idle).clear(),
            None => {
                connection.was_used = true;
                lock(&self.idle).push(connection);
            }
        }
    }

    pub(super) async fn close(&self) {
        while let Some(connection) = self.take_idle() {
            connection.close().await;
        }
    }

    fn take_idle(&self) -> Option<Connection> {
        std::iter::from_fn(|| lock(&self.idle).pop()).find(|connection| !connection.is_cut_off())
    }

    /// While a straggler runs, the connection that asked is kept for the next to ask.
    fn pass(&self, connection: Connection, checked: Result<(), Failure>) -> Result<Connection, Failure> {
        let Err(failure) = checked else { return Ok(connection) };
        self.remember(&failure);
        self.put_back(connection, Some(&failure));
        Err(failure)
    }

    fn remember(&self, failure: &Failure) {
        *lock(&self.refusal) = Some((Instant::now() + self.reconnect_pause, failure.clone()));
    }

    /// Of several hosts, the first that takes writes. Each has an equal share of the time that is left.
    async fn open_any(
        &self,
        database: &Database,
        table: &Table,
        next_host: &mut usize,
        deadline: Instant,
    ) -> Result<Connection, Failure> {
        let servers = database.servers();
        if let [server] = servers {
            return self.open(server, table).await;
        }
        let mut last_failure = Failure::read_only();
        for hosts_left in (1..=servers.len()).rev() {
            let start = Instant::now();
            let share = deadline.saturating_duration_since(start).div_f64(hosts_left as f64);
            let host = *next_host;
            // Moved on first, so that a silent host isn't the first again if this call is given up.
            *next_host = (host + 1) % servers.len();
            let open_primary = async {
                let mut connection = self.open(&servers[host], table).await?;
                let answer =
                    connection.read(database, table, &format!("SELECT {}", database.dialect().is_read_only())).await?;
                if answer.row().iter().any(is_true) { Err(Failure::read_only()) } else { Ok(connection) }
            };
            last_failure = match tokio::time::timeout(share, open_primary).await {
                Ok(Ok(connection)) => {
                    *next_host = host;
                    return Ok(connection);
                }
                Ok(Err(failure)) => failure,
                Err(_) => Failure { cause: Cause::Other, error: no_answer(start) },
            };
        }
        Err(last_failure)
    }

    async fn open(&self, server: &Server, table: &Table) -> Result<Connection, Failure> {
        Connection::open(server, Arc::clone(&self.stragglers)).await.map_err(|error| Failure::of(&error, table))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
