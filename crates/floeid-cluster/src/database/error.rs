//! Gives a database's error its kind and its cure.

use floeid::store::{StoreError, StoreErrorKind};
use sqlx::error::DatabaseError;

const CHECK_SERVER: &str = "Check that the server is up, and the URL's host and port";
const CHECK_TLS: &str = "Check the URL's sslmode and sslrootcert against the server's certificate";

pub(super) fn translate(error: &sqlx::Error) -> StoreError {
    use StoreErrorKind::{Damaged, InvalidInput, Unavailable};

    let (kind, cause, cure) = match error {
        sqlx::Error::Database(refusal) => {
            let (kind, cure) = classify(&**refusal);
            (kind, refusal.message().to_owned(), cure)
        }
        // rustls reports a certificate that it rejects as invalid data.
        sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
            (Unavailable, format!("TLS failed: {cause}"), CHECK_TLS)
        }
        sqlx::Error::Tls(cause) => (Unavailable, format!("TLS failed: {cause}"), CHECK_TLS),
        sqlx::Error::Io(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
            (Unavailable, cause.to_string(), "Check the certificate and socket files that the URL names")
        }
        sqlx::Error::Io(cause) => (Unavailable, format!("can't reach the database: {cause}"), CHECK_SERVER),
        sqlx::Error::PoolTimedOut => (Unavailable, "the database didn't answer in time".to_owned(), CHECK_SERVER),
        sqlx::Error::Configuration(cause) => (InvalidInput, cause.to_string(), "Correct the URL"),
        sqlx::Error::ColumnDecode { .. } | sqlx::Error::ColumnNotFound(_) | sqlx::Error::Decode(_) => {
            (Damaged, error.to_string(), "Compare the table with its documented definition")
        }
        _ => (Unavailable, error.to_string(), CHECK_SERVER),
    };
    StoreError::new(kind, format!("{}. {cure}", cause.trim_end_matches('.')))
}

pub(crate) fn is_missing_table(error: &sqlx::Error) -> bool {
    error.as_database_error().is_some_and(|refusal| {
        matches!(code(refusal).as_str(), "42P01" | "mysql 1146") || refusal.message().starts_with("no such table")
    })
}

/// Whether the server lacks a function, view or variable that the statement names, or keeps it from this user.
pub(crate) fn is_unsupported(error: &sqlx::Error) -> bool {
    error.as_database_error().is_some_and(|refusal| {
        let code = code(refusal);
        let mysql = ["1064", "1109", "1142", "1146", "1193", "1227", "1235", "1305"];
        ["0A", "42", "XX000"].iter().any(|class| code.starts_with(class))
            || code.strip_prefix("mysql ").is_some_and(|number| mysql.contains(&number))
    })
}

pub(crate) fn is_duplicate_key(error: &sqlx::Error) -> bool {
    error.as_database_error().is_some_and(DatabaseError::is_unique_violation)
}

fn classify(refusal: &dyn DatabaseError) -> (StoreErrorKind, &'static str) {
    use StoreErrorKind::{Damaged, Denied, InvalidInput, Unavailable};

    match code(refusal).as_str() {
        "28000" | "28P01" | "mysql 1045" | "mysql 1698" => (Denied, "Check the URL's user and password"),
        "42501" | "mysql 1044" | "mysql 1142" | "mysql 1143" => (Denied, "Grant the URL's user that right"),
        "3D000" | "mysql 1046" | "mysql 1049" => (InvalidInput, "Name a database that exists in the URL"),
        "42703" | "mysql 1054" => (Damaged, "Compare the table with its documented definition"),
        "53100" | "mysql 1021" | "mysql 1114" | "sqlite 13" => (Unavailable, "Free some space on the database's disk"),
        "25006" | "mysql 1290" | "mysql 1792" => (Unavailable, "Point the URL at the primary server"),
        "sqlite 5" | "sqlite 6" => {
            (Unavailable, "Look for a stopped process or a long transaction that holds the file")
        }
        "sqlite 3" | "sqlite 8" => (Denied, "Give this user the right to write the file and its folder"),
        "sqlite 14" => (Unavailable, "Check that the file's folder exists, and that this user may write there"),
        "sqlite 11" | "sqlite 26" => (Damaged, "Check the path, or restore the file from a backup"),
        _ => (Unavailable, "Check the database's state and its log"),
    }
}

/// PostgreSQL's SQLSTATE, MySQL's error number (its SQLSTATE is too coarse), or SQLite's primary result code.
fn code(refusal: &dyn DatabaseError) -> String {
    #[cfg(feature = "mysql")]
    if let Some(refusal) = refusal.try_downcast_ref::<sqlx::mysql::MySqlDatabaseError>() {
        return format!("mysql {}", refusal.number());
    }
    let code = refusal.code().unwrap_or_default();
    #[cfg(feature = "sqlite")]
    if refusal.try_downcast_ref::<sqlx::sqlite::SqliteError>().is_some() {
        return format!("sqlite {}", code.parse::<u32>().unwrap_or_default() & 0xff);
    }
    code.into_owned()
}
