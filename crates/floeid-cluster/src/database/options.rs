//! Reads a database's URL.

use floeid::store::StoreError;

use crate::address::{missing_feature, split_scheme, unusable};

/// No `Debug`: sqlx's shows the password.
#[derive(Clone)]
pub(super) enum Options {
    #[cfg(feature = "postgres")]
    Postgres(Box<sqlx::postgres::PgConnectOptions>),
    #[cfg(feature = "mysql")]
    MySql(Box<sqlx::mysql::MySqlConnectOptions>),
    #[cfg(feature = "sqlite")]
    Sqlite(Box<sqlx::sqlite::SqliteConnectOptions>),
}

/// The options, and a description of the place that holds no password.
pub(super) fn parse(url: &str) -> Result<(Options, String), StoreError> {
    let (scheme, rest) = split_scheme(url).unwrap_or_default();
    match scheme.as_str() {
        #[cfg(feature = "postgres")]
        "postgres" | "postgresql" => server::parse("postgres", rest).map(|(o, place)| (Options::Postgres(o), place)),
        #[cfg(feature = "mysql")]
        "mysql" | "mariadb" => server::parse("mysql", rest).map(|(o, place)| (Options::MySql(o), place)),
        #[cfg(feature = "sqlite")]
        "sqlite" => parse_sqlite(rest),
        "zk" | "zookeeper" => Err(unusable("this needs a SQL database, and ZooKeeper is none")),
        other => Err(missing_feature(other)
            .unwrap_or_else(|| unusable("a database's URL starts with postgres://, mysql:// or sqlite:"))),
    }
}

#[cfg(feature = "sqlite")]
fn parse_sqlite(rest: &str) -> Result<(Options, String), StoreError> {
    use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};

    let options: SqliteConnectOptions = format!("sqlite:{rest}").parse().map_err(unusable)?;
    let path = options.get_filename().display().to_string();
    // SQLite takes a name that starts with `file:` as a URI, whose parameters can turn off locking and storage.
    let unshared = ["mode=memory", "vfs=memdb", "vfs=unix-none"].iter().any(|parameter| rest.contains(parameter));
    if unshared || path.is_empty() || path == ":memory:" || path.starts_with("file:") {
        return Err(unusable(
            "an in-memory or temporary SQLite database forgets which IDs were issued; name a file, as in sqlite:ids.db",
        ));
    }
    // Fixed now: after a change of directory, a reconnect would otherwise start an empty database.
    let file = std::path::absolute(options.get_filename()).map_err(unusable)?;
    let options = options
        .filename(file)
        .create_if_missing(true)
        .busy_timeout(super::ACQUIRE_TIMEOUT)
        // `Full` doesn't sync the removal of the rollback journal, which is the commit.
        .synchronous(SqliteSynchronous::Extra)
        .pragma("fullfsync", "ON");
    Ok((Options::Sqlite(Box::new(options)), format!("sqlite:{path}")))
}

#[cfg(any(feature = "postgres", feature = "mysql"))]
mod server {
    use url::{Position, Url};

    use super::{StoreError, unusable};

    const ESCAPE: &str = "in a user name or password, write / ? # and @ as %2F %3F %23 and %40";

    pub(super) fn parse<O: sqlx::ConnectOptions>(scheme: &str, rest: &str) -> Result<(Box<O>, String), StoreError> {
        let malformed = |fault: &dyn std::fmt::Display| {
            unusable(format_args!("{fault}. The form is {scheme}://user:password@host:port/database; {ESCAPE}"))
        };
        if !rest.starts_with("//") {
            return Err(malformed(&"`//` is missing"));
        }
        let mut url = Url::parse(&format!("{scheme}:{rest}")).map_err(|fault| malformed(&fault))?;
        // An unescaped `/`, `?` or `#` in a password moves its start into the host and its end behind it.
        let stray_in_query = url.query().unwrap_or_default().split('&').any(|pair| {
            pair.contains('@') && !["user=", "password=", "ssl", "options"].iter().any(|key| pair.starts_with(key))
        });
        if url.path().contains('@') || url.fragment().is_some() || stray_in_query {
            return Err(malformed(&"there is a `@` or `#` after the host"));
        }
        let parameters = url.query_pairs().map(|(key, value)| Ok((known_key(scheme, &key)?, value.into_owned())));
        let parameters = parameters.collect::<Result<Vec<_>, StoreError>>()?;
        url.query_pairs_mut().clear().extend_pairs(parameters);
        let place = format!("{scheme}://{}", &url[Position::BeforeHost..Position::AfterPath]);
        Ok((Box::new(O::from_url(&url).map_err(unusable)?), place))
    }

    /// sqlx skips a parameter that it doesn't know, so `useSSL=true` would quietly allow a connection in the clear.
    fn known_key(scheme: &str, key: &str) -> Result<String, StoreError> {
        let plain = key.to_ascii_lowercase().replace(['-', '_'], "");
        Ok(match plain.as_str() {
            "sslmode" => "ssl-mode",
            "sslca" | "sslrootcert" => "ssl-ca",
            "sslcert" => "ssl-cert",
            "sslkey" => "ssl-key",
            "tlssniservername" => "tls-sni-servername",
            "password" if scheme == "postgres" => "password",
            // PostgreSQL's driver would log the value as an unknown parameter.
            "password" | "passwd" | "pwd" => {
                return Err(unusable(format_args!("give the password before the host: {scheme}://user:password@host")));
            }
            _ if plain.contains("ssl") || plain.contains("tls") => {
                let mode = if scheme == "mysql" { "verify_identity" } else { "verify-full" };
                return Err(unusable(format_args!(
                    "`{key}` isn't supported; TLS is set with sslmode (such as sslmode={mode}), sslrootcert, sslcert \
                     and sslkey"
                )));
            }
            _ => key,
        }
        .to_owned())
    }
}
