//! Describes a table that floeid uses, so that the pool can inspect it, create it and name it in errors.

use super::Dialect;

pub(crate) struct Table {
    pub(crate) name: &'static str,
    /// The columns that must be unique together, in alphabetical order and with commas between them.
    pub(crate) key: &'static str,
    /// Whether the table is refused without that key.
    pub(crate) needs_key: bool,
    /// Writes the `CREATE TABLE IF NOT EXISTS` statement; `None` for a table that floeid never creates.
    pub(crate) definition: Option<fn(Dialect) -> String>,
    /// Advice for errors: what an operator must do before the table is replaced, so that no ID repeats.
    pub(crate) before_replacing: &'static str,
}
