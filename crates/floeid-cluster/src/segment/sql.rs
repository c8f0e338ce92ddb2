//! The statements on `leaf_alloc`, in each dialect.

use crate::database::Dialect;

pub(super) const TAGS: &str = "SELECT biz_tag FROM leaf_alloc WHERE biz_tag IS NOT NULL";

/// Otherwise a server may store less than the sum it reports, in a `max_id` column that someone made too narrow.
#[cfg(feature = "mysql")]
pub(super) const MYSQL_STRICT: &str = "SET sql_mode = 'STRICT_ALL_TABLES'";

pub(super) struct Statements {
    pub(super) create_table: &'static str,
    /// Takes tag, max_id and step.
    pub(super) insert: &'static str,
    /// Takes a tag; gives max_id and step.
    pub(super) counter: &'static str,
    /// Takes a size, a tag, and the lowest and highest max_id to add the size to; gives the new max_id.
    ///
    /// One statement, so it is atomic even in a table without transactions, and a paused client holds no lock.
    pub(super) advance: &'static str,
    /// Gives tag, max_id, step, description and the time of the last update in Unix seconds.
    pub(super) rows: &'static str,
}

pub(super) fn statements(dialect: Dialect) -> &'static Statements {
    match dialect {
        #[cfg(feature = "mysql")]
        Dialect::MySql => &Statements {
            create_table: "CREATE TABLE IF NOT EXISTS leaf_alloc (
                biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY,
                max_id BIGINT NOT NULL DEFAULT 1,
                step INT NOT NULL,
                description VARCHAR(256),
                update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
            ) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
            insert: "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES (?, ?, ?)",
            counter: "SELECT CAST(max_id AS SIGNED), CAST(step AS SIGNED) FROM leaf_alloc WHERE biz_tag = ?",
            // MySQL has no RETURNING. The argument of LAST_INSERT_ID comes back with the acknowledgement.
            advance: "UPDATE leaf_alloc SET max_id = LAST_INSERT_ID(max_id + ?)
                WHERE biz_tag = ? AND max_id BETWEEN ? AND ?",
            rows: "SELECT biz_tag, CAST(max_id AS SIGNED), CAST(step AS SIGNED), description,
                CAST(UNIX_TIMESTAMP(update_time) AS SIGNED) FROM leaf_alloc ORDER BY biz_tag",
        },
        #[cfg(feature = "postgres")]
        Dialect::Postgres => &Statements {
            create_table: "CREATE TABLE IF NOT EXISTS leaf_alloc (
                biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY,
                max_id BIGINT NOT NULL DEFAULT 1,
                step INT NOT NULL,
                description VARCHAR(256),
                update_time TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP
            )",
            rows: "SELECT biz_tag, CAST(max_id AS BIGINT), CAST(step AS BIGINT), description,
                CAST(FLOOR(EXTRACT(EPOCH FROM update_time)) AS BIGINT) FROM leaf_alloc ORDER BY biz_tag",
            ..STANDARD
        },
        #[cfg(feature = "sqlite")]
        Dialect::Sqlite => &STANDARD,
    }
}

/// SQLite's statements, most of which PostgreSQL shares.
#[cfg(any(feature = "postgres", feature = "sqlite"))]
const STANDARD: Statements = Statements {
    create_table: "CREATE TABLE IF NOT EXISTS leaf_alloc (
        biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY,
        max_id BIGINT NOT NULL DEFAULT 1,
        step INT NOT NULL,
        description VARCHAR(256),
        update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP
    )",
    insert: "INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ($1, $2, $3)",
    counter: "SELECT CAST(max_id AS BIGINT), CAST(step AS BIGINT) FROM leaf_alloc WHERE biz_tag = $1",
    advance: "UPDATE leaf_alloc SET max_id = max_id + $1, update_time = CURRENT_TIMESTAMP
        WHERE biz_tag = $2 AND max_id BETWEEN $3 AND $4 RETURNING CAST(max_id AS BIGINT)",
    rows: "SELECT biz_tag, CAST(max_id AS BIGINT), CAST(step AS BIGINT), description, unixepoch(update_time)
        FROM leaf_alloc ORDER BY biz_tag",
};
