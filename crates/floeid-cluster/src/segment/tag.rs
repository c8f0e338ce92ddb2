//! The handle that issues one tag's IDs.

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use futures_lite::future::block_on;

use super::background::{Background, refuse_a_fork};
use super::buffer::Ticket;
use super::fetcher::Fetcher;
use super::supply::{Supply, WAIT_LIMIT};
use super::{Batch, Error, ErrorKind, Status};
use crate::connection::runtime::Process;

/// Issues the IDs of one tag. Keep it: a call is one atomic addition, while finding the tag again is a map lookup.
///
/// Clones share one buffer, and IDs rise across all of them. Every ID fits a signed 64-bit column. When the buffer is
/// empty a call waits for the database, for 5 seconds at most.
///
/// ```
/// # #[cfg(feature = "sqlite")] {
/// # let folder = tempfile::tempdir()?;
/// # let segments = floeid_cluster::segment::Segments::new(&format!("sqlite:{}/ids.db", folder.path().display()))?;
/// # segments.create_tag("orders", 1, 2000)?;
/// let orders = segments.tag("orders")?;
/// assert_eq!(orders.next_id()?, 1);
/// assert_eq!(orders.next_batch(3)?.collect::<Vec<_>>(), [2, 3, 4]);
/// assert_eq!(orders.status().buffered(), [5..2001]);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Tag {
    supply: Arc<Supply>,
    background: Arc<Background>,
    /// A copy of `background.process()`, which saves each call from following a pointer.
    process: Process,
}

impl Tag {
    /// The most IDs in one batch.
    pub const MAX_BATCH: usize = 1_000_000;

    pub(super) fn open(name: &str, background: &Arc<Background>) -> Self {
        let supply = Arc::new(Supply::new(name.to_owned()));
        background.spawn(Fetcher::new(Arc::clone(&supply), Arc::clone(background.table())).run());
        Self { supply, background: Arc::clone(background), process: background.process() }
    }

    /// The tag, as it stands in the table.
    pub fn name(&self) -> &str {
        &self.supply.name
    }

    /// The next ID. Blocks the thread while the buffer is empty.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Forked`] if the handle was inherited through `fork()`. Any other error means that the buffer is
    /// empty, and says why no segment could be fetched:
    ///
    /// - [`ErrorKind::Unavailable`]: the database is out of reach, read-only or too slow. Try again later.
    /// - [`ErrorKind::Denied`]: the login is refused, or lacks a right.
    /// - [`ErrorKind::UnknownTag`]: the tag's row was deleted.
    /// - [`ErrorKind::WentBack`]: the row's `max_id` is below what this process was already given.
    /// - [`ErrorKind::Exhausted`]: one more step would overflow `max_id`.
    /// - [`ErrorKind::InvalidRow`]: the row or the table is unfit, as with a step of 0.
    /// - [`ErrorKind::InvalidInput`]: the URL doesn't fit the server, as with `failover_gap` on a server that doesn't
    ///   say when it was started.
    #[inline]
    pub fn next_id(&self) -> Result<u64, Error> {
        refuse_a_fork(self.process)?;
        self.supply.buffer.draw().or_else(|ticket| self.settle_blocking(ticket))
    }

    /// As [`next_id`](Self::next_id), on any executor. Dropping the future skips one ID at most.
    ///
    /// # Errors
    ///
    /// As for [`next_id`](Self::next_id).
    #[inline]
    pub async fn next_id_async(&self) -> Result<u64, Error> {
        refuse_a_fork(self.process)?;
        match self.supply.buffer.draw() {
            Ok(id) => Ok(id),
            // Boxed, to keep the future of the common case small.
            Err(ticket) => Box::pin(self.settle(ticket)).await,
        }
    }

    /// Exactly `count` IDs, up to [`MAX_BATCH`](Self::MAX_BATCH). Blocks the thread while too few are buffered.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::InvalidInput`] if `count` is above [`MAX_BATCH`](Self::MAX_BATCH). Otherwise as for
    /// [`next_id`](Self::next_id), when too few IDs are buffered and no segment can be fetched.
    pub fn next_batch(&self, count: usize) -> Result<Batch, Error> {
        block_on(self.next_batch_async(count))
    }

    /// As [`next_batch`](Self::next_batch), on any executor.
    ///
    /// # Errors
    ///
    /// As for [`next_batch`](Self::next_batch).
    pub async fn next_batch_async(&self, count: usize) -> Result<Batch, Error> {
        refuse_a_fork(self.process)?;
        if count > Self::MAX_BATCH {
            let message = format!("a batch holds {} IDs at most, not {count}. Take several", Self::MAX_BATCH);
            return Err(Error::new(ErrorKind::InvalidInput, message));
        }
        let mut runs = Vec::new();
        let mut missing = count as u64;
        self.wait_for(|| {
            missing = self.supply.buffer.take(missing, &mut runs);
            (missing == 0).then_some(())
        })
        .await?;
        Ok(Batch::new(runs, count))
    }

    /// Checks that the next call would get an ID, without using one. This is the check for a readiness probe.
    ///
    /// If the buffer is empty it has a segment fetched, and waits for that as [`next_id`](Self::next_id) does.
    ///
    /// # Errors
    ///
    /// The error that [`next_id`](Self::next_id) would return.
    pub fn ready(&self) -> Result<(), Error> {
        block_on(self.ready_async())
    }

    /// As [`ready`](Self::ready), on any executor.
    ///
    /// # Errors
    ///
    /// As for [`ready`](Self::ready).
    pub async fn ready_async(&self) -> Result<(), Error> {
        refuse_a_fork(self.process)?;
        let has_ids = || !self.supply.buffer.contents().is_empty();
        self.wait_for(|| has_ids().then_some(())).await
    }

    /// The buffer and the counts as they are now. Reads no database and uses no ID.
    pub fn status(&self) -> Status {
        match refuse_a_fork(self.process) {
            Ok(()) => Status::of(&self.supply),
            Err(forked) => Status::unusable(forked),
        }
    }

    #[cold]
    fn settle_blocking(&self, ticket: Ticket) -> Result<u64, Error> {
        block_on(self.settle(ticket))
    }

    async fn settle(&self, mut ticket: Ticket) -> Result<u64, Error> {
        self.wait_for(|| self.supply.buffer.settle(&mut ticket)).await
    }

    /// Runs `attempt`, and again after each fetch, until it returns a value. It fails after [`WAIT_LIMIT`], or sooner
    /// if the fetcher's fault shows that waiting is pointless.
    async fn wait_for<T>(&self, mut attempt: impl FnMut() -> Option<T>) -> Result<T, Error> {
        let mut deadline = None;
        loop {
            // Subscribe before the attempt, so that a segment which comes right after it still wakes this call.
            let mut progress = self.supply.progress.subscribe();
            let outcome = attempt();
            self.supply.order_if_due();
            if let Some(value) = outcome {
                return Ok(value);
            }
            let fault = progress.borrow().fault.clone();
            let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            match fault {
                Some(fault) if is_late || fault.is_conclusive() => return Err(fault.error),
                None if is_late => return Err(self.too_slow()),
                _ => {}
            }
            let deadline = *deadline.get_or_insert_with(|| {
                self.supply.update_quietly(|progress| progress.waits += 1);
                Instant::now() + WAIT_LIMIT
            });
            // The wait runs on the background thread, as its timer needs a tokio runtime and the caller may have none.
            let change = async move {
                let _ = tokio::time::timeout_at(deadline.into(), progress.changed()).await;
                Ok(())
            };
            self.background.run(change).await?;
        }
    }

    fn too_slow(&self) -> Error {
        let place = self.background.table().pool.database().place();
        let tag = self.name();
        let message =
            format!("{place}: no segment came for tag {tag:?} within {WAIT_LIMIT:?}. Check the database's load");
        Error::new(ErrorKind::Unavailable, message)
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tag").field("name", &self.name()).finish_non_exhaustive()
    }
}
