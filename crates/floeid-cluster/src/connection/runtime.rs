//! A private tokio runtime, so that callers need none and can't starve it.

use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use floeid::store::{StoreError, StoreErrorKind};
use floeid::this_process;

/// How long a dropped store waits to say goodbye to its server, which keeps complaints out of the server's log.
const FAREWELL: Duration = Duration::from_millis(200);

/// The process in which something was made. Comparing it with the running one costs one load.
#[derive(Clone, Copy)]
pub(crate) struct Process(u64);

impl Process {
    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.0 == this_process::fork_generation()
    }
}

/// One worker thread, and the `connections` whose sockets it drives.
///
/// A forked child shares the parent's sockets and poller, and has none of its threads. So in a child all of this is
/// left untouched, even when it is dropped.
pub(crate) struct Runtime<C> {
    parts: ManuallyDrop<(C, tokio::runtime::Runtime)>,
    process: Process,
}

impl<C> Runtime<C> {
    pub(crate) fn start(thread_name: &str, connections: C) -> Result<Self, StoreError> {
        let no_thread = |cause| unavailable(format!("can't start a thread: {cause}. Raise the process's limits"));
        this_process::watch_forks().map_err(no_thread)?;
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).thread_name(thread_name).enable_all().build().map_err(no_thread)?;
        Ok(Self { parts: ManuallyDrop::new((connections, runtime)), process: Process(this_process::fork_generation()) })
    }

    pub(crate) fn process(&self) -> Process {
        self.process
    }

    pub(crate) fn connections(&self) -> &C {
        &self.parts.0
    }

    pub(crate) fn handle(&self) -> &tokio::runtime::Handle {
        self.parts.1.handle()
    }

    /// Polls `work` on the calling thread, which may belong to another runtime. The worker only wakes it.
    fn block_on<T>(&self, work: impl Future<Output = Result<T, StoreError>>) -> Result<T, StoreError> {
        let _inside = self.handle().enter();
        // A blocking call inside a tokio task never yields to it, so it would wait for ever on a spent task budget.
        let work = tokio::task::unconstrained(work);
        // A driver can panic on a garbled answer. The connection that it was using is dropped with `work`.
        catch_unwind(AssertUnwindSafe(|| futures_lite::future::block_on(work))).unwrap_or_else(|_| {
            Err(unavailable("the store's driver panicked. Check that the URL names the right server".to_owned()))
        })
    }
}

impl<C> Drop for Runtime<C> {
    fn drop(&mut self) {
        if self.process.is_current() {
            // SAFETY: `parts` is taken once, here, and nothing uses it after a drop.
            let (connections, runtime) = unsafe { ManuallyDrop::take(&mut self.parts) };
            drop(connections);
            // A plain drop panics inside another runtime, and waits for a stuck name lookup.
            runtime.shutdown_background();
        }
    }
}

/// A store's runtime and connections: started by the first call, and started afresh by the first call after a fork.
pub(crate) struct OnDemand<C>(Option<Runtime<C>>);

impl<C> OnDemand<C> {
    pub(crate) fn new() -> Self {
        Self(None)
    }

    /// Blocks until `work` is done. `work` must keep its own deadline.
    pub(crate) fn run<T>(
        &mut self,
        connections: impl FnOnce() -> C,
        work: impl AsyncFnOnce(&C) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let runtime = match self.0.take().filter(|runtime| runtime.process.is_current()) {
            Some(runtime) => self.0.insert(runtime),
            None => self.0.insert(Runtime::start("floeid-store", connections())?),
        };
        runtime.block_on(work(runtime.connections()))
    }

    /// Gives the connections, if this process has any, a moment to close in order.
    pub(crate) fn close(&mut self, close: impl AsyncFnOnce(&C)) {
        if let Some(runtime) = self.0.take().filter(|runtime| runtime.process.is_current()) {
            let _ = runtime.block_on(async { Ok(tokio::time::timeout(FAREWELL, close(runtime.connections())).await) });
        }
    }
}

/// The error for a call that began at `start` and has run out of time.
pub(crate) fn no_answer(start: Instant) -> StoreError {
    let waited = start.elapsed();
    unavailable(format!("no answer within {waited:.1?}. Check the server's load, and the network to it"))
}

fn unavailable(message: String) -> StoreError {
    StoreError::new(StoreErrorKind::Unavailable, message)
}
