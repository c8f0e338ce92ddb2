//! The *inspection*: the checks that each connection makes before it first uses a table.
//!
//! It asks the database's catalog whether this is the table that other processes use, whether the table keeps its rows
//! through a crash, and whether it has its unique key. It also learns whether the server is read-only.

use floeid::store::StoreErrorKind::{self, Damaged, InvalidInput};

use super::connection::Connection;
use super::{Cause, Database, Dialect, Failure, Table, is_true};

/// What an inspection found, if it found no reason to refuse the table.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) exists: bool,
    pub(super) lacks_key: bool,
    /// Something to log, such as a setting with which the server can lose writes that it has acknowledged.
    pub(super) warning: Option<String>,
}

/// A table of the right name. Only PostgreSQL can have several: one in each schema.
struct Candidate<'a> {
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "only PostgreSQL has schemas"))]
    schema: &'a str,
    /// Whether this is the table that a statement on this connection would find.
    is_in_use: bool,
    /// MySQL's engine, or PostgreSQL's `unlogged` or `temporary`. Otherwise empty.
    storage: &'a str,
    /// Always false for a view. A view has no key of its own, but the table behind it may.
    lacks_key: bool,
}

pub(super) async fn inspect(
    connection: &mut Connection,
    database: &Database,
    table: &Table,
) -> Result<Findings, Failure> {
    let rows = match connection.read(database, table, &question(database.dialect(), table)).await {
        Ok(answer) => answer.rows,
        // A server that is only compatible with PostgreSQL or MySQL may have another catalog. It is used unchecked.
        Err(failure) if matches!(failure.cause, Cause::Unsupported | Cause::MissingTable) => {
            let warning = Some(format!("the table can't be inspected: {}", failure.error));
            return Ok(Findings { exists: true, lacks_key: false, warning });
        }
        Err(failure) => return Err(failure),
    };
    let mut findings = Findings::default();
    let mut candidates = Vec::new();
    for row in &rows {
        let [read_only, sees_standbys, lax_setting, schema, is_in_use, storage, lacks_key] = &row[..] else { continue };
        connection.is_read_only = is_true(read_only);
        connection.sees_standbys = is_true(sees_standbys);
        findings.warning = lax_setting.as_ref().map(|setting| format!("with {setting}, a crash can lose commits"));
        // A row without a schema says that there is no such table.
        if let Some(schema) = schema {
            let storage = storage.as_deref().unwrap_or_default();
            candidates.push(Candidate {
                schema,
                is_in_use: is_true(is_in_use),
                storage,
                lacks_key: is_true(lacks_key),
            });
        }
    }
    #[cfg(feature = "postgres")]
    if let Some(schema) = database.schema() {
        refuse_a_second_table(connection, schema, table, &candidates).await?;
    }
    let Some(in_use) = candidates.iter().find(|candidate| candidate.is_in_use) else { return Ok(findings) };
    if let Some(warning) = check_storage(table.name, in_use.storage)? {
        findings.warning = Some(warning);
    }
    if in_use.lacks_key && table.needs_key {
        let Table { name, key, before_replacing, .. } = table;
        let message = format!(
            "{name} has no unique key on ({key}), so two processes could take the same row. Add its primary key. If \
             rows have to go for that: {before_replacing}"
        );
        return refuse(Damaged, message);
    }
    Ok(Findings { exists: true, lacks_key: in_use.lacks_key, ..findings })
}

/// Refuses a kind of storage that is sure to forget its rows. Returns a warning for a kind that only may.
fn check_storage(name: &str, storage: &str) -> Result<Option<String>, Failure> {
    let to_innodb = format!("Run ALTER TABLE {name} ENGINE = InnoDB");
    match storage {
        "unlogged" => {
            refuse(Damaged, format!("{name} is unlogged, so a crash empties it. Run ALTER TABLE {name} SET LOGGED"))
        }
        "temporary" => refuse(
            InvalidInput,
            format!("{name} is a temporary table, which no other process sees. Take pg_temp out of the search path"),
        ),
        "MEMORY" | "BLACKHOLE" => {
            refuse(Damaged, format!("{name} has the {storage} engine, which forgets its rows. {to_innodb}"))
        }
        "MyISAM" | "Aria" => Ok(Some(format!("with the {storage} engine, a crash can lose writes. {to_innodb}"))),
        _ => Ok(None),
    }
}

/// Fails if another schema has a table of the same name, unless the URL shows that this is meant.
///
/// PostgreSQL looks first in the schema that has the user's name, so two users can each find a table of their own.
#[cfg(feature = "postgres")]
async fn refuse_a_second_table(
    connection: &mut Connection,
    schema: &super::url::Schema,
    table: &Table,
    candidates: &[Candidate<'_>],
) -> Result<(), Failure> {
    let name = table.name;
    let mut others: Vec<&str> = candidates.iter().filter(|found| !found.is_in_use).map(|found| found.schema).collect();
    if others.is_empty() || schema.is_deliberate {
        return Ok(());
    }
    if schema.is_named() {
        // The URL names a schema, so most other tables don't matter. But release 1 ignored `currentSchema`: with the
        // same URL it uses the table on the default search path. `send` sets no search path, and so finds that table.
        let question = format!("SELECT relnamespace::regnamespace FROM pg_class WHERE oid = to_regclass('{name}')");
        let answer = connection.send(table, &question).await?.pop().unwrap_or_default();
        let default_schema = answer.row().first().and_then(Option::as_deref);
        others.retain(|other| Some(*other) == default_schema);
    }
    let Some(other) = others.first() else { return Ok(()) };
    let (fault, cure) = match candidates.iter().find(|found| found.is_in_use) {
        Some(in_use) => (
            format!("{name} is in schema {} and also in schema {}", in_use.schema, others.join(" and ")),
            format!("Keep one and rename the other: {}", table.before_replacing),
        ),
        None => {
            let question = "SELECT COALESCE(current_schema(), current_setting('search_path'))";
            let answer = super::postgres::read(connection, schema, table, question).await?;
            let own = answer.row().first().and_then(Option::as_deref).unwrap_or_default();
            (
                format!("{name} is in schema {}, and this connection looks in schema {own}", others.join(" and ")),
                format!(
                    "To share it, put currentSchema={other} in the URL, and grant this user the schema and the table"
                ),
            )
        }
    };
    let apart = "Only if their IDs never meet, give each its own with options=-csearch_path=SCHEMA";
    refuse(InvalidInput, format!("{fault}. Two tables would give out the same IDs. {cure}. {apart}"))
}

fn refuse<T>(kind: StoreErrorKind, message: String) -> Result<T, Failure> {
    Err(Failure::new(Cause::Other, kind, message))
}

/// The inspection's query. It gives one row for each [`Candidate`]. The first three columns are about the server:
///
/// 1. whether it is read-only;
/// 2. whether this user may see PostgreSQL's standbys;
/// 3. a setting with which a crash can lose commits, or `NULL`.
///
/// The other four are the candidate's fields. If there is no candidate, PostgreSQL and MySQL give one row whose schema
/// is `NULL`, and SQLite gives none.
fn question(dialect: Dialect, table: &Table) -> String {
    let (name, key, read_only) = (table.name, table.key, dialect.is_read_only());
    match dialect {
        Dialect::Postgres => format!(
            "SELECT {read_only}, has_table_privilege('pg_stat_replication', 'SELECT'), \
                 CASE current_setting('fsync') WHEN 'off' THEN 'fsync = off' END, \
                 relnamespace::regnamespace, pg_table_is_visible(c.oid), \
                 CASE relpersistence WHEN 'u' THEN 'unlogged' WHEN 't' THEN 'temporary' END, \
                 relkind IN ('r', 'p') AND NOT EXISTS ( \
                     SELECT 1 FROM pg_index WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL \
                     AND indexprs IS NULL AND '{key}' = ( \
                         SELECT string_agg(attname::text, ',' ORDER BY attname) FROM pg_attribute \
                         WHERE attrelid = c.oid AND attnum = ANY (indkey))) \
             FROM (SELECT 1) AS server LEFT JOIN pg_class c ON relname = '{}' AND relkind IN ('r', 'p', 'v', 'f') \
                 AND (relpersistence <> 't' OR pg_table_is_visible(c.oid)) \
             ORDER BY 4",
            name.to_ascii_lowercase()
        ),
        Dialect::MySql => format!(
            "SELECT {read_only}, 0, \
                 CASE WHEN @@innodb_flush_log_at_trx_commit IN (0, 2) \
                     THEN CONCAT('innodb_flush_log_at_trx_commit = ', @@innodb_flush_log_at_trx_commit) END, \
                 MAX(table_schema), 1, MAX(engine), MAX(table_type) <> 'VIEW' AND NOT EXISTS ( \
                     SELECT 1 FROM information_schema.statistics \
                     WHERE table_schema = DATABASE() AND table_name = '{name}' AND non_unique = 0 GROUP BY index_name \
                     HAVING LOWER(GROUP_CONCAT(column_name ORDER BY column_name)) = '{key}') \
             FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = '{name}'"
        ),
        Dialect::Sqlite => format!(
            "SELECT 0, 0, NULL, 'main', 1, NULL, type = 'table' AND NOT EXISTS ( \
                 SELECT 1 FROM pragma_index_list('{name}') AS list WHERE \"unique\" AND NOT partial AND '{key}' = ( \
                     SELECT group_concat(name) FROM ( \
                         SELECT lower(name) AS name FROM pragma_index_info(list.name) ORDER BY 1))) \
             FROM sqlite_master WHERE type IN ('table', 'view') AND name = '{name}' COLLATE NOCASE"
        ),
    }
}
