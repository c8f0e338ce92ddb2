//! Reads a database's URL, in the forms of libpq, JDBC and SQLAlchemy.
//!
//! sqlx reads only one form, with one host, and for PostgreSQL and MySQL it skips a parameter that it doesn't know. So
//! a URL is taken apart here, each parameter is applied, ignored or refused, and sqlx gets the result.
//!
//! Only `mysql`, `postgres` and `sqlite` use sqlx. The other modules do plain parsing, and a fuzz target includes them.

#[cfg(feature = "postgres")]
mod keywords;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod parameters;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod parts;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "postgres")]
mod search_path;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(feature = "sqlite")]
mod sqlite_checks;
#[cfg(any(feature = "postgres", feature = "mysql"))]
mod tls;

use floeid::store::StoreError;

use super::Dialect;
use crate::connection::scheme::{Address, unusable};

/// Where a database is and how to log in. Its `Debug` shows no password.
#[derive(Clone)]
pub(crate) struct Database {
    dialect: Dialect,
    /// One for each host of the URL.
    servers: Vec<Server>,
    place: String,
    schema: Option<Schema>,
    failover_gap: Option<u64>,
}

/// How to connect to one host. It doesn't derive `Debug`, because sqlx's options would print the password.
#[derive(Clone)]
pub(super) enum Server {
    #[cfg(feature = "postgres")]
    Postgres(Box<sqlx::postgres::PgConnectOptions>),
    #[cfg(feature = "mysql")]
    MySql(Box<sqlx::mysql::MySqlConnectOptions>),
    #[cfg(feature = "sqlite")]
    Sqlite(Box<super::sqlite_file::File>),
}

/// What a PostgreSQL URL says about where on the server the tables are.
#[derive(Clone, Default)]
pub(super) struct Schema {
    /// The schemas in which to look for a table. If the URL gives them, they are set for each transaction.
    pub(super) search_path: Option<String>,
    /// Whether the parameter `options` fixes the search path. That is how a user keeps unrelated fleets apart, in
    /// release 1 too, so a table of the same name in another schema is then no mistake.
    pub(super) is_deliberate: bool,
    /// Whether the URL or the environment names a database. If not, PostgreSQL uses the one with the user's name.
    pub(super) is_database_named: bool,
}

impl Database {
    /// Checks the URL, and connects to nothing.
    pub(crate) fn new(url: &str) -> Result<Self, StoreError> {
        match Address::of(url).check_built()? {
            #[cfg(feature = "postgres")]
            Address::Postgres(rest) => postgres::database(parts::Parts::of("postgres", rest)?),
            #[cfg(feature = "postgres")]
            Address::PostgresKeywords(text) => postgres::database(keywords::read(text)?),
            #[cfg(feature = "mysql")]
            Address::MySql(rest) => mysql::database(parts::Parts::of("mysql", rest)?),
            #[cfg(feature = "sqlite")]
            Address::Sqlite(rest) => sqlite::database(rest),
            Address::ZooKeeper { .. } => Err(unusable("this needs a SQL database, and ZooKeeper is none")),
            _ => Err(unusable("a database's URL starts with postgres://, mysql:// or sqlite:")),
        }
    }

    /// The URL without its user, password and parameters, which is safe to show in errors and logs.
    pub(crate) fn place(&self) -> &str {
        &self.place
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// The URL's `failover_gap`, which only segments use.
    pub(crate) fn failover_gap(&self) -> Option<u64> {
        self.failover_gap
    }

    pub(super) fn servers(&self) -> &[Server] {
        &self.servers
    }

    /// `None` for any database but PostgreSQL.
    pub(super) fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// Whether this is a SQLite file that the first connection would create.
    pub(super) fn is_absent_file(&self) -> bool {
        match &self.servers[..] {
            #[cfg(feature = "sqlite")]
            [Server::Sqlite(file)] => file.is_still_to_be_created(),
            _ => false,
        }
    }
}

impl Schema {
    /// Whether the URL gives a search path that is the same for every user.
    pub(super) fn is_named(&self) -> bool {
        self.search_path.as_ref().is_some_and(|path| !path.contains("$user"))
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place.fmt(f)
    }
}
