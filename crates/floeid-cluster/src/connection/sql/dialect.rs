//! Small pieces of SQL that each database writes differently.

/// The kind of database. MariaDB counts as `MySql`.
///
/// Every build has all three variants, so that the code that writes statements needs no `cfg`. A URL for a database
/// whose cargo feature is off is refused, so that variant is never made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(dead_code, reason = "a dialect is constructed only with its cargo feature")]
pub(crate) enum Dialect {
    Postgres,
    MySql,
    Sqlite,
}

impl Dialect {
    /// `text` as a SQL literal.
    ///
    /// Bound parameters would need a prepared statement. sqlx sends that in two requests, which a pooler may give to
    /// different sessions. Every character that could end the literal is written in hexadecimal, so no setting of the
    /// server can change how the text is read.
    pub(crate) fn literal(self, text: &str) -> String {
        let hex = || text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
        let is_harmless = |c: char| c.is_ascii_alphanumeric() || " ,-.=_".contains(c);
        match self {
            _ if text.chars().all(is_harmless) => format!("'{text}'"),
            Self::Postgres => {
                let escape = |c: char| match c {
                    _ if is_harmless(c) || !c.is_ascii() => c.to_string(),
                    _ => format!("\\x{:02x}", u32::from(c)),
                };
                format!("E'{}'", text.chars().map(escape).collect::<String>())
            }
            Self::MySql => format!("_utf8mb4 X'{}'", hex()),
            Self::Sqlite => format!("CAST(X'{}' AS TEXT)", hex()),
        }
    }

    /// As [`literal`](Self::literal), with `NULL` for `None`.
    pub(crate) fn nullable(self, text: Option<&str>) -> String {
        text.map_or_else(|| "NULL".to_owned(), |text| self.literal(text))
    }

    /// A condition that holds on a standby, and on a server that has been made read-only.
    pub(crate) fn is_read_only(self) -> &'static str {
        match self {
            Self::Postgres => "(current_setting('transaction_read_only') = 'on')",
            // MySQL lets an administrator write to a read-only replica, so waiting for a write to fail isn't enough.
            Self::MySql => "(CAST(@@read_only AS CHAR) NOT IN ('0', 'OFF') OR @@innodb_read_only)",
            Self::Sqlite => "0",
        }
    }
}
