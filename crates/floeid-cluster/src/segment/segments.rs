//! The way in: one database, and the tags opened on it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use futures_lite::future::block_on;

use super::background::{Background, refuse_a_fork};
use super::directory::Directory;
use super::row::{Counter, LONGEST_TAG};
use super::{Error, ErrorKind, Row, Tag};
use crate::connection::sql::Database;

/// The `leaf_alloc` table of one database. Make one for a process, and clone it.
///
/// It talks to the database on a thread of its own, which ends with the last clone and the last [`Tag`]. So the
/// blocking calls need no runtime, and the async ones run on any executor.
///
/// ```
/// # #[cfg(feature = "sqlite")] {
/// use floeid_cluster::segment::Segments;
///
/// # let folder = tempfile::tempdir()?;
/// # let url = format!("sqlite:{}/ids.db", folder.path().display());
/// let segments = Segments::new(&url)?;
/// segments.create_tag("orders", 1, 2000)?;
/// let orders = segments.tag("orders")?;
/// assert_eq!((orders.next_id()?, orders.next_id()?), (1, 2));
/// assert_eq!(segments.rows()?[0].max_id(), 2001);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Segments {
    background: Arc<Background>,
    directory: Arc<Directory>,
    /// A tag stays even if its row goes: it remembers how far the row had come.
    open: Arc<RwLock<BTreeMap<String, Tag>>>,
}

impl Segments {
    /// Checks a `mysql://`, `postgres://` or `sqlite:` URL. The first connection is made when it is needed.
    ///
    /// With `failover_gap=N` among the URL's parameters, a tag skips N IDs after the server has restarted or changed.
    pub fn new(url: &str) -> Result<Self, Error> {
        let background = Background::start(Database::new(url).map_err(Error::from_store)?)?;
        Ok(Self { background: Arc::new(background), directory: Arc::new(Directory::new()), open: Arc::default() })
    }

    /// Adds a tag whose first ID is `start` and whose segments hold `step` IDs or more, and the table if it is missing.
    ///
    /// A tag that exists is left as it is, with [`ErrorKind::TagExists`]. Create a tag once, when it is set up: a program
    /// that does so at every start would begin again at `start` after its row was lost, or on the wrong database.
    pub fn create_tag(&self, name: &str, start: u64, step: u64) -> Result<(), Error> {
        block_on(self.create_tag_async(name, start, step))
    }

    /// As [`create_tag`](Self::create_tag), without blocking.
    pub async fn create_tag_async(&self, name: &str, start: u64, step: u64) -> Result<(), Error> {
        let counter = Counter::for_new_tag(name, start, step)?;
        let (table, directory, name) = (self.background.table().clone(), self.directory.clone(), name.to_owned());
        let create = async move {
            table.insert(&name, counter).await?;
            directory.add(name).await;
            Ok(())
        };
        self.background.run(create).await
    }

    /// The handle of a tag that the table has, spelled exactly so. Only the first call for a tag asks the database.
    pub fn tag(&self, name: &str) -> Result<Tag, Error> {
        block_on(self.tag_async(name))
    }

    /// As [`tag`](Self::tag), without blocking.
    pub async fn tag_async(&self, name: &str) -> Result<Tag, Error> {
        refuse_a_fork(self.background.process())?;
        let known = self.open.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        match known {
            Some(tag) => Ok(tag),
            // Boxed, to keep the future of the common case small.
            None => Box::pin(self.open_tag(name)).await,
        }
    }

    /// The tags that [`tag`](Self::tag) has opened, by name.
    pub fn open_tags(&self) -> Vec<Tag> {
        if !self.background.process().is_current() {
            return Vec::new();
        }
        self.open.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    /// Reads the whole table. One that is missing has no rows.
    pub fn rows(&self) -> Result<Vec<Row>, Error> {
        block_on(self.rows_async())
    }

    /// As [`rows`](Self::rows), without blocking.
    pub async fn rows_async(&self) -> Result<Vec<Row>, Error> {
        let table = self.background.table().clone();
        self.background.run(async move { table.rows().await }).await
    }

    async fn open_tag(&self, name: &str) -> Result<Tag, Error> {
        if name.chars().count() > LONGEST_TAG {
            let message = format!("leaf_alloc has no such tag: a tag has {LONGEST_TAG} characters at most");
            return Err(Error::new(ErrorKind::UnknownTag, message));
        }
        let (table, directory, asked) = (self.background.table().clone(), self.directory.clone(), name.to_owned());
        self.background.run(async move { directory.confirm(&table, &asked).await }).await?;
        let mut open = self.open.write().unwrap_or_else(PoisonError::into_inner);
        Ok(open.entry(name.to_owned()).or_insert_with(|| Tag::open(name, &self.background)).clone())
    }
}

impl fmt::Debug for Segments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segments").field("database", self.background.table().pool.database()).finish_non_exhaustive()
    }
}
