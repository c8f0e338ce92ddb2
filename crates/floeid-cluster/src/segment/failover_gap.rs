//! With `failover_gap=N` in the URL, a tag skips N IDs whenever the database may have lost writes.
//!
//! `leaf_alloc` can't show that it went back. So a table beside it notes, for each tag, the server's incarnation under
//! which the tag was last used. Whoever finds another incarnation first adds the gap, and then notes the new one.
//!
//! The note must be shared. If each process skipped at its own start instead, that skip could be lost like any other
//! write, and the next process to start would skip to the very same IDs.

use super::leaf_alloc::{LeafAlloc, deadline};
use super::row::Counter;
use super::statements::LEAF_ALLOC;
use super::{Error, ErrorKind};
use crate::connection::sql::{Dialect, ServerFacts, Table};

const FORMAT: &str = "1";

const NOTES: Table = Table {
    name: "floeid_segment_notes",
    key: "biz_tag",
    needs_key: true,
    definition: Some(definition),
    before_replacing: "do it while the database has lost nothing",
};

fn definition(dialect: Dialect) -> String {
    let options =
        if dialect == Dialect::MySql { " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin" } else { "" };
    format!("{}{options}", include_str!("notes.sql"))
}

/// Adds the gap if the server has changed. Gives the incarnation that the row is now safe in; `None` with no gap set.
pub(super) async fn skip_if_due(table: &LeafAlloc, tag: &str) -> Result<Option<String>, Error> {
    let Some(gap) = table.pool.database().failover_gap() else { return Ok(None) };
    let (pool, dialect) = (&table.pool, table.pool.dialect());
    let current = incarnation(table).await?;
    let (tag_text, current_text) = (dialect.literal(tag), dialect.literal(&current));

    let select = format!("SELECT format_version, incarnation FROM floeid_segment_notes WHERE biz_tag = {tag_text}");
    let written = match pool.read(&NOTES, &select, deadline()).await.map_err(Error::from_store)?.row() {
        [] => {
            let insert = format!(
                "INSERT INTO floeid_segment_notes (biz_tag, format_version, incarnation) \
                 VALUES ({tag_text}, {FORMAT}, {current_text})"
            );
            let answer = pool.insert(&NOTES, &insert, deadline()).await.map_err(Error::from_store)?;
            if answer.rows_written == 0 {
                // Another process came first, perhaps under another incarnation.
                return Box::pin(skip_if_due(table, tag)).await;
            }
            Ok(answer)
        }
        [Some(format), Some(noted)] if format == FORMAT && *noted == current => return Ok(Some(current)),
        [Some(format), _] if format == FORMAT => {
            let set_note =
                |text: &str| format!("UPDATE floeid_segment_notes SET incarnation = {text} WHERE biz_tag = {tag_text}");
            // This changes nothing. A user who may not write the note fails here, and doesn't add a gap at every try.
            pool.write(&NOTES, &set_note("incarnation"), deadline()).await.map_err(Error::from_store)?;
            // Processes that race here each add the gap, which only makes it wider.
            let skipped = skip(table, tag, gap).await?;
            tracing::warn!(?tag, ?skipped, "the database was restarted or replaced, so the tag skips the failover gap");
            pool.write(&NOTES, &set_note(&current_text), deadline()).await
        }
        _ => {
            let message = format!(
                "floeid_segment_notes has tag {tag:?} in a format that this release doesn't know: upgrade floeid"
            );
            return Err(Error::new(ErrorKind::InvalidRow, message));
        }
    };
    written.map(|_| Some(current)).map_err(Error::from_store)
}

/// A connection can move to another server between two statements. A segment from there may be a lost one.
pub(super) async fn confirm(table: &LeafAlloc, before: Option<String>) -> Result<(), Error> {
    match before {
        Some(before) if before != incarnation(table).await? => {
            Err(Error::new(ErrorKind::Unavailable, "the database changed while a segment was fetched. Try again"))
        }
        _ => Ok(()),
    }
}

async fn skip(table: &LeafAlloc, tag: &str, gap: u64) -> Result<std::ops::Range<u64>, Error> {
    // No floor: it is expected that max_id went back.
    let counter = table.counter(tag, 0).await?;
    if gap > Counter::LARGEST - counter.max_id {
        let message = format!("tag {tag:?}: max_id {} plus failover_gap {gap} would overflow BIGINT", counter.max_id);
        return Err(Error::new(ErrorKind::Exhausted, message));
    }
    table.advance(tag, counter, gap).await
}

async fn incarnation(table: &LeafAlloc) -> Result<String, Error> {
    let dialect = table.pool.dialect();
    let sql = format!("SELECT {}, {}", dialect.is_read_only(), ServerFacts::of(dialect, &LEAF_ALLOC).incarnation);
    match table.pool.read_from_primary(&LEAF_ALLOC, &sql, deadline()).await.map_err(Error::from_store)?.row() {
        [_, Some(incarnation)] => Ok(incarnation.clone()),
        _ => Err(Error::new(ErrorKind::InvalidInput, "failover_gap needs a server that says when it was started")),
    }
}
