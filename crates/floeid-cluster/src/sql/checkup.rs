//! The one statement behind `Store::checkup`: the server's clock, the service's note, and the incarnation.
//!
//! The incarnation has two parts. The *server* part changes when the server restarts or another one answers. The
//! *table* part changes when the table is emptied or restored while the server keeps running.

use floeid::store::{Checkup, StoreError, StoreErrorKind};

use super::row::{FORMAT, LAYOUT_NODE, NOTE_NODE};
use crate::database::Dialect;

/// How much a checkup asks. Hosted and compatible servers refuse some functions, and are then asked less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    Full,
    /// The same incarnation, without the question whether the server was a replica.
    Incarnation,
    ClockAndNote,
}

impl Detail {
    pub(super) fn less(self) -> Option<Self> {
        match self {
            Self::Full => Some(Self::Incarnation),
            Self::Incarnation => Some(Self::ClockAndNote),
            Self::ClockAndNote => None,
        }
    }
}

/// SQL expressions. `NULL` stands for what a database can't tell.
struct Questions {
    clock_millis: &'static str,
    read_only: &'static str,
    server: &'static str,
    table: &'static str,
    /// Asked of the service's layout row, which is written once and never changed.
    layout_row: &'static str,
    promoted: &'static str,
}

const NOTHING: Questions = Questions {
    clock_millis: "NULL",
    read_only: "NULL",
    server: "NULL",
    table: "NULL",
    layout_row: "NULL",
    promoted: "NULL",
};

#[cfg(feature = "postgres")]
const POSTGRES: Questions = Questions {
    clock_millis: "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
    // It is `on` on a standby too.
    read_only: "current_setting('transaction_read_only') = 'on'",
    // When one backend crashes, the server recovers and keeps its start time. The recovery resets the statistics.
    server: "concat_ws(' ', CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000 AS BIGINT), \
             (SELECT CAST(EXTRACT(EPOCH FROM stats_reset) * 1000000 AS BIGINT) FROM pg_stat_archiver), \
             (SELECT oid FROM pg_database WHERE datname = current_database()))",
    table: "pg_relation_filenode('floeid_leases')",
    // The transaction that wrote the row, so it also changes when the same values are loaded again.
    layout_row: "CAST(xmin AS TEXT)",
    // Not the position of the last replay, which a plain crash recovery sets too.
    promoted: "pg_last_wal_receive_lsn() IS NOT NULL OR pg_last_xact_replay_timestamp() IS NOT NULL",
};

/// Only MariaDB runs what is inside `/*M! */`, and only MySQL what is inside `/*!50708 */`.
#[cfg(feature = "mysql")]
const MYSQL: Questions = Questions {
    // Not UNIX_TIMESTAMP(NOW()), which is an hour off when the session's zone repeats an hour.
    clock_millis: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000",
    read_only: "CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF') OR @@innodb_read_only",
    // The nodes of a Galera cluster are one store, so they give the cluster's name and its count of membership
    // changes. Any other server gives its start time: `Uptime` is counted to the start of this very statement, as is
    // UNIX_TIMESTAMP(), so their difference never varies.
    server: "(SELECT COALESCE(\
                 CONCAT('galera ', MAX(IF(variable_name = 'wsrep_cluster_state_uuid', NULLIF(variable_value, ''), NULL)), \
                     ' ', MAX(IF(variable_name = 'wsrep_cluster_conf_id', variable_value, NULL)), ' ', HEX(DATABASE())), \
                 CONCAT_WS(' ', UNIX_TIMESTAMP() - MAX(IF(variable_name = 'Uptime', CAST(variable_value AS SIGNED), NULL)), \
                     @@server_id, @@port, HEX(@@hostname), HEX(DATABASE()), \
                     (SELECT UNIX_TIMESTAMP(MAX(create_time)) DIV 1 FROM information_schema.tables \
                      WHERE table_schema = DATABASE() AND table_name = 'floeid_leases'))) \
             FROM /*M! information_schema.global_status */ /*!50708 performance_schema.global_status */ \
             WHERE variable_name IN ('Uptime', 'wsrep_cluster_state_uuid', 'wsrep_cluster_conf_id'))",
    // The table's creation time is in the server part, as it differs between the nodes of a Galera cluster.
    table: "NULL",
    // TRUNCATE keeps the creation time. It shows here, as a layout row is written with a random token.
    layout_row: "token",
    promoted: "/*M! @@gtid_slave_pos <> '' OR */ \
               /*!50708 REPLACE(@@global.gtid_executed, @@server_uuid, '') LIKE '%-%-%-%-____________:%' OR */ FALSE",
};

fn questions(dialect: Dialect) -> Questions {
    match dialect {
        #[cfg(feature = "postgres")]
        Dialect::Postgres => POSTGRES,
        #[cfg(feature = "mysql")]
        Dialect::MySql => MYSQL,
        #[cfg(feature = "sqlite")]
        Dialect::Sqlite => NOTHING,
    }
}

/// `service` is a SQL literal, or `None` where the table is missing.
pub(super) fn statement(dialect: Dialect, detail: Detail, service: Option<&str>) -> String {
    let all = questions(dialect);
    let Questions { clock_millis, read_only, server, table, layout_row, promoted } = match detail {
        Detail::Full => all,
        Detail::Incarnation => Questions { promoted: "NULL", ..all },
        Detail::ClockAndNote => Questions { clock_millis: all.clock_millis, ..NOTHING },
    };
    let from_row = |column: &str, node: i64| match service {
        Some(service) => format!("(SELECT {column} FROM floeid_leases WHERE service = {service} AND node = {node})"),
        None => "NULL".to_owned(),
    };
    let table = if service.is_some() { table } else { "NULL" };
    let layout_row = from_row(layout_row, LAYOUT_NODE);
    let note_format = from_row("format_version", NOTE_NODE);
    let note = from_row("layout", NOTE_NODE);
    format!("SELECT {clock_millis}, {read_only}, {promoted}, {server}, {table}, {layout_row}, {note_format}, {note}")
}

pub(super) fn is_read_only(answer: &[Option<String>]) -> bool {
    answer.get(1).is_some_and(is_true)
}

/// Reads the row that [`statement`] gave.
pub(super) fn read(answer: &[Option<String>]) -> Result<Checkup, StoreError> {
    let [clock_millis, _, promoted, server, table, layout_row, note_format, note] = answer else {
        return Err(StoreError::new(StoreErrorKind::Unavailable, "the database gave no answer to a checkup"));
    };
    let note = match (note_format.as_deref().map(str::parse::<i64>), note) {
        (None, _) => Ok(None),
        (Some(Ok(FORMAT)), Some(note)) => Ok(Some(note.clone())),
        (Some(Ok(newer)), _) if newer > FORMAT => {
            Err(StoreError::newer_format(newer.unsigned_abs(), FORMAT.unsigned_abs()))
        }
        _ => Err(StoreError::damaged("its format_version is wrong, or its layout is NULL")),
    };
    let note = note.map_err(|error| error.at(format_args!("node {NOTE_NODE}")))?;
    let clock_millis = clock_millis.as_deref().map(|millis| millis.parse().unwrap_or(0));
    let checkup = Checkup::new(clock_millis).with_note(note).with_promoted(is_true(promoted));
    let Some(server) = server else { return Ok(checkup) };
    let [table, layout_row] = [table, layout_row].map(|part| part.as_deref().unwrap_or("-"));
    Ok(checkup.with_incarnation(format!("{server} {table} {layout_row}")))
}

fn is_true(value: &Option<String>) -> bool {
    matches!(value.as_deref(), Some("t" | "1"))
}
