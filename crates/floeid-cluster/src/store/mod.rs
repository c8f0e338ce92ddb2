//! The places where leases are kept, one folder for each, and the choice among them by URL.

#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite", feature = "zookeeper"))]
mod damage;
mod files;
#[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
pub(crate) mod sql;
#[cfg(feature = "uid-generator")]
pub(crate) mod uid_generator;
#[cfg(feature = "zookeeper")]
pub(crate) mod zookeeper;

use floeid::Store;
use floeid::store::StoreError;

use crate::connection::scheme::{Address, unusable};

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
        Address::ZooKeeper(_) => Box::new(zookeeper::ZooKeeperStore::new(url)?),
        #[cfg(any(feature = "mysql", feature = "postgres", feature = "sqlite"))]
        Address::Postgres(_) | Address::PostgresKeywords(_) | Address::MySql(_) | Address::Sqlite(_) => {
            Box::new(sql::SqlStore::new(url)?)
        }
        _ => return Err(unusable(format_args!("it names no store. {FORMS}"))),
    })
}
