//! What stores and segments share: reading a URL's scheme, a private runtime, and the way to a SQL database.

#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite", feature = "zookeeper"))]
pub(crate) mod runtime;
pub(crate) mod scheme;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
pub(crate) mod sql;

/// A number that no other call or process is likely to draw. It is no secret.
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite", feature = "zookeeper"))]
pub(crate) fn random() -> u64 {
    use std::hash::{BuildHasher, RandomState};

    // A forked child has its parent's random keys.
    RandomState::new().hash_one(std::process::id())
}
