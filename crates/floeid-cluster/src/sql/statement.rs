//! The SQL store's statements. Each is a transaction of its own.

use std::ops::RangeInclusive;

use floeid::store::{Service, StoreError};
use sqlx::{AssertSqlSafe, Executor};

use super::row::{FORMAT, Row};
use crate::database::{Connection, Dialect, is_duplicate_key, is_missing_table, with_driver};

const CREATE: &str = include_str!("table.sql");

const SELECT: &str = "SELECT node, format_version, version, token, reserved_until_ms, holder_host, holder_ip, \
                      holder_pid, layout FROM floeid_leases WHERE service = ? AND node BETWEEN ? AND ?";

// These two take their first ten values in the same order.
const INSERT: &str = "INSERT INTO floeid_leases (version, token, reserved_until_ms, holder_host, holder_ip, holder_pid, \
                      layout, service, node, format_version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
const UPDATE: &str = "UPDATE floeid_leases SET version = ?, token = ?, reserved_until_ms = ?, holder_host = ?, \
                      holder_ip = ?, holder_pid = ?, layout = ? \
                      WHERE service = ? AND node = ? AND format_version = ? AND version = ? AND token = ?";

/// An open connection, and the SQL that it speaks.
pub(super) struct Table {
    pub(super) connection: Connection,
    pub(super) dialect: Dialect,
}

impl Table {
    /// The service's rows for these nodes, or what is wrong with one. Without the table there are none.
    pub(super) async fn select(
        &mut self,
        service: &Service,
        nodes: RangeInclusive<i64>,
    ) -> Result<Result<Vec<Row>, StoreError>, sqlx::Error> {
        let sql = self.dialect.with_placeholders(SELECT);
        with_driver!(Connection, &mut self.connection, |connection| {
            let query = sqlx::query(sql).bind(service.as_str()).bind(nodes.start()).bind(nodes.end());
            match query.fetch_all(connection).await {
                Err(error) if is_missing_table(&error) => Ok(Ok(Vec::new())),
                rows => Ok(rows?.iter().map(Row::decode).collect()),
            }
        })
    }

    /// Replaces the row that has the `expected` version and token, or adds one for `None`. False if that can't be done.
    pub(super) async fn write(
        &mut self,
        service: &Service,
        expected: Option<(i64, i64)>,
        row: &Row,
    ) -> Result<bool, sqlx::Error> {
        match self.try_write(service, expected, row).await {
            Err(error) if is_missing_table(&error) => {
                // Of racing creators all but one can fail, so a failure counts only if the table is still missing.
                let created = self.create().await;
                let written = self.try_write(service, expected, row).await;
                if written.as_ref().is_err_and(is_missing_table) {
                    created?;
                }
                written
            }
            written => written,
        }
    }

    /// `None` for SQLite, which has no clock but this host's.
    pub(super) async fn clock_millis(&mut self) -> Result<Option<i64>, sqlx::Error> {
        let sql = match self.dialect {
            #[cfg(feature = "postgres")]
            Dialect::Postgres => "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
            // Not UNIX_TIMESTAMP(NOW()), which is an hour off when the session's zone repeats an hour.
            #[cfg(feature = "mysql")]
            Dialect::MySql => "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000",
            #[cfg(feature = "sqlite")]
            Dialect::Sqlite => "SELECT NULL",
        };
        with_driver!(Connection, &mut self.connection, |connection| sqlx::query_scalar(sql).fetch_one(connection).await)
    }

    async fn try_write(
        &mut self,
        service: &Service,
        expected: Option<(i64, i64)>,
        row: &Row,
    ) -> Result<bool, sqlx::Error> {
        let sql = self.dialect.with_placeholders(if expected.is_some() { UPDATE } else { INSERT });
        let written = with_driver!(Connection, &mut self.connection, |connection| {
            let mut query = sqlx::query(sql).bind(row.version).bind(row.token).bind(row.reserved_until_ms);
            query = query.bind(&row.host).bind(&row.ip).bind(row.pid).bind(&row.layout);
            query = query.bind(service.as_str()).bind(row.node).bind(FORMAT);
            if let Some((version, token)) = expected {
                query = query.bind(version).bind(token);
            }
            query.execute(connection).await.map(|done| done.rows_affected() == 1)
        });
        written.or_else(|error| if is_duplicate_key(&error) { Ok(false) } else { Err(error) })
    }

    async fn create(&mut self) -> Result<(), sqlx::Error> {
        let sql = AssertSqlSafe(format!("{CREATE}{}", self.dialect.durable_table_options()));
        with_driver!(Connection, &mut self.connection, |connection| connection.execute(sql).await.map(drop))
    }
}
