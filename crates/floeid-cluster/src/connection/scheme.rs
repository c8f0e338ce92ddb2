//! The first look at a URL: which system it names.

use floeid::store::{StoreError, StoreErrorKind};

/// What SQLAlchemy writes after a `+`. It chooses a Python library, and says nothing about the database.
const PYTHON_DRIVERS: &str = "aiomysql aiosqlite asyncmy asyncpg cymysql mariadbconnector mysqlconnector mysqldb pg8000 \
                              psycopg psycopg2 psycopg2cffi psycopg_async pymysql pysqlite";

/// The words that libpq's other form, `host=db dbname=shop`, is recognised by.
const LIBPQ_KEYWORDS: [&str; 7] = ["dbname", "host", "hostaddr", "password", "port", "sslmode", "user"];

pub(crate) const ONE_REDIS_PRIMARY: &str = "floeid works with one Redis primary, and with neither Sentinel's nor Cluster's \
                                            protocol. Give it a single server, or one address that always leads to the primary";

/// What a URL names, and the text behind its scheme.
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
    /// One of the schemes that other clients have for Sentinel and Cluster.
    RedisGroup,
    Kubernetes(&'a str),
    Postgres(&'a str),
    PostgresKeywords(&'a str),
    MySql(&'a str),
    Sqlite(&'a str),
    Unknown,
}

impl<'a> Address<'a> {
    pub(crate) fn of(url: &'a str) -> Self {
        // A URL picks up spaces, a line end or a byte order mark in a settings file.
        let url = url.trim_start_matches('\u{feff}').trim();
        if url.split_once('=').is_some_and(|(first, _)| LIBPQ_KEYWORDS.contains(&first.trim_end())) {
            return Self::PostgresKeywords(url);
        }
        let Some((mut scheme, mut rest)) = url.split_once(':') else { return Self::Path(url) };
        let is_drive = cfg!(windows) && scheme.len() == 1;
        if is_drive || scheme.contains(['/', '\\']) {
            return Self::Path(url);
        }
        if scheme.eq_ignore_ascii_case("jdbc") {
            (scheme, rest) = rest.split_once(':').unwrap_or_default();
        }
        let scheme = scheme.to_ascii_lowercase();
        let system = match scheme.split_once('+') {
            // To SQLAlchemy `///ids.db` is a relative path, and to `sqlite:` an absolute one. Neither may be guessed.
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

/// The URL is never quoted: in one that is malformed, any part may be the password.
pub(crate) fn unusable(fault: impl std::fmt::Display) -> StoreError {
    StoreError::new(StoreErrorKind::InvalidInput, format!("the store's URL can't be used: {fault}"))
}
