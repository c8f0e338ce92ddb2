//! The SQL store's statements. Each is a transaction of its own.

use std::ops::RangeInclusive;

use floeid::store::{Service, StoreError};
use sqlx::{AssertSqlSafe, Executor, Row as _};

use super::checkup::{self, Detail};
use super::row::{FORMAT, NOTE_NODE, Row};
use crate::database::{Connection, Dialect, is_duplicate_key, is_missing_table, is_unsupported, with_driver};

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
    pub(super) detail: Detail,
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

    /// The answer to the checkup's statement, in as much detail as the server allows.
    pub(super) async fn checkup(&mut self, service: &Service) -> Result<Vec<Option<String>>, sqlx::Error> {
        // A service's name has only letters, digits, `-`, `_` and `.`.
        let (mut detail, mut service) = (self.detail, Some(format!("'{service}'")));
        loop {
            let sql = AssertSqlSafe(checkup::statement(self.dialect, detail, service.as_deref()));
            let answer = with_driver!(Connection, &mut self.connection, |connection| {
                let rows = sqlx::raw_sql(sql).fetch_all(connection).await;
                rows.and_then(|rows| {
                    let cells = rows.iter().flat_map(|row| (0..row.len()).map(|index| row.try_get_unchecked(index)));
                    cells.collect::<Result<Vec<Option<String>>, _>>()
                })
            });
            match (answer, detail.less()) {
                (Err(error), _) if is_missing_table(&error) && service.is_some() => service = None,
                (Err(error), Some(less)) if is_unsupported(&error) => detail = less,
                (answer, _) => return answer.inspect(|_| self.detail = detail),
            }
        }
    }

    /// Replaces the service's note if it is exactly `expected`.
    pub(super) async fn update_note(
        &mut self,
        service: &Service,
        expected: &str,
        new: &str,
    ) -> Result<bool, sqlx::Error> {
        // MySQL's usual collations take upper and lower case for the same.
        let note = match self.dialect {
            #[cfg(feature = "mysql")]
            Dialect::MySql => "CAST(layout AS BINARY)",
            #[cfg(any(feature = "postgres", feature = "sqlite"))]
            _ => "layout",
        };
        let sql = self.dialect.with_placeholders(&format!(
            "UPDATE floeid_leases SET layout = ? \
             WHERE service = ? AND node = {NOTE_NODE} AND format_version = {FORMAT} AND {note} = ?"
        ));
        let written = with_driver!(Connection, &mut self.connection, |connection| {
            let query = sqlx::query(sql).bind(new).bind(service.as_str()).bind(expected);
            query.execute(connection).await.map(|done| done.rows_affected() == 1)
        });
        written.or_else(|error| if is_missing_table(&error) { Ok(false) } else { Err(error) })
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
