//! The first look at a store's URL: its scheme, and whether it can be used at all.

use floeid::store::{StoreError, StoreErrorKind};

/// Splits `scheme:rest`, with the scheme in lower case. `None` for a path.
pub(crate) fn split_scheme(url: &str) -> Option<(String, &str)> {
    let (scheme, rest) = clean(url).split_once(':')?;
    let is_drive = cfg!(windows) && scheme.len() == 1;
    (!is_drive && !scheme.contains(['/', '\\'])).then(|| (scheme.to_ascii_lowercase(), rest))
}

/// Without the spaces, line end and byte order mark that a URL picks up in a settings file.
pub(crate) fn clean(url: &str) -> &str {
    url.trim_start_matches('\u{feff}').trim()
}

/// The URL is never quoted: in one that is malformed, any part may be the password.
pub(crate) fn unusable(fault: impl std::fmt::Display) -> StoreError {
    StoreError::new(StoreErrorKind::InvalidInput, format!("the store's URL can't be used: {fault}"))
}

/// The error for a scheme that a cargo feature would have served; `None` for any other.
pub(crate) fn missing_feature(scheme: &str) -> Option<StoreError> {
    let feature = match scheme {
        "zk" | "zookeeper" => "zookeeper",
        "postgres" | "postgresql" => "postgres",
        "mysql" | "mariadb" => "mysql",
        "sqlite" => "sqlite",
        _ => return None,
    };
    Some(unusable(format_args!("this build lacks that store; build it with the cargo feature `{feature}`")))
}
