//! Tests a [`Store`] of your own against what the engine relies on. floeid's own stores pass the same suite.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! floeid::store::conformance::check(|| floeid::FileStore::new(&folder))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Three things are left for you to test, as they need your server to be broken: that an acknowledged write survives a
//! crash, that a damaged record is an error, and that a write whose answer was lost is an error and not `Ok(false)`.

mod notes;
mod records;
mod rig;

use std::fmt;

use self::rig::{Outcome, Rig};
use super::Store;

type Check = (&'static str, fn(&Rig) -> Outcome);

/// Runs every check. `open` must give a new handle on the same store each time, with a connection of its own.
///
/// It leaves about ten services named `conformance_…` behind, so use a store that is for tests.
///
/// # Errors
///
/// The first check that fails, or in which a call to the store fails.
pub fn check<S: Store>(open: impl Fn() -> S) -> Result<(), Failure> {
    let open = || -> Box<dyn Store> { Box::new(open()) };
    for (rule, check) in records::CHECKS.into_iter().chain(notes::CHECKS) {
        Rig::new(&open).and_then(|rig| check(&rig)).map_err(|cause| Failure { rule, cause: cause.to_string() })?;
    }
    Ok(())
}

/// A rule that a store broke, and what it did instead.
#[derive(Clone, Debug)]
pub struct Failure {
    rule: &'static str,
    cause: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the store breaks the rule that {}: {}", self.rule, self.cause)
    }
}

impl std::error::Error for Failure {}
