//! The thread that makes every store call, so that neither a busy runtime nor a slow store touches the other.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, mem, thread};

use super::Lease;
use super::calls::STORE_PANICKED;
use super::first_claim::MAX_NOTED_WAIT;
use super::journal::Counters;
use super::pace::Pace;
use super::waiting_room::{Advice, WaitingRoom};
use crate::clock::millis;
use crate::generator::{LeaseReport, Tenure};
use crate::store::{StoreError, StoreErrorKind};
use crate::sys::{self, fork};

/// How long `close` and `Drop` wait for the store.
const RELEASE_WAIT: Duration = Duration::from_secs(5);
/// A backstop for stores that can't keep their deadlines, such as files on a hung mount.
const CLAIM_WAIT: Duration = MAX_NOTED_WAIT.saturating_add(Duration::from_secs(30));

type Outcome = Result<(), StoreError>;

pub(crate) struct Keeper {
    link: Mutex<Link>,
    shared: Arc<Mutex<Shared>>,
    counters: Arc<Counters>,
    /// In a forked child the thread is gone, and its locks may be held for ever.
    generation: u64,
}

enum Link {
    /// The thread reports twice: on its first claim, and on its release.
    Running(Receiver<Outcome>),
    Released(Outcome),
}

struct Shared {
    /// A message makes the thread renew at once. Dropping the sender makes it release.
    wake: Option<Sender<()>>,
    last_error: Option<StoreError>,
    room: WaitingRoom,
}

impl Keeper {
    /// Starts the thread and waits for its first claim.
    pub fn start(mut lease: Lease) -> io::Result<Result<Self, StoreError>> {
        let ((wake, woken), (report, reports)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::new(Mutex::new(Shared { wake: Some(wake), last_error: None, room: WaitingRoom::default() }));
        let (threads_share, counters) = (Arc::clone(&shared), Arc::clone(&lease.journal.counters));
        thread::Builder::new().name("floeid-keeper".into()).spawn(move || {
            let claimed = lease.claim_first();
            let _ = report.send(claimed.clone());
            if claimed.is_ok() {
                keep_until_stopped(&mut lease, &woken, &threads_share);
                let _ = report.send(lease.release());
            }
        })?;
        if let Err(error) = await_report(&reports, CLAIM_WAIT, "claim a node") {
            // A claim that still succeeds is then released at once.
            lock(&shared).wake = None;
            return Ok(Err(error));
        }
        Ok(Ok(Self { link: Mutex::new(Link::Running(reports)), shared, counters, generation: fork::generation() }))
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
        lock(&self.shared).wake = None;
        let mut link = lock(&self.link);
        let outcome = match &*link {
            Link::Running(reports) => {
                await_report(reports, RELEASE_WAIT, "release the node, which comes free when its lease ends")
            }
            Link::Released(outcome) => outcome.clone(),
        };
        *link = Link::Released(outcome.clone());
        outcome
    }

    fn report(&self) -> LeaseReport {
        LeaseReport {
            last_error: if self.is_inherited() { None } else { lock(&self.shared).last_error.clone() },
            // Relaxed: see `Counters`.
            lost_leases: self.counters.lost_leases.load(Relaxed),
            store_losses: self.counters.store_losses.load(Relaxed),
            failed_renewals: self.counters.failed_renewals.load(Relaxed),
            node_changes: self.counters.node_changes.load(Relaxed),
        }
    }

    fn expects_renewal(&self) -> bool {
        let mut shared = lock(&self.shared);
        match shared.room.advise(sys::uptime()) {
            Advice::WakeKeeperAndWait => shared.wake.as_ref().is_some_and(|wake| wake.send(()).is_ok()),
            Advice::Wait => true,
            Advice::Fail => false,
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.release();
        // In a child the channel is still here, and dropping it would take its lock. `shared` is never dropped there,
        // as the vanished thread's reference still counts.
        if self.is_inherited() {
            mem::forget(mem::replace(&mut self.link, Mutex::new(Link::Released(Ok(())))));
        }
    }
}

fn keep_until_stopped(lease: &mut Lease, woken: &Receiver<()>, shared: &Mutex<Shared>) {
    let Pace { renew, retry, look, .. } = lease.pace;
    let (mut attempted, mut failed) = (Instant::now(), false);
    loop {
        let is_wanted = match woken.recv_timeout(look) {
            Ok(()) => true,
            Err(RecvTimeoutError::Timeout) => false,
            Err(RecvTimeoutError::Disconnected) => return,
        };
        if failed && !is_running(lease) {
            lease.journal.ran_out();
        }
        let renewed_millis = lease.ceiling_millis.saturating_sub(millis(lease.terms.length));
        let due_by_the_wall_clock = millis(lease.word.clock.now().saturating_sub(renew)) >= renewed_millis;
        let due = if failed {
            is_wanted || attempted.elapsed() >= retry
        } else {
            attempted.elapsed() >= renew || due_by_the_wall_clock
        };
        if due {
            attempted = Instant::now();
            failed = attempt(lease, shared).is_err();
        }
    }
}

fn is_running(lease: &Lease) -> bool {
    lease.held.is_some() && millis(lease.word.clock.now()) < lease.tick_after(lease.ceiling_millis)
}

fn attempt(lease: &mut Lease, shared: &Mutex<Shared>) -> Outcome {
    lock(shared).room.attempt_begins(is_running(lease));
    let outcome = lease.keep().inspect_err(|error| lease.journal.failed(error));
    let mut shared = lock(shared);
    shared.room.attempt_ends(outcome.is_ok(), sys::uptime());
    shared.last_error = outcome.clone().err();
    outcome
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
