//! Tests a [`Store`] of your own against what the engine relies on. floeid's own stores pass the same suite.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! floeid::store::conformance::check(|| floeid::FileStore::new(&folder))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The suite can't break your server, so three rules are left for you to test:
//!
//! - An acknowledged write survives a crash.
//! - Reading a damaged record is an error.
//! - A write whose answer was lost is an error, and not `Ok(false)`.

mod notes;
mod records;
mod rig;

use std::fmt;

use self::rig::{Outcome, Rig};
use super::Store;

/// A rule, worded to follow "the store breaks the rule that", and the function that tests it.
type Check = (&'static str, fn(&Rig) -> Outcome);

/// Runs every check. `open` must give a new handle on the same store each time, with a connection of its own.
///
/// It leaves about a dozen services behind, whose names start with `conformance`. So use a store that is for tests.
///
/// # Errors
///
/// The store broke a rule, or a call to it failed. The error names the first such rule, and later checks aren't run.
pub fn check<S: Store>(open: impl Fn() -> S) -> Result<(), Failure> {
    let open = || -> Box<dyn Store> { Box::new(open()) };
    for (rule, check) in records::CHECKS.into_iter().chain(notes::CHECKS) {
        let outcome = Rig::new(&open).and_then(|rig| check(&rig));
        outcome.map_err(|cause| Failure { rule, cause: cause.to_string() })?;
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
