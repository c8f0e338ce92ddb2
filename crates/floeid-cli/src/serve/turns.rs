//! Sharing the generator fairly when requests want more than its layout can give.
//!
//! Left to race, every waiting batch would compete with a single ID for each new tick. So batches are served one after
//! another, and the one whose turn it is takes a tick's worth at a time, in one queue with the single IDs.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use floeid::{Batch, Error, Generator, Id};
use tokio::sync::Mutex;

use super::client::Client;
use super::refusal::Refusal;

/// How long a batch is worked on for a client that seems gone, while no other batch waits.
const FOR_A_SILENT_CLIENT: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// tokio's locks are given out in the order asked for.
#[derive(Default)]
pub struct Turns {
    tick: Mutex<()>,
    batch: Mutex<()>,
    /// The batches that wait or are being served. Relaxed throughout: the number guards no other memory.
    batches: AtomicUsize,
}

impl Turns {
    pub async fn one(&self, ids: &Generator) -> Result<Id, Error> {
        if let Ok(id) = ids.try_next_id() {
            return Ok(id);
        }
        // Boxed, because every connection keeps room for this function's future.
        Box::pin(async {
            let _turn = self.tick.lock().await;
            ids.next_id_async().await
        })
        .await
    }

    pub async fn many(&self, ids: &Generator, count: usize, client: &Client) -> Result<Vec<Batch>, Refusal> {
        let _counted = Counted::among(&self.batches);
        let given_up = async {
            client.gone().await;
            // It may only have finished sending. That is worth some more work, as long as nobody else has to wait.
            let others_wait = async {
                while self.batches.load(Relaxed) == 1 {
                    tokio::time::sleep(LOOK_EVERY).await;
                }
            };
            let _ = tokio::time::timeout(FOR_A_SILENT_CLIENT, others_wait).await;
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
        let (mut batches, mut missing) = (Vec::new(), count);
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
