//! The name under which a store keeps the records of one fleet of generators.

use std::fmt;
use std::str::FromStr;

use super::{StoreError, StoreErrorKind};

const MAX_LEN: usize = 64;

/// The name that generators share in a store. IDs are unique within a service, and not across services.
///
/// A name is 1 to 64 ASCII letters, digits, `-`, `_` and `.`, starting with a letter or digit.
///
/// It is kept in lower case, so `Orders` and `orders` are one service in every store, whatever the file system or
/// collation. It is safe as one segment of a path. The default is `default`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Service(String);

impl Service {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for Service {
    fn default() -> Self {
        Self("default".to_owned())
    }
}

impl FromStr for Service {
    type Err = StoreError;

    fn from_str(name: &str) -> Result<Self, StoreError> {
        let name = name.trim();
        let plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b));
        if plain && name.len() <= MAX_LEN {
            return Ok(Self(name.to_ascii_lowercase()));
        }
        let message = format!(
            "{name:?} can't be a service name: use 1 to {MAX_LEN} ASCII letters, digits, `-`, `_` and `.`, starting \
             with a letter or digit"
        );
        Err(StoreError::new(StoreErrorKind::InvalidInput, message))
    }
}

impl fmt::Display for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
