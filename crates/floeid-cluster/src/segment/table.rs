//! Reads and writes `leaf_alloc`. Every call has a deadline.

use std::ops::Range;
use std::time::Duration;

use super::row::{Counter, Row};
use super::sql::{self, Statements};
use super::{Error, ErrorKind};
use crate::database::{Database, Pool, is_duplicate_key, is_missing_table, with_driver};

const CONNECTIONS: u32 = 4;
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(4);

/// Runs a statement on a connection from a native pool. One that times out may never answer, so it isn't put back.
macro_rules! timed {
    ($pool:expr, |$connection:ident| $statement:expr) => {
        async {
            let mut pooled = $pool.acquire().await?;
            let $connection = &mut *pooled;
            let outcome = tokio::time::timeout(STATEMENT_TIMEOUT, $statement).await;
            outcome.unwrap_or_else(|_| {
                drop(pooled.detach());
                Err(sqlx::Error::PoolTimedOut)
            })
        }
        .await
    };
}

/// Reads to the end of the answer: a commit that fails is reported after the rows.
macro_rules! fetch {
    ($table:expr, $query:expr) => {
        with_driver!(Pool, &$table.pool, |pool| timed!(pool, |connection| $query.fetch_all(connection)))
    };
}

pub(super) struct Table {
    pub(super) database: Database,
    pool: Pool,
    sql: &'static Statements,
}

impl Table {
    pub(super) fn new(database: Database) -> Self {
        Self { pool: database.pool(CONNECTIONS), sql: sql::statements(database.dialect()), database }
    }

    pub(super) async fn tags(&self) -> Result<Vec<String>, Error> {
        self.found(fetch!(self, sqlx::query_scalar(sql::TAGS))).await
    }

    pub(super) async fn rows(&self) -> Result<Vec<Row>, Error> {
        let row = |(tag, max_id, step, description, seconds): (_, _, _, _, Option<i64>)| {
            let updated_millis = seconds.and_then(|seconds| u64::try_from(seconds).ok()?.checked_mul(1000));
            Row { tag, max_id, step, description, updated_millis }
        };
        Ok(self.found(fetch!(self, sqlx::query_as(self.sql.rows))).await?.into_iter().map(row).collect())
    }

    pub(super) async fn counter(&self, tag: &str, floor: u64) -> Result<Counter, Error> {
        match self.found(fetch!(self, sqlx::query_as(self.sql.counter).bind(tag))).await?[..] {
            [] => Err(Error::unknown_tag(tag)),
            [(max_id, step)] => Counter::check(tag, max_id, step, floor),
            _ => {
                let message =
                    format!("tag {tag:?} has several rows. Keep the highest, and make biz_tag the primary key");
                Err(Error::new(ErrorKind::InvalidRow, message))
            }
        }
    }

    /// Takes a segment above `floor`: `size` IDs, or the row's step if that is more.
    ///
    /// Only an acknowledged commit gives a segment, so any other outcome is at worst a gap.
    pub(super) async fn allocate(&self, tag: &str, size: u64, floor: u64) -> Result<Range<u64>, Error> {
        let counter = self.counter(tag, floor).await?;
        let size = size.clamp(counter.step, Counter::LARGEST - counter.max_id);
        // The casts are exact: all three are within 0..=i64::MAX.
        match self.advance(tag, size as i64, counter.max_id as i64).await {
            Ok(Some(end)) if end >= counter.max_id + size => Ok(end - size..end),
            Ok(_) => {
                self.counter(tag, counter.max_id).await?;
                let message = format!("tag {tag:?}: the update of max_id had no effect. Look for a trigger or a proxy");
                Err(Error::new(ErrorKind::Unavailable, message))
            }
            Err(error) => Err(self.explain(error).await),
        }
    }

    /// Creates the table only if it is missing, so that a user who may not create tables can still add tags.
    pub(super) async fn insert(&self, tag: &str, counter: Counter) -> Result<(), Error> {
        let insert = async || -> Result<Vec<()>, _> {
            fetch!(
                self,
                sqlx::query_as(self.sql.insert).bind(tag).bind(counter.max_id as i64).bind(counter.step as i64)
            )
        };
        let mut outcome = insert().await;
        if outcome.as_ref().is_err_and(is_missing_table) {
            // This can fail because another process won the race, so the second insert decides.
            let created = fetch!(self, sqlx::query_as(self.sql.create_table));
            outcome = insert().await;
            if created.is_err() && outcome.as_ref().is_err_and(is_missing_table) {
                outcome = created;
            }
        }
        match outcome {
            Ok(_) => Ok(()),
            Err(error) if is_duplicate_key(&error) => {
                let message = format!(
                    "leaf_alloc already has tag {tag:?}, or a spelling that the database takes for the same. Its row is \
                     unchanged"
                );
                Err(Error::new(ErrorKind::TagExists, message))
            }
            Err(error) => Err(self.explain(error).await),
        }
    }

    /// Adds `size` to a `max_id` of `lowest` or more that has room for it, and returns the sum.
    async fn advance(&self, tag: &str, size: i64, lowest: i64) -> Result<Option<u64>, sqlx::Error> {
        macro_rules! bound {
            ($query:path) => {
                $query(self.sql.advance).bind(size).bind(tag).bind(lowest).bind(i64::MAX - size)
            };
        }
        #[cfg(feature = "mysql")]
        #[allow(irrefutable_let_patterns, reason = "MySQL may be the only driver built")]
        if let Pool::MySql(pool) = &self.pool {
            let done = timed!(pool, |connection| async {
                sqlx::raw_sql(sql::MYSQL_STRICT).execute(&mut *connection).await?;
                bound!(sqlx::query).execute(connection).await
            })?;
            return Ok((done.rows_affected() == 1).then(|| done.last_insert_id()));
        }
        let ends: Vec<i64> = fetch!(self, bound!(sqlx::query_scalar))?;
        Ok(if let [end] = ends[..] { u64::try_from(end).ok() } else { None })
    }

    /// A table that isn't there yet has no rows.
    async fn found<T>(&self, outcome: Result<Vec<T>, sqlx::Error>) -> Result<Vec<T>, Error> {
        match outcome {
            Ok(rows) => Ok(rows),
            Err(error) if is_missing_table(&error) => Ok(Vec::new()),
            Err(error) => Err(self.explain(error).await),
        }
    }

    async fn explain(&self, error: sqlx::Error) -> Error {
        Error::from_store(self.database.explain(error).await)
    }
}
