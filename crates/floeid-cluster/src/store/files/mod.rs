//! Opens the engine's [`FileStore`] at a path or a `file:` URL.
//!
//! A mistyped URL must not become a folder: each host would then have leases of its own, and their IDs would collide.

use std::net::Ipv4Addr;
use std::path::Path;

use floeid::FileStore;
use floeid::store::StoreError;

use super::FORMS;
use crate::connection::scheme::unusable;

/// A name that ends in a dot and one of these is taken for a host. A dot alone isn't enough: `ids.d` may be a folder.
const DOMAINS: [&str; 12] =
    ["cloud", "com", "corp", "example", "internal", "io", "lan", "local", "localdomain", "net", "org", "svc"];

/// For text with no scheme. It is refused if it looks like a mistyped URL.
pub(super) fn at_bare_path(path: &str) -> Result<FileStore, StoreError> {
    if path.is_empty() {
        return Err(unusable(format_args!("it is empty. {FORMS}")));
    }
    let first = path.split('/').next().unwrap_or_default();
    // As in `postgres//db/shop`.
    let lacks_colon = path[first.len()..].starts_with("//") && first.starts_with(char::is_alphabetic);
    // As in `Server=db;Database=shop`.
    let is_list_of_settings = first.contains('=');
    // A variable that no shell expanded, or quotes that no shell removed.
    let is_meant_for_a_shell = path.starts_with(['$', '"', '\'']);
    if lacks_colon || path.contains("://") || is_list_of_settings || is_meant_for_a_shell {
        return Err(unusable(format_args!("it is neither a URL nor a plain path. {FORMS}")));
    }
    if first.split(',').any(is_host) && !Path::new(path).is_dir() {
        return Err(unusable(format_args!("it starts with a host, and no folder has that name. {FORMS}")));
    }
    at_path(path)
}

/// `rest` is what follows `file:`.
pub(super) fn at_url(rest: &str) -> Result<FileStore, StoreError> {
    if !rest.starts_with("//") {
        return at_path(rest);
    }
    let url = url::Url::parse(&format!("file:{rest}")).ok();
    if url.as_ref().is_some_and(|url| url.query().is_some() || url.fragment().is_some()) {
        return Err(unusable("a folder's URL takes no parameters; in its path, write ? and # as %3F and %23"));
    }
    let path = url.and_then(|url| url.to_file_path().ok());
    path.map(FileStore::new).ok_or_else(|| unusable("a folder is written file:PATH or file:///PATH, with no host"))
}

fn at_path(path: &str) -> Result<FileStore, StoreError> {
    // Nothing expands `~` here, so it would become a folder of that name in each working directory.
    if path == "~" || path.starts_with("~/") {
        return Err(unusable("only a shell knows `~`; give the folder's full path"));
    }
    let path = Path::new(path);
    if path.is_relative()
        && !path.exists()
        && let Ok(full) = std::path::absolute(path)
    {
        let full = full.display();
        tracing::warn!(
            "the store is a new folder, {full}. A process in another directory would make its own, and repeat its IDs"
        );
    }
    Ok(FileStore::new(path))
}

/// Whether `name` is far more likely to be a host, or `user@host`, than a folder.
fn is_host(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    let has_domain = name.rsplit_once('.').is_some_and(|(host, domain)| !host.is_empty() && DOMAINS.contains(&domain));
    let has_user = name.find('@').is_some_and(|at| at > 0);
    has_domain || has_user || name == "localhost" || name.parse::<Ipv4Addr>().is_ok()
}
