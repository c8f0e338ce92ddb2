//! The one statement behind `Store::checkup`: the server's clock, the service's note, and the incarnation.

use std::time::Instant;

use floeid::store::{Checkup, Service, StoreError};

use super::lease_row::{LAYOUT_NODE, NOTE_NODE, check_format, damaged};
use super::statements::LEASES;
use crate::connection::sql::{Answer, Cause, Cell, Dialect, Pool, ServerFacts, is_true};

/// How much a checkup asks. Hosted and compatible servers refuse some functions, and are then asked less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    Full,
    /// The same incarnation, without the question whether the server was a replica.
    Incarnation,
    ClockAndNote,
}

/// The answer, and the detail in which the server would give it.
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
                // Without its table SQLite has nothing to tell, and asking would create the file.
                return Ok((Answer::default(), detail));
            }
            outcome = pool.read_from_primary(&LEASES, &statement(pool.dialect(), detail, None), deadline).await;
        }
        detail = match (outcome, detail) {
            (Ok(answer), _) => return Ok((answer, detail)),
            (Err(failure), _) if !matches!(failure.cause, Cause::Unsupported | Cause::MissingTable) => {
                return Err(failure.into());
            }
            (Err(_), Detail::Full) => Detail::Incarnation,
            (Err(_), Detail::Incarnation) => Detail::ClockAndNote,
            (Err(failure), Detail::ClockAndNote) => return Err(failure.into()),
        };
    }
}

/// With no `service`, the statement leaves the table out.
fn statement(dialect: Dialect, detail: Detail, service: Option<&Service>) -> String {
    let ServerFacts { clock_millis, incarnation, is_promoted } = ServerFacts::of(dialect, &LEASES);
    // A layout row is written once. So it shows that the table was emptied, or loaded again, where the server doesn't:
    // by the transaction that wrote it, or by its random token.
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

/// Reads the row that [`ask`] gave.
pub(super) fn read(row: &[Cell]) -> Result<Checkup, StoreError> {
    let [_, clock_millis, is_promoted, incarnation, origin, note_format, note] = row else {
        return Ok(Checkup::new(None).with_note(None));
    };
    if note_format.is_some() {
        check_format(NOTE_NODE, note_format)?;
        note.as_ref().ok_or_else(|| damaged(NOTE_NODE, "its text is NULL"))?;
    }
    let clock_millis = clock_millis.as_deref().map(|millis| millis.parse().unwrap_or(0));
    let checkup = Checkup::new(clock_millis).with_note(note.clone()).with_promoted(is_true(is_promoted));
    Ok(match incarnation {
        Some(incarnation) => checkup.with_incarnation(format!("{incarnation} {}", origin.as_deref().unwrap_or("-"))),
        None => checkup,
    })
}
