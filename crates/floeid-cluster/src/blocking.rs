//! Runs the async drivers for blocking callers, whichever thread they are on.

use std::time::{Duration, Instant};

use floeid::store::{StoreError, StoreErrorKind};
use tokio::runtime::{Builder, Runtime};

/// How long a dropped store waits to say goodbye to its server.
const FAREWELL: Duration = Duration::from_millis(200);

/// A private runtime, started by the first call. Its one worker keeps sessions alive between calls.
#[derive(Default)]
pub(crate) struct Blocking(Option<Runtime>);

impl Blocking {
    /// Drops `work` at the deadline. `place` is for the error, should that happen.
    pub(crate) fn run<T: Send>(
        &mut self,
        place: &str,
        deadline: Instant,
        work: impl Future<Output = Result<T, StoreError>> + Send,
    ) -> Result<T, StoreError> {
        let unavailable = |message: String| StoreError::new(StoreErrorKind::Unavailable, message).at(place);
        let no_thread = |cause| unavailable(format!("can't start a thread: {cause}. Raise the process's limits"));
        let runtime = match &mut self.0 {
            Some(runtime) => runtime,
            none => {
                let mut builder = Builder::new_multi_thread();
                none.insert(
                    builder.worker_threads(1).thread_name("floeid-store").enable_all().build().map_err(no_thread)?,
                )
            }
        };
        let allowed = deadline.saturating_duration_since(Instant::now());
        let timed = || runtime.block_on(async { tokio::time::timeout(allowed, work).await });
        // `block_on` panics on a thread of another runtime, so it gets a thread of its own.
        let outcome = std::thread::scope(|scope| Ok(std::thread::Builder::new().spawn_scoped(scope, timed)?.join()));
        match outcome.map_err(no_thread)? {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(unavailable(format!(
                "no answer within {allowed:.1?}. Check that the store is up and not locked, and the network to it"
            ))),
            Err(_) => Err(unavailable("the store's driver panicked. Check that the URL names the right server".into())),
        }
    }

    /// Gives a connection a moment to close in order, which keeps complaints out of the server's log.
    pub(crate) fn bid_farewell(&mut self, close: impl Future<Output: Send> + Send) {
        let _ = self.run("", Instant::now() + FAREWELL, async { Ok(close.await) });
    }
}

impl Drop for Blocking {
    fn drop(&mut self) {
        // A plain drop panics inside another runtime, and waits for a stuck name lookup.
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
