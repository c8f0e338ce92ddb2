//! Chooses the library that does the cryptography for TLS.

use rustls::crypto::CryptoProvider;

#[allow(deprecated, reason = "sqlx brings ring anyway, and it needs no more than a C compiler to build")]
pub(crate) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Makes [`provider`] the default of the whole process, unless the program has chosen a default already.
///
/// The Redis and Kubernetes clients use that default. They panic if a program is built with two providers and has
/// chosen neither.
#[cfg(any(feature = "kubernetes-any-version", feature = "redis"))]
pub(crate) fn ensure_default() {
    let _ = provider().install_default();
}
