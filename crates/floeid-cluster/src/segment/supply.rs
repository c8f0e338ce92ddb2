//! What a tag's callers and its fetcher share.

use std::time::{Duration, Instant};

use tokio::sync::{Notify, watch};

use super::buffer::Buffer;
use super::{Error, ErrorKind};

/// The longest that a call waits for a segment.
pub(super) const WAIT_LIMIT: Duration = Duration::from_secs(5);

/// The longest pause between two tries at a failing row. For this long, its last fault stands for its state.
pub(super) const RETRY_LIMIT: Duration = Duration::from_millis(500);

pub(super) struct Supply {
    pub(super) name: String,
    pub(super) buffer: Buffer,
    /// Wakes the fetcher.
    pub(super) needed: Notify,
    /// Changes after every fetch, which wakes the waiting calls.
    pub(super) progress: watch::Sender<Progress>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    pub(super) fetches: u64,
    pub(super) failed_fetches: u64,
    pub(super) waits: u64,
    pub(super) step: u64,
    pub(super) fault: Option<Fault>,
}

/// An unbroken run of failures.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) error: Error,
    pub(super) since: Instant,
    pub(super) latest: Instant,
    /// Whether the next try waits behind other tags' tries. The database may be back long before that.
    pub(super) is_queued: bool,
}

impl Supply {
    pub(super) fn new(name: String) -> Self {
        Self { name, buffer: Buffer::new(), needed: Notify::new(), progress: watch::Sender::default() }
    }

    pub(super) fn order_if_due(&self) {
        if self.buffer.demand().is_some() {
            self.needed.notify_one();
        }
    }
}

impl Fault {
    /// Whether waiting is pointless: the row was just found unusable, or the outage has outlasted any wait.
    pub(super) fn is_conclusive(&self) -> bool {
        match self.error.kind() {
            ErrorKind::Unavailable if !self.is_queued => self.since.elapsed() >= WAIT_LIMIT,
            ErrorKind::Unavailable => self.since.elapsed() >= WAIT_LIMIT && self.latest.elapsed() < RETRY_LIMIT,
            _ => self.latest.elapsed() < RETRY_LIMIT,
        }
    }
}
