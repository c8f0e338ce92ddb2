//! Why a generator couldn't be built.

use std::{fmt, io};

use crate::store::StoreError;

/// Why [`GeneratorBuilder::build`](crate::GeneratorBuilder::build) failed. The message gives the cause and the cure.
///
/// ```
/// let error = floeid::Generator::new(1024).unwrap_err();
/// assert_eq!(error.kind(), floeid::BuildErrorKind::InvalidSetting);
/// assert_eq!(error.to_string(), "node 1024 is out of range: the layout's 10 node bits hold 0 to 1023");
/// ```
#[derive(Clone, Debug)]
pub struct BuildError(Cause);

#[derive(Clone, Debug)]
enum Cause {
    Own(BuildErrorKind, String),
    Store(StoreError),
}

/// What kind of fault a [`BuildError`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BuildErrorKind {
    /// A setting is missing, out of range, or at odds with another.
    InvalidSetting,
    /// The clock is outside the layout's lifetime, too far behind the ID to start after, or not running.
    Clock,
    /// No node could be leased; [`BuildError::store_error`] says why.
    Store,
    /// The OS refused a thread or another resource.
    System,
}

impl BuildError {
    pub(super) fn setting(message: impl fmt::Display) -> Self {
        Self(Cause::Own(BuildErrorKind::InvalidSetting, message.to_string()))
    }

    pub(super) fn clock(message: impl fmt::Display) -> Self {
        Self(Cause::Own(BuildErrorKind::Clock, message.to_string()))
    }

    pub(super) fn system(error: io::Error) -> Self {
        Self(Cause::Own(BuildErrorKind::System, format!("the OS refused the generator a thread or memory: {error}")))
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> BuildErrorKind {
        match self.0 {
            Cause::Own(kind, _) => kind,
            Cause::Store(_) => BuildErrorKind::Store,
        }
    }

    /// The store's error, if that was the cause. Its message is this error's message.
    pub fn store_error(&self) -> Option<&StoreError> {
        match &self.0 {
            Cause::Own(..) => None,
            Cause::Store(error) => Some(error),
        }
    }
}

impl From<StoreError> for BuildError {
    fn from(error: StoreError) -> Self {
        Self(Cause::Store(error))
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Cause::Own(_, message) => f.write_str(message),
            Cause::Store(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for BuildError {}
