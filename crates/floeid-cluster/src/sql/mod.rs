//! Leases in a SQL table.

mod checkup;
mod row;
mod statement;

use std::fmt;
use std::ops::RangeInclusive;
use std::pin::Pin;
use std::time::Instant;

use floeid::store::{Checkup, Record, Service, Store, StoreError, StoreErrorKind};

use self::checkup::Detail;
use self::row::{LAYOUT_NODE, Row, bigint};
use self::statement::Table;
use crate::blocking::Blocking;
use crate::database::Database;

type Running<'t, T> = Pin<Box<dyn Future<Output = Result<T, sqlx::Error>> + Send + 't>>;

/// Keeps leases in the table `floeid_leases` of a PostgreSQL, MySQL, MariaDB or SQLite database.
///
/// It holds one connection, and creates the table if that is missing and its user may.
///
/// ```
/// use floeid::Generator;
/// use floeid_cluster::SqlStore;
///
/// # let folder = tempfile::tempdir()?;
/// # let url = &format!("sqlite:{}/ids.db", folder.path().display());
/// # if cfg!(not(feature = "sqlite")) { return Ok(()); }
/// let ids = Generator::builder().store(SqlStore::new(url)?).service("orders").build()?;
/// assert!(ids.next_id()? < ids.next_id()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SqlStore {
    database: Database,
    table: Option<Table>,
    blocking: Blocking,
}

impl SqlStore {
    /// A store at `postgres://user:password@host/database`, the same with `mysql://`, or `sqlite:PATH`. It connects
    /// when it is first used.
    ///
    /// # Errors
    ///
    /// The URL is malformed, names an in-memory database, or needs a cargo feature that is off.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Ok(Self { database: Database::new(url)?, table: None, blocking: Blocking::default() })
    }

    /// Runs a statement. A kept connection may have died while idle, so after a failure on one it tries a new one.
    ///
    /// The first attempt may have taken effect: only an answer that `stands_alone` is believed after it.
    fn run<A: Sync, T: Send>(
        &mut self,
        deadline: Instant,
        arguments: &A,
        statement: for<'t> fn(&'t mut Table, &'t A) -> Running<'t, T>,
        stands_alone: fn(&T) -> bool,
    ) -> Result<T, StoreError> {
        let Self { database, table: kept, blocking } = self;
        blocking.run(database.place(), deadline, async {
            let mut doubt = None;
            // Taken, so that a call which runs out of time leaves no half-read answer behind.
            if let Some(mut table) = kept.take() {
                match statement(&mut table, arguments).await {
                    Ok(answer) => {
                        *kept = Some(table);
                        return Ok(answer);
                    }
                    Err(error) => doubt = Some(database.error(&error)),
                }
            }
            let connection = database.connect().await.map_err(|error| database.error(&error))?;
            let mut table = Table { connection, dialect: database.dialect(), detail: Detail::Full };
            let answer = statement(&mut table, arguments).await.map_err(|error| database.error(&error))?;
            *kept = Some(table);
            doubt.filter(|_| !stands_alone(&answer)).map_or(Ok(answer), Err)
        })
    }

    fn select<T>(
        &mut self,
        service: &Service,
        nodes: RangeInclusive<i64>,
        deadline: Instant,
        convert: impl Fn(Row) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        // Connecting would create the file.
        if self.table.is_none() && self.database.is_absent_file() {
            return Ok(Vec::new());
        }
        let arguments = (service, nodes);
        let rows = self.run(
            deadline,
            &arguments,
            |table, (service, nodes)| Box::pin(table.select(service, nodes.clone())),
            |_| true,
        )?;
        let converted = rows.and_then(|rows| rows.into_iter().map(convert).collect());
        converted.map_err(|error| error.at(format_args!("{}: floeid_leases, service {service}", self.database.place())))
    }

    fn write(
        &mut self,
        service: &Service,
        expected: Option<(i64, i64)>,
        row: &Row,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let arguments = (service, expected, row);
        self.run(
            deadline,
            &arguments,
            |table, (service, expected, row)| Box::pin(table.write(service, *expected, row)),
            |written| *written,
        )
    }

    fn layout(&mut self, service: &Service, deadline: Instant) -> Result<Option<String>, StoreError> {
        Ok(self.select(service, LAYOUT_NODE..=LAYOUT_NODE, deadline, Row::into_layout)?.pop())
    }
}

impl Store for SqlStore {
    fn pin_layout(&mut self, service: &Service, layout: &str, deadline: Instant) -> Result<String, StoreError> {
        loop {
            if let Some(pinned) = self.layout(service, deadline)? {
                return Ok(pinned);
            }
            match self.write(service, None, &Row::of_layout(layout), deadline) {
                Ok(true) => return Ok(layout.to_owned()),
                Ok(false) => {}
                Err(error) if error.kind() == StoreErrorKind::Denied => {
                    let message = format!("{error}. The table's definition and grants are in docs/stores.md");
                    return Err(StoreError::new(error.kind(), message));
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn list(&mut self, service: &Service, deadline: Instant) -> Result<Vec<Record>, StoreError> {
        self.select(service, 0..=i64::MAX, deadline, |row| row.to_record())
    }

    fn read(&mut self, service: &Service, node: u64, deadline: Instant) -> Result<Option<Record>, StoreError> {
        let node = bigint(node)?;
        Ok(self.select(service, node..=node, deadline, |row| row.to_record())?.pop())
    }

    fn compare_and_set(
        &mut self,
        service: &Service,
        expected: Option<&Record>,
        new: &Record,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let expected = expected.map(Row::of_record).transpose()?.map(|row| (row.version, row.token));
        self.write(service, expected, &Row::of_record(new)?, deadline)
    }

    fn clock_millis(&mut self, service: &Service, deadline: Instant) -> Result<Option<u64>, StoreError> {
        Ok(self.checkup(service, deadline)?.clock_millis())
    }

    fn checkup(&mut self, service: &Service, deadline: Instant) -> Result<Checkup, StoreError> {
        // Connecting would create the file.
        if self.table.is_none() && self.database.is_absent_file() {
            return Ok(Checkup::new(None).with_note(None));
        }
        let answer = self.run(deadline, service, |table, service| Box::pin(table.checkup(service)), |_| true)?;
        let place = self.database.place();
        if checkup::is_read_only(&answer) {
            // A new connection may reach the server that has taken over.
            self.table = None;
            let message = "the server is a standby, or read-only. Point the URL at the primary server";
            return Err(StoreError::new(StoreErrorKind::Unavailable, message).at(place));
        }
        checkup::read(&answer).map_err(|error| error.at(format_args!("{place}: floeid_leases, service {service}")))
    }

    fn replace_note(
        &mut self,
        service: &Service,
        expected: Option<&str>,
        new: &str,
        deadline: Instant,
    ) -> Result<bool, StoreError> {
        let Some(expected) = expected else { return self.write(service, None, &Row::of_note(new), deadline) };
        self.run(
            deadline,
            &(service, expected, new),
            |table, (service, expected, new)| Box::pin(table.update_note(service, expected, new)),
            |written| *written,
        )
    }
}

impl Drop for SqlStore {
    fn drop(&mut self) {
        if let Some(table) = self.table.take() {
            self.blocking.bid_farewell(table.connection.close());
        }
    }
}

impl fmt::Debug for SqlStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SqlStore").field(&self.database).finish()
    }
}
