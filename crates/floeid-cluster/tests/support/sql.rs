//! Plain SQL against a test database. These calls block, and work inside a runtime too.

use sqlx::{AssertSqlSafe, Connection, Row};

/// Creates an empty database on the PostgreSQL or MySQL server at `server_url`, and returns its URL.
pub fn fresh_database(server_url: &str) -> String {
    let name = super::unique_name("floeid");
    execute(server_url, &format!("CREATE DATABASE {name}"));
    let mut url = url::Url::parse(server_url).unwrap();
    url.set_path(&name);
    url.into()
}

/// Creates a user who has only `rights` on `table`, and returns `url` with that login.
pub fn limited_user(url: &str, rights: &str, table: &str) -> String {
    let user = super::unique_name("user");
    let password = if url.starts_with("postgres") { "PASSWORD" } else { "IDENTIFIED BY" };
    execute(url, &format!("CREATE USER {user} {password} 'secret'; GRANT {rights} ON {table} TO {user}"));
    let mut url = url::Url::parse(url).unwrap();
    url.set_username(&user).and(url.set_password(Some("secret"))).unwrap();
    url.into()
}

/// Runs statements separated by `;`.
#[track_caller]
pub fn execute(url: &str, sql: &str) {
    try_execute(url, sql).unwrap_or_else(|error| panic!("{sql}: {error}"));
}

/// The BIGINT in the first column of the first row.
#[track_caller]
pub fn select_number(url: &str, sql: &str) -> i64 {
    try_execute(url, sql).unwrap_or_else(|error| panic!("{sql}: {error}")).expect("a row that starts with a BIGINT")
}

pub fn try_execute(url: &str, sql: &str) -> Result<Option<i64>, sqlx::Error> {
    macro_rules! first_number {
        ($connect:expr) => {{
            let mut connection = $connect.await?;
            let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await?;
            connection.close().await?;
            Ok(rows.first().and_then(|row| row.try_get(0).ok()))
        }};
    }
    let run = || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            if url.starts_with("postgres") {
                first_number!(sqlx::PgConnection::connect(url))
            } else if url.starts_with("mysql") {
                first_number!(sqlx::MySqlConnection::connect(url))
            } else {
                let options = url.parse::<sqlx::sqlite::SqliteConnectOptions>()?.create_if_missing(true);
                first_number!(sqlx::SqliteConnection::connect_with(&options))
            }
        })
    };
    std::thread::scope(|scope| scope.spawn(run).join().unwrap())
}
