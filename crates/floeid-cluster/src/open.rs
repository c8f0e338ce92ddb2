//! Chooses a store by its URL.

use floeid::Store;
use floeid::store::StoreError;

use crate::address::{clean, missing_feature, split_scheme, unusable};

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
/// # Errors
///
/// The URL is malformed, its scheme is unknown, or its store's cargo feature is off.
pub fn open_store(url: &str) -> Result<Box<dyn Store>, StoreError> {
    let _ = (clean(url), split_scheme(url), missing_feature(""));
    Err(unusable("no store is built in yet"))
}
