//! SQL that asks a server whether it may have lost writes.
//!
//! The *incarnation* is a text that changes when the server restarts, when another server answers, and when the table
//! is restored. At all other times it is the same for every client, and any user may read it.

use super::{Dialect, Table};

/// SQL expressions. `NULL` stands for what a database can't tell.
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
        // When one backend crashes, the server recovers and keeps its start time. The recovery resets the statistics.
        let recovered = "(SELECT CAST(EXTRACT(EPOCH FROM stats_reset) * 1000000 AS BIGINT) FROM pg_stat_archiver)";
        let database = "(SELECT oid FROM pg_database WHERE datname = current_database())";
        let file = format!("pg_relation_filenode(to_regclass('{table}'))");
        Self {
            clock_millis: "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
            incarnation: format!("concat_ws(' ', {started}, {recovered}, {database}, {file})"),
            // Not the position of the last replay, which a plain crash recovery sets too.
            is_promoted: "pg_last_wal_receive_lsn() IS NOT NULL OR pg_last_xact_replay_timestamp() IS NOT NULL",
        }
    }

    /// Only MariaDB runs what is inside `/*M! */`, and only MySQL what is inside `/*!50708 */`.
    fn mysql(table: &str) -> Self {
        let status = |name: &str| format!("MAX(IF(variable_name = '{name}', NULLIF(variable_value, ''), NULL))");
        // `Uptime` is counted to the start of this very statement, as is UNIX_TIMESTAMP(), so this never varies.
        let started = format!("UNIX_TIMESTAMP() - CAST({} AS SIGNED)", status("Uptime"));
        let created = format!(
            "(SELECT UNIX_TIMESTAMP(MAX(create_time)) DIV 1 FROM information_schema.tables \
             WHERE table_schema = DATABASE() AND table_name = '{table}')"
        );
        let server =
            format!("CONCAT_WS(' ', {started}, @@server_id, @@port, HEX(@@hostname), HEX(DATABASE()), {created})");
        // The nodes of a Galera cluster are one store, so they give the cluster's name and its count of changes in
        // membership. On any other server this is NULL.
        let (cluster, changes) = (status("wsrep_cluster_state_uuid"), status("wsrep_cluster_conf_id"));
        let galera = format!("CONCAT({cluster}, ' ', {changes}, ' ', HEX(DATABASE()))");
        Self {
            // Not UNIX_TIMESTAMP(NOW()), which is an hour off when the session's zone repeats an hour.
            clock_millis: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000",
            incarnation: format!(
                "(SELECT COALESCE({galera}, {server}) \
                 FROM /*M! information_schema.global_status */ /*!50708 performance_schema.global_status */ \
                 WHERE variable_name IN ('Uptime', 'wsrep_cluster_state_uuid', 'wsrep_cluster_conf_id'))"
            ),
            // It has applied another server's transactions. MySQL records that only with `gtid_mode = ON`.
            is_promoted: "/*M! @@gtid_slave_pos <> '' OR */ \
                          /*!50708 REPLACE(@@global.gtid_executed, @@server_uuid, '') LIKE '%-%-%-%-____________:%' OR */ \
                          FALSE",
        }
    }
}
