//! Reads and writes `leaf_alloc`. Every statement has a deadline.

use std::ops::Range;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use super::failover_gap;
use super::row::{Counter, Row};
use super::statements::{self, LEAF_ALLOC};
use super::{Error, ErrorKind};
use crate::connection::sql::{Answer, Cause, Cell, Database, Pool};

const STATEMENT_TIME: Duration = Duration::from_secs(4);

/// How many tags may at once do work that no caller has asked for. The pool's other connections stay free for callers.
const UNASKED_AT_ONCE: usize = 2;

pub(super) struct LeafAlloc {
    pub(super) pool: Pool,
    pub(super) unasked_turns: Semaphore,
}

impl LeafAlloc {
    pub(super) fn new(database: Database) -> Self {
        Self { pool: Pool::shared(database), unasked_turns: Semaphore::new(UNASKED_AT_ONCE) }
    }

    pub(super) async fn tags(&self) -> Result<Vec<String>, Error> {
        let answer = self.pool.read(&LEAF_ALLOC, statements::TAGS, deadline()).await.map_err(Error::from_store)?;
        Ok(answer.rows.into_iter().flatten().flatten().collect())
    }

    pub(super) async fn rows(&self) -> Result<Vec<Row>, Error> {
        let sql = statements::rows(self.pool.dialect());
        let answer = self.pool.read(&LEAF_ALLOC, &sql, deadline()).await.map_err(Error::from_store)?;
        let row = |cells: &Vec<Cell>| {
            let [Some(tag), max_id, step, description, seconds] = &cells[..] else { return None };
            let updated_millis = number(seconds).and_then(|seconds| u64::try_from(seconds).ok()?.checked_mul(1000));
            let (max_id, step) = (number(max_id)?, number(step)?);
            Some(Row { tag: tag.clone(), max_id, step, description: description.clone(), updated_millis })
        };
        answer.rows.iter().map(|cells| row(cells).ok_or_else(Error::null_in_row)).collect()
    }

    /// Checks that the tag's row can give a segment above `floor`, the end of the last one that this process was given.
    pub(super) async fn check(&self, tag: &str, floor: u64) -> Result<(), Error> {
        failover_gap::skip_if_due(self, tag).await?;
        self.counter(tag, floor).await.map(drop)
    }

    /// Takes a segment above `floor`: `size` IDs, or the row's step if that is more.
    ///
    /// Only an acknowledged commit gives a segment, so any other outcome is at worst a gap.
    pub(super) async fn allocate(&self, tag: &str, size: u64, floor: u64) -> Result<Range<u64>, Error> {
        let incarnation = failover_gap::skip_if_due(self, tag).await?;
        let counter = self.counter(tag, floor).await?;
        let size = size.clamp(counter.step, Counter::LARGEST - counter.max_id);
        let segment = self.advance(tag, counter, size).await?;
        failover_gap::confirm(self, incarnation).await?;
        Ok(segment)
    }

    /// Creates the table too, if that is missing.
    pub(super) async fn insert(&self, tag: &str, counter: Counter) -> Result<(), Error> {
        let dialect = self.pool.dialect();
        let sql = match self.pool.lacks_key(&LEAF_ALLOC, deadline()).await.map_err(Error::from_store)? {
            true => statements::insert_unless_present(dialect, tag, counter),
            false => statements::insert(dialect, tag, counter),
        };
        let answer = self.pool.insert(&LEAF_ALLOC, &sql, deadline()).await.map_err(Error::from_store)?;
        if answer.wrote().map_err(Error::from_store)? {
            return Ok(());
        }
        let message = format!(
            "leaf_alloc already has tag {tag:?}, or a spelling that the database takes for the same. Its row is unchanged"
        );
        Err(Error::new(ErrorKind::TagExists, message))
    }

    pub(super) async fn counter(&self, tag: &str, floor: u64) -> Result<Counter, Error> {
        let sql = statements::counter(self.pool.dialect(), tag);
        // A replica's row lags, and would look as if it had gone back.
        let answer = match self.pool.read_from_primary(&LEAF_ALLOC, &sql, deadline()).await {
            Err(failure) if failure.cause == Cause::MissingTable => Answer::default(),
            outcome => outcome.map_err(Error::from_store)?,
        };
        match (answer.rows.len(), answer.row()) {
            (0, _) => Err(Error::unknown_tag(tag)),
            (1, [_, max_id, step]) => {
                let (max_id, step) = number(max_id).zip(number(step)).ok_or_else(Error::null_in_row)?;
                Counter::check(tag, max_id, step, floor)
            }
            _ => {
                let message = format!(
                    "tag {tag:?} has several rows. Keep only the one with the highest max_id, and give biz_tag a unique key"
                );
                Err(Error::new(ErrorKind::InvalidRow, message))
            }
        }
    }

    /// Adds `size`, for which `counter` has room, to a `max_id` that is no lower than `counter`'s. Gives the IDs between.
    pub(super) async fn advance(&self, tag: &str, counter: Counter, size: u64) -> Result<Range<u64>, Error> {
        let sql = statements::advance(self.pool.dialect(), tag, size, counter.max_id..=Counter::LARGEST - size);
        let answer = self.pool.write(&LEAF_ALLOC, &sql, deadline()).await.map_err(Error::from_store)?;
        let returned = answer.row().first().and_then(number).and_then(|end| u64::try_from(end).ok());
        match answer.last_insert_id.or(returned) {
            Some(end) if answer.rows_written == 1 && end >= counter.max_id + size => Ok(end - size..end),
            _ => {
                self.counter(tag, counter.max_id).await?;
                let message = format!("tag {tag:?}: the update of max_id had no effect. Look for a trigger or a proxy");
                Err(Error::new(ErrorKind::Unavailable, message))
            }
        }
    }
}

pub(super) fn deadline() -> Instant {
    Instant::now() + STATEMENT_TIME
}

fn number(cell: &Cell) -> Option<i64> {
    cell.as_deref()?.parse().ok()
}
