//! The statement behind `Store::checkup`. It reads the server's clock, the service's note and the incarnation together,
//! so that all three come from the same server.

use std::time::Instant;

use floeid::store::{Checkup, Service, StoreError};

use super::lease_row::{LAYOUT_NODE, NOTE_NODE, check_format, damaged};
use super::statements::LEASES;
use crate::connection::sql::{Answer, Cause, Cell, Dialect, Pool, ServerFacts, is_true};

/// How much a checkup asks for. A hosted or merely compatible server may refuse some functions, and is then asked for
/// the next lower level of detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    Full,
    /// Everything except whether the server was a replica.
    Incarnation,
    /// No incarnation, so a failover can go unnoticed.
    ClockAndNote,
}

/// Asks in `detail`, and in less detail if the server refuses. Returns the answer and the detail that worked.
pub(super) async fn ask(
    pool: &Pool,
    service: &Service,
    mut detail: Detail,
    deadline: Instant,
) -> Result<(Answer, Detail), StoreError> {
    loop {
        let with_table = statement(pool.dialect(), detail, Some(service));
        let mut outcome = pool.read_from_primary(&LEASES, &with_table, deadline).await;
        if outcome.as_ref().is_err_and(|failure| failure.cause == Cause::MissingTable) {
            if pool.dialect() == Dialect::Sqlite {
                // SQLite has no clock or incarnation to report, and its file may not exist yet.
                return Ok((Answer::default(), detail));
            }
            let without_table = statement(pool.dialect(), detail, None);
            outcome = pool.read_from_primary(&LEASES, &without_table, deadline).await;
        }
        let failure = match outcome {
            Ok(answer) => return Ok((answer, detail)),
            Err(failure) => failure,
        };
        // A table that is missing at this point is one of the server's own, from which the incarnation is read.
        let is_refused = matches!(failure.cause, Cause::Unsupported | Cause::MissingTable);
        detail = match detail {
            Detail::Full if is_refused => Detail::Incarnation,
            Detail::Incarnation if is_refused => Detail::ClockAndNote,
            _ => return Err(failure.into()),
        };
    }
}

/// With no `service`, the statement doesn't name `floeid_leases`, and so works before that table exists.
fn statement(dialect: Dialect, detail: Detail, service: Option<&Service>) -> String {
    let ServerFacts { clock_millis, incarnation, is_promoted } = ServerFacts::of(dialect, &LEASES);
    // The server's incarnation doesn't change when rows are only deleted. So the *origin* of the layout's row is added
    // to it: the transaction that wrote the row on PostgreSQL, and the row's random token elsewhere. That row is
    // written just once, so a new origin means that the table was emptied or loaded again.
    let origin = if dialect == Dialect::Postgres { "CAST(xmin AS TEXT)" } else { "token" };
    let (is_read_only, is_promoted, incarnation, origin) = match detail {
        Detail::Full => (dialect.is_read_only(), is_promoted, &*incarnation, origin),
        Detail::Incarnation => (dialect.is_read_only(), "NULL", &*incarnation, origin),
        Detail::ClockAndNote => ("NULL", "NULL", "NULL", "NULL"),
    };
    let from_row = |column: &str, node: i64| match service.map(|service| dialect.literal(service.as_str())) {
        Some(service) => format!("(SELECT {column} FROM floeid_leases WHERE service = {service} AND node = {node})"),
        None => "NULL".to_owned(),
    };
    let origin = from_row(origin, LAYOUT_NODE);
    let note_format = from_row("format_version", NOTE_NODE);
    let note = from_row("layout", NOTE_NODE);
    format!("SELECT {is_read_only}, {clock_millis}, {is_promoted}, {incarnation}, {origin}, {note_format}, {note}")
}

/// Reads the row of the answer that [`ask`] returned. There is no row for SQLite without its table.
pub(super) fn read(row: &[Cell]) -> Result<Checkup, StoreError> {
    let [_, clock_millis, is_promoted, incarnation, origin, note_format, note] = row else {
        return Ok(Checkup::new(None).with_note(None));
    };
    if note_format.is_some() {
        check_format(NOTE_NODE, note_format)?;
        if note.is_none() {
            return Err(damaged(NOTE_NODE, "its text is NULL"));
        }
    }
    let clock_millis = clock_millis.as_deref().map(|millis| millis.parse().unwrap_or(0));
    let checkup = Checkup::new(clock_millis).with_note(note.clone()).with_promoted(is_true(is_promoted));
    Ok(match incarnation {
        Some(incarnation) => checkup.with_incarnation(format!("{incarnation} {}", origin.as_deref().unwrap_or("-"))),
        None => checkup,
    })
}
