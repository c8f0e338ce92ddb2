//! Why a segment call failed.

use std::fmt;
use std::sync::Arc;

use floeid::store::{StoreError, StoreErrorKind};

/// A failed segment call. The message gives the cause and the cure.
// One pointer, so that `Result<u64, Error>` travels in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Arc<(ErrorKind, String)>);

/// What kind of fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The table has no row with exactly this tag.
    UnknownTag,
    /// The tag to be created has a row already.
    TagExists,
    /// A URL, tag, step, start or count can't be used.
    InvalidInput,
    /// The row's `step` is 0 or less, its `max_id` is negative, or the table isn't shaped like Leaf's.
    InvalidRow,
    /// One more step would take `max_id` past the largest BIGINT.
    Exhausted,
    /// `max_id` is below what this process was already given, as after a restore from backup.
    WentBack,
    /// The database refused the credentials, or they lack a permission.
    Denied,
    /// The database can't be reached, or gave no segment in time. Worth another try.
    Unavailable,
    /// The handle was inherited through `fork()`.
    Forked,
}

impl Error {
    #[cold]
    pub(super) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new((kind, message.into())))
    }

    pub(super) fn from_store(error: StoreError) -> Self {
        let kind = match error.kind() {
            StoreErrorKind::Unavailable => ErrorKind::Unavailable,
            StoreErrorKind::Denied => ErrorKind::Denied,
            StoreErrorKind::InvalidInput => ErrorKind::InvalidInput,
            _ => ErrorKind::InvalidRow,
        };
        Self::new(kind, error.to_string())
    }

    pub(super) fn unknown_tag(tag: &str) -> Self {
        let message = format!("leaf_alloc has no tag {tag:?}. Check the name, or add it with `floeid segment create`");
        Self::new(ErrorKind::UnknownTag, message)
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}
