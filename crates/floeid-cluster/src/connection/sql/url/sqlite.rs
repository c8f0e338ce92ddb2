//! A SQLite URL, and the file that it names.

use std::path::{Path, PathBuf};

use floeid::store::StoreError;
use sqlx::ConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};

use super::{Database, Dialect, Server};
use crate::connection::scheme::unusable;
use crate::connection::sql::connection::LOCK_WAIT;

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) options: SqliteConnectOptions,
    was_relative: bool,
    may_be_created: bool,
}

/// Which file a path led to when a connection was opened.
pub(crate) struct OpenFile {
    path: PathBuf,
    identity: Option<(u64, u64)>,
}

pub(super) fn database(rest: &str) -> Result<Database, StoreError> {
    // sqlx refuses a parameter that it doesn't know.
    let options: SqliteConnectOptions = format!("sqlite:{rest}").parse().map_err(unusable)?;
    let query = rest.split_once('?').unwrap_or_default().1;
    let has = |key: &str, values: &[&str]| {
        url::form_urlencoded::parse(query.as_bytes()).any(|(found, value)| found == key && values.contains(&&*value))
    };
    let path = options.get_filename().display().to_string();
    // SQLite takes a name that starts with `file:` as a URI, whose parameters can turn off locking and storage.
    if has("mode", &["memory"])
        || has("vfs", &["memdb"])
        || ["", ":memory:"].contains(&&*path)
        || path.starts_with("file:")
    {
        return Err(unusable(
            "an in-memory or temporary SQLite database forgets which IDs were issued; name a file, as in sqlite:ids.db",
        ));
    }
    if has("immutable", &["1", "true"]) || has("vfs", &["unix-none", "win32-none", "win32-longpath-none"]) {
        return Err(unusable("its `immutable` or `vfs` turns off the locks that keep processes apart; remove it"));
    }
    let (was_relative, may_be_created) = (options.get_filename().is_relative(), !has("mode", &["ro", "rw"]));
    // Fixed now: after a change of directory, a reconnect would otherwise start an empty database.
    let absolute = std::path::absolute(options.get_filename()).map_err(unusable)?;
    let options = options
        .filename(absolute)
        .create_if_missing(may_be_created)
        .busy_timeout(LOCK_WAIT)
        // `Full` doesn't sync the removal of the rollback journal, which is the commit.
        .synchronous(SqliteSynchronous::Extra)
        .pragma("fullfsync", "ON")
        .disable_statement_logging();
    let servers = vec![Server::Sqlite(Box::new(File { options, was_relative, may_be_created }))];
    Ok(Database {
        dialect: Dialect::Sqlite,
        servers,
        place: format!("sqlite:{path}"),
        schema: None,
        failover_gap: None,
    })
}

impl File {
    pub(super) fn is_still_to_be_created(&self) -> bool {
        self.may_be_created && self.options.get_filename().try_exists().is_ok_and(|exists| !exists)
    }

    pub(crate) fn announce_if_new(&self) {
        if self.was_relative && self.is_still_to_be_created() {
            let path = self.options.get_filename().display();
            tracing::warn!(
                "creating the database {path}. A process in another directory would make its own, and repeat its IDs"
            );
        }
    }

    pub(crate) fn as_it_is_now(&self) -> OpenFile {
        let path = self.options.get_filename();
        OpenFile { path: path.to_owned(), identity: identity(path) }
    }
}

impl OpenFile {
    pub(crate) fn has_moved(&self) -> bool {
        identity(&self.path) != self.identity
    }
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;

    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}

/// Windows lets nobody remove or replace a file that SQLite has open.
#[cfg(not(unix))]
fn identity(_: &Path) -> Option<(u64, u64)> {
    None
}
