//! SQL that asks a server whether it may have lost writes.
//!
//! The *incarnation* is a text that changes when the server restarts, when another server answers, and when the table
//! is created again. At all other times it is the same for every client, and any user may read it.
//!
//! Processes compare the incarnation with one that another process has stored. So every later release must put the same
//! text together, or a fleet of mixed releases would see a loss at every look.

use super::{Dialect, Table};

/// SQL expressions, each of which gives one fact about the server. A fact that a database can't tell is `NULL`.
pub(crate) struct ServerFacts {
    pub(crate) clock_millis: &'static str,
    pub(crate) incarnation: String,
    /// Whether the server is known to have been a replica.
    pub(crate) is_promoted: &'static str,
}

impl ServerFacts {
    pub(crate) fn of(dialect: Dialect, table: &Table) -> Self {
        match dialect {
            Dialect::Postgres => Self::postgres(table.name),
            Dialect::MySql => Self::mysql(table.name),
            Dialect::Sqlite => Self { clock_millis: "NULL", incarnation: "NULL".to_owned(), is_promoted: "NULL" },
        }
    }

    fn postgres(table: &str) -> Self {
        let started = "CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000 AS BIGINT)";
        // When one of its processes crashes, PostgreSQL recovers without changing its start time. But the recovery
        // resets the statistics, so the time of that reset shows it.
        let recovered = "(SELECT CAST(EXTRACT(EPOCH FROM stats_reset) * 1000000 AS BIGINT) FROM pg_stat_archiver)";
        let database = "(SELECT oid FROM pg_database WHERE datname = current_database())";
        // A table that is truncated, or dropped and restored, gets a new file.
        let file = format!("pg_relation_filenode(to_regclass('{table}'))");
        Self {
            clock_millis: "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
            incarnation: format!("concat_ws(' ', {started}, {recovered}, {database}, {file})"),
            // `pg_last_wal_replay_lsn()` would not do, because an ordinary recovery from a crash sets it too.
            is_promoted: "pg_last_wal_receive_lsn() IS NOT NULL OR pg_last_xact_replay_timestamp() IS NOT NULL",
        }
    }

    /// Only MariaDB runs what is inside `/*M! */`, and only MySQL what is inside `/*!50708 */`.
    fn mysql(table: &str) -> Self {
        let status = |name: &str| format!("MAX(IF(variable_name = '{name}', NULLIF(variable_value, ''), NULL))");
        // `Uptime` and UNIX_TIMESTAMP() both count up to the start of this statement, so their difference never varies.
        let started = format!("UNIX_TIMESTAMP() - CAST({} AS SIGNED)", status("Uptime"));
        let created = format!(
            "(SELECT UNIX_TIMESTAMP(MAX(create_time)) DIV 1 FROM information_schema.tables \
             WHERE table_schema = DATABASE() AND table_name = '{table}')"
        );
        let server =
            format!("CONCAT_WS(' ', {started}, @@server_id, @@port, HEX(@@hostname), HEX(DATABASE()), {created})");
        // The servers of a Galera cluster are one store, and must all give the same text. So there it is the cluster's
        // UUID and its count of changes in membership. The table's creation time can't be part of it, as each server has
        // its own. On any other server `galera` is NULL.
        let cluster = status("wsrep_cluster_state_uuid");
        let changes = status("wsrep_cluster_conf_id");
        let galera = format!("CONCAT({cluster}, ' ', {changes}, ' ', HEX(DATABASE()))");
        Self {
            // UNIX_TIMESTAMP(NOW()) can be an hour off when summer time ends in the session's time zone.
            clock_millis: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000",
            incarnation: format!(
                "(SELECT COALESCE({galera}, {server}) \
                 FROM /*M! information_schema.global_status */ /*!50708 performance_schema.global_status */ \
                 WHERE variable_name IN ('Uptime', 'wsrep_cluster_state_uuid', 'wsrep_cluster_conf_id'))"
            ),
            // True if the server has applied another server's transactions. MySQL records that only with
            // `gtid_mode = ON`.
            is_promoted: "/*M! @@gtid_slave_pos <> '' OR */ \
                          /*!50708 REPLACE(@@global.gtid_executed, @@server_uuid, '') LIKE '%-%-%-%-____________:%' OR */ \
                          FALSE",
        }
    }
}
