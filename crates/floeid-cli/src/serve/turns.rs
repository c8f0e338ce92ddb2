//! Shares the generator fairly when requests want more IDs than the layout's cap.
//!
//! With no queue, a request for one ID would race every waiting batch for each new tick, and mostly lose. So there are
//! two queues. Batches wait in the first, and are served one after another. The batch being served waits in the second
//! for each tick's worth of its IDs, together with the requests for one ID.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use floeid::{Batch, Error, Generator, Id};
use tokio::sync::Mutex;

use super::client::Client;
use super::refusal::Refusal;

/// How long a batch is worked on for a client that seems gone, while no other batch waits.
const WORK_FOR_A_GONE_CLIENT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The two queues are locks, since tokio grants a lock in the order in which it was asked for.
#[derive(Default)]
pub struct Turns {
    /// Held while taking one ID, or up to a tick's worth.
    tick: Mutex<()>,
    /// Held for the whole of a batch.
    batch: Mutex<()>,
    /// How many batches wait or are being served. Relaxed throughout: the number guards no other memory.
    batches: AtomicUsize,
}

impl Turns {
    /// Joins the queue only if no ID can be had at once.
    pub async fn next_id(&self, ids: &Generator) -> Result<Id, Error> {
        if let Ok(id) = ids.try_next_id() {
            return Ok(id);
        }
        // Boxed to keep this function's future small, as every connection has room for one.
        Box::pin(async {
            let _turn = self.tick.lock().await;
            ids.next_id_async().await
        })
        .await
    }

    /// Takes `count` IDs, unless the client is presumed gone first.
    pub async fn next_batches(&self, ids: &Generator, count: usize, client: &Client) -> Result<Vec<Batch>, Refusal> {
        let _counted = Counted::among(&self.batches);
        let given_up = async {
            client.gone().await;
            // The client may only have finished sending. So its batch goes on for a while, unless another one waits.
            let others_wait = async {
                while self.batches.load(Relaxed) == 1 {
                    tokio::time::sleep(POLL_INTERVAL).await;
                }
            };
            let _ = tokio::time::timeout(WORK_FOR_A_GONE_CLIENT, others_wait).await;
        };
        tokio::select! {
            biased;
            batches = self.in_turns(ids, count) => Ok(batches?),
            () = given_up => Err(Refusal::abandoned()),
        }
    }

    async fn in_turns(&self, ids: &Generator, count: usize) -> Result<Vec<Batch>, Error> {
        let _turn = self.batch.lock().await;
        let per_tick = 1_usize.checked_shl(ids.layout().sequence_bits()).unwrap_or(usize::MAX);
        let mut batches = Vec::new();
        let mut missing = count;
        while missing > 0 {
            let _turn = self.tick.lock().await;
            let batch = ids.next_batch_async(missing.min(per_tick)).await?;
            missing -= batch.len();
            batches.push(batch);
        }
        Ok(batches)
    }
}

/// Counts a request until it ends or is dropped.
struct Counted<'a>(&'a AtomicUsize);

impl<'a> Counted<'a> {
    fn among(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
