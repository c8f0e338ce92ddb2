//! The task that keeps one tag's buffer filled.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::SemaphorePermit;
use tokio::time::{sleep, timeout};

use super::background::stopped;
use super::leaf_alloc::LeafAlloc;
use super::supply::{Fault, RETRY_LIMIT, Supply};
use super::{Error, ErrorKind, step};

const FIRST_RETRY: Duration = Duration::from_millis(20);

/// How often a quiet tag's row is read, to notice that it was deleted or set back.
const CHECK_INTERVAL: Duration = Duration::from_secs(60);

pub(super) struct Fetcher {
    supply: Arc<Supply>,
    table: Arc<LeafAlloc>,
    /// The end of the last segment.
    floor: u64,
    last_size: u64,
    /// `None` until the second segment, which is fetched when the first is barely used and so says nothing of demand.
    last_fetch: Option<Instant>,
}

impl Fetcher {
    pub(super) fn new(supply: Arc<Supply>, table: Arc<LeafAlloc>) -> Self {
        Self { supply, table, floor: 0, last_size: 0, last_fetch: None }
    }

    pub(super) async fn run(mut self) {
        let table = Arc::clone(&self.table);
        loop {
            if timeout(CHECK_INTERVAL, self.supply.needed.notified()).await.is_err()
                && let Some(_turn) = self.turn_or_caller(&table).await
            {
                self.check().await;
            } else {
                self.fill(&table).await;
            }
        }
    }

    /// Keeps trying through an outage. Any other fault needs a person, and is tried again when a caller asks.
    async fn fill(&mut self, table: &LeafAlloc) {
        let (mut pause, mut turn) = (FIRST_RETRY, None);
        while let Some(shortfall) = self.supply.buffer.demand() {
            let Err(error) = self.fetch(shortfall).await else { continue };
            let is_outage = error.kind() == ErrorKind::Unavailable;
            self.fail(error);
            if !is_outage {
                drop(turn);
                return sleep(RETRY_LIMIT).await;
            }
            // The turn is held through the pause, so that an outage costs the same however many tags there are.
            sleep(pause).await;
            pause = RETRY_LIMIT.min(pause * 2);
            drop(turn);
            turn = self.turn_or_caller(table).await;
        }
    }

    /// Waits for a turn at work that nobody has asked for. `None` as soon as a caller asks, who thus goes first.
    async fn turn_or_caller<'t>(&self, table: &'t LeafAlloc) -> Option<SemaphorePermit<'t>> {
        let queue = async {
            if let Ok(turn) = table.unasked_turns.try_acquire() {
                return Some(turn);
            }
            self.supply.progress.send_if_modified(|progress| {
                progress.fault.iter_mut().for_each(|fault| fault.is_queued = true);
                false // No news for those who wait.
            });
            table.unasked_turns.acquire().await.ok()
        };
        tokio::select! {
            biased;
            () = self.supply.needed.notified() => None,
            turn = queue => turn,
        }
    }

    async fn fetch(&mut self, shortfall: u64) -> Result<(), Error> {
        let size = self.last_fetch.map_or(0, |at| step::following(self.last_size, at.elapsed()));
        let segment = self
            .on_table(move |table, tag, floor| async move { table.allocate(&tag, size.max(shortfall), floor).await })
            .await?;
        tracing::debug!(tag = ?self.supply.name, ?segment, "fetched a segment");
        self.last_fetch = (self.floor > 0).then(Instant::now);
        (self.floor, self.last_size) = (segment.end, segment.end - segment.start);
        self.recover();
        self.supply.progress.send_modify(|progress| {
            // Inside, so that a status never shows IDs that it hasn't counted.
            self.supply.buffer.deliver(segment);
            progress.fetches += 1;
            progress.step = self.last_size;
        });
        Ok(())
    }

    async fn check(&self) {
        match self.on_table(|table, tag, floor| async move { table.check(&tag, floor).await }).await {
            Ok(()) => self.recover(),
            Err(error) if disowns(&error) => self.fail(error),
            Err(_) => {}
        }
    }

    /// In a task of its own, so that a driver which panics on a garbled answer costs one try and not the tag.
    async fn on_table<T: Send + 'static, F>(
        &self,
        work: impl FnOnce(Arc<LeafAlloc>, String, u64) -> F,
    ) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        tokio::spawn(work(Arc::clone(&self.table), self.supply.name.clone(), self.floor)).await.map_err(stopped)?
    }

    fn recover(&self) {
        if self.supply.progress.send_if_modified(|progress| progress.fault.take().is_some()) {
            tracing::info!(tag = ?self.supply.name, "segments can be fetched again");
        }
    }

    fn fail(&self, error: Error) {
        if disowns(&error) {
            self.supply.buffer.discard();
        }
        let latest = Instant::now();
        let ongoing = self.supply.progress.borrow().fault.clone().filter(|fault| fault.error.kind() == error.kind());
        if ongoing.is_none() {
            tracing::warn!(tag = ?self.supply.name, %error, "can't fetch a segment");
        }
        self.supply.progress.send_modify(|progress| {
            progress.failed_fetches += 1;
            progress.fault =
                Some(Fault { error, since: ongoing.map_or(latest, |fault| fault.since), latest, is_queued: false });
        });
    }
}

/// The table no longer records the buffered IDs as taken, so it may give them to another process.
fn disowns(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::WentBack | ErrorKind::UnknownTag)
}
