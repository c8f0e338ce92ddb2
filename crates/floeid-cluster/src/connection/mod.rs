//! What stores and segments share: reading a URL's scheme, a private runtime, TLS, and the way to a SQL database.

#[cfg(any(feature = "redis", feature = "zookeeper"))]
pub(crate) mod certificates;
#[allow(dead_code, reason = "each cargo feature uses its own part")]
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

/// The cryptography for TLS.
#[cfg(any(feature = "kubernetes-any-version", feature = "redis", feature = "zookeeper"))]
#[allow(deprecated, reason = "sqlx brings ring anyway, and it needs no more than a C compiler to build")]
pub(crate) fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// For clients that take the process's default cryptography. They panic if a program has two kinds and chose neither.
#[cfg(any(feature = "kubernetes-any-version", feature = "redis"))]
pub(crate) fn choose_cryptography() {
    // It fails if the program has chosen already.
    let _ = cryptography().install_default();
}
