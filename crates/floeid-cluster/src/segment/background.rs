//! The thread that talks to the database. Callers only wait for it, so they need no runtime, and can't starve it.

use std::sync::Arc;

use super::leaf_alloc::LeafAlloc;
use super::{Error, ErrorKind};
use crate::connection::runtime::{Process, Runtime};
use crate::connection::sql::Database;

pub(super) struct Background(Runtime<Arc<LeafAlloc>>);

impl Background {
    pub(super) fn start(database: Database) -> Result<Self, Error> {
        Runtime::start("floeid-segments", Arc::new(LeafAlloc::new(database))).map(Self).map_err(Error::from_store)
    }

    pub(super) fn table(&self) -> &Arc<LeafAlloc> {
        self.0.connections()
    }

    pub(super) fn process(&self) -> Process {
        self.0.process()
    }

    pub(super) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.0.handle().spawn(work);
    }

    /// Any executor can poll the result. If that gives up, the work still runs to its end.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        refuse_a_fork(self.process())?;
        // A blocking call inside a tokio task never yields to it, so it would wait for ever on a spent task budget.
        tokio::task::unconstrained(self.0.handle().spawn(work)).await.map_err(stopped)?
    }
}

/// A forked child has a copy of its parent's buffers, and would issue the same IDs.
#[inline]
pub(super) fn refuse_a_fork(process: Process) -> Result<(), Error> {
    if process.is_current() { Ok(()) } else { Err(forked()) }
}

#[cold]
fn forked() -> Error {
    Error::new(ErrorKind::Forked, "these segments belong to the parent process. Make a new `Segments` after fork()")
}

pub(super) fn stopped(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("the work on the segment database stopped: {cause}"))
}
