//! Chooses a store by its URL.

use floeid::store::StoreError;
use floeid::{FileStore, Store};

use crate::address::{clean, missing_feature, split_scheme, unusable};

const FORMS: &str = "Start it with zk://, postgres://, mysql:// or sqlite:, or give a folder as file:PATH";

/// The store that `url` names. Nothing is connected to or created until the store is used.
///
/// | store | URL |
/// |---|---|
/// | files, for one host | a folder's path, or `file:PATH` |
/// | ZooKeeper | `zk://host:2181,host:2181/chroot` |
/// | PostgreSQL | `postgres://user:password@host/database` |
/// | MySQL, MariaDB | `mysql://user:password@host/database` |
/// | SQLite | `sqlite:PATH` |
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let url = &format!("file:{}", folder.path().display());
/// let ids = floeid::Generator::builder().store(floeid_cluster::open_store(url)?).service("orders").build()?;
/// assert_eq!(ids.status().node(), Some(0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// The URL is malformed, its scheme is unknown, or its store's cargo feature is off.
pub fn open_store(url: &str) -> Result<Box<dyn Store>, StoreError> {
    let Some((scheme, rest)) = split_scheme(url) else {
        return folder(clean(url));
    };
    match scheme.as_str() {
        "file" if rest.starts_with("//") => {
            let path = url::Url::parse(clean(url)).ok().and_then(|url| url.to_file_path().ok());
            let path = path.ok_or_else(|| unusable("a folder is written file:PATH or file:///PATH, with no host"))?;
            Ok(Box::new(FileStore::new(path)))
        }
        "file" if !rest.is_empty() => files_in(rest),
        #[cfg(feature = "zookeeper")]
        "zk" | "zookeeper" => Ok(Box::new(crate::ZooKeeperStore::new(url)?)),
        #[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
        "postgres" | "postgresql" | "mysql" | "mariadb" | "sqlite" => Ok(Box::new(crate::SqlStore::new(url)?)),
        other => Err(missing_feature(other).unwrap_or_else(|| unusable(format_args!("it names no store. {FORMS}")))),
    }
}

/// A mistyped URL must not become a folder: each host would then have leases of its own, and they would collide.
fn folder(path: &str) -> Result<Box<dyn Store>, StoreError> {
    if path.is_empty() {
        return Err(unusable(format_args!("it is empty. {FORMS}")));
    }
    let first = path.split('/').next().unwrap_or_default();
    let lacks_colon = path[first.len()..].starts_with("//") && first.starts_with(char::is_alphabetic);
    if lacks_colon || path.contains("://") || first.contains('=') || path.starts_with(['$', '"', '\'']) {
        return Err(unusable(format_args!("it is neither a URL nor a plain path. {FORMS}")));
    }
    files_in(path)
}

fn files_in(path: &str) -> Result<Box<dyn Store>, StoreError> {
    // It would be a different folder for each working directory.
    if path == "~" || path.starts_with("~/") {
        return Err(unusable("only a shell knows `~`; give the folder's full path"));
    }
    Ok(Box::new(FileStore::new(path)))
}
