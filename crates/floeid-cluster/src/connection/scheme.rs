//! Tells from a URL's scheme which kind of store it names. Each store reads the rest of the URL itself.

use floeid::store::{StoreError, StoreErrorKind};

/// What a SQLAlchemy URL can have after a `+`, as in `postgresql+psycopg://`. It only chooses a Python library, so it
/// is ignored.
const PYTHON_DRIVERS: &str = "aiomysql aiosqlite asyncmy asyncpg cymysql mariadbconnector mysqlconnector mysqldb pg8000 \
                              psycopg psycopg2 psycopg2cffi psycopg_async pymysql pysqlite";

/// Text that starts with one of these and `=` is in the keyword form of libpq, PostgreSQL's client library:
/// `host=db dbname=shop`.
const LIBPQ_KEYWORDS: [&str; 7] = ["dbname", "host", "hostaddr", "password", "port", "sslmode", "user"];

/// The advice in every error about Redis Sentinel or Redis Cluster.
pub(crate) const ONE_REDIS_PRIMARY: &str = "floeid works with one Redis primary, and with neither Sentinel's nor Cluster's \
                                            protocol. Give it a single server, or one address that always leads to the primary";

/// The kind of store that a URL names, with the text that follows `scheme:`.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "a system's text is read only with that system's cargo feature")]
pub(crate) enum Address<'a> {
    /// Text with no scheme.
    Path(&'a str),
    File(&'a str),
    ZooKeeper {
        rest: &'a str,
        has_tls: bool,
    },
    Redis {
        rest: &'a str,
        has_tls: bool,
    },
    /// A scheme that other clients have for Redis Sentinel or Cluster. It is recognised only to explain the refusal.
    RedisGroup,
    Kubernetes(&'a str),
    Postgres(&'a str),
    /// The whole text, in libpq's keyword form.
    PostgresKeywords(&'a str),
    MySql(&'a str),
    Sqlite(&'a str),
    Unknown,
}

impl<'a> Address<'a> {
    pub(crate) fn of(url: &'a str) -> Self {
        // A URL that was read from a settings file may come with spaces, a line end or a byte order mark.
        let url = url.trim_start_matches('\u{feff}').trim();
        if url.split_once('=').is_some_and(|(first, _)| LIBPQ_KEYWORDS.contains(&first.trim_end())) {
            return Self::PostgresKeywords(url);
        }
        let Some((mut scheme, mut rest)) = url.split_once(':') else { return Self::Path(url) };
        let is_drive_letter = cfg!(windows) && scheme.len() == 1;
        if is_drive_letter || scheme.contains(['/', '\\']) {
            return Self::Path(url);
        }
        if scheme.eq_ignore_ascii_case("jdbc") {
            (scheme, rest) = rest.split_once(':').unwrap_or_default();
        }
        let scheme = scheme.to_ascii_lowercase();
        let system = match scheme.split_once('+') {
            // SQLAlchemy reads `///ids.db` as a relative path, and floeid's `sqlite:` as an absolute one. A wrong guess
            // would open another file. Only with four slashes do the two agree.
            Some(("sqlite", _)) if !rest.starts_with("////") => return Self::Unknown,
            Some((system, driver)) if PYTHON_DRIVERS.split(' ').any(|known| known == driver) => system,
            _ => &scheme,
        };
        match system {
            "file" => Self::File(rest),
            "zk" | "zookeeper" => Self::ZooKeeper { rest, has_tls: false },
            "zks" => Self::ZooKeeper { rest, has_tls: true },
            "redis" | "valkey" => Self::Redis { rest, has_tls: false },
            "rediss" | "valkeys" => Self::Redis { rest, has_tls: true },
            _ if system.ends_with("sentinel") || system.ends_with("cluster") => Self::RedisGroup,
            "k8s" | "kubernetes" => Self::Kubernetes(rest),
            "postgres" | "postgresql" => Self::Postgres(rest),
            "mysql" | "mariadb" => Self::MySql(rest),
            "sqlite" => Self::Sqlite(rest),
            _ => Self::Unknown,
        }
    }

    /// Refuses a system whose cargo feature is off.
    pub(crate) fn check_built(self) -> Result<Self, StoreError> {
        let feature = match self {
            Self::ZooKeeper { .. } if !cfg!(feature = "zookeeper") => "zookeeper",
            Self::Redis { .. } if !cfg!(feature = "redis") => "redis",
            Self::Kubernetes(_) if !cfg!(feature = "kubernetes-any-version") => "kubernetes",
            Self::Postgres(_) | Self::PostgresKeywords(_) if !cfg!(feature = "postgres") => "postgres",
            Self::MySql(_) if !cfg!(feature = "mysql") => "mysql",
            Self::Sqlite(_) if !cfg!(feature = "sqlite") => "sqlite",
            _ => return Ok(self),
        };
        Err(unusable(format_args!("this build lacks that store; build it with the cargo feature `{feature}`")))
    }
}

/// The error for a URL that is refused. `fault` must not quote the URL: if that is malformed, any part of it may be the
/// password.
pub(crate) fn unusable(fault: impl std::fmt::Display) -> StoreError {
    StoreError::new(StoreErrorKind::InvalidInput, format!("the store's URL can't be used: {fault}"))
}
