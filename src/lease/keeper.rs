//! The thread that makes every store call, so that neither a busy runtime nor a slow store touches the other.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::Lease;
use super::first_claim::MAX_PATIENCE;
use super::pace::Pace;
use crate::clock::millis;
use crate::generator::Tenure;
use crate::store::{StoreError, StoreErrorKind};
use crate::sys::fork;

/// How long `close` and `Drop` wait for the store.
const RELEASE_WAIT: Duration = Duration::from_secs(5);
/// A backstop for stores that can't keep their deadlines, such as files on a hung mount.
const CLAIM_WAIT: Duration = MAX_PATIENCE.saturating_mul(2);
const STORE_PANICKED: &str = "the store's code panicked";

type Outcome = Result<(), StoreError>;

pub(crate) struct Keeper {
    link: Mutex<Link>,
    last_error: Arc<Mutex<Option<StoreError>>>,
    /// In a forked child the thread is gone, and its locks may be held for ever.
    generation: u64,
}

enum Link {
    /// Dropping `stop` tells the thread to release. It reports twice: on its first claim, and on its release.
    Running {
        stop: Sender<()>,
        reports: Receiver<Outcome>,
    },
    Released(Outcome),
}

impl Keeper {
    /// Starts the thread and waits for its first claim.
    pub fn start(mut lease: Lease) -> io::Result<Result<Self, StoreError>> {
        let ((stop, stopped), (report, reports)) = (mpsc::channel(), mpsc::channel());
        let last_error = Arc::default();
        let error_slot = Arc::clone(&last_error);
        thread::Builder::new().name("floeid-keeper".into()).spawn(move || {
            let claimed = lease.claim_first();
            let _ = report.send(claimed.clone());
            if claimed.is_ok() {
                keep_until_stopped(&mut lease, &stopped, &error_slot);
                let _ = report.send(lease.release());
            }
        })?;
        let claimed = await_report(&reports, CLAIM_WAIT, "claim a node");
        let link = Mutex::new(Link::Running { stop, reports });
        Ok(claimed.map(|()| Self { link, last_error, generation: fork::generation() }))
    }

    fn is_inherited(&self) -> bool {
        self.generation != fork::generation()
    }
}

impl Tenure for Keeper {
    fn release(&self) -> Outcome {
        if self.is_inherited() {
            return Ok(());
        }
        let mut link = lock(&self.link);
        let outcome = match mem::replace(&mut *link, Link::Released(Ok(()))) {
            Link::Running { stop, reports } => {
                drop(stop);
                await_report(&reports, RELEASE_WAIT, "release the node, which comes free when its lease ends")
            }
            Link::Released(outcome) => outcome,
        };
        *link = Link::Released(outcome.clone());
        outcome
    }

    fn last_error(&self) -> Option<StoreError> {
        if self.is_inherited() { None } else { lock(&self.last_error).clone() }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.release();
        // In a child the channels are still here, and dropping them would take their locks.
        if self.is_inherited() {
            mem::forget(mem::replace(&mut self.link, Mutex::new(Link::Released(Ok(())))));
        }
    }
}

fn keep_until_stopped(lease: &mut Lease, stopped: &Receiver<()>, last_error: &Mutex<Option<StoreError>>) {
    let Pace { renew, retry, look, .. } = lease.pace;
    let (mut attempted, mut failed) = (Instant::now(), false);
    while stopped.recv_timeout(look) == Err(RecvTimeoutError::Timeout) {
        let renewed_millis = lease.ceiling_millis.saturating_sub(millis(lease.terms.length));
        let due_by_the_wall_clock = millis(lease.word.clock.now().saturating_sub(renew)) >= renewed_millis;
        let due =
            if failed { attempted.elapsed() >= retry } else { attempted.elapsed() >= renew || due_by_the_wall_clock };
        if due {
            attempted = Instant::now();
            // Only a store's code can panic, and that leaves the lease as an unanswered call would.
            let error = catch_unwind(AssertUnwindSafe(|| lease.keep()))
                .unwrap_or_else(|_| Err(StoreError::new(StoreErrorKind::Unavailable, STORE_PANICKED)))
                .err();
            failed = error.is_some();
            *lock(last_error) = error;
        }
    }
}

fn await_report(reports: &Receiver<Outcome>, wait: Duration, task: &str) -> Outcome {
    reports.recv_timeout(wait).unwrap_or_else(|error| {
        let cause = match error {
            RecvTimeoutError::Timeout => format!("the store didn't answer within {wait:?}"),
            RecvTimeoutError::Disconnected => STORE_PANICKED.to_owned(),
        };
        Err(StoreError::new(StoreErrorKind::Unavailable, format!("{cause} when asked to {task}")))
    })
}

/// Each value behind these locks is replaced whole, so a panic can't leave it half-written.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
