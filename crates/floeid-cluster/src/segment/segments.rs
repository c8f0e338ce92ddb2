//! [`Segments`], the module's entry point: one database, and the tags that have been opened on it.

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
    /// A tag stays open even if its row is deleted. Its fetcher remembers the end of the last segment, and so refuses a
    /// new row that would repeat IDs.
    open: Arc<RwLock<BTreeMap<String, Tag>>>,
}

impl Segments {
    /// Checks a `mysql://`, `postgres://` or `sqlite:` URL. The first connection is made when it is needed.
    ///
    /// With `failover_gap=N` among the URL's parameters, a tag skips N IDs after the server has restarted or changed.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::InvalidInput`]: the URL is malformed, has a parameter that can't be honoured, names an in-memory
    ///   database or no SQL database, or needs a cargo feature that is off.
    /// - [`ErrorKind::Unavailable`]: the background thread can't be started.
    pub fn new(url: &str) -> Result<Self, Error> {
        let background = Background::start(Database::new(url).map_err(Error::from_store)?)?;
        Ok(Self { background: Arc::new(background), directory: Arc::new(Directory::new()), open: Arc::default() })
    }

    /// Adds a tag whose first ID is `start`, and whose segments hold `step` IDs or more. It creates the table if that
    /// is missing.
    ///
    /// Create a tag once, when it is set up. A program that creates it at every start would count from `start` again if
    /// the row were lost, or if the URL named the wrong database.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::TagExists`]: the table has the tag already. Its row is left as it is.
    /// - [`ErrorKind::InvalidInput`]: `name` is empty, is longer than 128 characters, or has a control character or a
    ///   space at one end; `step` isn't from 1 to 2^31 - 1; or `start + step` is above 2^63 - 1.
    /// - Any error of [`rows`](Self::rows). After [`ErrorKind::Unavailable`] the tag may still have been created.
    pub fn create_tag(&self, name: &str, start: u64, step: u64) -> Result<(), Error> {
        block_on(self.create_tag_async(name, start, step))
    }

    /// As [`create_tag`](Self::create_tag), without blocking.
    ///
    /// # Errors
    ///
    /// As for [`create_tag`](Self::create_tag).
    pub async fn create_tag_async(&self, name: &str, start: u64, step: u64) -> Result<(), Error> {
        let counter = Counter::for_new_tag(name, start, step)?;
        let table = Arc::clone(self.background.table());
        let directory = Arc::clone(&self.directory);
        let name = name.to_owned();
        let create = async move {
            table.insert(&name, counter).await?;
            directory.add(name).await;
            Ok(())
        };
        self.background.run(create).await
    }

    /// Opens a tag, whose name must be spelled exactly as in the table. That takes no segment yet. Later calls with the
    /// same name return a clone of the same handle, without asking the database.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::UnknownTag`]: the table has no tag with exactly this name, or there is no table.
    /// - Any error of [`rows`](Self::rows), if the table's tags can't be listed.
    pub fn tag(&self, name: &str) -> Result<Tag, Error> {
        block_on(self.tag_async(name))
    }

    /// As [`tag`](Self::tag), without blocking.
    ///
    /// # Errors
    ///
    /// As for [`tag`](Self::tag).
    pub async fn tag_async(&self, name: &str) -> Result<Tag, Error> {
        refuse_a_fork(self.background.process())?;
        let known = self.open.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        match known {
            Some(tag) => Ok(tag),
            // Boxed, to keep the future of the common case small.
            None => Box::pin(self.open_tag(name)).await,
        }
    }

    /// The tags that [`tag`](Self::tag) has opened, sorted by name. In a forked child there are none.
    pub fn open_tags(&self) -> Vec<Tag> {
        if !self.background.process().is_current() {
            return Vec::new();
        }
        self.open.read().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }

    /// Reads the whole table. If the table doesn't exist, there are no rows.
    ///
    /// # Errors
    ///
    /// - [`ErrorKind::Unavailable`]: the database can't be reached, or didn't answer in time.
    /// - [`ErrorKind::Denied`]: the login is refused, or lacks a right on the table.
    /// - [`ErrorKind::InvalidInput`]: the URL names a database that doesn't exist, or PostgreSQL has a `leaf_alloc` in
    ///   another schema.
    /// - [`ErrorKind::InvalidRow`]: the table isn't shaped like Leaf's or is of a kind that forgets its rows, or a row
    ///   has no tag, `max_id` or `step`.
    /// - [`ErrorKind::Forked`]: this value was inherited through `fork()`.
    pub fn rows(&self) -> Result<Vec<Row>, Error> {
        block_on(self.rows_async())
    }

    /// As [`rows`](Self::rows), without blocking.
    ///
    /// # Errors
    ///
    /// As for [`rows`](Self::rows).
    pub async fn rows_async(&self) -> Result<Vec<Row>, Error> {
        let table = self.background.table().clone();
        self.background.run(async move { table.rows().await }).await
    }

    async fn open_tag(&self, name: &str) -> Result<Tag, Error> {
        if name.chars().count() > LONGEST_TAG {
            let message = format!("leaf_alloc has no such tag: a tag has {LONGEST_TAG} characters at most");
            return Err(Error::new(ErrorKind::UnknownTag, message));
        }
        let table = Arc::clone(self.background.table());
        let directory = Arc::clone(&self.directory);
        let asked = name.to_owned();
        self.background.run(async move { directory.confirm(&table, &asked).await }).await?;
        let mut open = self.open.write().unwrap_or_else(PoisonError::into_inner);
        // Another call may have opened the tag meanwhile.
        let tag = open.entry(name.to_owned()).or_insert_with(|| Tag::open(name, &self.background));
        Ok(tag.clone())
    }
}

impl fmt::Debug for Segments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segments").field("database", self.background.table().pool.database()).finish_non_exhaustive()
    }
}
