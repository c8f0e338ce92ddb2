//! The thread that talks to the database. Callers only wait for it, so they need no runtime, and can't starve it.

use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use super::fork::Process;
use super::table::Table;
use super::{Error, ErrorKind};
use crate::database::Database;

pub(super) struct Background {
    /// `None` only while dropping.
    runtime: Option<Runtime>,
    handle: tokio::runtime::Handle,
    pub(super) table: Arc<Table>,
    pub(super) process: Process,
}

impl Background {
    pub(super) fn start(database: Database) -> Result<Self, Error> {
        let process = Process::current()?;
        let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("floeid-segments").enable_all().build();
        let runtime = runtime.map_err(stopped)?;
        let handle = runtime.handle().clone();
        let table = {
            let _inside = handle.enter();
            Arc::new(Table::new(database))
        };
        Ok(Self { runtime: Some(runtime), handle, table, process })
    }

    pub(super) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.handle.spawn(work);
    }

    /// Any executor can poll the result. If that gives up, the work still runs to its end.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Error> {
        self.process.check()?;
        // A blocking call inside a tokio task never yields to it, so it would wait for ever on a spent task budget.
        tokio::task::unconstrained(self.handle.spawn(work)).await.map_err(stopped)?
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let runtime = self.runtime.take();
        if self.process.check().is_err() {
            // A child shares the parent's sockets and poller, and has none of its threads.
            std::mem::forget((runtime, Arc::clone(&self.table)));
        } else if let Some(runtime) = runtime {
            // A plain drop panics inside another runtime.
            runtime.shutdown_background();
        }
    }
}

pub(super) fn stopped(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, format!("the work on the segment database stopped: {cause}"))
}
