//! From a URL to connections with one of sqlx's three native drivers, set up so that a commit is durable.

mod error;
mod options;

use std::time::Duration;

use floeid::store::StoreError;
use sqlx::pool::PoolOptions;
use sqlx::{AssertSqlSafe, ConnectOptions};

pub(crate) use error::{is_duplicate_key, is_missing_table, is_unsupported};
use options::Options;

/// sqlx's default of 30 s would keep callers waiting long after they could have been told.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);

/// A commit that PostgreSQL acknowledges before it is flushed can be lost in a crash. Stricter settings are kept.
/// Under a stricter isolation level, the later of two racing updates would fail where it should wait.
#[cfg(feature = "postgres")]
const POSTGRES_SETUP: &str = "SET default_transaction_isolation = 'read committed'; \
                              SELECT set_config('synchronous_commit', 'on', false) \
                              WHERE current_setting('synchronous_commit') IN ('off', 'local')";

/// A server can default to `autocommit = 0`, where a lone statement is acknowledged and never committed.
#[cfg(feature = "mysql")]
const MYSQL_SETUP: &str = "SET autocommit = 1";

/// Where a database is and how to log in. Its `Debug` shows no password.
#[derive(Clone)]
pub(crate) struct Database {
    options: Options,
    place: String,
}

/// The SQL that a database speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    #[cfg(feature = "postgres")]
    Postgres,
    #[cfg(feature = "mysql")]
    MySql,
    #[cfg(feature = "sqlite")]
    Sqlite,
}

#[derive(Clone)]
pub(crate) enum Pool {
    #[cfg(feature = "postgres")]
    Postgres(sqlx::PgPool),
    #[cfg(feature = "mysql")]
    MySql(sqlx::MySqlPool),
    #[cfg(feature = "sqlite")]
    Sqlite(sqlx::SqlitePool),
}

pub(crate) enum Connection {
    #[cfg(feature = "postgres")]
    Postgres(sqlx::PgConnection),
    #[cfg(feature = "mysql")]
    MySql(sqlx::MySqlConnection),
    #[cfg(feature = "sqlite")]
    Sqlite(sqlx::SqliteConnection),
}

/// Compiles one expression for each driver: `with_driver!(Pool, &pool, |pool| query.execute(pool).await.map(drop))`.
macro_rules! with_driver {
    ($kind:ident, $value:expr, |$native:ident| $body:expr) => {
        match $value {
            #[cfg(feature = "postgres")]
            $crate::database::$kind::Postgres($native) => $body,
            #[cfg(feature = "mysql")]
            $crate::database::$kind::MySql($native) => $body,
            #[cfg(feature = "sqlite")]
            $crate::database::$kind::Sqlite($native) => $body,
        }
    };
}
pub(crate) use with_driver;

impl Database {
    /// Checks the URL, and connects to nothing.
    pub(crate) fn new(url: &str) -> Result<Self, StoreError> {
        options::parse(url).map(|(options, place)| Self { options, place })
    }

    /// The URL without its user, password and parameters.
    pub(crate) fn place(&self) -> &str {
        &self.place
    }

    pub(crate) fn dialect(&self) -> Dialect {
        match self.options {
            #[cfg(feature = "postgres")]
            Options::Postgres(_) => Dialect::Postgres,
            #[cfg(feature = "mysql")]
            Options::MySql(_) => Dialect::MySql,
            #[cfg(feature = "sqlite")]
            Options::Sqlite(_) => Dialect::Sqlite,
        }
    }

    /// Whether this is a SQLite file that the first connection would create.
    pub(crate) fn is_absent_file(&self) -> bool {
        match &self.options {
            #[cfg(feature = "sqlite")]
            Options::Sqlite(options) => options.get_filename().try_exists().is_ok_and(|exists| !exists),
            #[cfg(any(feature = "postgres", feature = "mysql"))]
            _ => false,
        }
    }

    /// One connection, in one attempt: a refusal comes at once and with its cause. It sets no time limit.
    pub(crate) async fn connect(&self) -> Result<Connection, sqlx::Error> {
        Ok(match &self.options {
            #[cfg(feature = "postgres")]
            Options::Postgres(options) => Connection::Postgres(connect_with(&**options, POSTGRES_SETUP).await?),
            #[cfg(feature = "mysql")]
            Options::MySql(options) => Connection::MySql(connect_with(&**options, MYSQL_SETUP).await?),
            #[cfg(feature = "sqlite")]
            Options::Sqlite(options) => Connection::Sqlite(options.connect().await?),
        })
    }

    /// A pool of at most `size` connections, opened on demand. Call it inside the tokio runtime that will use it.
    pub(crate) fn pool(&self, size: u32) -> Pool {
        match &self.options {
            #[cfg(feature = "postgres")]
            Options::Postgres(options) => Pool::Postgres(
                pool_options(size)
                    .after_connect(|connection, _| Box::pin(set_up::<sqlx::Postgres>(connection, POSTGRES_SETUP)))
                    .connect_lazy_with((**options).clone()),
            ),
            #[cfg(feature = "mysql")]
            Options::MySql(options) => Pool::MySql(
                pool_options(size)
                    .after_connect(|connection, _| Box::pin(set_up::<sqlx::MySql>(connection, MYSQL_SETUP)))
                    .connect_lazy_with((**options).clone()),
            ),
            #[cfg(feature = "sqlite")]
            Options::Sqlite(options) => Pool::Sqlite(pool_options(size).connect_lazy_with((**options).clone())),
        }
    }

    /// The error with its place, cause and cure.
    pub(crate) fn error(&self, error: &sqlx::Error) -> StoreError {
        error::translate(error).at(&self.place)
    }

    /// As `error`, for a pool's error. A pool reports a refused connection as a bare timeout, so this asks once more.
    pub(crate) async fn explain(&self, error: sqlx::Error) -> StoreError {
        if matches!(error, sqlx::Error::PoolTimedOut)
            && let Ok(Err(cause)) = tokio::time::timeout(Duration::from_millis(500), self.connect()).await
        {
            return self.error(&cause);
        }
        self.error(&error)
    }
}

impl Dialect {
    /// `sql`, which has no `?` but its placeholders, in this dialect.
    pub(crate) fn with_placeholders(self, sql: &str) -> AssertSqlSafe<String> {
        #[cfg(feature = "postgres")]
        if self == Self::Postgres {
            let numbered = sql.split('?').enumerate().skip(1).map(|(number, after)| format!("${number}{after}"));
            return AssertSqlSafe(sql.split('?').take(1).map(str::to_owned).chain(numbered).collect());
        }
        AssertSqlSafe(sql.to_owned())
    }

    /// What ends a `CREATE TABLE`: MySQL's default engine is a server setting, and may have no transactions.
    pub(crate) fn durable_table_options(self) -> &'static str {
        #[cfg(feature = "mysql")]
        if self == Self::MySql {
            return " ENGINE = InnoDB";
        }
        ""
    }
}

impl Connection {
    pub(crate) async fn close(self) {
        // What was acknowledged is committed, so a failure here loses nothing.
        let _ = with_driver!(Connection, self, |connection| sqlx::Connection::close(connection).await);
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place.fmt(f)
    }
}

fn pool_options<D: sqlx::Database>(size: u32) -> PoolOptions<D> {
    PoolOptions::new().max_connections(size.max(1)).acquire_timeout(ACQUIRE_TIMEOUT)
}

#[cfg(any(feature = "postgres", feature = "mysql"))]
async fn connect_with<D, O>(options: &O, setup: &'static str) -> Result<D::Connection, sqlx::Error>
where
    D: sqlx::Database<Connection = O::Connection>,
    O: ConnectOptions<Connection: Sized + sqlx::Connection<Database = D>>,
    for<'c> &'c mut D::Connection: sqlx::Executor<'c, Database = D>,
{
    let mut connection = options.connect().await?;
    set_up::<D>(&mut connection, setup).await?;
    Ok(connection)
}

#[cfg(any(feature = "postgres", feature = "mysql"))]
async fn set_up<D: sqlx::Database>(connection: &mut D::Connection, setup: &'static str) -> Result<(), sqlx::Error>
where
    for<'c> &'c mut D::Connection: sqlx::Executor<'c, Database = D>,
{
    sqlx::Executor::execute(connection, setup).await.map(drop)
}
