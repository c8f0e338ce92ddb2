//! The stores, one folder each, and [`open_store`], which chooses among them by URL.

#[allow(dead_code, reason = "only the stores that need a cargo feature use it")]
mod damage;
mod files;
#[cfg(feature = "kubernetes-any-version")]
pub(crate) mod kubernetes;
#[cfg(any(feature = "kubernetes-any-version", feature = "redis", feature = "zookeeper"))]
mod record_text;
#[cfg(feature = "redis")]
pub(crate) mod redis;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
pub(crate) mod sql;
#[cfg(feature = "uid-generator")]
pub(crate) mod uid_generator;
#[cfg(feature = "zookeeper")]
pub(crate) mod zookeeper;

use std::path::Path;

use floeid::Store;
use floeid::store::StoreError;

use crate::connection::scheme::{Address, ONE_REDIS_PRIMARY, unusable};

const FORMS: &str =
    "Start it with postgres://, mysql://, redis://, k8s:, zk:// or sqlite:, or give a folder as file:PATH";

/// The store that `url` names. Nothing is connected to or created until the store is used.
///
/// | store | URL |
/// |---|---|
/// | files, for one host | a folder's path, or `file:PATH` |
/// | ZooKeeper | `zk://host:2181,host:2181/chroot` |
/// | PostgreSQL | `postgres://user:password@host/database` |
/// | MySQL, MariaDB | `mysql://user:password@host/database` |
/// | SQLite | `sqlite:PATH` |
/// | Redis, Valkey | `redis://user:password@host:6379/0`, or `rediss://` for TLS |
/// | Kubernetes | `k8s:` for the pod's own namespace, or `k8s://NAMESPACE` |
///
/// A database's URL may also have the forms of libpq, JDBC and SQLAlchemy.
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
/// [`InvalidInput`](floeid::store::StoreErrorKind::InvalidInput) if:
///
/// - the URL is malformed, or has a parameter that can't be honoured;
/// - its scheme is unknown, or its store's cargo feature is off;
/// - it names a store that can't keep leases, such as an in-memory SQLite database or Redis Cluster;
/// - it has no scheme, and looks more like a mistyped URL than like a folder.
pub fn open_store(url: &str) -> Result<Box<dyn Store>, StoreError> {
    Ok(match Address::of(url).check_built()? {
        Address::Path(path) => Box::new(files::at_bare_path(path)?),
        Address::File(rest) if !rest.is_empty() => Box::new(files::at_url(rest)?),
        #[cfg(feature = "zookeeper")]
        Address::ZooKeeper { .. } => Box::new(zookeeper::ZooKeeperStore::new(url)?),
        #[cfg(feature = "redis")]
        Address::Redis { .. } => Box::new(redis::RedisStore::new(url)?),
        Address::RedisGroup => return Err(unusable(ONE_REDIS_PRIMARY)),
        #[cfg(feature = "kubernetes-any-version")]
        Address::Kubernetes(_) => Box::new(kubernetes::KubernetesStore::new(url)?),
        #[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
        Address::Postgres(_) | Address::PostgresKeywords(_) | Address::MySql(_) | Address::Sqlite(_) => {
            Box::new(sql::SqlStore::new(url)?)
        }
        _ => return Err(unusable(format_args!("it names no store. {FORMS}"))),
    })
}

/// The URL with a relative folder or SQLite file made absolute, so that it names the same store from any directory.
///
/// It is only for floeid's Python and Node.js packages. They open the store again in a forked child, whose working
/// directory may have changed by then.
///
/// # Errors
///
/// As for [`open_store`], and also if the working directory is gone or its name isn't UTF-8.
#[doc(hidden)]
pub fn anchor_store_url(url: &str) -> Result<String, StoreError> {
    open_store(url)?;
    let (path, is_sqlite) = match Address::of(url) {
        Address::Path(path) | Address::File(path) => (path, false),
        Address::Sqlite(rest) => (rest.strip_prefix("//").unwrap_or(rest), true),
        _ => return Ok(url.to_owned()),
    };
    if Path::new(path).has_root() {
        return Ok(url.to_owned());
    }
    let folder = std::env::current_dir().map_err(unusable)?;
    let folder =
        folder.to_str().ok_or_else(|| unusable("the working directory's name isn't UTF-8; give a full path"))?;
    if is_sqlite {
        // The path in a SQLite URL is percent-encoded, and the path after `file:` isn't.
        let folder = folder.replace('%', "%25").replace('?', "%3F");
        Ok(format!("sqlite:{folder}/{path}"))
    } else {
        Ok(format!("file:{}", Path::new(folder).join(path).display()))
    }
}
