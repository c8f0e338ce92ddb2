//! The places where leases are kept, one folder for each, and the choice among them by URL.

#[allow(dead_code, reason = "the file store, which needs no cargo feature, has errors of its own")]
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
/// The URL is malformed, its scheme is unknown, or its store's cargo feature is off.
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
